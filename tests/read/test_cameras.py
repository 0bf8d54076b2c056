"""Time and trust, against cameras on loopback."""

import datetime
import json
import ssl
import time

import numpy as np
import pytest
import trustme

from sbsdb_cli import separate
from tests.cameras import file_server, mjpeg_camera, rtsp_camera, serving
from tests.support import moving_square, write_video


@pytest.mark.parametrize("fps", [10, 25, 2])
def test_an_rtsp_camera_is_timed_by_its_stamps_and_not_by_its_header(sbsdb, tmp_path, fps):
    with serving(rtsp_camera(tmp_path, moving_square(87), fps)) as (port, _):
        outcome = sbsdb("events", f"rtsp://127.0.0.1:{port}/live", "--json", "--end", 86)
    (event,) = json.loads(outcome.out)
    assert (event["start_time"], event["end_frame"]) == (0, 86)
    assert event["end_time"] == pytest.approx(85 / fps)
    assert f"at {fps} fps" in outcome.err


def test_an_mjpeg_camera_is_timed_by_arrival_even_while_the_reader_is_busy():
    sent, times = [], []
    with serving(mjpeg_camera(moving_square(24), 5, sent)) as (port, _):
        for result in separate(f"http://127.0.0.1:{port}/video", priming=0, window=2, reconnect=0):
            times.append(result.time)
            time.sleep(3 if result.number == 1 else 0)
    # FFmpeg's invented rate would be 3.7 s off by the end, and the time of reading 2 s after the pause.
    np.testing.assert_allclose(times, np.subtract(sent, sent[0]), atol=0.75)


def test_an_mjpeg_file_has_no_rate_of_its_own(sbsdb, tmp_path):
    content = write_video(tmp_path / "a.mjpeg", moving_square(), "mjpeg", "yuvj420p").read_bytes()
    with serving(file_server(content)) as (port, _):
        for name in ("a.mjpeg", f"http://a:b@127.0.0.1:{port}/a.mjpeg"):
            outcome = sbsdb("events", name)
            assert ",1,12,0.0,0.44," in outcome.out
            assert "25 fps assumed" in outcome.err


YESTERDAY = datetime.datetime.now() - datetime.timedelta(days=1)
CERTIFICATES = {  # whether its authority is trusted, how it is issued, and why it is refused
    "good": (True, lambda authority: authority.issue_cert("127.0.0.1"), None),
    "unknown": (False, lambda authority: authority.issue_cert("127.0.0.1"), "issuer"),
    "another's": (True, lambda authority: authority.issue_cert("camera.test"), "mismatch"),
    "expired": (True, lambda authority: authority.issue_cert("127.0.0.1", not_after=YESTERDAY), "expired"),
}


@pytest.mark.parametrize("kind", CERTIFICATES)
@pytest.mark.parametrize("scheme", ["https", "rtsps"])
def test_nothing_is_sent_to_a_server_whose_certificate_is_refused(sbsdb, tmp_path, monkeypatch, kind, scheme):
    (is_trusted, issue, why), authority = CERTIFICATES[kind], trustme.CA()
    (authority if is_trusted else trustme.CA()).cert_pem.write_to_path("trusted.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "trusted.pem"))
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    issue(authority).configure_cert(tls)
    answer = rtsp_camera(tmp_path, moving_square(30), 10)
    if scheme == "https":
        answer = file_server(write_video(tmp_path / "a.ts", moving_square(30)).read_bytes())
    with serving(answer, tls) as (port, heard):
        command = ("events", f"{scheme}://admin:hunter2@127.0.0.1:{port}/live", "--end", 20)
        outcome = sbsdb(*command)
        if why:
            assert outcome.failed_with(1, "certificate", why, "--insecure"), outcome
            assert (heard, "hunter2" in outcome.err) == ([], False)
            outcome = sbsdb(*command, "--insecure")
    assert (outcome.status, ",1,20,0.0,1.9," in outcome.out) == (0, True), outcome


def test_a_certificate_is_checked_behind_a_redirection_and_in_a_playlist(sbsdb, tmp_path):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(tls)
    content = write_video(tmp_path / "a.ts", moving_square(30)).read_bytes()
    with serving(file_server(content), tls) as (secure_port, heard):
        url = f"https://admin:hunter2@127.0.0.1:{secure_port}/a.ts"
        playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\n{url}\n#EXT-X-ENDLIST\n"
        answers = {
            "moved": lambda _, send: send(
                f"HTTP/1.0 302 Found\r\nLocation: {url.replace('admin:hunter2@', '')}\r\n\r\n".encode()
            ),
            "list.m3u8": file_server(playlist.encode()),
        }
        for path, answer in answers.items():
            heard.clear()
            with serving(answer) as (port, _):
                command = ("events", f"http://a:b@127.0.0.1:{port}/{path}")
                assert (sbsdb(*command).failed_with(1, "certificate is refused"), heard) == (True, []), path
                assert (
                    sbsdb(*command, "--insecure").status == 0 or path == "moved"
                )  # which drops the password
                assert heard

import http.server
import json
import os
import signal
import subprocess
import threading
import time
from pathlib import Path

import av
import imageio.v3 as iio
import imageio_ffmpeg
import numpy as np
import pytest
import tifffile

from tests.support import SBSDB, moving_square, read_output, tree, wait_for, write_video

FRAMES = np.tile(moving_square(12), (5, 1, 1))
TRUTH = FRAMES == 230
HEADER = b"YUV4MPEG2 W96 H64 F10:1 Ip A1:1 Cmono\n"
FFMPEG = [imageio_ffmpeg.get_ffmpeg_exe(), "-v", "error"]


def y4m(frames):
    return b"".join(b"FRAME\n" + frame.tobytes() for frame in frames)


def started(*arguments, **streams):
    streams = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, **streams}
    return subprocess.Popen([*SBSDB, *arguments, "--quiet"], bufsize=0, **streams)


@pytest.fixture
def camera(tmp_path):
    """Serves the frames on loopback. At /stall it then falls silent, and at /break it hangs up too early."""
    content = write_video(tmp_path / "stream.ts", FRAMES, options={"crf": "0", "g": "10"}).read_bytes()
    (tmp_path / "stream.ts").unlink()
    over = threading.Event()

    class Camera(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            if "locked" in self.path or "Authorization" not in self.headers:
                self.send_response(401)
                self.send_header("WWW-Authenticate", 'Basic realm="camera"')
                self.end_headers()
                return
            self.send_response(200)
            if "break" in self.path:
                self.send_header("Content-Length", str(2 * len(content)))
            self.end_headers()
            self.wfile.write(b"" if "mute" in self.path else content)
            if "stall" in self.path or "mute" in self.path:
                over.wait()

        def log_message(self, *_):
            """Quiet."""

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Camera) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://admin:hunter2@127.0.0.1:{server.server_port}"
        over.set()
        server.shutdown()


def test_a_stream_is_read_and_its_password_goes_nowhere(sbsdb, tmp_path, camera):
    url = f"{camera}/live?key=hunter2"
    outcomes = [sbsdb("run", url, "--out", "{stem}/", "--objects", "o.csv", "--json"), sbsdb("events", url)]
    assert [outcome.status for outcome in outcomes] == [0, 0]
    np.testing.assert_array_equal(read_output(next(tmp_path.glob("127.0.0.1_*"))) > 0, TRUTH)
    assert "/live,1,60,0.0,5.9,256," in outcomes[1].out
    failures = [
        ("run", f"{camera}/locked", "--out", "m"),
        ("run", url, "--objects", "o.csv"),
        ("run", url, url, "--out", "m"),
        ("run", url, "--out", url),
        ("run", url, "--out", "m", "--window", url),
        ("run", url, "--out", "m", f"--jobs={url}"),
        ("run", url, "--out", "m", "--reference", url),
        ("run", url, "--out", "m", "--config", url),
        ("run", url.replace("http", "ftp"), "--out", "m"),
        ("events", url, "--resume", "--out", "e.csv"),
        ("background", url, "--out", "p.png"),
        ("eval", url, url),
        (url,),
        ("run", url.replace("//", "/"), "--out", "m", "--json"),
        ("run", "--inputs-from", "../list", "--out", "{stem}", "--json"),
        ("run", url, "--out", "m", "--config", "../config"),
    ]
    (tmp_path.parent / "list").write_text(f'# {url}\n"{url}"')
    (tmp_path.parent / "config").write_text(f'reference = "{url}"')
    outcomes += [sbsdb(*arguments) for arguments in failures]
    assert all(outcome.status and outcome.err.count("\n") == 1 for outcome in outcomes[2:]), outcomes
    assert "401" in outcomes[2].err
    assert "hunter2" not in repr((outcomes, tree(tmp_path)))


@pytest.mark.parametrize(
    ("path", "words"), [("stall", "stalled: no frame for 0.5 s"), ("break", "broke off after 60")]
)
def test_a_stream_that_fails_is_an_error_and_its_results_stay(sbsdb, camera, path, words):
    assert sbsdb("run", f"{camera}/{path}", "--out", "m.mkv", "--timeout", 0.5).failed_with(
        1, words, "kept as m.mkv"
    )
    masks = read_output("m.mkv") > 0
    assert len(masks) > 50
    np.testing.assert_array_equal(masks, TRUTH[: len(masks)])
    assert json.loads(Path(".m.mkv.sbsdb.json").read_text())["damaged_input"]


def test_a_stream_that_never_begins_leaves_nothing(sbsdb, tmp_path, camera):
    assert sbsdb("run", f"{camera}/mute", "--out", "m", "--timeout", 0.3).failed_with(1, "stalled")
    assert tree(tmp_path) == {}


def test_with_an_end_a_stream_gives_a_plate_and_a_preview(sbsdb, camera):
    for command in ("background", "preview"):
        assert "24 frames" in sbsdb(command, f"{camera}/stall", "--out", f"{command}.png", "--end", 24).err
    assert iio.imread("background.png").max() < 120


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_results_appear_one_window_late_and_a_signal_leaves_valid_files(sbsdb, number):
    outputs = [
        "--out",
        "m",
        "--objects",
        "o.csv",
        "--overlay",
        "o.mp4",
        "--difference",
        "d.mkv",
        "--background",
        "b.tif",
        "--foreground",
        "f.avi",
    ]
    with started("run", "-", *outputs, "--timeout", "0") as process:
        process.stdin.write(HEADER + y4m(FRAMES[:40]))
        wait_for(lambda: Path("m/000036.png").exists() and Path("o.csv").read_text().count("\n") == 37)
        assert not Path("m/000037.png").exists()
        process.send_signal(number)
        time.sleep(0.005)
        process.send_signal(number)  # as timeout(1) does
        assert (process.wait(), process.stderr.read()) == (128 + number, b"")
    np.testing.assert_array_equal(read_output("m") > 0, TRUTH[:40])
    assert [len(read_output(name)) for name in ("o.mp4", "d.mkv", "f.avi")] == [40] * 3
    with tifffile.TiffFile("b.tif") as stack:
        assert len(stack.pages) == 40


def test_live_results_are_replaced_only_on_request(sbsdb):
    def run(count, *more):
        with started("run", "-", "--out", "m", *more) as process:
            return process.communicate(HEADER + y4m(FRAMES[:count]))[1]

    Path("taken").touch()
    assert run(30) == b""
    assert b"--overwrite" in run(9)
    assert b"taken/o.csv" in run(9, "--overwrite", "--objects", "taken/o.csv")
    assert len(read_output("m")) == 30
    assert run(9, "--overwrite") == b""
    assert len(read_output("m")) == 9


def test_an_event_is_printed_while_the_stream_goes_on(sbsdb):
    os.mkfifo("pipe")
    with (
        started("events", "pipe", "--json", "--timeout", "0", stdout=subprocess.PIPE) as process,
        Path("pipe").open("wb") as pipe,
    ):
        pipe.write(HEADER + y4m([*FRAMES[:12], *[FRAMES.min(axis=0)] * 30]))
        pipe.flush()
        printed = process.stdout.read(1)
        process.terminate()
        printed += process.stdout.read()
    assert [(event["start_frame"], event["end_frame"]) for event in json.loads(printed)] == [(1, 12)]


@pytest.mark.parametrize("container", ["yuv4mpegpipe", "avi", "nut", "matroska", "mpegts"])
def test_between_two_ffmpegs(sbsdb, tmp_path, container):
    write_video(tmp_path / "in.mkv", FRAMES, "ffv1", "gray")
    coding = [] if container == "yuv4mpegpipe" else ["-c:v", "libx264", "-qp", "0"]
    with (
        subprocess.Popen(
            [*FFMPEG, "-i", "in.mkv", *coding, "-f", container, "-"], stdout=subprocess.PIPE
        ) as first,
        started("run", "-", "--out", "-", stdin=first.stdout, stdout=subprocess.PIPE) as middle,
    ):
        subprocess.run([*FFMPEG, "-i", "-", "-c:v", "ffv1", "out.mkv"], stdin=middle.stdout, check=True)
    assert middle.returncode == 0
    np.testing.assert_array_equal(read_output("out.mkv"), TRUTH * 255)
    with av.open("out.mkv") as result:
        assert result.streams.video[0].average_rate == 10


@pytest.mark.parametrize(
    "arguments",
    [["run", "--out", "-"], ["run", "--objects", "-"], ["events"], ["run", "--out", "m", "--json"]],
)
def test_a_closed_pipe_ends_the_run_quietly(sbsdb, clip, arguments):
    with started(*arguments, clip, stdout=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


@pytest.mark.parametrize("content", [b"", b"not a video" * 1000])
def test_standard_input_without_a_video_is_one_line(sbsdb, content):
    with started("run", "-", "--out", "m") as process:
        err = process.communicate(content)[1]
    assert (process.returncode, err.count(b"\n")) == (1, 1)
    assert err.startswith(b"sbsdb: error: stdin: ")


def test_a_piped_file_that_is_cut_is_damaged(sbsdb, tmp_path):
    content = write_video(tmp_path / "in.avi", FRAMES, "ffv1", "gray").read_bytes()
    for share, status in ((1, 0), (0.7, 1)):
        with started("run", "-", "--out", f"{status}") as process:
            err = process.communicate(content[: int(share * len(content))])[1]
        assert (process.returncode, b"declared length" in err) == (status, bool(status))


@pytest.mark.parametrize("rerun", [["-", "--overwrite"], ["in.mkv", "--overwrite"]])
def test_a_rerun_after_a_kill_keeps_none_of_the_killed_run_s_masks(sbsdb, tmp_path, rerun):
    write_video(tmp_path / "in.mkv", FRAMES[:9], "ffv1", "gray")
    with started("run", "-", "--out", "m", "--start", "3") as process:
        process.stdin.write(HEADER + y4m(FRAMES[:40]))
        wait_for(Path("m/000036.png").exists)
        process.kill()
    Path("m/000099.png").write_text("mine")
    with started("run", *rerun, "--out", "m") as process:
        assert process.communicate(HEADER + y4m(FRAMES[:9]))[1] == b""
    assert sorted(tree(Path("m"))) == [
        ".sbsdb.json",
        *(f"{number:06d}.png" for number in [*range(1, 10), 99]),
    ]

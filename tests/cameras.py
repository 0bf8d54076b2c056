"""Cameras on loopback. Each keeps the requests that it has heard."""

import re
import socketserver
import struct
import threading
import time
from contextlib import contextmanager, suppress
from itertools import chain, repeat

import av
import imageio.v3 as iio

from tests.support import write_video

RTP_CLOCK, PAYLOAD_TYPE = 90_000, 96
SDP = (
    "v=0\r\no=- 0 0 IN IP4 127.0.0.1\r\ns=camera\r\nt=0 0\r\n"
    f"m=video 0 RTP/AVP {PAYLOAD_TYPE}\r\na=rtpmap:{PAYLOAD_TYPE} H264/{RTP_CLOCK}\r\n"
    "a=framerate:25\r\na=control:video\r\n"
)


@contextmanager
def serving(answer, tls=None):
    """Yields the port, and the requests. `answer(request, send)` returns whether to await another."""
    heard = []

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with (
                suppress(OSError),
                tls.wrap_socket(self.request, server_side=True) if tls else self.request as connection,
                connection.makefile("rb") as lines,
            ):
                while request := b"".join(iter(lambda: lines.readline().lstrip(b"\r\n"), b"")).decode():
                    heard.append(request)
                    if not answer(request, connection.sendall):
                        break

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server.server_address[1], heard
        finally:
            server.shutdown()


def rtsp_camera(folder, frames, fps):
    """Its description and its H.264 headers say 25 fps, whatever its timestamps do."""
    path = write_video(folder / "camera.264", frames, rate=25, options={"bf": "0", "crf": "10"})
    with av.open(str(path)) as container:
        pictures = [re.split(b"\0{2,3}\1", bytes(packet))[1:] for packet in container.demux() if packet.size]
    path.unlink()

    def answer(request, send):
        method, number = request.split()[0], re.search(r"CSeq: (\d+)", request)[1]
        more = {
            "DESCRIBE": f"Content-Type: application/sdp\r\nContent-Length: {len(SDP)}\r\n\r\n{SDP}",
            "SETUP": "Session: 1\r\nTransport: RTP/AVP/TCP;unicast;interleaved=0-1\r\n\r\n",
        }.get(method, "\r\n")
        send(f"RTSP/1.0 200 OK\r\nCSeq: {number}\r\n{more}".encode())
        units = [(index, unit, unit is one[-1]) for index, one in enumerate(pictures) for unit in one]
        for count, (index, unit, is_last) in enumerate(units if method == "PLAY" else ()):
            stamp = 123_456 + round(index * RTP_CLOCK / fps)
            packet = struct.pack(">BBHII", 0x80, is_last << 7 | PAYLOAD_TYPE, count, stamp, 1) + unit
            send(struct.pack(">cBH", b"$", 0, len(packet)) + packet)
        return method != "PLAY"

    return answer


def mjpeg_camera(frames, fps, sent):
    """Sends no time. `sent` gets the moment at which each frame left."""
    pictures = [iio.imwrite("<bytes>", frame, extension=".jpg", quality=95) for frame in frames]

    def answer(_, send):
        send(b"HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace; boundary=frame\r\n\r\n--frame\r\n")
        for picture in pictures:
            sent.append(time.monotonic())
            head = f"Content-Type: image/jpeg\r\nContent-Length: {len(picture)}\r\n\r\n"
            send(head.encode() + picture + b"\r\n--frame\r\n")
            time.sleep(1 / fps)

    return answer


def dropping_camera(segments, on_connection=lambda count: None, stalls=None):
    """Sends the next of these bytes on each connection, and hangs up, or waits for `stalls` first. It
    refuses a connection for each None, and once it has run out."""
    coming = enumerate(chain(segments, repeat(None)))

    def answer(_, send):
        count, segment = next(coming)
        on_connection(count)
        send(
            b"HTTP/1.0 503 Service Unavailable\r\n\r\n"
            if segment is None
            else b"HTTP/1.0 200 OK\r\n\r\n" + segment
        )
        if stalls and segment:
            stalls.wait()

    return answer


def file_server(content):
    """Asks for a password first."""

    def answer(request, send):
        if "Authorization" not in request:
            send(b'HTTP/1.0 401 No\r\nWWW-Authenticate: Basic realm="camera"\r\nConnection: close\r\n\r\n')
        else:
            send(f"HTTP/1.0 200 OK\r\nContent-Length: {len(content)}\r\n\r\n".encode() + content)

    return answer

"""Servers on loopback, for the tests of streams."""

import shutil
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from fractions import Fraction
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

import av
import cv2
import pytest

from clips import numbered

FPS = 30
PASSWORD = "hunter2"
MEDIAMTX_CONFIG = """
logLevel: error
rtspAddress: 127.0.0.1:{port}
rtspTransports: [tcp]
rtmp: false
hls: false
webrtc: false
srt: false
authInternalUsers:
- {{user: admin, pass: {password}, permissions: [{{action: publish}}, {{action: read}}]}}
paths:
  live:
"""


def wait_until(condition, seconds=10):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)


@contextmanager
def http_server(answer):
    """`answer(request, closing)` serves each GET; the event `closing` is set at the end."""
    closing = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            with suppress(ConnectionError):
                answer(self, closing)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield f"http://admin:{PASSWORD}@127.0.0.1:{server.server_port}/video"
        finally:
            closing.set()
            server.shutdown()


def send_mjpeg(request, closing, numbers, size_wh=(64, 48)):
    """As a webcam does."""
    request.send_response(200)
    request.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
    request.end_headers()
    for number in numbers:
        jpeg = cv2.imencode(".jpg", numbered(number % 256, size_wh))[1].tobytes()
        head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
        request.wfile.write(head.encode() + jpeg + b"\r\n")
        if closing.wait(1 / FPS):
            return


@contextmanager
def rtsp_server(folder):
    """MediaMTX, which wants a password."""
    if not shutil.which("mediamtx"):
        pytest.skip("mediamtx, the RTSP server for this test, is not on the PATH")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (folder / "mediamtx.yml").write_text(MEDIAMTX_CONFIG.format(port=port, password=PASSWORD))

    def listens():
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(["mediamtx", "mediamtx.yml"], cwd=folder) as server:
        try:
            wait_until(listens)
            yield f"rtsp://admin:{PASSWORD}@127.0.0.1:{port}/live"
        finally:
            server.terminate()


@contextmanager
def publishing(url, size_wh):
    """Sends numbered H.264 frames in real time."""
    closing = threading.Event()
    with av.open(url, "w", "rtsp", container_options={"rtsp_transport": "tcp"}) as container:
        stream = container.add_stream("libx264", FPS, options={"tune": "zerolatency", "g": "5"})
        stream.codec_context.width, stream.codec_context.height = size_wh
        container.start_encoding()

        def send():
            for number in count():
                frame = av.VideoFrame.from_ndarray(numbered(number % 256, size_wh), "bgr24")
                frame.pts, frame.time_base = number, Fraction(1, FPS)
                container.mux(stream.encode(frame))
                if closing.wait(1 / FPS):
                    return

        sender = threading.Thread(target=send)
        sender.start()
        try:
            yield
        finally:
            closing.set()
            sender.join()

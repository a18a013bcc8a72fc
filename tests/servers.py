"""Servers on loopback, for the tests of streams."""

import json
import shutil
import socket
import ssl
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
  all_others:
"""
MEDIAMTX_TLS = """
rtspEncryption: strict
rtspServerCert: {0}.pem
rtspServerKey: {0}.key
"""


def wait_until(condition, seconds=10):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)


@contextmanager
def http_server(answer, certificate=None):
    """`answer(request, closing)` serves each GET and POST; the event `closing` is set at the end."""
    closing = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            with suppress(ConnectionError):
                answer(self, closing)

        do_POST = do_GET  # noqa: N815

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, certificate.with_suffix(".key"))
            server.socket = context.wrap_socket(server.socket, server_side=True)
        server.handle_error = lambda *_: None  # clients hang up on purpose
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield f"http{'s' if certificate else ''}://admin:{PASSWORD}@127.0.0.1:{server.server_port}/video"
        finally:
            closing.set()
            server.shutdown()


@contextmanager
def silent_server():
    """The system accepts connections for it, and nothing answers them."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield server


def make_certificate(path, name, issuer=None, alternative=None, is_authority=False, days=2):
    """Writes it and its key. Without an issuer it signs itself."""
    if not shutil.which("openssl"):
        pytest.skip("openssl, which makes the certificates for this test, is not on the PATH")
    key, extensions = path.with_suffix(".key"), path.with_suffix(".ext")
    extensions.write_text(
        f"basicConstraints=CA:{is_authority}\n".replace("True", "TRUE").replace("False", "FALSE")
        + (f"subjectAltName={alternative}\n" if alternative else "")
    )
    new_key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", key]
    asked = subprocess.run(["openssl", "req", *new_key, "-subj", f"/CN={name}"], capture_output=True)
    signer = ["-CA", issuer, "-CAkey", issuer.with_suffix(".key")] if issuer else ["-signkey", key]
    sign = ["openssl", "x509", "-req", *signer, "-days", str(days), "-extfile", extensions, "-out", path]
    subprocess.run(sign, input=asked.stdout, capture_output=True, check=True)
    return path


def files_in(folder, asked=None):
    """An `answer` that serves them, also in parts. `/go?URL` redirects; `asked` collects the paths."""

    def answer(request, _):
        path, _, query = request.path.partition("?")
        if asked is not None:
            asked.append(path)
        if path.endswith("/go"):
            request.send_response(302)
            request.send_header("Location", query)
            return request.end_headers()
        if not (file := folder / path[1:]).is_file():
            return request.send_error(404)
        data = file.read_bytes()
        first, _, last = request.headers.get("Range", "0").removeprefix("bytes=").partition("-")
        part = data[int(first) : int(last or len(data)) + 1]
        request.send_response(206 if "Range" in request.headers else 200)
        request.send_header("Content-Range", f"bytes {first}-{int(first) + len(part) - 1}/{len(data)}")
        request.send_header("Content-Length", len(part))
        request.end_headers()
        return request.wfile.write(part)

    return answer


class Receiver:
    """An `answer` for a webhook. It replies with the `statuses` in turn, and then with 204."""

    def __init__(self, *statuses):
        self.statuses, self.bodies, self.requests = list(statuses), [], []

    def __call__(self, request, _):
        self.bodies.append(json.loads(request.rfile.read(int(request.headers["Content-Length"]))))
        self.requests.append(request)
        request.send_response(self.statuses.pop(0) if self.statuses else 204)
        request.send_header("Location", "/elsewhere")
        request.end_headers()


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
def rtsp_server(folder, certificate=None):
    """MediaMTX, which wants a password. With a certificate it speaks only TLS."""
    if not shutil.which("mediamtx"):
        pytest.skip("mediamtx, the RTSP server for this test, is not on the PATH")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    config = MEDIAMTX_CONFIG.format(port=port, password=PASSWORD)
    if certificate:
        config = config.replace("rtspAddress", "rtspsAddress") + MEDIAMTX_TLS.format(
            certificate.with_suffix("")
        )
    (folder / "mediamtx.yml").write_text(config)

    def listens():
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(["mediamtx", "mediamtx.yml"], cwd=folder) as server:
        try:
            wait_until(listens)
            yield f"rtsp{'s' if certificate else ''}://admin:{PASSWORD}@127.0.0.1:{port}/live"
        finally:
            server.terminate()


@contextmanager
def publishing(url, size_wh):
    """Sends numbered H.264 frames in real time. It gives a function that stops them, but stays connected."""
    closing = threading.Event()
    with av.open(
        url, "w", "rtsp", container_options={"rtsp_transport": "tcp", "tls_verify": "0"}
    ) as container:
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
            yield closing.set
        finally:
            closing.set()
            sender.join()

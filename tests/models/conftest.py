import hashlib
import json
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants

from framehawk.detectors.neural import downloads
from framehawk.project.catalogue import CATALOGUE


class Handler(BaseHTTPRequestHandler):
    """Serves `server.files`, which are named OWNER/NAME/FILE, as plain files and as the hub does."""

    def do_HEAD(self):
        server = self.server
        path = self.path.partition("?")[0].lstrip("/").replace("/resolve/main", "")
        server.requests.append((self.command, path, self.headers["User-Agent"]))
        server.may_answer.wait()
        content = server.files.get(path)
        if path.startswith("api/models/"):
            start = path.removeprefix("api/models/") + "/"
            names = [name.removeprefix(start) for name in server.files if name.startswith(start)]
            listing = {"id": start[:-1], "siblings": [{"rfilename": name} for name in names]}
            content = json.dumps(listing).encode() if names else None
        self.send_response(404 if content is None else 200)
        self.send_header("X-Repo-Commit", "0" * 40)
        self.send_header("ETag", f'"{hashlib.sha256(content or b"").hexdigest()}"')
        self.send_header("Content-Length", str(len(content or b"")))
        self.end_headers()
        return content or b""

    def do_GET(self):
        content = self.do_HEAD()
        half = len(content) // 2
        self.wfile.write(content[:half])
        self.server.may_finish.wait()
        if not self.server.breaks:
            self.wfile.write(content[half:])

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.requests, self.breaks = {}, [], False
        self.may_answer, self.may_finish = threading.Event(), threading.Event()
        self.release()

    def release(self):
        self.may_answer.set()
        self.may_finish.set()

    def stop(self):
        self.release()
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        pass  # a client that cancelled

    @property
    def downloads(self):
        return [
            path for command, path, _ in self.requests if command == "GET" and not path.startswith("api/")
        ]


@pytest.fixture
def server(tmp_path, monkeypatch):
    """The makers of all models, and the hub. The caches start empty."""
    server = Server()
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("FRAMEHAWK_MODELS", raising=False)
    monkeypatch.setattr(downloads, "user_cache_path", lambda name: tmp_path / "cache")
    for name, value in {
        "ENDPOINT": server.url,
        "HUGGINGFACE_CO_URL_TEMPLATE": server.url + "/{repo_id}/resolve/{revision}/{filename}",
        "HF_HUB_CACHE": str(tmp_path / "hub"),
        "HF_ASSETS_CACHE": str(tmp_path / "assets"),
        "HF_HUB_OFFLINE": False,
        "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
    }.items():
        monkeypatch.setattr(constants, name, value)
    for name, entry in CATALOGUE.items():
        if entry.origin.startswith("https:"):
            monkeypatch.setitem(CATALOGUE, name, replace(entry, origin=f"{server.url}/makers/{name}/"))
    yield server
    server.stop()
    for thread in threading.enumerate():
        if thread.name == "download":
            thread.join()


@pytest.fixture
def publish(server, monkeypatch):
    """Gives a catalogue's model other content, and returns its name on the server."""

    def publish(name, content):
        entry = replace(CATALOGUE[name], sha256=hashlib.sha256(content).hexdigest())
        monkeypatch.setitem(CATALOGUE, name, entry)
        path = f"{entry.origin.removeprefix('hf:').removeprefix(server.url).strip('/')}/{entry.file}"
        server.files[path] = content
        return path

    return publish

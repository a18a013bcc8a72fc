"""Find, and the downloads behind it."""

import hashlib
import threading
from dataclasses import replace

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from framehawk.project.catalogue import CATALOGUE
from model_shelf import empty_machine, serve_all_from
from servers import http_server

CONTENT = bytes(200_000)


@pytest.fixture(autouse=True)
def server(monkeypatch, tmp_path):
    """It has only yolox-nano, and sends its second half when the event is set."""
    goes_on = threading.Event()

    def answer(request, closing):
        if "yolox_nano" not in request.path:
            return request.send_error(404)
        request.send_response(200)
        request.send_header("Content-Length", str(len(CONTENT)))
        request.end_headers()
        request.wfile.write(CONTENT[:100_000])
        while not (goes_on.wait(0.01) or closing.is_set()):
            pass
        return request.wfile.write(CONTENT[100_000:])

    empty_machine(monkeypatch, tmp_path)
    entry = replace(CATALOGUE["yolox-nano"], sha256=hashlib.sha256(CONTENT).hexdigest())
    monkeypatch.setitem(CATALOGUE, "yolox-nano", entry)
    with http_server(answer) as url:
        serve_all_from(monkeypatch, url)
        yield goes_on


def type_find(user, text, *keys):
    field = user.window.panel.editors["find"]
    field.setFocus()
    field.selectAll()
    for key in (*text, *keys, Qt.Key.Key_Return):
        QTest.keyClick(QApplication.activePopupWidget() or field, key)


def test_a_download_shows_progress_while_the_video_plays_and_can_be_cancelled(user, server, launch, clip):
    bar = user.window.download
    type_find(user, "people,veh", Qt.Key.Key_Down)
    assert user.session.project.find == ("people", "vehicles")
    user.until(lambda: bar.isVisible() and "yolox-nano: 0.1 of 0.2 MB" in bar.label.text())
    index = user.sees(lambda shown: not shown.result).frame.index
    user.sees(lambda shown: shown.frame.index != index)
    bar.cancel.click()
    user.until(lambda: "cancelled" in user.window.banner.text and not bar.isVisible())
    server.set()
    type_find(user, "cars")
    user.sees()
    assert (user.spec.model, user.spec.classes, user.figures.facts[1]) == (
        "yolox-nano",
        ("car",),
        "yolox-nano",
    )
    user.press("Ctrl+Shift+C")
    assert QApplication.clipboard().text().endswith(" --find cars")
    user.leave()
    assert launch(clip).sees().project.find == ("cars",)


def test_closing_ends_a_download_that_began_at_the_start(launch, engines, clip):
    user = launch(clip, find="car")
    user.until(user.window.download.isVisible)
    user.leave()


def test_a_stand_in_is_announced_once_and_exports(user, tmp_path):
    type_find(user, "face")
    user.sees(lambda shown: shown.result and shown.project.unavailable)
    user.type_into("scale", "2")
    assert user.sees().project.specs[0].kind == "cascade"
    assert [text.partition(",")[0] for text in user.warnings] == ["Using haarcascade_frontalface_default"]
    user.warnings.clear()
    assert "Exported 100 frames" in user.export(tmp_path / "a.jsonl")


def test_find_and_the_other_controls_take_turns(launch, engines, clip):
    user = launch(clip, offline=True)
    type_find(user, "persn")
    assert "nearest are: person" in user.warnings[0]
    assert (user.session.project.find, user.window.panel.editors["find"].text()) == ((), "persn")
    type_find(user, "person")
    user.choose("model", "person")
    assert (user.sees().project.find, user.spec.model) == (("person",), "person")
    user.choose("detector", "hog")
    assert (user.sees().project.find, user.spec.kind) == ((), "hog")
    user.press("Ctrl+Shift+R")
    assert user.spec.offline


def test_a_projects_hub_name_is_contacted_only_after_a_yes(launch, engines, clip, tmp_path, monkeypatch):
    contacted = []
    monkeypatch.setattr(
        "framehawk.detectors.neural.files.locate", lambda spec, **_: contacted.append(spec.model)
    )
    (path := tmp_path / "p.toml").write_text(f"[[sources]]\npath = '{clip}'\n[[detectors]]\nmodel = 'hf:a/b'")
    user = launch(path)
    assert "hf:a/b" in user.answer("No")
    user.export(tmp_path / "a.jsonl")
    assert "not been downloaded" in user.warnings[0]
    assert not contacted
    assert not engines.calls
    user.leave()
    user = launch(path)
    user.answer("Yes")
    user.sees()
    assert contacted == ["hf:a/b"]

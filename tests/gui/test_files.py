"""Opening sources, errors, and everything that the window writes."""

import json
import shutil

import cv2
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from footage import FACES
from framehawk.addresses import public_name
from framehawk.benchmark.report import Report, Row, Spread
from framehawk.gui.dialogs.benchmark import BarChart
from framehawk.gui.memory import memory_file
from framehawk.project.command import command_line
from framehawk.sources import open_source
from gui.stand_ins import FRAMES, number_in, numbers_in_clip, write_clip


def test_a_dropped_file_plays_and_joins_the_recent_ones(user, clip, tmp_path):
    other = write_clip(tmp_path / "R&D <b>é 100%.mp4", 10, first=120)
    user.drop(other)
    assert user.sees().result.detections.confidence[0] >= 120
    assert user.window.windowTitle().startswith("R&D <b>é 100%.mp4")
    user.window.menus.list_sources()
    newest, older = user.window.menus.recent.actions()
    assert newest.text().startswith("R&&D <b>é")
    older.trigger()
    assert user.sees().frame.source == clip


def test_a_camera_opens_from_its_menu(user, clip, monkeypatch):
    from framehawk.sources.camera import CameraName  # needs an OpenCV with videoio

    asked = []
    monkeypatch.setattr("framehawk.gui.menus.actions.list_cameras", lambda: [CameraName(2, "Desk")])
    monkeypatch.setattr(
        "framehawk.playback.opening.open_source", lambda spec, *_: asked.append(spec) or open_source(clip)
    )
    user.window.menus.list_sources()
    [action] = user.until(user.window.menus.cameras.actions)
    assert action.text() == "2: Desk"
    action.trigger()
    user.until(lambda: user.window.windowTitle().startswith("camera 2"))
    assert asked == ["2"]


def test_a_password_is_neither_shown_nor_saved(user, clip, home, monkeypatch):
    def open_stream(spec, *_):
        source = open_source(clip)
        source.name = public_name(spec)
        return source

    monkeypatch.setattr("framehawk.playback.opening.open_source", open_stream)
    monkeypatch.setattr(
        "framehawk.gui.dialogs.files.QInputDialog.getText",
        lambda *_: ("rtsp://me:hunter2@cam.invalid/a", True),
    )
    user.press("Ctrl+U", "M")
    user.sees(lambda shown: shown.result and "cam.invalid" in shown.frame.source)
    user.session.change(line="1,2,3,4")
    user.sees()
    user.press("S")
    user.until(lambda: "Saved" in user.window.banner.text)
    texts = [user.window.windowTitle(), command_line(user.session.whole_project), user.window.banner.text]
    user.leave()
    assert all("cam.invalid" in text and "hunter2" not in text for text in texts)
    assert not any("hunter2" in path.read_text() for path in memory_file().parent.rglob("*.json"))


def test_a_bad_file_is_explained_as_plain_text_and_the_video_goes_on(user, clip, tmp_path):
    (path := tmp_path / "<h1>notes.avi").write_text("no video")
    user.drop(path)
    user.until(lambda: "<h1>notes.avi" in user.window.banner.text)
    assert user.window.banner.findChild(QLabel).textFormat() == Qt.TextFormat.PlainText
    assert user.sees().frame.source == clip


def test_a_bad_cascade_is_explained_for_as_long_as_it_is_chosen(launch, tmp_path):
    (path := tmp_path / "page.xml").write_text("<html><body>Not found</body></html>")
    user = launch(None, device="cpu")
    user.sees()
    user.drop(path)
    user.until(lambda: "page.xml" in user.window.banner.text)
    assert user.sees(lambda shown: not shown.result)
    assert "Detection has stopped" in user.figures.notes
    user.press("Ctrl+Shift+R")
    user.sees()
    user.until(lambda: not user.window.banner.text)


def test_damage_in_a_file_is_reported(launch, engines, tmp_path):
    (path := tmp_path / "cut.avi").write_bytes(FACES.read_bytes()[:150_000])
    user = launch(path)
    user.session.player.set_fast(True)
    assert "cut.avi" in user.until(lambda: user.warnings)[0]


def test_snapshots_never_replace_each_other(user, home):
    user.pause_at(42)
    user.press("S", "S")
    user.leave()
    paths = sorted((home / "pictures" / "Framehawk").iterdir())
    assert [path.name for path in paths] == ["numbers_000042-2.png", "numbers_000042.png"]
    assert {number_in(cv2.imread(str(path))) for path in paths} == {42}


def test_quitting_finishes_a_recording(user, home):
    user.pause_at(10)
    user.press("Ctrl+R", "P")
    recorder = user.session.player.recorder
    user.until(lambda: recorder.frames >= 5)
    assert any("Recording" in note for note in user.figures.notes)
    user.leave()
    numbers = numbers_in_clip(home / "videos" / "Framehawk" / "numbers.mp4")
    assert numbers == [(10 + step) % FRAMES for step in range(recorder.frames)]


def test_export_writes_every_frame(user, tmp_path):
    user.export_to(path := tmp_path / "all.jsonl")
    user.until(lambda: f"Exported {FRAMES} frames" in user.window.banner.text)
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    assert [line["detections"][0]["score"] for line in lines] == list(range(FRAMES))


def test_a_cancelled_export_leaves_a_playable_file(user, engines, tmp_path):
    engines.delay = 0.3
    user.export_to(path := tmp_path / "part.mp4")
    user.until(path.exists)
    user.click(user.window.results.runs.cancel)
    user.until(lambda: "Cancelled" in user.window.banner.text)
    numbers = numbers_in_clip(path)
    assert numbers == list(range(len(numbers)))
    assert 0 < len(numbers) < FRAMES


def test_export_asks_before_it_replaces_a_file(user, tmp_path):
    (path := tmp_path / "table.csv").write_text("mine")
    dialog = user.export_to(path)
    assert user.answer("No") == "Replace table.csv?"
    assert (path.read_text(), user.window.results.runs.is_busy) == ("mine", False)
    user.confirm_export(dialog)
    user.answer("Yes")
    user.until(lambda: "Exported" in user.window.banner.text)
    assert len(path.read_text().splitlines()) == FRAMES + 1


def test_export_never_replaces_the_source(launch, engines, clip, tmp_path):
    user = launch(path := shutil.copy(clip, tmp_path / "own.mp4"))
    user.sees()
    assert "never overwritten" in user.export_to(path).problem.text()
    assert len(numbers_in_clip(path)) == FRAMES


def test_the_benchmark_becomes_bars(user, clip, monkeypatch):
    def measure(source, project, progress):
        progress("cpu")
        rows = [
            Row(name, "x", 0, *[Spread(ms, ms)] * 3, 1000 / ms, 20)
            for name, ms in [("OpenCV", 40), ("cpu", 8)]
        ]
        return Report(source, (320, 240), project.specs[0].kind, 100, 20, rows, {"gpu": "none here"})

    monkeypatch.setattr("framehawk.benchmark.measure.measure", measure)
    user.press("Ctrl+B")
    overall, detection = user.until(lambda: user.window.findChildren(BarChart))
    assert [bar.text for bar in overall.bars] == ["25.0 frames/s", "125.0 frames/s   5.0\u00d7"]
    assert [bar.value for bar in detection.bars] == [40, 8]
    assert not overall.grab().isNull()

"""Reviewing a stored analysis, and exports that reuse what is known."""

import gc
import json
import shutil

import numpy as np
import pytest

import framehawk
from footage import FACES
from framehawk.cli.main import main
from framehawk.engine.scheduler import Scheduler
from framehawk.errors import ModelError
from framehawk.outputs.video import VideoWriter
from framehawk.store import database
from gui.stand_ins import FRAMES, our_threads

GATE = "gate=150,0,150,240"


def analyse(video, path, *words):
    assert main([str(video), *words, "-o", str(path)]) == 0
    return path


@pytest.fixture
def analysis(engines, clip, tmp_path):
    path = analyse(shutil.copy(clip, tmp_path), tmp_path / "stored.hawk", "--min-neighbors", "2")
    engines.opened.clear()
    return path


@pytest.fixture(scope="module")
def faces(tmp_path_factory):
    """The start of the demo clip."""
    path = tmp_path_factory.mktemp("faces") / "faces.avi"
    assert main([str(FACES), "--frames", "12", "--scale", "0.1", "--no-overlay", "-o", str(path)]) == 0
    return path


def test_a_review_filters_counts_and_exports_without_a_model(launch, engines, analysis, clip, tmp_path):
    before = analysis.read_bytes()
    user = launch(analysis)
    assert user.pause_at(80).result.detections.confidence.tolist() == [80]
    assert user.figures.timing == "From the stored analysis"
    user.type_into("line", GATE)
    assert user.sees().result.counts.lines[0][1:] == (0, 1, "gate")
    user.type_into("min_neighbors", "59")
    shown = user.sees()
    assert (shown.result.counts.lines[0][1:], shown.skipped) == ((0, 0, "gate"), 0)
    user.until(lambda: np.flatnonzero(user.session.history.marks).tolist() == list(range(60, FRAMES)))
    assert not user.pause_at(59).result.detections
    assert f"{FRAMES} of them without detecting" in user.export(mine := tmp_path / "window.csv")
    analyse(analysis, theirs := tmp_path / "typed.csv", "--min-neighbors", "59", "--line", GATE)
    assert mine.read_bytes() == theirs.read_bytes()
    assert "never overwritten" in user.export_to(analysis).problem.text()
    assert not engines.opened
    assert analysis.read_bytes() == before


def test_a_networks_analysis_takes_classes_and_a_higher_confidence(launch, faces, tmp_path, monkeypatch):
    words = "--model", "person", "--confidence", "0.1", "--input-size", "128", "--frames", "1"
    analysis = analyse(faces, tmp_path / "people.hawk", *words)
    [stored] = framehawk.run(analysis)
    monkeypatch.setattr("framehawk.engine.scheduler.open_engine", None)
    user = launch(analysis)
    user.until(lambda: user.session.source)
    scores = stored.detections.confidence.tolist()
    user.session.transport.pause()
    user.session.seek(0)
    user.type_into("classes", "person")
    assert user.sees().result.detections.confidence.tolist() == scores != []
    user.type_into("confidence", "1")
    assert not user.sees().result.detections
    user.type_into("classes", "zebra")
    user.until(lambda: "no class 'zebra'" in user.window.banner.text)


def test_what_an_analysis_lacks_is_detected_and_hidden(launch, engines, analysis):
    user = launch(analysis)
    user.pause_at(30)
    user.window.menus.actions["anonymize"].trigger()
    assert user.session.scene is None
    shown = user.sees()
    assert len(shown.result.record.covers)
    assert not shown.is_recalled


def test_an_analysis_plays_without_room_for_a_copy(launch, engines, analysis, monkeypatch):
    connect, before = database._connect, analysis.read_bytes()

    def connect_with_no_temporary_room(location):
        connection = connect(location)
        if location is None:
            connection.execute("PRAGMA max_page_count = 1")
        return connection

    monkeypatch.setattr(database, "_connect", connect_with_no_temporary_room)
    user = launch(analysis, line=GATE)
    assert sum(user.play_through().result.counts.lines[0][1:3]) == 1
    user.until(lambda: "disk is full" in user.window.banner.text)
    user.leave()
    assert not engines.opened
    assert analysis.read_bytes() == before


def test_anonymizing_goes_on_in_an_analysis(launch, engines, analysis, clip):
    user = launch(clip, anonymize=True)
    first = user.sees()
    user.drop(analysis)
    assert len(
        user.sees(lambda shown: shown.result and shown.source is not first.source).result.record.covers
    )


def test_a_part_of_a_video_is_reviewed_from_its_start_even_if_the_model_is_gone(
    launch, engines, clip, tmp_path
):
    analysis = analyse(clip, tmp_path / "part.hawk", "--start", "0.4", "--end", "0.6")
    engines.faults["cpu"] = ModelError("The model is gone.")
    user = launch(analysis)
    assert user.until(lambda: user.session.player.opened).first_frame == 40
    user.until(lambda: user.session.player.problem)
    assert user.pause_at(50).is_recalled


def test_an_analysis_of_a_video_that_changed_is_refused(user, analysis, clip):
    with (analysis.parent / "numbers.mp4").open("ab") as video:
        video.write(b"more")
    user.drop(analysis)
    user.until(lambda: "has changed" in user.window.banner.text)
    assert user.sees().frame.source == clip


def test_a_line_taken_from_an_analysis_stays_away_in_its_project(launch, engines, clip, tmp_path):
    user = launch(analyse(clip, tmp_path / "gate.hawk", "--line", GATE))
    first = user.sees()
    assert first.result.counts.lines[0].name == "gate"
    user.window.menus.actions["clear"].trigger()
    user.name_file("save as", path := tmp_path / "review.toml")
    user.drop(path)
    assert user.sees(lambda shown: shown.result and shown.source is not first.source).result.counts is None


def test_an_export_detects_only_the_unseen_frames_and_equals_the_command_lines(launch, faces, tmp_path):
    user = launch(faces, device="cpu", scale=0.5, line="320,0,320,480", cover="0,0,50,50")
    words = "--device", "cpu", "--scale", "0.5", "--line", "320,0,320,480", "--cover", "0,0,50,50"
    for index in (7, 0, 1):
        user.pause_at(index)
    for folder in ("window", "typed"):
        (tmp_path / folder).mkdir()
    for name in ("a.jsonl", "a.csv", "a.json", "a.txt", "a.mp4", "a.hawk"):
        mine = tmp_path / "window" / name
        assert "without detecting again" in user.export(mine)
        theirs = analyse(faces, tmp_path / "typed" / name, *words)
        if name == "a.hawk":  # SQLite counts its commits, which go by the clock
            mine, theirs = (analyse(each, each.with_name("b.jsonl")) for each in (mine, theirs))
        assert mine.read_bytes() == theirs.read_bytes(), name
    assert any(json.loads(line)["detections"] for line in mine.read_text().splitlines())
    user.play_through()
    assert "12 of them without detecting again" in user.export(tmp_path / "all.csv")


def test_an_export_leaves_no_engine_or_thread(launch, engines, clip, tmp_path, monkeypatch):
    monkeypatch.setattr(Scheduler, "most_engines", 3)
    monkeypatch.setattr("framehawk.engine.scheduler.ALONE_SECONDS", 0)
    engines.delay = 0.003
    user = launch(clip)
    user.pause_at(0)
    before = our_threads()
    user.export(tmp_path / "all.csv")
    assert len(engines.opened) > 1
    user.until(lambda: sum(engine() is not None for engine in engines.opened) == 1)
    assert not [name for name in our_threads() - before if "window" not in name]


def test_a_closed_source_takes_its_store_along(launch, engines, analysis, clip):
    user = launch(analysis, track=True)
    gc.disable()
    try:
        closer = user.sees().reviewed.store.close
        user.drop(clip)
        user.until(lambda: not closer.alive)
    finally:
        gc.enable()


def test_a_writers_warning_reaches_the_user(user, tmp_path, monkeypatch):
    close = VideoWriter._close
    monkeypatch.setattr(VideoWriter, "_close", lambda own: (close(own), own.warnings.append("Mind this.")))
    user.pause_at(0)
    user.press("Ctrl+R")
    user.until(lambda: user.session.player.recorder.frames)
    user.press("Ctrl+R")
    assert user.until(lambda: user.warnings).pop().endswith("numbers.mp4\nMind this.")
    assert user.export(tmp_path / "all.mp4").endswith("Mind this.")

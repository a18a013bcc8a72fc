"""The results dock, the timeline's events and the export dialog."""

import csv
import shutil

import numpy as np
import pytest
from PySide6.QtWidgets import QPushButton

from clips import beep_times, read_clip, write_clip
from framehawk.cli.main import main
from gui.stand_ins import numbered_image, numbers_in_clip

# The one object's centre is at x = 50 + 2 * frame, at 100 frames a second.
SHAPES = {"line": ["gate=150,0,150,240", "exit=200,240,200,0"], "zone": "till=100,0,180,0,180,240,100,240"}


@pytest.fixture
def video(clip, tmp_path):
    return shutil.copy(clip, tmp_path / "road_20260504_075959.mp4")


@pytest.fixture
def analysed(launch, engines, video):
    user = launch(video, **SHAPES)
    user.pause_at(0)
    user.analyse()
    user.sees_results()
    return user


def listed(user):
    return [(each.event.name, each.first) for each in user.sees_results().events.moments]


def test_the_dock_lists_what_the_command_line_writes_also_after_a_change(analysed, engines, video, tmp_path):
    assert analysed.window.results.dock.isVisible()
    engines.calls.clear()
    for number, change in enumerate([{}, {"line": "gate=120,0,90,240"}, {"every": 7}, {"anchor": "feet"}]):
        analysed.session.change(**change)
        view = analysed.sees_results()
        assert not engines.calls
        analysed.session.project_to_save.save(project := tmp_path / f"{number}.toml")
        table = tmp_path / f"{number}.csv"
        assert main([str(project), "--events", str(table)]) == 0
        with table.open() as file:
            rows = [row for row in csv.DictReader(file) if row["kind"] != "appearance"]
        shown = [each.event for each in view.events.moments]
        assert sorted(
            (row["name"], int(row["track"]), row["direction"] or None, float(row["start"])) for row in rows
        ) == sorted((event.name, event.track, event.direction, round(event.start, 3)) for event in shown)
        assert shown
        engines.calls.clear()


def test_keys_and_clicks_jump_between_the_events_that_the_filters_leave(analysed):
    events, timeline = analysed.sees_results().events, analysed.window.controls.timeline
    assert [name for name, _ in listed(analysed)] == ["till", "gate", "exit"]
    frames = [frame for _, frame in listed(analysed)]
    assert frames[0] == 25
    assert timeline.events.tolist() == [[25, 65], [frames[1]] * 2, [frames[2]] * 2]
    visited = []
    for key in ("N", "N", "N", "N", "Shift+N"):
        analysed.press(key)
        visited.append(analysed.sees().frame.index)
    assert visited == [*frames, frames[2], frames[1]]
    analysed.click_row(events.view, 0)
    assert analysed.sees().frame.index == 25

    analysed.pick(events.filters["direction"], "in")
    assert (listed(analysed), events.heading.text()) == ([("exit", frames[2])], "1 of 3 events")
    assert len(timeline.events) == 1
    analysed.press("N")
    assert analysed.sees().frame.index == frames[2]


def test_a_clock_that_does_not_fit_is_explained_until_it_is_corrected(analysed):
    view = analysed.sees_results()
    analysed.type_in(view.times.fields["clock"], "%d.%m.%Y")
    assert analysed.until(lambda: "holds no time" in view.notice.text())
    assert "--" not in view.notice.text()
    assert view.counted is None
    analysed.type_in(view.times.fields["clock"], "%Y%m%d_%H%M%S")
    assert analysed.cells(analysed.sees_results().events.view)[0][0] == "2026-05-04 07:59:59"
    assert view.notice.isHidden()


def test_far_into_an_analysis_the_picture_does_not_wait_for_its_counts(analysed, monkeypatch):
    monkeypatch.setattr("framehawk.playback.findings.FRAMES_A_TURN", 10)
    analysed.pause_at(90)
    presenter, shown = analysed.session.presenter, []
    present = presenter.present
    monkeypatch.setattr(presenter, "present", lambda display: (shown.append(display), present(display)))
    analysed.session.change(line="gate=120,0,120,240")
    assert analysed.sees(lambda now: now.result.counts).result.counts.lines[0].outward == 1
    assert any(each.frame.index == 90 and each.result.counts is None for each in shown)


def test_one_export_writes_every_output_of_a_range_without_detecting(analysed, engines, tmp_path):
    engines.calls.clear()
    dialog = analysed.open_export()
    dialog.choices.tick(list(dialog.choices.ticks))
    analysed.click(dialog.overlay)
    dialog.range.start.setText("0.4")
    dialog.range.end.setText("soon")
    assert analysed.confirm_export(dialog).problem.text().startswith("To takes ")
    dialog.range.end.setText("0.45")
    assert analysed.confirm_export(dialog) is None
    assert "1 clip from 5 frames" in analysed.end_of_run()
    assert not engines.calls
    written = {
        path.name.removeprefix("road_20260504_075959") for path in (tmp_path / "results").glob("road*")
    }
    assert written >= {
        ".xlsx",
        ".html",
        "-events.csv",
        "-clips",
        "-heatmap.png",
        "-export.mp4",
        ".csv",
        ".txt",
    }
    assert written >= {"-counts.csv", "-dataset", "-export.hawk"}
    assert len(list(tmp_path.glob("results/pictures/*.png"))) == 5
    assert numbers_in_clip(next(tmp_path.glob("results/*-export.mp4"))) == list(range(40, 45))


def test_an_anonymized_export_has_no_boxes_unless_asked_and_can_keep_the_sound(launch, engines, tmp_path):
    write_clip(video := tmp_path / "talk.mp4", [numbered_image(0)] * 10, beep_at=0.1)
    numbered = engines.find  # the export checks the classes of what the window has found by then
    engines.find = lambda image: numbered(image).changed(class_names=("person", "face"))
    user = launch(video)
    user.pause_at(0)
    dialog = user.open_export()
    assert (dialog.overlay.isChecked(), dialog.sound.isChecked()) == (True, True)
    user.session.change(anonymize=True, cover_style="fill")
    assert (dialog.overlay.isChecked(), dialog.sound.isChecked()) == (False, False)
    user.click(dialog.sound)
    user.sees()  # the window has settled which models it can get
    user.confirm_export(dialog)
    user.end_of_run()
    public = tmp_path / "results" / "talk-export.mp4"
    assert len(beep_times(public))
    image = read_clip(public)[1][5].astype(int)
    assert np.ptp(image, axis=2).max() < 20  # all grey, where a box would have a colour
    assert np.ptp(image[160:200, 30:70]) < 20


def test_a_range_is_kept_also_where_the_window_has_seen_earlier_frames(user, tmp_path):
    user.play_through()
    dialog = user.open_export()
    dialog.choices.tick(["Detections"])
    dialog.folder.suggest(tmp_path)
    for frame, here in zip((40, 45), dialog.range.findChildren(QPushButton), strict=True):
        user.pause_at(frame)
        user.click(here)
    user.confirm_export(dialog)
    assert "5 of them without detecting" in user.end_of_run()
    with (tmp_path / "numbers.csv").open() as file:
        assert [int(row["frame"]) for row in csv.DictReader(file)] == list(range(40, 45))


def test_closing_asks_before_it_cuts_a_run_short(user, engines, tmp_path):
    user.pause_at(0)
    engines.gates["cpu"].clear()
    user.export_to(tmp_path / "all.csv")
    user.window.close()
    assert "quit" in user.answer("No")
    engines.release()
    assert "Exported 100 frames" in user.end_of_run()

"""A journalist's job in the window, with the real face cascade."""

import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace

import av
import cv2
import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMenu, QProgressDialog

import framehawk
from framehawk.claims import locked
from framehawk.gui import shelf
from framehawk.gui.review.tiles import button_areas
from framehawk.project.project import Project
from framehawk.project.shapes import Layout
from interview import CUT, FRAMES, HIDING, badge_at, is_covered, write_interview


@pytest.fixture
def user(launch, tmp_path):
    user = launch(write_interview(tmp_path / "clip.mp4"), **HIDING)
    user.review = user.window.review
    user.pause_at(5)
    user.analyse()
    user.until(
        lambda: (
            user.review.overview.tracks_at(5)
            and user.review.overview.tracks_at(CUT + 5)
            and user.review.dock.isVisible()
        )
    )
    return user


def preview(user, frame):
    user.pause_at(frame)
    return user.sees(lambda shown: shown.reviewed and shown.edits is user.review.editor.edits).frame.image


def rendered(source):
    return [result.frame.image for result in framehawk.run(source)]


def left_face(user):
    track = min(user.review.overview.tracks_at(5), key=lambda track: track.portrait_box[0])
    x, y = track.portrait_box.reshape(2, 2).mean(axis=0).astype(int)
    return track, (x - 9, y - 9, x + 9, y + 9)


def click_on_tile(user, track, button):
    gallery = user.review.gallery
    gallery.scrollTo(index := gallery.tracks.index(gallery.tracks.shown.index(track)))
    place = button_areas(gallery.visualRect(index), gallery.fontMetrics())[button].center()
    QTest.mouseClick(gallery.viewport(), Qt.MouseButton.LeftButton, pos=place)


def followed(user):
    user.until(lambda: not user.window.findChild(QProgressDialog))
    user.until(user.window.isActiveWindow)
    [cover] = user.review.editor.edits.of_kind("draw")
    return cover


def draw(user, key, frame, box):
    user.pause_at(frame)
    user.press(key)
    user.drag(user.canvas, user.on_screen(*box[:2]), user.on_screen(*box[2:]))


def test_a_journalist_keeps_one_person_covers_a_miss_and_exports_with_sound(user, launch, tmp_path):
    review, (track, face) = user.review, left_face(user)
    user.until(lambda: review.gallery.tracks.index(0).data(Qt.ItemDataRole.DecorationRole))
    assert is_covered(preview(user, 5), face)
    click_on_tile(user, track, "keep")
    draw(user, "Ctrl+M", 11, badge_at(11))
    assert followed(user).boxes.frames.tolist() == list(range(CUT))
    draw(user, "Ctrl+J", 0, (250, 180, 310, 230))
    user.pause_at(3)
    user.press("[")
    user.pause_at(6)
    user.press("]")

    previews = [preview(user, frame) for frame in range(FRAMES)]
    assert not any(is_covered(image, face) for image in previews[:CUT])
    assert all(is_covered(previews[frame], badge_at(frame)) for frame in range(CUT))
    assert [frame for frame in range(FRAMES) if is_covered(previews[frame], (255, 185, 305, 225))] == [
        3,
        4,
        5,
        6,
    ]
    assert np.array_equal(rendered(tmp_path / "clip.hawk"), previews)
    list(framehawk.run(tmp_path / "clip.hawk", output=tmp_path / "copy.hawk"))
    assert np.array_equal(rendered(tmp_path / "copy.hawk"), previews)

    user.export(tmp_path / "still.png")
    assert np.array_equal([cv2.imread(path) for path in sorted(tmp_path.glob("still*.png"))], previews)
    user.session.change(audio=True)
    user.export(tmp_path / "public.mp4")
    with av.open(tmp_path / "public.mp4") as public:
        assert public.streams.audio
        images = [frame.to_ndarray(format="bgr24") for frame in public.decode(video=0)]
    assert np.abs(np.subtract(images, previews, dtype=int)).mean(axis=(1, 2, 3)).max() < 4
    assert not user.warnings
    user.press("Ctrl+Shift+C")
    assert "lacks your review" in user.window.banner.text

    user.leave()
    again = launch(tmp_path / "clip.hawk")
    again.review = again.window.review
    assert np.array_equal(preview(again, 4), previews[4])
    assert again.until(lambda: again.review.overview.verdicts)


def test_a_drawn_cover_is_corrected_and_every_step_is_undone_in_the_file_too(user, tmp_path):
    before = rendered(tmp_path / "clip.hawk")
    draw(user, "Ctrl+M", 11, badge_at(11))
    followed(user)
    user.pause_at(15)
    user.press("]")
    assert followed(user).boxes.last == 15
    user.pause_at(13)
    left, top, right, bottom = followed(user).boxes.at(13)[0]
    user.drag(user.canvas, user.on_screen(right, bottom), user.on_screen(right + 12, bottom + 12))
    cover = followed(user)
    assert (cover.keys, cover.boxes.last) == ((11, 13), 15)
    assert np.allclose(cover.boxes.at(13), [(left, top, right + 12, bottom + 12)], atol=1)
    user.canvas.setFocus()
    user.press("Delete")
    assert not user.review.editor.edits.all
    user.press("Ctrl+Z")
    edited = rendered(tmp_path / "clip.hawk")
    assert is_covered(edited[13], badge_at(13))
    user.press(*["Ctrl+Z"] * 3)
    assert np.array_equal(rendered(tmp_path / "clip.hawk"), before)
    user.press(*["Ctrl+Y"] * 3)
    assert np.array_equal(rendered(tmp_path / "clip.hawk"), edited)


def test_moments_are_stepped_through_and_ticked_off(user):
    draw(user, "Ctrl+M", 11, badge_at(11))
    followed(user)
    user.pause_at(CUT + 3)
    user.press("]")  # past the cut, where it cannot follow
    followed(user)
    user.press("J")
    assert user.sees().frame.index == CUT - 1
    assert "lost its object" in user.review.checklist.currentIndex().data()
    user.press(*["K"] * len(user.review.overview.moments))
    assert "No moment is left" in user.window.banner.text
    assert user.review.tabs.tabText(1) == "To check (0)"


def test_the_original_shows_while_the_key_is_held_and_never_in_a_snapshot(user, home):
    covered, (_, face) = preview(user, 5), left_face(user)
    grey = user.colour_at(*face[:2])
    QTest.keyPress(user.window.windowHandle(), Qt.Key.Key_B)
    user.until(lambda: user.colour_at(*face[:2]) != grey)
    user.press("S")
    user.until(lambda: "Saved" in user.window.banner.text)
    assert user.session.scene.is_original
    assert np.array_equal(cv2.imread(next((home / "pictures").rglob("*.png"))), covered)
    QTest.keyRelease(user.window.windowHandle(), Qt.Key.Key_B)
    user.until(lambda: user.colour_at(*face[:2]) == grey)


def test_an_edit_that_cannot_be_saved_is_told_and_saved_later(user, tmp_path):
    _, face = left_face(user)
    with locked(tmp_path / "clip.hawk"):
        QTest.mouseClick(user.canvas, Qt.MouseButton.RightButton, pos=user.on_screen(*face[:2]))
        menu = user.canvas.findChild(QMenu)
        next(action for action in menu.actions() if action.text() == "Keep visible").trigger()
        menu.close()
        assert "not saved" in user.warnings[0]
        assert user.review.editor.unsaved()
    assert not user.review.editor.unsaved()
    assert not is_covered(rendered(tmp_path / "clip.hawk")[5], face)


def test_edits_follow_the_video_into_another_analysis_and_never_to_another_video(user, tmp_path):
    track, face = left_face(user)
    click_on_tile(user, track, "keep")
    user.session.change(min_size=20)
    user.until(lambda: not user.window.results.analyses.current)
    user.analyse()
    user.until(
        lambda: user.review.editor.analysis.path.name == "clip-2.hawk" and user.review.overview.verdicts
    )
    assert not is_covered(preview(user, 5), face)
    user.session.open(str(write_interview(tmp_path / "other.mp4")))
    user.until(lambda: user.session.path.endswith("other.mp4"))
    user.press("Ctrl+Z")
    assert is_covered(user.pause_at(5).frame.image, face)
    with closing(sqlite3.connect(tmp_path / "clip-2.hawk")) as file:
        assert file.execute("SELECT count(*) FROM edits WHERE id != 'options'").fetchone() == (1,)


def test_the_next_day_the_video_has_its_edits_also_in_an_analysis_with_other_settings(user, launch, tmp_path):
    track, face = left_face(user)
    click_on_tile(user, track, "keep")
    user.leave()
    for settings in ({}, {"min_size": 20}):
        later = launch(tmp_path / "clip.mp4", **HIDING, **settings)
        later.review = later.window.review
        if settings:
            later.until(lambda later=later: later.window.results.analyses.offered)
            later.analyse()
        later.until(lambda later=later: later.review.overview.verdicts)
        assert not is_covered(preview(later, 5), face)
        later.leave()


@pytest.mark.parametrize("command", ["folder", "export"])
def test_a_run_that_detects_afresh_keeps_what_was_covered_by_hand(user, launch, tmp_path, command):
    (track, face), fixed, shelved = left_face(user), (255, 185, 305, 225), (135, 5, 175, 25)
    click_on_tile(user, track, "keep")
    draw(user, "Ctrl+M", 11, badge_at(11))
    followed(user)
    draw(user, "Ctrl+J", 0, (250, 180, 310, 230))
    user.leave()
    other = shutil.copy(tmp_path / "clip.mp4", tmp_path / "other.mp4")
    shelf.keep(str(other), Layout(), Project.of(cover=(130, 0, 50, 30)).layout)
    source = shutil.copy(other, tmp_path / "third.mp4") if command == "folder" else tmp_path / "clip.mp4"

    user = launch(source, **HIDING, scale_factor=1.15, cover=(0, 0, 9, 9))
    user.pause_at(0)
    dialog = user.open_export(command)
    dialog.choices.tick(["Pictures"])
    dialog.choices.names["Pictures"].setCurrentText("{stem}.png")
    assert user.confirm_export(dialog) is None
    user.end_of_run()

    def covered(stem):
        image = cv2.imread(sorted(tmp_path.glob(f"results/{stem}*.png"))[5])
        return [is_covered(image, box) for box in (badge_at(5), fixed, shelved, face)]

    assert covered("clip") == [True, True, False, command == "export"]
    if command == "folder":
        assert covered("other") == [False, False, True, True]


def test_a_large_gallery_decodes_only_what_is_in_view_and_writes_no_picture(user, tmp_path, monkeypatch):
    review, (track, _) = user.review, left_face(user)
    user.until(lambda: review.overview.plan.is_done)
    files, made = set(tmp_path.rglob("*")), []
    monkeypatch.setattr("framehawk.gui.review.thumbnails._portrait", lambda *_: made.append(1) or QImage())
    many = [replace(track, subject=100 + number) for number in range(1000)]
    monkeypatch.setattr(type(review.overview.plan), "tracks", many)
    review.overview._catch_up()
    review.gallery.scrollToBottom()
    user.until(lambda: review.gallery.tracks.index(999).data(Qt.ItemDataRole.DecorationRole) is not None)
    assert len(made) < 40
    assert set(tmp_path.rglob("*")) == files


def test_brief_tracks_are_left_out_until_they_are_asked_for(user, monkeypatch):
    review, (track, _) = user.review, left_face(user)
    user.until(lambda: review.overview.plan.is_done)
    brief, long, longest = tracks = [replace(track, subject=count, sightings=count) for count in (2, 12, 90)]
    monkeypatch.setattr(type(review.overview.plan), "tracks", tracks)
    review.overview.replanned.emit()
    review.overview._catch_up()
    assert review.gallery.tracks.shown == [longest, long]
    review.gallery.select(brief)
    assert review.gallery.selected == [brief]
    review.gallery.choice.setCurrentText("All, the longest first")
    assert review.gallery.tracks.shown == [longest, long, brief]


def test_another_detector_leaves_none_of_the_old_covers(launch, tmp_path):
    user = launch(write_interview(tmp_path / "clip.mp4"), **HIDING)
    assert len(user.pause_at(5).result.record.covers)
    user.session.change(min_size=230)
    assert not len(user.sees().result.record.covers)

"""What is painted, and what the mouse does."""

import cv2
import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from framehawk.gui.history import History
from framehawk.gui.scene import Viewport, render
from framehawk.render.marks import MASK_OPACITY, PALETTE
from gui.stand_ins import FRAMES, numbered_image

GREEN = PALETTE[0][::-1]


def pixels_of(image):
    return (
        np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), image.width(), 4)[..., :3].copy()
    )


@pytest.mark.parametrize("width", [641, 642, 643])
def test_odd_widths_are_not_skewed(launch, engines, tmp_path, width):
    picture = numbered_image(5, (width, 241))
    cv2.imwrite(str(path := tmp_path / "still.png"), picture)
    shown = launch(path).sees()
    assert np.array_equal(pixels_of(render(shown, Viewport(width, 241)).image), picture)


def test_an_image_rests_until_it_is_spun(launch, engines, tmp_path):
    cv2.imwrite(str(path := tmp_path / "still.png"), numbered_image(0))
    user = launch(path)
    user.sees()
    assert user.session.transport.paused
    user.press("R")
    user.sees(lambda shown: shown.result and shown.view.angles[0] > 2)


def test_a_quarter_turn_is_shown_as_the_detector_sees_it(launch, engines, clip):
    shown = launch(clip, rotate=90).pause_at(37)
    assert np.array_equal(pixels_of(render(shown, Viewport(240, 320)).image), np.rot90(shown.frame.image))


def test_a_box_is_painted_on_its_edges_and_a_mask_is_translucent(launch, engines, clip):
    engines.masks = True
    user = launch(clip)
    user.pause_at(0)  # the box spans 20 to 80 and 150 to 210, and the mask its upper half
    assert user.colour_at(20, 195) == user.colour_at(50, 210) == GREEN
    assert user.colour_at(42, 195) == pytest.approx((40, 40, 40), abs=12)
    assert user.colour_at(42, 165) == pytest.approx(
        [40 + (each - 40) * MASK_OPACITY for each in GREEN], abs=12
    )


def test_anonymizing_hides_at_once_and_sets_aside_a_narrow_detector(user, engines):
    user.session.change(detector="cascade", cover_style="fill")
    user.pause_at(0)
    engines.gates["cpu"].clear()
    user.window.menus.actions["anonymize"].trigger()
    assert user.session.scene is None
    assert not user.session.project.detectors
    engines.release()
    user.sees()
    user.window.banner.hide()  # on a machine without the further models, it lies over the cover
    assert user.colour_at(42, 195) == user.colour_at(46, 195) == (96, 96, 96)
    user.press("M")
    assert "uncovered" in user.window.banner.text


def test_the_wheel_zooms_about_the_pointer_and_a_drag_pans(user):
    user.pause_at(0)
    pointer = user.on_screen(200, 130)
    still = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase, False
    QApplication.sendEvent(
        user.canvas, QWheelEvent(QPointF(pointer), QPointF(), QPoint(), QPoint(0, 600), *still)
    )
    assert user.canvas.zoom > 3
    assert (user.on_screen(200, 130) - pointer).manhattanLength() <= 2
    user.drag(user.canvas, pointer, pointer + QPoint(40, 30))
    assert (user.on_screen(200, 130) - pointer - QPoint(40, 30)).manhattanLength() <= 2
    user.press("0")
    assert user.on_screen(200, 130) == pointer


@pytest.mark.parametrize("rotate", [0, 30])
def test_shapes_are_drawn_in_source_pixels(launch, engines, clip, rotate):
    user = launch(clip, rotate=rotate)
    user.pause_at(0)
    user.press("+", "Ctrl+L")
    user.drag(user.canvas, user.on_screen(150, 70), user.on_screen(160, 170))
    user.press("Ctrl+K")
    for corner in [(100, 90), (200, 90), (200, 150), (100, 90)]:
        QTest.mouseClick(user.canvas, Qt.MouseButton.LeftButton, pos=user.on_screen(*corner))
    user.press("Ctrl+J")
    user.drag(user.canvas, user.on_screen(190, 140), user.on_screen(120, 100))
    result = user.sees().result
    assert result.counts.lines[0].xyxy == (150, 70, 160, 170)
    assert result.counts.zones[0].corners == (100, 90, 200, 90, 200, 150)
    assert user.shapes("cover") == ((120, 100, 70, 40),)
    user.press("Ctrl+Z", "Ctrl+Z")
    assert (len(user.shapes("line")), user.shapes("zone"), user.shapes("cover")) == (1, (), ())


def test_enter_finishes_a_zone_of_three_corners(user):
    user.pause_at(0)
    user.press("Ctrl+K")
    for corner in (100, 90), (200, 90), (200, 150):
        user.press("Return")
        QTest.mouseClick(user.canvas, Qt.MouseButton.LeftButton, pos=user.on_screen(*corner))
    user.press("Return")
    assert user.shapes("zone") == ((100, 90, 200, 90, 200, 150),)


def test_as_fast_as_possible_counts_the_frames_that_the_screen_cannot_show(user, monkeypatch):
    history, shown, clock = History(), user.sees(), [0.0]
    monkeypatch.setattr("framehawk.gui.history.perf_counter", lambda: clock[0])
    for number in range(100):
        clock[0] = number / 200
        history.add(shown._replace(is_repeat=False))
        if number % 4 == 0:
            history.count_shown()
    assert [history.frames_per_second(also_unpainted) for also_unpainted in (False, True)] == [50, 200]


def test_the_timeline_seeks_exactly_and_marks_what_was_found(user):
    user.pause_at(0)
    user.press("M")  # marks start afresh with other settings
    user.sees()
    timeline = user.window.controls.timeline
    end = QPoint(timeline.width() * 2 // 3, 10)
    user.drag(timeline, QPoint(30, 10), end)
    index = timeline.frame_at(end.x())
    assert abs(index - FRAMES * 2 / 3) < 2
    assert user.sees().result.detections.confidence[0] == index
    assert {0, index} <= set(np.flatnonzero(user.session.history.marks)) <= {0, timeline.frame_at(30), index}
    user.until(lambda: user.window.controls.clock.text().startswith(f"0:00.{index}"))


def test_counts_are_marked_approximate_only_if_frames_were_skipped(user, engines):
    user.pause_at(0)
    engines.delay = 0.04
    user.press("T", "P")
    user.sees(lambda shown: shown.skipped)
    assert any("approximate" in note for note in user.figures.notes)
    engines.delay = 0
    user.press("A", "L", "P", "Home", "P")
    user.sees(lambda shown: shown.frame.index == FRAMES - 1)
    assert user.figures.notes == []


def test_themes_change_the_windows_colours(user):
    lightness = {}
    for theme in ("light", "dark"):
        user.window.menus.actions[theme].trigger()
        user.qtbot.wait(1)
        lightness[theme] = user.window.controls.grab().toImage().pixelColor(0, 0).lightness()
    assert lightness["dark"] < 60 < 200 < lightness["light"]


def test_a_picture_is_not_shown_bare_if_a_cover_comes_just_before_it(user):
    session, bare = user.session, []
    user.pause_at(3)
    session.presenter.about_to_show.connect(
        lambda: session.project.is_covering or session.change(cover="0,0,9,9")
    )
    session.pictured.connect(
        lambda: bare.append(session.scene and not session.scene.display.project.is_covering)
    )
    session.seek(4)
    user.sees(lambda shown: shown.result and shown.project.is_covering)
    assert not any(bare)

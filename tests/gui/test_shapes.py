"""Changing shapes with the mouse, undoing, and where shapes are kept."""

import json
import shutil

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QInputDialog

import framehawk
from clips import counting, write_clip
from framehawk.gui.memory import memory_file
from framehawk.gui.picture.marks import ARROW
from framehawk.project.project import Project

GATE = (150, 60, 150, 220)
FLOOR = (200, 100, 300, 100, 300, 200, 200, 200)
SCREEN = (20, 80, 60, 40)


@pytest.fixture
def drawn(user):
    user.session.change(line=[GATE], zone=[FLOOR], cover=[SCREEN])
    user.pause_at(0)
    return user


@pytest.fixture
def other(clip, tmp_path):
    return shutil.copy(clip, tmp_path / "other.mp4")


def click(user, x, y, button=Qt.MouseButton.LeftButton, shift=QPoint()):  # noqa: B008
    QTest.mouseClick(user.canvas, button, pos=user.on_screen(x, y) + shift)


def drag(user, start, end):
    user.drag(user.canvas, user.on_screen(*start), user.on_screen(*end))
    user.sees()


def choose_from_menu(user, x, y, title):
    click(user, x, y, Qt.MouseButton.RightButton)
    menu = QApplication.activePopupWidget()
    [action] = [each for each in menu.actions() if each.text() == title]
    QTest.mouseClick(menu, Qt.MouseButton.LeftButton, pos=menu.actionGeometry(action).center())


def names(user):
    return [shape.name for shapes in user.session.project.layout for shape in shapes]


def switch_to(user, path):
    user.drop(path)
    return user.sees(lambda shown: shown.result and shown.frame.source == str(path))


def test_corners_and_whole_shapes_are_dragged_and_each_drag_is_undone(drawn):
    before = drawn.session.project
    drag(drawn, (150, 60), (170, 70))
    drag(drawn, (250, 150), (319, 140))  # it stops at the frame's edge
    drag(drawn, (20, 120), (100, 60))  # across the opposite corner
    after = drawn.sees().project
    assert drawn.shapes("line") == ((170, 70, 150, 220),)
    assert drawn.shapes("zone") == ((220, 90, 320, 90, 320, 190, 220, 190),)
    assert drawn.shapes("cover") == ((80, 60, 20, 20),)
    assert drawn.window.menus.actions["undo"].text() == "Undo moving cover 1"
    drawn.press(*["Ctrl+Z"] * 3)
    assert drawn.session.project == before
    drawn.press("Ctrl+Y", "Ctrl+Shift+Z", "Ctrl+Y")
    assert drawn.session.project == after


def test_esc_cancels_a_drag_and_a_click_moves_nothing(drawn):
    click(drawn, 150, 60, shift=QPoint(3, 3))
    QTest.mousePress(drawn.canvas, Qt.MouseButton.LeftButton, pos=drawn.on_screen(150, 60))
    QTest.mouseMove(drawn.canvas, drawn.on_screen(100, 60))
    assert drawn.canvas.draft.line[0].coordinates == (100, 60, 150, 220)
    drawn.press("Esc")
    QTest.mouseRelease(drawn.canvas, Qt.MouseButton.LeftButton, pos=drawn.on_screen(100, 60))
    assert (drawn.shapes("line"), drawn.canvas.draft) == ((GATE,), None)
    assert drawn.window.isVisible()


def test_a_flip_exchanges_in_and_out(drawn):
    assert drawn.play_through().result.counts.lines[0][1:3] == (0, 1)
    click(drawn, 150, 140, shift=QPoint(4 - ARROW, 0))
    assert drawn.sees().result.counts.lines[0][1:3] == (1, 0)
    drawn.press("I")
    assert drawn.shapes("line") == (GATE,)


def test_a_zone_gains_and_loses_corners(drawn):
    choose_from_menu(drawn, 250, 100, "Add a corner")
    choose_from_menu(drawn, 300, 100, "Remove this corner")
    assert drawn.shapes("zone") == ((200, 100, 250, 100, 300, 200, 200, 200),)


def test_names_are_typed_and_outlast_the_deleting_of_others(drawn):
    drawn.press("Ctrl+L")
    drag(drawn, (100, 130), (100, 220))
    click(drawn, 150, 100)
    drawn.press("Delete")
    assert names(drawn) == ["line2", "zone1", "cover1"]
    click(drawn, 250, 150)
    drawn.press("F2")
    dialog = drawn.window.findChild(QInputDialog)
    dialog.setTextValue("Queue & till")
    dialog.accept()
    field = drawn.window.shapes.rows.rows["line", 0].name
    for name in ("Queue & till", "door"):
        field.selectAll()
        QTest.keyClicks(field, name)
        QTest.keyClick(field, Qt.Key.Key_Return)
    assert drawn.warnings == ["Another shape is called Queue & till already."]
    assert names(drawn) == ["door", "Queue & till", "cover1"]


def test_reset_keeps_the_shapes_and_is_undone(drawn):
    drawn.press("M", "1")
    before = drawn.session.project
    drawn.press("Ctrl+Shift+R", "Ctrl+Shift+R")
    assert (drawn.session.project.layout, drawn.spec.largest) == (before.layout, False)
    drawn.window.menus.actions["clear"].trigger()
    drawn.press(*["Ctrl+Z"] * 3)
    assert drawn.session.project == before


def test_shapes_stay_with_their_source(drawn, launch, clip, other):
    layout = drawn.session.project.layout
    assert not any(switch_to(drawn, other).project.layout)
    assert "stay with it" in drawn.window.banner.text
    drawn.press("Ctrl+Z", "M")
    assert not any(drawn.session.project.layout)
    assert switch_to(drawn, clip).project.layout == layout
    second = launch(other)  # while the first is still open, as after a crash
    assert switch_to(second, clip).project.layout == layout
    assert launch(clip, scale=0.5).sees().project.layout == layout


def test_typed_shapes_do_not_erase_those_that_were_drawn(drawn, launch, clip):
    user = launch(clip, line="9,0,9,240")
    assert user.sees().project.layout == Project.of(line="9,0,9,240").layout
    user.session.change(line="19,0,19,240")
    user = launch(clip)
    assert (user.shapes("line"), user.shapes("zone")) == (((19, 0, 19, 240), GATE), (FLOOR,))


def test_an_earlier_releases_shapes_outlast_a_start_without_their_source(launch, engines, clip, other):
    memory_file().parent.mkdir()
    memory_file().write_text(json.dumps({"version": 1, "options": {"line": [GATE]}, "options_source": clip}))
    user = launch(other)
    user.sees()
    user.press("M")
    user.leave()
    assert launch(clip).shapes("line") == (GATE,)


def test_shapes_that_cannot_be_remembered_bring_a_question(user):
    memory_file().parent.mkdir()
    memory_file().with_name("shapes").touch()
    user.session.change(line=[GATE])
    user.window.close()
    assert "shapes" in user.answer("Cancel")


def test_shapes_fit_the_same_scene_at_twice_the_size(drawn, tmp_path):
    large = write_clip(tmp_path / "large.mp4", counting(2, (640, 480)))
    drawn.name_file("save", path := tmp_path / "shop.toml")
    counts = next(iter(framehawk.run(Project.load(path).overridden(Project.of(large, frames=1))))).counts
    switch_to(drawn, large)
    drawn.window.menus.actions["earlier shapes"].trigger()
    for each in counts, drawn.sees().result.counts:
        assert (each.lines[0].xyxy, each.zones[0].corners) == (
            (300, 120, 300, 440),
            tuple(2 * x for x in FLOOR),
        )


def test_a_project_without_sources_gives_its_shapes_to_what_is_opened(launch, engines, clip, tmp_path):
    Project.of(line=[GATE]).save(path := tmp_path / "any.toml")
    user = launch(path)
    user.sees()
    switch_to(user, clip)
    assert user.shapes("line") == (GATE,)

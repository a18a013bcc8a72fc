"""What the window says: errors, hints, questions and help."""

import numpy as np
import pytest
from PySide6.QtWidgets import QDialog, QFileDialog, QMessageBox, QToolButton

from clips import write_clip
from framehawk.gui.memory import MOST_RECENT, Memory
from framehawk.gui.words import in_users_words
from framehawk.project.project import Project


@pytest.fixture
def shop(tmp_path, clip):
    (path := tmp_path / "shop.toml").write_text(f"# Mine\n[[sources]]\npath = '{clip}'  # the door\n")
    return path


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (
            "--min-size 50x50 is larger than --max-size 9x9.",
            "“Min size: 50x50” is larger than “Max size: 9x9”.",
        ),
        ("Use --device cpu, or --no-filter.", "Use “Device: cpu”, or “Filter: off”."),
        ("It holds no time; see --clock.", "It holds no time; see “Recording began”."),
        ("Put it in a folder that --models-dir names.", None),
        ("Run optimum-cli export onnx --model a/b on old--scale.onnx", None),
    ],
)
def test_errors_name_the_field(message, expected):
    assert in_users_words(message) == (expected or message)


def test_refused_text_stays_to_be_corrected_and_its_error_then_goes(user):
    field = user.window.panel.editors["line"]
    user.type_into("line", "400,0,400,24")
    assert user.window.banner.text == "Line 1 lies outside the 320x240 frame."
    assert (field.text(), field.hasFocus(), user.shapes("line")) == ("400,0,400,24", True, ())
    user.press("Home", "Delete", "1", "Return")
    assert (user.window.banner.text, user.shapes("line")) == ("", ((100, 0, 400, 24),))
    user.type_into("line", "7")
    user.press("Esc")
    assert field.text() == "100,0,400,24"


def test_the_panel_shows_what_runs_and_folds_the_rest_away(user):
    editors, folds = user.window.panel.editors, user.window.panel.folds
    assert [name for name, each in editors.items() if each.isVisible()] == ["find", "hide", "track", "device"]
    assert (editors["find"].placeholderText(), editors["detector"].currentText()) == (
        "faces",
        "cascade (automatic)",
    )
    user.session.change(line="9,0,9,240")
    user.press("T", "1", "D")
    assert editors["track"].isChecked()
    assert "Tracking stays on" in user.warnings[0]
    assert (editors["find"].placeholderText(), folds["Preprocessing"].note) == ("people", "Scale")


def test_a_hint_comes_when_nothing_is_found(launch, tmp_path):
    grey = np.random.default_rng(0).integers(90, 160, (48, 64, 3), np.uint8)
    user = launch(write_clip(tmp_path / "empty.mp4", [grey] * 3), device="cpu")
    user.pause_at(1)
    assert user.figures.notes == ["No faces found. To look for people or vehicles, use Find"]
    user.choose("detector", "cascade")
    user.sees()
    assert user.figures.notes == ["Nothing found so far. Check Find"]


def test_a_typed_shape_outside_the_frame_is_pointed_out(launch, engines, clip):
    user = launch(clip, line="gate=-90,50,50,-90")
    assert user.until(lambda: user.warnings) == ["Line gate lies outside the 320x240 frame."]


@pytest.mark.parametrize("answer", ["Save", "Discard", "Cancel"])
@pytest.mark.parametrize("route", ["close", "open"])
def test_a_changed_project_brings_a_question(launch, engines, clip, shop, route, answer):
    user = launch(shop)
    user.sees()
    user.press("M")
    assert user.window.isWindowModified()
    user.window.close() if route == "close" else user.drop(clip)
    assert user.answer(answer) == "Save the changes to shop.toml?"
    if answer != "Cancel":
        user.until(lambda: not (user.window.isVisible() and user.session.origin.project_file))
    assert user.window.isVisible() == (route == "open" or answer == "Cancel")
    assert Project.load(shop).specs[0].largest == (answer == "Save")
    assert "# the door" in shop.read_text()


def test_a_change_that_was_undone_or_saved_brings_none(launch, engines, shop):
    user = launch(shop)
    user.sees()
    user.session.change(line="9,0,9,240")
    user.press("Ctrl+S", "M", "Ctrl+Z")
    user.session.change(device="cpu")
    assert user.window.close()
    assert not user.window.findChild(QMessageBox)


def test_save_asks_before_it_puts_typed_options_into_the_file(launch, engines, shop):
    user = launch(shop, scale=0.5)
    user.sees()
    user.press("Ctrl+S")
    assert user.window.findChild(QFileDialog)
    assert "scale" not in shop.read_text()


def test_one_recordings_start_is_not_taken_for_the_next(launch, engines, clip):
    user = launch(clip, clock="2026-05-04T07:30")
    first = user.sees()
    user.session.open(None)
    assert user.sees(lambda shown: shown.source is not first.source).project.input.clock is None


def test_videos_do_not_push_projects_out_of_the_recent_files(tmp_path):
    memory = Memory()
    for name in ["shop.toml", *(f"{number}.mp4" for number in range(30))]:
        memory.add_recent(str(tmp_path / name))
    assert memory.recent[MOST_RECENT:] == [str(tmp_path / "shop.toml")]


def test_the_file_dialogs_arrows_are_light_on_dark(user):
    user.window.menus.actions["dark"].trigger()
    user.press("Ctrl+S")
    for name in ("backButton", "forwardButton", "toParentButton"):
        arrow = user.window.findChild(QToolButton, name).icon().pixmap(20).toImage()
        assert arrow.pixelColor(10, 10).lightness() > 200


def test_the_help_menu_opens_its_pages(user):
    for name in ("guide", "about"):
        user.window.menus.actions[name].trigger()
    titles = {each.windowTitle() for each in user.window.findChildren(QDialog) if each.isVisible()}
    assert titles == {"Getting started", "About Framehawk"}

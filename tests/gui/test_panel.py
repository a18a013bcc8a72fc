"""The settings panel, and what the window remembers."""

import json
import shlex

import pytest
from PySide6.QtWidgets import QApplication

from framehawk.cli.parser import parse
from framehawk.gui.memory import Memory, memory_file
from framehawk.project.command import project_of
from framehawk.project.inputs import SourceOptions, SpanOptions
from framehawk.project.project import OPTIONS, Project
from framehawk.project.sections import OutputOptions, Permissions


def meaning(project):
    """Whether an option is a detector's own or shared makes no difference here."""
    layout = project.for_input(project.inputs[0]).layout if project.sources else project.layout
    return project.specs, bool(project.detectors), layout, project.analysis, project.run


def means(project, **options):
    return meaning(project) == meaning(Project.of(**options))


def store(content):
    memory_file().parent.mkdir(exist_ok=True)
    memory_file().write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())


def test_every_option_has_a_control_that_shows_when_it_applies(user):
    editors = user.window.panel.editors
    elsewhere = {
        name for each in (SourceOptions, SpanOptions, OutputOptions, Permissions) for name in each.declared
    } - {"every"}
    assert editors.keys() == OPTIONS.keys() - elsewhere - {
        "headless",
        "batch",
        "jobs",
        "models_dir",
        "offline",
        "clock",  # with the results
        "timezone",
    }

    user.unfold()

    def visible():
        return [
            name for name in ("cascade", "scale_factor", "svm", "model", "scale") if editors[name].isVisible()
        ]

    assert visible() == ["cascade", "scale_factor", "scale"]
    user.choose("detector", "hog")
    assert visible() == ["scale_factor", "svm", "scale"]
    user.press("D")
    assert visible() == ["model", "scale"]
    assert editors["max_size"].isVisible()
    assert editors["detector"].currentText() == "network"


def test_controls_apply_to_the_paused_frame_and_copy_as_a_command_line(user, clip):
    user.pause_at(9)
    editors = user.window.panel.editors
    user.choose("detector", "cascade")
    user.choose("cascade", "LBP frontalface")
    editors["scale_factor"].stepUp()
    editors["scale_factor"].stepUp()
    editors["filter"].click()
    user.type_into("min_size", "30x40")
    user.type_into("line", "1,2,3,4;5,6,7,8")
    user.type_into("blur", "2")
    user.type_into("blur", "")
    shown = user.sees()
    assert shown.frame.index == 9
    assert means(
        shown.project,
        detector="cascade",
        cascade="lbpcascade_frontalface",
        scale_factor=1.11,
        filter=False,
        min_size=(30, 40),
        line=[(1, 2, 3, 4), (5, 6, 7, 8)],
    )
    user.press("Ctrl+Shift+C")
    command = parse(shlex.split(QApplication.clipboard().text())[1:])
    assert list(command.sources) == [clip]
    assert meaning(project_of(command.sources, command.options)) == meaning(shown.project)
    user.press("Ctrl+Shift+R")
    assert user.sees().project == Project.of(line=[(1, 2, 3, 4), (5, 6, 7, 8)])


def test_anonymizing_sets_aside_models_that_may_know_no_people(user):
    user.session.change(detector="maskrcnn", model="bolts.onnx", classes="bolt", cascade="haarcascade_eye")
    user.window.menus.actions["anonymize"].trigger()
    assert means(user.session.project, anonymize=True)


@pytest.mark.parametrize("chosen", [{"cascade": "haarcascade_eye"}, {"model": "mine.onnx"}])
def test_no_command_line_is_copied_that_would_hide_less_than_the_window(user, chosen):
    QApplication.clipboard().clear()
    user.session.change(anonymize=True, **chosen)
    user.sees()  # or news of a missing model could take the banner afterwards
    user.press("Ctrl+Shift+C")
    assert "Not copied" in user.window.banner.text
    assert not QApplication.clipboard().text()


def test_a_bad_value_is_explained_and_put_back(user):
    user.type_into("scale", "99")
    assert "“Scale” takes a number from" in user.window.banner.text
    assert (user.window.panel.editors["scale"].text(), user.spec.scale) == ("1", 1)


def test_layout_recent_files_and_settings_are_remembered(launch, engines, clip):
    user = launch(clip)
    user.sees()
    user.session.change(scale=0.5, line=["1,2,3,4"], spin=True, device="cpu")
    user.press("Ctrl+,")
    user.window.menus.actions["light"].trigger()
    user.leave()
    assert json.loads(memory_file().read_text())["version"] == 1

    user = launch(clip)
    assert means(user.session.project, scale=0.5, line=["1,2,3,4"])
    assert "Scale: 0.5" in user.window.banner.text
    assert user.window.side.isHidden()
    assert (user.window.memory.theme, user.window.memory.recent) == ("light", [clip])


def test_typed_options_are_never_mixed_with_remembered_ones():
    memory = Memory()
    memory.keep_settings(Project.of(detector="hog", scale=0.5), Project())
    for typed in Project.of("a.avi", cascade="x.xml"), Project.of("a.avi", anonymize=True):
        assert memory.project_for(typed) == typed
    project = memory.project_for(Project.of("b.avi", device="cpu"))
    assert means(project, detector="hog", scale=0.5, device="cpu")


def test_typed_options_are_not_remembered_with_a_later_change(launch, engines, clip):
    user = launch(clip, blur=3, scale=0.5)
    user.sees()
    user.session.change(largest=True, scale=0.7)
    user.leave()
    assert Memory.load()[0].options == {"largest": True, "scale": 0.7}


def test_typed_options_alone_are_not_remembered(launch, engines, clip):
    launch(clip, scale=0.5).leave()
    assert Memory.load()[0].options == {}


@pytest.mark.parametrize(
    "content", [b"", b'{"version": 1, "rec', b"\xff\x00\x01", b"[]", b"{}", b"[" * 100_000], ids=len
)
def test_a_damaged_settings_file_is_set_aside(content):
    store(content)
    memory, trouble = Memory.load()
    assert memory == Memory()
    assert "window.json" in trouble
    assert memory_file().with_suffix(".damaged").read_bytes() == content


def test_the_window_starts_with_what_is_usable_in_its_file(launch, engines, clip):
    options = {"scale": 99, "blur": 2, "from_the_future": 1, "min_size": {"a": []}, "largest": [[]]}
    stored = {
        "version": 7,
        "geometry": "é!",
        "layout": 3,
        "theme": "?",
        "recent": [1, None],
        "options": options,
    }
    store(b"\xef\xbb\xbf" + json.dumps(stored).encode())
    assert launch(clip).sees().project == Project.of(blur=2)

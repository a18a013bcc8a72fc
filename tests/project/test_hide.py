"""From the words of `--hide` to the searches of a frame."""

import pytest

from framehawk import Project
from framehawk.cli.parser import parse
from framehawk.errors import UsageError
from framehawk.project.command import command_words, project_of


def searches_for(project, label):
    """Those that can find it, and whose finds of it are hidden."""
    return [
        search
        for search, *_ in project.passes
        if label in (search.wanted_classes or search.known_classes or [label])
        and project.hiding.covers(search, label)
    ]


def test_anonymize_is_hide_people():
    assert Project.of(anonymize=True).passes == Project.of(hide="People").passes


@pytest.mark.parametrize("hide", ["faces", "plates,heads", "people,licence plates", "dogs,vehicles"])
def test_it_stays_hide_when_saved(hide, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    project = Project.of("a.mp4", hide=hide, confidence=0.3).checked().without_idle(refuse=True)
    project.save("p.toml")
    command = parse(command_words(loaded := Project.load("p.toml")))
    assert "model" not in command.options
    assert loaded.passes == project.passes == project_of(command.sources, command.options).passes


@pytest.mark.parametrize(("hide", "label"), [("faces", "face"), ("people", "person"), ("cars", "car")])
@pytest.mark.parametrize(
    "narrowing",
    [
        {"find": "dog"},
        {"find": "car,face,person", "confidence": 0.9, "skip_still": True},
        {"model": "yolox-nano", "classes": "dog"},
        {"model": ["yolox-nano", "yunet", "person"], "scale": 0.2, "input_size": 64, "min_size": 500},
        {"detector": "hog"},
    ],
)
def test_no_option_narrows_the_search(hide, label, narrowing):
    project = Project.of(hide=hide, **narrowing).checked()
    for needed in searches_for(Project.of(hide=hide), label):
        assert any(own.includes(needed.without("suppress_across")) for own in searches_for(project, label))


def test_only_anonymize_also_hides_what_is_found():
    assert not searches_for(Project.of(hide="people", find="car"), "car")
    assert searches_for(Project.of(anonymize=True, find="car"), "car")


@pytest.mark.parametrize("model", ["yolox-nano", "own.onnx"])
def test_classes_leave_no_person_of_a_named_model_uncovered(model):
    project = Project.of(anonymize=True, model=model, classes="car")
    assert searches_for(project, "car")
    assert searches_for(project, "person")
    assert not searches_for(project, "chair")


def test_a_users_model_serves_in_its_own_words():
    project = Project.of(hide="plates,helmets", model="own.onnx").without_idle(refuse=True)
    assert all(searches_for(project, label) for label in ("license_plate", "helmet"))
    assert "plates" not in [spec.model for spec in project.doing_without(["plates"]).networks]


def test_a_class_that_no_model_knows_is_refused():
    with pytest.raises(UsageError, match=r"--hide knows no class 'fcae'.* The nearest are: face"):
        Project.of(hide="fcae").without_idle(refuse=True)


def test_one_more_class_uncovers_no_other():
    assert Project.of(hide="faces").overridden(Project.of(hide="plates")).hiding.classes == ("face", "plate")


@pytest.mark.parametrize("option", ["largest", "spin", "max_size"])
def test_options_that_would_uncover_people_are_refused(option):
    with pytest.raises(UsageError, match="would leave people uncovered"):
        Project.of(anonymize=True, **{option: True}).checked()

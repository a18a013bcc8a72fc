"""From the words of `--find` to detectors."""

import pytest

from framehawk import Project
from framehawk.cli.parser import parse
from framehawk.errors import UsageError
from framehawk.project.command import command_words, project_of
from framehawk.project.specs import NetworkSpec, check_classes
from framehawk.project.vocabulary import CLASSES, classes_of

VEHICLES = ("bicycle", "car", "motorcycle", "bus", "truck")


def chosen(project):
    return [(spec.model_name, spec.given.get("classes")) for spec in project.specs]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"find": "Cars, people"}, [("yolox-nano", ("person", "car"))]),
        ({"find": ["buses", "vehicles"]}, [("yolox-nano", VEHICLES)]),
        ({"find": "licence_plates,faces"}, [("yunet", None), ("plates", None)]),
        ({"find": "all"}, [("yolox-nano", None), ("yunet", None), ("plates", None)]),
        ({"find": "All", "model": "detr"}, [("detr", None)]),
        ({"find": "car,face", "model": "yolox-s"}, [("yolox-s", ("car",)), ("yunet", None)]),
        ({"find": "person", "detector": "maskrcnn"}, [("person", None)]),
        (
            {"find": "face,dog", "cascade": "lbpcascade_frontalface"},
            [("lbpcascade_frontalface", None), ("yolox-nano", ("dog",))],
        ),
        ({"find": "car,face", "model": "own.onnx"}, [("own.onnx", None)]),
    ],
)
def test_it_chooses_models_and_classes_and_stays_find_when_saved(options, expected, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    project = Project.of("a.mp4", rotate=5, **options).checked().without_idle(refuse=True)
    assert chosen(project) == expected
    assert all(spec.rotate == 5 for spec in project.specs)
    project.save("p.toml")
    command = parse(command_words(loaded := Project.load("p.toml")))
    assert loaded.find == project.find
    assert loaded.passes == project.passes == project_of(command.sources, command.options).passes


def test_every_class_stands_for_itself():
    assert all(classes_of(name.upper()) == (name,) for name in CLASSES)


def test_proposals_go_only_to_a_mask_rcnn():
    for options in ({"model": ["yolox-nano", "person"]}, {"find": "car", "anonymize": True}):
        yolox, person, *_ = Project.of(proposals=50, **options).without_idle(refuse=True).specs
        assert (yolox.proposals, person.proposals) == (None, 50)
    with pytest.raises(UsageError, match="no effect without a Mask R-CNN"):
        Project.of(proposals=50, find="car").without_idle(refuse=True)


def test_a_narrower_find_is_a_part_of_a_wider_one():
    for model in (None, "own.onnx"):
        everything, vehicles, cars = (
            Project.of(find=word, model=model).specs[0] for word in ("all", "vehicle", "cars")
        )
        assert cars.suppress_across == ("car", "motorcycle", "bus", "truck")
        assert everything.includes(vehicles)
        assert vehicles.includes(cars)
        assert not cars.includes(vehicles)


@pytest.mark.parametrize(
    ("word", "names", "found"),
    [
        ("plates", ["License_Plate", "car"], ["License_Plate"]),
        ("vehicle", ["van", "Car", "dog"], ["van", "Car"]),
        ("bolts", ["bolt", "nut"], ["bolt"]),
        ("battery", ["batteries", "bat"], ["batteries"]),
        ("hard hat", ["Hard-Hat", "hat"], ["Hard-Hat"]),
    ],
)
def test_a_users_model_is_asked_in_its_own_words(word, names, found):
    [spec] = Project.of(find=word, model="own.onnx").specs
    check_classes([spec], [names])
    assert [name for name in names if name.casefold() in spec.wanted_classes] == found
    with pytest.raises(UsageError, match=f"no class '{word}'"):
        check_classes([spec], [["zebra"]])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"find": "car,truk"}, "no class 'truk'. The nearest are: truck"),
        ({"find": "ball"}, "nearest are: sports ball"),
        ({"find": "car", "model": "yunet"}, "yunet knows no car"),
        ({"find": "car", "classes": "car"}, "Give one of them"),
        ({"find": "car", "labels": "names.txt"}, "--labels needs --model"),
        ({"find": "car", "min_neighbors": 2}, "no effect"),
        ({"find": "car", "anonymize": True, "min_size": 40}, "uncovered"),
    ],
)
def test_what_cannot_be_meant_is_refused(options, words):
    with pytest.raises(UsageError, match=words):
        Project.of(**options).checked().without_idle(refuse=True)


@pytest.mark.parametrize(
    ("saved", "typed", "expected"),
    [
        ({"cascade": "haarcascade_eye"}, {"find": "dog"}, [("yolox-nano", ("dog",))]),
        ({"model": "detr", "classes": "cat"}, {"find": "dog"}, [("detr", ("dog",))]),
        ({"model": "detr"}, {"find": "face"}, [("yunet", None)]),
        ({"find": "dog"}, {"model": "detr"}, [("detr", ("dog",))]),
        ({"find": "dog"}, {"cascade": "haarcascade_eye"}, [("haarcascade_eye", None)]),
        ({"find": "vehicle"}, {"classes": "car"}, [("yolox-nano", ("car",))]),
    ],
)
def test_typed_options_override_a_project(saved, typed, expected):
    assert chosen(project_of([Project.of(**saved)], typed).checked()) == expected


@pytest.mark.parametrize("more", [{}, {"confidence": 0.9}, {"model": "yunet-s", "scale": 0.5}])
def test_anonymizing_hides_whole_people_besides_what_is_found(more):
    passes = Project.of(find="face", anonymize=True, **more).passes
    assert [each.report.model_name for each in passes if each.report] == [more.get("model", "yunet")]
    for needed in Project.of(anonymize=True).doing_without(["yunet", "yunet-s"]).passes:
        assert any(each.search.includes(needed.search) for each in passes)


def test_a_missing_confidence_is_no_low_one():
    assert not NetworkSpec().includes(NetworkSpec(confidence=0.1))

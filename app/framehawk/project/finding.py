"""`--find`: from the classes that are asked for to the detectors that know them."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from framehawk.errors import UsageError
from framehawk.project.coco import COCO_NAMES
from framehawk.project.specs import CascadeSpec, DetectorSpec, NetworkSpec
from framehawk.project.vocabulary import ALL, CLASSES, MOTOR_VEHICLES, classes_of, no_such_class

# For each class, the first that knows it and can be had.
CANDIDATES: tuple[DetectorSpec, ...] = (
    *(NetworkSpec(model=name) for name in ("yolox-nano", "yolox-tiny", "yolox-s", "detr", "coco", "person")),
    *(NetworkSpec(model=name) for name in ("yunet", "yunet-s", "plates")),
    CascadeSpec(),
    CascadeSpec(cascade="haarcascade_russian_plate_number"),
)
ONLY_IF_HERE = ("yolox-tiny", "yolox-s", "coco")  # they share a server with one that has just failed


def detectors_for(
    words: Sequence[str],
    named: Sequence[DetectorSpec],
    unavailable: Collection[str],
    shared: Mapping[str, Any],
) -> Iterator[DetectorSpec]:
    """The `named` ones, for the classes that they know, and then those that the other classes need.

    Those get the `shared` options. A network whose classes only its file can tell is asked for all
    that no other named detector knows.
    """
    wanted = classes_in(words)
    known = {name for spec in named for name in spec.known_classes or ()}
    left = [word for word in words if not known.issuperset(classes_of(word))]
    for spec in named:
        if not spec.is_network:
            yield spec
        elif spec.known_classes is None:
            yield _one_box_each(spec.changed(find=spec.given.get("find") or left or words))
        else:
            yield _for_classes(spec, wanted)
    if any(map(is_users_network, named)):
        return
    chosen: dict[DetectorSpec, list[str]] = {}
    for name in wanted:
        if name not in known and not (named and ALL in map(str.casefold, words)):
            able = candidates_for(name) or CANDIDATES[:1]  # `check_find` refuses an unknown class
            best = next((spec for spec in able if spec.model_name not in unavailable), able[0])
            chosen.setdefault(best, []).append(name)
    for plain in sorted(chosen, key=CANDIDATES.index):
        spec = plain.completed(shared)
        yield _for_classes(spec, chosen[plain]) if spec.is_network else spec


def classes_in(words: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(name for word in words for name in classes_of(word)))


def candidates_for(name: str) -> list[DetectorSpec]:
    return [spec for spec in CANDIDATES if name in (spec.known_classes or ())]


def may_serve(spec: DetectorSpec, words: Sequence[str]) -> bool:
    """Whether it is a network that may know one of these classes."""
    return is_users_network(spec) or (
        spec.is_network and not set(spec.known_classes or ()).isdisjoint(classes_in(words))
    )


def check_find(words: Sequence[str], named: Sequence[DetectorSpec]) -> None:
    """What can be told without reading a model."""
    if not any(map(is_users_network, named)):
        known = {*CLASSES, *(name for spec in named for name in spec.known_classes or ())}
        for name in classes_in(words):
            if name not in known:
                raise UsageError(no_such_class(name))
    for spec in named:
        if spec.is_network and not may_serve(spec, words):
            raise UsageError(
                f"--model {spec.model_name} knows no {' or '.join(words)}. "
                "Leave it out, and --find chooses a model."
            )


def is_users_network(spec: DetectorSpec) -> bool:
    return spec.is_network and spec.known_classes is None


def _one_box_each(spec: DetectorSpec) -> DetectorSpec:
    """Whichever classes are wanted, so that a narrower search gives a part of what a wider one does."""
    return spec.changed(suppress_across=spec.given.get("suppress_across", MOTOR_VEHICLES))


def _for_classes(spec: DetectorSpec, wanted: Sequence[str]) -> DetectorSpec:
    known = spec.known_classes or ()
    classes = [name for name in known if name in wanted] or wanted
    spec = _one_box_each(spec) if known == COCO_NAMES else spec
    return spec if tuple(classes) == known else spec.changed(classes=classes)

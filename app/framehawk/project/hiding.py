"""`--hide` and `--anonymize`: what is to be hidden, and the searches of a frame that this calls for."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from framehawk.errors import UsageError
from framehawk.project.finding import candidates_for, is_users_network
from framehawk.project.specs import CascadeSpec, DetectorSpec, HidingPass, NetworkSpec, Passes
from framehawk.project.specs.detail import DetailSpec
from framehawk.project.vocabulary import CLASSES, MOTOR_VEHICLES, classes_of, no_such_class, spellings

PERSON, HEAD, FACE, PLATE = PERSONAL = "person", "head", "face", "plate"
PARTS = {PERSON: (HEAD, FACE), HEAD: (FACE,)}  # which are hidden with the whole

PEOPLE_PRESET: tuple[DetectorSpec, ...] = (NetworkSpec(), CascadeSpec())  # bundled; the first is reported
FACE_NETWORKS = ("yunet", "yunet-s")
CUE_NETWORK = "yolox-nano"  # finds the people and vehicles that faces and plates are on
# A face network misjudges faces of a hundred pixels and more, so it also sees the frame small.
CLOSE_UP_SIZE = 480
CLOSE_UPS = {"input_size": CLOSE_UP_SIZE, "min_size": 56, "max_size": None, "confidence": 0.3}
DETAIL_LIMITS = {"proposals": 600, "max_detections": 200}  # of the bundled model, for each window
# What may lose objects. The searches for covers also run without these.
NARROWING = ("find", "classes", "suppress_across", "skip_still", "tiles", "input_size")


def class_named(word: str) -> str:
    """The catalogue's name for a model's label, or for one class that the user typed."""
    return HEAD if word.casefold() in spellings(HEAD) else classes_of(word)[0]


def check_hide(words: Sequence[str], named: Sequence[DetectorSpec]) -> None:
    """What can be told without reading a model."""
    known = {HEAD, *CLASSES, *(name for spec in named for name in spec.known_classes or ())}
    for name in Hiding(tuple(words)).classes:
        if known.isdisjoint(spellings(name)) and not any(map(is_users_network, named)):
            raise UsageError(no_such_class(name, "--hide"))


@dataclass(frozen=True)
class Hiding:
    words: tuple[str, ...] = ()  # as `--hide` takes them
    in_full: tuple[DetectorSpec, ...] = ()  # detectors all of whose finds are hidden
    is_literal: bool = False  # the user named those, so even their weakest finds count

    @cached_property
    def classes(self) -> tuple[str, ...]:
        """Those for which models are chosen."""
        return tuple(dict.fromkeys(class_named(name) for word in self.words for name in classes_of(word)))

    @property
    def seeks_people(self) -> bool:
        return PERSON in self.classes or HEAD in self.classes

    @property
    def names(self) -> list[str]:
        """Of the classes that are hidden or, where only its file can tell those, of a detector."""
        names = list(self.classes)
        for spec in self.in_full:
            own = spec.asked_classes or spec.known_classes or ()
            names += own if 0 < len(own) <= len(PERSONAL) else [f"all that {spec.short_model_name} finds"]
        return list(dict.fromkeys(names))

    def covers(self, search: DetectorSpec, label: str) -> bool:
        """Whether what that search finds under that label is hidden."""
        label = label.casefold()
        return label in self._labels or any(
            spec.model_name == search.model_name and label in (spec.wanted_classes or [label])
            for spec in self.in_full
        )

    def takes_all_of(self, search: DetectorSpec) -> bool:
        is_named = any(spec.model_name == search.model_name for spec in self.in_full)
        return self.is_literal and is_named and not isinstance(search, DetailSpec)

    def passes(self, specs: Sequence[DetectorSpec], shown: int, further: Iterable[DetectorSpec]) -> Passes:
        """The first `shown` of the project's `specs` are reported, and come first."""
        passes: list[HidingPass] = []
        own: list[DetectorSpec] = []
        for number, spec in enumerate(specs):
            search = spec.without("skip_still", "largest")
            searches = search.searches_to_hide(not self.is_literal) if self._concerns(spec) else (search,)
            if number < shown:
                passes.append(HidingPass(searches[0], spec))
            own += searches
        for search in (*own, *further):
            if isinstance(search, DetailSpec) or not any(each.search.includes(search) for each in passes):
                passes.append(HidingPass(search, None))
        return tuple(dict.fromkeys(passes))

    def further_searches(
        self, specs: Sequence[DetectorSpec], unavailable: Collection[str], fetching: Mapping[str, Any]
    ) -> Iterator[DetectorSpec]:
        """Each network at its own size and in detail, whatever the options of `specs` leave out."""
        running = {spec.model_name: spec for spec in reversed(specs) if isinstance(spec, NetworkSpec)}
        has_own = any(map(is_users_network, specs))
        sought, cues = self._models_for_classes(running.keys(), unavailable, has_own)
        for spec in running.values():
            if spec in self.in_full or (is_users_network(spec) and self.classes):
                yield self._plain(spec)
            if spec in self.in_full and spec.known_classes:
                sought[spec.model] = [name for name in spec.known_classes if self.covers(spec, name)]
            elif spec in self.in_full:
                yield self._in_detail(spec, ())
            if is_users_network(spec) and self.classes:
                yield self._in_detail(spec, [PERSON if name == HEAD else name for name in self.classes])
        for model in dict.fromkeys([*sought, *cues]):
            spec = running.get(model) or NetworkSpec(model=model, **fetching)
            plain, classes = self._plain(spec), sorted({*sought.get(model, ()), *cues.get(model, ())})
            yield plain if tuple(classes) == plain.known_classes else plain.changed(classes=classes)
            if model in FACE_NETWORKS:
                yield plain.changed(**CLOSE_UPS)
            if model in sought:
                yield self._in_detail(spec, sought[model])
        if self.seeks_people and not any(spec.kind == CascadeSpec.kind for spec in specs):
            yield CascadeSpec()

    @cached_property
    def _labels(self) -> frozenset[str]:
        parts = [part for name in self.classes for part in PARTS.get(name, ())]
        return frozenset().union(
            *map(spellings, [*self.words, *self.classes, *parts, *(PERSONAL if self.is_literal else ())])
        )

    def _concerns(self, spec: DetectorSpec) -> bool:
        labels = spec.wanted_classes or spec.known_classes
        is_cue = PERSON in (labels or ()) and self.seeks_people
        return labels is None or is_cue or any(self.covers(spec, label) for label in labels)

    def _in_detail(self, spec: NetworkSpec, classes: Sequence[str]) -> DetailSpec:
        """With `find`, so that a class that no model knows is refused when they load."""
        limits = DETAIL_LIMITS if spec.model == NetworkSpec.model else {}
        return DetailSpec(**{**self._plain(spec).given, **limits, "find": classes or None})

    def _plain(self, spec: NetworkSpec) -> NetworkSpec:
        sizes = () if self.is_literal else ("min_size", "max_size")
        return spec.without(*NARROWING, *sizes, "largest").searches_to_hide(not self.is_literal)[-1]

    def _models_for_classes(
        self, running: Collection[str], unavailable: Collection[str], has_own: bool
    ) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
        """The classes that each model seeks, and those that it only glances at.

        A model that is needed stays even if it is unavailable, which ends the run, unless the user
        `has_own` network that may know the class.
        """
        sought: dict[str, list[str]] = {}
        cues: dict[str, list[str]] = {}

        def choose(models: Sequence[str]) -> str | None:
            able = sorted(
                (name for name in models if name not in unavailable), key=lambda name: name not in running
            )
            return able[0] if able else None

        def add(table: dict[str, list[str]], model: str | None, *names: str) -> None:
            if model:
                table[model] = list(dict.fromkeys([*table.get(model, ()), *names]))

        if self.seeks_people:
            add(sought, NetworkSpec.model, PERSON)
            add(sought, choose(FACE_NETWORKS), FACE)
            add(cues, choose([CUE_NETWORK]), PERSON)
        for name in self.classes:
            models = [spec.model_name for spec in candidates_for(name) if spec.is_network]
            if models and name != PERSON:
                add(sought, choose(models) or (None if has_own else models[0]), name)
        if FACE in self.classes:
            add(cues, choose([CUE_NETWORK]) or NetworkSpec.model, PERSON)
        if PLATE in self.classes:
            add(cues, choose([CUE_NETWORK]), *MOTOR_VEHICLES)
        return sought, cues

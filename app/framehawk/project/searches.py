"""The part of `Project` that derives the detectors and their passes from what is to be found and hidden."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from framehawk.errors import UsageError
from framehawk.project.finding import detectors_for
from framehawk.project.hiding import HEAD, PEOPLE_PRESET, PERSON, Hiding
from framehawk.project.kinds import Model, Names
from framehawk.project.options import Options, flag_of
from framehawk.project.sections import AnalysisOptions
from framehawk.project.specs import (
    BY_MODEL_OPTION,
    DEFAULT_PRESET,
    DetectionOptions,
    DetectorSpec,
    NetworkSpec,
    Passes,
    passes_of,
)
from framehawk.project.specs.base import FetchOptions
from framehawk.project.vocabulary import ALL

# A model that was chosen for something else, or a choice among its classes, may know no people.
MODEL_CHOICES = [
    name
    for name, option in DetectionOptions.declared.items()
    if isinstance(option.kind, Model | Names) or option.is_per_model
]


class Searches:
    detectors: tuple[DetectorSpec, ...]
    detection: Options
    analysis: AnalysisOptions
    unavailable: frozenset[str]
    searches_further: bool

    @property
    def find(self) -> tuple[str, ...]:
        return tuple(self.detection.given.get("find", ()))

    @cached_property
    def named(self) -> tuple[DetectorSpec, ...]:
        """The detectors that the user chose, each with all options that hold for it."""
        lone = [NetworkSpec()] if self.find and "model" in self.detection.given else []
        return self._completed(self.detectors or lone)

    @cached_property
    def reported(self) -> tuple[DetectorSpec, ...]:
        """The first of `specs`. What the others find is only hidden."""
        shared = self.detection.without("find", *BY_MODEL_OPTION).given
        if self.find:
            return tuple(detectors_for(self.find, self.named, self.unavailable, shared))
        if self.named or not self.is_hiding:
            return self.named or self._completed(DEFAULT_PRESET)
        others = [name for name in self._asked.classes if name not in (PERSON, HEAD)]
        people = self._completed(PEOPLE_PRESET[:1]) if self._asked.seeks_people else ()
        return *people, *detectors_for(others, (), self.unavailable, shared)

    @cached_property
    def specs(self) -> tuple[DetectorSpec, ...]:
        """The detectors that options apply to, each with all that hold for it. Hiding adds `passes`."""
        if not (self.is_preset and self._asked.seeks_people):
            return self.reported
        if self.find:
            return self.reported + self._completed(PEOPLE_PRESET, *MODEL_CHOICES)
        return self.reported + self._completed(PEOPLE_PRESET[1:])

    @property
    def fetching(self) -> dict[str, Any]:
        """`offline` and `models_dir`, which go on when one project takes another's place."""
        return FetchOptions.picked({**self.specs[0].given, **self.detection.given})

    @property
    def networks(self) -> list[NetworkSpec]:
        """All that run, each once."""
        specs = (*self.specs, *(each.search for each in self._passes))
        networks = {spec.model: spec for spec in reversed(specs) if isinstance(spec, NetworkSpec)}
        return [
            networks[name] for name in dict.fromkeys(spec.model_name for spec in specs) if name in networks
        ]

    @property
    def is_preset(self) -> bool:
        """Whether `anonymize` hides whole people, and not just what named detectors find."""
        return bool(self.find) or not self.detectors

    @property
    def is_hiding(self) -> bool:
        """Whether objects are sought to be hidden, so that every frame that leaves must be searched."""
        return self.analysis.anonymize or bool(self.analysis.hide)

    @cached_property
    def hiding(self) -> Hiding:
        is_all = self.analysis.anonymize or ALL in map(str.casefold, self._asked.words)
        is_literal = self.analysis.anonymize and not self.is_preset
        return Hiding(self._asked.words, self.specs if is_all else (), is_literal)

    @cached_property
    def _asked(self) -> Hiding:
        """As far as it is known before the detectors are chosen."""
        people = [PERSON] if self.analysis.anonymize and self.is_preset else []
        return Hiding((*people, *(self.analysis.hide or ())))

    @cached_property
    def _passes(self) -> Passes:
        if not self.is_hiding:
            return passes_of(self.specs)
        further = self.hiding.further_searches(self.specs, self.unavailable, self.fetching)
        return self.hiding.passes(self.specs, len(self.reported), further if self.searches_further else ())

    def _check_hiding(self) -> None:
        # Whoever names a detector chooses what to hide, and may choose its sizes too.
        sizes = ("min_size", "max_size") if self.is_preset and self.hiding.seeks_people else ()
        for name in ("largest", "spin", *sizes):
            if any(getattr(spec, name) for spec in self.specs) and self.is_hiding:
                flag = "--anonymize" if self.analysis.anonymize else "--hide"
                raise UsageError(
                    f"{flag_of(name)} would leave people uncovered, so it cannot go with {flag}."
                )

    def _completed(self, specs: Iterable[DetectorSpec], *but: str) -> tuple[DetectorSpec, ...]:
        shared = self.detection.without("find", *but).given
        return tuple(own.completed(shared) for own in specs)

"""`Project`: sources, detectors, analysis and outputs."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property
from typing import Any, Self

from framehawk.addresses import Spec, is_analysis, spec_text
from framehawk.errors import UsageError
from framehawk.project.finding import check_find, may_serve
from framehawk.project.hiding import check_hide
from framehawk.project.inputs import Input, InputOptions, ShapeOptions
from framehawk.project.kinds import Choice, Repeated
from framehawk.project.limits import MOST_DETECTORS
from framehawk.project.options import Option, Options, flag_of
from framehawk.project.searches import MODEL_CHOICES, Searches
from framehawk.project.sections import (
    SECTION_OF,
    SECTIONS,
    AnalysisOptions,
    OutputOptions,
    Permissions,
    RunOptions,
)
from framehawk.project.shapes import SHAPE_KINDS, Layout, merged
from framehawk.project.specs import (
    BY_DETECTOR_NAME,
    BY_MODEL_OPTION,
    FAMILIES,
    DetectionOptions,
    DetectorSpec,
    NetworkSpec,
    Pass,
    Passes,
    families_with,
)
from framehawk.project.specs.base import FetchOptions

DETECTOR = Option(
    None,
    Repeated(Choice(tuple(BY_DETECTOR_NAME))),
    "Detector",
    "What finds the objects: a cascade, unless --find, --svm or --model is given.",
    unset="automatic",
    name="detector",
)
OPTIONS = {"detector": DETECTOR} | {name: SECTIONS[its].declared[name] for name, its in SECTION_OF.items()}


@dataclass(frozen=True)
class Project(Searches):
    """`input` and `detection` hold for every source and every detector that has no value of its own."""

    sources: tuple[Input, ...] = ()
    detectors: tuple[DetectorSpec, ...] = ()  # none for a preset
    input: InputOptions = field(default_factory=InputOptions)
    detection: Options = field(default_factory=DetectionOptions)
    analysis: AnalysisOptions = field(default_factory=AnalysisOptions)
    outputs: OutputOptions = field(default_factory=OutputOptions)
    run: RunOptions = field(default_factory=RunOptions)
    permissions: Permissions = field(default_factory=Permissions)
    unavailable: frozenset[str] = frozenset()  # models to do without. No project file holds it
    has_drawn_covers: bool = False  # in the analysis that is read. No project file holds it
    keeps_weak: bool | None = None  # whether it searches as for tracking, if `is_followed` is not to decide
    searches_further: bool = True  # False for tables from an analysis that hid with its own detectors alone

    @classmethod
    def of(cls, *sources: Spec, **options: Any) -> Self:
        """From the keywords of `framehawk.run`. A list of cascades, SVMs or models is several detectors."""
        for name in options.keys() - OPTIONS.keys():
            close = get_close_matches(name, OPTIONS, 1)
            raise UsageError(
                f"There is no option {name!r}{f'; did you mean {close[0]!r}?' if close else '.'}"
            )
        options = {name: value for name, value in options.items() if value is not None}
        models = {
            family.kind: replace(OPTIONS[name], kind=Repeated(OPTIONS[name].kind)).parse(options.pop(name))
            for name in list(options)
            if (family := BY_MODEL_OPTION.get(name))
        }
        detectors = []
        named = [BY_DETECTOR_NAME[name].kind for name in DETECTOR.parse(options.pop("detector", ()))]
        for kind in dict.fromkeys(named or models):
            family = FAMILIES[kind]
            detectors += [family(**{family.model_option: name}) for name in models.pop(kind, 0) or [None]]
        options |= {FAMILIES[kind].model_option: names[0] for kind, names in models.items() if names}
        return cls(
            tuple(Input(spec_text(source)) for source in sources), tuple(detectors), **_sections(options)
        )

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a project file. Raises `ProjectError`."""
        from framehawk.project.file import read_project

        return read_project(path, lambda parts: cls(**parts).checked().without_idle(refuse=True))

    def save(self, path: str | os.PathLike[str], force: bool = False, like: str | None = None) -> list[str]:
        """Write a project file, and return the environment variables that must hold its secrets.

        It keeps the comments of the project file `like`.
        """
        from framehawk.project.file import write_project

        return write_project(path, self.checked().without_idle().parts(), force, like)

    def parts(self) -> dict[str, Any]:
        """What a file holds. A lone source gets the shapes as its own."""
        parts = {name: getattr(self, name) for name in ("sources", "detectors", *SECTIONS)}
        if len(self.sources) == 1:
            parts |= {"sources": self.inputs, "input": InputOptions()}
        del parts["permissions"]
        return parts

    @cached_property
    def inputs(self) -> tuple[Input, ...]:
        """The sources, each with all options that hold for it."""
        return tuple(Input(each.source, self.input.with_own(each.options)) for each in self.sources)

    @cached_property
    def passes(self) -> Passes:
        return tuple(map(Pass.for_tracking, self._passes)) if self.is_followed else self._passes

    @property
    def is_followed(self) -> bool:
        """Whether its detections are tracked, now or from the analysis that it stores."""
        if self.keeps_weak is not None:
            return self.keeps_weak
        return self.is_tracking or any(map(is_analysis, self.outputs.output))

    @cached_property
    def layout(self) -> Layout:
        """Like `is_tracking` and `is_covering`, it goes by `input` alone: ask a project `for_input`."""
        return Layout(*(kind.named(getattr(self.input, noun)) for noun, kind in SHAPE_KINDS.items()))

    @property
    def is_tracking(self) -> bool:
        return self.analysis.track or bool(self.input.line or self.input.zone or self.outputs.needs_events)

    @property
    def is_covering(self) -> bool:
        """Whether any picture that leaves must be covered first, if only in fixed regions."""
        return self.is_hiding or bool(self.input.cover) or self.has_drawn_covers

    @property
    def draws_overlay(self) -> bool:
        return bool(self.outputs.given.get("overlay", not self.is_hiding))

    @property
    def keeps_sound(self) -> bool:
        return bool(self.outputs.given.get("audio", not self.is_hiding))

    def for_input(self, one: Input) -> Self:
        """The project of one of its `inputs`, whose options become `input`."""
        return replace(self, sources=(Input(one.source),), input=one.options)

    def in_pixels(self, first_wh: tuple[int, int]) -> Self:
        """With the shapes of `input` as they lie on a source whose first frame has that size."""
        return replace(self, input=self.input.with_each_shape(lambda shape: shape.in_pixels(first_wh)))

    def in_percent(self, first_wh: tuple[int, int]) -> Self:
        """With the shapes of `input`, which were measured at that size, fit for any."""
        return replace(self, input=self.input.with_each_shape(lambda shape: shape.in_percent(first_wh)))

    def changed(self, **options: Any) -> Self:
        """With these options for all sources and detectors; `None` takes one back. It names no detector."""
        sections = {
            section: getattr(self, section).changed(**kind.picked(options))
            for section, kind in SECTIONS.items()
        }
        sources = tuple(replace(each, options=each.options.without(*options)) for each in self.sources)
        detectors = tuple(each.without(*options) for each in self.detectors)
        return replace(self, sources=sources, detectors=detectors, **sections)

    def overridden(self, typed: "Project") -> Self:
        """With all that `typed` was given, as when options follow a project file on the command line."""
        project = self._with_sources(typed.sources) if typed.sources else self
        options = {
            name: value for section in SECTIONS for name, value in getattr(typed, section).given.items()
        }
        if typed.detectors:
            project = project.with_detectors(typed.detectors)
        if project.find and "classes" in options and not typed.find:
            options["find"] = options.pop("classes")
        if "find" in options:
            project = project.changed(classes=None) if typed.detectors else project.finding(options["find"])
        if "hide" in options:  # one more thing to hide must not uncover the others
            options["hide"] = tuple(dict.fromkeys([*(project.analysis.hide or ()), *options["hide"]]))
        covers = options.pop("cover", ())
        project = project.changed(**options)
        if any(each.options.cover for each in project.sources):  # in a file, a name that one has would clash
            taken = [cover for each in project.inputs for cover in each.options.cover]
            covers = SHAPE_KINDS["cover"].named([*taken, *covers])[len(taken) :]
        if covers:  # nor one more region
            project = replace(project, input=project.input.changed(cover=merged(project.input.cover, covers)))
        return project

    def with_detectors(self, wanted: Iterable[DetectorSpec]) -> Self:
        """Present ones that fit keep their options. A lone one hands its own on to whichever follow it."""
        present, detection = self.named if self.detectors else (), self.detection
        if len(present) == 1:
            detection = detection.changed(**present[0].given)
            present = ()
        detectors = []
        for spec in wanted:
            model = spec.given.get(spec.model_option)
            if model and model != getattr(detection, spec.model_option):
                detection = detection.without(*(name for name in spec.declared if OPTIONS[name].is_per_model))
            fitting = [
                each for each in present if each.kind == spec.kind and model in (None, each.model_name)
            ]
            detectors += [each.changed(**spec.given) for each in fitting] or [spec]
        project = replace(self, detectors=tuple(detectors), detection=detection)
        goes_on = not detectors or any(may_serve(spec, self.find) for spec in project.named)
        return project if goes_on else replace(project, detection=detection.without("find"))

    def finding(self, words: tuple[str, ...]) -> Self:
        """With `find` in place of the detectors and classes, but for networks that may know these words."""
        project = self.changed(find=None, classes=None)
        if kept := [spec for spec in self.named if may_serve(spec, words)]:
            project = replace(project, detectors=tuple(spec.without("classes") for spec in kept))
        else:
            project = project.with_detectors(()).changed(**dict.fromkeys(MODEL_CHOICES))
        return project.changed(find=words)

    def doing_without(self, models: Iterable[str]) -> Self:
        return replace(self, unavailable=self.unavailable.union(models))

    def with_own(self, position: int, spec: DetectorSpec | None) -> Self:
        """With that one of `specs` replaced, added at the end, or removed. All of them are then named."""
        specs = [*self.specs[:position], *filter(None, [spec]), *self.specs[position + 1 :]]
        in_use = {name for each in (*self.specs, *specs) for name in each.declared}
        in_use -= FetchOptions.declared.keys()  # they hold for a new detector too
        return replace(self, detectors=tuple(specs), detection=self.detection.without(*in_use))

    def checked(self) -> Self:
        """Raises `UsageError` if options contradict each other."""
        if len(self.detectors) > MOST_DETECTORS:
            raise UsageError(f"There are more than the limit of {MOST_DETECTORS} detectors.")
        if self.find and "classes" in self.detection.given:
            raise UsageError("--find and --classes both choose classes. Give one of them.")
        if self.find and "labels" in self.detection.given and not self.named:
            raise UsageError(
                "--labels needs --model, as --find chooses among models that know their classes."
            )
        for name in self.detection.given:
            takers = [each for each in self.detectors if each.uses(name) and name not in each.given]
            if OPTIONS[name].is_per_model and len(takers) > 1:
                raise UsageError(
                    f"{flag_of(name)} cannot suit {len(takers)} models. Give each its own in a project file; "
                    "--save-project writes one."
                )
        self._check_hiding()
        return self

    def check_find(self) -> None:
        """Not a part of `checked`, as an analysis may yet bring the model that knows a class."""
        if self.find:
            check_find(self.find, self.named)
        check_hide(self.analysis.hide or (), self.named)

    def without_idle(self, refuse: "bool | Project" = False) -> Self:
        """Without the options that have no effect. It can `refuse` them instead, or those of a project."""
        if any(is_analysis(each.source) for each in self.sources):  # its own project has a say too
            return self
        if refuse:
            self.check_find()
        # A stand-in for a model that cannot be had makes no option wrong.
        specs = self.specs + (replace(self, unavailable=frozenset()).specs if self.unavailable else ())
        needs = {
            name: f"--detector {' or '.join(family.kind for family in families_with(name))}".replace(
                f"--detector {NetworkSpec.kind}", "--find or --model"
            )
            for name in self.detection.given
            if name != "find" and not any(spec.uses(name) for spec in specs)
        }
        if "proposals" in needs:
            needs["proposals"] = "a Mask R-CNN, such as --model person"
        if not (self.is_covering or any(each.options.cover for each in self.sources)):
            needs["cover_style"] = "--hide, --anonymize or --cover"
        if not (
            self.is_followed
            or self.outputs.heatmap
            or any(each.options.line or each.options.zone for each in self.sources)
        ):
            needs["anchor"] = "--line, --zone or --heatmap"
        if not self.outputs.clips:
            needs |= dict.fromkeys(("clip_before", "clip_after"), "--clips")
        for name, need in needs.items() if refuse else ():
            value = getattr(getattr(self if refuse is True else refuse, SECTION_OF[name]), name)
            if value != OPTIONS[name].default:
                raise UsageError(f"{flag_of(name, value)} has no effect without {need}.")
        sections = "detection", "analysis", "outputs"
        return replace(self, **{name: getattr(self, name).without(*needs) for name in sections})

    def _with_sources(self, sources: tuple[Input, ...]) -> Self:
        """A source that the project knows keeps its options. Another gets those that all of them have."""
        known = {os.path.realpath(each.source): each.options for each in self.sources}
        distinct = {each.options.for_another_source() for each in self.sources} or {InputOptions()}
        chosen = []
        for each in sources:
            if (options := known.get(os.path.realpath(each.source))) is None:
                if len(distinct) > 1 and any(ShapeOptions.picked(own.given) for own in distinct):
                    raise UsageError(
                        "The project's sources have different shapes, so it is unclear which a new source "
                        "should get. Add it to the project file."
                    )
                options = next(iter(distinct)) if len(distinct) == 1 else InputOptions()
            chosen.append(Input(each.source, options.with_own(each.options)))
        is_known = all(os.path.realpath(each.source) in known for each in sources)
        shared = self.input if is_known or not known else self.input.for_another_source()
        return replace(self, sources=tuple(chosen), input=shared)


def _sections(options: Mapping[str, Any]) -> dict[str, Any]:
    return {section: kind(**kind.picked(options)) for section, kind in SECTIONS.items()}

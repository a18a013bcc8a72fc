"""What the window's keys and controls do to a project."""

from dataclasses import fields, replace
from typing import Any

from framehawk.errors import UsageError
from framehawk.project.inputs import ShapeOptions
from framehawk.project.project import DETECTOR, OPTIONS, Project
from framehawk.project.searches import MODEL_CHOICES
from framehawk.project.sections import SECTIONS
from framehawk.project.shapes import SHAPE_KINDS, Layout, title_of
from framehawk.project.specs import BY_DETECTOR_NAME, BY_MODEL_OPTION, FAMILIES, DetectionOptions
from framehawk.project.times import is_pattern


def edited(
    project: Project, options: dict[str, Any], position: int | None, first_wh: tuple[int, int] | None
) -> Project:
    """Among several detectors, the options are for the one at `position`, or without that for all."""
    layout = project.changed(**ShapeOptions.picked(options)).layout
    if first_wh and (why := misfit_among(layout, first_wh, but=project.layout)):
        raise UsageError(why)
    if project.find and len(project.detectors) < 2:
        for name in BY_MODEL_OPTION.keys() & options.keys():
            spec = BY_MODEL_OPTION[name](**{name: options[name]})
            # Which classes a file has is not known yet, and Find was meant for another model.
            project = (project if spec.known_classes else project.changed(find=None)).with_detectors([spec])
            options = {other: value for other, value in options.items() if other not in (name, "detector")}
    if options.get("track") is False and project.changed(track=None).is_tracking:
        raise UsageError("Tracking stays on while there are lines or zones, which need it to count.")
    options = {name: _unless_default(name, value) for name, value in options.items()}
    if "find" in options:
        words = options.pop("find")
        project = project.finding(OPTIONS["find"].parse(words)) if words else project.changed(find=None)
        project.check_find()
    if options.get("hide"):
        project.changed(hide=options["hide"]).check_find()
    if options.get("anonymize") and not (project.analysis.anonymize or project.find):
        project = project.with_detectors(()).changed(**dict.fromkeys(MODEL_CHOICES))
    if position is None or len(project.detectors) < 2:
        if "detector" in options:
            kinds = DETECTOR.parse(options.pop("detector") or ())
            project = project.with_detectors(BY_DETECTOR_NAME[kind]() for kind in kinds)
        return project.changed(**options)
    if "detector" in options or DetectionOptions.picked(options):
        spec = project.specs[position]
        family = BY_DETECTOR_NAME[options.pop("detector", None) or spec.kind]
        project = project.with_own(position, family(**family.picked({**spec.given, **options})))
    return project.changed(
        **{name: value for name, value in options.items() if name not in DetectionOptions.declared}
    )


def with_another_detector(project: Project) -> Project:
    """Of a family that is not running yet, if there is one."""
    running = {spec.kind for spec in project.specs}
    family = next(
        (family for kind, family in FAMILIES.items() if kind not in running), type(project.specs[-1])
    )
    return project.with_own(len(project.specs), family(**family.picked(project.detection.given)))


def with_defaults(project: Project) -> Project:
    """The shapes stay, and so does what the panel does not show, such as how to reach the source."""
    return Project(
        detection=DetectionOptions(**project.fetching),
        input=project.input.without("every"),
        outputs=project.outputs,
        run=project.run.without("device"),
    )


def with_shapes(project: Project, layout: Layout) -> Project:
    return project.changed(**{noun: shapes or None for noun, shapes in layout._asdict().items()})


def for_another_source(project: Project, layout: Layout) -> Project:
    """The time at which one recording began says nothing of the next."""
    clock = project.input.clock
    return with_shapes(project, layout).changed(clock=clock if clock and is_pattern(clock) else None)


def with_difference(project: Project, before: Project, after: Project) -> Project:
    """With the parts that differ as they are `after`. The others stay, such as a device chosen since."""
    names = [each.name for each in fields(Project) if getattr(before, each.name) != getattr(after, each.name)]
    return replace(project, **{name: getattr(after, name) for name in names})


def misfit_among(layout: Layout, first_wh: tuple[int, int], but: Layout | None = None) -> str | None:
    """Why one of the shapes is of no use in the frame. Those in the same places as in `but` pass."""
    for kind, shapes, known in zip(SHAPE_KINDS.values(), layout, but or Layout(), strict=True):
        places = {shape.coordinates for shape in known}
        for shape in shapes:
            if shape.coordinates not in places and (why := kind.misfit(shape, first_wh)):
                return f"{kind.noun.capitalize()} {title_of(shape.name).removeprefix(f'{kind.noun} ')} {why}."
    return None


def value_of(project: Project, name: str, position: int) -> Any:
    """What an option's control shows. None where leaving it out differs from giving its default."""
    if name == "detector":
        return project.detectors[position].kind if project.detectors else None
    if name == "find":
        return project.find or None
    if name == "track":
        return project.is_tracking
    sections = *project.specs[position:], *(getattr(project, section) for section in SECTIONS)
    section = next(section for section in sections if name in section.declared)
    return section.given.get(name) if OPTIONS[name].unset else getattr(section, name)


def _unless_default(name: str, value: Any) -> Any:
    """So that a switch that is turned off again leaves no trace in a command line or a project file."""
    option = OPTIONS[name]
    return None if value is None or (not option.unset and option.parse(value) == option.default) else value

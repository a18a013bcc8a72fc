"""Decides whether a folder's pictures are inputs of their own, or the frames of one."""

from framehawk.errors import UsageError
from framehawk.outputs.formats import format_of
from framehawk.outputs.names import STEM
from framehawk.project.project import Project
from framehawk.sources.image_formats import is_one_picture
from framehawk.sources.names import expand, is_sequence, pictures_of


def sources_of(spec: str, project: Project) -> list[str]:
    """The inputs that one of a project's sources stands for. The project is for that source alone."""
    return [spec] if is_sequence(spec, project.input, _needs_sequence(project)) else expand([spec])


def sequence_note(spec: str, project: Project) -> str | None:
    """For a choice that the user did not make."""
    if is_sequence(spec, project.input, _needs_sequence(project)) and not is_sequence(spec, project.input):
        return (
            f"The numbered pictures of {spec} are taken as one sequence. "
            "--fps sets its rate; --no-sequence makes each an input of its own."
        )
    return None


def refuse_idle(projects: dict[str, Project]) -> None:
    """`projects` is by input. Options for a sequence must not go without effect."""
    if any(map(pictures_of, projects)):
        return
    way = "a folder of pictures, or a pattern in quotes such as 'frames/*.jpg'"
    for options in {project.input for project in projects.values()}:
        if options.sequence or options.fps:
            raise UsageError(f"--{'sequence' if options.sequence else 'fps'} has no effect without {way}.")
    is_sparse = any(project.input.every != 1 for project in projects.values())
    if is_sparse and len(projects) > 1 and all(map(is_one_picture, projects)):
        raise UsageError(f"--every has no effect on single pictures. Use --sequence, with {way}.")


def _needs_sequence(project: Project) -> bool:
    """Whether it asks for something that single pictures cannot give."""
    outputs = project.outputs
    if project.input.every != 1 or outputs.clips:
        return True
    if any(STEM not in name and not format_of(name).holds_several_inputs for name in outputs.output):
        return True
    is_by_input = any(STEM in name for name in outputs.names)
    return bool(project.analysis.track or project.input.line or outputs.needs_events) and not is_by_input

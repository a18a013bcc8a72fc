"""Between a command and its project, both ways."""

import shlex
import subprocess
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from framehawk.addresses import is_project, is_url, public_name, spec_text
from framehawk.errors import UsageError
from framehawk.project.project import Project
from framehawk.project.specs import BY_MODEL_OPTION, DetectionOptions, detector_name


def project_of(sources: Sequence[Any], options: Mapping[str, Any], strict: bool = True) -> Project:
    """One of the sources may be a project or its file, which the others and the options then override.

    If `strict`, an option that has no effect on it is refused.
    """
    if options.get("cluster") and options.get("jobs"):
        raise UsageError("--jobs has no effect with --cluster, as each worker takes one input at a time.")
    projects = [each for each in sources if isinstance(each, Project) or is_project(spec_text(each))]
    typed = Project.of(*(each for each in sources if each not in projects), **options)
    if not projects:
        return typed
    if len(projects) > 1:
        raise UsageError("Only one project can run at a time.")
    project = projects[0] if isinstance(projects[0], Project) else Project.load(projects[0])
    return project.without_idle(refuse=strict).overridden(typed).without_idle(refuse=strict and typed)


def command_words(project: Project) -> list[str]:
    """Without secrets. Raises `UsageError` for what only a project file can say."""
    project = project.without_idle()
    inputs = {each.options for each in project.inputs} or {project.input}
    if len(inputs) > 1:
        raise _needs_a_file("gives its sources different options")
    sources = [_as_argument(each.source) for each in project.sources]
    sections = inputs.pop(), project.analysis, project.outputs, project.run
    return [*sources, *_detector_words(project), *(word for section in sections for word in section.words())]


def command_line(project: Project) -> str:
    words = ["framehawk", *command_words(project)]
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


def _detector_words(project: Project) -> list[str]:
    is_chosen = bool(project.find or (project.analysis.hide and not project.detectors))  # by what is sought
    specs = project.named if is_chosen else project.specs
    own = {name: value for spec in specs for name, value in spec.given.items()}
    shared = DetectionOptions(**({**project.detection.given, **own} if is_chosen else own))
    models = [(name, spec.given[name]) for spec in specs if (name := spec.model_option) in spec.given]
    shared = shared.without(*BY_MODEL_OPTION)
    others = sorted(BY_MODEL_OPTION.keys() & project.detection.given.keys())
    if not (project.detectors or project.find) and project.hiding.seeks_people and others:
        raise _needs_a_file(f"hides whole people with another {others[0]}")
    for_each = shared.without("find") if project.find else shared
    if "find" in own or any(
        spec.without(spec.model_option).given != spec.picked(for_each.given) for spec in specs
    ):
        raise _needs_a_file("gives its detectors different options")
    words = []
    if project.detectors and len(models) < len(specs):
        kinds = [spec.kind for spec in specs]
        names = {spec.kind: detector_name(spec) for spec in specs}
        words += [word for name in names.values() for word in ("--detector", name)]
        models = [
            (spec.model_option, spec.model_name)
            for spec in specs
            if spec.model_option in spec.given or kinds.count(spec.kind) > 1
        ]
    return words + [word for name, model in models for word in (f"--{name}", model)] + shared.words()


def _as_argument(source: str) -> str:
    if is_url(source):
        return public_name(source)
    return f"./{source}" if source.startswith("-") else source


def _needs_a_file(because: str) -> UsageError:
    return UsageError(f"No command line says this, as it {because}. Save it as a project instead.")

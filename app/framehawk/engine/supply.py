"""Settles which models a run uses, and has them on this machine, before its first frame."""

import logging
from collections.abc import Callable

from framehawk.errors import ModelUnavailableError
from framehawk.project.finding import ONLY_IF_HERE
from framehawk.project.hiding import FACE
from framehawk.project.project import Project
from framehawk.project.specs import NetworkSpec

LOG = logging.getLogger("framehawk")


def supplied(
    project: Project,
    fetch: Callable[[NetworkSpec], object] | None = None,
    tell: Callable[[str], object] = LOG.warning,
) -> Project:
    """With stand-ins for the models of `--find` and `--hide` that cannot be had, of which it will `tell`.

    Raises `ModelUnavailableError` for a model that has none. With `fetch`, it also gets named models.
    """
    if not (project.find or project.is_hiding or fetch):
        return project
    from framehawk.detectors.neural import files

    project.check_find()
    asked, named = project, {spec.model_name for spec in project.named}
    here: set[str] = set()
    errors: dict[str, ModelUnavailableError] = {}
    while spec := next((each for each in project.networks if each.model not in here), None):
        if spec.model in errors:
            raise (
                errors[spec.model]
                if spec.model in named
                else _with_way_out(errors[spec.model], spec, project)
            )
        try:
            if spec.model in ONLY_IF_HERE and spec.model not in named and not files.is_here(spec):
                raise ModelUnavailableError
            (fetch or files.locate)(spec)
            here.add(spec.model)
        except ModelUnavailableError as error:
            errors[spec.model] = error
            project = project.doing_without([spec.model])
    if missing := [spec.model for spec in asked.networks if spec.model in errors]:
        before = {spec.model_name for spec in (*asked.specs, *asked.networks)}
        hiders = [
            spec
            for spec in project.networks
            if any(project.hiding.covers(spec, name) for name in spec.known_classes or ())
        ]
        stand_ins = [spec.model_name for spec in project.reported if spec not in asked.reported]
        stand_ins = stand_ins or [spec.model for spec in hiders if spec.model not in before]
        if stand_ins:
            news = f"Using {' and '.join(stand_ins)}, as {' and '.join(missing)} cannot be had."
        else:
            news = f"Going on without {' and '.join(missing)}, which would cover more."
        tell("\n".join([news, *(str(errors[name]) for name in missing)]))
    return project


def _with_way_out(error: ModelUnavailableError, spec: NetworkSpec, project: Project) -> ModelUnavailableError:
    needed = [name for name in project.hiding.classes if name in (spec.known_classes or ())]
    if not needed:
        return error
    bundled = " --hide heads and --anonymize need no download." if FACE in needed else ""
    return ModelUnavailableError(
        f"Hiding a {needed[0]} needs a network that knows one, and nothing weaker takes its place. {error} "
        f"Or give a network of your own with --model.{bundled}"
    )

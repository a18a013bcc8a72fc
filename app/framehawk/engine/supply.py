"""Settles which models a run uses, and has them on this machine, before its first frame."""

import logging
from collections.abc import Callable

from framehawk.errors import ModelUnavailableError
from framehawk.project.finding import ONLY_IF_HERE
from framehawk.project.project import Project
from framehawk.project.specs import NetworkSpec

LOG = logging.getLogger("framehawk")


def supplied(
    project: Project,
    fetch: Callable[[NetworkSpec], object] | None = None,
    tell: Callable[[str], object] = LOG.warning,
) -> Project:
    """With stand-ins for the models of `--find` that cannot be had, of which it will `tell`.

    Raises `ModelUnavailableError` for a model that has none. With `fetch`, it also gets named models.
    """
    if not (project.find or fetch):
        return project
    from framehawk.detectors.neural import files

    project.check_find()
    asked, named = project, {spec.model_name for spec in project.named}
    here: set[str] = set()
    errors: dict[str, ModelUnavailableError] = {}
    while spec := next((each for each in project.networks if each.model not in here), None):
        if spec.model in errors:
            raise errors[spec.model]
        try:
            if spec.model in ONLY_IF_HERE and spec.model not in named and not files.is_here(spec):
                raise ModelUnavailableError
            (fetch or files.locate)(spec)
            here.add(spec.model)
        except ModelUnavailableError as error:
            errors[spec.model] = error
            project = project.doing_without([spec.model])
    if missing := [spec.model for spec in asked.networks if spec.model in errors]:
        stand_ins = [spec.model_name for spec in project.reported if spec not in asked.reported]
        news = f"Using {' and '.join(stand_ins)}, as {' and '.join(missing)} cannot be had."
        tell("\n".join([news, *(str(errors[name]) for name in missing)]))
    return project

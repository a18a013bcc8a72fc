"""The file behind `--model`: a bundled one, one of the catalogue or the hub, or the user's own."""

import os
from pathlib import Path

from framehawk.bundled import bundled
from framehawk.detectors.neural import detr, named
from framehawk.detectors.neural.downloads import Progress
from framehawk.detectors.neural.reading import CONFIGURATIONS, companions, read_model
from framehawk.errors import ModelError
from framehawk.project.catalogue import BUNDLED, CATALOGUE, HUB
from framehawk.project.specs import NetworkSpec

__all__ = ["Progress", "further_files", "is_here", "locate", "read_model"]


def locate(spec: NetworkSpec, int8: bool = False, progress: Progress | None = None) -> Path:
    """The ONNX file, downloaded if need be. With `int8`, the quantized copy of the bundled model.

    Raises `ModelUnavailableError` if it cannot be had. During a download, `progress` is called on this
    thread ten times a second, in place of a bar on stderr. What it raises cancels, and is passed on.
    """
    if spec.model.startswith(HUB):
        from framehawk.detectors.neural.repositories import Repository

        return Path(*Repository.parse(spec.model).obtain(spec, progress))
    if not (entry := CATALOGUE.get(spec.model)):
        return Path(os.path.expanduser(spec.model))  # noqa: PTH111 (Path raises on unknown users)
    if entry.origin == BUNDLED:
        return bundled("models") / (entry.file.replace(".", "-int8.") if int8 else entry.file)
    if entry.name == detr.NAME:
        return detr.built(entry) or detr.build(entry, named.obtain(entry, spec, progress), progress)
    return named.obtain(entry, spec, progress)


def further_files(spec: NetworkSpec) -> list[Path]:
    """What can change a model's answers, besides a file that the spec names. Not for the catalogue's."""
    if not os.path.isfile(path := locate(spec)):  # noqa: PTH113
        return []
    others = companions(path)
    if spec.model.startswith(HUB):
        return [path, *others]
    # Any project's folder may have a config.json, so it counts only with the other.
    is_configured = set(CONFIGURATIONS) <= {each.name for each in others}
    return [each for each in others if is_configured or each.name not in CONFIGURATIONS]


def is_here(spec: NetworkSpec) -> bool:
    """Whether `locate` needs no download. It may yet refuse what is here, such as a damaged file."""
    try:
        if spec.model.startswith(HUB):
            from framehawk.detectors.neural.repositories import Repository

            return bool(Repository.parse(spec.model).present(spec))
        if not (entry := CATALOGUE.get(spec.model)) or entry.origin == BUNDLED:
            return True
        return bool((entry.name == detr.NAME and detr.built(entry)) or named.present(entry, spec))
    except ModelError:
        return True

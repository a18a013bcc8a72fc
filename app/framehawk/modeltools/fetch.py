"""Fills a folder that `--models-dir` can name on a machine without a network."""

import os
import shutil
from pathlib import Path

from framehawk.claims import companion, explained, locked
from framehawk.detectors.neural import named
from framehawk.detectors.neural.files import locate
from framehawk.detectors.neural.reading import companions
from framehawk.detectors.neural.repositories import Repository
from framehawk.errors import ModelError, UsageError
from framehawk.project.catalogue import BUNDLED, CATALOGUE, HUB
from framehawk.project.specs import NetworkSpec


def check_name(model: str) -> None:
    if model.startswith(HUB):
        Repository.parse(model)
    elif model not in CATALOGUE:
        raise UsageError(
            f"There is no model {model!r}. Give {HUB}OWNER/NAME or one of {', '.join(CATALOGUE)}; "
            "-o names the folder."
        )


def copy_model(spec: NetworkSpec, folder: Path) -> Path:
    """The makers' own files, so that the other machine can check them too. Returns the model's."""
    if spec.model.startswith(HUB):
        repository = Repository.parse(spec.model)
        root, file = repository.obtain(spec, None)
        root = root.absolute()
        for source in (*companions(root / file), root / file):  # the model last, as it marks a whole copy
            if source.is_relative_to(root):
                _copy(source, folder / repository.name / source.relative_to(root))
        return folder / repository.name / file
    entry = CATALOGUE[spec.model]
    if entry.origin == BUNDLED:
        return locate(spec)
    target = folder / entry.file
    if not (os.path.isfile(target) and named.digest(target) == entry.sha256):  # noqa: PTH113
        _copy(named.obtain(entry, spec, None), target)
    return target


def _copy(source: Path, target: Path) -> None:
    with locked(target), explained(target):
        if os.path.lexists(target):
            if named.digest(target) != named.digest(source):
                raise ModelError(f"{target} is another file than the makers'. Move it away, and fetch again.")
            return
        draft = companion(target, ".part")
        try:
            shutil.copyfile(source, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)

"""Refuses, before any work, the outputs that would destroy something."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from framehawk import claims
from framehawk.outputs import Output
from framehawk.outputs.dataset_folder import check_replaceable, files_of
from framehawk.outputs.formats import DATASET
from framehawk.outputs.names import Target
from framehawk.outputs.sequence import check_own, matching
from framehawk.sources.references import files_behind

Existing = dict[Path, list[Path]]


def existing_files(targets: Iterable[Target]) -> Existing:
    """For each target's path, the files that are in its way."""
    distinct = set(targets)
    numbered = matching(target.path for target in distinct if target.is_numbered)
    single = (target.path for target in distinct if not target.is_numbered)
    datasets = {target.path: files_of(target.path) for target in distinct if target.kind is DATASET}
    return numbered | {path: [path] if claims.would_replace(path) else [] for path in single} | datasets


def check_free(outputs: Sequence[Output], existing: Existing, inputs: Iterable[str]) -> None:
    """`inputs` are the names of sources and models."""
    paths = [path for each in outputs for path in (each.target.path, *existing[each.target.path])]
    claims.protect(files_behind(inputs), paths)
    for target, force in {each[:2] for each in outputs if each.target.kind is DATASET}:
        check_replaceable(target.path, force)
    for target, force, adopted, continues in outputs:
        if target.is_numbered and not continues and (pictures := existing[target.path]):
            check_own(target.path, sorted(set(pictures).difference(adopted)))
            if not force:
                raise claims.exists(pictures[0])
        claims.check(target.path, force or continues)

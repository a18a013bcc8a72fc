"""Saves a person's edits into an analysis that is on disk."""

from pathlib import Path

from framehawk.analysis.review.edits import Edits
from framehawk.claims import locked
from framehawk.errors import OutputError
from framehawk.store.database import Store
from framehawk.store.description import Description


def save_edits(path: Path, description: Description, before: Edits, after: Edits) -> None:
    """All of the change or nothing. `description` is the file's, as it was when `before` was read."""
    with locked(path), Store.open(path) as store:
        if not store.description.is_of_same_video(description):
            raise OutputError(f"{path} is now the analysis of another video.")
        store.change_edits(before, after)
        store.commit_rows()

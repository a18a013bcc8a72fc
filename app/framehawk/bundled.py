"""Finds the cascades, models and demo clips that ship with the package."""

from importlib import resources
from pathlib import Path
from typing import Literal


def bundled(folder: Literal["cascades", "models", "assets"]) -> Path:
    """The installed copy of one of the repository's data folders."""
    return Path(str(resources.files("framehawk_data") / folder))

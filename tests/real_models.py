"""Real networks, which the project does not ship. A test that lacks its file skips."""

import os
from pathlib import Path

import pytest


def real_model(name):
    """From the folder in FRAMEHAWK_MODELS, or from `users` beside it."""
    for folder in filter(None, os.environ.get("FRAMEHAWK_MODELS", "").split(os.pathsep)):
        for path in (Path(folder, name), Path(folder).parent / "users" / name):
            if path.is_file():
                return path
    return pytest.skip(f"{name} is neither in FRAMEHAWK_MODELS nor in a folder `users` beside it")

"""Real-time object detection on video, on the CPU and the GPU."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from framehawk.analysis.tracker import Tracker as Tracker
    from framehawk.classifier import CascadeClassifier as CascadeClassifier
    from framehawk.detections import Detections as Detections
    from framehawk.engine.detector import Detector as Detector
    from framehawk.errors import FramehawkError as FramehawkError
    from framehawk.project.project import Project as Project

# These libraries report to their makers unless told otherwise before they are imported.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1", HF_XET_TELEMETRY_ENABLED="0")

# Each name is imported at its first use, so that importing the package loads nothing heavy.
_HOMES = {
    "CascadeClassifier": "classifier",
    "Detections": "detections",
    "Detector": "engine.detector",
    "FramehawkError": "errors",
    "Project": "project.project",
    "Tracker": "analysis.tracker",
    "blur": "preprocess.arrays",
    "export": "modeltools.export",
    "resize": "preprocess.arrays",
    "run": "jobs.run",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'framehawk' has no attribute {name!r}")
    return getattr(import_module(f"framehawk.{_HOMES[name]}"), name)

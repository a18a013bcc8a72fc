"""`framehawk.Detector`."""

import threading
from collections.abc import Iterable
from typing import Any

from framehawk.detections import Detections
from framehawk.engine.engine import Engine
from framehawk.engine.supply import supplied
from framehawk.errors import UsageError
from framehawk.frame import Frame
from framehawk.project.options import flag_of
from framehawk.project.project import OPTIONS, Project
from framehawk.project.sections import SECTION_OF
from framehawk.project.specs import passes_of
from framehawk.sources.arrays import as_picture, as_pictures
from framehawk.view import spin_of

BATCH_FRAMES = 16
BATCH_PIXELS = 2**25


class Detector:
    """Loaded models on one device: images of any size in, `Detections` out.

    It takes the detection keywords of `framehawk.run`, or a `Project`. An image is a NumPy or CuPy
    array of uint8 or uint16: grey, BGR or BGRA. Several threads may share a detector; they take turns.
    """

    def __init__(self, project: Project | None = None, /, **options: Any) -> None:
        if project is not None and not isinstance(project, Project):
            raise UsageError(
                f"Detector takes keywords, such as cascade={project!r} or model={project!r}, or a Project."
            )
        for name in options.keys() & OPTIONS.keys() - {"detector", "device", "batch"}:
            if SECTION_OF[name] != "detection" or name == "skip_still":
                raise UsageError(
                    f"A Detector only detects, so it has no {name}= ({flag_of(name)}). "
                    "Use framehawk.run, which takes arrays too, or framehawk.Tracker."
                )
        typed = Project.of(**options)
        project = (project or Project()).overridden(typed).checked().without_idle(refuse=typed)
        self._passes = passes_of(supplied(project).reported)
        self._batch = project.run.given.get("batch")
        self._images = 0
        self._lock = threading.Lock()
        self._engine = Engine(project.run.device)
        self._device = self._engine.device
        self._class_names = self._engine.load(self._passes)

    @property
    def device(self) -> str:
        """The one that does the work: never `auto`, and `cpu` while OpenCV stands in for its choice."""
        return self._device

    @property
    def class_names(self) -> tuple[str, ...]:
        """What `class_id` indexes."""
        first, *others = self._class_names
        return first + tuple(dict.fromkeys(name for names in others for name in names if name not in first))

    def __call__(self, image: Any) -> Detections:
        frame = Frame("", 0, 0.0, as_picture(image))
        with self._lock:
            return self._detect([frame], self._next_spins(1))[0]

    def batch(self, images: Iterable[Any]) -> list[Detections]:
        """For each image. Those of one size go through the device together."""
        frames = [Frame("", 0, 0.0, picture) for picture in as_pictures(images)]
        by_size: dict[tuple[int, int], list[int]] = {}
        for place, frame in enumerate(frames):
            by_size.setdefault(frame.picture.size_wh, []).append(place)
        found: dict[int, Detections] = {}
        with self._lock:
            spins = self._next_spins(len(frames))
            for (width, height), places in by_size.items():
                length = self._batch or max(min(BATCH_PIXELS // (width * height), BATCH_FRAMES), 1)
                for first in range(0, len(places), length):
                    part = places[first : first + length]
                    each = self._detect([frames[place] for place in part], [spins[place] for place in part])
                    found |= zip(part, each, strict=True)
        return [found[place] for place in range(len(frames))]

    def _detect(self, frames: list[Frame], spins: list[float]) -> list[Detections]:
        results = self._engine.process(frames, self._passes, spins)
        self._device = results[0].device
        return [result.detections for result in results]

    def _next_spins(self, count: int) -> list[float]:
        first, self._images = self._images, self._images + count
        return [spin_of(self._passes, done) for done in range(first, self._images)]

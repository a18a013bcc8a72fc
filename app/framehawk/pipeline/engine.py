"""Takes frames to results on one device."""

from collections.abc import Sequence
from dataclasses import replace
from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from framehawk.detections import Detections
from framehawk.detectors import REGISTRY, Detector
from framehawk.detectors.angles import strongest_of_each
from framehawk.detectors.limits import with_stretched_limits
from framehawk.devices import open_device
from framehawk.frame import Frame, Picture
from framehawk.preprocess.frames import preprocessor_for
from framehawk.result import Result, Timings
from framehawk.settings import Settings
from framehawk.view import View

NEARLY_ALL = 0.98
DIM_RANGE = 32  # grey levels
DIM_SAMPLE_STEP = 16


class Engine:
    """Settings may differ from call to call; their `device` is not looked at.

    Models load and kernels compile when first needed, so the first call with new settings can
    take seconds. An engine serves one thread at a time; several engines can run side by side.
    """

    def __init__(self, device: str) -> None:
        self._device = open_device(device)
        self._detectors: dict[str, tuple[object, Detector]] = {}
        self._preprocessors = {colour: preprocessor_for(self._device, colour) for colour in (False, True)}

    @property
    def device(self) -> str:
        return self._device.name

    def load(self, settings: Settings) -> Detector:
        """Read the model now, so that a bad file is reported before any frame is."""
        name = settings.detector_name
        identity = [getattr(settings, option) for option in REGISTRY[name].loaded_with]
        if name not in self._detectors or self._detectors[name][0] != identity:
            with self._device.active():
                self._detectors[name] = identity, REGISTRY[name].create(settings, self._device)
        return self._detectors[name][1]

    def process(self, frame: Frame, settings: Settings, spin: float = 0.0, keep_seen: bool = False) -> Result:
        """`spin` is the angle that spinning has reached, in degrees."""
        return self.process_batch([frame], settings, [spin], keep_seen)[0]

    def process_batch(
        self, frames: Sequence[Frame], settings: Settings, spins: Sequence[float], keep_seen: bool = False
    ) -> list[Result]:
        """Several frames of one size in one pass."""
        detector = self.load(settings)
        preprocess = self._preprocessors[REGISTRY[settings.detector_name].needs_colour]
        pictures = [frame.picture for frame in frames]
        views = [
            View.of(picture.size_wh, settings, spin, picture.pixel_aspect)
            for picture, spin in zip(pictures, spins, strict=True)
        ]
        angles = len(views[0].angles)
        with self._device.active():
            started = perf_counter()
            images = preprocess(pictures, views, settings)
            self._device.wait()
            prepared = perf_counter()
            found = detector.detect(images, with_stretched_limits(settings, views[0]))
            timings = Timings(
                0.0, (prepared - started) / len(frames), (perf_counter() - prepared) / len(frames)
            )
            results = []
            for index, (frame, view) in enumerate(zip(frames, views, strict=True)):
                own = slice(index * angles, (index + 1) * angles)
                detections = in_source(found.per_image[own], view, settings)
                too_flat = not detections and (
                    sum(found.flat_shares[own]) >= NEARLY_ALL * angles
                    or (not settings.normalize and _is_dim(frame.picture))
                )
                seen = _as_image(self._device.download(images[own.start])) if keep_seen else None
                results.append(Result(frame, detections, self.device, timings, view, too_flat, seen))
        return results


def in_source(per_angle: list[Detections], view: View, settings: Settings) -> Detections:
    """One frame's result, from the detections in each of its images."""
    if settings.angles:
        found = Detections.joined(
            [
                replace(view.to_source(part, index), angle=np.full(len(part), view.angles[index], np.float32))
                for index, part in enumerate(per_angle)
                if part or index == 0
            ]
        )
        if settings.filter:
            found = strongest_of_each(found)
    else:
        found = view.to_source(per_angle[0])
    if view.is_turned and found:  # what is centred in the black fill is the fill's edge, not an object
        centres = found.corners.mean(axis=1)
        found = found[np.minimum(centres, view.source_wh - centres).min(axis=1) >= 0]
    if settings.largest and found:
        found = found[[int(found.areas.argmax())]]
    return found


def _is_dim(picture: Picture) -> bool:
    return bool(np.ptp(picture.brightness().pixels[::DIM_SAMPLE_STEP, ::DIM_SAMPLE_STEP]) < DIM_RANGE)


def _as_image(planes: NDArray[Any]) -> NDArray[np.uint8]:
    return planes if planes.ndim == 2 else np.dstack(list(planes[::-1]))

"""Runs the passes over frames, on one device."""

from collections.abc import Callable, Sequence
from functools import partial
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from framehawk.analysis.covers.cuts import thumbnail_of
from framehawk.detections import Detections
from framehawk.detectors import Model
from framehawk.detectors.angles import in_source
from framehawk.detectors.limits import with_stretched_limits
from framehawk.devices import open_device
from framehawk.devices.base import Array
from framehawk.engine.models import FIRST_LAYOUT, BufferLayout, Models
from framehawk.frame import Frame, Picture
from framehawk.preprocess.frames import preprocessor_for
from framehawk.preprocess.uploads import Uploads
from framehawk.project.specs import DetectorSpec, HidingPass, Passes
from framehawk.project.specs.base import PreprocessOptions
from framehawk.record import Record, Timings, reported, selection
from framehawk.result import Result, Seen
from framehawk.view import View, view_of

NEARLY_ALL = 0.98
DIM_RANGE = 32  # grey levels
DIM_SAMPLE_STEP = 16


class _Step(NamedTuple):
    spec: DetectorSpec
    sought: DetectorSpec  # with the classes that may rule out its own
    model: Model
    images: int  # the first pass that sees the same ones
    preprocess: Callable[..., Array]


class _Search(NamedTuple):
    """What one pass made of one frame."""

    detections: Detections
    is_capped: bool
    is_flat: bool
    by_opencv: bool


class Engine:
    """Passes may differ from call to call.

    Models load and kernels compile when first needed, so the first call with new passes can take
    seconds. An engine serves one thread at a time; several engines can run side by side.
    """

    def __init__(self, device: str) -> None:
        self._device = open_device(device)
        self._models = Models(self._device)
        self._uploads = Uploads(self._device)
        self._preprocessors: dict[tuple[int, bool, BufferLayout], Callable[..., Array]] = {}
        self._passes: Passes = ()
        self._planned: dict[BufferLayout, list[_Step]] = {}  # for those passes
        self._steps: list[_Step] = []

    @property
    def device(self) -> str:
        return self._device.name

    def load(self, passes: Passes, layout: BufferLayout = FIRST_LAYOUT) -> list[tuple[str, ...]]:
        """Read the models now, so that a bad file is reported before any frame is. Gives their classes."""
        if passes != self._passes:
            self._passes, self._planned = passes, {}
        if layout not in self._planned:
            specs = [each.search for each in passes]
            with self._device.active():
                models = self._models.for_specs(specs, layout)
            images = [
                (spec.needs_colour, [getattr(spec, name) for name in PreprocessOptions.declared])
                for spec in specs
            ]
            settled = [spec.settled(model.defaults) for spec, model in zip(specs, models, strict=True)]
            is_planar = self.device == "cpu" and all(getattr(each, "takes_planar", False) for each in models)
            self._planned[layout] = [
                _Step(
                    spec,
                    spec.with_rivals(),
                    model,
                    first,
                    self._preprocessor(first, spec.needs_colour, layout, is_planar),
                )
                for spec, model, first in zip(settled, models, map(images.index, images), strict=True)
            ]
        self._steps = self._planned[layout]
        return [step.model.class_names for step in self._steps]

    def prepare(self, picture: Picture, passes: Passes, count: int) -> None:
        """From any thread, while it works with these passes: compile for so many pictures of that size."""
        for step in self._steps if passes == self._passes else ():
            if prepare := getattr(step.model, "prepare", None):
                view = view_of(picture, passes, step.spec, 0.0)
                prepare(count * len(view.angles), view.output_wh, step.sought)

    def process(
        self,
        frames: Sequence[Frame],
        passes: Passes,
        spins: Sequence[float] | None = None,
        keep_seen: bool = False,
        decode_seconds: float = 0.0,
        layout: BufferLayout = FIRST_LAYOUT,
    ) -> list[Result]:
        """Frames of one size, in one batch. `spins` are the angles that spinning has reached.

        Each `layout` has its own buffers, for batches whose size or length goes back and forth.
        """
        self.load(passes, layout)
        spins = spins or [0.0] * len(frames)
        pictures = [frame.picture for frame in frames]
        pictures[0].join(pictures)
        prepared: dict[int, tuple[Array, list[View]]] = {}
        searches, preprocessing = [], 0.0
        seen: list[Seen | None] = [None] * len(frames)
        with self._device.active():
            started = perf_counter()
            try:
                for spec, sought, model, first, preprocess in self._steps:
                    if first not in prepared:
                        begun = perf_counter()
                        views = [
                            view_of(each, passes, spec, spin)
                            for each, spin in zip(pictures, spins, strict=True)
                        ]
                        prepared[first] = preprocess(pictures, views, spec), views
                        if not pictures[0].yuv420_on_gpu():  # only for the figures, and it costs a turn
                            self._device.wait()
                        preprocessing += perf_counter() - begun
                    found = _searched(model, sought, *prepared[first])
                    searches.append(found if sought == spec else [_narrowed(each, spec) for each in found])
            finally:
                self._uploads.forget()
            detecting = perf_counter() - started - preprocessing
            if keep_seen:
                images, views = prepared[0]
                seen = [
                    Seen(_as_image(self._device.download(images[index * len(view.angles)])), view)
                    for index, view in enumerate(views)
                ]
            timings = Timings(decode_seconds, preprocessing / len(frames), detecting / len(frames))
            return [
                Result(frame, self._record(frame, passes, own, spin, timings), image)
                for frame, own, spin, image in zip(
                    frames, zip(*searches, strict=True), spins, seen, strict=True
                )
            ]

    def _preprocessor(
        self, position: int, colour: bool, layout: BufferLayout, is_planar: bool
    ) -> Callable[..., Array]:
        if (key := (position, colour, layout)) not in self._preprocessors:
            self._preprocessors[key] = preprocessor_for(self._device, colour, self._uploads)
        if not is_planar:
            return self._preprocessors[key]
        from framehawk.preprocess.planar import planar_or

        return partial(planar_or, self._preprocessors[key])

    def _record(
        self, frame: Frame, passes: Passes, searches: Sequence[_Search], spin: float, timings: Timings
    ) -> Record:
        found, capped, flat, by_opencv = zip(*searches, strict=True)
        if passes[0].is_followed:
            from framehawk.analysis.tracking.appearance import with_appearance

            reporting = sum(each.is_followed for each in passes)
            found = with_appearance(found[:reporting], frame.picture) + found[reporting:]
        detections = reported(passes, found)
        too_flat = not detections and (flat[0] or (not passes[0].search.normalize and _is_dim(frame.picture)))
        return Record(
            frame.source,
            frame.index,
            frame.time,
            frame.picture.size_wh,
            found,
            capped,
            detections,
            "cpu" if all(by_opencv) else self._device.name,
            spin,
            too_flat,
            timings,
            tuple(step.model.defaults for step in self._steps),
            thumbnail=thumbnail_of(frame.picture) if isinstance(passes[0], HidingPass) else None,
            by_opencv=any(by_opencv),
        )


def _searched(model: Model, spec: DetectorSpec, images: Array, views: list[View]) -> list[_Search]:
    found = model.detect(images, with_stretched_limits(spec, views[0]))
    angles, capped = len(views[0].angles), found.are_capped(spec.most_detections)
    searches = []
    for index, view in enumerate(views):
        own = slice(index * angles, (index + 1) * angles)
        searches.append(
            _Search(
                in_source(found.per_image[own], view, spec),
                any(capped[own]),
                sum(found.flat_shares[own]) >= NEARLY_ALL * angles,
                found.by_opencv,
            )
        )
    return searches


def _narrowed(search: _Search, spec: DetectorSpec) -> _Search:
    """Without the classes that were sought only as rivals."""
    found, most = search.detections[selection(search.detections, spec)], spec.most_detections
    is_capped = search.is_capped or (most is not None and len(found) >= most)
    return search._replace(detections=found[:most], is_capped=is_capped)


def _is_dim(picture: Picture) -> bool:
    if picture.yuv420_on_gpu():
        samples = picture.thinned(DIM_SAMPLE_STEP)[0]
    else:
        pixels = picture.brightness().pixels if picture.on_gpu is None else picture.on_gpu
        samples = pixels[::DIM_SAMPLE_STEP, ::DIM_SAMPLE_STEP]
    return int(samples.max() - samples.min()) < DIM_RANGE


def _as_image(planes: NDArray[Any]) -> NDArray[np.uint8]:
    return planes if planes.ndim == 2 else np.dstack(list(planes[::-1]))

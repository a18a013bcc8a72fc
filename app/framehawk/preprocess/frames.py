"""Takes pictures to the images that a detector sees: grey, normalize, rotate, resize, blur."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from framehawk.devices.base import Array, Device, Mirrored
from framehawk.frame import FULL_FROM_LIMITED, Picture
from framehawk.preprocess.chain import Chain
from framehawk.preprocess.tables import colour_matrix, contrast_levels, turn_matrices
from framehawk.preprocess.uploads import Inbox, Uploads
from framehawk.project.specs.base import PreprocessOptions
from framehawk.view import View


class _Upload(NamedTuple):
    """What goes to the device for one picture: grey, BGR, or Y, U, V and their colour matrix."""

    arrays: tuple[NDArray[Any], ...]
    levels: NDArray[np.uint8] | None = None


def _upload_of(picture: Picture, options: PreprocessOptions, colour: bool, device: Device) -> _Upload:
    if (pixels := picture.on_gpu) is not None and device.name == "gpu":
        return _Upload((pixels[..., None].repeat(3, axis=2) if colour and pixels.ndim == 2 else pixels,))
    planes = picture.yuv420_on_gpu() if device.name == "gpu" else None
    if colour and (planes := planes or picture.yuv420()):
        return _Upload((planes.y, planes.u, planes.v, colour_matrix(planes.full_range, planes.red_blue)))
    if colour:
        return _Upload((picture.bgr(),))
    if options.grey == "opencv":
        return _Upload((picture.opencv_bgr(),))
    if planes:
        return _Upload((planes.y,), None if planes.full_range else FULL_FROM_LIMITED)
    pixels, levels = picture.brightness(deep=options.normalize is not None)
    return _Upload((pixels,), levels)


def preprocessor_for(
    device: Device, colour: bool = False, uploads: Uploads | None = None
) -> Callable[..., Array]:
    """A `Preprocessor`, or for grey on `opencv-cuda` its counterpart there."""
    if device.name == "opencv-cuda" and not colour:
        from framehawk.preprocess.opencv_cuda import preprocess

        return preprocess
    return Preprocessor(device, colour, uploads)


class Preprocessor:
    """Keeps its buffers until the size, format or options change. For one thread at a time."""

    def __init__(self, device: Device, colour: bool, uploads: Uploads | None = None) -> None:
        """Whoever passes `uploads`, to share them, also makes them forget each batch."""
        self._device = device
        self._uploads, self._shares_uploads = uploads or Uploads(device), uploads is not None
        self._colour = colour
        self._layout: object = None
        self._program: _Program | None = None

    def __call__(
        self, pictures: Sequence[Picture], views: Sequence[View], options: PreprocessOptions
    ) -> Array:
        """One image for each angle of each picture, which must all have one size and pixel shape.

        The result is uint8 on the device, (images, height, width) or, for colour,
        (images, 3, height, width) in RGB order. The next call overwrites it.
        """
        uploads = [_upload_of(picture, options, self._colour, self._device) for picture in pictures]
        view = views[0]
        turns = options.spin or any(each.is_turned for each in views)
        formats = [
            [(array.shape, array.dtype) for array in each.arrays] + [each.levels is None] for each in uploads
        ]
        layout = (
            formats,
            turns,
            len(view.angles),
            view.canvas_wh,
            view.output_wh,
            options.normalize,
            options.resize,
            options.blur,
        )
        if self._program is None or layout != self._layout:
            self._program = None  # frees the old buffers first
            self._program = _Program(self._device, self._uploads, uploads, view, turns, options, self._colour)
            self._layout = layout
        if not self._shares_uploads:
            self._uploads.forget()
        return self._program.run(uploads, views)


class _Program:
    def __init__(
        self,
        device: Device,
        shared: Uploads,
        uploads: list[_Upload],
        view: View,
        turns: bool,
        options: PreprocessOptions,
        colour: bool,
    ) -> None:
        self._device = device
        self._send = shared.send
        self._normalize = options.normalize
        channels = 3 if colour else 1
        chain = Chain(device)
        self._inboxes = [
            [shared.inbox(picture, plane, array) for plane, array in enumerate(each.arrays)]
            for picture, each in enumerate(uploads)
        ]
        batch_shape = (len(uploads) * channels, *view.source_wh[::-1])
        is_direct = colour and not options.normalize  # a conversion can then write to the batch itself
        batch = device.empty(batch_shape, np.uint8) if is_direct else None
        sources = [
            _to_planes(
                chain, inboxes, view, channels, None if batch is None else batch[3 * index : 3 * index + 3]
            )
            for index, inboxes in enumerate(self._inboxes)
        ]

        self._histograms = []
        if options.normalize:
            for source in sources:
                counts = device.empty((_level_count(source),), np.int32)
                self._histograms.append(chain.add(chain.kernels.histogram, source, counts))
            self._measure = chain.finish()

        self._levels: list[Mirrored] = []
        planes = sources[0] if batch is None else batch
        if not is_direct and (options.normalize or uploads[0].levels is not None or len(uploads) > 1):
            planes = device.empty(batch_shape, np.uint8)
            for index, source in enumerate(sources):
                self._levels.append(chain.inbox((_level_count(source),), np.uint8))
                out = planes[index * channels : (index + 1) * channels]
                chain.add(chain.kernels.map_levels, source, self._levels[-1].device, out)

        self._matrices = chain.inbox((len(uploads) * len(view.angles), 6), np.int64) if turns else None
        if self._matrices:
            canvas = device.empty((len(planes) * len(view.angles), *view.canvas_wh[::-1]), np.uint8)
            planes = chain.add(
                chain.kernels.turn, planes, self._matrices.device, channels, len(view.angles), canvas
            )
        if view.output_wh != planes.shape[:0:-1]:
            planes = chain.resize(planes, view.output_wh, options.resize)
        if options.blur:
            planes = chain.blur(planes, options.blur)
        self._produce = chain.finish()
        self._images = planes.reshape(-1, 3, *planes.shape[1:]) if colour else planes

    def run(self, uploads: list[_Upload], views: Sequence[View]) -> Array:
        for upload, inboxes in zip(uploads, self._inboxes, strict=True):
            for array, inbox in zip(upload.arrays, inboxes, strict=True):
                self._send(array, inbox)
        self._device.flush()
        if self._normalize:
            self._measure()
        for index, table in enumerate(self._levels):
            levels: Any = uploads[index].levels
            if levels is None:
                levels = np.arange(len(table.host))
            if self._normalize:
                histogram = self._device.download(self._histograms[index])
                levels = contrast_levels(np.bincount(levels, histogram, len(levels)), self._normalize)[levels]
            table.host[:] = levels
        if self._matrices:
            self._matrices.host[:] = np.concatenate([turn_matrices(view) for view in views])
        self._produce()
        return self._images


def _to_planes(chain: Chain, inboxes: list[Inbox], view: View, channels: int, out: Array | None) -> Array:
    arrays = [inbox.buffer.device for inbox in inboxes]
    if len(arrays) > 1:
        convert = chain.kernels.split_yuv
    elif arrays[0].ndim == 3:
        convert = chain.kernels.grey if channels == 1 else chain.kernels.split_bgr
    else:
        return arrays[0].reshape(1, *arrays[0].shape)
    if out is None:
        out = chain.device.empty((channels, *view.source_wh[::-1]), np.uint8)
    return chain.add(convert, *arrays, out)


def _level_count(planes: Array) -> int:
    return int(np.iinfo(planes.dtype).max) + 1

"""A caller's own frames: NumPy or CuPy arrays."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from framehawk.errors import UsageError
from framehawk.frame import ArrayPicture, Brightness, Frame, Picture
from framehawk.sources.base import Source
from framehawk.sources.limits import check_size

NAME = "arrays"
EXPECTED = "a NumPy or CuPy array of uint8, of shape (height, width, 3) in BGR order or (height, width)"
CAPTURE = (
    "A cv2.VideoCapture is not an image or a source. Give the file's name or the camera's number to "
    "framehawk.run, or pass the frames that its read() returns."
)
ADVICE = {  # by the package that a value's type comes from
    "PIL": "Convert it with numpy.asarray(image.convert('RGB'))[..., ::-1].",
    "torch": "Convert it with tensor.numpy(), or on a GPU with cupy.from_dlpack(tensor).",
    "pathlib": "Read the file with cv2.imread, or give its name to framehawk.run.",
    "str": "Read the file with cv2.imread, or give its name to framehawk.run.",
    "NoneType": "cv2.imread and VideoCapture.read give None when they cannot read.",
    "tuple": "Of what VideoCapture.read returns, pass the second part.",
    "list": "For several images, use Detector.batch.",
}


class GpuPicture(Picture):
    """A CuPy array of uint8, which comes to the host only if something asks for it there."""

    def __init__(self, array: Any) -> None:
        self.on_gpu = array if array.ndim == 2 else array[..., 0] if array.shape[2] == 1 else array[..., :3]
        self._size_wh = array.shape[1], array.shape[0]

    @cached_property
    def _on_host(self) -> ArrayPicture:
        return ArrayPicture(self.on_gpu.get())

    @property
    def size_wh(self) -> tuple[int, int]:
        return self._size_wh

    def bgr(self) -> NDArray[np.uint8]:
        return self._on_host.bgr()

    def brightness(self, deep: bool = False) -> Brightness:
        return self._on_host.brightness(deep)


class Arrays(Source):
    """An iterator is asked for each frame only when its turn has come, on the caller's own thread."""

    def __init__(self, images: Iterable[Any], fps: float) -> None:
        super().__init__(NAME)
        self._pictures, self._rate = as_pictures(images), fps
        self.fps, self.is_on_demand = fps, not _is_at_hand(images)
        if _is_at_hand(images):
            self.frame_count = len(images)  # type: ignore[arg-type]
            self.duration = self.frame_count / fps

    def frames(self, start: int = 0) -> Iterator[Frame]:
        for index, picture in enumerate(self._pictures):
            self.first_wh = self.first_wh or picture.size_wh
            if index >= start:
                yield Frame(self.name, index, index / self._rate, picture)

    def close(self) -> None:
        pass


def is_array(value: Any) -> bool:
    return isinstance(value, np.ndarray) or type(value).__module__.partition(".")[0] == "cupy"


def check_several(images: Any) -> None:
    if type(images).__name__ == "VideoCapture":
        raise UsageError(CAPTURE)
    is_one = is_array(images) and (images.ndim < 3 or (images.ndim == 3 and images.shape[2] in (1, 3, 4)))
    if is_one or isinstance(images, str | bytes) or not isinstance(images, Iterable):
        given = "one image" if is_one else type(images).__name__
        raise UsageError(f"Expected several images, not {given}. Pass a list of arrays, such as [image].")


def as_pictures(images: Iterable[Any]) -> Iterator[Picture]:
    """What an iterator gives is copied, as it may fill one buffer again and again."""
    check_several(images)
    copy = not _is_at_hand(images)
    return (as_picture(image, copy) for image in images)


def as_picture(image: Any, copy: bool = False) -> Picture:
    """Raises `UsageError`, which says what to pass."""
    check_image(image)
    check_size("The image", image.shape[1], image.shape[0])
    if isinstance(image, np.ndarray):
        return ArrayPicture(np.array(image, order="C") if copy else np.asarray(image))
    if image.dtype != np.uint8:
        return ArrayPicture(image.get())
    from framehawk.devices.gpu import GpuDevice

    picture = GpuPicture(image.copy() if copy else image)
    GpuDevice.on_current_stream().wait()  # engines read it on streams of their own
    return picture


def _is_at_hand(images: Any) -> bool:
    return isinstance(images, list | tuple) or is_array(images)


def check_image(image: Any) -> None:
    if not is_array(image):
        kind = type(image)
        if kind.__name__ == "VideoCapture":
            raise UsageError(CAPTURE)
        advice = ADVICE.get(kind.__module__.partition(".")[0]) or ADVICE.get(kind.__name__, "")
        raise UsageError(f"An image must be {EXPECTED}, not {kind.__name__}. {advice}".strip())
    if image.dtype not in (np.uint8, np.uint16):
        scaling = "(image * 255) if it runs from 0 to 1, and " if image.dtype.kind in "fb" else ""
        raise UsageError(
            f"An image must be {EXPECTED}, not one of {image.dtype}. Use {scaling}.astype('uint8')."
        )
    if not image.size or not (image.ndim == 2 or (image.ndim == 3 and image.shape[2] in (1, 3, 4))):
        advice = ""
        if image.ndim == 4:
            advice = ADVICE["list"]
        elif image.ndim == 3 and image.shape[0] in (1, 3):
            advice = "Put the channels last, with image.transpose(1, 2, 0)."
        raise UsageError(f"An image must be {EXPECTED}, not one of shape {image.shape}. {advice}".strip())

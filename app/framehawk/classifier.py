"""A stand-in for `cv2.CascadeClassifier`."""

import os
import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from framehawk.detectors.cascade.finder import Finder, make_finder
from framehawk.detectors.cascade.stock import load_cascade
from framehawk.detectors.limits import Search
from framehawk.devices import open_device
from framehawk.errors import ModelError, UsageError
from framehawk.frame import ArrayPicture
from framehawk.preprocess.frames import preprocessor_for
from framehawk.settings import Settings
from framehawk.view import View

Size = Sequence[int] | None


class CascadeClassifier:
    """Takes OpenCV's arguments and returns its boxes, ordered from top to bottom.

    Where OpenCV leaves a classifier empty because its file is bad, this raises `ModelError`.
    One classifier may be called from several threads, which then take turns.
    """

    def __init__(self, filename: str | os.PathLike[str] | None = None, device: str = "auto") -> None:
        self._settings = Settings(device=device)
        self._device = open_device(device)
        self._preprocess = preprocessor_for(self._device)
        self._finder: Finder | None = None
        self._window_wh = (0, 0)
        self._lock = threading.Lock()
        if filename is not None:
            self.load(filename)

    @property
    def device(self) -> str:
        """The device that does the work: never `auto`."""
        return self._device.name

    def load(self, filename: str | os.PathLike[str]) -> bool:
        """Load a file, or a stock cascade by name."""
        cascade = load_cascade(os.fspath(filename))
        with self._lock, self._device.active():
            self._finder = make_finder(cascade, self._device)
            self._window_wh = cascade.window_wh
        return True

    def empty(self) -> bool:
        return self._finder is None

    def getOriginalWindowSize(self) -> tuple[int, int]:
        return self._window_wh

    def detectMultiScale(
        self,
        image: NDArray[np.uint8],
        scaleFactor: float = 1.1,
        minNeighbors: int = 3,
        flags: int = 0,
        minSize: Size = None,
        maxSize: Size = None,
    ) -> Any:
        """Rows of x, y, width and height, or like OpenCV an empty tuple. OpenCV ignores `flags` too."""
        return self.detectMultiScale2(image, scaleFactor, minNeighbors, flags, minSize, maxSize)[0]

    def detectMultiScale2(
        self,
        image: NDArray[np.uint8],
        scaleFactor: float = 1.1,
        minNeighbors: int = 3,
        flags: int = 0,
        minSize: Size = None,
        maxSize: Size = None,
    ) -> tuple[Any, Any]:
        """The boxes, and for each the number of windows that were merged into it."""
        if self._finder is None:
            raise ModelError("No cascade is loaded; pass a file to CascadeClassifier or to load.")
        if not isinstance(image, np.ndarray) or image.dtype != np.uint8:
            given = getattr(image, "dtype", type(image).__name__)
            raise UsageError(f"The image must be a NumPy array of uint8, not {given}.")
        if not scaleFactor > 1:
            raise UsageError(f"scaleFactor must be greater than 1, not {scaleFactor}.")
        picture = ArrayPicture(image)
        if image.size == 0:
            return (), ()
        search = Search(float(scaleFactor), _size(minSize), _size(maxSize))
        with self._lock, self._device.active():
            images = self._preprocess([picture], [View.unchanged(picture.size_wh)], self._settings)
            boxes, neighbours = self._finder.find(images, search, int(minNeighbors)).per_image[0]
        return (boxes, neighbours) if len(boxes) else ((), ())


def _size(size: Size) -> tuple[int, int]:
    return (0, 0) if size is None or len(size) == 0 else (int(size[0]), int(size[1]))

"""A stand-in for `cv2.CascadeClassifier`."""

import os
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from framehawk.claims import save
from framehawk.detectors.cascade.finder import Finder, TileFinder, make_finder
from framehawk.detectors.cascade.model import Cascade
from framehawk.detectors.cascade.reader import cascade_of, is_old_format
from framehawk.detectors.cascade.stock import load_cascade
from framehawk.detectors.cascade.writer import cascade_xml
from framehawk.detectors.limits import Search
from framehawk.detectors.storage import opened, opened_node
from framehawk.devices import open_device
from framehawk.devices.base import Array
from framehawk.errors import DeviceError, ModelError, UsageError
from framehawk.frame import ArrayPicture
from framehawk.preprocess.frames import preprocessor_for
from framehawk.project.sections import RunOptions
from framehawk.project.specs.base import PreprocessOptions
from framehawk.view import View

Size = Sequence[int] | None
HAAR, LBP = range(2)  # OpenCV's feature types
AS_IT_IS = PreprocessOptions()


class CascadeClassifier:
    """Takes OpenCV's arguments and returns its boxes, ordered from top to bottom.

    Where OpenCV leaves a classifier empty because its file is bad, this raises `ModelError`.
    One classifier may be called from several threads, which then take turns.
    """

    def __init__(self, filename: str | os.PathLike[str] | None = None, device: str = "auto") -> None:
        self._device = open_device(RunOptions(device=device).device)
        self._preprocess = preprocessor_for(self._device)
        self._finder: Finder | None = None
        self._cascade: Cascade | None = None
        self._by_opencv = False
        self._lock = threading.Lock()
        if filename is not None:
            self.load(filename)

    @property
    def device(self) -> str:
        """The device that does the work: never `auto`, and `cpu` while OpenCV stands in for its choice."""
        return "cpu" if self._by_opencv else self._device.name

    def load(self, filename: str | os.PathLike[str]) -> bool:
        """Load a file, or a stock cascade by name."""
        return self._use(load_cascade(os.fspath(filename)))

    def read(self, node: Any) -> bool:
        """Load a `cv2.FileNode`, such as a `cv2.FileStorage`'s first."""
        with opened_node(node, "cascade") as root:
            return self._use(cascade_of("the cascade", root))

    @staticmethod
    def convert(oldcascade: str | os.PathLike[str], newcascade: str | os.PathLike[str]) -> bool:
        """Write a `haartraining` file in the newer format, as XML. False if it already has that format."""
        with opened(Path(oldcascade), "cascade") as root:
            if not is_old_format(root):
                return False
            cascade = cascade_of(Path(oldcascade).name, root)
        save(Path(newcascade), cascade_xml(cascade).encode(), force=True)  # OpenCV replaces it too
        return True

    def _use(self, cascade: Cascade) -> bool:
        with self._lock, self._device.active():
            self._finder = make_finder(cascade, self._device)
            self._cascade = cascade
        return True

    def empty(self) -> bool:
        return self._finder is None

    def getOriginalWindowSize(self) -> tuple[int, int]:
        return self._cascade.window_wh if self._cascade else (0, 0)

    def getFeatureType(self) -> int:
        """0 for Haar, 1 for LBP."""
        return LBP if self._loaded()[0].is_lbp else HAAR

    def isOldFormatCascade(self) -> bool:
        """Always False, as in OpenCV, which converts an old file as it loads it."""
        self._loaded()
        return False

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
        with self._lock, self._device.active():
            _, finder = self._loaded()
            search = _search(scaleFactor, minSize, maxSize)
            if (images := self._grey(image)) is None:
                return (), ()
            [(boxes, neighbours)], _, self._by_opencv = finder.find(images, search, int(minNeighbors))
        return (boxes, neighbours) if len(boxes) else ((), ())

    def detectMultiScale3(
        self,
        image: NDArray[np.uint8],
        scaleFactor: float = 1.1,
        minNeighbors: int = 3,
        flags: int = 0,
        minSize: Size = None,
        maxSize: Size = None,
        outputRejectLevels: bool = False,
    ) -> tuple[Any, Any, Any]:
        """The boxes, and with `outputRejectLevels` each one's `rejectLevels` and `levelWeights`.

        These are the number of stages passed, which is all, and the best sum of the last stage's votes.
        """
        if not outputRejectLevels:
            return self.detectMultiScale(image, scaleFactor, minNeighbors, flags, minSize, maxSize), (), ()
        with self._lock, self._device.active():
            cascade, finder = self._loaded()
            if not isinstance(finder, TileFinder):
                raise DeviceError("cv2.cuda gives no level weights. Use the device gpu or cpu.")
            search = _search(scaleFactor, minSize, maxSize)
            if (images := self._grey(image)) is None:
                return (), (), ()
            on_host = self._device.download(images[0])
            boxes, weights = finder.find_weighted(images, on_host, search, int(minNeighbors))
        levels = np.full(len(boxes), len(cascade.stages), np.int32)
        return (boxes, levels, weights) if len(boxes) else ((), (), ())

    def _loaded(self) -> tuple[Cascade, Finder]:
        if self._cascade is None or self._finder is None:
            raise ModelError("No cascade is loaded; pass a file to CascadeClassifier or to load.")
        return self._cascade, self._finder

    def _grey(self, image: NDArray[np.uint8]) -> Array | None:
        """A stack of one grey image; None if the image has no pixels."""
        if not isinstance(image, np.ndarray) or image.dtype != np.uint8:
            given = getattr(image, "dtype", type(image).__name__)
            raise UsageError(f"The image must be a NumPy array of uint8, not {given}.")
        picture = ArrayPicture(image)
        if image.size == 0:
            return None
        if image.ndim == 2 and self._device.name == "gpu":
            return image[None]  # the scan uploads it, and starts on the first rows
        return self._preprocess([picture], [View.unchanged(picture.size_wh)], AS_IT_IS)


def _search(scale_factor: float, min_size: Size, max_size: Size) -> Search:
    if not scale_factor > 1:
        raise UsageError(f"scaleFactor must be greater than 1, not {scale_factor}.")
    return Search(float(scale_factor), _size(min_size), _size(max_size))


def _size(size: Size) -> tuple[int, int]:
    return (0, 0) if size is None or len(size) == 0 else (int(size[0]), int(size[1]))

"""A HOG detector's geometry and SVM: OpenCV's two people detectors, or a saved `HOGDescriptor`."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from framehawk.detectors.storage import Malformed, entry, items, opened, real, whole

Size = tuple[int, int]

MAX_WINDOW = 1024
MAX_BINS = 64


@dataclass(frozen=True, eq=False)
class HogModel:
    label: str
    svm: NDArray[np.float32]  # in OpenCV's order, with the bias last
    window_wh: Size = (64, 128)
    block_wh: Size = (16, 16)
    block_stride: Size = (8, 8)
    cell_wh: Size = (8, 8)
    bins: int = 9
    sigma: float = 4.0
    clip: float = 0.2
    gamma: bool = True
    signed: bool = False
    max_levels: int = 64

    @property
    def cells(self) -> Size:
        """Across and down a block."""
        return self.block_wh[0] // self.cell_wh[0], self.block_wh[1] // self.cell_wh[1]

    @property
    def blocks(self) -> Size:
        """Across and down the window."""
        across, down = (
            (self.window_wh[axis] - self.block_wh[axis]) // self.block_stride[axis] + 1 for axis in (0, 1)
        )
        return across, down

    @property
    def block_length(self) -> int:
        return math.prod(self.cells) * self.bins

    def descriptor(self) -> Any:
        """The same detector as a `cv2.HOGDescriptor`."""
        geometry = self.window_wh, self.block_wh, self.block_stride, self.cell_wh, self.bins
        hog = cv2.HOGDescriptor(
            *geometry, 1, self.sigma, 0, self.clip, self.gamma, self.max_levels, self.signed
        )
        hog.setSVMDetector(self.svm)
        return hog


def load_model(name: str) -> HogModel:
    if name == "default":
        return HogModel("person", np.array(cv2.HOGDescriptor.getDefaultPeopleDetector(), np.float32).ravel())
    if name == "daimler":
        svm = np.array(cv2.HOGDescriptor.getDaimlerPeopleDetector(), np.float32).ravel()
        return HogModel("person", svm, window_wh=(48, 96))
    path = Path(name).expanduser()
    with opened(path, "HOGDescriptor file") as root:
        return _read(path.stem, root)


def _read(label: str, root: dict[str, Any]) -> HogModel:
    window, block, stride, cell = (
        _size(root, name) for name in ("winSize", "blockSize", "blockStride", "cellSize")
    )
    for axis in (0, 1):
        if (
            block[axis] % cell[axis]
            or block[axis] > window[axis]
            or (window[axis] - block[axis]) % stride[axis]
        ):
            raise Malformed("its cells do not tile a block, or its blocks the window")
    bins = whole(entry(root, "nbins"))
    if not 2 <= bins <= MAX_BINS:
        raise Malformed(f"it has {bins} bins, not 2 to {MAX_BINS}")
    if "SVMDetector" not in root:
        raise Malformed("it holds no SVM; call setSVMDetector before saving it")
    svm = [real(weight) for weight in items(root, "SVMDetector")]
    sigma = real(entry(root, "winSigma"))
    model = HogModel(
        label,
        np.array([*svm, 0], np.float32),
        window,
        block,
        stride,
        cell,
        bins,
        sigma=sigma if sigma > 0 else sum(block) / 8,
        clip=real(entry(root, "L2HysThreshold")),
        gamma=whole(entry(root, "gammaCorrection")) != 0,
        signed=whole(root.get("signedGradient", 0.0)) != 0,
        max_levels=max(whole(entry(root, "nlevels")), 1),
    )
    length = math.prod(model.blocks) * model.block_length
    if len(svm) not in (length, length + 1):
        raise Malformed(f"its SVM has {len(svm)} weights for a descriptor of {length}")
    return replace(model, svm=model.svm[: length + 1])


def _size(root: dict[str, Any], name: str) -> Size:
    sides = [whole(side) for side in items(root, name)]
    if len(sides) != 2 or not all(0 < side <= MAX_WINDOW for side in sides):
        raise Malformed(f"<{name}> is not a width and a height from 1 to {MAX_WINDOW}")
    return sides[0], sides[1]

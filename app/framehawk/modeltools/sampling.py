"""Frames from all over a user's video, as the detector takes them."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from framehawk.errors import SourceError
from framehawk.sources import open_source

BLIND_STEP = 10  # between samples of a source whose length is not known


def planar(bgr: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """A stack of one RGB image."""
    return np.ascontiguousarray(bgr.transpose(2, 0, 1)[None, ::-1])


def sample_images(video: Path | str, count: int) -> Iterator[NDArray[np.uint8]]:
    """Up to `count` evenly spaced frames."""
    with open_source(str(video)) as source:
        if source.frame_count:
            numbers = np.unique(np.linspace(0, source.frame_count - 1, count).astype(int)).tolist()
            frames = filter(None, (next(source.frames(number), None) for number in numbers))
            images = (planar(frame.image) for frame in frames)
        else:
            images = (
                planar(frame.image) for frame in islice(source.frames(), 0, count * BLIND_STEP, BLIND_STEP)
            )
        first = next(images, None)
        if first is None:
            raise SourceError(f"{source.name} has no readable frame.")
        yield first
        yield from images

"""How many frames go into one batch."""

import math

from framehawk.devices.base import CORES
from framehawk.engine.requests import Work
from framehawk.project.specs import HidingPass

SMALL_FRAME_PIXELS = 1280 * 720

# Quick frames go several to a batch, as handing each from thread to thread would cost more than its scan.
BATCH_SECONDS = 0.016
BATCH_FRAMES = 8
BATCH_PIXELS = 2**23

# A network takes the frames of several cameras together.
LIVE_BATCH_FRAMES = 16
LIVE_BATCH_PIXELS = 2**25


def network_length(work: Work, device: str) -> int:
    """A network's scores shift with the length of its batch, so that never goes by the clock."""
    pixels, frames = (
        (LIVE_BATCH_PIXELS, LIVE_BATCH_FRAMES) if work.is_live else (2 * BATCH_PIXELS, BATCH_FRAMES)
    )
    fitting = min(pixels / math.prod(work.size_wh), frames)
    # On the CPU each image of a batch has buffers of its own, and hiding's searches at full size are large.
    is_large = isinstance(work.passes[0], HidingPass) and math.prod(work.size_wh) > SMALL_FRAME_PIXELS
    cores = CORES / 2 if is_large else CORES
    return work.batch or power_of_two(min(fitting, cores) if device == "cpu" else fitting)


def live_length(work: Work, device: str, cameras: int) -> int:
    """Half of the cameras, so that under load the other half has a full batch ready."""
    return min(power_of_two(cameras / 2), network_length(work, device))


def scan_length(work: Work, seconds_per_frame: float) -> int:
    """For the cascade and HOG."""
    fitting = min(BATCH_SECONDS / seconds_per_frame, BATCH_PIXELS / math.prod(work.size_wh), BATCH_FRAMES)
    return max(power_of_two(fitting), work.batch or 1)


def power_of_two(most: float) -> int:
    return 1 << int(math.log2(max(most, 1)))

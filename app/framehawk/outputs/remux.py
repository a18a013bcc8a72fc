"""Rewrites a finished video without encoding it again."""

from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.container import OutputContainer
from numpy.typing import NDArray

from framehawk.claims import rewritten
from framehawk.sources.container import open_container
from framehawk.sources.location import Location
from framehawk.sources.packets import Packet

LONGEST_AVI_GAP = 50_000  # slots; FFmpeg refuses to pad more than 60,000 at once
CLOSE_ENOUGH = 0.02  # seconds
HIGHEST_AVI_RATE = 1000


def put_index_first(path: Path) -> None:
    """Turn a fragmented MP4 into an ordinary one that plays while it loads."""
    _remux(path, "mp4", {"movflags": "faststart"})


def fit_avi_rate(path: Path, rate: Fraction, times: Sequence[float]) -> None:
    """Give an AVI more slots a second, if its frames came so fast that they pushed each other back."""
    wanted = np.asarray(times)
    if _slots(wanted, rate)[1] <= 1 / rate:
        return
    for factor in range(2, max(int(HIGHEST_AVI_RATE / rate), 2) + 1):
        slots, error = _slots(wanted, rate * factor)
        if error <= CLOSE_ENOUGH:
            break
    _remux(path, "avi", {}, (rate * factor, slots))


def pad_avi(container: OutputContainer, packet: Packet, previous: int) -> None:
    """Fill a long gap between the slot `previous` and this packet."""
    for slot in range(previous + LONGEST_AVI_GAP, packet.pts or 0, LONGEST_AVI_GAP):
        empty: Packet = av.Packet(0)
        empty.stream, empty.time_base = packet.stream, packet.time_base
        empty.pts = empty.dts = slot
        container.mux(empty)


def end_avi(container: OutputContainer, stream: av.VideoStream, previous: int, slot: int) -> None:
    """Let the frame in the slot `previous` last up to and with this one."""
    empty: Packet = av.Packet(0)
    empty.stream, empty.time_base = stream, stream.codec_context.time_base
    empty.pts = empty.dts = slot
    pad_avi(container, empty, previous)
    container.mux(empty)


def _slots(times: NDArray[np.float64], rate: Fraction) -> tuple[NDArray[np.int64], float]:
    """The nearest free one for each time, and the seconds by which the worst is late."""
    numbers = np.arange(len(times))
    slots = np.maximum.accumulate(np.rint(times * float(rate)).astype(np.int64) - numbers) + numbers
    return slots, float((slots / float(rate) - times).max())


def _remux(
    path: Path, kind: str, options: dict[str, str], timing: tuple[Fraction, NDArray[np.int64]] | None = None
) -> None:
    """The file is replaced only once the new one is whole."""
    with (
        rewritten(path) as name,
        open_container(Location(f"file:{path.absolute()}")) as old,
        av.open(f"file:{name}", "w", kind, container_options=options) as new,
    ):
        streams = [new.add_stream_from_template(each, opaque=True) for each in old.streams]
        if timing:
            streams[0].time_base = 1 / timing[0]
        count = previous = 0
        for packet in old.demux():
            if not packet.size:
                continue
            is_picture = packet.stream_index == 0
            packet.stream = streams[packet.stream_index]
            if timing and is_picture:
                packet.time_base, packet.duration = 1 / timing[0], 1
                packet.pts = packet.dts = slot = int(timing[1][count])
                pad_avi(new, packet, previous)
                count, previous = count + 1, slot
            new.mux(packet)

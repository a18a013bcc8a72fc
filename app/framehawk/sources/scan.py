"""Learns the stamps of all of a file's frames from its packets alone, where those can be trusted."""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from av import VideoStream
from av.container import InputContainer

from framehawk.sources.clock import MOST_REORDERED, Clock, Timeline
from framehawk.sources.packets import JUMP, PLACEHOLDER_BYTES, Packets
from framehawk.sources.strays import FAR

HIDDEN_FRAME_CODECS = ("vp8", "theora", "wmv3", "vc1")


class Scan(NamedTuple):
    stamps: list[int]  # in order
    key_stamps: list[int]


def scan(
    container: InputContainer,
    stream: VideoStream,
    timeline: Timeline,
    first_stamp: int,
    is_interrupted: Callable[[], bool],
) -> Scan | None:
    """None if only decoding can tell which frames there are, or when they are shown."""
    codec = stream.codec_context.codec.canonical_name
    if codec in HIDDEN_FRAME_CODECS:
        return None
    faults: list[str] = []
    packets = Packets(container, stream, lambda what, _: faults.append(what))
    clock = Clock(container, packets, timeline)
    stored, keys = [], []
    for packet in clock.read():
        stamp = packets.stamp_of(packet)
        if is_interrupted() or stamp is None or (codec == "mpeg4" and packet.size < PLACEHOLDER_BYTES):
            return None
        if stamp >= first_stamp and not packet.is_discard:
            stored.append(stamp)
            if packet.is_keyframe:
                keys.append(stamp)
        elif len(stored) > 2 and not packet.is_discard:  # no longer a frame that leads the first
            return None
    ordered = sorted(set(stored))
    if faults or timeline.is_irregular or len(ordered) < len(stored):
        return None
    if _is_stored_far(stored, ordered, 2 * MOST_REORDERED if stream.codec_context.has_b_frames else 0):
        return None
    if clock.is_broadcast and _ends_with_leap(ordered, float(JUMP / timeline.tick)):
        return None
    return Scan(ordered, keys)


def _is_stored_far(stored: list[int], ordered: list[int], reach: int) -> bool:
    """Whether a frame lies more than `reach` places from where its stamp puts it."""
    last = len(ordered) - 1
    return any(
        not ordered[max(place - reach, 0)] <= stamp <= ordered[min(place + reach, last)]
        for place, stamp in enumerate(stored)
    )


def _ends_with_leap(ordered: list[int], jump: float) -> bool:
    leaps = [after - before for before, after in pairwise(ordered[-2 * MOST_REORDERED :])]
    return bool(leaps) and max(leaps) > max(jump, FAR * min(leaps))

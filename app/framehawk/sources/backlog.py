"""Lets a stream's decoder catch up after it was held up, or if it is too slow.

Its packets pile up in the network meanwhile. Decoding them all would keep the stream late, and take from the
other streams, so it goes on from the latest key frame among them.
"""

from collections.abc import Callable, Iterator
from itertools import dropwhile
from time import monotonic
from typing import NamedTuple

from framehawk.sources.packets import Packet

MOST_LAG = 1.0  # seconds
# Packets that have piled up come quickly: they gain so many seconds on the clock, within so many.
LEAST_GAIN, GAIN_PATIENCE = 0.04, 0.2
LONGEST_READ = 0.1  # seconds; a longer one has waited for the sender
DRIFT = 0.01  # by which a sender's clock may be slow

Seconds = Callable[[Packet, Packet], float]  # by which the second is shown later


class Gap(NamedTuple):
    """Stands for the packets that are left out. A key frame follows it."""

    frames: int
    seconds: float


def without_backlog(packets: Iterator[Packet], tick: float) -> "Iterator[Packet | Gap]":
    def seconds(first: Packet, last: Packet) -> float:
        return 0.0 if first.pts is None or last.pts is None else (last.pts - first.pts) * tick

    lag, previous, longest_read, done_at = 0.0, None, LONGEST_READ, monotonic()
    for packet in packets:
        due = [packet]
        lag += min(monotonic() - done_at, longest_read)  # under load, reading is slow too
        # A gap begins after the B-frames that are shown before what the decoder has had.
        if lag > MOST_LAG and (previous is None or seconds(previous, packet) >= 0):
            gain = _read_ahead(due, packets, seconds, lag)
            if gain <= MOST_LAG / 2:  # nothing had piled up, so it is the sender that is slow
                longest_read = 0
            elif rest := _from_latest_key_frame(due, seconds):
                yield Gap(len(due) - len(rest), seconds(packet, rest[0]))
                due = rest
            lag, previous = min(seconds(due[0], due[-1]), gain), None
        for each in due:
            handed_over = monotonic()
            yield each
            done_at = monotonic()
            step = 0.0 if previous is None else seconds(previous, each)
            if step >= 0 or step < -MOST_LAG:  # else it is shown before an earlier packet
                previous = each
            lag = max(lag + done_at - handed_over - max(step, 0) * (1 + DRIFT), 0)


def _from_latest_key_frame(due: list[Packet], seconds: Seconds) -> list[Packet]:
    """In an open group, those that follow it but are shown before it need the frames that are left out."""
    for place in range(len(due) - 1, 0, -1):
        if (key := due[place]).is_keyframe and seconds(key, due[-1]) > 0:
            return [key, *dropwhile(lambda each: seconds(key, each) < 0, due[place + 1 :])]
    return []


def _read_ahead(due: list[Packet], packets: Iterator[Packet], seconds: Seconds, lag: float) -> float:
    """Adds those that have piled up, and gives the seconds that they have gained on the clock."""
    started = gained_at = monotonic()
    gain = 0.0
    for packet in packets:
        due.append(packet)
        now = monotonic()
        if (ahead := seconds(due[0], packet) - (now - started)) >= gain + LEAST_GAIN:
            gain, gained_at = ahead, now
        if gain >= lag or now - gained_at > GAIN_PATIENCE:
            break
    return gain

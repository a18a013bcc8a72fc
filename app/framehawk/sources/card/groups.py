"""Cuts a file's packets at key frames, into groups that can be decoded apart."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from framehawk.sources.card.bitstream import Bitstream, IrregularError, Unit
from framehawk.sources.packets import Packet

FEWEST_FRAMES = 48  # a decoder runs empty at the end of each group
MOST_FRAMES = 4096
MOST_BYTES = 2**28


class Group(NamedTuple):
    units: list[Unit]  # as they are stored
    stamps: list[int]  # of its frames, in order
    header: bytes | None


def groups_of(packets: Iterator[Packet], bitstream: Bitstream, longest_leap: float) -> Iterator[Group]:
    """From the first key frame on. A group is given once the next one's stamps are seen to follow it.

    In an open group, frames that are stored after the next key frame are shown before it, and lean on
    both groups. They go to the earlier one, with a copy of that key frame.
    """
    earlier = None
    for units, hidden in _runs(packets, bitstream):
        entry = units[0]
        leading = [unit for unit in units if unit.stamp < entry.stamp]
        if leading and (bitstream.codec != "hevc" or leading != units[1 : len(leading) + 1]):
            raise IrregularError
        if earlier:
            earlier.units.extend([entry, *leading] if leading else [])
            earlier.stamps.extend(sorted(unit.stamp for unit in leading if unit.stamp not in hidden))
        del units[1 : len(leading) + 1]
        stamps = sorted(unit.stamp for unit in units if unit.stamp not in hidden)
        together = [*(earlier.stamps if earlier else ()), *stamps]
        if not all(0 < after - before <= longest_leap for before, after in pairwise(together)):
            raise IrregularError
        if earlier:
            yield earlier
        earlier = Group(units, stamps, entry.header) if stamps else None
    if earlier:
        yield earlier


def _runs(packets: Iterator[Packet], bitstream: Bitstream) -> Iterator[tuple[list[Unit], set[int]]]:
    """The units from one cut to the next, and the stamps of those that an edit list hides."""
    units: list[Unit] = []
    hidden: set[int] = set()
    size = 0
    for packet in packets:
        if packet.pts is None:
            raise IrregularError
        is_hidden, unit = packet.is_discard, bitstream.unit_of(packet)
        is_changed = bool(units) and unit.header not in (None, units[0].header)
        if unit.is_entry and (len(units) >= FEWEST_FRAMES or is_changed):
            yield units, hidden
            units, hidden, size = [], set(), 0
        elif is_changed or len(units) >= MOST_FRAMES or size > MOST_BYTES:
            raise IrregularError
        if units or unit.is_entry:
            units.append(unit)
            size += len(unit.data)
            hidden |= {unit.stamp} if is_hidden else set()
    if units:
        yield units, hidden

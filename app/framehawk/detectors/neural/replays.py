"""A GPU replays a network's steps only for images at the same address, so each address has its own."""

from collections.abc import Callable, Hashable

from framehawk.devices.base import Device, Step

MOST_SOURCES = 32  # a batch of large frames takes one for each


class Replays:
    def __init__(self, device: Device, may_replay: bool) -> None:
        self._device = device if may_replay else Device()
        self._known: dict[Hashable, Step] = {}

    def run(self, source: Hashable, steps: Callable[[], list[Step]]) -> None:
        """`steps` is asked only for a new `source`."""
        if source not in self._known:
            if len(self._known) >= MOST_SOURCES:
                self._known.clear()
            self._known[source] = self._device.program(steps())
        self._known[source]()

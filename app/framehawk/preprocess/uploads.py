"""The buffers through which pictures reach a device. Detectors that need the same plane share one."""

from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from framehawk.devices.base import Array, Device, Mirrored


@dataclass(eq=False)
class Inbox:
    buffer: Mirrored
    content: Any = None  # the array that it holds, until the frames are done


class Uploads:
    def __init__(self, device: Device) -> None:
        self._device = device
        self._inboxes: WeakValueDictionary[Any, Inbox] = WeakValueDictionary()
        self._filled: list[Inbox] = []

    def inbox(self, picture: int, plane: int, array: Array) -> Inbox:
        """For that plane of that picture of a batch. It lasts as long as somebody holds it."""
        key = picture, plane, array.shape, array.dtype
        if (inbox := self._inboxes.get(key)) is None:
            inbox = self._inboxes[key] = Inbox(self._device.inbox(array.shape, array.dtype))
        return inbox

    def send(self, array: Array, inbox: Inbox) -> None:
        if inbox.content is not array:
            self._device.send(array, inbox.buffer)
            inbox.content = array
            if array.dtype != np.int32:  # a colour matrix never changes
                self._filled.append(inbox)

    def forget(self) -> None:
        """After each batch, as a caller may fill the same array with its next frame."""
        while self._filled:
            self._filled.pop().content = None

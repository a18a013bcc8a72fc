"""Stands in for `framehawk.devices.nvdec` without a GPU. FFmpeg decodes the same bare bitstream."""

from collections import namedtuple

import av
import numpy as np

from framehawk.devices import decoder_errors
from framehawk.devices.base import GpuPlane

Capacity = namedtuple("Capacity", "engines memory")


def capacity(codec):
    return Capacity(2, 2**30)


def download(planes):
    return np.array(
        [
            np.ndarray(each.shape, np.uint8, each.owner, each.address - each.owner.ctypes.data, each.strides)
            for each in planes
        ]
    )


class Decoder:
    def __init__(self, codec, size_wh, pixel_rate=0, reorders=True):
        self._codec = codec
        self._decoder = av.CodecContext.create({"av1": "libdav1d"}.get(codec, codec), "r")
        self._decoder.thread_count = 1

    def decode(self, data, tag=0):
        frames = []
        for number, packet in enumerate(self._packets_of(data)):
            if packet is not None:
                packet.pts = -1 if number else tag
            try:
                frames += self._decoder.decode(packet)
            except av.InvalidDataError:
                decoder_errors._count += 1
        if not data:
            self._decoder.flush_buffers()
        decoder_errors._count += sum(frame.is_corrupt for frame in frames)
        return [(frame.pts, _plane_of(np.ascontiguousarray(frame.to_ndarray()))) for frame in frames]

    def close(self):
        pass

    def _packets_of(self, data):
        if not data or self._codec == "av1":
            return [av.Packet(data) if data else None]
        parser = av.CodecContext.create(self._codec, "r")
        return [*parser.parse(data), *parser.parse(None)]


def _plane_of(pixels):
    return GpuPlane(pixels.ctypes.data, pixels.shape, pixels.strides, pixels)

"""Stands in for `framehawk.devices.nvdec` without a GPU. FFmpeg decodes the same bare bitstream."""

import av
import numpy as np

from framehawk.devices import decoder_errors


def capacity(codec):
    return 2, 2**30


def upload(array):
    return array


def download(pixels, places=None):
    return pixels if places is None else pixels.take(places)


class Decoder:
    def __init__(self, codec, size_wh, pixel_rate=0, reorders=True):
        self._decoder = av.CodecContext.create({"av1": "libdav1d"}.get(codec, codec), "r")
        self._decoder.thread_count = 1

    def decode(self, data, stamp=0):
        packet = av.Packet(data) if data else None
        if packet is not None:
            packet.pts = stamp
        try:
            frames = self._decoder.decode(packet)
        except av.InvalidDataError:
            frames = []
            decoder_errors._count += 1
        if not data:
            self._decoder.flush_buffers()
        decoder_errors._count += sum(frame.is_corrupt for frame in frames)
        return [(frame.pts, np.ravel(frame.to_ndarray())) for frame in frames]

    def wait(self):
        pass

    def close(self):
        pass

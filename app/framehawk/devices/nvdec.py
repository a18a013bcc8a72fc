"""The GPU's video decoders, through PyNvVideoCodec. Frames come out as 8-bit planes in GPU memory."""

import ctypes
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

import cupy
import numpy as np
import PyNvVideoCodec as nvc  # noqa: N813
from numpy.typing import NDArray

from framehawk.devices import decoder_errors
from framehawk.devices.base import Array, recording_lock
from framehawk.devices.gpu import GpuDevice, copy_on_gpu
from framehawk.errors import DeviceError

CODECS = {"h264": nvc.cudaVideoCodec.H264, "hevc": nvc.cudaVideoCodec.HEVC, "av1": nvc.cudaVideoCodec.AV1}
MEMORY_SHARE = 1 / 3  # of what is free at first, for decoded frames
LIVE_PIXEL_RATE = 480 * 1920 * 1080  # a second; what one engine of any recent card keeps up with
STAMP_OFFSET = 2**48  # the parser takes no negative stamps

_pool = cupy.cuda.MemoryPool()  # apart from the detectors', so that it can have a limit
_lock = threading.Lock()
_live_rates: dict[int, float] = {}  # by open decoder
_host = GpuDevice(cupy.cuda.Stream.ptds)  # for downloads, from any thread


class Capacity(NamedTuple):
    engines: int
    memory: int  # bytes


@cache
def capacity(codec: str) -> Capacity:
    """Raises `DeviceError` if the card has no decoder for it."""
    with _reported(), _host.active(), recording_lock():
        abilities = nvc.GetDecoderCaps(codec=CODECS[codec])
        if not _pool.get_limit():
            _pool.set_limit(int(cupy.cuda.runtime.memGetInfo()[0] * MEMORY_SHARE))
    if not abilities["supported"]:
        raise DeviceError(f"This GPU cannot decode {codec}.")
    return Capacity(abilities["num_decoder_engines"], _pool.get_limit())


class Decoder:
    """One stream of one size, for one thread at a time. Every method may raise `DeviceError`.

    A live stream states its `pixel_rate`, and is refused if the engines have no room for it.
    """

    def __init__(
        self, codec: str, size_wh: tuple[int, int], pixel_rate: float = 0, reorders: bool = True
    ) -> None:
        self._size_wh, self._is_immediate = size_wh, not reorders
        self._device = GpuDevice()
        self._surfaces: dict[int, tuple[Array, Array]] = {}  # the decoder's own few buffers, by address
        self._has_begun = False
        self._packet = nvc.PacketData()
        latencies = nvc.DisplayDecodeLatencyType
        latency = latencies.NATIVE if not pixel_rate else latencies.LOW if reorders else latencies.ZERO
        self._flags = int(nvc.VideoPacketFlag.ENDOFPICTURE) if pixel_rate else 0
        room = capacity(codec).engines * LIVE_PIXEL_RATE
        with _lock, _reported(), self._device.active():
            if sum(_live_rates.values()) + pixel_rate > room:
                raise DeviceError("The GPU's decoders are fully used.")
            self._session = nvc.CreateDecoder(
                codec=CODECS[codec],
                cudacontext=cupy.cuda.driver.ctxGetCurrent(),
                cudastream=self._device.stream.ptr,
                usedevicememory=True,
                latency=latency,
            )
            _live_rates[id(self)] = pixel_rate
            decoder_errors.listen()

    def decode(self, data: bytes, stamp: int = 0) -> list[tuple[int, Array]]:
        """The frames that are due, each as Y, U and V in one flat array. They can be read after `wait`.

        Empty `data` gives the rest, and the next must begin with a key frame.
        """
        packet = self._packet
        packet.bsl_data = ctypes.cast(data, ctypes.c_void_p).value if data else 0
        packet.bsl, packet.pts, packet.decode_flag = len(data), stamp + STAMP_OFFSET, self._flags
        with _reported():
            if self._has_begun:
                frames = self._session.Decode(packet)
            else:
                with recording_lock():  # the session allocates now, which waits for the whole GPU
                    frames = self._session.Decode(packet)
                self._has_begun = bool(frames)
            return [
                (stamp if self._is_immediate else frame.timestamp - STAMP_OFFSET, self._planar(frame))
                for frame in frames
            ]

    def wait(self) -> None:
        with self._device.active():
            self._device.wait()

    def close(self) -> None:
        with recording_lock():
            self._session = None
        with _lock:
            del _live_rates[id(self)]
            if not _live_rates:
                decoder_errors.stop_listening()
                _pool.free_all_blocks()

    def _planar(self, frame: Any) -> Array:
        """A copy, as the decoder will use its buffer again. There, U and V alternate."""
        width, height = self._size_wh
        count, address = width * height, frame.GetPtrToPlane(0)
        if address not in self._surfaces:
            if frame.framesize() != count * 3 // 2:
                raise DeviceError("The GPU decoded a frame of another size.")
            memory = cupy.cuda.MemoryPointer(cupy.cuda.UnownedMemory(address, count * 3 // 2, None), 0)
            self._surfaces[address] = (
                cupy.ndarray(count, np.uint8, memory),
                cupy.ndarray((count // 4, 2), np.uint8, memory + count).T,
            )
        luma, chroma = self._surfaces[address]
        memory = _pool.malloc(count * 3 // 2)  # outside the stream, so that any decoder can use it again
        with self._device.stream:
            copy_on_gpu(luma, memory.ptr, self._device.stream)
            cupy.ndarray(chroma.shape, np.uint8, memory + count)[...] = chroma
        return cupy.ndarray(count * 3 // 2, np.uint8, memory)


def upload(array: NDArray[Any]) -> Array:
    with _host.active():
        return _host.constant(array)


def download(pixels: Array, places: Array = None) -> NDArray[np.uint8]:
    """All of them, or those at these places."""
    with _host.active():
        return _host.download(pixels if places is None else pixels.take(places))


@contextmanager
def _reported() -> Iterator[None]:
    try:
        yield
    except DeviceError:
        raise
    except Exception as error:  # PyNvVideoCodec's and CuPy's have no common base
        raise DeviceError(f"The GPU cannot decode this video: {error}") from error

"""The GPU's video decoders, through PyNvVideoCodec. Frames come out as 8-bit planes in GPU memory."""

import atexit
import ctypes
import math
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from time import sleep
from typing import NamedTuple

import cupy
import numpy as np
import PyNvVideoCodec as nvc  # noqa: N813
from numpy.typing import NDArray

from framehawk.devices import decoder_errors
from framehawk.devices.base import GpuPlane, capture_lock
from framehawk.devices.gather import Gatherer
from framehawk.devices.gpu import GpuDevice
from framehawk.errors import DeviceError

CODECS = {"h264": nvc.cudaVideoCodec.H264, "hevc": nvc.cudaVideoCodec.HEVC, "av1": nvc.cudaVideoCodec.AV1}
MEMORY_SHARE = 1 / 3  # of what is free at first, for decoded frames
LIVE_PIXEL_RATE = 480 * 1920 * 1080  # a second; what one engine of any recent card keeps up with
EXIT_POLLS, POLL_SECONDS = 200, 0.01
TAG_OFFSET = 2**48  # the parser takes no negative ones

_pool = cupy.cuda.MemoryPool()  # apart from the detectors', so that it can have a limit
_lock = threading.Lock()
_pixel_rates: dict[int, float] = {}  # by open decoder
_this_thread = threading.local()
_busy_threads: set[int] = set()
_is_exiting = threading.Event()


class Capacity(NamedTuple):
    engines: int
    memory: int  # bytes


@cache
def capacity(codec: str) -> Capacity:
    """Raises `DeviceError` if the card has no decoder for it."""
    with _reported(), capture_lock:
        if not _pool.get_limit():
            _pool.set_limit(int(cupy.cuda.runtime.memGetInfo()[0] * MEMORY_SHARE))
        abilities = nvc.GetDecoderCaps(codec=CODECS[codec])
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
        self._has_begun = False
        self._packet = nvc.PacketData()
        latencies = nvc.DisplayDecodeLatencyType
        latency = latencies.NATIVE if not pixel_rate else latencies.LOW if reorders else latencies.ZERO
        self._flags = int(nvc.VideoPacketFlag.ENDOFPICTURE) if pixel_rate else 0
        room = capacity(codec).engines * LIVE_PIXEL_RATE
        with _lock, _reported():
            if sum(_pixel_rates.values()) + pixel_rate > room:
                raise DeviceError("The GPU's decoders are fully used.")
            self._device, self._gatherer = _tools()
            self._session = nvc.CreateDecoder(
                codec=CODECS[codec],
                cudacontext=cupy.cuda.driver.ctxGetCurrent(),
                cudastream=self._device.stream.ptr,
                usedevicememory=True,
                latency=latency,
            )
            _pixel_rates[id(self)] = pixel_rate
            decoder_errors.listen()

    def decode(self, data: bytes, tag: int = 0) -> list[tuple[int, GpuPlane]]:
        """The frames that are due, each with its tag, and with Y, U and V one after another.

        The `tag` is for the first frame in `data`, and further ones get a little more than the frame that is
        shown before them. Empty `data` gives the rest, and the next must begin with a key frame.
        """
        packet = self._packet
        packet.bsl_data = ctypes.cast(ctypes.c_char_p(data), ctypes.c_void_p).value if data else 0
        packet.bsl, packet.pts, packet.decode_flag = len(data), tag + TAG_OFFSET, self._flags
        with _reported():
            if self._has_begun:
                frames = self._session.Decode(packet)
            else:
                with capture_lock:  # the session allocates now, which waits for the whole GPU
                    frames = self._session.Decode(packet)
                self._has_begun = bool(frames)
            if not frames:
                return []
            if frames[-1].framesize() != math.prod(self._size_wh) * 3 // 2:
                raise DeviceError("The GPU decoded a frame of another size.")
            tags = [tag if self._is_immediate else frame.timestamp - TAG_OFFSET for frame in frames]
            return list(zip(tags, self._copies([frame.GetPtrToPlane(0) for frame in frames]), strict=True))

    def close(self) -> None:
        with capture_lock:
            self._session = None
        with _lock:
            del _pixel_rates[id(self)]
            if not _pixel_rates:
                decoder_errors.stop_listening()
                _pool.free_all_blocks()

    def _copies(self, surfaces: list[int]) -> list[GpuPlane]:
        """The decoder will use its buffers again. In them, U and V alternate."""
        (width, height), add = self._size_wh, self._gatherer.add
        luma, rows, copies = width * height, height * 3 // 2, []
        for surface in surfaces:
            memory = _pool.malloc(rows * width)  # outside the stream, so that any decoder can use it again
            add(GpuPlane(surface, (height, width), (width, 1)), memory.ptr)
            for second in (0, 1):
                chroma = GpuPlane(surface + luma + second, (height // 2, width // 2), (width, 2))
                add(chroma, memory.ptr + luma + second * luma // 4)
            copies.append(GpuPlane(memory.ptr, (rows, width), (width, 1), memory))
        self._gatherer.run()
        self._device.wait()
        return copies


def download(planes: Sequence[GpuPlane]) -> NDArray[np.uint8]:
    """[plane, y, x], of planes of one shape."""
    pixels = np.empty((len(planes), *planes[0].shape), np.uint8)
    with _reported():
        device, gatherer = _tools()
        address = planes[0].address
        if len(planes) > 1 or planes[0].strides != pixels.strides[1:]:
            address = (packed := cupy.cuda.alloc(pixels.nbytes)).ptr
            for number, plane in enumerate(planes):
                gatherer.add(plane, packed.ptr + number * pixels.strides[0])
            gatherer.run()
        runtime = cupy.cuda.runtime  # a copy to memory that is not pinned returns when it is done
        runtime.memcpyAsync(
            pixels.ctypes.data, address, pixels.nbytes, runtime.memcpyDeviceToHost, device.stream.ptr
        )
    return pixels


def _tools() -> tuple[GpuDevice, Gatherer]:
    """This thread's own."""
    if not hasattr(_this_thread, "tools"):
        _this_thread.tools = (device := GpuDevice()), Gatherer(device)
    tools: tuple[GpuDevice, Gatherer] = _this_thread.tools
    return tools


@contextmanager
def _reported() -> Iterator[None]:
    _busy_threads.add(thread := threading.get_ident())
    try:
        if _is_exiting.is_set():
            raise DeviceError("The program is ending.")
        yield
    except (DeviceError, MemoryError):
        raise
    except Exception as error:  # PyNvVideoCodec's and CuPy's have no common base
        raise DeviceError(f"The GPU cannot decode this video: {error}") from error
    finally:
        _busy_threads.discard(thread)


@atexit.register
def _wait_for_threads() -> None:
    """One that came back from the decoder after Python had ended would abort the process."""
    _is_exiting.set()
    for _ in range(EXIT_POLLS):
        if _busy_threads:
            sleep(POLL_SECONDS)

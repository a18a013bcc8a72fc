"""RTSP, HTTP and the other network sources that FFmpeg reads."""

import re
import threading
from collections.abc import Iterator
from concurrent.futures import Future, wait
from contextlib import closing
from itertools import takewhile
from time import monotonic

import av
from av.container import InputContainer

from framehawk.addresses import public_name
from framehawk.addresses.urls import with_escaped_login
from framehawk.errors import SourceError
from framehawk.project.inputs import SourceOptions
from framehawk.sources.backlog import Gap, without_backlog
from framehawk.sources.base import Source
from framehawk.sources.card.live import Stamped, StreamDecoder
from framehawk.sources.container import TIMED_OUT, open_video, packets_of, reason_of
from framehawk.sources.image_download import image_on_server
from framehawk.sources.live import Connection, LiveSource
from framehawk.sources.location import Location
from framehawk.sources.packets import Packet
from framehawk.sources.video import VideoFile

# TCP loses no packets. A short analysis starts the picture sooner, and leaves less to catch up with.
LIVE_OPTIONS = {"rtsp_flags": "prefer_tcp", "analyzeduration": "500000", "fpsprobesize": "3"}
GIVE_UP_POLL = 0.1  # seconds
SEGMENTED = ("hls", "dash")  # their frames arrive seconds at a time
UNSTAMPED = ("mpjpeg", "mjpeg", "jpeg_pipe", "h264", "hevc")  # FFmpeg makes up 25 frames a second


def open_url(url: str, options: SourceOptions, give_up: threading.Event) -> Source:
    """A live stream, or a file on a server, of which no frame is dropped."""
    opening: Future[Source] = Future()

    def connect() -> None:
        try:
            opening.set_result(_open(url, options))
        except Exception as error:
            opening.set_exception(error)

    def discard(late: Future[Source]) -> None:
        if not late.exception():
            late.result().close()

    # On a thread of its own, as nothing can interrupt FFmpeg's wait.
    threading.Thread(target=connect, name="framehawk-connect", daemon=True).start()
    try:
        while wait([opening], GIVE_UP_POLL).not_done:
            if give_up.is_set():
                raise SourceError(f"Stopped waiting for {public_name(url)}.")
    except BaseException:
        opening.add_done_callback(discard)
        raise
    return opening.result()


def _open(url: str, options: SourceOptions) -> Source:
    name = public_name(url)
    if not (scheme := re.match("[a-z0-9+.-]+:/", url, re.IGNORECASE)):
        raise SourceError(f"{name} is not a whole address; it should begin like rtsp:// or https://.")
    address = with_escaped_login(scheme[0].lower() + url[scheme.end() :])
    location = Location(address, options.timeout, options.certificate)
    container, stream = open_video(name, location, LIVE_OPTIONS)
    kind = container.format.name
    if image := image_on_server(name, location, container):
        return image
    if kind != "rtsp" and (container.duration or (container.size and kind not in SEGMENTED)):
        return VideoFile(name, location, (container, stream))
    return Stream(location, options, container, stream)


class Stream(LiveSource):
    def __init__(
        self, location: Location, options: SourceOptions, container: InputContainer, stream: av.VideoStream
    ) -> None:
        self._location = location
        self._is_rtsp = container.format.name == "rtsp"
        self._heard_at: float | None = None
        if container.format.name not in UNSTAMPED and (rate := stream.guessed_rate or stream.average_rate):
            self.fps = float(rate)
        super().__init__(public_name(location.address), options, self._pictures(container, stream))

    def _reconnect(self) -> Connection:
        return self._pictures(*open_video(self.name, self._location, LIVE_OPTIONS))

    def _follow(self, connection: Connection) -> None:
        """An RTSP server may go on with reports or sound alone. The read that waits is then left behind."""
        if not self._is_rtsp:
            return super()._follow(connection)
        ended: Future[None] = Future()
        is_left = threading.Event()

        def read() -> None:
            try:
                with closing(connection):
                    self._publish(takewhile(lambda _: not is_left.is_set(), connection))
                ended.set_result(None)
            except Exception as error:
                ended.set_exception(error)

        self._heard_at = monotonic()
        threading.Thread(target=read, name="framehawk-receive", daemon=True).start()
        while (patience := (self._heard_at or monotonic()) + self._options.timeout - monotonic()) > 0:
            if wait([ended], patience).done:
                return ended.result()
        is_left.set()
        raise SourceError(f"Cannot read {self.name}: {TIMED_OUT}.")

    def _heard(self, packets: Iterator[Packet]) -> Iterator[Packet]:
        for packet in packets:
            self._heard_at = None  # the time that we take ourselves is not the server's silence
            yield packet
            self._heard_at = monotonic()

    def _decoded(self, packets: "Iterator[Packet | Gap]", decoder: StreamDecoder) -> Iterator[Stamped]:
        for packet in packets:
            if isinstance(packet, Gap):
                yield from decoder.rest()  # they belong before the gap
                self._skip(*packet)
            else:
                yield from decoder.decode(packet, bool(self.card_sharing))

    def _pictures(self, container: InputContainer, stream: av.VideoStream) -> Connection:
        kind = container.format.name
        tick, due = float(stream.time_base or 0), 0.0
        with container, closing(StreamDecoder(stream, self.fps)) as decoder:
            try:
                packets = self._heard(packets_of(container, stream))
                timely = packets if kind in SEGMENTED + UNSTAMPED else without_backlog(packets, tick)
                for stamp, picture in self._decoded(timely, decoder):
                    if kind in SEGMENTED and self.fps:  # played at its rate, or most would be dropped
                        self._stopped.wait(due - monotonic())
                        due = max(due + 1 / self.fps, monotonic())
                    yield monotonic() if stamp is None or kind in UNSTAMPED else stamp * tick, picture
                return
            except av.FFmpegError as error:
                reason = reason_of(error)
        raise SourceError(f"Cannot read {self.name}: {reason}.")

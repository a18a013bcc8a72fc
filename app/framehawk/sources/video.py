"""Video files: every frame once, in order, with its own time, and exact seeking.

A frame's number is its place among the frames decoded from the start, and its stamp is its time in
the stream's ticks. To seek, look up the frame's stamp, jump to a key frame before it and decode up
to it. Stamps are learnt by decoding or, where each packet is known to hold one frame, from the
packets alone.
"""

import threading
from array import array
from bisect import bisect_left
from collections.abc import Iterator
from fractions import Fraction
from itertools import chain, islice
from typing import cast

import av
from av.container import InputContainer

from framehawk.errors import SourceError
from framehawk.frame import Frame
from framehawk.sources.base import USUAL_FPS, Sound, Source, check_size
from framehawk.sources.container import open_video
from framehawk.sources.damage import FRAMES_LOST, DamageLog
from framehawk.sources.location import Location
from framehawk.sources.names import is_url
from framehawk.sources.packets import PLACEHOLDER_BYTES, UNFINISHED_AVI_COUNT, Packet, Packets
from framehawk.sources.picture import Presenter

Stamped = tuple[int, av.VideoFrame]

PROBED_FRAMES = 12  # are decoded to confirm that packets and frames correspond
NEAR_FRAMES = 60  # are decoded sooner than the packets are scanned
SEEK_LEADS = (0, 1, 4, 16, 64)  # seconds; some containers land after the point asked for
HIDDEN_FRAME_CODECS = ("vp8", "theora", "wmv3", "vc1")


class VideoFile(Source):
    def __init__(
        self,
        name: str,
        location: Location,
        opened: tuple[InputContainer, av.VideoStream] | None = None,
    ) -> None:
        super().__init__(name)
        self._location = location
        self._stamps = array("q")  # of the frames known so far
        self._stamps_are_unique = True
        self._scanned = False
        self._interrupted = False
        self._reading = threading.Lock()
        container, stream = opened or open_video(name, location)
        self._tick = Fraction(stream.time_base or 1)
        self._log = DamageLog(self.damage, self._stamps, self._tick)
        self._use(container, stream)
        rate = stream.guessed_rate or stream.average_rate
        self.fps = float(rate) if rate else None
        self._step = max(round(1 / (self._tick * (rate or USUAL_FPS))), 1)

        decoded = self._decode(from_start=True)
        first = next(decoded, None)
        if first is None:
            self.close()
            remedy = " Its server may not allow seeking; download it first." if is_url(name) else ""
            raise SourceError(f"{name} holds no frame that can be decoded.{remedy}")
        self._stamps.append(first[0])
        self._unread: Iterator[Stamped] | None = chain([first], decoded)
        self._describe(first[1])

    def frames(self, start: int = 0) -> Iterator[Frame]:
        self._interrupted = False
        if start > len(self._stamps) + NEAR_FRAMES:
            self._scan()
        nearest = min(start, len(self._stamps) - 1)
        return (frame for frame in self._frames_from_known(nearest) if frame.index >= start)

    def frames_from_time(self, seconds: float) -> Iterator[Frame]:
        self._interrupted = False
        stamp = self._stamps[0] + seconds / self._tick
        if stamp > self._stamps[-1] + NEAR_FRAMES * self._step:
            self._scan()
        nearest = max(bisect_left(self._stamps, stamp) - 1, 0)
        return (frame for frame in self._frames_from_known(nearest) if frame.time >= seconds)

    def interrupt(self) -> None:
        self._interrupted = True

    def close(self) -> None:
        # Nothing wakes a thread that waits for a silent server; the container then goes with it.
        if self._reading.acquire(blocking=False):
            self._unread = None
            self._container.close()
            self._reading.release()

    def _use(self, container: InputContainer, stream: av.VideoStream) -> None:
        self._container, self._stream = container, stream
        self._packets = Packets(container, stream, self._log.note)
        stream.codec_context.thread_type = "AUTO"
        if stream.codec_context.name == "mjpeg":
            # It would say nothing of a broken picture, and leave an earlier one's pixels in the gap.
            stream.codec_context.options = {"err_detect": "explode"}

    def _describe(self, first: av.VideoFrame) -> None:
        stream, container = self._stream, self._container
        self._presenter = Presenter(stream, first)
        self.first_wh = self._presenter.picture(first).size_wh
        if 0 < stream.frames < UNFINISHED_AVI_COUNT:
            # An AVI's header also counts the empty frames that pad its timeline.
            indexed = sum(not entry.is_discard for entry in stream.index_entries)
            self.frame_count = indexed if indexed > PROBED_FRAMES else stream.frames
        if stream.frames < UNFINISHED_AVI_COUNT:
            overall = (container.duration or 0) / av.time_base
            self.duration = float((stream.duration or 0) * self._tick) or overall or None
        if container.streams.audio and container.size:  # a pipe cannot be read twice
            origin = stream.start_time or 0 if self._packets.is_avi else self._stamps[0]
            self.sound = Sound(self._location, float(origin * self._tick))

    def _frames_from_known(self, index: int) -> Iterator[Frame]:
        """From that frame or, if the file allows no jump there, from the first."""
        decoded = self._jump(index) if index and self._stamps_are_unique else None
        if decoded is None:
            index, decoded = 0, self._rewind()
        stamps, size = self._stamps, None
        ticks, per_second = self._tick.as_integer_ratio()
        for number, (stamp, frame) in enumerate(decoded, index):
            if number == len(stamps):
                stamps.append(stamp)
            if size != (size := (frame.width, frame.height)):
                check_size(self.name, *size)
            time = (stamp - stamps[0]) * ticks / per_second
            yield Frame(self.name, number, time, self._presenter.picture(frame))

    def _rewind(self) -> Iterator[Stamped]:
        unread, self._unread = self._unread, None
        if unread is not None:
            return unread
        self._container.close()
        self._use(*open_video(self.name, self._location))
        return self._decode(from_start=True)

    def _jump(self, index: int) -> Iterator[Stamped] | None:
        self._unread = None
        target = self._stamps[index]
        for lead in SEEK_LEADS:
            point = target - round(lead / self._tick)
            if point <= self._stamps[0]:
                break
            try:
                self._container.seek(point, stream=self._stream)
            except av.FFmpegError:
                break
            decoded = self._decode(from_start=False)
            after_key_frame = False  # frames shown before it may refer to ones that were not decoded
            for stamp, frame in decoded:
                after_key_frame |= frame.key_frame
                if stamp == target and after_key_frame and self._stamps_are_unique:
                    return chain([(stamp, frame)], decoded)
                if stamp >= target:
                    break
        return None

    def _decode(self, from_start: bool) -> Iterator[Stamped]:
        previous = None
        decoder = self._stream.codec_context
        started = from_start
        packets = self._packets.read(from_start)
        ended, packet = False, None
        while not ended and not self._interrupted:
            try:
                with self._reading:
                    packet = next(packets, None)  # None drains the decoder
                    ended = packet is None
                    started = started or packet is None or packet.is_keyframe
                    frames = decoder.decode(packet) if started else []
            except av.FFmpegError:
                if from_start or previous is not None:
                    self._log.note(FRAMES_LOST, None)
                frames = _readable_part(decoder, packet) if decoder.name == "mjpeg" else []
            for frame in frames:
                stamp = self._packets.stamp_of(frame)
                if previous is None:
                    self._stamps_are_unique &= stamp is not None
                    stamp = stamp or 0
                elif stamp is None or stamp <= previous:
                    self._stamps_are_unique &= stamp is None
                    stamp = previous if stamp == previous else previous + self._step
                if frame.is_corrupt:
                    self._log.note(FRAMES_LOST, stamp)
                self._log.latest_stamp = previous = stamp
                yield stamp, frame
        # An error while the decoder drains goes unreported, and takes the remaining frames with it.
        is_short = previous is not None and self._packets.last_due - previous > 0.75 * self._step
        if ended and is_short and self._stamps_are_unique and not self.damage:
            self._log.note(FRAMES_LOST, None)

    def _scan(self) -> None:
        """Learn all stamps without decoding, if the packets can be trusted to be the frames."""
        if self._scanned or not self._stamps_are_unique or not self._container.size:
            return
        decoded = [stamp for stamp, _ in islice(self._rewind(), PROBED_FRAMES)]
        self._scanned = not self._interrupted
        faults: list[str] = []
        container, stream = open_video(self.name, self._location)
        with container:
            codec = stream.codec_context.codec.canonical_name
            if codec in HIDDEN_FRAME_CODECS:
                return
            packets = Packets(container, stream, lambda what, _: faults.append(what))
            stamps = []
            for packet in packets.read(from_start=True):
                stamp = packets.stamp_of(packet)
                if (
                    self._interrupted
                    or stamp is None
                    or (codec == "mpeg4" and packet.size < PLACEHOLDER_BYTES)
                ):
                    return
                if stamp >= decoded[0] and not packet.is_discard:
                    stamps.append(stamp)
        ordered = sorted(set(stamps))
        was_reset = any(abs(read - due) * self._tick > 2 for read, due in zip(stamps, ordered, strict=False))
        agrees = all(list(known) == ordered[: len(known)] for known in (decoded, self._stamps))
        if agrees and len(ordered) == len(stamps) and not was_reset and not faults:
            self._stamps.extend(ordered[len(self._stamps) :])


def _readable_part(decoder: av.VideoCodecContext, packet: "Packet | None") -> list[av.VideoFrame]:
    """Of a broken JPEG, by a decoder that has seen no other picture."""
    lenient = av.VideoCodecContext.create(decoder.name, "r")
    lenient.extradata = decoder.extradata
    try:
        return cast(av.VideoCodecContext, lenient).decode(packet)
    except av.FFmpegError:
        return []

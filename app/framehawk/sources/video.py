"""Video files: every frame once, in order, with its own time, and exact seeking.

A frame's number is its place among the frames decoded from the start, and its stamp is its time on
the file's clock, in the stream's ticks. To seek, look up the frame's stamp, jump to a key frame before
it and decode up to it. Stamps are learnt by decoding or, where each packet is known to hold one frame,
from the packets alone.
"""

import threading
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import chain, islice, takewhile
from math import inf

import av
from av.container import InputContainer

from framehawk.addresses import is_url
from framehawk.errors import SourceError
from framehawk.frame import Frame
from framehawk.sources.base import USUAL_FPS, Sound, Source
from framehawk.sources.card.file import CONTAINERS, CardFile, Decoded
from framehawk.sources.clock import MOST_STRAYS, Clock, Timeline
from framehawk.sources.container import creation_time, open_video, raise_if_out_of_memory
from framehawk.sources.damage import FRAMES_LOST, DamageLog
from framehawk.sources.decoding import prepare, readable_part, with_ending
from framehawk.sources.limits import check_size
from framehawk.sources.location import Location
from framehawk.sources.packets import JUMP, UNFINISHED_AVI_COUNT, Packets
from framehawk.sources.picture import Presenter, decoder_of
from framehawk.sources.scan import scan
from framehawk.sources.strays import without_strays

Stamped = tuple[int, av.VideoFrame]

PROBED_FRAMES = 12  # are decoded to confirm that packets and frames correspond
NEAR_FRAMES = 60  # are decoded sooner than the packets are scanned
JUMP_FRAMES = 24  # are decoded sooner than the decoder starts anew
SCAN_SPEED = 100  # packets that are scanned in the time that one frame takes to decode
SEEK_LEADS = (0, 1, 4, 16, 64)  # seconds; some containers land after the point asked for
WITHOUT_INDEX = {"seekable": "0"}  # FFmpeg then reads an AVI's chunks as they come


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
        self._options: dict[str, str] = {}
        self._key_frames: list[int] | None = None  # by number, once a scan has learnt all stamps
        self._wanted: set[int] | None = None  # stamps; other frames are decoded only if some lean on them
        self._scanned = False
        self._interrupted = False
        self._reading = threading.Lock()
        container, stream = opened or open_video(name, location)
        self._tick = Fraction(stream.time_base or 1)  # type: ignore[arg-type, unused-ignore]
        self._log = DamageLog(self.damage, self._stamps, self._tick)
        rate = stream.guessed_rate or stream.average_rate
        self.fps = float(rate) if rate else None
        self._step = max(round(1 / (self._tick * (rate or USUAL_FPS))), 1)
        self._timeline = Timeline(self._tick, self._step)
        self._use(container, stream)
        if container.size and self._packets.has_broken_index():
            self._options = WITHOUT_INDEX
            self._reopen()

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
        self._interrupted, self._wanted = False, None
        if start > len(self._stamps) + NEAR_FRAMES:
            self._scan()
        nearest = min(start, len(self._stamps) - 1)
        return (each for each in self._frames_from_known(nearest, self._suits_card) if each.index >= start)

    def frames_from_time(self, seconds: float) -> Iterator[Frame]:
        self._interrupted, self._wanted = False, None
        stamp = self._stamps[0] + seconds / self._tick
        if stamp > self._stamps[-1] + NEAR_FRAMES * self._step:
            self._scan()
        nearest = max(bisect_left(self._stamps, stamp) - 1, 0)
        return (each for each in self._frames_from_known(nearest, self._suits_card) if each.time >= seconds)

    def frame_times(self, reach: float | None = None) -> Sequence[float] | None:
        is_local = self._location.address.startswith("file:")  # or it would be fetched twice
        if is_local and (reach or inf) * SCAN_SPEED > (self.expected_frames or 0):
            self._scan()
        if self._key_frames is None or self._timeline.is_irregular:
            return None
        ticks, per_second = self._tick.as_integer_ratio()
        return [(stamp - self._stamps[0]) * ticks / per_second for stamp in self._stamps]

    def chosen(self, numbers: Sequence[int]) -> Iterator[Frame]:
        is_dense = numbers and numbers[-1] - numbers[0] < len(numbers) * JUMP_FRAMES
        if self.card_sharing and self._suits_card and is_dense:
            wanted = set(numbers)  # the card passes the others sooner than the software skips them
            frames = takewhile(lambda frame: frame.index <= numbers[-1], self.frames(numbers[0]))
            return (frame for frame in frames if frame.index in wanted)
        return self._chosen_in_software(numbers)

    def _chosen_in_software(self, numbers: Sequence[int]) -> Iterator[Frame]:
        keys = self._key_frames or []
        # Only in H.264 is it certain that no frame leans on one that is marked so.
        if self._stream.codec_context.name == "h264" and not self._packets.is_avi:
            self._wanted = {self._stamps[number] for number in numbers}
        frames: Iterator[Frame] = iter(())
        frame, may_jump = None, True
        for number in numbers:
            place = bisect_right(keys, number)
            if frame is None or (may_jump and place and keys[place - 1] > frame.index + JUMP_FRAMES):
                frames = self._frames_from_known(number)
                frame = next(frames, None)
                may_jump = frame is not None and frame.index == number  # or it began again from the start
            while frame and frame.index < number:
                frame = next(frames, None)
            if frame is None:
                return
            if frame.index == number:
                yield frame
            else:
                self._log.note(FRAMES_LOST, self._stamps[number])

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
        self._packets = Packets(container, stream, self._log.note_stored)
        self._clock = Clock(container, self._packets, self._timeline)
        prepare(stream.codec_context)

    def _reopen(self) -> None:
        self._container.close()
        self._use(*open_video(self.name, self._location, self._options))

    def _describe(self, first: av.VideoFrame) -> None:
        stream, container = self._stream, self._container
        self.first_wh = Presenter(stream, first).picture(first).size_wh
        self.started = creation_time(container, stream)
        if 0 < stream.frames < UNFINISHED_AVI_COUNT:
            # An AVI's header also counts the empty frames that pad its timeline.
            indexed = sum(not entry.is_discard for entry in stream.index_entries)
            self.frame_count = indexed if indexed > PROBED_FRAMES else stream.frames
        if stream.frames < UNFINISHED_AVI_COUNT:
            overall = (container.duration or 0) / av.time_base
            self.duration = float((stream.duration or 0) * self._tick) or overall or None
        if container.streams.audio and container.size:  # a pipe cannot be read twice
            origin = stream.start_time or 0 if self._packets.is_avi else self._stamps[0]
            seconds = float(origin * self._tick)
            self.sound = Sound(self._location, self._options, stream.index, self._timeline, seconds)

    def _frames_from_known(self, index: int, on_card: bool = False) -> Iterator[Frame]:
        """From that frame or, if the file allows no jump there, from the first."""
        stamps, (ticks, per_second) = self._stamps, self._tick.as_integer_ratio()
        for number, stamp, picture, _ in (self._with_card if on_card else self._in_software)(index):
            if self._wanted:
                number = bisect_left(stamps, stamp)
            elif number == len(stamps):
                stamps.append(stamp)
            yield Frame(self.name, number, (stamp - stamps[0]) * ticks / per_second, picture)

    @property
    def _suits_card(self) -> bool:
        is_on_disk = self._location.address.startswith("file:") and bool(self._container.size)
        return is_on_disk and self._packets.format in CONTAINERS

    def _with_card(self, index: int) -> Iterator[Decoded]:
        return CardFile(
            self.name,
            self._location,
            self._timeline,
            lambda: self.card_sharing,
            lambda: self._stream,
            lambda: self._interrupted,
        ).frames(index, self._in_software)

    def _in_software(self, index: int) -> Iterator[Decoded]:
        decoded = self._jump(index) if index and not self._timeline.is_irregular else None
        if decoded is None:
            index, decoded = 0, self._rewind()
        size, presenter = None, None
        for number, (stamp, frame) in enumerate(decoded, index):
            if size != (size := (frame.width, frame.height)):
                check_size(self.name, *size)
            presenter = presenter or Presenter(self._stream, frame)
            yield Decoded(number, stamp, presenter.picture(frame), frame)

    def _rewind(self) -> Iterator[Stamped]:
        unread, self._unread = self._unread, None
        if unread is not None:
            return unread
        self._reopen()
        return self._decode(from_start=True)

    def _jump(self, index: int) -> Iterator[Stamped] | None:
        self._unread = None
        target = self._stamps[index]
        for lead in SEEK_LEADS:
            point = target - round(lead / self._tick)
            if point <= self._stamps[0]:
                break
            try:
                if self._options or not self._clock.seek(point):
                    break
            except av.FFmpegError as error:
                raise_if_out_of_memory(error)
                break
            decoded = self._decode(from_start=False)
            after_key_frame = False  # frames shown before it may refer to ones that were not decoded
            for stamp, frame in decoded:
                after_key_frame |= frame.key_frame
                if stamp == target and after_key_frame and not self._timeline.is_irregular:
                    return chain([(stamp, frame)], decoded)
                if stamp >= target:
                    break
        return None

    def _decode(self, from_start: bool) -> Iterator[Stamped]:
        jump, timeline = JUMP / self._tick, self._timeline
        stamp = None
        for stamp, frame, is_stray in without_strays(
            self._decode_as_stamped(from_start),
            self._step,
            2 * MOST_STRAYS,
            harmless_leap=0 if self._container.size else float(jump),  # a pipe's frames must not wait
            last_leap=float(jump) if self._clock.is_broadcast else inf,
            keeps_pace=self._packets.format == "mpeg",  # FFmpeg guesses most of its stamps, and may lag
        ):
            if is_stray:
                timeline.is_irregular = True
            if frame.is_corrupt:
                self._log.note(FRAMES_LOST, stamp)
            self._log.latest_stamp = stamp
            yield stamp, frame
        # An error while the decoder drains goes unreported, and takes the remaining frames with it.
        is_short = stamp is not None and self._last_due() - stamp > 0.75 * self._step
        if is_short and not (self._interrupted or timeline.is_irregular or timeline.has_joins or self.damage):
            self._log.note(FRAMES_LOST, None)

    def _last_due(self) -> int:
        return max(self._wanted) if self._wanted else self._packets.last_due

    def _decode_as_stamped(self, from_start: bool) -> Iterator[tuple[int | None, av.VideoFrame]]:
        decoder, clock, stamp_of = decoder_of(self._stream), self._clock, self._packets.stamp_of
        started = is_settled = from_start
        packets = with_ending(decoder, clock.read())
        ended, packet = False, None
        while not ended and not self._interrupted:
            try:
                with self._reading:
                    packet = next(packets, None)
                    ended = packet is None
                    started = started or packet is None or packet.is_keyframe
                    if self._wanted and packet is not None and packet.pts is not None:
                        decoder.skip_frame = "DEFAULT" if packet.pts in self._wanted else "NONREF"
                    frames = decoder.decode(packet) if started else []
            except av.FFmpegError as error:
                raise_if_out_of_memory(error)
                if is_settled:
                    self._log.note(FRAMES_LOST, None)
                frames = readable_part(decoder, packet)
            self._log.offset = clock.offset
            for frame in frames:
                is_settled = True
                yield stamp_of(frame), frame

    def _scan(self) -> None:
        """Learn all stamps without decoding, if the packets can be trusted to be the frames."""
        if self._scanned or self._timeline.is_irregular or not self._container.size:
            return
        decoded = [stamp for stamp, _ in islice(self._rewind(), PROBED_FRAMES)]
        self._scanned = not self._interrupted
        if self._interrupted or self._timeline.is_irregular:
            return
        container, stream = open_video(self.name, self._location, self._options)
        with container:
            found = scan(container, stream, self._timeline, decoded[0], lambda: self._interrupted)
        if found and all(list(known) == found.stamps[: len(known)] for known in (decoded, self._stamps)):
            self._stamps.extend(found.stamps[len(self._stamps) :])
            self._key_frames = sorted(bisect_left(found.stamps, stamp) for stamp in found.key_stamps)

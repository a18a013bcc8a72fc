"""Annotated H.264 video with the source's timing, which stays playable if the run is killed."""

from array import array
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from fractions import Fraction
from math import inf

import av
from av.video.reformatter import ColorPrimaries, ColorRange, ColorTrc

from framehawk.devices.base import CORES
from framehawk.outputs.base import Writer
from framehawk.outputs.remux import end_avi, fit_avi_rate, pad_avi, put_index_first
from framehawk.outputs.sound import SoundTrack
from framehawk.outputs.video_frames import video_frame
from framehawk.project.every import frames_apart
from framehawk.result import Result
from framehawk.sources.base import USUAL_FPS
from framehawk.sources.container import raise_if_out_of_memory

# Each hands finished frames to the disk twice a second or more. The MP4 is written in fragments,
# and rewritten as an ordinary one when it is closed.
CONTAINERS = {
    ".mp4": ("mp4", {"movflags": "delay_moov+default_base_moof+skip_trailer", "frag_duration": "400000"}),
    ".mkv": ("matroska", {"cluster_time_limit": "400"}),
    ".avi": ("avi", {"max_interleave_delta": "400000"}),  # LAME 4.1 may hold back over a second of sound
}
# Without look-ahead and B-frames, the encoder holds back only one frame for each of its threads.
# The other analyses that are off would run before the threads part, and gain nothing in size or PSNR.
X264 = {"preset": "superfast", "crf": "20"}
X264_TUNING = "bframes=0:rc-lookahead=0:force-cfr=1:scenecut=0:weightp=0:aq-mode=0:partitions=none:8x8dct=0"
HELD_BACK = 0.3  # seconds
# Each thread takes 25 MB at 1080p, and only behind a GPU is the video the slowest part of a run.
THREADS_BEHIND_CPU = 3
MOST_THREADS = 20
MOST_PAINTERS = 8
KEY_FRAME_SECONDS = 2
FINE_TICK = Fraction(1, 90_000)
BT709 = 1  # as AVColorSpace


class VideoWriter(Writer):
    """The first frame sets the size, made even; later ones of another size are fitted into it."""

    def _open(self) -> None:
        kind, options = CONTAINERS[self.path.suffix.lower()]
        self.location.write_bytes(b"")  # FFmpeg would report a bad path only with the first packet
        location = f"file:{self.location.absolute()}"
        self._container = av.open(location, "w", kind, container_options={**options, "flush_packets": "1"})
        self._stream: av.VideoStream | None = None
        self._sound: SoundTrack | None = None
        self._painters = ThreadPoolExecutor(MOST_PAINTERS, "framehawk-paint")
        self._encoder = ThreadPoolExecutor(1, "framehawk-video")
        self._under_way: deque[Future[None]] = deque()
        self._most_under_way = 0  # frames
        self._is_avi = kind == "avi"
        self._times = array("d")  # of an AVI's frames
        self._muxed_stamp = 0

    def _start(self, result: Result) -> av.VideoStream:
        source, kind = self.context.source, self._container.format.name
        assert source is not None
        rate = Fraction(source.fps or USUAL_FPS).limit_denominator(1001)
        # An AVI has a slot for each tick, and players show its tick as the frame rate.
        self._tick = {"avi": 1 / rate, "matroska": Fraction(1, 1000)}.get(kind, FINE_TICK)
        self._duration = max(round(1 / (rate * self._tick)), 1)
        self._origin, self._stamp = result.frame.time, -1
        span = self.context.project.input
        apart = Fraction(frames_apart(span.every, float(rate))).limit_denominator(1001)
        self._longest = max(round(apart / (rate * self._tick)), 1)
        self._end = (min(span.end or inf, source.duration or inf) - self._origin) / float(self._tick)
        slots, rate = rate, (rate / apart).limit_denominator(10**6) or rate
        stream = self._container.add_stream("libx264", slots if self._is_avi else rate, time_base=self._tick)
        encoder = stream.codec_context
        encoder.width, encoder.height = (side + side % 2 for side in result.frame.picture.size_wh)
        encoder.pix_fmt = "yuv420p"
        encoder.sample_aspect_ratio = self._pixel_aspect = result.frame.picture.pixel_aspect
        encoder.colorspace, encoder.color_range = BT709, ColorRange.MPEG
        encoder.color_primaries, encoder.color_trc = ColorPrimaries.BT709, ColorTrc.BT709
        encoder.gop_size = max(round(rate * KEY_FRAME_SECONDS), 1)
        encoder.thread_type = "FRAME"
        is_modest = source.is_live or result.device == "cpu"
        ahead = "sync-lookahead=0" if is_modest else "sync-lookahead=4:lookahead-threads=4"
        encoder.options = {**X264, "x264-params": f"{X264_TUNING}:{ahead}"}
        if is_modest:
            encoder.thread_count = min(max(int(rate * HELD_BACK), 1), CORES, THREADS_BEHIND_CPU)
        else:
            encoder.thread_count = min(CORES * 5 // 4, MOST_THREADS)
            self._most_under_way = min(CORES, 2 * MOST_PAINTERS)
        if self.context.project.keeps_sound and source.sound:
            self._sound = SoundTrack(self._container, source.sound, self._origin)
        return stream

    def _write(self, result: Result) -> None:
        try:
            self._add(result)
        except av.FFmpegError as error:
            self._has_failed = True
            raise_if_out_of_memory(error)
            raise

    def _add(self, result: Result) -> None:
        stream = self._stream = self._stream or self._start(result)
        if self._is_avi:
            self._times.append(result.frame.time - self._origin)
        self._stamp = max(round((result.frame.time - self._origin) / self._tick), self._stamp + 1)
        size_wh = stream.codec_context.width, stream.codec_context.height
        # The caller may go on to change the detections.
        own = result._replace(record=result.record._replace(detections=result.detections.copy()))
        painted = self._painters.submit(self._paint, own, size_wh, self._stamp)
        self._under_way.append(self._encoder.submit(self._encode_painted, stream, painted))
        self._catch_up(leaving=self._most_under_way)

    def _catch_up(self, leaving: int) -> None:
        while len(self._under_way) > leaving:
            self._under_way.popleft().result()

    def _paint(self, result: Result, size_wh: tuple[int, int], stamp: int) -> av.VideoFrame:
        overlay = self.context.project.draws_overlay
        frame = video_frame(result, size_wh, self._pixel_aspect, overlay)
        frame.pts, frame.time_base = stamp, self._tick
        return frame

    def _encode_painted(self, stream: av.VideoStream, painted: Future[av.VideoFrame]) -> None:
        if self._has_failed:  # a muxer that has failed crashes on the next packet
            return
        try:
            self._encode(stream, frame := painted.result())
            if self._sound:
                self._sound.copy_until(frame.time)  # type: ignore[arg-type, unused-ignore]
        except (OSError, av.FFmpegError):
            self._has_failed = True
            raise

    def _encode(self, stream: av.VideoStream, frame: av.VideoFrame | None) -> None:
        for packet in stream.encode(frame):
            # It counts only for the last frame, which would get none.
            packet.duration = 1 if self._is_avi else self._duration_at(packet.pts or 0)
            if self._is_avi:
                pad_avi(self._container, packet, self._muxed_stamp)
                self._muxed_stamp = packet.pts or 0
            self._container.mux(packet)

    def _duration_at(self, stamp: int) -> int:
        """In ticks. A frame also stands for those that `--every` leaves out after it."""
        return max(round(min(self._longest, self._end - stamp)), self._duration)

    def _close(self) -> None:
        try:
            self._finish()
        except av.FFmpegError as error:
            raise_if_out_of_memory(error)
            raise
        if self._stream and not self._has_failed and self.location.is_file():
            self._rewrite()

    def _finish(self) -> None:
        with self._container, self._painters, ExitStack() as stack:
            if self._sound:
                stack.callback(self._sound.close)
            with self._encoder:
                self._catch_up(leaving=0)
            if self._has_failed:
                return
            if self._stream:
                self._encode(self._stream, None)
                if self._is_avi and (last := self._duration_at(self._stamp)) > 1:
                    end_avi(self._container, self._stream, self._stamp, self._stamp + last - 1)
            if self._sound:
                end = (
                    self._times[-1] + self._duration_at(self._stamp) * self._tick
                    if self._is_avi
                    else (self._stamp + self._duration_at(self._stamp)) * self._tick
                )
                self._sound.finish(float(end))
                self.warnings += [f"{self.path} {clause}." for clause in self._sound.warnings]

    def _rewrite(self) -> None:
        """If this fails, as on a full disk, the file that was written so far stays."""
        try:
            if self._is_avi:
                fit_avi_rate(self.location, 1 / self._tick, self._times)
            elif self.path.suffix.lower() == ".mp4":
                put_index_first(self.location)
        except (OSError, av.FFmpegError) as error:
            if isinstance(error, av.FFmpegError):
                raise_if_out_of_memory(error)
            flaw = "plays too slowly in places" if self._is_avi else "is a fragmented MP4"
            self.warnings.append(
                f"{self.path} holds every frame but {flaw}, as it could not be rewritten: {error.strerror}."
            )

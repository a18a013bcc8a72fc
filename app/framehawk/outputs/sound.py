"""Carries a source's sound into a video, in step with the frames that are written."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

import av
import numpy as np
from av.container import OutputContainer

from framehawk.sources.container import open_container, packets_of
from framehawk.sources.location import Location

RATES = (48_000, 44_100, 32_000)  # that AAC and MP3 both take
BITS_PER_CHANNEL = 96_000
SLIP = 0.05  # seconds that the sound may be off its timestamps before silence or a cut corrects it
SEEK_LEAD = 1.0  # seconds


class SoundTrack:
    """Encodes anew, so that any codec fits any container and the cut falls on the exact sample.

    `origin` is the time on the source's clock at which the written video begins.
    """

    def __init__(self, output: OutputContainer, location: Location, origin: float) -> None:
        self._output = output
        self._origin = origin
        self._input = open_container(location)
        self._stream: av.AudioStream | None = None
        source = next((each for each in self._input.streams.audio if each.codec_context), None)
        if source is None:
            return
        decoder = source.codec_context
        self._rate = decoder.rate if decoder.rate in RATES else RATES[0]
        self._layout = "mono" if decoder.channels == 1 else "stereo"
        channels = min(decoder.channels, 2) or 2
        codec = "libmp3lame" if output.format.name == "avi" else "aac"
        stream = output.add_stream(
            codec, self._rate, layout=self._layout, bit_rate=BITS_PER_CHANNEL * channels
        )
        assert isinstance(stream, av.AudioStream)
        self._stream = stream
        self._written = 0  # samples
        self._ready = np.zeros((channels, 0), np.float32)
        self._pieces = self._read(source)
        self._next = next(self._pieces, None)

    def copy_until(self, seconds: float) -> None:
        """Where the source has no sound, silence is written, as the muxer would wait for it."""
        if self._stream is None:
            return
        end = round(seconds * self._rate)
        while self._written < end:
            if not self._ready.size:
                self._ready = self._take(min(end - self._written, self._rate))
            samples, self._ready = np.split(self._ready, [end - self._written], axis=1)
            if samples.size:
                frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples), "fltp", self._layout)
                frame.rate, frame.pts, frame.time_base = self._rate, self._written, Fraction(1, self._rate)
                self._written += frame.samples
                self._output.mux(self._stream.encode(frame))

    def finish(self, seconds: float) -> None:
        with self._input:
            if self._stream:
                self.copy_until(seconds)
                self._output.mux(self._stream.encode(None))

    def _take(self, most_silence: int) -> np.ndarray:
        """The samples that follow those written; there may be none."""
        if self._next is None:
            return np.zeros((len(self._ready), most_silence), np.float32)
        position, samples = self._next
        early = 0 if position is None else self._written - position
        slip = SLIP * self._rate if self._written else 0
        if -early > slip:
            return np.zeros((len(samples), min(-early, most_silence)), np.float32)
        self._next = next(self._pieces, None)
        return samples[:, early:] if early > slip else samples

    def _read(self, source: av.AudioStream) -> Iterator[tuple[int | None, np.ndarray]]:
        """Samples, each run with its place in the written video if the source gives one."""
        resampler, layout = None, None
        with suppress(av.FFmpegError):  # the video's reader reports a damaged file
            start = (self._input.start_time or 0) / av.time_base
            if self._origin - SEEK_LEAD > start:
                with suppress(av.FFmpegError):
                    self._input.seek(round((self._origin - SEEK_LEAD) * av.time_base))
            for packet in packets_of(self._input, source):
                try:
                    frames = packet.decode()
                except av.InvalidDataError:
                    continue
                for frame in frames:
                    if (
                        layout != (layout := (frame.format.name, frame.layout.name, frame.rate))
                        or not resampler
                    ):
                        resampler = av.AudioResampler("fltp", self._layout, self._rate)
                    for piece in resampler.resample(frame):
                        place = (
                            None if piece.time is None else round((piece.time - self._origin) * self._rate)
                        )
                        yield place, piece.to_ndarray()

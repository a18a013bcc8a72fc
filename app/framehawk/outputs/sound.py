"""Carries a source's sound into a video, in step with the frames that are written."""

from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

import av
import numpy as np
from av.container import OutputContainer

from framehawk.sources.base import Sound
from framehawk.sources.container import raise_if_out_of_memory, reason_of
from framehawk.sources.sound import SoundReader
from framehawk.wording import clock_text

RATES = (48_000, 44_100, 32_000)  # that AAC and MP3 both take
BITS_PER_CHANNEL = 96_000
SLIP = 0.05  # seconds that the sound may be off its timestamps before silence or a cut corrects it
MOST_CUT = 1.0  # seconds of sound in a row that may be left out without a warning
MP3_DELAY = 1105  # samples that LAME puts before the sound


class Samples(NamedTuple):
    place: int  # in the written video
    values: np.ndarray | None  # None where the sound is unreadable
    is_exact: bool = False  # nothing before them may push them off their place


class SoundTrack:
    """Encodes anew, so that any codec fits any container and the cut falls on the exact sample.

    `start` is the source's time at which the written video begins. Faults go into `warnings`, as
    clauses about the source.
    """

    def __init__(self, output: OutputContainer, sound: Sound, start: float) -> None:
        self.warnings: list[str] = []
        self._output = output
        self._start, self._origin = start, sound.origin + start
        self._stream: av.AudioStream | None = None
        try:
            self._reader = SoundReader(sound)
        except av.FFmpegError as error:
            raise_if_out_of_memory(error)
            self.warnings.append(f"has no sound, as the source could not be read again: {reason_of(error)}")
            return
        if not self._reader.is_players_track:
            outcome = (
                "has another sound track than a player would choose" if self._reader.track else "has no sound"
            )
            self.warnings.append(f"{outcome}, as FFmpeg cannot decode the source's sound codec")
        if self._reader.track is None:
            self._reader.close()
            return
        decoder = self._reader.track.codec_context
        self._rate = decoder.rate if decoder.rate in RATES else RATES[0]
        self._layout = "mono" if decoder.channels == 1 else "stereo"
        channels = min(decoder.channels, 2) or 2
        is_avi = output.format.name == "avi"
        stream = output.add_stream(
            "libmp3lame" if is_avi else "aac",
            self._rate,
            layout=self._layout,
            bit_rate=BITS_PER_CHANNEL * channels,
        )
        assert isinstance(stream, av.AudioStream)
        self._stream = stream
        # An AVI cannot begin before 0, and would delay its picture by a whole frame to make room.
        self._written = MP3_DELAY if is_avi else 0  # samples
        self._has_begun = self._has_lost = False
        self._ready = np.zeros((channels, 0), np.float32)
        self._pieces = _resampled(self._reader, self._origin, self._layout, self._rate)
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
        if self._stream:
            self.copy_until(seconds)
            self._output.mux(self._stream.encode(None))

    def close(self) -> None:
        if self._stream:
            self._reader.close()

    def _take(self, most_silence: int) -> np.ndarray:
        """The samples that follow those written; there may be none."""
        if self._next is None:
            return np.zeros((len(self._ready), most_silence), np.float32)
        place, values, is_exact = self._next
        early = self._written - place
        slip = SLIP * self._rate if self._has_begun and not is_exact else 0
        if -early > slip:
            self._has_begun = False
            return np.zeros((len(self._ready), min(-early, most_silence)), np.float32)
        self._next = next(self._pieces, None)
        if place >= 0 and (values is None or early > MOST_CUT * self._rate):
            self._note_loss()
        if values is None:
            self._has_begun = False
            return self._ready
        values = values[:, early:] if early > slip else values
        self._has_begun = bool(values.size)
        return values

    def _note_loss(self) -> None:
        if not self._has_lost:
            self._has_lost = True
            when = clock_text(self._start + self._written / self._rate)
            self.warnings.append(f"lacks some sound, as the source's is damaged, first at {when}")


def _resampled(reader: SoundReader, origin: float, layout: str, rate: int) -> Iterator[Samples]:
    resampler, form = None, None
    for time, frame, is_first in reader.pieces(origin):
        place = round((time - origin) * rate)
        if frame is None:
            yield Samples(place, None)
            continue
        if form != (form := (frame.format.name, frame.layout.name, frame.rate)) or not resampler:
            resampler = av.AudioResampler("fltp", layout, rate)
        frame.pts = None
        try:
            converted = resampler.resample(frame)
        except av.FFmpegError as error:  # a damaged frame may claim any layout
            raise_if_out_of_memory(error)
            resampler = None
            yield Samples(place, None)
            continue
        if converted:
            yield Samples(place, np.hstack([each.to_ndarray() for each in converted]), is_first)

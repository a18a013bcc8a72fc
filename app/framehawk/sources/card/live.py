"""Decodes a live stream: on the card where that is wanted and works, and else in software."""

from math import inf
from typing import TYPE_CHECKING

import av

from framehawk.devices.base import GpuPlane
from framehawk.errors import DeviceError
from framehawk.frame import Picture
from framehawk.sources.base import USUAL_FPS
from framehawk.sources.card import CODECS, MOST_FAILURES, is_usable, suits
from framehawk.sources.card.bitstream import Bitstream, IrregularError, Unit
from framehawk.sources.clock import MOST_REORDERED
from framehawk.sources.packets import Packet
from framehawk.sources.picture import DecodedPicture, Presenter, decoder_of

if TYPE_CHECKING:
    from framehawk.devices.nvdec import Decoder
    from framehawk.sources.card.picture import CardPicture

PIXELS_PER_THREAD = 1920 * 1080

Stamped = tuple[int | None, Picture]


class StreamDecoder:
    """For one connection. From a key frame on, the card decodes beside the software until they agree."""

    def __init__(self, stream: av.VideoStream, fps: float | None) -> None:
        self._stream, self._software, self._fps = stream, decoder_of(stream), fps or USUAL_FPS
        # FFmpeg would start a thread for every core, for each of a hundred cameras.
        self._software.thread_count = max(
            self._software.width * self._software.height // PIXELS_PER_THREAD, 1
        )
        self._presenter: Presenter | None = None
        self._bitstream = Bitstream(stream) if self._software.codec.canonical_name in CODECS else None
        self._failures = 0
        self._needs_key_frame = False
        self._card: Decoder | None = None
        self._entry = Unit(b"", 0)  # where the card began
        self._like: DecodedPicture | None = None  # that frame, by the software
        self._on_trial: list[tuple[int, GpuPlane]] | None = None  # the card's frames, until it is trusted
        self._repeats_until: float = -inf  # a stamp

    def decode(self, packet: Packet, prefers_card: bool) -> list[Stamped]:
        pictures: list[Stamped] = []
        try:
            unit = self._unit_of(packet, prefers_card)
            if self._card and (unit is None or unit.header not in (None, self._entry.header)):
                pictures = self._pictures_of(self._card.decode(b"")) if self._on_trial is None else []
                self.close()
            if self._card and unit and self._on_trial is None:
                return self._pictures_of(self._card.decode(unit.data, unit.stamp))
            self._needs_key_frame &= not packet.is_keyframe
            frames = [] if self._needs_key_frame else self._software.decode(packet)
            pictures += [(frame.pts, self._picture_of(frame)) for frame in frames]
            if unit and (self._card or unit.is_entry):
                pictures += self._try(unit, frames)
        except av.InvalidDataError:  # usual until the first key frame
            pass
        except (DeviceError, IrregularError, MemoryError):
            self._failures += 1
            self.close()
        return pictures

    def rest(self) -> list[Stamped]:
        """The frames that it still holds, as at the end of a stream. It may go on from any key frame."""
        if self._card and self._on_trial is None and not self._software.has_b_frames:
            return []  # the card holds none, and a new decoder there would cost time
        pictures = self.decode(av.Packet(), prefers_card=False)
        self._software.flush_buffers()
        return pictures

    def close(self) -> None:
        """Of the card's decoder. The software can go on."""
        card, self._card = self._card, None
        if card and self._on_trial is None:
            self._software.flush_buffers()
            self._needs_key_frame = True
        if card:
            card.close()

    def _unit_of(self, packet: Packet, prefers_card: bool) -> Unit | None:
        """None if the card has no use for it."""
        may_begin = prefers_card and packet.is_keyframe and self._failures < MOST_FAILURES
        if self._bitstream and packet.size and (self._card or (may_begin and is_usable())):
            return self._bitstream.unit_of(packet)
        return None

    def _picture_of(self, frame: av.VideoFrame) -> DecodedPicture:
        self._presenter = self._presenter or Presenter(self._stream, frame)
        return self._presenter.picture(frame)

    def _try(self, unit: Unit, frames: list[av.VideoFrame]) -> list[Stamped]:
        """`frames` are the software's latest. Once the card is trusted, gives those that it is ahead by."""
        card = self._card or self._open_card(unit)
        assert self._on_trial is not None
        self._on_trial += card.decode(unit.data, unit.stamp)
        for frame in frames:
            self._repeats_until = frame.pts or 0
            if frame.pts == self._entry.stamp and suits(self._stream, frame, self._picture_of(frame)):
                self._like = self._picture_of(frame)
        pixels = dict(self._on_trial).get(self._entry.stamp)
        if self._like is None or pixels is None:
            if len(self._on_trial) > MOST_REORDERED:
                raise DeviceError("The GPU cannot decode this stream.")
            return []
        if not _card_picture(pixels, self._like).equals_its_like():
            raise DeviceError("The GPU decodes this stream to other pixels.")
        ahead, self._on_trial = self._on_trial, None
        return self._pictures_of(ahead)

    def _open_card(self, entry: Unit) -> "Decoder":
        from framehawk.devices.nvdec import Decoder

        software = self._software
        size_wh = software.width, software.height
        pixel_rate = size_wh[0] * size_wh[1] * self._fps
        self._card = Decoder(software.codec.canonical_name, size_wh, pixel_rate, software.has_b_frames)
        self._entry, self._like, self._on_trial = entry, None, []
        return self._card

    def _pictures_of(self, frames: list[tuple[int, GpuPlane]]) -> list[Stamped]:
        assert self._like
        new = [(stamp, pixels) for stamp, pixels in frames if stamp > self._repeats_until]
        if new:
            self._repeats_until = -inf  # later on, a camera's clock may step back
        return [(stamp, _card_picture(pixels, self._like)) for stamp, pixels in new]


def _card_picture(pixels: GpuPlane, like: DecodedPicture) -> "CardPicture":
    from framehawk.sources.card.picture import CardPicture  # it needs a card

    return CardPicture(pixels, like)

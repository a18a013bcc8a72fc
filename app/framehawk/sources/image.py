"""Image files. The pages of a TIFF and the pictures of an animation are its frames."""

import struct
import warnings
from collections.abc import Iterator
from importlib import import_module
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import BinaryIO, cast

import av
import cv2
import numpy as np
from PIL import ExifTags, Image
from PIL.TiffImagePlugin import ImageFileDirectory_v2

from framehawk import memory
from framehawk.errors import SourceError
from framehawk.frame import Frame, Picture
from framehawk.sources import image_decoders as decoders
from framehawk.sources.base import Source
from framehawk.sources.damage import CUT_SHORT
from framehawk.sources.image_formats import Bytes, format_of, is_animated, mapped, tiff_head, tiff_links
from framehawk.sources.limits import check_size
from framehawk.sources.picture import Presenter
from framehawk.sources.still import StillPicture, Stored

# What the libraries raise for a broken file.
UNREADABLE = (
    cv2.error, struct.error, av.FFmpegError, ArithmeticError, EOFError, LookupError, OSError,
    RuntimeError, SyntaxError, TypeError, ValueError, Image.DecompressionBombError,
)  # fmt: skip
PILLOW_PLUGINS: dict[str | None, str] = {
    "JPEG": "Jpeg",
    "PNG": "Png",
    "TIFF": "Tiff",
    "WEBP": "WebP",
    "BMP": "Bmp",
    "JPEG2000": "Jpeg2K",
    "AVIF": "Avif",
}
BMP_BIT_DEPTH = slice(28, 29)
PART_LOST = "part of the picture is missing or unreadable"
PROBED_FRAMES = 8  # of an animation, for its rate
SHORTEST_DELAY, DEFAULT_DELAY = 10, 100  # milliseconds; browsers replace a delay up to the one by the other

# Sizes are checked here, and damage that matters is named here.
warnings.filterwarnings("ignore", module=r"PIL\.")


class ImageFile(Source):
    def __init__(self, name: str, downloaded: bytes | None = None) -> None:
        super().__init__(name)
        try:
            self._data: Bytes = downloaded or mapped(name)
            self._file: BinaryIO = BytesIO(downloaded) if downloaded else Path(name).open("rb")  # noqa: SIM115
        except OSError as error:
            raise SourceError(f"Cannot read {name}: {error.strerror}.") from None
        except ValueError:
            raise SourceError(f"{name} is empty.") from None
        self._format = format_of(self._data)
        self._is_animated = is_animated(self._data)
        self._links = list(tiff_links(self._data))
        self._pages = max(len(self._links), 1)
        try:
            self._first = self._open_animation() if self._is_animated else self._open_pages()
        except (SourceError, *UNREADABLE) as error:
            self.close()
            if isinstance(error, SourceError):
                raise
            memory.raise_if_out(error)
            raise SourceError(f"{name} is damaged, or not an image.") from None
        self.frame_count = self._pages
        self.is_still = self._pages == 1 and not self._is_animated

    def frames(self, start: int = 0) -> Iterator[Frame]:
        return self._animation_frames(start) if self._is_animated else self._page_frames(start)

    def close(self) -> None:
        self._data = b""  # lets go of the mapping
        self._file.close()

    def _open_pages(self) -> Picture:
        if self._pages > 1:
            self.fps, self.duration = 1.0, float(self._pages)
        if self._format == "TIFF" and self._links[-1:] != [0]:
            self.damage.append(f"{CUT_SHORT} after page {self._pages}")
        first = self._heif() if self._format == "HEIF" else self._page(self._header(), 0)
        if self._format == "JPEG" and not decoders.is_jpeg_whole(self._data):
            self.damage.append(PART_LOST)
        return first

    def _page_frames(self, start: int) -> Iterator[Frame]:
        header = self._header() if self._pages > 1 else None
        for index in range(start, self._pages):
            try:
                picture = self._page(header, index) if index else self._first
            except UNREADABLE as error:
                memory.raise_if_out(error)
                self._note(f"page {index + 1} is unreadable")
            else:
                yield Frame(self.name, index, float(index), picture)

    def _page(self, header: Image.Image | None, index: int) -> Picture:
        try:
            if header and index:
                header.info.pop("icc_profile", None)  # Pillow would keep the last page's
                header.seek(index)
        except UNREADABLE:
            header = None
        if header:
            check_size(self.name, *header.size)
        # Only FFmpeg gets the alpha right in a 16-bit JPEG 2000, a plain BMP, or a TIFF with 16-bit grey.
        if self._format == "JPEG2000" and header and header.has_transparency_data:
            return self._by_ffmpeg(self._data[:], "j2k_pipe")
        if self._format == "BMP" and self._data[BMP_BIT_DEPTH] == b"\x20":
            return self._by_ffmpeg(self._data[:], "bmp_pipe")
        if self._format == "TIFF" and not header:
            head = tiff_head(self._data, self._links[index - 1] if index else None)
            if self._has_alpha_sample(head):
                return self._by_ffmpeg(head + self._data[len(head) :], "tiff_pipe")
        return self._picture(decoders.decoded(self._data, header, index))

    def _has_alpha_sample(self, head: bytes) -> bool:
        tags = ImageFileDirectory_v2(head)
        self._file.seek(tags.next)
        tags.load(self._file)
        return any(tags.get(ExifTags.Base.ExtraSamples, ()))  # 0 is a sample that is not alpha

    def _by_ffmpeg(self, data: bytes, demuxer: str) -> Picture:
        with av.open(BytesIO(data), "r", format=demuxer) as container:
            stream = container.streams.video[0]
            check_size(self.name, stream.codec_context.width, stream.codec_context.height)
            [frame] = container.decode(stream)
            return Presenter(stream, frame).picture(frame)

    def _heif(self) -> Picture:
        import pillow_heif

        image = pillow_heif.open_heif(self._data[:], convert_hdr_to_8bit=False, bgr_mode=True)
        check_size(self.name, *image.size)
        return self._picture(decoders.heif(image))

    def _open_animation(self) -> Picture:
        self.fps = 1000 / min(delay for _, delay in islice(self._played(), PROBED_FRAMES))
        return next(self._animation_frames(0)).picture

    def _animation_frames(self, start: int) -> Iterator[Frame]:
        elapsed = 0.0
        for index, (image, delay) in enumerate(self._played()):
            if index >= start:
                picture = self._picture(decoders.animation_frame(self._data, image))
                yield Frame(self.name, index, elapsed / 1000, picture)
            elapsed += delay

    def _played(self) -> Iterator[tuple[Image.Image, float]]:
        """The canvas after each step of an animation, and for how many milliseconds it stays."""
        if (image := self._header()) is None:
            return
        check_size(self.name, *image.size)
        hidden = int(image.info.get("default_image", False))  # for viewers that cannot animate a PNG
        self._pages = getattr(image, "n_frames", 1) - hidden
        for index in range(self._pages):
            try:
                image.seek(index + hidden)
                image.load()
            except UNREADABLE as error:
                memory.raise_if_out(error)
                self._note(f"{CUT_SHORT} or damaged after frame {index} of {self._pages}")
                return
            delay = image.info.get("duration", 0)
            yield image, delay if delay > SHORTEST_DELAY else DEFAULT_DELAY

    def _header(self) -> Image.Image | None:
        """By the format's own class, as `Image.open` would apply Pillow's size limit instead of ours."""
        name = PILLOW_PLUGINS.get(self._format, "Ppm")
        opener = getattr(import_module(f"PIL.{name}ImagePlugin"), f"{name}ImageFile")
        self._file.seek(0)
        try:
            return cast(Image.Image, opener(self._file))
        except UNREADABLE:
            return None

    def _picture(self, stored: Stored) -> Picture:
        pixels = stored.pixels
        check_size(self.name, pixels.shape[1], pixels.shape[0])
        if pixels.dtype not in (np.uint8, np.uint16):
            raise SourceError(f"{self.name} holds {pixels.dtype} pixels; save it with 8 or 16 unsigned bits.")
        return StillPicture(stored)

    def _note(self, what: str) -> None:
        if what not in self.damage:
            self.damage.append(what)

"""Decodes one page of an image file.

OpenCV gives the pixels wherever it can, so that they are `cv2.imread`'s. Pillow reads the tags that
OpenCV ignores, and decodes the pictures that OpenCV would get wrong.
"""

from fractions import Fraction
from io import BytesIO
from typing import Any

import av
import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from framehawk.sources.colour import UNSPECIFIED, Colours
from framehawk.sources.image_formats import Bytes, jpeg_segments, png_chunk
from framehawk.sources.orientation import Orientation
from framehawk.sources.still import Stored, bgr_of, to_srgb

AS_STORED_BUT_UPRIGHT = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR
PNG_BIT_DEPTH = 24  # its place in the file
METADATA_MARKERS = {*range(0xE0, 0xEE), 0xEF, 0xFE}  # of a JPEG; Adobe's 0xEE tells the colour model
HUFFMAN_FRAMES = (0xC0, 0xC1, 0xC2)


def decoded(data: Bytes, header: Image.Image | None, index: int) -> Stored:
    """`header` is at that page, or `None` where Pillow cannot read it. Raises what the libraries raise."""
    if header is None:
        return Stored(_by_opencv(data, index, AS_STORED_BUT_UPRIGHT))
    profile = header.info.get("icc_profile")
    if header.mode == "CMYK" and profile and (transform := to_srgb(profile, "CMYK")):
        return Stored(bgr_of(transform.apply(header)), None, _orientation(header))
    if header.format == "AVIF":
        stored = _avif(data, header)
    elif header.has_transparency_data:
        stored = _transparent(data, header, index)
    else:
        stored = Stored(_by_opencv(data, index, AS_STORED_BUT_UPRIGHT))
    return _tagged(stored, data, header)


def animation_frame(data: Bytes, image: Image.Image) -> Stored:
    return _tagged(_by_pillow(image), data, image)


def heif(image: Any) -> Stored:
    """libheif joins the tiles, and turns and crops the picture."""
    pixels, tags = np.asarray(image), image.info.get("nclx_profile", {})
    colours = Colours.of(
        tags.get("color_primaries", UNSPECIFIED), tags.get("transfer_characteristics", UNSPECIFIED)
    )
    across, down = image.info.get("pixel_aspect_ratio", (1, 1))
    profile, aspect = image.info.get("icc_profile"), Fraction(across, down) if down else None
    return _split(pixels)._replace(colours=colours, profile=profile, pixel_aspect=aspect)


def is_jpeg_whole(data: Bytes) -> bool:
    """OpenCV fills what is missing with grey and does not tell. FFmpeg tells, and is quick at 1/8 size."""
    segments = list(jpeg_segments(data))
    if not any(marker in HUFFMAN_FRAMES for marker, _, _ in segments):
        return True  # FFmpeg cannot read it
    tables = [data[start:end] for marker, start, end in segments if marker not in METADATA_MARKERS]
    decoder = av.CodecContext.create("mjpeg", "r")
    decoder.options = {"err_detect": "explode", "lowres": "3"}
    try:
        decoder.decode(av.Packet(b"".join([data[:2], *tables, data[segments[-1][2] :]])))
    except av.FFmpegError as error:
        return not isinstance(error, av.InvalidDataError)
    return True


def _tagged(stored: Stored, data: Bytes, header: Image.Image) -> Stored:
    colours, aspect = stored.colours, None
    if header.format == "AVIF":
        colours = _avif_tags(data)[0]
    elif header.format == "PNG" and len(tags := png_chunk(data, b"cICP")) == 4:
        colours = Colours.of(tags[0], tags[1])
    # Dots per inch are for printers. Without a unit, the two numbers give a pixel's shape.
    density = header.info.get("jfif_density" if header.info.get("jfif_unit") == 0 else "aspect")
    if density and all(density) and density[0] != density[1]:
        aspect = Fraction(*density)
        if _orientation(header).transposed and not stored.orientation.transposed:
            aspect = 1 / aspect
    return stored._replace(colours=colours, profile=header.info.get("icc_profile"), pixel_aspect=aspect)


def _transparent(data: Bytes, header: Image.Image, index: int) -> Stored:
    if header.format == "PNG":
        stored = _split(_by_opencv(data, 0, cv2.IMREAD_UNCHANGED))
        if stored.alpha is None:  # one grey level is transparent, which OpenCV ignores
            top = 2 ** data[PNG_BIT_DEPTH] - 1
            level = (
                (int.from_bytes(png_chunk(data, b"tRNS")) & top) * np.iinfo(stored.pixels.dtype).max // top
            )
            stored = stored._replace(alpha=(stored.pixels != level).astype(np.uint8) * 255)
        return stored._replace(orientation=_orientation(header))
    stored = _by_pillow(header)
    if header.format == "TIFF" and 16 in header.getexif().get(ExifTags.Base.BitsPerSample, ()):
        # Pillow has only their upper 8 bits.
        return stored._replace(pixels=_by_opencv(data, index, AS_STORED_BUT_UPRIGHT))
    return stored


def _avif(data: Bytes, header: Image.Image) -> Stored:
    pixels = _by_opencv(data, 0, cv2.IMREAD_UNCHANGED)
    if pixels.dtype == np.uint16:  # OpenCV leaves 10 or 12 bits as they are, which would be nearly black
        pixels = (pixels * np.float32(65535 / (2 ** _avif_tags(data)[1] - 1))).round().astype(np.uint16)
    return _split(pixels)._replace(orientation=_orientation(header))


def _avif_tags(data: Bytes) -> tuple[Colours, int]:
    """Its colours and bit depth, which only FFmpeg tells."""
    with av.open(BytesIO(data[:]), "r", format="mov") as container:
        decoder = container.streams.video[0].codec_context
        bits = decoder.format.components[0].bits if decoder.format else 8
        return Colours.of(decoder.color_primaries, decoder.color_trc), bits


def _by_opencv(data: Bytes, index: int, flags: int) -> NDArray[Any]:
    file = np.frombuffer(data, np.uint8)
    pages = (
        cv2.imdecodemulti(file, flags, range=(index, index + 1))[1] if index else [cv2.imdecode(file, flags)]
    )
    if not pages or pages[0] is None:
        raise ValueError("OpenCV cannot decode it")
    return pages[0]


def _by_pillow(image: Image.Image) -> Stored:
    bgra = cv2.cvtColor(np.asarray(image.convert("RGBA")), cv2.COLOR_RGBA2BGRA)
    return _split(bgra)._replace(orientation=_orientation(image))


def _split(pixels: NDArray[Any]) -> Stored:
    if pixels.ndim == 2 or pixels.shape[2] == 3:
        return Stored(pixels)
    return Stored(pixels[..., :3] if pixels.shape[2] == 4 else pixels[..., 0], pixels[..., -1])


def _orientation(image: Image.Image) -> Orientation:
    """Pillow turns a TIFF's pages itself."""
    tag = None if image.format == "TIFF" else image.getexif().get(ExifTags.Base.Orientation)
    return Orientation.of_exif(tag)

"""Tags a picture whose pixels are not square. It keeps the source's size, so that the boxes fit it."""

import struct
import zlib
from fractions import Fraction

PNG_HEADER_END = 33
JFIF_DENSITY = slice(13, 18)  # a unit, of which 0 is none, and two numbers
LARGEST_TERM = 8000  # eight times as much still fits in 16 bits


def with_pixel_shape(encoded: bytes, pixel_aspect: Fraction) -> bytes:
    """For a PNG or JPEG from OpenCV, with the numbers in the order that FFmpeg reads and writes."""
    if pixel_aspect == 1:
        return encoded
    terms = pixel_aspect.limit_denominator(LARGEST_TERM).as_integer_ratio()
    if encoded.startswith(b"\x89PNG"):
        body = b"pHYs" + struct.pack(">IIB", *terms, 0)
        chunk = struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))
        return encoded[:PNG_HEADER_END] + chunk + encoded[PNG_HEADER_END:]
    if encoded[6:11] == b"JFIF\0":
        return encoded[: JFIF_DENSITY.start] + struct.pack(">BHH", 0, *terms) + encoded[JFIF_DENSITY.stop :]
    return encoded

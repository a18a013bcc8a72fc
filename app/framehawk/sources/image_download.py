"""Reads an image on a server as one on disk is read."""

from pathlib import PurePosixPath
from urllib.parse import urlsplit

from av.container import InputContainer

from framehawk.errors import SourceError
from framehawk.sources.base import Source
from framehawk.sources.certificates import Trust
from framehawk.sources.container import reason_of
from framehawk.sources.image_formats import LEFT_TO_FFMPEG, holds_image
from framehawk.sources.location import Location
from framehawk.sources.web import Fetcher

# Without a length, these may be a camera's endless run of pictures.
REPEATABLE_DEMUXERS = ("bmp_pipe", "image2", "jpeg_pipe", "png_pipe")
IMAGE_DEMUXERS = ("apng", "j2k_pipe", "tiff_pipe", "webp_anim", "webp_pipe")
IMAGE_BRANDS = ("avif", "avis", "heic", "heix", "heim", "heis", "mif1")
MOST_BYTES = 2**30


def image_on_server(name: str, location: Location, opened: InputContainer) -> Source | None:
    """`None` if what FFmpeg has opened is a video. Otherwise that is closed."""
    kind, url = opened.format.name, urlsplit(location.address)
    is_image = kind in IMAGE_DEMUXERS or opened.metadata.get("major_brand") in IMAGE_BRANDS
    if not (is_image or (kind in REPEATABLE_DEMUXERS and 0 < (opened.size or 0) <= MOST_BYTES)):
        return None
    if url.scheme not in ("http", "https") or PurePosixPath(url.path).suffix.lower() in LEFT_TO_FFMPEG:
        return None
    fetcher, data = Fetcher(Trust.of(location), location.timeout), b""
    with fetcher.noting_failure(), fetcher.get(location.address) as response:
        data = response.read(MOST_BYTES + 1)
    if not fetcher.failure and not holds_image(data, ""):
        return None
    opened.close()
    if fetcher.failure:
        raise SourceError(f"Cannot read {name}: {reason_of(fetcher.failure)}.")
    if len(data) > MOST_BYTES:
        raise SourceError(f"{name} is an image of more than a gigabyte; download it first.")
    from framehawk.sources.image import ImageFile

    return ImageFile(name, data)

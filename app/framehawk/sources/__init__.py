"""Files, images, cameras and streams. Each kind's libraries load when one is opened."""

import threading
from pathlib import Path
from typing import TYPE_CHECKING

from framehawk.addresses import Spec, is_camera, is_url, spec_text
from framehawk.errors import SourceError
from framehawk.project.inputs import SourceOptions
from framehawk.sources.image_formats import is_image
from framehawk.sources.location import Location
from framehawk.sources.names import has_counter, pictures_of

if TYPE_CHECKING:
    from framehawk.sources.base import Source
    from framehawk.sources.camera import CameraName

__all__ = ["list_cameras", "open_source"]


def open_source(
    spec: Spec, options: SourceOptions | None = None, give_up: threading.Event | None = None
) -> "Source":
    """Open a video, an image, a sequence of pictures, a camera by number, or a URL. Raises `SourceError`.

    Setting `give_up` ends the wait for a server or a camera.
    """
    spec, options = spec_text(spec), options or SourceOptions()
    if is_camera(spec):
        from framehawk.sources.camera import Camera

        return Camera(int(spec), options, give_up or threading.Event())
    if is_url(spec):
        from framehawk.sources.stream import open_url

        return open_url(spec, options, give_up or threading.Event())
    if pictures := pictures_of(spec):
        from framehawk.sources.base import USUAL_FPS
        from framehawk.sources.sequence import PictureSequence

        return PictureSequence(spec, pictures, options.given.get("fps", USUAL_FPS))
    if has_counter(spec):
        raise SourceError(f"There is no picture with a name like {spec}.")
    _check_file(spec)
    if is_image(spec):
        from framehawk.sources.image import ImageFile

        return ImageFile(spec)
    from framehawk.sources.video import VideoFile

    # The prefix keeps FFmpeg from reading a name with a colon as a protocol.
    return VideoFile(spec, Location(f"file:{Path(spec).absolute()}"))


def list_cameras() -> "list[CameraName]":
    """The number and name of each camera that the system knows. None of them is switched on."""
    from framehawk.sources.camera import camera_names

    return camera_names()


def _check_file(name: str) -> None:
    path = Path(name)
    try:
        size = path.stat().st_size
    except OSError as error:
        raise SourceError(f"Cannot read {name}: {error.strerror}.") from None
    if path.is_dir():
        raise SourceError(f"{name} is a folder; name a file in it, or add --headless or -o to run them all.")
    if size == 0 and path.is_file():
        raise SourceError(f"{name} is empty.")

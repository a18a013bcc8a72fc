"""Annotated pictures. They are made from pixels alone, so they carry none of the source's metadata."""

from pathlib import Path

import cv2

from framehawk.errors import OutputError
from framehawk.outputs.base import Context, Writer
from framehawk.outputs.pixel_shape import with_pixel_shape
from framehawk.outputs.sequence import Sequence
from framehawk.render.annotate import annotated
from framehawk.result import Result


class PictureWriter(Writer):
    """One file, or a sequence with one for each frame."""

    def __init__(self, path: Path, context: Context, place: Path | Sequence) -> None:
        self._place = place
        super().__init__(path, context, place if isinstance(place, Path) else path)

    def _open(self) -> None:
        pass

    def _is_slow(self, result: Result) -> bool:
        return True

    def _encode_now(self, result: Result) -> bytes:
        pixels = annotated(result) if self.context.project.draws_overlay else result.frame.image
        encoded, data = cv2.imencode(self.path.suffix.lower(), pixels)
        if not encoded:
            raise OutputError(f"Cannot encode {self.path}; try .png.")
        return with_pixel_shape(data.tobytes(), result.frame.picture.pixel_aspect)

    def _write(self, result: Result) -> None:
        file = self._encoded(result)
        if isinstance(self._place, Sequence):
            self._place.add(result.frame.index, file)
        else:
            self.location.write_bytes(file)

    def _close(self) -> None:
        pass

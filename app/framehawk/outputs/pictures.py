"""Annotated pictures. They are made from pixels alone, so they carry none of the source's metadata."""

import cv2

from framehawk.errors import OutputError
from framehawk.outputs.base import Writer
from framehawk.outputs.drawing import annotated
from framehawk.outputs.names import picture_path
from framehawk.result import Result


class PictureWriter(Writer):
    """One file for each frame; `{frame}` in the path stands for its number."""

    def _open(self) -> None:
        pass

    def _write(self, result: Result) -> None:
        path = picture_path(self.path, result.frame.index)
        pixels = annotated(result) if self.context.overlay else result.frame.image
        encoded, data = cv2.imencode(path.suffix.lower(), pixels)
        if not encoded:
            raise OutputError(f"Cannot encode {path}; try .png.")
        path.write_bytes(data.tobytes())

    def _close(self) -> None:
        pass

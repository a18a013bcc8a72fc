"""Cameras, through OpenCV."""

import sys
from pathlib import Path
from time import monotonic
from typing import NamedTuple

import cv2

from framehawk.errors import SourceError
from framehawk.frame import ArrayPicture
from framehawk.settings.job import SourceOptions
from framehawk.sources.live import Connection, LiveSource

LINUX_DEVICES = Path("/sys/class/video4linux")
# The back ends that number cameras in the order that `camera_names` lists them.
BACK_END = {"linux": "CAP_V4L2", "win32": "CAP_DSHOW", "darwin": "CAP_AVFOUNDATION"}


class CameraName(NamedTuple):
    number: int
    name: str

    def __str__(self) -> str:
        return f"{self.number}: {self.name}"


def camera_names() -> list[CameraName]:
    system: str = sys.platform
    if system == "linux":
        # A camera's nodes after its first carry metadata.
        nodes = [node for node in LINUX_DEVICES.glob("video*") if (node / "index").read_text().strip() == "0"]
        return sorted(
            CameraName(int(node.name[5:]), (node / "name").read_text(errors="replace").strip())
            for node in nodes
        )
    import av.device

    try:
        devices = av.device.enumerate_input_devices("dshow" if system == "win32" else "avfoundation")
    except (av.FFmpegError, ValueError):
        return []
    names = [device.description for device in devices if "video" in device.media_types]
    return [CameraName(*numbered) for numbered in enumerate(names)]


class Camera(LiveSource):
    def __init__(self, number: int, options: SourceOptions) -> None:
        if not hasattr(cv2, "VideoCapture"):
            raise SourceError("Cameras need OpenCV's videoio module, which this build of it lacks.")
        self._number = number
        self._options = options
        super().__init__(f"camera {number}", options, self._reconnect())

    def _reconnect(self) -> Connection:
        level = cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
        capture = cv2.VideoCapture(self._number, getattr(cv2, BACK_END.get(sys.platform, "CAP_ANY")))
        cv2.utils.logging.setLogLevel(level)
        if not capture.isOpened():
            known = ", ".join(map(str, camera_names())) or "none"
            raise SourceError(
                f"Cannot open camera {self._number}: it is missing, in use or not permitted. "
                f"Cameras found: {known}."
            )
        size, fps = self._options.camera_size, self._options.camera_fps
        if size or fps:  # USB cameras reach their larger sizes and rates only when they compress
            capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
        if size:
            capture.set(cv2.CAP_PROP_FRAME_WIDTH, size[0])
            capture.set(cv2.CAP_PROP_FRAME_HEIGHT, size[1])
        if fps:
            capture.set(cv2.CAP_PROP_FPS, fps)
        self.fps = max(capture.get(cv2.CAP_PROP_FPS), 0) or None
        return _pictures(capture)


def _pictures(capture: "cv2.VideoCapture") -> Connection:
    try:
        while (read := capture.read())[0]:
            yield monotonic(), ArrayPicture(read[1])
    finally:
        capture.release()

"""Cameras, through OpenCV."""

import json
import subprocess
import sys
import threading
from pathlib import Path
from time import monotonic
from typing import NamedTuple

import cv2

from framehawk.errors import SourceError
from framehawk.frame import ArrayPicture
from framehawk.project.inputs import SourceOptions
from framehawk.sources.live import RETRY_PAUSE, Connection, LiveSource

LINUX_DEVICES = Path("/sys/class/video4linux")
# The back ends that number cameras in the order that `camera_names` lists them.
BACK_END = {"linux": "CAP_V4L2", "win32": "CAP_DSHOW", "darwin": "CAP_AVFOUNDATION"}
MACOS_LISTING = ["/usr/sbin/system_profiler", "SPCameraDataType", "-json"]
LISTING_TIMEOUT = 10  # seconds
WARM_UP_POLL = 0.05  # seconds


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
    names = _macos_names() if system == "darwin" else _windows_names()
    return [CameraName(*numbered) for numbered in enumerate(names)]


def _macos_names() -> list[str]:
    """OpenCV numbers cameras by their unique ids, which FFmpeg's list lacks."""
    try:
        listing = subprocess.run(MACOS_LISTING, capture_output=True, check=True, timeout=LISTING_TIMEOUT)
        cameras = json.loads(listing.stdout)["SPCameraDataType"]
        return [each["_name"] for each in sorted(cameras, key=lambda each: each["spcamera_unique-id"])]
    except (OSError, subprocess.SubprocessError, ValueError, KeyError):
        return []


def _windows_names() -> list[str]:
    import av.device

    try:
        devices = av.device.enumerate_input_devices("dshow")
    except (av.FFmpegError, ValueError):
        return []
    return [device.description for device in devices if "video" in device.media_types]


class Camera(LiveSource):
    def __init__(self, number: int, options: SourceOptions, give_up: threading.Event) -> None:
        if not hasattr(cv2, "VideoCapture"):
            raise SourceError("Cameras need OpenCV's videoio module, which this build of it lacks.")
        self._number = number
        self._options = options
        # On macOS, opening fails for as long as the user is being asked for permission.
        deadline = monotonic() + (options.timeout if sys.platform == "darwin" else 0)
        while not (capture := self._capture()).isOpened():
            if monotonic() >= deadline or give_up.wait(RETRY_PAUSE):
                break
        super().__init__(f"camera {number}", options, self._connection(capture))

    def _reconnect(self) -> Connection:
        return self._connection(self._capture())

    def _capture(self) -> "cv2.VideoCapture":
        level = cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
        capture = cv2.VideoCapture(self._number, getattr(cv2, BACK_END.get(sys.platform, "CAP_ANY")))
        cv2.utils.logging.setLogLevel(level)
        return capture

    def _connection(self, capture: "cv2.VideoCapture") -> Connection:
        if not capture.isOpened():
            known = ", ".join(map(str, camera_names())) or "none"
            raise SourceError(
                f"Cannot open camera {self._number}: it is missing, in use or not permitted. "
                f"Cameras found: {known}."
            )
        for setting, value in _requests(self._options):
            capture.set(setting, value)
        self.fps = max(capture.get(cv2.CAP_PROP_FPS), 0) or None
        return self._pictures(capture)

    def _pictures(self, capture: "cv2.VideoCapture") -> Connection:
        try:
            deadline = monotonic() + self._options.timeout
            while not (read := capture.read())[0]:  # many cameras give nothing at first
                if monotonic() >= deadline or self._stopped.wait(WARM_UP_POLL):
                    raise SourceError(
                        f"Cannot read {self.name}: nothing arrived in time; "
                        "check that no other program uses it, or raise --timeout."
                    )
            while read[0]:
                yield monotonic(), ArrayPicture(read[1])
                read = capture.read()
        finally:
            capture.release()


def _requests(options: SourceOptions) -> list[tuple[int, float]]:
    """OpenCV's settings, in the order in which they must be made."""
    size_wh, fps = options.camera_size, options.camera_fps
    if not (size_wh or fps):
        return []
    # USB cameras reach their larger sizes and rates only when they compress.
    compression = cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG")
    size = list(zip((cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT), size_wh or (), strict=False))
    rate = [(cv2.CAP_PROP_FPS, fps)] if fps else []
    if sys.platform == "win32":  # DirectShow forgets the compression when the size or rate is set
        return [*rate, *size, compression]
    return [compression, *size, *rate]  # Video4Linux limits each by those before it

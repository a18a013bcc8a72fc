"""The rows of everything.py: what Framehawk is asked to do, and who does the same."""

from typing import NamedTuple

EXPORTS = "EXPORTS/"  # stands for that folder in a file's name
FILE_INTERFACES = ("Python", "command", "window")
INTERFACES = (*FILE_INTERFACES, "Detector")
LINE = {"line": "50%,0,50%,100%"}
PROFILES = {"cascade": "haarcascade_profileface"}
BAND = {**PROFILES, "min_size": "30", "max_size": "34"}
REPORTS = {"output": ["out.xlsx", "out.html"], "events": "events.csv", "heatmap": "heat.png"}


class Rival(NamedTuple):
    title: str
    function: str  # of rivals.py, unless it is interfaces.py's `serial_loop`
    arguments: dict[str, object] | None = None


class Row(NamedTuple):
    title: str
    options: dict[str, object]
    rival: Rival | None
    sizes: tuple[str, ...] = ("360p", "1080p")  # none for a row that runs only on request
    interfaces: tuple[str, ...] = FILE_INTERFACES
    source: str = "file"  # or "analysis" or "cameras"
    is_whole: bool = False  # timed from the launch to the finished files


def ultralytics(name, function="ultralytics", title="Ultralytics", **arguments):
    return Rival(title, function, {"model": EXPORTS + name, **arguments})


def export(name):
    return {"model": f"{EXPORTS}{name}.onnx"}


OPENCV = Rival("OpenCV", "serial_loop")
YOLO11N = ultralytics("yolo11n.pt")
COUNTING = ultralytics("yolo11n.pt", "supervision", "Ultralytics, supervision")
ON_REQUEST = ()

ROWS = {
    "cascade": Row("Cascade", PROFILES, OPENCV),
    "hog": Row("HOG", {"detector": "hog"}, OPENCV, ("1080p",)),
    "maskrcnn": Row("Mask R-CNN", {"detector": "maskrcnn"}, Rival("torchvision", "serial_loop"), ("1080p",)),
    "yolo11n": Row("YOLO11n", export("yolo11n"), YOLO11N, ("360p", "1080p", "4K")),
    "arrays": Row(
        "YOLO11n on arrays",
        export("yolo11n"),
        ultralytics("yolo11n.pt", "ultralytics_arrays"),
        interfaces=("Detector",),
    ),
    "yolo26n": Row("YOLO26n", export("yolo26n"), ultralytics("yolo26n.pt"), ("1080p",)),
    "seg": Row("YOLOv8n-seg", export("yolov8n-seg"), ultralytics("yolov8n-seg.pt")),
    "yunet": Row("YuNet", {"model": "yunet"}, Rival("OpenCV on the CPU", "face_detector_yn")),
    "count": Row("`--find person`, a line", {"find": "person", **LINE}, COUNTING),
    "hide": Row("`--hide faces` to video", {"hide": "faces", "output": "out.mp4"}, Rival("deface", "deface")),
    "stored": Row("A new line in an analysis", LINE, None, ("360p",), source="analysis"),
    "reports": Row(
        "The same to all reports",
        {**LINE, **REPORTS},
        None,
        ("360p",),
        ("command",),
        "analysis",
        is_whole=True,
    ),
    "wall": Row(
        "Four cameras, `--find person`, tracked",
        {"find": "person", "track": True},
        COUNTING,
        ("720p",),
        source="cameras",
    ),
    "tiles": Row(
        "YOLO11n, `--tiles`",
        {**export("yolo11n"), "tiles": True},
        ultralytics("yolo11n.pt", "ultralytics_tiles"),
        ("1080p",),
    ),
    "detr": Row(
        "DETR",
        {"model": "detr"},
        Rival("transformers", "transformers", {"model": "facebook/detr-resnet-50", "confidence": 0.9}),
        ("1080p",),
        ("command", "window"),
    ),
    "onnx": Row("YOLO11n", export("yolo11n"), ultralytics("yolo11n.onnx", title="The same ONNX"), ON_REQUEST),
    "batched": Row(
        "YOLO11n",
        export("yolo11n"),
        ultralytics("yolo11n.pt", title="Ultralytics, fp16, batch 16", quantize=16, batch=16),
        ON_REQUEST,
    ),
    "spin": Row("Cascade, 30 to 34 px, spin", {**BAND, "spin": True}, OPENCV, ON_REQUEST),
    "angles": Row("Cascade, 30 to 34 px, 24 angles", {**BAND, "angles": "0:360:15"}, OPENCV, ON_REQUEST),
}

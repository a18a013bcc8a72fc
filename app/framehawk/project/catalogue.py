"""The networks that `--model` knows by name. Plain data: `detectors.neural.files` finds and fetches them."""

from dataclasses import dataclass, replace

from framehawk.project.coco import COCO_NAMES

HUB = "hf:"  # starts the name of a repository on the Hugging Face hub
BUNDLED = "bundled"


@dataclass(frozen=True)
class Entry:
    name: str
    file: str
    origin: str  # the address of the file's folder, `hf:OWNER/NAME`, or `BUNDLED`
    sha256: str
    size: int  # bytes, for people to read: nothing is checked against it
    licence: str
    classes: tuple[str, ...]
    confidence: float  # the least score that is reported by default
    largest_side: int | None = None  # it sees a frame at its own size up to this. None: the file's size


_YOLOX_NANO = Entry(
    name="yolox-nano",
    file="yolox_nano.onnx",
    origin="https://github.com/Megvii-BaseDetection/YOLOX/releases/download/0.1.1rc0/",
    sha256="c789161ed43c8269fcd4e67c67eeeb4e80c622da2eb296a20bc6007bd18a0b7d",
    size=3_659_407,
    licence="Apache-2.0",
    classes=COCO_NAMES,
    confidence=0.3,
    largest_side=640,
)
_ENTRIES = (
    Entry(
        name="person",
        file="person.onnx",
        origin=BUNDLED,
        sha256="",
        size=15_400_000,
        licence="non-commercial",
        classes=("person",),
        confidence=0.7,
    ),
    _YOLOX_NANO,
    replace(
        _YOLOX_NANO,
        name="yolox-tiny",
        file="yolox_tiny.onnx",
        sha256="427cc366d34e27ff7a03e2899b5e3671425c262ea2291f88bb942bc1cc70b0f7",
        size=20_000_000,
        largest_side=None,
    ),
    replace(
        _YOLOX_NANO,
        name="yolox-s",
        file="yolox_s.onnx",
        sha256="c5c2d13e59ae883e6af3b45daea64af4833a4951c92d116ec270d9ddbe998063",
        size=36_000_000,
        largest_side=None,
    ),
    Entry(
        name="detr",
        file="model.safetensors",
        origin=HUB + "facebook/detr-resnet-50",
        sha256="830f5e2eeaada8c8c8281779dcc8ab12833972eb8514ed0a35be6c1d4420ad81",
        size=166_587_896,
        licence="Apache-2.0",
        classes=COCO_NAMES,
        confidence=0.9,
    ),
    Entry(
        name="coco",
        file="MaskRCNN-12.onnx",
        origin=HUB + "onnxmodelzoo/MaskRCNN-12",
        sha256="5bf940c124d9117f6fae350c4e0d46df180cbb01981832b35fdbed148078b946",
        size=178_000_000,
        licence="MIT",
        classes=COCO_NAMES,
        confidence=0.7,
    ),
    Entry(
        name="yunet",
        file="yunet_n_dynamic.onnx",
        origin="https://raw.githubusercontent.com/ShiqiYu/libfacedetection.train/"
        "0047ac24afb1a50a0c6105001c89d1b5b805dbf1/onnx/",
        sha256="104ee26c71d5c270ce79a6b3dced91c91013260d29a6bf18f9296c5b8c4c2b12",
        size=322_906,
        licence="Apache-2.0",
        classes=("face",),
        confidence=0.5,
        largest_side=1920,
    ),
    Entry(
        name="yunet-s",
        file="face_detection_yunet_2023mar.onnx",
        origin=HUB + "opencv/face_detection_yunet",
        sha256="8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
        size=232_589,
        licence="MIT",
        classes=("face",),
        confidence=0.5,
        largest_side=1920,
    ),
    Entry(
        name="plates",
        file="y5fu_640x_sim.onnx",
        origin="https://raw.githubusercontent.com/szad670401/HyperLPR/"
        "58ad4ef736fec5289e8c8cb842e066e70c4672c3/resource/models/onnx/",
        sha256="0306de937471b87f56eb3f5620815e7e7058f8ab7428e0734fc64627cc4d716c",
        size=3_930_791,
        licence="Apache-2.0",
        classes=("plate",),
        confidence=0.4,
    ),
)
CATALOGUE: dict[str, Entry] = {entry.name: entry for entry in _ENTRIES}

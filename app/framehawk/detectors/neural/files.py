"""Finds, fetches and reads model files."""

import hashlib
from pathlib import Path

import onnx

from framehawk.bundled import bundled
from framehawk.errors import ModelError

COCO_REPOSITORY = "onnxmodelzoo/MaskRCNN-12"
COCO_FILE = "MaskRCNN-12.onnx"
COCO_SHA256 = "5bf940c124d9117f6fae350c4e0d46df180cbb01981832b35fdbed148078b946"
MAX_FILE_BYTES = 2**31  # also protobuf's own limit

_NOT_ONNX = {
    (".pt", ".pth", ".ckpt"): "a PyTorch checkpoint. Convert it with: framehawk-model export",
    (".h5", ".hdf5", ".keras"): "a Keras file. docs/maskrcnn.md says how to convert it to ONNX.",
}


def locate(model: str, int8: bool = False) -> Path:
    """The file behind `--model`. With `int8`, the quantized copy of the bundled model."""
    if model == "person":
        return bundled("models") / ("person-int8.onnx" if int8 else "person.onnx")
    return _fetch_coco() if model == "coco" else Path(model)


def read_model(path: Path) -> onnx.ModelProto:
    for suffixes, remedy in _NOT_ONNX.items():
        if path.suffix.lower() in suffixes:
            raise ModelError(f"{path} is {remedy}")
    if path.is_file() and path.stat().st_size > MAX_FILE_BYTES:
        raise ModelError(f"{path} is larger than the limit of {MAX_FILE_BYTES >> 30} GB for a model.")
    try:
        model = onnx.load(path, format="protobuf")
    except OSError as error:
        raise ModelError(
            f"Cannot read the model {path}: {error.strerror}. Give person, coco or an ONNX file."
        ) from error
    except Exception as error:  # protobuf's and the checker's errors share no base
        if isinstance(error, MemoryError) or "alloc failed" in str(error):
            raise MemoryError from error
        raise _damaged(path) from error
    if not model.graph.node or not model.opset_import:
        raise _damaged(path)
    return model


def _damaged(path: Path) -> ModelError:
    return ModelError(f"{path} is not an ONNX model, or is damaged. Export or download it again.")


def _fetch_coco() -> Path:
    from huggingface_hub import try_to_load_from_cache

    from framehawk.detectors.hub import download

    cached = try_to_load_from_cache(COCO_REPOSITORY, COCO_FILE)
    if isinstance(cached, str) and _checked(Path(cached)):
        return Path(cached)
    try:
        path = download(COCO_REPOSITORY, COCO_FILE)
    except Exception as error:  # the hub's client passes on the errors of several HTTP libraries
        raise ModelError(
            f"Cannot download the coco model ({type(error).__name__}). Check the connection, or fetch "
            f"{COCO_FILE} from Hugging Face's {COCO_REPOSITORY} elsewhere and give it to --model."
        ) from error
    if not _checked(path):
        raise ModelError(f"The downloaded {COCO_FILE} has the wrong sha256, so it is not used. Try again.")
    return path


def _checked(path: Path) -> bool:
    """Whether this is the right file. A wrong one leaves the cache, so that it can be fetched again."""
    with path.open("rb") as file:
        if hashlib.file_digest(file, "sha256").hexdigest() == COCO_SHA256:
            return True
    path.resolve().unlink()
    path.unlink(missing_ok=True)
    return False

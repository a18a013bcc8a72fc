"""Makes `detr`, whose makers publish only weights, into a folder like one of the hub's ONNX exports."""

import json
import os
import shutil
from pathlib import Path

from framehawk.detectors.neural.downloads import Progress, cache_folder, turn_at
from framehawk.errors import ModelUnavailableError
from framehawk.project.catalogue import Entry
from framehawk.project.coco import COCO_BY_ID, UNUSED

NAME = "detr"
VERSION = 1  # raise it when the graph or its configuration changes
FILE = "model.onnx"
CONFIGURATIONS = {
    "config.json": {"model_type": "detr", "id2label": dict(enumerate((UNUSED, *COCO_BY_ID)))},
    "preprocessor_config.json": {
        "image_processor_type": "DetrImageProcessor",
        "do_resize": True,
        "size": {"shortest_edge": 800, "longest_edge": 1333},
        "do_rescale": True,
        "rescale_factor": 1 / 255,
        "do_normalize": True,
        "image_mean": [0.485, 0.456, 0.406],
        "image_std": [0.229, 0.224, 0.225],
    },
}


def built(entry: Entry) -> Path | None:
    folder = _folder(entry)
    is_whole = all(os.path.isfile(folder / name) for name in (FILE, *CONFIGURATIONS))  # noqa: PTH113
    return folder / FILE if is_whole else None


def build(entry: Entry, weights: Path, progress: Progress | None) -> Path:
    """The folder appears in the cache whole, or not at all."""
    from safetensors.numpy import load_file

    from framehawk.detectors.neural.detr.graph import detr_model

    folder = _folder(entry)
    draft = folder.with_name(f".{folder.name}.part")
    with turn_at(folder.name, progress):
        if path := built(entry):
            return path
        contents = {name: json.dumps(value, indent=2).encode() for name, value in CONFIGURATIONS.items()}
        contents[FILE] = detr_model(load_file(weights)).SerializeToString()
        try:
            draft.mkdir(exist_ok=True)
            for name, content in contents.items():
                with (draft / name).open("wb") as file:
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
            shutil.rmtree(folder, ignore_errors=True)
            draft.replace(folder)
        except OSError as error:
            raise ModelUnavailableError(f"Cannot keep {NAME} in {folder}: {error.strerror}.") from error
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    return folder / FILE


def _folder(entry: Entry) -> Path:
    return cache_folder() / f"{NAME}-{entry.sha256[:8]}-v{VERSION}"

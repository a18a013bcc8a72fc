"""Scores a model on a COCO or YOLO dataset with pycocotools."""

import io
import json
from collections.abc import Callable, Iterable
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from framehawk.detections import Detections
from framehawk.engine.engine import Engine
from framehawk.errors import ModelError, SourceError
from framehawk.masks import encode_rle
from framehawk.modeltools.yolo_truth import coco_document
from framehawk.project.specs import NetworkSpec, passes_of
from framehawk.sources import open_source
from framehawk.training.dataset import read_dataset
from framehawk.wording import counted

CONFIDENCE = 0.05  # as the field scores detectors
METRICS = ("AP", "AP50", "AP75", "APs", "APm", "APl", "AR1", "AR10", "AR100", "ARs", "ARm", "ARl")


@dataclass(frozen=True)
class Scores:
    """COCO's twelve metrics by name. One with no object of its size is -1."""

    images: int
    device: str
    box: dict[str, float]
    mask: dict[str, float] | None  # unless the model or an annotation has no masks
    note: str = ""

    def __str__(self) -> str:
        header = "    " + "".join(f"{name:>7}" for name in METRICS)
        lines = [f"{counted(self.images, 'image')} on {self.device}", header]
        for kind, values in (("box", self.box), ("mask", self.mask)):
            if values:
                cells = (f"{value:7.3f}" if value >= 0 else f"{'-':>7}" for value in values.values())
                lines.append(f"{kind:4}" + "".join(cells))
        return "\n".join(filter(None, [*lines, self.note]))


def evaluate(
    spec: NetworkSpec,
    annotations: Path,
    images: Path | None = None,
    device: str = "auto",
    track: Callable[[list[Any]], Iterable[Any]] = iter,
) -> Scores:
    """Classes are paired with the dataset's by name. `track` wraps the list of images, for a progress bar."""
    spec = spec.settled({"confidence": CONFIDENCE, "multi_label": True})
    truth, photos = _read(annotations, images)
    categories = {str(category["name"]).casefold(): number for number, category in truth.cats.items()}
    engine = Engine(device)
    [class_names] = engine.load(passes := passes_of([spec]))
    known = sorted({categories[name] for name in map(str.casefold, class_names) if name in categories})
    if not known:
        raise ModelError(
            f"The model's classes ({', '.join(class_names[:5])}) are not among those of "
            f"{annotations} ({', '.join(list(categories)[:5])}). Name them with --labels."
        )
    scored = [each for each in truth.anns.values() if each["category_id"] in known]
    unmasked = sum(not each.get("segmentation") for each in scored)
    results, has_masks = [], False
    # Photos of one shape come together, as each new shape costs the GPU new plans.
    for entry, path in track(sorted(photos, key=lambda photo: photo[0]["width"] / photo[0]["height"])):
        with open_source(str(path)) as source:
            frame = next(source.frames())
        if frame.picture.size_wh != (entry["width"], entry["height"]):
            raise SourceError(f"{path} is not of the size that {annotations} gives for it.")
        found = engine.process([frame], passes)[0].detections
        has_masks |= found.box_masks is not None
        results += _results(found.changed(box_masks=None) if unmasked else found, entry, categories)
    notes = []
    if len(known) < len(categories):
        notes.append(f"Scored on the {len(known)} of {len(categories)} classes that the model has.")
    if has_masks and unmasked:
        notes.append(f"Masks are not scored, as {unmasked} of {len(scored)} annotations have none.")
    mask = _metrics(truth, results, known, "segm") if has_masks and not unmasked else None
    return Scores(len(photos), engine.device, _metrics(truth, results, known, "bbox"), mask, " ".join(notes))


def _read(annotations: Path, images: Path | None) -> tuple[Any, list[tuple[dict[str, Any], Path]]]:
    if annotations.is_dir():
        raise SourceError(f"{annotations} is a folder. Name the annotations file to score on.")
    if annotations.suffix.lower() in (".yaml", ".yml"):
        document = coco_document(annotations)
        paths = [Path(entry["file_name"]) for entry in document["images"]]
    else:  # `read_dataset` checks the file, too
        paths = [photo.path for photo in read_dataset(annotations, images, needs_masks=False).photos]
        document = json.loads(annotations.read_bytes())
    truth = COCO()
    truth.dataset = {"info": {}, **document}
    for number, annotation in enumerate(truth.dataset["annotations"], 1):
        annotation["id"] = number  # pycocotools takes a match with the id 0 for a miss
        annotation.setdefault("iscrowd", 0)
        annotation.setdefault("area", annotation["bbox"][2] * annotation["bbox"][3])
    with redirect_stdout(io.StringIO()):
        truth.createIndex()
    return truth, list(zip(truth.dataset["images"], paths, strict=True))


def _results(found: Detections, entry: dict[str, Any], categories: dict[str, int]) -> list[dict[str, Any]]:
    size_wh = entry["width"], entry["height"]
    return [
        {
            "image_id": entry["id"],
            "category_id": categories[label.casefold()],
            "score": float(found.confidence[index]),
            "bbox": found.xywh[index].tolist(),
            "segmentation": encode_rle(found, index, size_wh) if found.has_mask(index) else None,
        }
        for index, label in enumerate(found.labels)
        if label.casefold() in categories
    ]


def _metrics(truth: Any, results: list[dict[str, Any]], categories: list[int], kind: str) -> dict[str, float]:
    if not results:
        return dict.fromkeys(METRICS, 0.0)
    other = "segmentation" if kind == "bbox" else "bbox"  # or its area would be taken for this kind's
    own = [{key: value for key, value in result.items() if key != other} for result in results]
    with redirect_stdout(io.StringIO()):
        scoring = COCOeval(truth, truth.loadRes(own), kind)
        scoring.params.catIds = categories
        scoring.evaluate()
        scoring.accumulate()
        scoring.summarize()
    return dict(zip(METRICS, scoring.stats.tolist(), strict=True))

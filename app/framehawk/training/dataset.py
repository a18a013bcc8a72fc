"""Finding and checking a COCO-format dataset. No pixels are read here."""

import json
import math
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from framehawk.errors import SourceError

IGNORED = -1  # the label of a region that is neither object nor background; 0 is the background

# Where annotation tools put the training split, most specific first.
_ANNOTATION_PATTERNS = (
    "*train*.json",
    "annotations/instances_train*.json",
    "annotations/*train*.json",
    "train/*.json",
    "annotations/*.json",
    "*.json",
)


@dataclass(frozen=True)
class Instance:
    xyxy: tuple[float, float, float, float]
    label: int
    segmentation: list[list[float]] | dict[str, Any] | None  # polygons, run lengths, or a box only


@dataclass(frozen=True)
class Photo:
    path: Path
    size_wh: tuple[int, int]
    instances: list[Instance]


@dataclass(frozen=True)
class Dataset:
    labels: list[str]  # label 1 is the first
    photos: list[Photo]


def read_dataset(path: Path, images: Path | None = None, needs_masks: bool = True) -> Dataset:
    """Read an annotations file, or the one in a folder. `images` is searched for if not given."""
    annotations = find_annotations(path)
    try:
        dataset = _parse(json.loads(annotations.read_bytes()), annotations, images)
    except OSError as error:
        raise SourceError(f"Cannot read the dataset {annotations}: {error.strerror}.") from error
    except KeyError as error:
        raise SourceError(f"{annotations} is not in COCO format: {error} is missing.") from error
    except (ValueError, TypeError, AttributeError, OverflowError) as error:
        raise SourceError(f"{annotations} is not in COCO format: {error}.") from error
    if needs_masks and not any(
        instance.segmentation for photo in dataset.photos for instance in photo.instances
    ):
        raise SourceError(f"No object in {annotations} has a segmentation. Mask R-CNN needs masks to learn.")
    return dataset


def find_annotations(path: Path) -> Path:
    if not path.is_dir():
        return path
    for pattern in _ANNOTATION_PATTERNS:
        found = sorted(path.glob(pattern))
        if len(found) == 1:
            return found[0]
        if found:
            names = ", ".join(file.name for file in found[:3])
            raise SourceError(f"{path} has several annotation files ({names}). Name the one to train on.")
    raise SourceError(f"{path} has no annotations. Name a COCO-format .json file.")


def _find_images(annotations: Path, first_name: str) -> Path:
    here = annotations.absolute().parent
    split = annotations.stem.removeprefix("instances_")
    for base in (here, here.parent):
        for folder in (base / split, base / "images" / split, base / "images", base / "data", base):
            if (folder / first_name).is_file():
                return folder
    raise SourceError(f"Cannot find the image {first_name} near {annotations}. Name the folder of images.")


def _parse(document: dict[str, Any], annotations: Path, images: Path | None) -> Dataset:
    names = {category["id"]: str(category["name"]) for category in document["categories"]}
    entries = {image["id"]: image for image in document["images"]}
    if not entries:
        raise SourceError(f"{annotations} lists no images.")
    if len(entries) < len(document["images"]):
        raise SourceError(f"{annotations} gives several images the same id. Make the ids unique.")

    by_image = defaultdict(list)
    for annotation in document["annotations"]:
        for key, known in (("image_id", entries), ("category_id", names)):
            if annotation[key] not in known:
                raise SourceError(
                    f"Annotation {annotation.get('id')} in {annotations} has the {key} "
                    f"{annotation[key]!r}, which the file does not list."
                )
        by_image[annotation["image_id"]].append(annotation)

    # A category with no example cannot be learnt; exporters add such ones as headings.
    used = {annotation["category_id"] for annotation in document["annotations"]}
    labels = list(dict.fromkeys(names[category] for category in sorted(used)))
    label_of = {category: labels.index(names[category]) + 1 for category in used}

    photos = []
    for image_id, entry in entries.items():
        name = entry["file_name"].replace("\\", "/")
        images = images or _find_images(annotations, name)
        if not (images / name).is_file():
            raise SourceError(f"{annotations} lists the image {images / name}, which does not exist.")
        size_wh = int(entry["width"]), int(entry["height"])
        instances = (_instance(each, label_of[each["category_id"]], size_wh) for each in by_image[image_id])
        photos.append(Photo(images / name, size_wh, [instance for instance in instances if instance]))
    return Dataset(labels, photos)


def _instance(annotation: dict[str, Any], label: int, size_wh: tuple[int, int]) -> Instance | None:
    """The annotation clipped to its image, or None if no area is left."""
    box = [float(value) for value in annotation["bbox"]]
    if len(box) != 4 or not all(map(math.isfinite, box)) or min(box[2:]) < 0:
        raise ValueError(f"the bbox of annotation {annotation.get('id')} is not [x, y, width, height]")
    x, y, width, height = box
    xyxy = max(x, 0), max(y, 0), min(x + width, size_wh[0]), min(y + height, size_wh[1])
    if xyxy[2] <= xyxy[0] or xyxy[3] <= xyxy[1]:
        return None
    if annotation.get("iscrowd"):
        return Instance(xyxy, IGNORED, None)

    segmentation = annotation.get("segmentation") or None
    if isinstance(segmentation, dict):
        if tuple(segmentation["size"]) != size_wh[::-1] or not segmentation["counts"]:
            raise ValueError(f"the mask of annotation {annotation.get('id')} does not fit its image")
    elif segmentation:
        if not all(isinstance(p, list) and len(p) % 2 == 0 and math.isfinite(sum(p)) for p in segmentation):
            raise ValueError(f"the polygons of annotation {annotation.get('id')} are not lists of x, y pairs")
        segmentation = [polygon for polygon in segmentation if len(polygon) >= 6] or None
    return Instance(xyxy, label, segmentation)

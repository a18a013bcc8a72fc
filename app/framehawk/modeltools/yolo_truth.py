"""Reads the validation part of a YOLO data set, as a COCO document."""

from pathlib import Path
from typing import Any

import numpy as np
import yaml

from framehawk.errors import SourceError
from framehawk.sources import open_source
from framehawk.sources.names import pictures_of


def coco_document(path: Path) -> dict[str, Any]:
    """Its file names are whole paths."""
    try:
        described = yaml.safe_load(path.read_bytes())
        names = described["names"]
        names = {
            int(key): str(name)
            for key, name in (names.items() if isinstance(names, dict) else enumerate(names))
        }
        pictures = _pictures(path, described)
    except OSError as error:
        raise SourceError(f"Cannot read {error.filename}: {error.strerror}.") from error
    except (yaml.YAMLError, LookupError, TypeError, ValueError, RecursionError) as error:
        raise SourceError(f"{path} is not a YOLO data set with names and val: {error!r:.200}.") from error
    document: dict[str, Any] = {"images": [], "annotations": []}
    document["categories"] = [{"id": number, "name": name} for number, name in names.items()]
    for number, picture in enumerate(pictures):
        with open_source(picture) as source:
            width, height = next(source.frames()).picture.size_wh
        document["images"].append({"id": number, "file_name": str(picture), "width": width, "height": height})
        objects = _objects(picture, (width, height), names)
        document["annotations"] += [{"image_id": number, **each} for each in objects]
    return document


def _pictures(path: Path, described: dict[str, Any]) -> list[Path]:
    """Each entry is a folder or a list of files. Roboflow's begin with a `../` that leads nowhere."""
    folder, entries = path.absolute().parent, described["val"]
    found: list[Path] = []
    for entry in [entries] if isinstance(entries, str) else entries:
        places = (
            folder / (described.get("path") or "") / entry,
            folder / entry,
            folder / entry.removeprefix("../"),
        )
        place = next(filter(Path.exists, places), places[0])
        if place.is_dir():
            folders = [place, *sorted(filter(Path.is_dir, place.rglob("*")))]
            found += [Path(name) for each in folders for name in pictures_of(str(each))]
        else:
            found += [
                place.parent / line.strip() for line in place.read_text("utf-8").splitlines() if line.strip()
            ]
    if not found:
        raise SourceError(f"{path} has no pictures for validation.")
    return found


def _objects(picture: Path, size_wh: tuple[int, int], names: dict[int, str]) -> list[dict[str, Any]]:
    """A picture without a label file holds none."""
    labels = Path("/labels/".join(picture.as_posix().rsplit("/images/", 1))).with_suffix(".txt")
    objects = []
    try:
        for number, *shares in filter(None, map(str.split, labels.read_text("utf-8-sig").splitlines())):
            points = np.array(shares, float).reshape(-1, 2) * size_wh
            if int(number) not in names or len(points) < 2 or not np.isfinite(points).all():
                raise ValueError
            if len(points) == 2:
                shape = {"bbox": [*(points[0] - points[1] / 2), *points[1]]}
            else:
                shape = {
                    "bbox": [*points.min(axis=0), *np.ptp(points, axis=0)],
                    "segmentation": [points.ravel().tolist()],
                }
            objects.append({"category_id": int(number), **shape})
    except FileNotFoundError:
        return []
    except (OSError, ValueError) as error:
        raise SourceError(f"Cannot read {labels} as lines of a known class and a box or polygon.") from error
    return objects

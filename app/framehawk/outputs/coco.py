"""COCO JSON: a data set whose annotations carry scores.

Images go straight to the file, and annotations to a nameless one beside it that is appended at
the end, so memory does not grow with the video.
"""

import json
import shutil
import tempfile
from typing import Any

from pycocotools import mask as coco_mask

from framehawk.detections import Detections
from framehawk.frame import Frame
from framehawk.outputs.base import Writer
from framehawk.outputs.fields import Fields, counts_fields, detection_fields, frame_fields
from framehawk.outputs.sequence import frame_digits
from framehawk.result import Result

INFO = {"description": "Detections by Framehawk", "version": "1"}
RENAMED = {"box": "bbox", "mask": "segmentation", "track": "track_id"}


class CocoWriter(Writer):
    def _open(self) -> None:
        folder = self.location.parent if self.location.is_file() else None
        self._annotations = tempfile.TemporaryFile("w+", encoding="ascii", dir=folder)  # noqa: SIM115
        self._file = self.location.open("w", encoding="ascii")
        self._file.write(f'{{"info": {json.dumps(INFO)}, "licenses": [], "images": [')
        self._image_count = self._annotation_count = 0
        self._class_names: tuple[str, ...] = ()

    def _write(self, result: Result) -> None:
        frame = result.frame
        self._image_count += 1
        width, height = result.record.size_wh
        image = {
            "id": self._image_count,
            "file_name": self._file_name(frame),
            "width": width,
            "height": height,
            **frame_fields(result),
        }
        if result.counts:
            image["counts"] = counts_fields(result.counts)
        self._file.write(_item(image))
        rows = detection_fields(result, masks=True)
        for fields, class_id in zip(rows, self._class_ids(result.detections), strict=True):
            self._annotation_count += 1
            self._annotations.write(_item(self._annotation(fields, class_id)))

    def _class_ids(self, found: Detections) -> list[int]:
        """Stored analyses of other models may bring further classes."""
        known = self._class_names = self._class_names or found.class_names
        if known == found.class_names:
            return list(found.class_id.tolist())
        self._class_names += tuple(name for name in dict.fromkeys(found.class_names) if name not in known)
        return list(map(self._class_names.index, found.labels))

    def _file_name(self, frame: Frame) -> str:
        if pictures := self.context.pictures:
            return pictures.of(frame.index)
        if self.context.is_still:
            return frame.source
        return f"{self.context.stem}_{frame_digits(frame.index)}.jpg"  # as -o {stem}.jpg would name it

    def _annotation(self, fields: Fields, class_id: int) -> Fields:
        area = (
            int(coco_mask.area(fields["mask"])) if "mask" in fields else fields["box"][2] * fields["box"][3]
        )
        return {
            "id": self._annotation_count,
            "image_id": self._image_count,
            "category_id": class_id + 1,
            "area": round(area, 2),
            "iscrowd": 0,
            **{RENAMED.get(name, name): value for name, value in fields.items() if name != "label"},
        }

    def _close(self) -> None:
        categories = [{"id": number, "name": name} for number, name in enumerate(self._class_names, 1)]
        with self._file, self._annotations:
            self._file.write('\n], "annotations": [')
            self._annotations.seek(0)
            shutil.copyfileobj(self._annotations, self._file)
            self._file.write(f'\n], "categories": {json.dumps(categories)}}}\n')


def _item(fields: dict[str, Any]) -> str:
    return ("\n" if fields["id"] == 1 else ",\n") + json.dumps(fields)

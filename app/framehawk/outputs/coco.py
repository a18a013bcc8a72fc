"""COCO JSON: a data set whose annotations carry scores.

Images go straight to the file, and annotations to a nameless one beside it that is appended at
the end, so memory does not grow with the video.
"""

import json
import shutil
import tempfile
from typing import Any

from pycocotools import mask as coco_mask

from framehawk.frame import Frame
from framehawk.outputs.base import Writer
from framehawk.outputs.records import Record, counts_record, detection_records, frame_record
from framehawk.outputs.sequence import frame_digits
from framehawk.result import Result
from framehawk.sources.image_formats import is_one_picture
from framehawk.sources.names import stem_of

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
        self._class_names = result.detections.class_names
        self._image_count += 1
        width, height = result.view.source_wh
        image = {
            "id": self._image_count,
            "file_name": self._file_name(frame),
            "width": width,
            "height": height,
            **frame_record(result),
        }
        if result.counts:
            image["counts"] = counts_record(result.counts)
        self._file.write(_item(image))
        records = detection_records(result, masks=True)
        for record, class_id in zip(records, result.detections.class_id.tolist(), strict=True):
            self._annotation_count += 1
            self._annotations.write(_item(self._annotation(record, class_id)))

    def _file_name(self, frame: Frame) -> str:
        if pictures := self.context.pictures:
            return pictures.of(frame.index)
        if frame.index == 0 and is_one_picture(frame.source):
            return frame.source
        return f"{stem_of(frame.source)}_{frame_digits(frame.index)}.jpg"  # as -o {stem}.jpg would name it

    def _annotation(self, record: Record, class_id: int) -> Record:
        area = (
            int(coco_mask.area(record["mask"])) if "mask" in record else record["box"][2] * record["box"][3]
        )
        return {
            "id": self._annotation_count,
            "image_id": self._image_count,
            "category_id": class_id + 1,
            "area": round(area, 2),
            "iscrowd": 0,
            **{RENAMED.get(name, name): value for name, value in record.items() if name != "label"},
        }

    def _close(self) -> None:
        categories = [{"id": number, "name": name} for number, name in enumerate(self._class_names, 1)]
        with self._file, self._annotations:
            self._file.write('\n], "annotations": [')
            self._annotations.seek(0)
            shutil.copyfileobj(self._annotations, self._file)
            self._file.write(f'\n], "categories": {json.dumps(categories)}}}\n')


def _item(record: dict[str, Any]) -> str:
    return ("\n" if record["id"] == 1 else ",\n") + json.dumps(record)

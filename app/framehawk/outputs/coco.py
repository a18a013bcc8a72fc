"""COCO JSON: a data set whose annotations carry scores. It is valid after every frame."""

import json
from functools import lru_cache
from typing import Any

from pycocotools import mask as coco_mask

from framehawk.detections import Detections
from framehawk.frame import Frame
from framehawk.outputs.base import Writer
from framehawk.outputs.fields import Fields, counts_fields, detection_fields, frame_fields
from framehawk.outputs.sequence import frame_digits
from framehawk.outputs.two_lists import TwoLists
from framehawk.result import Result

INFO = {"description": "Detections by Framehawk", "version": "1"}
RENAMED = {"box": "bbox", "mask": "segmentation", "track": "track_id"}


class CocoWriter(Writer):
    def _open(self) -> None:
        head = f'{{"info": {json.dumps(INFO)}, "licenses": [], "images": ['.encode()
        self._lists = TwoLists(self.location, head, b'\n], "annotations": [', _tail(()))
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
        rows, annotations = self._encoded(result), []
        for fields, class_id in zip(rows, self._class_ids(result.detections), strict=True):
            self._annotation_count += 1
            annotations.append(_item(self._annotation(fields, class_id)))
        self._lists.add(_item(image), b"".join(annotations), _tail(self._class_names))

    def _is_slow(self, result: Result) -> bool:
        return result.detections.box_masks is not None

    def _encode_now(self, result: Result) -> list[Fields]:
        return detection_fields(result, masks=True)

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
        if self.context.originals:
            return self.context.originals[frame.index]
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
        self._lists.close()


@lru_cache(maxsize=4)
def _tail(class_names: tuple[str, ...]) -> bytes:
    categories = [{"id": number, "name": name} for number, name in enumerate(class_names, 1)]
    return f'\n], "categories": {json.dumps(categories)}}}\n'.encode()


def _item(fields: dict[str, Any]) -> bytes:
    return (b"\n" if fields["id"] == 1 else b",\n") + json.dumps(fields).encode()

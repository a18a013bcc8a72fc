"""Real files, as users bring them, against plain decoders."""

from typing import NamedTuple

import cv2
import numpy as np
import onnx
import pytest

import framehawk
import plain_decoders as plain
from footage import FACES, PEDESTRIANS, bgr_frame
from framehawk.masks import frame_masks
from real_models import real_model

CONFIDENCE = 0.3


class Tolerance(NamedTuple):
    iou: float
    score: float


EXACT = Tolerance(0.97, 0.02)  # a resized pixel may differ by one level
HALVED = Tolerance(0.9, 0.05)
# Rounding to 8 bits makes a score jump when a pixel changes by a level, and a GPU runs such a file in floats.
QUANTIZED = Tolerance(0.7, 0.2)


def street():
    return bgr_frame(PEDESTRIANS, 20)


def faces():
    return bgr_frame(FACES)


def number_plate():
    image = np.full((480, 720, 3), (70, 50, 40), np.uint8)
    cv2.rectangle(image, (250, 280), (470, 330), (240, 240, 240), -1)
    cv2.rectangle(image, (250, 280), (268, 330), (160, 60, 0), -1)
    cv2.putText(image, "KT 482 AB", (276, 318), cv2.FONT_HERSHEY_SIMPLEX, 1.1, (10, 10, 10), 3, cv2.LINE_AA)
    return cv2.GaussianBlur(image, (0, 0), 1)


FILES = {
    "yolox_nano.onnx": (plain.yolox, street, "person", EXACT),
    "yolov5n_fp16.onnx": (plain.yolov5, street, "person", HALVED),
    "yolov8n_int8.onnx": (plain.yolov8, street, "person", QUANTIZED),
    "yolov8n-seg_int8.onnx": (plain.yolov8, street, "person", QUANTIZED),
    "yolo26n_int8.onnx": (plain.end_to_end, street, "person", QUANTIZED),
    "deimv2_atto.onnx": (plain.rtdetr, street, "person", EXACT),
    "yolov8n_plates.onnx": (plain.yolov8, number_plate, "License_Plate", EXACT),
    "y5fu_640x_sim.onnx": (plain.plates, number_plate, "plate", EXACT),
    "yunet_n_dynamic.onnx": (plain.yunet, faces, "face", EXACT),
    "face_detection_yunet_2023mar.onnx": (plain.yunet, faces, "face", EXACT),
}


def overlaps(box, boxes):
    shared = (np.minimum(box[2:], boxes[:, 2:]) - np.maximum(box[:2], boxes[:, :2])).clip(0).prod(axis=1)
    return shared / ((box[2:] - box[:2]).prod() + (boxes[:, 2:] - boxes[:, :2]).prod(axis=1) - shared)


def assert_all_found(these, among, tolerance):
    """Those that are too near the least score may be on either side of it."""
    clear = np.flatnonzero(these.scores > CONFIDENCE + tolerance.score)
    assert len(clear)
    for row in clear:
        ious = overlaps(these.xyxy[row], among.xyxy) * (among.classes == these.classes[row])
        partner = ious.argmax()
        assert ious[partner] >= tolerance.iou
        assert among.scores[partner] == pytest.approx(these.scores[row], abs=tolerance.score)
        if these.masks is not None:
            this, that = these.masks[row], among.masks[partner]
            assert (this & that).sum() / (this | that).sum() >= tolerance.iou


def answer_of(found, image):
    return plain.Answer(found.xyxy, found.confidence, found.class_id, frame_masks(found, image.shape[1::-1]))


@pytest.mark.parametrize("name", FILES)
def test_a_file_gives_the_plain_decoders_answer(name, device):
    path, (decode, picture, label, tolerance) = real_model(name), FILES[name]
    detector = framehawk.Detector(
        model=str(path), confidence=CONFIDENCE, precision="fp32", batch=1, device=device
    )
    image = picture()
    found = detector(image)
    ours, theirs = answer_of(found, image), decode(path, image, CONFIDENCE)
    assert label in found.labels
    assert_all_found(theirs, ours, tolerance)
    assert_all_found(ours, theirs, tolerance)


def test_scores_that_quantizing_has_ruined_are_not_reported(device):
    """The file rounds its boxes and scores together. Its layers are sound, so the people are still there."""
    path = real_model("yolo11n_badly_quantized.onnx")
    assert plain.yolov8(path, street(), CONFIDENCE).scores.max() > 1
    found = framehawk.Detector(model=str(path), device=device)(street())
    assert found.confidence.max() < 1
    people = plain.yolox(real_model("yolox_nano.onnx"), street(), 0.7)
    assert len(people.xyxy)
    assert all(overlaps(box, found.xyxy).max() > 0.5 for box in people.xyxy)


def test_nodes_may_come_in_any_order(tmp_path):
    """As in Ultralytics' fp16 export on a CPU."""
    model = onnx.load(original := real_model("yolox_nano.onnx"))
    model.graph.node.reverse()
    onnx.save(model, path := tmp_path / "best.onnx")
    found = framehawk.Detector(model=str(path), precision="fp32", device="cpu")(street())
    assert_all_found(plain.yolox(original, street(), CONFIDENCE), answer_of(found, street()), EXACT)

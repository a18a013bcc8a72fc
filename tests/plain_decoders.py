"""Each family decoded the plain way, with OpenCV, torchvision and ONNX Runtime, and no code of ours.

A decoder takes a file, a BGR image and a least score, and gives an `Answer` in pixels of the image.
"""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
import onnxruntime
import pytest

torch = pytest.importorskip("torch")
torchvision = pytest.importorskip("torchvision")


class Answer(NamedTuple):
    xyxy: np.ndarray
    scores: np.ndarray
    classes: np.ndarray
    masks: np.ndarray | None = None


@cache
def _session(path):
    return onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])


def _planes(image):
    return np.ascontiguousarray(image.transpose(2, 0, 1)[None], np.float32)


def _run(path, image, is_yolox=False):
    """The outputs for a letterboxed image, and where the image lies in the input."""
    [port] = _session(path).get_inputs()
    room_wh = np.array(port.shape[:1:-1])
    size_wh = np.round(image.shape[1::-1] * (room_wh / image.shape[1::-1]).min(keepdims=True)).astype(int)
    left, top = (0, 0) if is_yolox else (room_wh - size_wh) // 2
    canvas = np.full((*room_wh[::-1], 3), 114, np.uint8)
    canvas[top : top + size_wh[1], left : left + size_wh[0]] = cv2.resize(image, size_wh)
    blob = _planes(canvas if is_yolox else canvas[..., ::-1] / 255)
    outputs = _session(path).run(None, {port.name: blob.astype("f2" if "float16" in port.type else "f4")})
    return [each[0].astype(np.float32) for each in outputs], (np.array([left, top]), size_wh, room_wh)


def _in_image(xyxy, place, image):
    corner, size_wh, _ = place
    image_wh = image.shape[1::-1]
    return ((xyxy.reshape(-1, 2, 2) - corner) * image_wh / size_wh).clip(0, image_wh).reshape(-1, 4)


def _suppressed(centred, scores, confidence, overlap, place, image):
    xyxy = np.hstack([centred[:, :2] - centred[:, 2:] / 2, centred[:, :2] + centred[:, 2:] / 2]).astype("f4")
    best, classes = scores.max(axis=1), scores.argmax(axis=1)
    likely = np.flatnonzero(best > confidence)
    kept = torchvision.ops.batched_nms(
        *(torch.tensor(each[likely]) for each in (xyxy, best, classes)), overlap
    )
    kept = likely[kept.numpy()]
    return Answer(_in_image(xyxy[kept], place, image), best[kept], classes[kept]), kept


def yolov8(path, image, confidence):
    (rows, *prototypes), place = _run(path, image)
    rows, end = rows.T, -32 if prototypes else None
    answer, kept = _suppressed(rows[:, :4], rows[:, 4:end], confidence, 0.7, place, image)
    if not prototypes:
        return answer
    (left, top), (width, height), room_wh = place
    y, x = np.indices(image.shape[:2]) + 0.5
    masks = []
    for logits, (x1, y1, x2, y2) in zip(
        np.tensordot(rows[kept, end:], prototypes[0], 1), answer.xyxy, strict=True
    ):
        seen = cv2.resize(logits, room_wh)[top : top + height, left : left + width]
        masks.append((cv2.resize(seen, image.shape[1::-1]) > 0) & (x > x1) & (x < x2) & (y > y1) & (y < y2))
    return answer._replace(masks=np.array(masks))


def yolov5(path, image, confidence):
    [rows], place = _run(path, image)
    return _suppressed(rows[:, :4], rows[:, 5:] * rows[:, 4:5], confidence, 0.45, place, image)[0]


def plates(path, image, confidence):
    """Its two classes are plates of one line and of two."""
    [rows], place = _run(path, image)
    scores = rows[:, 13:].max(axis=1, keepdims=True) * rows[:, 4:5]
    return _suppressed(rows[:, :4], scores, confidence, 0.45, place, image)[0]


def end_to_end(path, image, confidence):
    [rows], place = _run(path, image)
    rows = rows[rows[:, 4] > confidence]
    return Answer(_in_image(rows[:, :4], place, image), rows[:, 4], rows[:, 5].astype(int))


def yolox(path, image, confidence):
    [rows], place = _run(path, image, is_yolox=True)
    width, height = place[2]
    cells = np.array(
        [(x, y, step) for step in (8, 16, 32) for y in range(height // step) for x in range(width // step)]
    )
    centred = np.hstack([rows[:, :2] + cells[:, :2], np.exp(rows[:, 2:4])]) * cells[:, 2:]
    return _suppressed(centred, rows[:, 5:] * rows[:, 4:5], confidence, 0.45, place, image)[0]


def rtdetr(path, image, confidence):
    session = _session(path)
    blob = _planes(cv2.resize(image, session.get_inputs()[0].shape[:1:-1])[..., ::-1] / 255)
    feed = {"images": blob, "orig_target_sizes": np.array([image.shape[1::-1]], np.int64)}
    [boxes], [scores], [labels] = session.run(["boxes", "scores", "labels"], feed)
    kept = scores > confidence
    return Answer(boxes[kept].clip(0, image.shape[1::-1] * 2), scores[kept], labels[kept])


def yunet(path, image, confidence):
    if not hasattr(cv2, "dnn"):
        pytest.skip("this OpenCV cannot run networks")
    faces = cv2.FaceDetectorYN.create(str(path), "", image.shape[1::-1], confidence, 0.3).detect(image)[1]
    faces = np.zeros((0, 15)) if faces is None else faces
    xyxy = np.hstack([faces[:, :2], faces[:, :2] + faces[:, 2:4]]).clip(0, image.shape[1::-1] * 2)
    return Answer(xyxy, faces[:, 14], np.zeros(len(faces), int))

"""Results made by hand, for the stages that come after detection."""

from dataclasses import replace

import numpy as np

from framehawk.detections import Detections
from framehawk.frame import ArrayPicture, Frame
from framehawk.record import Timings
from framehawk.result import Result
from framehawk.view import View

NOISE = np.random.default_rng(0).integers(0, 256, (240, 320, 3), np.uint8)
NOISE.flags.writeable = False


def found(xywh, score=0.9, kind="probability", label="person"):
    boxes = np.reshape(xywh, (-1, 4))
    return Detections.of_one_class(boxes, np.broadcast_to(score, len(boxes)), label, kind)


def result_of(xywh, index=0, fps=25, image=NOISE, source="scene.avi", **fields):
    picture = ArrayPicture(image)
    frame = Frame(source, index, index / fps, picture)
    return replace(Result(frame, found(xywh), "cpu", Timings(), View.unchanged(picture.size_wh)), **fields)


def box_at(x, y, width=30, height=40):
    return [x - width / 2, y - height / 2, width, height]

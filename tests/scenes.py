"""Results made by hand, for the stages that come after detection."""

from itertools import tee

import numpy as np

from framehawk.analysis.analyser import analysed
from framehawk.detections import Detections
from framehawk.frame import ArrayPicture, Frame
from framehawk.record import Record
from framehawk.render.covers import covered
from framehawk.result import Result
from framehawk.scores import PROBABILITY

NOISE = np.random.default_rng(0).integers(0, 256, (240, 320, 3), np.uint8)
NOISE.flags.writeable = False


def found(xywh, score=0.9, kind=PROBABILITY, label="person"):
    boxes = np.reshape(xywh, (-1, 4))
    return Detections.of_one_class(boxes, np.broadcast_to(score, len(boxes)), label, kind)


def result_of(xywh, index=0, fps=25, image=NOISE, source="scene.avi", frame=None, seen=None, **fields):
    """`fields` are the record's."""
    frame = frame or Frame(source, index, index / fps, ArrayPicture(image))
    boxes = fields.pop("detections", found(xywh))
    record = Record(
        frame.source, frame.index, frame.time, frame.picture.size_wh, (boxes,), (False,), boxes, "cpu"
    )
    return Result(frame, record._replace(**fields), seen)


def analyse(results, project, hindsight=False):
    """Tracked, counted and covered, as far as the project asks."""
    results, copies = tee(results)
    records = analysed((each.record for each in copies), project, NOISE.shape[1::-1], hindsight)
    for record, result in zip(records, results, strict=True):
        done = result._replace(record=record)
        yield covered(done, project.analysis.cover_style) if project.is_covering else done


def box_at(x, y, width=30, height=40):
    return [x - width / 2, y - height / 2, width, height]

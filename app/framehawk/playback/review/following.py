"""Makes and corrects a cover that a person draws. It follows its object from each key frame."""

import threading
from collections.abc import Callable, Iterator
from itertools import zip_longest

import numpy as np

from framehawk.analysis.covers.geometry import Boxes
from framehawk.analysis.review.boxes import FrameBoxes, iou
from framehawk.analysis.review.edits import Edit
from framehawk.playback.review.walk import Step, walk
from framehawk.sources.base import Source

LONGEST = 30.0  # seconds that it follows each way unasked
LAST = 2**62
MEETING = 0.3  # the IoU from which two paths are on the same object


class Following:
    """One change to a cover, or a new one. Other threads may read `frames` and set `is_stopped`."""

    def __init__(self, open_video: Callable[[], Source], cover: Edit | None) -> None:
        self.frames = 0  # followed so far
        self.is_stopped = threading.Event()
        self._open_video = open_video
        self._boxes: dict[int, Boxes] = {}
        if cover:
            self._boxes = dict(zip(cover.boxes.frames.tolist(), cover.boxes.xyxy, strict=True))
        self._keys = set(cover.keys if cover else ())
        self._set_ends = set(cover.set_ends if cover else ())
        self._loose_ends = set(cover.loose_ends if cover else ())

    def with_key(self, frame: int, box: Boxes) -> Edit:
        """Followed anew as far as the key frames on either side, or else the ends."""
        self._boxes[frame] = box
        self._keys.add(frame)
        self._set_ends &= {min(self._boxes), max(self._boxes)}
        # In turns, so that a stop leaves some of each.
        for _ in zip_longest(self._from_key(frame, 1), self._from_key(frame, -1)):
            pass
        return self._cover()

    def with_end(self, frame: int, direction: int) -> Edit:
        """Ending there, or with a `direction` of -1, beginning there."""
        end = self._end(direction)
        self._loose_ends -= {end, frame} - {self._end(-direction)}
        if (frame - end) * direction > 0:
            for _ in self._onwards(end, frame):
                pass
        else:
            box = self._boxes[min(self._boxes, key=lambda other: abs(other - frame))]
            self._drop_beyond(frame, direction)
            self._boxes[frame] = box
        self._set_ends.add(frame)
        return self._cover()

    def _from_key(self, key: int, direction: int) -> Iterator[None]:
        further = [other for other in self._keys if (other - key) * direction > 0]
        if further:
            return self._between(key, min(further, key=lambda other: abs(other - key)), direction)
        end = self._end(direction)
        return self._onwards(key, end) if end in self._set_ends else self._freely(key, direction)

    def _freely(self, key: int, direction: int) -> Iterator[None]:
        """Until a cut or the video's end, or else to a loose end."""
        path, is_loose = {}, False
        for step in self._walk(key, LAST if direction > 0 else 0):
            path[step.frame] = step.box
            if is_loose := step.is_lost or step.seconds >= LONGEST:
                break
            yield
        if not self.is_stopped.is_set():
            self._drop_beyond(key, direction)
        self._boxes |= path
        if is_loose or self.is_stopped.is_set():
            self._loose_ends.add(self._end(direction))

    def _onwards(self, first: int, last: int) -> Iterator[None]:
        """All the way. From where it cannot be followed, the box stays in its place."""
        path = {first: self._boxes[first]}
        for step in self._walk(first, last):
            path[step.frame] = step.box
            yield
        reached, box = list(path.items())[-1]
        self._boxes |= _filled({**path, last: box})
        if reached != last:
            self._loose_ends.add(reached)

    def _between(self, key: int, other: int, direction: int) -> Iterator[None]:
        old, path = self._boxes, {key: self._boxes[key]}
        for step in self._walk(key, other):
            path[step.frame] = step.box
            if step.is_lost:
                break
            yield
        overlaps = {frame: iou(box, old[frame]) for frame, box in path.items() if frame in old}
        del overlaps[key]
        meeting = max(overlaps, key=overlaps.__getitem__, default=other)
        if overlaps.get(other, 0) >= MEETING:  # what it is off by there is spread over the way
            error = (old[other] - path[other]) / (other - key)
            path = {frame: box + error * (frame - key) for frame, box in path.items()}
        elif overlaps.get(meeting, 0) >= MEETING:  # the old path was right up to there
            path = {frame: box for frame, box in path.items() if (meeting - frame) * direction > 0}
            path[meeting] = old[meeting]
        else:  # a straight way, which every further key makes truer
            path = {key: path[key], other: old[other]}
        self._boxes |= _filled(path)
        self._loose_ends -= set(range(key, other, direction))

    def _walk(self, first: int, last: int) -> Iterator[Step]:
        with self._open_video() as source:
            for step in walk(source, first, self._boxes[first], last):
                if self.is_stopped.is_set():
                    return
                self.frames += 1
                yield step

    def _end(self, direction: int) -> int:
        return max(self._boxes) if direction > 0 else min(self._boxes)

    def _drop_beyond(self, frame: int, direction: int) -> None:
        for other in [other for other in self._boxes if (other - frame) * direction > 0]:
            del self._boxes[other]
            self._loose_ends.discard(other)

    def _cover(self) -> Edit:
        ends, frames = {min(self._boxes), max(self._boxes)}, self._boxes.keys()
        keys, set_ends, loose_ends = (
            tuple(sorted(each))
            for each in (self._keys & frames, self._set_ends & ends, self._loose_ends & frames)
        )
        return Edit("draw", FrameBoxes.of(_filled(self._boxes)), keys, set_ends, loose_ends)


def _filled(boxes: dict[int, Boxes]) -> dict[int, Boxes]:
    """With a box on the straight way in each frame that lacks one."""
    known, xyxy = FrameBoxes.of(boxes)
    frames = range(known[0], known[-1] + 1)
    return dict(zip(frames, np.transpose([np.interp(frames, known, each) for each in xyxy.T]), strict=True))

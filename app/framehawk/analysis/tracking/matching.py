"""Matches each frame's boxes with the tracks so far. It never looks back, and gives no ids."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from framehawk.analysis.repeats import repeats_of
from framehawk.analysis.tracking import costs, motion, rows
from framehawk.analysis.tracking.appearance import NO_COLOURS
from framehawk.analysis.tracking.assignment import best_rows
from framehawk.detections import Detections
from framehawk.project.vocabulary import spellings

KINS = (("car", "bus", "truck", "van"), ("bicycle", "motorcycle"))  # that detectors mistake for each other

Flags = NDArray[np.bool_]


class Matches(NamedTuple):
    """All but the last are for each box."""

    serials: list[int]  # of its track; `NO_TRACK` for a second box on an object
    is_confirmed: list[bool]  # its track is no flicker
    has_moved: list[bool]  # since its track began
    is_merged: list[bool]  # it surrounds another track's object too
    is_clear: list[bool]  # it is not weak, and nothing is in the way
    lost: list[int]  # the serials of the tracks that will get no more boxes


class Matcher:
    """Without the frame's size, no edge cuts a box or ends a track."""

    def __init__(self, size_wh: tuple[int, int] = (0, 0)) -> None:
        self.time: float | None = None  # of the last frame
        self._size_wh = np.array(size_wh, np.float64)
        self._tracks = np.empty((0, rows.TRACK_COLUMNS))
        self._class_names: tuple[str, ...] = ()
        self._next_serial = 0

    def forget(self) -> list[int]:
        """End all tracks, and give their serials."""
        lost, self._tracks = self._tracks[:, rows.SERIAL], self._tracks[:0]
        return list(map(int, lost))

    def match(self, found: Detections, time: float, is_weak: Flags | None = None) -> Matches:
        """An object that several detectors found has one track."""
        if not (repeats := repeats_of(found)):
            return self._match(found, float(time), is_weak)
        distinct = [row for row in range(len(found)) if row not in repeats]
        places = [distinct.index(repeats.get(row, row)) for row in range(len(found))]
        if is_weak is not None:
            is_weak = np.bincount(places, ~is_weak) == 0
        matches = self._match(found[distinct], float(time), is_weak)
        return Matches._make(
            [*([column[place] for place in places] for column in matches[:-1]), matches.lost]
        )

    def _match(self, found: Detections, time: float, is_weak: Flags | None) -> Matches:
        lost = [] if found.class_names == self._class_names else self.forget()
        before, self.time, self._class_names = self.time, time, found.class_names
        tracks, ended = motion.predict(
            self._tracks, time, 0.0 if before is None else time - before, self._size_wh
        )
        self._tracks = tracks
        lost += ended.tolist()
        if not found:
            return Matches([], [], [], [], [], lost)
        boxes = rows.boxes_of(
            np.ascontiguousarray(found.xyxy, np.float32),
            np.ascontiguousarray(found.confidence, np.float32),
            kins_of(found),
            _evidence(found, is_weak, is_first=before is None),
            self._size_wh,
        )
        colours = NO_COLOURS if found.appearance is None else found.appearance
        row_of = best_rows(costs.gains_of(tracks, boxes, colours, time))
        self._tracks, serials, flags = motion.correct(tracks, boxes, colours, row_of, time, self._next_serial)
        self._next_serial += len(self._tracks) - len(tracks)
        return Matches._make([serials.tolist(), *flags.tolist(), lost])


def _evidence(found: Detections, is_weak: Flags | None, is_first: bool) -> NDArray[np.float64]:
    """A device that gives no score counts as sure. The first frame's boxes had no chance of proof."""
    least = (
        found.score_kinds[0].strong
        if found.detector_id is None
        else np.array([kind.strong for kind in found.score_kinds], np.float32)[found.detector_id]
    )
    evidence = np.where(found.confidence < least, rows.FAIR, rows.ENOUGH if is_first else rows.STRONG)
    if is_weak is not None:
        evidence[is_weak] = rows.WEAK
    return evidence


def kins_of(found: Detections) -> NDArray[np.int64]:
    """For each box, a number that its class shares with those that it is mistaken for."""
    return _kins(found.class_names)[found.class_id.astype(np.intp)]  # other indices give up the GIL


@lru_cache(maxsize=16)
def _kins(class_names: tuple[str, ...]) -> NDArray[np.int64]:
    kins = {form: -number for number, kin in enumerate(KINS, 1) for word in kin for form in spellings(word)}
    return np.array([kins.get(name.casefold(), own) for own, name in enumerate(class_names)], np.int64)

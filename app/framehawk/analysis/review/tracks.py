"""Cuts the planned covers into the tracks that a person chooses from.

To keep a track visible bares whoever is in it, so it must hold one person only. A subject is therefore
cut wherever it may have become somebody else: after it was mixed up with another, was lost, has jumped,
looks different, or shows a face that it did not show just before.
"""

from array import array
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from framehawk.analysis.covers.geometry import Boxes, overlaps
from framehawk.analysis.review.boxes import FrameBoxes, iou
from framehawk.analysis.review.edits import ENTANGLED, Edit, named_rows
from framehawk.covers import NO_SUBJECT
from framehawk.detections import area_of
from framehawk.project.hiding import FACE
from framehawk.project.vocabulary import spellings
from framehawk.record import Record

LONGEST_GAP = 0.3  # seconds without a sighting
PATIENCE = 3.0  # seconds without a cover, after which a subject has gone
FARTHEST_STEP = 1.5  # from one frame to the next, in its own sizes
RIVAL_STEP = 2.0  # another subject that was less than this many times as far away could have come instead
COINCIDING = 0.5  # the IoU from which two subjects can change places without either being seen to move
STEADY = 0.6  # the IoU with its earlier place, from which a subject has stayed there
COMPARED_FRAMES = 20
OTHER_LOOK = 3.0  # the colour cost from one sighting to the next
OWN_FIND = 0.3  # the IoU of a cover with the find that it was made for, at least
SAME_FACE = 0.3  # the IoU with its last cover, at least; those of two faces side by side share less
FACE_LABELS = spellings(FACE)


@dataclass(frozen=True, eq=False)
class Track:
    subject: int  # the parts of one subject share it
    label: str
    boxes: FrameBoxes  # of all its covers
    first: int  # frame
    last: int
    start: float  # seconds
    end: float
    portrait_frame: int  # where it is seen best
    portrait_box: Boxes
    sightings: int  # the frames in which it was found, and not guessed


class _Part:
    """A track that is being gathered."""

    def __init__(self, subject: int, time: float) -> None:
        self.subject, self.start, self.end = subject, time, time
        self.frames, self.xyxy, self.sightings = array("q"), array("f"), 0
        self.portrait: tuple[tuple[float, ...], int, Boxes, str] = ((), 0, np.zeros(4), "")

    def add(self, sighting: "_Sighting") -> None:
        self.end = sighting.time
        self.sightings += not sighting.is_guess
        self.frames.extend([sighting.frame] * len(sighting.boxes))
        self.xyxy.frombytes(sighting.boxes.tobytes())
        if sighting.rank > self.portrait[0]:
            self.portrait = sighting.rank, sighting.frame, sighting.portrait, sighting.label

    def track(self) -> Track:
        _, frame, box, label = self.portrait
        boxes = FrameBoxes(np.array(self.frames, np.int64), np.array(self.xyxy, np.float32).reshape(-1, 4))
        return Track(
            self.subject,
            label,
            boxes,
            boxes.first,
            boxes.last,
            self.start,
            self.end,
            frame,
            box,
            self.sightings,
        )


@dataclass(slots=True)
class _Sighting:
    """A subject's covers in one frame."""

    frame: int
    time: float
    boxes: Boxes
    box: Boxes  # the largest
    label: str
    is_guess: bool
    overlap: float  # the greatest IoU with another subject
    step: float  # from its own covers in the frame before; infinite if it had none
    rival_step: float  # from the nearest other subject's
    portrait: Boxes  # the largest that was found, as a guess may lie where it no longer is
    rank: tuple[float, ...]  # as a portrait
    look: NDArray[np.float64] | None  # of the largest
    face: Boxes | None  # the largest that was found
    guesses_face: bool


class _Subject:
    def __init__(self, subject: int, first: _Sighting) -> None:
        self.parts = [_Part(subject, first.time)]
        self.seen_at = np.inf
        self.gap: list[_Sighting] = []  # since then, or since a face has been guessed
        self.place = first.box  # before it became entangled
        self.may_have_swapped = False
        self.covered_at = first.time
        self.is_new = True
        self.looks: dict[str, NDArray[np.float64]] = {}  # the latest, by label
        self.face, self.face_at = np.zeros(4), -np.inf  # the last that was found

    def add(self, now: _Sighting) -> None:
        is_entangled = now.overlap > ENTANGLED
        has_jumped = now.step > FARTHEST_STEP and not self.is_new
        is_contested = self.may_have_swapped or (not self.is_new and now.rival_step < RIVAL_STEP * now.step)
        is_other = self._looks_different(now) or has_jumped or (is_contested and not is_entangled)
        if self._has_new_face(now):  # it may be that of somebody behind, and the guesses have led up to it
            self._cut((self.gap or [now])[0].time)
            is_other |= self.parts[-1].start - self.face_at <= LONGEST_GAP  # or away from the one before
        if is_other:
            self.end_gap()
            self._cut(now.time)
        elif self.gap and not now.is_guess and self.gap[-1].time - self.seen_at > LONGEST_GAP:
            self._cut(self.gap[0].time)  # the guesses may lie on either person
            self.end_gap()
            self._cut(now.time)
        # While it is entangled, it is bared only along with the other, so the cut can wait until they part.
        if is_entangled:
            self.may_have_swapped |= (
                now.is_guess or now.overlap > COINCIDING or iou(now.box, self.place) < STEADY
            )
        else:
            self.place, self.may_have_swapped = now.box, False
        self.is_new, self.covered_at = False, now.time
        self.gap.append(now)
        if now.face is not None:
            self.face, self.face_at = now.face, now.time
        if not now.is_guess:
            self.seen_at = now.time
        if not (now.is_guess or now.guesses_face):
            self.end_gap()

    def end_gap(self) -> None:
        for sighting in self.gap:
            self.parts[-1].add(sighting)
        self.gap = []

    def _has_new_face(self, now: _Sighting) -> bool:
        if now.face is None or self.is_new:
            return False
        return self.covered_at - self.face_at > LONGEST_GAP or iou(now.face, self.face) < SAME_FACE

    def _looks_different(self, now: _Sighting) -> bool:
        if now.look is None:
            return False
        from framehawk.analysis.tracking.appearance import colour_cost  # the window starts without Numba

        before, self.looks[now.label] = self.looks.get(now.label, now.look), now.look
        return bool(colour_cost(before, now.look) > OTHER_LOOK)

    def _cut(self, time: float) -> None:
        self.parts.append(_Part(self.parts[-1].subject, time))


class Tracks:
    """Takes records with planned covers, in order."""

    def __init__(self) -> None:
        self.ended: list[Track] = []  # it only grows
        self._subjects: dict[int, _Subject] = {}
        self._before = np.empty((0, 4), np.float32), np.empty(0, np.int64)

    def add(self, record: Record) -> None:
        covers = record.planned
        assert covers is not None
        covers = covers[covers.subject != NO_SUBJECT]
        boxes, subjects = covers.xyxy, covers.subject
        (old_boxes, old_subjects), self._before = self._before, (boxes, subjects)
        self._end(
            [
                key
                for key, each in self._subjects.items()
                if record.time - each.covered_at > PATIENCE and key not in subjects
            ]
        )
        if not len(boxes):
            return
        areas = area_of(boxes)
        with_others = (
            np.where(subjects[:, None] != subjects, overlaps(boxes, boxes)[0], 0).max(axis=1).tolist()
        )
        steps = np.abs(boxes[:, None] - old_boxes).max(axis=2) / np.sqrt(np.maximum(areas, 1))[:, None]
        is_own = subjects[:, None] == old_subjects
        own, rival = (steps.min(axis=1, initial=np.inf, where=which).tolist() for which in (is_own, ~is_own))
        looks = _looks_at(boxes, record)
        rows_of = defaultdict(list)  # the largest first
        for row in np.argsort(-areas).tolist():
            rows_of[int(subjects[row])].append(row)
        for subject, rows in rows_of.items():
            main, surest = rows[0], min(rows, key=own.__getitem__)
            is_guess, overlap = bool(covers.is_guess[rows].all()), max(with_others[row] for row in rows)
            faces = [row for row in rows if covers.label[row].casefold() in FACE_LABELS]
            face = next((boxes[row] for row in faces if not covers.is_guess[row]), None)
            alike = (row for row in rows if covers.label[row] == covers.label[main])
            portrait = next((row for row in alike if not covers.is_guess[row]), main)
            rank = not covers.is_guess[portrait], face is not None, overlap <= ENTANGLED, len(rows)
            sighting = _Sighting(
                record.frame,
                record.time,
                boxes[rows],
                boxes[main],
                covers.label[main],
                is_guess,
                overlap,
                own[surest],
                rival[surest],
                boxes[portrait],
                (*rank, areas[portrait]),
                None if covers.is_guess[main] else looks[main],
                face,
                any(covers.is_guess[row] for row in faces),
            )
            if subject not in self._subjects:
                self._subjects[subject] = _Subject(subject, sighting)
            self._subjects[subject].add(sighting)

    def finish(self) -> None:
        self._end(list(self._subjects))

    def _end(self, subjects: list[int]) -> None:
        """The parts of each stand together, in order."""
        for subject in map(self._subjects.pop, subjects):
            subject.end_gap()
            self.ended += [part.track() for part in subject.parts if part.frames]


def _looks_at(covers: Boxes, record: Record) -> list[NDArray[np.float64] | None]:
    """The appearance of the best find under each cover, if the analysis has it."""
    parts = [
        (each.xyxy, each.confidence, each.appearance) for each in record.found if each.appearance is not None
    ]
    if not any(len(xyxy) for xyxy, _, _ in parts):
        return [None] * len(covers)
    xyxy, scores, looks = map(np.concatenate, zip(*parts, strict=True))
    shared, _ = overlaps(covers, xyxy)
    fits = np.where(shared >= OWN_FIND, shared * np.nan_to_num(scores, nan=1), 0)
    return [looks[row.argmax()].astype(np.float64) if row.any() else None for row in fits]


def tracks_named(edit: Edit, tracks: Sequence[Track]) -> list[Track]:
    """The one that it was made on. If the covers have been planned otherwise since, those that it fits."""
    named = edit.boxes
    first, last = named.first, named.last
    during = [track for track in tracks if track.first <= last and first <= track.last]
    same = [
        track for track in during if track.first == first and np.array_equal(track.boxes.xyxy, named.xyxy)
    ]
    return same or [track for track in during if _fits(named, track.boxes)]


def _fits(named: FrameBoxes, boxes: FrameBoxes) -> bool:
    """In half of the frames that they share."""
    shared = np.intersect1d(named.frames, boxes.frames)
    frames = shared[:: len(shared) // COMPARED_FRAMES + 1].tolist()
    return (
        0 < len(frames) <= 2 * sum(len(named_rows(boxes.at(frame), named.at(frame))) > 0 for frame in frames)
    )

"""Turns sightings and their tracks into each frame's covers and doubts.

An object that a frame misses stays covered for a while, along its course and with a growing margin. With
hindsight the same runs backwards from its first sighting, and a gap is bridged from both of its ends.
Nothing is carried across a cut.
"""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, islice

import numpy as np

from framehawk.analysis.covers.cuts import Cuts
from framehawk.analysis.covers.geometry import Box, as_array, between, moved, overlaps
from framehawk.analysis.covers.rules import FRAGMENT, VEHICLE
from framehawk.analysis.covers.sightings import Judge, Sighting
from framehawk.analysis.covers.tracks import (
    GAP_FRAMES,
    LONGEST_GAP,
    STEADY_SIGHTINGS,
    Link,
    Track,
    Tracks,
    velocity_of,
)
from framehawk.analysis.scaling import Scaling
from framehawk.covers import Cover, Covers, Doubt
from framehawk.errors import FramehawkError
from framehawk.project.hiding import FACE, HEAD, PERSON, PLATE
from framehawk.project.project import Project
from framehawk.record import Record

HOLD = 0.6  # seconds, for a track that has had a sure sighting
GROWTH = 0.6  # the margin's increase for each second from the nearest sighting, up to `HOLD`
LEAST_SPREAD = 1e-3
MOST_COPIES = 4  # of a cover along its course
EDGE = 0.02  # of the frame: an object last seen this near its side has probably left
LARGE, LARGE_LOSS = 0.25, 0.3  # an object of that share of the frame's height adds that severity
CROWD, CROWD_SLACK = 55, 1.0  # sure people, and the share of a usual one's width that their masks grow by
LEGIBLE_VEHICLE = 160  # pixels across, from which its plate may be read

CROWDED = Doubt("the crowd reached --max-detections, so the whole picture was covered", 1.0)
LOST = Doubt("a person was missed, and covered by guess", 0.6)
LOST_OBJECT = Doubt("something was missed, and covered by guess", 0.6)
NO_PLATE = Doubt("no plate was found on a vehicle", 0.5)
NO_FACE = Doubt("no face was found on a person, so their head was covered by guess", 0.4)
NOBODY = Doubt("nobody was found", 0.2)

# Where an object is, or may be: its nearest sighting in time, its track, the box, and a guess's spread or 0.
# A frame has hundreds, and a named tuple takes ten times as long to make.
_Place = tuple[Sighting, Track, Box, float]


@dataclass
class _Frame:
    record: Record
    step: int
    links: list[Link] = field(default_factory=list)
    guesses: dict[Track, list[_Place]] = field(default_factory=dict)
    begins_shot: bool = False
    is_crowded: bool = False
    new_tracks: list[Track] = field(default_factory=list)


class CoverPlanner:
    """For one source's records, in order. It carries on the tracks of an `earlier` one that hid alike."""

    def __init__(
        self, project: Project, first_wh: tuple[int, int], earlier: "CoverPlanner | None" = None
    ) -> None:
        self.project, self._first_wh = project, first_wh
        self._hiding, self._fixed = project.hiding, project.layout.in_pixels(first_wh).cover
        self._judge = Judge(project.hiding, project.passes) if project.is_hiding else None
        self._tracks: Tracks = earlier._tracks if earlier and earlier._hiding == self._hiding else Tracks()
        self._cuts, self._time = Cuts(), -math.inf

    def plan(self, record: Record) -> Record:
        """With its `planned` covers."""
        return self._planned(self._observed(record))

    def plan_with_hindsight(self, records: Iterable[Record]) -> Iterator[Record]:
        waiting: deque[_Frame] = deque()
        failure = None
        try:
            for record in records:
                waiting.append(self._observed(record))
                _bridge_gaps(waiting)
                while len(waiting) > GAP_FRAMES + 1 and record.time - waiting[0].record.time >= LONGEST_GAP:
                    yield self._planned(_with_earlier_guesses(waiting))
        except FramehawkError as error:  # the frames before it are still good
            failure = error
        while waiting:
            yield self._planned(_with_earlier_guesses(waiting))
        if failure:
            raise failure

    def _observed(self, record: Record) -> _Frame:
        if not self._judge:
            return _Frame(record, 0)
        tracks, time = self._tracks, record.time
        begins_shot = self._cuts.lies_before(record.thumbnail) or time < self._time
        self._time = time
        if begins_shot:
            tracks.open.clear()
        scale = Scaling.between(self._first_wh, record.size_wh).xyxy
        links = tracks.follow(self._judge.sightings(record, scale), time)
        guesses = {}
        for track in tracks.open:
            last, missed = track.last, tracks.step - track.step
            if missed and _is_held(track, time - last.time, missed):
                guesses[track] = _along_course(last, track, track.velocity, time)
        new_tracks = [link.track for link in links if not link.before]
        return _Frame(
            record, tracks.step, links, guesses, begins_shot, self._judge.is_crowded(record), new_tracks
        )

    def _planned(self, frame: _Frame) -> Record:
        record = frame.record
        seen = [
            (sighting, track, sighting.box, 0.0)
            for sighting, track, _, _, was_likely, _ in frame.links
            if was_likely or track.is_sure  # a sure sighting also vouches for the weak ones before it
        ]
        guesses = _unexplained(list(chain.from_iterable(frame.guesses.values())), seen)
        covers = self._covers(seen + guesses) if self._judge else Covers.of([])
        doubts = self._doubts(seen, guesses, covers) if self._judge else []
        regions = [
            Cover((x, y, x + width, y + height))
            for _, (x, y, width, height), during in self._fixed
            if during.holds(record.time)
        ]
        if frame.is_crowded:
            regions.insert(0, Cover((0, 0, *self._first_wh)))
            doubts.append(CROWDED)
        covers = replace(covers + Covers.of(regions) if regions else covers, doubts=tuple(doubts))
        if record.size_wh != self._first_wh:
            scale = np.array(Scaling.between(self._first_wh, record.size_wh).xyxy, np.float32)
            covers = replace(covers, xyxy=covers.xyxy * scale)
        return record._replace(planned=covers)

    def _covers(self, places: list[_Place]) -> Covers:
        from framehawk.analysis.covers import outlines  # the window starts without Numba

        classes, seeks_people = self._hiding.classes, self._hiding.seeks_people
        with_face = set() if seeks_people else _with_sure_faces(places)
        targets: list[outlines.Target] = []
        for sighting, track, box, spread in places:
            if sighting.is_hidden:
                targets.append((sighting, box, spread, False))
            if sighting.kind != PERSON:
                continue
            if seeks_people:  # a mask may lack the head; a box and a guess's margin have it
                needs_head = not sighting.is_hidden or (sighting.mask is not None and not spread)
            else:
                needs_head = FACE in classes and sighting.subject not in with_face
            if needs_head and (track.is_sure or not sighting.host):
                targets.append((sighting, box, spread, True))
        return outlines.covers_of(targets, HEAD in classes, _slack_among(places))

    def _doubts(self, seen: list[_Place], guesses: list[_Place], covers: Covers) -> list[Doubt]:
        classes, (width, height) = self._hiding.classes, self._first_wh
        present = {sighting.subject for sighting, _, _, _ in seen}
        lost = {
            sighting.subject: sighting
            for sighting, track, _, _ in guesses
            if track.is_steady and sighting.subject not in present and sighting.kind != VEHICLE
            if sighting.box[0] > EDGE * width and sighting.box[2] < (1 - EDGE) * width
        }
        doubts = {_loss_of(sighting, height) for sighting in lost.values()}
        if FACE in classes and not self._hiding.seeks_people:
            doubts |= {
                NO_FACE._replace(subject=each) for each in covers.subject[covers.label == HEAD].tolist()
            }
        if PLATE in classes and _has_bare_vehicle(seen + guesses):
            doubts.add(NO_PLATE)
        if not covers and (self._hiding.seeks_people or self._hiding.is_literal or FACE in classes):
            doubts.add(NOBODY)
        return sorted(doubts)


def _with_sure_faces(places: list[_Place]) -> set[int]:
    return {sighting.subject for sighting, track, _, _ in places if sighting.kind == FACE and track.is_sure}


def _slack_among(places: list[_Place]) -> float:
    """In a crowd, masks grow until they meet, as the gaps between them hold those who were missed."""
    widths = sorted(
        box[2] - box[0]
        for sighting, _, box, spread in places
        if sighting.is_sure and not spread and sighting.kind == PERSON and sighting.mask is not None
    )
    return CROWD_SLACK * widths[len(widths) // 2] if len(widths) >= CROWD else 0.0


def _loss_of(sighting: Sighting, frame_height: int) -> Doubt:
    """The larger an object, the easier it is to recognise."""
    doubt = LOST if sighting.kind in (PERSON, HEAD, FACE) else LOST_OBJECT
    largeness = min((sighting.box[3] - sighting.box[1]) / (LARGE * frame_height), 1)
    return Doubt(doubt.reason, round(doubt.severity + LARGE_LOSS * largeness, 2), sighting.subject)


def _is_held(track: Track, seconds: float, frames: int) -> bool:
    """That far from its nearest sighting. Most weak finds are false, and are gone in the next frame."""
    if track.is_sure:
        return seconds <= HOLD or frames <= GAP_FRAMES
    is_real = len(track.earliest) >= STEADY_SIGHTINGS or track.earliest[0].kind == PLATE
    return frames <= GAP_FRAMES and is_real and track.is_likely


def _spread(seconds: float) -> float:
    spread = GROWTH * (abs(seconds) if -HOLD < seconds < HOLD else HOLD)
    return spread if spread > LEAST_SPREAD else LEAST_SPREAD


def _along_course(sighting: Sighting, track: Track, velocity: complex, time: float) -> list[_Place]:
    """From where it was seen to where it would be by then, as it may as well have stopped."""
    elapsed = min(max(time - sighting.time, -HOLD), HOLD)
    left, top, right, bottom = sighting.box
    shift, spread = velocity * elapsed, _spread(elapsed)
    sizes = abs(complex(shift.real / (right - left + 1e-6), shift.imag / (bottom - top + 1e-6)))
    if sizes <= spread:
        return [(sighting, track, moved(sighting.box, shift / 2), spread)]
    steps = min(math.ceil(sizes / (0.5 + spread)), MOST_COPIES - 1)
    return [(sighting, track, moved(sighting.box, shift * step / steps), spread) for step in range(steps + 1)]


def _bridge_gaps(waiting: deque[_Frame]) -> None:
    """Where the newest frame has found an object again, the guesses lead straight to it."""
    for after, track, before, missed, is_likely, is_clear in waiting[-1].links:
        if missed and before and is_likely:
            are_alike = before.subject == after.subject and after.mask is None
            for frame in islice(reversed(waiting), 1, missed + 1):
                since, until = frame.record.time - before.time, after.time - frame.record.time
                box = between(before.box, after.box, since / (since + until or 1))
                spread = _spread(until if since > until else since)
                both = [(before, track, box, spread), (after, track, box, spread)]
                if is_clear:  # subjects depend on all models, so they must not decide what is covered
                    frame.guesses[track] = [both[since > until]] if are_alike else both
                else:  # they may be two objects, each of which went its own way
                    own = frame.guesses.setdefault(track, [])
                    own += both
                    if until <= HOLD:
                        own.append((after, track, after.box, _spread(until)))


def _with_earlier_guesses(waiting: deque[_Frame]) -> _Frame:
    """Takes the oldest frame, and adds the objects that the next ones see for the first time."""
    frame = waiting.popleft()
    time = frame.record.time
    for later in waiting:
        seconds, frames = later.record.time - time, later.step - frame.step
        if later.begins_shot or (seconds > HOLD and frames > GAP_FRAMES):
            break
        for track in later.new_tracks:
            if _is_held(track, seconds, frames):
                frame.guesses[track] = _along_course(
                    track.earliest[0], track, velocity_of(track.earliest), time
                )
    return frame


def _unexplained(guesses: list[_Place], seen: list[_Place]) -> list[_Place]:
    """Without those whose object another track has found."""
    if not (guesses and seen):
        return guesses
    from framehawk.analysis.covers.pairs import explaining

    explained = {
        row
        for row, column in explaining(*(as_array([box for _, _, box, _ in own]) for own in (guesses, seen)))
        if (guess := guesses[row][0]).kind == (found := seen[column][0]).kind
        and found.rank <= guess.rank
        and found.is_hidden >= guess.is_hidden
    }
    return [place for row, place in enumerate(guesses) if row not in explained]


def _has_bare_vehicle(places: list[_Place]) -> bool:
    plates = [box for sighting, _, box, _ in places if sighting.kind == PLATE]
    vehicles = [
        box
        for sighting, _, box, spread in places
        if sighting.kind == VEHICLE and sighting.is_sure and not spread and box[2] - box[0] >= LEGIBLE_VEHICLE
    ]
    if not (vehicles and plates):
        return bool(vehicles)
    return not (overlaps(np.array(plates), np.array(vehicles))[1] >= FRAGMENT).any(axis=0).all()

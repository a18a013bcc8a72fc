"""Follows sightings from frame to frame, to bridge gaps and to tell whose they are.

Counting has a tracker of its own, which must not invent an object. This one must not lose one: it follows
each model's finds apart, however weak, and where it is unsure who is who, it begins a new subject.
"""

import math
from collections import deque
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

from framehawk.analysis.covers.geometry import as_array, centre_of
from framehawk.analysis.covers.sightings import Sighting
from framehawk.covers import NO_SUBJECT
from framehawk.project.hiding import FACE, PERSON, PLATE

LONGEST_GAP = 2.0  # seconds, that are bridged once a track has had a sure sighting
SHORT_GAP = 0.3  # for other tracks
GAP_FRAMES = 2  # at least, however far apart the frames are
STEADY_SIGHTINGS = 3
MOTION_SIGHTINGS = 6  # at either end of a track, which give its velocity there

# Distances from where a track is expected, in sizes of the object.
REACH, PLATE_REACH = 1.0, 2.0
SAME_SUBJECT_REACH = 0.7
RIVAL_MARGIN = 0.15  # another subject that fits nearly as well puts the identity in doubt
SAME_SUBJECT_GAP = 1.0  # seconds


class Track:
    def __init__(self, first: Sighting, step: int) -> None:
        self.earliest: list[Sighting] = []
        self.latest: deque[Sighting] = deque(maxlen=MOTION_SIGHTINGS)
        self._were_sure: deque[bool] = deque(maxlen=MOTION_SIGHTINGS)
        self.is_sure, self._likely_at = False, -math.inf
        self._reach = PLATE_REACH if first.kind == PLATE else REACH
        self.add(first, step)

    def add(self, sighting: Sighting, step: int) -> None:
        if len(self.earliest) < MOTION_SIGHTINGS:
            self.earliest.append(sighting)
        self.latest.append(sighting)
        self.last, self.step = sighting, step
        self.velocity = velocity = velocity_of(self.latest)  # pixels a second
        self.motion = (*sighting.box, sighting.rank, velocity.real, velocity.imag, sighting.time, self._reach)
        self._likely_at = sighting.time if sighting.is_likely else self._likely_at
        self.is_sure |= sighting.is_sure
        self._were_sure.append(sighting.is_sure)
        # Whether it was surely there lately, so that losing it is worth a look.
        sure = sum(self._were_sure)
        self.is_steady = sure > STEADY_SIGHTINGS or sure == len(self._were_sure) > 1
        # A doubtful find, as on a shelf, must not stay covered on the strength of one frame.
        self.is_likely = self.is_sure or sighting.time - self._likely_at <= SHORT_GAP
        self.patience = LONGEST_GAP if self.is_sure else SHORT_GAP if self.is_likely else 0


def velocity_of(sightings: Sequence[Sighting]) -> complex:
    first, last = sightings[0], sightings[-1]
    if last.time <= first.time:
        return 0j
    return (centre_of(last.box) - centre_of(first.box)) / (last.time - first.time)


class _Match(NamedTuple):
    track: Track
    is_certain: bool  # that it is the same subject
    is_clear: bool  # no other track fits, not even that subject's. Other models have no say in this


class Link(NamedTuple):
    sighting: Sighting
    track: Track
    before: Sighting | None  # the track's previous one
    missed: int  # frames between the two
    was_likely: bool  # the track, with this sighting
    is_clear: bool = False  # as `_Match.is_clear`


class Tracks:
    def __init__(self) -> None:
        self.open: list[Track] = []
        self.step = 0
        self._subjects = count(1)

    def follow(self, sightings: list[Sighting], time: float) -> list[Link]:
        """Takes the next frame's sightings, and gives them their subjects."""
        self.step += 1
        self.open = [
            track
            for track in self.open
            if self.step - track.step <= GAP_FRAMES + 1 or time - track.last.time <= track.patience
        ]
        matches = self._matches(sightings, time) if sightings and self.open else {}
        _part_from_strangers(matches)
        links, claims = [], {}
        for sighting in sightings:
            if sighting in matches:
                track, is_certain, is_clear = matches[sighting]
                before, missed = track.last, self.step - track.step - 1
                track.add(sighting, self.step)
                links.append(Link(sighting, track, before, missed, track.is_likely, is_clear))
                if is_certain:
                    claims[sighting] = before
            else:
                self.open.append(track := Track(sighting, self.step))
                links.append(Link(sighting, track, None, 0, track.is_likely))
        self._name_subjects(sightings, claims)
        return links

    def _matches(self, sightings: list[Sighting], time: float) -> dict[Sighting, _Match]:
        from framehawk.analysis.covers.pairs import RANK, within_reach  # the window starts without Numba

        lasts = [track.last for track in self.open]
        boxes = as_array([(*each.box, each.rank) for each in sightings], RANK + 1)
        motions = as_array([track.motion for track in self.open], len(self.open[0].motion))
        pairs = [
            # Strong tracks and strong sightings choose first, or weak doubles would take turns with them.
            (-self.open[column].is_sure - sightings[row].is_sure, distance, row, column)
            for distance, row, column in within_reach(boxes, motions, float(time), SHORT_GAP)
            if sightings[row].kind == lasts[column].kind
        ]
        chosen: dict[int, tuple[int, float]] = {}
        taken, doubtful, contested = set(), set(), set()
        for _, distance, row, column in sorted(pairs):
            if row in chosen:
                own, best = chosen[row]
                if (
                    self.open[column].is_sure
                    and distance < best + RIVAL_MARGIN
                    and time - lasts[column].time <= SAME_SUBJECT_GAP
                ):
                    contested.add(row)
                    if lasts[column].subject != lasts[own].subject:
                        doubtful.add(row)
            elif column not in taken:
                chosen[row] = column, distance
                taken.add(column)
                limit = PLATE_REACH if lasts[column].kind == PLATE else SAME_SUBJECT_REACH
                if distance > limit or time - lasts[column].time > SAME_SUBJECT_GAP:
                    doubtful.add(row)
        unclear = doubtful | contested
        return {
            sightings[row]: _Match(self.open[column], row not in doubtful, row not in unclear)
            for row, (column, _) in chosen.items()
        }

    def _name_subjects(self, sightings: list[Sighting], claims: dict[Sighting, Sighting]) -> None:
        """A host and its parts take the subject that one of them had before, unless another host has it.

        `claims` are the sightings' predecessors. A part that has left its host gets a new subject.
        """
        given = set()
        for sighting, before in sorted(
            claims.items(), key=lambda claim: (claim[1].host is not None, claim[0].host is not None)
        ):
            host = _root_of(sighting)
            if (
                host.subject == NO_SUBJECT
                and before.subject not in given
                and (before.is_sure or not before.host)
            ):
                host.subject = before.subject
                given.add(before.subject)
        for sighting in sightings:
            host = _root_of(sighting)
            if host.subject == NO_SUBJECT:
                host.subject = next(self._subjects)
            sighting.subject = host.subject


def _part_from_strangers(matches: dict[Sighting, _Match]) -> None:
    """Somebody else's face may pass a person's head. Keeping that person must not bare it."""
    for sighting, (track, _, _) in matches.items():
        if sighting.kind == FACE and sighting.host in matches and sighting.host.kind == PERSON:
            owner, is_certain, _ = matches[sighting.host]
            subjects = [each.subject for each in track.latest]
            if is_certain and len(subjects) > STEADY_SIGHTINGS and owner.last.subject not in subjects:
                sighting.host = None


def _root_of(sighting: Sighting) -> Sighting:
    while sighting.host:
        sighting = sighting.host
    return sighting

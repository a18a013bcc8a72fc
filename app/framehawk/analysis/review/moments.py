"""The moments that a person should check."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from framehawk.analysis.review.boxes import FrameBoxes
from framehawk.analysis.review.edits import Edit, Edits
from framehawk.analysis.review.tracks import Track
from framehawk.covers import Doubt
from framehawk.record import Record

LONGEST_PAUSE = 0.5  # seconds between two frames of one moment
LOOSE_END = Doubt("a drawn cover lost its object here", 0.95)
DRAWN = Doubt("a drawn cover may slip off its object, so play it through", 0.6)
HIDDEN_AGAIN = Doubt("a kept person is hidden again, as this may be somebody else", 0.2)
HIDDEN_BEFORE = Doubt("a kept person is not yet shown, as this may be somebody else", 0.2)


class Moment(NamedTuple):
    """Frames in a row that are in doubt for one reason."""

    doubt: Doubt  # at its worst
    frame: int  # where that is
    first: int
    last: int

    def as_checked(self) -> Edit:
        return Edit("check", FrameBoxes.of(dict.fromkeys((self.first, self.last), np.zeros(4))))


class Doubts:
    """Takes records with planned covers, in order."""

    def __init__(self) -> None:
        self.moments: list[Moment] = []
        self._latest: dict[tuple[str, int], tuple[int, float]] = {}  # the moment's place, and its last time
        self._time_before = 0.0

    def add(self, record: Record) -> None:
        frame = record.frame
        for doubt in record.planned.doubts if record.planned is not None else ():
            place, time = self._latest.get((doubt.reason, doubt.subject), (-1, -np.inf))
            if time < min(record.time - LONGEST_PAUSE, self._time_before):
                place = len(self.moments)
                self.moments.append(Moment(doubt, frame, frame, frame))
            moment = self.moments[place]
            if doubt.severity > moment.doubt.severity:
                moment = moment._replace(doubt=doubt, frame=frame)
            self.moments[place] = moment._replace(last=frame)
            self._latest[doubt.reason, doubt.subject] = place, record.time
        self._time_before = record.time


def worst_first(
    planned: Sequence[Moment], tracks: Sequence[Track], verdicts: Mapping[Track, Edit], edits: Edits
) -> list[Moment]:
    """Without those about somebody who is not hidden anyway, and with those that the edits bring."""
    bare = defaultdict(list)
    for track in verdicts:
        bare[track.subject].append(track.boxes)
    moments = [moment for moment in planned if not _lies_in(moment, bare.get(moment.doubt.subject, ()))]
    moments += [Moment(LOOSE_END, end, end, end) for edit in edits.all for end in edit.loose_ends]
    drawn = [edit.boxes for edit in edits.of_kind("draw")]
    moments += [Moment(DRAWN, each.first, each.first, each.last) for each in drawn if each.first < each.last]
    moments += _beside_kept(tracks, verdicts)
    return sorted(moments, key=lambda each: (-each.doubt.severity, each.first - each.last, each.first))


def _lies_in(moment: Moment, parts: Collection[FrameBoxes]) -> bool:
    return all(any(part.first <= end <= part.last for part in parts) for end in (moment.first, moment.last))


def _beside_kept(tracks: Sequence[Track], verdicts: Mapping[Track, Edit]) -> Iterator[Moment]:
    for pair in pairwise(tracks):
        for kept, other, doubt in (*pair, HIDDEN_AGAIN), (*pair[::-1], HIDDEN_BEFORE):
            is_kept = kept in verdicts and verdicts[kept].kind == "keep"
            if is_kept and other.subject == kept.subject and other not in verdicts:
                own = doubt._replace(subject=other.subject)
                yield Moment(own, other.portrait_frame, other.first, other.last)

"""Gives a source's records their ids and classes, at once or with hindsight.

The matcher's tracks may break, or change places where objects hide each other. With hindsight, records
wait a few seconds. When one leaves, each track in it is known for that much longer: whether it is real,
which class most of its boxes have, and which object it continues.
"""

from collections import deque
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from framehawk.analysis.scaling import on_first_frame
from framehawk.analysis.tracking.joining import Sighting
from framehawk.analysis.tracking.matching import Matcher, Matches
from framehawk.analysis.tracking.objects import SHORTEST_GAP, Object, Track, relink
from framehawk.analysis.tracking.rows import NO_TRACK
from framehawk.detections import Detections
from framehawk.project.specs import DetectorSpec, Passes
from framehawk.record import NO_ID, Record, Tracks, followed, pool_of, selection

HINDSIGHT = 5.0  # seconds
MOST_WAITING = 3000  # records, whatever their times
SURE = 0.6  # the mean probability from which a thing that never moves is not taken for scenery
SHORTEST_WATCH = 1.0  # seconds; in a shorter input nothing has had time to move


class _Waiting(NamedTuple):
    record: Record
    pool: Detections
    matches: Matches
    # For each box that was matched:
    rows: Sequence[int]  # in the pool
    is_weak: list[bool]
    classes: list[int]
    sightings: list[Sighting]  # with hindsight


class Identities:
    """It can be pickled. Without `hindsight`, `add` gives each record back at once."""

    def __init__(self, passes: Passes, first_wh: tuple[int, int], hindsight: bool) -> None:
        self.passes = passes  # of the next record
        self._first_wh, self._hindsight = first_wh, hindsight
        self._matcher = Matcher(first_wh)
        self._waiting: deque[_Waiting] = deque()
        self._tracks: dict[int, Track] = {}  # by the matcher's serial
        self._objects: dict[int, Object] = {}  # by their own
        self._ids = self._serials = 0
        self._last_time: float | None = None  # of the last record that has left
        self._is_finished = self._is_brief = False

    def __del__(self) -> None:
        for each in self._objects.values():  # the two refer to each other, and would wait for the collector
            each.track = None

    def add(self, record: Record) -> list[Record]:
        """The records that are ready."""
        self._take(record)
        if not self._hindsight:
            return [self._release()]
        waiting, ready = self._waiting, []
        while record.time - waiting[0].record.time >= HINDSIGHT or len(waiting) > MOST_WAITING:
            ready.append(self._release())
        return ready

    def finish(self) -> list[Record]:
        """The records that still wait, as no more will come."""
        if self._waiting:
            first, last = self._waiting[0], self._waiting[-1]
            self._is_finished = True
            self._is_brief = self._last_time is None and last.record.time - first.record.time < SHORTEST_WATCH
            self._lose(list(self._tracks.keys() - last.matches.serials))
        return [self._release() for _ in range(len(self._waiting))]

    def _take(self, record: Record) -> None:
        pool, (rows, is_weak) = pool_of(record.found, self.passes), _usable(record, self.passes)
        usable = pool if len(rows) == len(pool) else pool.changed(box_masks=None)[np.array(rows, np.intp)]
        found = on_first_frame(usable, record.size_wh, self._first_wh)
        matches = self._matcher.match(found, record.time, is_weak)
        classes, scores, weak = found.class_id.tolist(), found.confidence.tolist(), is_weak.tolist()
        sightings = Sighting.all_of(found, record.time) if self._hindsight else []
        for row, serial in enumerate(matches.serials):
            if serial == NO_TRACK:
                continue
            track = self._tracks.get(serial) or self._tracks.setdefault(serial, Track())
            track.waiting += 1
            score = scores[row] if 0 < scores[row] <= 1 else 1  # if it is a probability
            track.votes[classes[row]] += score
            if not weak[row]:
                track.reports += 1
                track.reported_score += score
            track.is_confirmed, track.has_moved = matches.is_confirmed[row], matches.has_moved[row]
            if sightings and matches.is_clear[row]:
                track.future.append(sightings[row])
        self._lose(matches.lost)
        self._waiting.append(_Waiting(record, pool, matches, rows, weak, classes, sightings))

    def _release(self) -> Record:
        record, pool, matches, rows, is_weak, classes, sightings = self._waiting.popleft()
        if sightings:
            self._reconsider(matches, record.time)
        table: list[int] = []
        for row, serial in enumerate(matches.serials):
            if serial == NO_TRACK:
                table += () if is_weak[row] else (rows[row], NO_ID, classes[row], NO_TRACK)
                continue
            shown = self._shown_by(track := self._tracks[serial])
            track_id = NO_ID if matches.is_merged[row] else shown.id
            if track_id != NO_ID or not is_weak[row]:
                table += (
                    rows[row],
                    track_id,
                    classes[row] if shown.id == NO_ID else shown.class_id,
                    shown.serial,
                )
            if sightings:
                shown.last = sightings[row]
                if matches.is_clear[row]:
                    shown.past.append(track.future.popleft())
            track.waiting -= 1
            if track.is_lost:
                self._lose([serial])
        self._last_time = record.time
        tracks = Tracks(np.array(table, np.int64).reshape(-1, 4), self._ended(record.time))
        return record._replace(detections=followed(pool, tracks), tracks=tracks)

    def _shown_by(self, track: Track) -> Object:
        if (shown := track.shows) is None:
            self._serials += 1
            shown = track.shows = self._objects[self._serials] = Object(self._serials, track)
        if shown.id == NO_ID and self._is_real(track):
            self._ids += 1
            shown.id, shown.class_id = self._ids, max(track.votes, key=track.votes.__getitem__)
        return shown

    def _is_real(self, track: Track) -> bool:
        """A post or a sign that looks a little like a person scores low, and never moves."""
        if not track.is_confirmed or track.has_moved or track.mean_score >= SURE or self._is_brief:
            return track.is_confirmed
        # Whoever gives a confidence has said what is sure enough.
        reports = [each.report for each in self.passes if each.report]
        return not all(spec.is_network and "confidence" not in spec.given for spec in reports)

    def _reconsider(self, matches: Matches, time: float) -> None:
        """Where a track begins or comes clear, see whether it is another object that was out of sight."""
        last_step = time - (time if self._last_time is None else self._last_time)
        shortest = max(last_step, SHORTEST_GAP)
        for serial, is_clear in zip(matches.serials, matches.is_clear, strict=True):
            if serial == NO_TRACK or not (track := self._tracks[serial]).future:
                continue
            if track.shows and not (is_clear and track.shows.is_missed(time, shortest)):
                continue
            if self._is_real(track):
                objects = self._objects.values()
                relink(
                    track, [each for each in objects if each.id != NO_ID and each.is_missed(time, last_step)]
                )

    def _lose(self, serials: list[int]) -> None:
        """These tracks get no more boxes, and go when none of theirs waits."""
        for serial in serials:
            if track := self._tracks.get(serial):
                track.is_lost = True
                if not track.waiting:
                    del self._tracks[serial]
                    if track.shows:
                        track.shows.track = None

    def _ended(self, time: float) -> tuple[int, ...]:
        is_last = self._is_finished and not self._waiting
        ended = [
            serial
            for serial, each in self._objects.items()
            if each.track is None and (is_last or not each.may_return(time, self._first_wh))
        ]
        for serial in ended:
            del self._objects[serial]
        return tuple(ended)


def _usable(record: Record, passes: Passes) -> tuple[Sequence[int], NDArray[np.bool_]]:
    """The rows of the frame's pool that may be matched, and which of them are weak."""
    (search, report, _), found = passes[0], record.found[0]
    if len(passes) == 1 and report is search:
        return range(len(found)), np.zeros(len(found), bool)
    if len(passes) == 1 and report and search == _with_weak(report):
        return range(len(found)), ~selection(found, report)
    reports = [(own, each.report) for each, own in zip(passes, record.found, strict=False) if each.report]
    is_reported = np.concatenate([selection(own, report) for own, report in reports])
    is_usable = is_reported | np.concatenate([selection(own, _with_weak(report)) for own, report in reports])
    return np.flatnonzero(is_usable).tolist(), ~is_reported[is_usable]


@lru_cache(maxsize=64)
def _with_weak(spec: DetectorSpec) -> DetectorSpec:
    return spec.with_weak()

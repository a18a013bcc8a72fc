"""Tells whether frames lie too far apart for the tracker, as it then takes one object for many brief ones."""

from collections import Counter

from framehawk.record import Record

BRIEF = 2  # sightings
MOST_SIGHTINGS = 20  # that count of one object, so that parked cars do not outweigh the traffic
TOO_MANY, TOO_LARGE_SHARE = 10, 0.1  # brief objects, and their share of all sightings


class Fragments:
    def __init__(self) -> None:
        self.brief = 0  # objects that have ended
        self._in_brief = self._in_all = 0  # sightings
        self._seen = Counter[int]()  # by serial
        self._strong: set[int] = set()  # a faint find is brief at any rate

    def add(self, record: Record) -> None:
        assert record.tracks
        found, serials = record.detections, record.tracks.table[:, 3].tolist()
        for serial, row in {serial: row for row, serial in enumerate(serials) if serial >= 0}.items():
            if self._seen[serial] < MOST_SIGHTINGS:
                self._seen[serial] += 1
                self._in_all += 1
                if not found.confidence[row] < found.score_kind(row).strong:
                    self._strong.add(serial)
        for serial in record.tracks.ended:
            if (sightings := self._seen.pop(serial, 0)) <= BRIEF and serial in self._strong:
                self.brief += 1
                self._in_brief += sightings
            self._strong.discard(serial)

    @property
    def are_too_many(self) -> bool:
        return self.brief >= TOO_MANY and self._in_brief >= TOO_LARGE_SHARE * self._in_all

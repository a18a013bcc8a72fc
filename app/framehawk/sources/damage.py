"""Says in words where a video file is damaged."""

from collections.abc import Sequence
from fractions import Fraction

from framehawk.wording import clock_text

CUT_SHORT = "the file is cut short"
FRAMES_LOST = "frames are unreadable"
LOST_SOMEWHERE = "frames are missing, so times may be early, somewhere before the end"
JOIN_UNREAD = "another recording, which FFmpeg cannot reach, was appended"
MOST_NOTES = 100


class DamageLog:
    """Adds to `notes`, once for each kind and second. `stamps` are the frames', in units of `tick`.

    It does not refer to its source: a cycle would keep a closed file's decoder and threads alive.
    """

    def __init__(self, notes: list[str], stamps: Sequence[int], tick: Fraction) -> None:
        self.latest_stamp = 0  # stands in where the place is not known
        self.offset = 0  # from the stamps that are stored to the clock
        self._notes, self._stamps, self._tick = notes, stamps, tick
        self._noted: set[tuple[str, int]] = set()

    def note_stored(self, what: str, stamp: int | None) -> None:
        self.note(what, None if stamp is None else stamp + self.offset)

    def note(self, what: str, stamp: int | None) -> None:
        stamp = self.latest_stamp if stamp is None else stamp
        seconds = max(float((stamp - self._stamps[0]) * self._tick), 0) if self._stamps else 0
        place = what, int(seconds)
        if place not in self._noted and (len(self._notes) < MOST_NOTES or what in (CUT_SHORT, JOIN_UNREAD)):
            self._noted.add(place)
            self._notes.append(f"{what} at {clock_text(seconds)}")

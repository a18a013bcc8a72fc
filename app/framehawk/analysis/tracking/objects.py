"""Objects, which get ids, and the matcher's tracks that show them."""

from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial

from framehawk.analysis.tracking.joining import MOST_SIGHTINGS, Sighting, Tip, gain_of_exchange, is_plain
from framehawk.record import NO_ID

LONGEST_GAP = 4.0  # seconds out of clear sight after which an object is not known again
SHORTEST_GAP = 0.2  # over a shorter one, the matcher is trusted
NEAR, FAR = 0.5, 2.0  # object sizes: of one that a track may have been mixed up with, or that it may continue
EDGE_GAP = 0.5  # of its size: a box that vanishes this near the frame's edge may have left
LEAVING, LEAVING_SPAN = 0.1, 0.5  # if it moved so much of its size towards it, in so many seconds


@dataclass(slots=True, eq=False)
class Track:
    shows: "Object | None" = None
    future: deque[Sighting] = field(default_factory=deque)  # the clear sightings that still wait
    waiting: int = 0  # sightings of any kind
    votes: defaultdict[int, float] = field(default_factory=partial(defaultdict, float))  # scores, by class
    reports: int = 0  # the sightings that are not weak
    reported_score: float = 0.0  # their sum
    is_confirmed: bool = False
    has_moved: bool = False
    is_lost: bool = False

    @property
    def mean_score(self) -> float:
        """Weak boxes come while something is in the way, so they do not speak against it."""
        return self.reported_score / max(self.reports, 1)


@dataclass(slots=True, eq=False)
class Object:
    serial: int
    track: Track | None  # that shows it now
    id: int = NO_ID
    class_id: int = 0
    # With hindsight, the clear sightings that no longer wait, and the last one of any kind.
    past: deque[Sighting] = field(default_factory=partial(deque, maxlen=MOST_SIGHTINGS))
    last: Sighting | None = None

    def is_missed(self, time: float, shortest: float) -> bool:
        """Whether it was in clear sight until a while ago."""
        return bool(self.past) and shortest < time - self.past[-1].time <= LONGEST_GAP

    def may_return(self, time: float, size_wh: tuple[int, int]) -> bool:
        if self.id == NO_ID or not (self.last and self.past) or time - self.past[-1].time > LONGEST_GAP:
            return False
        return not _has_left(self.last, self.past, size_wh)


def _has_left(last: Sighting, past: deque[Sighting], size_wh: tuple[int, int]) -> bool:
    """Whether it was last seen near the frame's edge, and not standing there."""
    earlier = next((each for each in reversed(past) if last.time - each.time >= LEAVING_SPAN), past[0])
    for axis, side in enumerate(size_wh):
        low, high = last.xyxy[axis::2]
        moved = (low + high - sum(earlier.xyxy[axis::2])) / 2
        gap = side - high if moved > 0 else low
        if abs(moved) > LEAVING * (high - low) and gap < EDGE_GAP * (high - low):
            return True
    return False


def relink(track: Track, missed: Iterable[Object]) -> None:
    """If the track rather shows one of the `missed` objects, that one's track and it change places."""
    own, reach = track.shows, NEAR if track.shows else FAR
    others = [
        each for each in missed if each is not own and each.past[-1].may_lead_to(track.future[0], reach)
    ]
    if not others:
        return
    own_end, start = Tip.of(reversed(own.past) if own else ()), Tip.of(track.future)
    if is_plain(own_end, start):
        return
    gains = [
        gain_of_exchange(
            own_end, start, Tip.of(reversed(each.past)), Tip.of(each.track.future if each.track else ())
        )
        for each in others
    ]
    if max(gains) > 0:
        best = others[gains.index(max(gains))]
        if best.track:
            best.track.shows = own
            best.track.is_confirmed &= bool(best.track.future)  # its last poor boxes are no new object
        if own:
            own.track = best.track
        best.track, track.shows = track, best

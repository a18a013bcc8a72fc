"""Objects, which get ids, and the matcher's tracks that show them."""

from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial

from framehawk.analysis.tracking.joining import MOST_SIGHTINGS, Sighting, Tip, gain_of_exchange, is_plain
from framehawk.record import NO_ID

LONGEST_GAP = 4.0  # seconds out of clear sight after which an object is not known again
SHORTEST_GAP = 0.2  # over a shorter one, the matcher is trusted
EDGE_GAP = 0.5  # of its size: a box this near the frame's edge has left when it vanishes


@dataclass(slots=True, eq=False)
class Track:
    shows: "Object | None" = None
    future: deque[Sighting] = field(default_factory=deque)  # the clear sightings that still wait
    waiting: int = 0  # sightings of any kind
    votes: defaultdict[int, float] = field(default_factory=partial(defaultdict, float))  # scores, by class
    sightings: int = 0
    is_confirmed: bool = False
    has_moved: bool = False
    is_lost: bool = False

    @property
    def mean_score(self) -> float:
        return sum(self.votes.values()) / self.sightings


@dataclass(slots=True, eq=False)
class Object:
    serial: int
    track: Track | None  # that shows it now
    id: int = NO_ID
    class_id: int = 0
    # With hindsight, the clear sightings that no longer wait, and the last one of any kind.
    past: deque[Sighting] = field(default_factory=partial(deque, maxlen=MOST_SIGHTINGS))
    last: Sighting | None = None

    def is_missed(self, time: float, shortest: float = 0.0) -> bool:
        """Whether it was in clear sight until a while ago."""
        return bool(self.past) and shortest < time - self.past[-1].time <= LONGEST_GAP

    def may_return(self, time: float, size_wh: tuple[int, int]) -> bool:
        if self.id == NO_ID or not (self.last and self.past) or time - self.past[-1].time > LONGEST_GAP:
            return False
        xyxy = self.last.xyxy
        sides = zip(xyxy[:2], xyxy[2:], size_wh, strict=True)
        return all(min(low, side - high) > EDGE_GAP * (high - low) for low, high, side in sides)


def relink(track: Track, missed: Iterable[Object]) -> None:
    """If the track rather shows one of the `missed` objects, that one's track and it change places."""
    own = track.shows
    others = [each for each in missed if each is not own and each.past[-1].may_lead_to(track.future[0])]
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

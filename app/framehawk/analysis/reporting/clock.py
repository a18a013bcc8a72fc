"""When a recording began, and how that is known."""

from datetime import UTC, datetime, timedelta, tzinfo
from typing import Literal, NamedTuple
from zoneinfo import ZoneInfo

from framehawk.errors import SourceError
from framehawk.project.inputs import ClockOptions
from framehawk.project.times import is_pattern, time_in


class Clock(NamedTuple):
    start: datetime  # of frame 0; without an offset, it is a local time in `zone`
    origin: Literal["given", "name", "tag", "live"]
    zone_name: str | None = None  # if the user named one

    @property
    def zone(self) -> tzinfo:
        """The named one, else the offset that came with a time, else this computer's."""
        if self.zone_name:
            return ZoneInfo(self.zone_name)
        if self.start.tzinfo and (self.origin == "given" or self.start.utcoffset()):
            return self.start.tzinfo
        from tzlocal import get_localzone

        return get_localzone()

    @property
    def timestamp(self) -> float:
        return (self.start if self.start.tzinfo else self.start.replace(tzinfo=self.zone)).timestamp()

    def at(self, seconds: float) -> datetime:
        return datetime.fromtimestamp(self.timestamp + seconds, self.zone)


def clock_of(name: str, options: ClockOptions, started: datetime | None, is_live: bool) -> Clock | None:
    """`started` is the source's own word. Raises `SourceError` if the name does not fit the pattern."""
    if options.clock and not is_pattern(options.clock):
        return Clock(datetime.fromisoformat(options.clock), "given", options.timezone)
    if options.clock and not is_live:
        if not (start := time_in(name, options.clock)):
            raise SourceError(f"The name of {name} holds no time like {options.clock}; see --clock.")
        return Clock(start, "name", options.timezone)
    if started and is_live:
        return Clock(started, "live", options.timezone)
    return Clock(started, "tag", options.timezone) if started and _is_plausible(started) else None


def _is_plausible(tag: datetime) -> bool:
    """A recorder whose clock was never set writes the start of some epoch, or what that overflows to."""
    time = tag.replace(tzinfo=None)
    is_epoch = time in (datetime(2000, 1, 1), datetime(2001, 1, 1))
    return not is_epoch and datetime(1990, 1, 1) < time < datetime.now(UTC).replace(tzinfo=None) + timedelta(
        365
    )

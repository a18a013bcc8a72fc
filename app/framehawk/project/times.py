"""The values of `--clock`, `--timezone` and `--interval`."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Any
from unicodedata import normalize

from framehawk.project.kinds import Kind, numbers

DAY = 86400
UNITS = {"d": DAY, "h": 3600, "min": 60, "s": 1}
YEARS = range(1971, 3000)  # in which every system can convert a local time
# What each of a pattern's fields matches.
FIELDS = {
    "Y": r"\d{4}", "y": r"\d\d", "m": r"\d\d", "b": "[A-Za-z]{3}", "d": r"\d\d", "j": r"\d{3}",
    "H": r"\d\d", "I": r"\d\d?", "p": "[AaPp][Mm]", "M": r"\d\d", "S": r"\d\d", "f": r"\d{1,6}",
    "z": r"(?:Z|[-+]\d\d:?\d\d)", "s": r"\d{9,10}", "%": "%",
}  # fmt: skip


class Period(Kind):
    """Whole seconds, up to a day."""

    metavar = "15min"

    def parse(self, value: Any) -> str:
        if isinstance(value, timedelta):
            value = f"{value.total_seconds()}s"
        seconds = period_seconds(value) if isinstance(value, str) else 0
        if not 1 <= seconds <= DAY or seconds % 1:
            raise ValueError("a time from 1s to 1d in whole seconds, such as 30s, 15min or 1h")
        return period_text(int(seconds))


class StartTime(Kind):
    metavar = "TIME|PATTERN"

    def parse(self, value: Any) -> str:
        text = value.isoformat() if isinstance(value, datetime) else str(value).strip()
        if is_pattern(text):
            return self._pattern(text)
        with suppress(ValueError):
            if datetime.fromisoformat(text).year in YEARS:
                return text
        raise ValueError(
            "a date and time, such as 2026-05-04T07:30, or a pattern for file names, such as %Y%m%d_%H%M%S"
        )

    def _pattern(self, text: str) -> str:
        fields = [field for field in re.findall("%(.?)", text) if field != "%"]
        used = set(fields)
        if not used <= FIELDS.keys() or len(used) < len(fields):
            raise ValueError(f"a pattern with each of {' '.join(f'%{each}' for each in FIELDS)} at most once")
        has_date = used & {"Y", "y"} and ("j" in used or ("d" in used and used & {"m", "b"}))
        if not (has_date or "s" in used):
            raise ValueError("a pattern with the year, month and day in it, such as %Y%m%d_%H%M%S")
        if ("I" in used) != ("p" in used):  # the afternoon would be read as the morning
            raise ValueError("a pattern with %H for the hour, or with both %I and %p")
        return text


class TimeZone(Kind):
    metavar = "AREA/CITY"

    def parse(self, value: Any) -> str:
        from zoneinfo import ZoneInfo

        try:
            return ZoneInfo(str(value)).key
        except (KeyError, ValueError, OSError):
            raise ValueError("a time zone's name, such as Europe/Berlin, America/New_York or UTC") from None


def period_seconds(text: str) -> float:
    """0 if it is no period."""
    time = re.fullmatch(r"([0-9.]+) ?(d|h|min|m|s)", text.strip().lower())
    return round(numbers(time[1], ",")[0] * UNITS.get(time[2], UNITS["min"]), 6) if time else 0


def period_text(seconds: int) -> str:
    return next(f"{seconds // size}{unit}" for unit, size in UNITS.items() if seconds % size == 0)


def is_pattern(clock: str) -> bool:
    return "%" in clock


def time_in(path: str, pattern: str) -> datetime | None:
    """The first time that fits the pattern in the file's name, and in one more folder for each slash."""
    # macOS writes a narrow space before PM, and an accent apart from its letter.
    path, pattern = (normalize("NFKC", text).replace("\\", "/") for text in (path, pattern))
    name = "/".join(path.split("/")[-1 - pattern.count("/") :])
    for found in _expression(pattern).finditer(name):
        with suppress(ValueError):
            stamp = found.groupdict().get("s")
            time = datetime.fromtimestamp(int(stamp), UTC) if stamp else datetime.strptime(found[1], pattern)
            if time.year in YEARS:
                return time
    return None


@cache
def _expression(pattern: str) -> re.Pattern[str]:
    """It looks ahead, so that a match that is no date does not hide the next. None begins within a number."""
    parts = [
        f"(?{'P<s>' if part == '%s' else ':'}{FIELDS[part[1]]})" if part.startswith("%") else re.escape(part)
        for part in re.split("(%.)", pattern)
    ]
    return re.compile(rf"(?:(?<!\d)|(?!\d))(?=({''.join(parts)}))")

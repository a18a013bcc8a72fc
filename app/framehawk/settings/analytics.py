"""Options for tracking, counting and anonymizing."""

from dataclasses import dataclass

from framehawk.settings.declare import Options


@dataclass(frozen=True, kw_only=True)
class AnalyticsOptions(Options):
    pass

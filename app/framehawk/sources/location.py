"""Where FFmpeg finds a source, with all that it takes to open it again."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Location:
    address: str = field(repr=False)  # for FFmpeg; may hold a password
    timeout: float | None = None  # seconds that a server may stay silent
    certificate: str | None = None  # a PEM file that vouches for the server

"""Opens what is on a server, with its certificate verified, and finds out why that failed."""

import errno
import ssl
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from http.client import HTTPException
from time import monotonic
from typing import Any
from urllib.error import URLError

import av
from av.container import InputContainer

from framehawk.sources.certificates import Trust, handshake
from framehawk.sources.location import Location
from framehawk.sources.web import Fetcher, as_ffmpeg_error


def open_remote(location: Location, options: dict[str, str], **arguments: Any) -> InputContainer:
    """`options` must bar HLS, which then gets an opening of its own."""
    trust = Trust.of(location)
    is_web = location.address.startswith(("http:", "https:"))
    connect: Callable[..., InputContainer]
    timeouts: tuple[float | None, float | None] = location.timeout, location.timeout  # to open, and to read
    if location.timeout and location.address.startswith("rtsp"):
        # To look at the clock, PyAV would take the GIL three times for each network packet.
        timeouts = location.timeout, None
        options = options | {"timeout": str(round(location.timeout * 1e6))}
    connect = partial(av.open, location.address, timeout=timeouts, **arguments)
    started = monotonic()
    try:
        return connect(options=options | trust.ffmpeg_options())
    except av.FFmpegError as error:
        # RTSP reports its timeout as bad data, and TLS as an input error.
        if location.timeout and monotonic() - started >= location.timeout and error.errno != errno.ENOMEM:
            raise av.TimeoutError(errno.ETIMEDOUT, "Timed out") from None
        if error.errno == errno.EIO:
            raise _tls_failure(location, trust, is_web) or error from None
        if location.address.startswith("rtsp") and isinstance(error, av.InvalidDataError | av.EOFError):
            raise av.FFmpegError(errno.EPROTO, "the server hung up, or gave no valid RTSP answer") from None
        if error.errno != errno.EINVAL or not is_web:
            raise
    fetcher = Fetcher(trust, location.timeout)
    options = options | {"format_whitelist": f"hls,{options['format_whitelist']}", "http_persistent": "0"}
    try:
        return connect(format="hls", options=options, io_open=fetcher)
    except av.FFmpegError as error:
        raise fetcher.failure or error from None


def _tls_failure(location: Location, trust: Trust, is_web: bool) -> av.FFmpegError | None:
    """FFmpeg says only "Input/output error", so Python tries the same and is asked why."""
    with suppress(ValueError, HTTPException):
        try:
            if is_web:  # the refused server may lie behind a redirect
                Fetcher(trust, location.timeout).get(location.address).close()
            else:
                handshake(location, trust.context()).close()
        except OSError as error:
            if isinstance(error.reason if isinstance(error, URLError) else error, ssl.SSLError):
                return as_ffmpeg_error(error)
    return None

"""Fetches HLS for FFmpeg, which would pass no TLS option on to the playlists, segments and keys."""

import base64
import errno
import io
import re
import ssl
import string
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPException, HTTPResponse, IncompleteRead
from urllib import request
from urllib.error import HTTPError, URLError
from urllib.parse import quote, unquote, urljoin, urlsplit

import av

from framehawk.sources.certificates import Trust, refusal_of

PLAYLIST_MARK = b"#EXTM3U"
PLAYLIST_LIMIT = 2**26  # bytes
ENCRYPTED = "crypto+"  # FFmpeg's prefix for a segment that comes with a key
DECRYPTED_PIECE = 2**20  # bytes
_REFERENCE = re.compile(r'^[^#\s].*?(?=\s*$)|(?<=URI=")[^"]+', re.MULTILINE)


class Fetcher:
    """PyAV's `io_open`. It cannot tell FFmpeg of an error, so what fails is empty, and `failure` says why."""

    def __init__(self, trust: Trust, timeout: float | None) -> None:
        self.failure: av.FFmpegError | None = None  # the first
        self._timeout = timeout
        self._passwords = request.HTTPPasswordMgrWithDefaultRealm()
        self._context = trust.context()
        self._cookies = request.HTTPCookieProcessor().cookiejar

    def __call__(self, url: str, _flags: int, options: dict[str, str]) -> "io.BytesIO | _Body":
        with self.noting_failure():
            start, end = int(options.get("offset", 0)), int(options.get("end_offset", 0))
            response = self.get(url.removeprefix(ENCRYPTED), start, end)
            if url.startswith(ENCRYPTED):
                with response:
                    return io.BytesIO(_decrypted(response.read(), options["key"], options["iv"]))
            head = response.read(len(PLAYLIST_MARK))
            if head != PLAYLIST_MARK:
                return _Body(self, head, response)
            with response:
                text = (head + response.read(PLAYLIST_LIMIT)).decode(errors="replace")
            # FFmpeg does not learn of a redirect, so it would look for the segments in the wrong place.
            return io.BytesIO(_REFERENCE.sub(lambda name: urljoin(response.url, name[0]), text).encode())
        return io.BytesIO()

    def get(self, url: str, start: int = 0, end: int = 0) -> HTTPResponse:
        opener = request.OpenerDirector()  # the usual one would also open local files
        opener.addheaders = [("User-Agent", "Framehawk"), ("Accept", "*/*")]
        for handler in (
            _Logins(self._passwords),
            request.ProxyHandler(),
            request.UnknownHandler(),
            request.DataHandler(),
            request.HTTPHandler(),
            request.HTTPSHandler(context=self._context),
            request.HTTPRedirectHandler(),
            request.HTTPCookieProcessor(self._cookies),
            request.HTTPBasicAuthHandler(self._passwords),
            request.HTTPDigestAuthHandler(self._passwords),
            request.HTTPDefaultErrorHandler(),
            request.HTTPErrorProcessor(),
        ):
            opener.add_handler(handler)
        span = {"Range": f"bytes={start}-{end - 1 if end else ''}"} if start or end else {}
        asked = request.Request(quote(url, safe=string.punctuation), headers=span)
        response: HTTPResponse = opener.open(asked, timeout=self._timeout)
        if start and response.status != 206:
            response.close()
            raise OSError(errno.ESPIPE, "its server cannot send a part of a file")
        return response

    @contextmanager
    def noting_failure(self) -> Iterator[None]:
        try:
            yield
        except (OSError, HTTPException, ValueError, av.FFmpegError) as error:
            self.failure = self.failure or as_ffmpeg_error(error)


class _Logins(request.BaseHandler):
    """Takes the password out of an address. It is sent only to that server, and only if that asks."""

    handler_order = 0

    def __init__(self, passwords: request.HTTPPasswordMgr) -> None:
        self._passwords = passwords

    def http_request(self, asked: request.Request) -> request.Request:
        url = urlsplit(asked.full_url)
        if url.username is not None:
            host = url.netloc.rpartition("@")[2]
            login = unquote(url.username), unquote(url.password or "")
            self._passwords.add_password(None, f"{url.scheme}://{host}/", *login)  # type: ignore[arg-type]
            asked.full_url = url._replace(netloc=host).geturl()
        return asked

    https_request = http_request


class _Body:
    """A segment, read as it arrives."""

    def __init__(self, fetcher: Fetcher, head: bytes, response: HTTPResponse) -> None:
        self._fetcher, self._head, self._response = fetcher, io.BytesIO(head), response
        self.close = response.close

    def read(self, size: int) -> bytes:
        with self._fetcher.noting_failure():
            data = self._head.read(size) or self._response.read1(size)
            if not data and getattr(self._response, "length", None):
                raise IncompleteRead(data)
            return data
        return b""


def as_ffmpeg_error(error: Exception) -> av.FFmpegError:
    """In words of our own, as Python's may quote the address."""
    if isinstance(error, HTTPError):
        error.close()
        return av.FFmpegError(errno.EIO, f"the server answered with status {error.code}")
    cause = error.reason if isinstance(error, URLError) else error
    if isinstance(cause, av.FFmpegError):
        return type(cause)(cause.errno or 0, cause.strerror or "")
    if isinstance(cause, TimeoutError):
        return av.TimeoutError(errno.ETIMEDOUT, "Timed out")
    if isinstance(cause, ssl.SSLError):
        reason = refusal_of(cause)
    elif isinstance(cause, OSError | HTTPException):
        reason = getattr(cause, "strerror", None) or "the server's answer broke off"
    else:
        reason = "its playlist names something that is not a web address"
    return av.FFmpegError(errno.EIO, reason)


def _decrypted(segment: bytes, key: str, iv: str) -> bytes:
    """By FFmpeg's AES, as Python has none."""
    address = f"{ENCRYPTED}data:application/octet-stream;base64,{base64.b64encode(segment).decode()}"
    options = {"key": key, "iv": iv, "raw_packet_size": str(DECRYPTED_PIECE)}
    with av.open(address, format="data", container_options=options) as plain:
        return b"".join(map(bytes, plain.demux()))

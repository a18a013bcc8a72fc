"""Tells URLs from other names, and finds their secrets. Imports nothing heavy.

People type URLs that no standard allows, with `/`, `#` or `@` in a password, so `urllib` cannot split them.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from framehawk.addresses import harmless
from framehawk.addresses.harmless import CREDENTIAL, MEDIA_SUFFIX, SETTING

HIDDEN = "***"
_PLACEHOLDER = r"\$\{FRAMEHAWK_\w+\}"
# Also with a slip in the scheme, or with none, as the password must be hidden all the same.
_SCHEME = (
    r"(?:[a-z]{2,}:)*[a-z][a-z0-9+.-]+://+|(?:https?|rt[sm]ps?)(?:: ?[/\\]+|;?//|:(?=.*@))"
    r"|(?=[^\s/\\:@]{2,}:[^\s\\]*@(?:\d+(?:\.\d+){3}(?:[:/]|$)|[\w.-]+:\d+(?:/|$)))"
)
_URL = re.compile(rf"""[\s"'<]*(?:{_SCHEME})""", re.I)
_IN_MESSAGE = re.compile(rf"""(?<=(['"]))(?:{_SCHEME}).*(?=\1)|(?:{_SCHEME}).*""", re.I | re.S)
_HOST = re.compile(
    rf"(?P<name>\[[\w:.%]+\]|(?:[\w.-]|{_PLACEHOLDER})*)(?::(?:\d{{0,5}}|{_PLACEHOLDER}))?(?=[/?#;]|\Z)"
)
_SURE_HOST = re.compile(r"localhost|\[.*|.+\..+")
_NEXT_IN_PATH = re.compile(rf"[_&;,/](?=(?:{SETTING}|{CREDENTIAL})=)", re.I)
# Television servers put the account first: /live/USER/PASSWORD/123.ts
_ACCOUNT_FIRST = re.compile(r"/(?:live|movie|series)/([^/=]+)/([^/=]+)/\d+(?:\.\w+)?")


class _Secret(NamedTuple):
    start: int
    end: int
    kind: str


def is_url(spec: str) -> bool:
    return _URL.match(spec) is not None


def public_url(url: str) -> str:
    """Without its user and password, and with `***` for each other part that could be a secret."""
    start, host = _authority(url)
    rest = _replaced(url, lambda _kind, _text: HIDDEN, host.start() if host else start)
    return url[:start] + rest


def server_of(url: str) -> str:
    """The host and port alone, or nothing if they cannot be told from a secret."""
    host = _authority(url)[1]
    return host[0] if host else ""


def with_escaped_login(url: str) -> str:
    """FFmpeg would end a password at its `/`, `?` or `#`, and look for a host with the user's name."""
    start, host = _authority(url)
    by_the_standard = re.split("[/?#]", url[start:])[0].rpartition("@")[2]
    if host is None or _HOST.match(by_the_standard) or url.startswith("file:"):
        return url
    login = re.sub("[/?#]", lambda sign: f"%{ord(sign[0]):02X}", url[start : host.start()])
    return url[:start] + login + url[host.start() :]


def url_stem(url: str) -> str:
    """The public parts, fit for a file's name."""
    public = public_url(url)
    shown = re.sub(r"[?&][^?&]*\*\*\*", "", public[_authority(public)[0] :])
    return re.sub(r"[^\w.]+", "-", shown).strip("-.") or "stream"


def without_secrets(message: str) -> str:
    """For a message that may quote a URL. One that is not in quotation marks runs to the end."""
    return _IN_MESSAGE.sub(lambda url: public_url(url[0]), message)


def with_placeholders(url: str, name_for: Callable[[str, str], str]) -> str:
    """Each secret becomes `${NAME}`, where `name_for(kind, text)` gives NAME. Placeholders stay.

    A kind is USER, PASSWORD, TOKEN, KEY, ADDRESS, or a parameter's name in capitals.
    """

    def placeholders(kind: str, text: str) -> str:
        pieces = re.split(f"({_PLACEHOLDER})", text)
        pieces[::2] = [piece and f"${{{name_for(kind, piece)}}}" for piece in pieces[::2]]
        return "".join(pieces)

    return _replaced(url, placeholders)


def _replaced(url: str, replacement: Callable[[str, str], str], position: int = 0) -> str:
    """From `position` on."""
    pieces = []
    for start, end, kind in _secrets(url):
        if position <= start < end:
            pieces += [url[position:start], replacement(kind, url[start:end])]
            position = end
    return "".join(pieces) + url[position:]


def _secrets(url: str) -> Iterator[_Secret]:
    """In order; some may be empty."""
    if url.lower().startswith("file:") or not is_url(url):
        return
    start, host = _authority(url)
    if host is None:
        yield _Secret(start, len(url), "ADDRESS")
        return
    if host.start() > start:
        colon = _find(url, ":", start, host.start() - 1)
        yield _Secret(start, colon, "USER")
        yield _Secret(colon + 1, host.start() - 1, "PASSWORD")
    fragment = _find(url, "#", host.end(), len(url))
    query = _find(url, "?", host.end(), fragment)
    yield from _path_secrets(url, host.end(), query)
    for parameter in re.compile("[^&]+").finditer(url, query + 1, fragment):
        yield from _parameter_secrets(url, *parameter.span())
    yield _Secret(fragment + 1, len(url), "TOKEN")


def _authority(url: str) -> tuple[int, re.Match[str] | None]:
    """Where the scheme ends, and the host and port unless they cannot be told from a secret."""
    scheme = _URL.match(url)
    start = scheme.end() if scheme else 0
    first_host_end = None
    for position in [start, *(at.end() for at in re.compile("@").finditer(url, start))]:
        if not (host := _HOST.match(url, position)):
            continue
        is_sure = _SURE_HOST.fullmatch(host["name"]) is not None
        rest = url[host.end() :]
        may_be_value = first_host_end is not None and "=" in url[first_host_end:position]
        if may_be_value and not (is_sure and rest.startswith("/")):
            break
        if "@" not in rest or ((is_sure or ":" not in url[start : host.end()]) and not _ends_a_login(rest)):
            return start, host
        first_host_end = first_host_end or host.end()
    return start, None


def _ends_a_login(rest: str) -> bool:
    """Whether an `@` after what looks like the host may close a user and password."""
    before = re.split(r"[\w-]=", rest)[0]  # later ones are in a parameter's value
    return re.search(rf":.*@|[^/]@(?![\w-]*{MEDIA_SUFFIX}(?:[?#]|$))", before, re.S) is not None


def _path_secrets(url: str, start: int, end: int) -> Iterator[_Secret]:
    if account := _ACCOUNT_FIRST.fullmatch(url, start, end):
        yield _Secret(*account.span(1), "USER")
        yield _Secret(*account.span(2), "PASSWORD")
        return
    is_rtmp = "rtmp" in url[:start].partition("/")[0].lower()
    previous = ""
    for segment in re.compile("[^/;&]+").finditer(url, start, end):
        text = segment[0]
        if is_rtmp and previous and not harmless.is_numbered_stream(text):
            yield _Secret(segment.start(), end, "KEY")
            return
        if "=" in text:
            yield from _path_parameter_secrets(url, segment.start(), end)
            return
        is_announced = re.fullmatch(f"{CREDENTIAL}s?|admin|(?:web)?hooks?", previous, re.I)
        if is_announced or url[segment.start() - 1] != "/" or not harmless.is_plain_segment(text):
            yield _Secret(*segment.span(), "TOKEN")
        previous = text


def _path_parameter_secrets(url: str, start: int, end: int) -> Iterator[_Secret]:
    """As in /user=a_password=b_channel=1. A value may hold any separator, so only a known name ends it."""
    for separator in _NEXT_IN_PATH.finditer(url, start, end):
        yield from _parameter_secrets(url, start, separator.start())
        start = separator.end()
    file = re.compile(rf"/[^/]*{MEDIA_SUFFIX}\Z").search(url, start, end)
    if file and harmless.is_plain_segment(file[0][1:]):
        end = file.start()
    yield from _parameter_secrets(url, start, end)


def _parameter_secrets(url: str, start: int, end: int) -> Iterator[_Secret]:
    name, equals, value = url[start:end].partition("=")
    if not equals or not value.strip("=") or not harmless.is_plain_name(name):
        is_empty = equals and re.fullmatch(f"{SETTING}|{CREDENTIAL}", name, re.I) and not value
        if not is_empty and not harmless.is_flag(url[start:end]):
            yield _Secret(start, end, "TOKEN")
    elif not harmless.is_plain_value(name, value):
        yield _Secret(end - len(value), end, re.sub("[^A-Z0-9]+", "_", name.upper()).strip("_") or "TOKEN")


def _find(text: str, character: str, start: int, end: int) -> int:
    """`end` if it is not there."""
    found = text.find(character, start, end)
    return end if found < 0 else found

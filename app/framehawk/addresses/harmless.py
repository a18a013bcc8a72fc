"""The parts of a URL that cannot be a secret. Whatever is not recognised here is hidden."""

import re
from urllib.parse import unquote

# Parameters that choose a camera or the form of its picture.
SETTING = (
    r"(?:action|audio|cam|camera|ch|chan|channel|chn|codec|compression|container|file|format|fps|framerate"
    r"|height|latency|maxfps|mode|monitor|profile|proto|quality|rate|res|resolution|scale|size|src|stream"
    r"|streamprofile|streamtype|subtype|timeout|track|transport|transportmode|type|unicast|video|videocodec"
    r"|width)"
)
CREDENTIAL = (
    r"(?:account|(?:api|access|stream)?[-_]?key|auth(?:orization)?|credentials?|jwt|login|otp|pin"
    r"|pas(?:s(?:code|phrase|w(?:or)?d)?)?|psw|pwd?|secret|session|sig(?:nature)?|token|use?r(?:name)?)"
)
MEDIA_SUFFIX = r"\.(?:avi|flv|m3u8|m4v|mjpe?g|mkv|mov|mp4|sdp|ts|webm)"

_FLAG = re.compile(r"tcp|udp|multicast|enablesrtp|real_stream|video|audio|mp4|\d{3,4}x\d{3,4}", re.I)
_NUMBERED_STREAM = re.compile(r"(?:cam|camera|ch|channel|stream)[-_]?\d{1,3}|main|sub", re.I)
# Words with at most one number among them, as in h264Preview; a number; a date and time.
_WORDS = r"(?:[a-z]+|[A-Z]+|[A-Z]{0,4}[A-Z][a-z]{2,})(?:[A-Z][a-z]{2,}){0,3}(?:Id|ID|HD)?"
_RUN = re.compile(
    rf"{_WORDS}(?:\d{{1,4}}(?:[A-Z]?[a-z]{{3,}})?)?|\d{{1,4}}(?:[a-zA-Z]|fps|kbps|x\d{{1,4}})?|\d{{1,6}}"
    r"|20\d\d[01]\d[0-3]\d(?:T?\d{4,6}Z?)?|m3u8|m[24][a-z]{1,2}|3gp"
)
_UNSPEAKABLE = re.compile(
    r"[a-z]{17}|(?-i:[a-z\d]{16})|[b-df-hj-np-tv-xz]{6}|q[^u\W\d]..|^[a-f\d]{8,}$(?<!\d{4})", re.I
)
_KEY_IN_GROUPS = re.compile(
    r"(?<![^\W_])([^\W_]{4}-){2,}[^\W_]{4}(?![^\W_])|(?<![^\W_])[^\W_]{8}-\w{4}-\w{4}-"
)
_LONGEST_NAME = 64


def is_plain_name(text: str) -> bool:
    """Whether it reads as a name that a person chose, and not as a generated token."""
    text = re.sub(r"^(?:mp4|smil):", "", unquote(text))
    if len(text) > _LONGEST_NAME or _KEY_IN_GROUPS.search(text):
        return False
    runs = re.findall(r"[^-_.~ ()]+", re.sub(r"[^\W\x00-\x7f]+", "a", text))
    return all(_RUN.fullmatch(run) and not _UNSPEAKABLE.search(run) for run in runs)


def is_plain_segment(segment: str) -> bool:
    """Of a path. `@bob` names an account's page, and `token-abc` carries a secret."""
    labelled = re.search(rf"(?:^|[-_.]){CREDENTIAL}[-_]", segment, re.I)
    return not labelled and is_plain_name(segment.removeprefix("@"))


def is_numbered_stream(segment: str) -> bool:
    return _NUMBERED_STREAM.fullmatch(segment) is not None


def is_flag(word: str) -> bool:
    return _FLAG.fullmatch(word) is not None


def is_plain_value(name: str, value: str) -> bool:
    if re.fullmatch(SETTING, name, re.I):
        return is_plain_name(value)
    is_index = re.fullmatch(rf"(?:{SETTING}|device|input)?[-_]?(?:id[cs]?|index|no|num|number)", name, re.I)
    return bool(is_index and re.fullmatch(r"\d{1,3}", value))

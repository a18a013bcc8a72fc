"""Tells URLs from other names, and hides their secrets. Imports nothing heavy."""

import re

_SECRET_PARAMETER = re.compile(
    r"((?:pass\w*|pwd?|pas|token|secret|key|auth|sig\w*|\bp)=)[^&]*", re.IGNORECASE
)
# Also one with a stray space or a slash missing, whose password must be hidden all the same.
_URL = re.compile(r"\s*([a-z][a-z0-9+.-]+://|(https?|rt[sm]ps?):/).*", re.IGNORECASE | re.DOTALL)


def is_url(spec: str) -> bool:
    return _URL.match(spec) is not None


def public_url(url: str) -> str:
    """Without its user, password and tokens."""
    name = _SECRET_PARAMETER.sub(r"\1***", re.sub(r"^([^:]*:/+)[^/?#]*@", r"\1", url))
    if re.search(":/.*:.*@", url, re.DOTALL):  # people type / and # in passwords, too
        return re.sub(":/.*@", "://", name, flags=re.DOTALL)
    return name


def without_secrets(message: str) -> str:
    """For a message that may quote a URL."""
    return _URL.sub(lambda url: public_url(url[0]), message)

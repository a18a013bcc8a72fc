"""Which servers are trusted, said once for FFmpeg and once for Python's `ssl`."""

import os
import socket
import ssl
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self
from urllib.parse import urlsplit

import certifi

from framehawk.errors import SourceError
from framehawk.sources.location import Location

TLS_PORTS = {"https": 443, "rtsps": 322, "rtmps": 443}


class Trust(NamedTuple):
    """FFmpeg 8 verifies nothing unless asked, and the FFmpeg in PyAV's wheels finds no authorities."""

    file: str  # of certificates, in PEM
    pinned: bytes | None = None  # the server's own certificate, if the user gave that very one
    pinned_name: str | None = None  # the name in it, which on a camera is seldom its address

    @classmethod
    def of(cls, location: Location) -> Self:
        if not location.certificate:
            system = os.environ.get("SSL_CERT_FILE") or ssl.get_default_verify_paths().cafile
            return cls(system or certifi.where())
        trust = cls(location.certificate)
        context = trust.context()
        context.check_hostname = False
        # A failure here is met again, and named, when the source is opened.
        with suppress(OSError, ValueError), handshake(location, context) as server:
            own = server.getpeercert(binary_form=True) or b""
            if b"".join(ssl.DER_cert_to_PEM_cert(own).encode().split()) in b"".join(
                Path(trust.file).read_bytes().split()
            ):
                return cls(trust.file, own, _name_in(server))
        return trust

    def ffmpeg_options(self) -> dict[str, str]:
        name = {"verifyhost": self.pinned_name} if self.pinned_name else {}
        return {"tls_verify": "1", "ca_file": self.file, **name}

    def context(self) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
        context.check_hostname = not self.pinned
        try:
            context.load_verify_locations(None if self.pinned else self.file, cadata=self.pinned)
        except OSError as error:
            reason = "it is not a PEM file" if isinstance(error, ssl.SSLError) else error.strerror
            raise SourceError(f"Cannot read the certificates in {self.file}: {reason}.") from None
        return context


def handshake(location: Location, context: ssl.SSLContext) -> ssl.SSLSocket:
    """Raises `ValueError` for an address without TLS."""
    url = urlsplit(location.address)
    if url.scheme not in TLS_PORTS or not url.hostname:
        raise ValueError("not a TLS address")
    port = url.port or TLS_PORTS[url.scheme]
    with socket.create_connection((url.hostname, port), location.timeout) as connection:
        return context.wrap_socket(connection, server_hostname=url.hostname)


def refusal_of(error: ssl.SSLError) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        cause = error.verify_message.rstrip(".")
        remedy = (
            ""
            if "expired" in cause
            else "; if it is your own server, give its certificate with --certificate"
        )
        return f"the server's certificate is not trusted ({cause}){remedy}"
    cause = (error.reason or "no answer").replace("_", " ").lower()
    return f"no secure connection could be made ({cause}); check that this port speaks TLS"


def _name_in(server: ssl.SSLSocket) -> str | None:
    fields: dict[str, tuple] = server.getpeercert() or {}  # type: ignore[assignment,type-arg]
    names = [name for kind, name in fields.get("subjectAltName", ()) if kind in ("DNS", "IP Address")]
    names += [name for part in fields.get("subject", ()) for kind, name in part if kind == "commonName"]
    return names[0].replace("*", "any") if names else None

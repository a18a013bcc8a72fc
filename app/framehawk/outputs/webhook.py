"""`--webhook`: posts events from a thread of its own, so that no server can hold up detection."""

import base64
import json
import logging
import threading
from collections import deque
from collections.abc import Iterable
from http.client import HTTPException
from string import punctuation
from time import monotonic
from typing import Any
from urllib import request
from urllib.error import HTTPError
from urllib.parse import quote, unquote, urlsplit

from framehawk.addresses.urls import server_of, with_escaped_login
from framehawk.project.kinds import WebAddress
from framehawk.project.paths import from_environment
from framehawk.sources.certificates import Trust
from framehawk.sources.location import Location
from framehawk.sources.web import as_ffmpeg_error
from framehawk.wording import counted

TIMEOUT = 5.0  # seconds
RETRY_PAUSES = (0.5, 1.0, 2.0)  # seconds
MOST_WAITING = 10_000  # events; the oldest give way
LAST_CHANCE = 30.0  # seconds for those that still wait when the run ends
PASSING_STATUSES = (408, 425, 429)  # besides those from 500 on


class Webhook:
    """Any thread may `post`. Events arrive in order, one to a request."""

    def __init__(self, address: str) -> None:
        url = urlsplit(with_escaped_login(WebAddress().parse(from_environment(address))))
        self._server = server_of(url.geturl())
        self._url = quote(url._replace(netloc=url.netloc.rpartition("@")[2]).geturl(), punctuation)
        self._headers = {"Content-Type": "application/json", "User-Agent": "Framehawk"}
        if url.username is not None:
            login = f"{unquote(url.username)}:{unquote(url.password or '')}"
            self._headers["Authorization"] = f"Basic {base64.b64encode(login.encode()).decode()}"
        self._opener = request.OpenerDirector()  # the usual one would follow a redirect, without the event
        for handler in (
            request.ProxyHandler(),
            request.HTTPHandler(),
            request.HTTPSHandler(context=Trust.of(Location(self._url)).context()),
            request.HTTPDefaultErrorHandler(),
            request.HTTPErrorProcessor(),
        ):
            self._opener.add_handler(handler)
        self._changed = threading.Condition()
        self._waiting: deque[dict[str, Any]] = deque(maxlen=MOST_WAITING)
        self._posted = self._delivered = 0
        self._reason: str | None = None  # of the latest failure
        self._is_failing = False
        self._is_closing = False
        self._is_closed = threading.Event()
        self._thread: threading.Thread | None = None

    @property
    def warnings(self) -> list[str]:
        """Once it is closed."""
        if not (lost := self._posted - self._delivered):
            return []
        share, reason = f"{lost} of {counted(self._posted, 'event')}", self._reason or "it was too slow"
        return [f"{share} did not reach the webhook at {self._server}: {reason}."]

    def post(self, events: Iterable[dict[str, Any]]) -> None:
        with self._changed:
            for event in events:
                self._waiting.append(event)
                self._posted += 1
            self._changed.notify()
            if self._thread is None:  # a daemon, as a server may drag out its answer
                self._thread = threading.Thread(target=self._work, name="framehawk-webhook", daemon=True)
                self._thread.start()

    def close(self) -> None:
        """Waits for the remaining events, for as long as the server goes on taking them."""
        with self._changed:
            self._is_closing = True
            self._changed.notify()
        deadline, before = monotonic() + LAST_CHANCE, -1
        while self._thread and self._delivered > before and monotonic() < deadline:
            before = self._delivered
            self._thread.join(TIMEOUT)
        self._is_closed.set()

    def _work(self) -> None:
        while not self._is_closed.is_set():
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._is_closing)
                if not self._waiting:
                    return
                event = self._waiting.popleft()
            is_delivered = self._deliver(json.dumps(event).encode())
            self._delivered += is_delivered
            if not (is_delivered or self._is_failing or self._is_closing):
                logging.getLogger("framehawk").warning(
                    "Warning: an event did not reach the webhook at %s: %s.", self._server, self._reason
                )
            self._is_failing = not is_delivered

    def _deliver(self, body: bytes) -> bool:
        for pause in (0, *RETRY_PAUSES):
            if self._is_closed.wait(pause):
                break
            try:
                self._opener.open(request.Request(self._url, body, self._headers), timeout=TIMEOUT).close()
            except (OSError, HTTPException, ValueError) as error:
                self._reason = as_ffmpeg_error(error).strerror
                if isinstance(error, HTTPError) and error.code < 500 and error.code not in PASSING_STATUSES:
                    break
            else:
                return True
        return False

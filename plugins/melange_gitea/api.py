"""Turns each reply into data or the right error, and reads lists to their end."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timedelta
from itertools import count
from typing import Any, NamedTuple, TypeVar
from urllib.parse import quote, urlencode

from melange import NotSignedIn, RateLimited, Unavailable, clock
from melange.http import NoReply, Reply, attempts

from .wire import SIGN_IN, Wire

# Gitea's usual cap. A server may have a lower one, so a short page is not the last.
PAGE_SIZE = 50
_LISTING_ATTEMPTS = 3
_REQUESTS_AT_ONCE = 4
# One for a renamed owner, and one for a renamed repository.
_MOST_REDIRECTS = 2
_PASSING_FAULTS = (408, 500, 502, 503, 504)

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
Data = dict[str, Any]


class Denied(Unavailable):
    """Gitea itself said no, so nothing took effect."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class Hidden(Denied):
    """What was asked for does not exist, or is not for this login."""


class Failed(Unavailable):
    """HTTP 500: the server is up, and may well answer about something else."""


class Answer(NamedTuple):
    data: Any
    reply: Reply

    @property
    def at(self) -> datetime:
        """By Gitea's clock."""
        return self.reply.date

    @property
    def total(self) -> int:
        return int(self.reply.headers.get("x-total-count", 0))


class Api:
    def __init__(self, wire: Wire) -> None:
        self._wire = wire
        self.host = wire.host
        self.close = wire.close

    def ask(self, path: str, /, **query: object) -> Answer:
        reply = self._fetch(f"{path}?{urlencode(query)}" if query else path, _is_data)
        return Answer(reply.json, reply)

    def download(self, path: str) -> bytes:
        return self._fetch(path, lambda reply: True).body

    def get(self, path: str, **query: object) -> Any:
        return self.ask(path, **query).data

    def find(self, path: str, **query: object) -> Any:
        """As `get`, but None for what is missing or hidden."""
        try:
            return self.get(path, **query)
        except Hidden:
            return None

    def pages(self, path: str, most: int | None = None, /, **query: object) -> Iterator[Answer]:
        seen = 0
        for number in count(1):
            page = self.ask(path, **query, limit=PAGE_SIZE, page=number)
            yield page
            seen += len(page.data or ())
            # Some lists have only a link, some only a total, and some hide items after counting.
            linked = 'rel="next"' in page.reply.headers.get("link", "")
            if (most and seen >= most) or not (linked or (page.data and seen < page.total)):
                return

    def listing(self, path: str, most: int | None = None, /, **query: object) -> list[Data]:
        """A whole list, or its first pages. They are offsets, so if it shrinks, it starts again."""
        for _ in range(_LISTING_ATTEMPTS):
            pages = list(self.pages(path, most, **query))
            totals = [page.total for page in pages]
            if totals == sorted(totals):
                return [item for page in pages for item in page.data or ()]
        raise Unavailable(f"A list on {self.host} kept changing while it was read.")

    def write(self, method: str, path: str, body: object = None, *, status: int) -> Any:
        """Send once. Any success but Gitea's own `status` is a gateway's, and proves nothing."""
        reply = self._wire.send(method, path, body)
        if reply.status != status:
            raise self._failure(reply)
        return reply.json

    def _fetch(self, path: str, is_whole: Callable[[Reply], bool]) -> Reply:
        for _ in attempts():
            try:
                reply = self._follow(path)
            except NoReply as error:
                failure: Exception = error
                if error.timed_out:
                    break
                continue
            if reply.status == 200 and is_whole(reply):
                return reply
            failure = self._failure(reply)
            if reply.status not in (200, *_PASSING_FAULTS):
                break
        raise failure

    def _follow(self, path: str) -> Reply:
        for _ in range(_MOST_REDIRECTS + 1):
            reply = self._wire.send("GET", path)
            # Only the path of a redirect is used, so the token stays with this server.
            _, moved, path = reply.headers.get("location", "").partition("/api/v1")
            if not moved or reply.status not in (301, 307):
                break
        return reply

    def _failure(self, reply: Reply) -> Exception:
        body = reply.json if isinstance(reply.json, dict) else {}
        status, said = reply.status, str(body.get("message") or "no reason given").strip()
        answered = f"{self.host} answered HTTP {status}: {said}"
        if status == 429:
            delay = timedelta(seconds=60 if reply.retry_after is None else reply.retry_after)
            return RateLimited(f"Rate limited by {self.host}.", clock.now() + delay)
        if status == 401 or (status == 403 and "scope" in said):
            return NotSignedIn(f"{self.host} refused the token: {said}", SIGN_IN)
        # Gitea's own errors link to its API's manual. A gateway's 404 or 408 proves nothing.
        if 400 <= status < 500 and str(body.get("url")).endswith("/swagger"):
            kind = Hidden if status in (403, 404) else Denied
            return kind(answered, status)
        if status >= 500 or (status >= 400 and "message" in body):
            return (Failed if status == 500 else Unavailable)(answered)
        return Unavailable(
            f"{self.host} answered HTTP {status}, but not as Gitea's API does.",
            "Check melange.plugins.gitea.url (MELANGE_GITEA_URL).",
        )


def _is_data(reply: Reply) -> bool:
    """Gitea answers with a list, `null` for some empty ones, or an object that is never empty."""
    if reply.json is None:
        return reply.body.strip() == b"null"
    return isinstance(reply.json, list | dict) and reply.json != {}


def in_repo(repo: str, *parts: object) -> str:
    return quote("/".join(map(str, ("/repos", repo, *parts))))


def each(read: Callable[[_Item], _Result], items: Iterable[_Item]) -> list[tuple[_Item, _Result]]:
    """Gitea has no batches, so several reads run side by side. One failure stops the rest."""
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
        return list(pool.map(lambda item: (item, read(item)), items))

"""Turns each reply into data or the right error, and reads lists to their end."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime, timedelta
from itertools import count
from typing import Any, NamedTuple, TypeVar
from urllib.parse import quote, urlencode

from melange import NotSignedIn, RateLimited, Unavailable
from melange.http import Reply

from .wire import SIGN_IN, Wire

# Gitea's usual cap. A server may have a lower one, so a short page is not the last.
_PAGE_SIZE = 50
_LISTING_ATTEMPTS = 3
_REQUESTS_AT_ONCE = 4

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

    def ask(self, path: str, **query: object) -> Answer:
        reply = self._fetch(f"{path}?{urlencode(query)}" if query else path)
        if not reply.body:
            raise self._failure(reply, None)
        return self._answer(reply)

    def download(self, path: str) -> bytes:
        reply = self._fetch(path)
        if reply.status != 200:
            raise self._failure(reply, None)
        return reply.body

    def get(self, path: str, **query: object) -> Any:
        return self.ask(path, **query).data

    def find(self, path: str, **query: object) -> Any:
        """As `get`, but None for what is missing or hidden."""
        try:
            return self.get(path, **query)
        except Hidden:
            return None

    def _pages(self, path: str, **query: object) -> Iterator[Answer]:
        seen = 0
        for number in count(1):
            page = self.ask(path, **query, limit=_PAGE_SIZE, page=number)
            yield page
            seen += len(page.data or ())
            # Some lists have only a link, some only a total, and some hide items after counting.
            linked = 'rel="next"' in page.reply.headers.get("link", "")
            if not linked and not (page.data and seen < page.total):
                return

    def listing(self, path: str, **query: object) -> list[Data]:
        """A whole list. Pages are offsets, so if it shrinks meanwhile, an item may be skipped."""
        for _ in range(_LISTING_ATTEMPTS):
            pages = list(self._pages(path, **query))
            totals = [page.total for page in pages]
            if totals == sorted(totals):
                return [item for page in pages for item in page.data or ()]
        raise Unavailable(f"A list on {self.host} kept changing while it was read.")

    def write(self, method: str, path: str, body: object = None) -> Any:
        return self._answer(self._wire.send(method, path, body)).data

    def _fetch(self, path: str) -> Reply:
        reply = self._wire.send("GET", path)
        # Only the path of a redirect is used, so the token stays with this server.
        _, moved, new_path = reply.headers.get("location", "").partition("/api/v1")
        return self._wire.send("GET", new_path) if moved and reply.status in (301, 307) else reply

    def _answer(self, reply: Reply) -> Answer:
        data = reply.json
        if data is None and reply.body.strip() not in (b"", b"null"):
            raise self._failure(reply, None)
        if not 200 <= reply.status < 300:
            raise self._failure(reply, data.get("message") if isinstance(data, dict) else None)
        return Answer(data, reply)

    def _failure(self, reply: Reply, message: str | None) -> Exception:
        """`message` is None if the reply is not Gitea's own: a proxy's 404 proves nothing."""
        said = str(message or "no reason given").strip()
        status = reply.status
        if status == 429:
            delay = timedelta(seconds=60 if reply.retry_after is None else reply.retry_after)
            return RateLimited(f"Rate limited by {self.host}.", datetime.now(UTC) + delay)
        if status == 401 or (status == 403 and "scope" in said):
            return NotSignedIn(f"{self.host} refused the token: {said}", SIGN_IN)
        if message is not None and 400 <= status < 500:
            kind = Hidden if status in (403, 404) else Denied
            return kind(f"{self.host} answered HTTP {status}: {said}", status)
        if status >= 500:
            return Unavailable(f"{self.host} answered HTTP {status}: {said}")
        return Unavailable(
            f"{self.host} answered HTTP {status}, but not as Gitea's API does.",
            "Check melange.plugins.gitea.url (MELANGE_GITEA_URL).",
        )


def in_repo(repo: str, *parts: object) -> str:
    return quote("/".join(map(str, ("/repos", repo, *parts))))


def each(read: Callable[[_Item], _Result], items: Iterable[_Item]) -> list[tuple[_Item, _Result]]:
    """Gitea has no batches, so several reads run side by side. One failure stops the rest."""
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
        return list(pool.map(lambda item: (item, read(item)), items))

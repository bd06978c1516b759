"""Requests to the configured address alone: each gives data or the right error."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import count
from typing import Any, TypeVar
from urllib.parse import SplitResult, quote, urlencode, urlsplit

from melange import ConfigError, NotSignedIn, PluginContext, RateLimited, Unavailable, clock
from melange.http import Client, NoReply, Reply, attempts

_SIGN_IN = (
    "Set MELANGE_GITEA_TOKEN to a token with the scopes "
    "write:issue, read:repository, read:organization and read:user. "
    "Merging takes write:repository."
)
_SECONDS_TO_READ, _SECONDS_TO_WRITE = 20, 60
# Gitea's usual cap. A server may have a lower one, so a short page is not the last.
PAGE_SIZE = 50
_LISTING_ATTEMPTS = 3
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


class Api:
    def __init__(self, url: str, token: str, context: PluginContext) -> None:
        self._address = _checked(url.strip())
        self._token = token.strip()
        self._context = context
        self._http = Client(context.environ, {"Authorization": f"token {self._token}"})
        self.close = self._http.close
        #: The server as people name it, such as `git.example.com`.
        self.host = self._address.netloc.lower() + self._address.path

    def ask(self, path: str, /, **query: object) -> Reply:
        for name, value in query.items():
            if isinstance(value, datetime):
                query[name] = value.isoformat(timespec="seconds")
        return self._fetch(f"{path}?{urlencode(query)}" if query else path, _is_data)

    def download(self, path: str) -> bytes:
        return self._fetch(path, lambda reply: True).body

    def get(self, path: str, **query: object) -> Any:
        return self.ask(path, **query).json

    def find(self, path: str, **query: object) -> Any:
        """As `get`, but None for what is missing or hidden."""
        with suppress(Hidden):
            return self.get(path, **query)

    def find_all(self, path: str, **query: object) -> list[Data] | None:
        """Likewise for `listing`."""
        with suppress(Hidden):
            return self.listing(path, **query)
        return None

    def pages(self, path: str, most: int | None = None, /, **query: object) -> Iterator[Reply]:
        seen = 0
        for number in count(1):
            page = self.ask(path, **query, limit=PAGE_SIZE, page=number)
            yield page
            seen += len(page.json or ())
            # Some lists have only a link, some only a total, and some hide items after counting.
            linked = 'rel="next"' in page.headers.get("link", "")
            if (most and seen >= most) or not (linked or (page.json and seen < total_of(page))):
                return

    def listing(self, path: str, most: int | None = None, /, **query: object) -> list[Data]:
        """A whole list, or its first pages. They are offsets, so if it shrinks, it starts again."""
        for _ in range(_LISTING_ATTEMPTS):
            pages = list(self.pages(path, most, **query))
            if (totals := list(map(total_of, pages))) == sorted(totals):
                return [item for page in pages for item in page.json or ()]
        raise Unavailable(f"A list on {self.host} kept changing while it was read.")

    def each_apart(
        self, read: Callable[[_Item], _Result], items: Iterable[_Item]
    ) -> list[tuple[_Item, _Result | Unavailable]]:
        """As `each`, but a failure is one item's result, as long as Gitea still answers."""

        def apart(item: _Item) -> _Result | Unavailable:
            try:
                return read(item)
            except RateLimited:
                raise
            except Unavailable as failure:
                if not isinstance(failure, Hidden):
                    self.ask("/user")
                return failure

        return each(apart, items)

    def write(self, method: str, path: str, body: object = None, *, status: int) -> Any:
        """Send once. Any success but Gitea's own `status` is a gateway's, and proves nothing."""
        reply = self._send(method, path, body)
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
            reply = self._send("GET", path)
            # Only the path of a redirect is used, so the token stays with this server.
            _, moved, path = reply.headers.get("location", "").partition("/api/v1")
            if not moved or reply.status not in (301, 307):
                break
        return reply

    def _send(self, method: str, path: str, body: object = None) -> Reply:
        """Raises `NoReply` if no whole reply comes."""
        if not self._token:
            raise NotSignedIn(f"No token for {self.host}.", _SIGN_IN)
        if not (self._token.isascii() and self._token.isprintable()):
            raise NotSignedIn("The token holds characters that no token has.", _SIGN_IN)
        url = f"{self._address.geturl()}/api/v1{path}"
        timeout = _SECONDS_TO_READ if method == "GET" else _SECONDS_TO_WRITE
        with self._context.measure("request") as facts:
            facts["method"] = method
            reply = self._http.request(method, url, json=body, timeout=timeout)
            facts["status"] = reply.status
        return reply

    def _failure(self, reply: Reply) -> Exception:
        body = reply.json if isinstance(reply.json, dict) else {}
        status, said = reply.status, str(body.get("message") or "no reason given").strip()
        answered = f"{self.host} answered HTTP {status}: {said}"
        if status == 429:
            delay = timedelta(seconds=60 if reply.retry_after is None else reply.retry_after)
            return RateLimited(f"Rate limited by {self.host}.", clock.now() + delay)
        if status == 401 or (status == 403 and "scope" in said):
            return NotSignedIn(f"{self.host} refused the token: {said}", _SIGN_IN)
        # Gitea's own errors link to its API's manual. A gateway's 404 or 408 proves nothing.
        if 400 <= status < 500 and str(body.get("url")).endswith("/swagger"):
            kind = Hidden if status in (403, 404) else Denied
            return kind(answered, status)
        if status >= 500 or (status >= 400 and "message" in body):
            return Unavailable(answered)
        return Unavailable(
            f"{self.host} answered HTTP {status}, but not as Gitea's API does.",
            "Check melange.plugins.gitea.url (MELANGE_GITEA_URL).",
        )


def _is_data(reply: Reply) -> bool:
    """Gitea answers with a list, `null` for some empty ones, or an object that is never empty."""
    if reply.json is None:
        return reply.body.strip() == b"null"
    return isinstance(reply.json, list | dict) and reply.json != {}


def _checked(url: str) -> SplitResult:
    """The error never repeats the address, which may hold a password."""
    try:
        address = urlsplit(url.rstrip("/").removesuffix("/api/v1"))
        usable = address.scheme in ("http", "https") and address.hostname and address.port != 0
    except ValueError:
        usable = False
    if not usable or any(mark in url for mark in "@?# "):
        raise ConfigError(
            "melange.plugins.gitea.url is not the address of a server.",
            "Give it as https://git.example.com, with no login or query.",
        )
    return address


def total_of(page: Reply) -> int:
    return int(page.headers.get("x-total-count", 0))


def owner_of(repo: str) -> str:
    return repo.partition("/")[0].lower()


def in_repo(repo: str, *parts: object) -> str:
    return quote("/".join(map(str, ("/repos", repo, *parts))))


def each(read: Callable[[_Item], _Result], items: Iterable[_Item]) -> list[tuple[_Item, _Result]]:
    """Gitea has no batches, so several reads run side by side. One failure stops the rest."""
    from melange.http import side_by_side

    return list(side_by_side(lambda item: (item, read(item)), items))

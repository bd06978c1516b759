"""Builds GraphQL requests, and turns each reply into data or the right error."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any, Literal, NamedTuple, TypeVar

from melange import MelangeError, NotSignedIn, RateLimited, Unavailable, clock
from melange.http import NoReply, Reply, attempts

from .fragments import Data, is_beside_the_point, next_cursor, nodes, with_fragments
from .wire import Wire

# GitHub itself gives up after ten seconds.
_TIMEOUTS = {"query": 12, "mutation": 30}
_HEAVY = ("RESOURCE_LIMITS_EXCEEDED", "MAX_NODE_LIMIT_EXCEEDED", "TIMEOUT")
_THROTTLED = ("rate limit", "submitted too quickly", "abuse detection")
_MOST_FAILED_IN_A_ROW = 2
_TYPES = {str: "String!", int: "Int!", list: "[String!]", dict: "IssueFilters"}

_Item = TypeVar("_Item")
_Asked = TypeVar("_Asked")


class TooHeavy(Unavailable):
    """A smaller request may succeed. An outage, or a connection that drops, looks the same."""


class Request:
    """Aliased fields. Every value travels as a variable, never in the query's text."""

    def __init__(self, kind: Literal["query", "mutation"] = "query") -> None:
        self.kind = kind
        self.variables: Data = {}
        self._declared: list[str] = []
        self.fields: dict[str, str] = {}

    def value(self, graphql_type: str, value: object) -> str:
        name = f"v{len(self.variables)}"
        self.variables[name] = value
        self._declared.append(f"${name}: {graphql_type}")
        return f"${name}"

    def fill(self, text: str, /, size: int = 100, **values: object) -> str:
        """Put in a page's `$size`, and a variable for each other `$name`, or else null."""

        def filled(blank: re.Match[str]) -> str:
            if (value := values.get(name := blank[1])) is None:
                return str(size) if name == "size" else "null"
            return self.value("ID!" if name == "id" else _TYPES[type(value)], value)

        return re.sub(r"\$([a-z]+)\b", filled, text)

    def add(self, field: str, /, **values: Any) -> str:
        """Ask for a field, and get the alias under which it is answered."""
        alias = f"f{len(self.fields)}"
        self.fields[alias] = self.fill(field, **values)
        return alias

    def in_repository(self, repo: str, selection: str, /, **values: Any) -> str:
        owner, name = repo.split("/")
        field = f"repository(owner: $owner, name: $name) {{ nameWithOwner {selection} }}"
        return self.add(field, owner=owner, name=name, **values)

    def text(self) -> str:
        declared = f"({', '.join(self._declared)})" if self._declared else ""
        cost = ["rateLimit { cost }"] if self.kind == "query" else []
        fields = "\n".join((*(f"{alias}: {field}" for alias, field in self.fields.items()), *cost))
        return self.fill(with_fragments(f"{self.kind} Melange{declared} {{\n{fields}\n}}"))


class Answer(NamedTuple):
    data: Data
    errors: Sequence[Data]
    #: By GitHub's clock.
    at: datetime
    #: The seconds to wait, should any of it have been throttled.
    retry_after: float

    def errors_at(self, alias: str) -> list[Data]:
        """The errors in this field, and those of the request as a whole."""
        return [error for error in self.errors if (error.get("path") or [alias])[0] == alias]

    def found(self, alias: str) -> Data | None:
        """A field's value, or None if what it names is missing or hidden."""
        value: Data | None = self.data.get(alias)
        for error in self.errors_at(alias):
            # What a token may not read is null, up to the nearest field that can be null.
            hidden = error.get("type") == "FORBIDDEN" and not value
            if error.get("type") != "NOT_FOUND" and not hidden:
                raise Unavailable(_answered(error))
        return value


class Api:
    def __init__(self, wire: Wire) -> None:
        self._wire = wire
        self.get_ready = wire.get_ready

    def read(self, request: Request) -> Answer:
        """Send a query once. Every form that an overrun takes raises `TooHeavy`."""
        answer = self.send(request)
        for error in answer.errors:
            if is_throttle(error):
                raise self._rate_limited(answer.retry_after)
            if error.get("type") == "INSUFFICIENT_SCOPES" and not answer.data:
                raise NotSignedIn(_answered(error), "The token needs the scope `repo`.")
            if _is_overrun(error, answer):
                raise TooHeavy(_answered(error))
        if not answer.data:
            raise Unavailable(_answered(answer.errors[0]))
        if not answer.errors and request.fields.keys() - answer.data.keys():
            raise TooHeavy(f"{self._wire.host} did not answer what was asked.")
        return answer

    def read_some(self, ask: Callable[[Request, int], _Asked], size: int) -> tuple[Answer, _Asked]:
        """Have `ask` request `size` things, and ever fewer while that fails."""
        for attempt in attempts():
            request = Request()
            asked = ask(request, max(1, size // 4**attempt))
            try:
                return self.read(request), asked
            except TooHeavy as error:
                failure = error
        raise failure

    def page(self, repo: str, field: str, size: int = 100, **values: object) -> Data:
        """The repository, with a field of at most `size` things. Any error in it raises."""
        answer, alias = self.read_some(
            lambda request, size: request.in_repository(repo, field, size=size, **values), size
        )
        if (errors := answer.errors_at(alias)) or not answer.data.get(alias):
            why = errors[0].get("message") if errors else "not found"
            raise Unavailable(f"Could not read {repo}: {why}")
        return dict(answer.data[alias])

    def listing(
        self, repo: str, field: str, *path: str, first: Data | None = None, **values: Any
    ) -> Iterator[Data]:
        """Each node of the connection at `path`, as it is wanted. `first` is its first page."""
        page: Any = first or self.page(repo, field, **values)
        while True:
            for key in path:
                page = page[key]
            yield from nodes(page)
            # A null connection fails here. Taken as empty, it could get a message sent twice.
            if not (after := next_cursor(page)):
                return
            page = self.page(repo, field, after=after, **values)

    def read_each(
        self, items: Sequence[_Item], ask: Callable[[Request, _Item], str], size: int
    ) -> Iterator[tuple[_Item, Answer, str]]:
        """Ask about many items in few requests: each with its answer and its alias there.

        If GitHub fails on one alone, that is an error in its answer, and the rest are read.
        """

        def ask_batch(request: Request, count: int) -> None:
            batch[:] = [(item, ask(request, item)) for item in items[start : start + count]]

        batch: list[tuple[_Item, str]] = []
        start, failed, count = 0, 0, min(size, len(items))
        while start < len(items):
            try:
                answer, _ = self.read_some(ask_batch, count)
                failed = 0
            except TooHeavy as error:
                # Only after others were answered is it not simply an outage.
                if not start or len(batch) > 1 or (failed := failed + 1) > _MOST_FAILED_IN_A_ROW:
                    raise
                answer = answer._replace(data={}, errors=[{"message": error.message}])
            yield from ((item, answer, alias) for item, alias in batch)
            start, count = start + len(batch), min(size, 2 * len(batch))

    def send(self, request: Request) -> Answer:
        text, timeout = request.text(), _TIMEOUTS[request.kind]
        with self._wire.context.measure("request") as facts:
            facts["kind"] = request.kind
            reply = _replied(lambda: self._wire.post(text, request.variables, timeout))
            body = _object(reply.json)
            data = _object(body.get("data"))
            errors = [error for error in _errors(body) if not is_beside_the_point(error)]
            # A mutation cannot ask, and costs one point, as the cheapest query does.
            facts.update(status=reply.status, cost=_object(data.pop("rateLimit", 0)).get("cost", 1))
        if request.kind == "mutation" and any(data.values()):
            # An error of the whole request must not be held against a mutation that succeeded.
            failed = [alias for alias, payload in data.items() if not payload]
            general = [{**e, "path": [a]} for e in errors if not e.get("path") for a in failed]
            errors = [error for error in errors if error.get("path")] + general
        if reply.status == 200 and (data or errors):
            explained = [_with_cure(error, reply) for error in errors]
            return Answer(data, explained, reply.date, _retry_after(reply))
        failure = self._failure(reply)
        if request.kind == "mutation" and reply.status == 403 and isinstance(failure, NotSignedIn):
            # A gateway may refuse to pass on the reply to a write that took effect.
            raise failure if "documentation_url" in body else Unavailable(failure.message)
        raise failure

    def get(self, path: str, *, missing: Any = None) -> Any:
        """A REST resource: `missing` if there is none, and None if GitHub will not show it."""
        for _ in attempts():
            try:
                with self._wire.context.measure("request") as facts:
                    facts["kind"] = "rest"
                    reply = _replied(lambda: self._wire.get(path, _TIMEOUTS["query"]))
                    facts.update(status=reply.status, cost=1)
                if reply.status == 200 and reply.json is not None:
                    return reply.json
                failure = self._failure(reply)
                if reply.status in (403, 404, 422) and not isinstance(failure, RateLimited):
                    return missing if reply.status == 404 else None
                raise failure
            except TooHeavy as error:
                failure = error
        raise failure

    def _failure(self, reply: Reply) -> MelangeError:
        body, host = _object(reply.json), self._wire.host
        said = next(iter(_errors(body)), {}).get("message") or body.get("message")
        answered = f"{host} answered HTTP {reply.status}: {said or 'no usable reply'}"
        throttled = any(map(is_throttle, (body, *_errors(body))))
        if reply.status == 403:
            spent = reply.headers.get("x-ratelimit-remaining") == "0"
            throttled |= spent or "retry-after" in reply.headers
        match reply.status:
            case 200 | 403 | 429 if throttled or reply.status == 429:
                return self._rate_limited(_retry_after(reply))
            # A 403 that is no JSON comes from something on the way, not from GitHub.
            case 401 | 403 if body or reply.status == 401:
                cure = _sign_on(reply) if "x-github-sso" in reply.headers else self._wire.sign_in
                return NotSignedIn(f"{host} refused the login: {said or 'no reason given'}", cure)
            case 200 | 408 | 500 | 502 | 503 | 504:
                return TooHeavy(answered)
        return Unavailable(answered)

    def _rate_limited(self, seconds: float) -> RateLimited:
        until = clock.now() + timedelta(seconds=seconds)
        return RateLimited(f"Rate limited by {self._wire.host}.", until)


def is_throttle(error: Data) -> bool:
    message = str(error.get("message", "")).lower()
    return error.get("type") in ("RATE_LIMITED", "RATE_LIMIT") or any(
        words in message for words in _THROTTLED
    )


def is_invalid(error: Data) -> bool:
    """Whether the schema refused the request, so that none of it ran."""
    starts_at_operation = str((error.get("path") or [""])[0]).startswith(("mutation", "fragment"))
    return starts_at_operation or "problems" in _object(error.get("extensions"))


def is_heavy(error: Data) -> bool:
    return error.get("type") in _HEAVY


def _is_overrun(error: Data, answer: Answer) -> bool:
    if error.get("type"):
        return is_heavy(error)
    # Only an untyped error is judged by its words: others quote repositories' names.
    if re.search("timeout|timed out|in time", str(error.get("message")).lower()):
        return True
    return not error.get("path") and not is_invalid(error) and not any(answer.data.values())


def _replied(send: Callable[[], Reply]) -> Reply:
    try:
        return send()
    except NoReply as error:
        # GitHub would have cut off a slow request itself, so silence is no overrun.
        raise (error if error.timed_out else TooHeavy(error.message, error.hint)) from None


def _answered(error: Data) -> str:
    return f"GitHub answered: {error.get('message') or error.get('type')}"


def _with_cure(error: Data, reply: Reply) -> Data:
    if _object(error.get("extensions")).get("saml_failure"):
        cure = _sign_on(reply)
    elif error.get("type") == "FORBIDDEN" and "defaultBranchRef" in (error.get("path") or ()):
        cure = "The token needs to read the repository's contents."
    else:
        return error
    return {**error, "message": f"{str(error.get('message')).rstrip('.')}. {cure}"}


def _sign_on(reply: Reply) -> str:
    address = re.search(r"url=(https://\S+)", reply.headers.get("x-github-sso", ""))
    place = f"at {address[1]}" if address else "in GitHub's settings, under Configure SSO"
    return f"Authorise the token for single sign-on {place}"


def _object(value: object) -> Data:
    return value if isinstance(value, dict) else {}


def _errors(body: Data) -> list[Data]:
    errors = body.get("errors") or []
    listed = errors if isinstance(errors, list) else [errors]
    return [_object(error) or {"message": str(error)} for error in listed]


def _retry_after(reply: Reply) -> float:
    if reply.retry_after is not None:
        return reply.retry_after
    reset = reply.headers.get("x-ratelimit-reset", "")
    if reply.headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        # The allowance is renewed every hour.
        return max(1, min(3600, float(reset) - reply.date.timestamp()))
    return 60

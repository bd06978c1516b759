"""Builds GraphQL requests, and turns each reply into data or the right error."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, Literal, NamedTuple, TypeVar

from melange import NotSignedIn, RateLimited, Unavailable
from melange.http import Reply

from .fragments import with_fragments
from .wire import Wire

# GitHub itself gives up after ten seconds.
_TIMEOUTS = {"query": 12, "mutation": 30}
_HEAVY = ("RESOURCE_LIMITS_EXCEEDED", "MAX_NODE_LIMIT_EXCEEDED", "TIMEOUT")
_THROTTLED = ("rate limit", "submitted too quickly", "abuse detection")

_Item = TypeVar("_Item")
Data = dict[str, Any]


class TooHeavy(Unavailable):
    """A smaller request may succeed. An outage looks the same."""


class Request:
    """Aliased fields. Every value travels as a variable, never in the query's text."""

    def __init__(self, kind: Literal["query", "mutation"] = "query") -> None:
        self.kind = kind
        self.variables: Data = {}
        self._declared: list[str] = []
        self._fields: list[str] = []

    def value(self, graphql_type: str, value: object) -> str:
        name = f"v{len(self.variables)}"
        self.variables[name] = value
        self._declared.append(f"${name}: {graphql_type}")
        return f"${name}"

    def add(self, field: str) -> str:
        """Ask for a field, and get the alias under which it is answered."""
        alias = f"f{len(self._fields)}"
        self._fields.append(f"{alias}: {field}")
        return alias

    def in_repository(self, repo: str, selection: str) -> str:
        owner, name = (self.value("String!", part) for part in repo.split("/"))
        return self.add(f"repository(owner: {owner}, name: {name}) {{ nameWithOwner {selection} }}")

    def text(self) -> str:
        declared = f"({', '.join(self._declared)})" if self._declared else ""
        cost = ["rateLimit { cost }"] if self.kind == "query" else []
        fields = "\n".join((*self._fields, *cost))
        return with_fragments(f"{self.kind} Melange{declared} {{\n{fields}\n}}")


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

    def error_at(self, alias: str) -> Data | None:
        return next(iter(self.errors_at(alias)), None)

    def found(self, alias: str) -> Data | None:
        """A field's value, or None if what it names is missing or hidden."""
        value: Data | None = self.data.get(alias)
        for error in self.errors_at(alias):
            # What a token may not read is null, up to the nearest field that can be null.
            hidden = error.get("type") == "FORBIDDEN" and not value
            if error.get("type") != "NOT_FOUND" and not hidden:
                raise Unavailable(f"GitHub answered: {error.get('message')}")
        return value


class Api:
    def __init__(self, wire: Wire) -> None:
        self._wire = wire

    def read(self, request: Request) -> Answer:
        answer = self.send(request)
        for error in answer.errors:
            if is_throttle(error):
                raise self._rate_limited(answer.retry_after)
            message = str(error.get("message"))
            if error.get("type") == "INSUFFICIENT_SCOPES" and not answer.data:
                raise NotSignedIn(
                    f"GitHub answered: {message}", "The token needs the scope `repo`."
                )
            # Only an untyped error is judged by its words: others quote repositories' names.
            timed_out = not error.get("type") and ("timeout" in message or "in time" in message)
            if timed_out or error.get("type") in _HEAVY:
                raise TooHeavy(f"GitHub answered: {message}")
        if not answer.data:
            said = answer.errors[0].get("message") if answer.errors else "nothing"
            raise Unavailable(f"GitHub answered: {said}")
        return answer

    def read_each(
        self, items: Sequence[_Item], ask: Callable[[Request, _Item], str], size: int
    ) -> Iterator[tuple[_Item, Answer, str]]:
        """Ask about many items in few requests: each with its answer and its alias there."""
        start, retried = 0, False
        while start < len(items):
            batch, request = items[start : start + size], Request()
            aliases = [ask(request, item) for item in batch]
            try:
                answer = self.read(request)
            except TooHeavy:
                if retried:
                    raise
                size, retried = max(1, len(batch) // 4), len(batch) == 1
                continue
            yield from ((item, answer, alias) for item, alias in zip(batch, aliases, strict=True))
            start, retried = start + len(batch), False

    def read_one(self, ask: Callable[[Request], str]) -> tuple[Answer, str]:
        """Ask for one field: its answer, and its alias there."""
        ((_, answer, alias),) = self.read_each([None], lambda request, _: ask(request), 1)
        return answer, alias

    def send(self, request: Request) -> Answer:
        with self._wire.context.measure("request") as facts:
            facts["kind"] = request.kind
            reply = self._wire.post(request.text(), request.variables, _TIMEOUTS[request.kind])
            body = _object(reply.json)
            data, errors = _object(body.get("data")), _errors(body)
            # A mutation cannot ask, and costs one point, as the cheapest query does.
            facts.update(status=reply.status, cost=_object(data.pop("rateLimit", 0)).get("cost", 1))
        if request.kind == "mutation" and any(data.values()):
            # An error of the whole request must not be held against a mutation that succeeded.
            failed = [alias for alias, payload in data.items() if not payload]
            general = [{**e, "path": [a]} for e in errors if not e.get("path") for a in failed]
            errors = [error for error in errors if error.get("path")] + general
        if reply.status == 200 and (data or errors):
            return Answer(data, errors, reply.date, _retry_after(reply))
        raise self._failure(reply)

    def get(self, path: str) -> Any:
        """A REST resource, or None if GitHub will not show it."""
        with self._wire.context.measure("request") as facts:
            facts["kind"] = "rest"
            reply = self._wire.get(path, _TIMEOUTS["query"])
            facts.update(status=reply.status, cost=1)
        if reply.status == 200 and reply.json is not None:
            return reply.json
        failure = self._failure(reply)
        if reply.status in (403, 404, 422) and not isinstance(failure, RateLimited):
            return None
        raise failure

    def _failure(self, reply: Reply) -> Exception:
        body, delay = _object(reply.json), _retry_after(reply)
        host, said = self._wire.host, body.get("message") or "no usable reply"
        told_to_wait = (
            "retry-after" in reply.headers
            or reply.headers.get("x-ratelimit-remaining") == "0"
            or any(map(is_throttle, (body, *_errors(body))))
        )
        match reply.status:
            case 429:
                return self._rate_limited(delay)
            # A 200 that is no JSON was cut short, and its write may have been applied.
            case 200 | 403 if told_to_wait and (body or reply.status == 403):
                return self._rate_limited(delay)
            # A 403 that is no JSON comes from something on the way, not from GitHub.
            case 401 | 403 if body or reply.status == 401:
                return NotSignedIn(f"{host} refused the login: {said}", self._wire.sign_in)
            case 502 | 504:
                return TooHeavy(f"{host} answered HTTP {reply.status}.")
        return Unavailable(f"{host} answered HTTP {reply.status}: {said}")

    def _rate_limited(self, seconds: float) -> RateLimited:
        until = datetime.now(UTC) + timedelta(seconds=seconds)
        return RateLimited(f"Rate limited by {self._wire.host}.", until)


def is_throttle(error: Data) -> bool:
    message = str(error.get("message", "")).lower()
    return error.get("type") in ("RATE_LIMITED", "RATE_LIMIT") or any(
        words in message for words in _THROTTLED
    )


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

"""Sends GraphQL requests, and turns each reply into answers or the right error."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import datetime, timedelta
from functools import partial
from typing import Any, NamedTuple, TypeVar

from melange import MelangeError, NotSignedIn, RateLimited, Unavailable, clock
from melange.http import NoReply, Reply, attempts

from .fragments import is_beside_the_point, with_fragments
from .query import Data, Field, next_cursor, nodes
from .wire import Wire

# GitHub itself gives up after ten seconds.
_TIMEOUTS = {"query": 12, "mutation": 30}
_HEAVY = ("RESOURCE_LIMITS_EXCEEDED", "MAX_NODE_LIMIT_EXCEEDED", "TIMEOUT")
_THROTTLED = ("rate limit", "submitted too quickly", "abuse detection")
_MOST_FAILED_IN_A_ROW = 2
_BLANK = re.compile(r"\$(\w+)")
_TYPES = {str: "String!", int: "Int!", list: "[String!]", dict: "IssueFilters"}

_Key = TypeVar("_Key")


class TooHeavy(Unavailable):
    """A smaller request may succeed. An outage, or a connection that drops, looks the same."""


class Invalid(Unavailable):
    """The schema refused the request, so that none of it ran."""


class Answer(NamedTuple):
    """What GitHub said to one field."""

    value: Any
    #: Those in this field, and those of the request as a whole.
    errors: list[Data]
    #: By GitHub's clock.
    at: datetime
    #: The seconds to wait, should it have been throttled.
    retry_after: float = 60

    def found(self) -> Data:
        """Its value, which is empty if what it names is missing or hidden."""
        for error in self.errors:
            # What a token may not read is null, up to the nearest field that can be null.
            hidden = error.get("type") == "FORBIDDEN" and not self.value
            if error.get("type") != "NOT_FOUND" and not hidden:
                raise Unavailable(_answered(error))
        return self.value or {}


class Api:
    """A request is a mapping of fields, and its answers come under the same keys."""

    def __init__(self, wire: Wire) -> None:
        self._wire = wire
        self.get_ready = wire.get_ready

    def read(self, fields: Mapping[_Key, Field]) -> dict[_Key, Answer]:
        """Send a query once. Every form that an overrun takes raises `TooHeavy`."""
        reply, data, errors = self._post("query", fields.values())
        for error in errors:
            if is_throttle(error):
                raise self._rate_limited(_retry_after(reply))
            if error.get("type") == "INSUFFICIENT_SCOPES" and not data:
                raise NotSignedIn(_answered(error), "The token needs the scope `repo`.")
            if _is_overrun(error, data):
                raise TooHeavy(_answered(error))
        if not data:
            raise Unavailable(_answered(errors[0]))
        if not errors and any(f"f{place}" not in data for place in range(len(fields))):
            raise TooHeavy(f"{self._wire.host} did not answer what was asked.")
        return _answers(fields, reply, data, errors)

    def write(self, fields: Mapping[_Key, Field]) -> dict[_Key, Answer]:
        """Send mutations once."""
        reply, data, errors = self._post("mutation", fields.values())
        if len(fields) > 1 and any(error.get("type") in _HEAVY for error in errors):
            # Any of them may have run. As after an outage, the client checks and sends fewer.
            raise TooHeavy(f"GitHub found {len(fields)} writes too many for one request.")
        if not data and (invalid := next(filter(_is_invalid, errors), None)):
            raise Invalid(f"GitHub does not accept the request: {invalid.get('message')}")
        return _answers(fields, reply, data, errors)

    def read_each(self, fields: Mapping[_Key, Field], most: int) -> Iterator[tuple[_Key, Answer]]:
        """Ask for many fields, `most` to a request, and for less while that fails.

        If GitHub fails on one alone, that is an error in its answer, and the rest are read.
        """
        waiting, count, failed = list(fields.items()), most, 0
        while waiting:
            for batch in _ever_lighter(waiting[:count]):
                try:
                    answers, failed = self.read(dict(batch)), 0
                    break
                except TooHeavy as error:
                    failure = error
            else:
                failed += 1
                # Only after others were answered is it not simply an outage.
                if len(waiting) == len(fields) or len(batch) > 1 or failed > _MOST_FAILED_IN_A_ROW:
                    raise failure
                answers = {batch[0][0]: Answer(None, [{"message": failure.message}], clock.now())}
            yield from answers.items()
            waiting, count = waiting[len(batch) :], min(most, 2 * len(batch))

    def read_one(self, field: Field) -> Answer:
        return dict(self.read_each({field: field}, 1))[field]

    def page(self, field: Field) -> Data:
        """A field in a repository. Any error in it raises."""
        if (answer := self.read_one(field)).errors or not answer.value:
            why = answer.errors[0].get("message") if answer.errors else "not found"
            repo = f"{field.values['owner']}/{field.values['name']}"
            raise Unavailable(f"Could not read {repo}: {why}")
        return dict(answer.value)

    def listing(self, field: Field, *path: str, first: Data | None = None) -> Iterator[Data]:
        """Each node of the connection at `path`, as it is wanted. `first` is its first page."""
        page = first or self.page(field)
        while True:
            for key in path:
                page = page[key]
            yield from nodes(page)
            # A null connection fails here. Taken as empty, it could get a message sent twice.
            if not (after := next_cursor(page)):
                return
            page = self.page(field.but(after=after))

    def get(self, path: str, *, missing: Any = None) -> Any:
        """A REST resource: `missing` if there is none, and None if GitHub will not show it."""
        for _ in attempts():
            try:
                reply = self._exchange("rest", lambda: self._wire.get(path, _TIMEOUTS["query"]))
                if reply.status == 200 and reply.json is not None:
                    return reply.json
                failure = self._failure(reply)
                if reply.status in (403, 404, 422) and not isinstance(failure, RateLimited):
                    return missing if reply.status == 404 else None
                raise failure
            except TooHeavy as error:
                failure = error
        raise failure

    def _post(self, kind: str, fields: Iterable[Field]) -> tuple[Reply, Data, list[Data]]:
        """The reply, its data and its errors, of which there is at least one."""
        query, variables = _request(kind, fields)
        reply = self._exchange(kind, lambda: self._wire.post(query, variables, _TIMEOUTS[kind]))
        body = _object(reply.json)
        data = {k: v for k, v in _object(body.get("data")).items() if k != "rateLimit"}
        errors = [_with_cure(e, reply) for e in _errors(body) if not is_beside_the_point(e)]
        if reply.status == 200 and (data or errors):
            return reply, data, errors
        failure = self._failure(reply)
        if kind == "mutation" and reply.status == 403 and isinstance(failure, NotSignedIn):
            # A gateway may refuse to pass on the reply to a write that took effect.
            raise failure if "documentation_url" in body else Unavailable(failure.message)
        raise failure

    def _exchange(self, kind: str, send: Callable[[], Reply]) -> Reply:
        with self._wire.context.measure("request") as facts:
            facts["kind"] = kind
            try:
                reply = send()
            except NoReply as error:
                # GitHub would have cut off a slow request itself, so silence is no overrun.
                raise (error if error.timed_out else TooHeavy(error.message, error.hint)) from None
            # Only a query can ask. Any other costs one point, as the cheapest query does.
            limit = _object(_object(_object(reply.json).get("data")).get("rateLimit"))
            facts.update(status=reply.status, cost=limit.get("cost", 1))
        return reply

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


def _request(kind: str, fields: Iterable[Field]) -> tuple[str, Data]:
    """The text and the variables of a request, whose fields have the aliases f0, f1 and so on."""

    def filled(place: int, field: Field, blank: re.Match[str]) -> str:
        if (value := field.values.get(name := blank[1])) is None:
            return "null"
        if name == "size":
            return str(value)
        variable = f"{name}_{place}"
        variables[variable], types[variable] = value, _type_of(name, field)
        return f"${variable}"

    variables: Data = {}
    types: dict[str, str] = {}
    body = "".join(
        f"f{place}: {_BLANK.sub(partial(filled, place, field), field.text)}\n"
        for place, field in enumerate(fields)
    )
    declared = ", ".join(f"${variable}: {named}" for variable, named in types.items())
    head = f"{kind} Melange({declared})" if declared else f"{kind} Melange"
    cost = "rateLimit { cost }" if kind == "query" else ""
    return with_fragments(f"{head} {{\n{body}{cost}}}"), variables


def _type_of(name: str, field: Field) -> str:
    if name == "input":
        mutation = field.text.partition("(")[0]
        return f"{mutation[0].upper()}{mutation[1:]}Input!"
    return "ID!" if name == "id" else _TYPES[type(field.values[name])]


def _answers(
    keys: Iterable[_Key], reply: Reply, data: Data, errors: list[Data]
) -> dict[_Key, Answer]:
    at, wait, answers = reply.date, _retry_after(reply), {}
    for place, key in enumerate(keys):
        alias = f"f{place}"
        own = [error for error in errors if (error.get("path") or [alias])[0] == alias]
        answers[key] = Answer(data.get(alias), own, at, wait)
    return answers


def _ever_lighter(batch: list[tuple[_Key, Field]]) -> Iterator[list[tuple[_Key, Field]]]:
    """A batch for each attempt: ever fewer fields, and then ever smaller pages of the first."""
    for _ in attempts():
        yield batch
        key, first = batch[0]
        if len(batch) == 1:
            first = first.but(size=max(1, first.values["size"] // 4))
        batch = [(key, first), *batch[1 : len(batch) // 4]]


def is_throttle(error: Data) -> bool:
    message = str(error.get("message", "")).lower()
    return error.get("type") in ("RATE_LIMITED", "RATE_LIMIT") or any(
        words in message for words in _THROTTLED
    )


def _is_invalid(error: Data) -> bool:
    starts_at_operation = str((error.get("path") or [""])[0]).startswith(("mutation", "fragment"))
    return starts_at_operation or "problems" in _object(error.get("extensions"))


def _is_overrun(error: Data, data: Data) -> bool:
    if error.get("type"):
        return error["type"] in _HEAVY
    # Only an untyped error is judged by its words: others quote repositories' names.
    if re.search("timeout|timed out|in time", str(error.get("message")).lower()):
        return True
    return not error.get("path") and not _is_invalid(error) and not any(data.values())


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

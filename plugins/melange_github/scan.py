"""Lists an owner's labelled issues from the repositories themselves.

Search is never used: it stops at 1,000 results, and its index lags. A survey of the owner's
repositories finds those that have any, and travels with the first listings.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Literal, NamedTuple

from melange import ConfigError, Unavailable, http
from melange.transport import Page, Selection

from .api import Answer, Api, TooHeavy
from .fragments import FILE_STAMP, read_issue
from .look import completed, look
from .query import NEXT_PAGE, Data, Field, Ids, in_repository, next_cursor, nodes

_PAGE = 100
# With their comments, more issues than this risk GitHub's ten seconds.
_ISSUES_PER_REQUEST = 200
# GitHub charges for the issues that are asked for, whether or not there are so many.
_FEWEST_CHANGES_EXPECTED, _MOST_CHANGES_EXPECTED = 10, 25
# No survey covers other owners' repositories. They go first, with guesses that leave room for all.
_GUESSES_ELSEWHERE = (5, 20)
_REPOS_PER_REQUEST = 50
# Counting issues is slow: 30 repositories take about three seconds, and 100 often overrun.
_REPOS_PER_SURVEY = 30
# In order of creation, nothing moves between pages while they are read.
_OLDEST_FIRST = "orderBy: {field: CREATED_AT, direction: ASC}"
# The latest updates show a change that is stamped earlier than the last listing.
_LATEST = 10
_FACTS = f"""isArchived all: issues(first: {_LATEST}, filterBy: $all,
    orderBy: {{field: UPDATED_AT, direction: DESC}})
  {{ totalCount nodes {{ number updatedAt }} }}"""
_OPEN_COUNT = "open: issues(first: 1, filterBy: $open) { totalCount }"
_OWNED = f"repositories(first: $size, after: $after, {_OLDEST_FIRST}, ownerAffiliations: [OWNER])"


class _Part(NamedTuple):
    """A repository's issues, or those in one state: no filter says "open or recent"."""

    repo: str
    state: Literal["OPEN", "CLOSED"] | None = None


class _Listing(NamedTuple):
    since: datetime | None
    #: How many issues to ask for next.
    wanted: int
    after: str | None = None
    read: int = 0
    #: False while it is only a guess that there is anything to list.
    needed: bool = False


class _Raw(NamedTuple):
    """A page whose issues are yet to be read from their nodes, which takes no request."""

    page: Page
    nodes: Sequence[Data] = ()

    def read(self) -> Page:
        return self.page._replace(issues=list(map(read_issue, self.nodes)))


_DISCOVERED = _Listing(None, 1, needed=True)


class Scan:
    def __init__(self, api: Api, selection: Selection) -> None:
        since, recent = selection.since, selection.recent
        self._api = api
        self._selection = selection
        self._owner = selection.owner
        self._facts, self._values = _facts(selection)
        # Counting the open ones too pays only if no repository has been listed before.
        self._counts_open = bool(recent) and not any(since.values())
        self._queue: dict[_Part, _Listing] = {}
        self._seen: set[str] = set()
        # The first request guesses at changes in as many repositories as it has room for.
        share = _ISSUES_PER_REQUEST // max(1, len(since))
        expected = max(_FEWEST_CHANGES_EXPECTED, min(_MOST_CHANGES_EXPECTED, share))
        for repo in sorted(since, key=self._owns):
            changes, whole = (expected, _PAGE) if self._owns(repo) else _GUESSES_ELSEWHERE
            unlisted = min(whole, max(share, changes)) if recent else whole
            self._enqueue(repo, _Listing(since[repo], changes if since[repo] else unlisted))
        self._surveying = True
        self._survey_after: str | None = None
        self._budget = _ISSUES_PER_REQUEST
        self._answered = False

    def __iter__(self) -> Iterator[Page]:
        raw: list[_Raw] = []
        while self._surveying or self._queue:
            fields = self._next_request()
            later = (e for p, e in self._queue.items() if p not in fields or e.wanted == _PAGE)
            if any(each.needed for each in later):
                self._api.get_ready(and_another=True)
            # Reading and storing many issues takes long enough to send for the next meanwhile.
            # It is the scan's only request in flight: GitHub asks for one at a time.
            many = sum(len(each.nodes) for each in raw) >= _PAGE
            coming = http.side_by_side(self._api.read, [fields]) if many else None
            while raw:
                yield raw.pop(0).read()
            try:
                answers = next(coming) if coming else self._api.read(fields)
            except TooHeavy as failure:
                if self._budget > 1:
                    self._budget = max(1, self._budget // 4)
                elif part := next(iter(fields)):
                    yield self._step_over(part, failure)
                else:
                    raise
                continue
            self._answered = True
            raw = [self._read_listing(part, answer) for part, answer in answers.items() if part]
            if None in answers:
                yield from self._read_survey(answers[None])
            # One heavy stretch, or one stray 502, must not slow all that follows.
            self._budget = min(_ISSUES_PER_REQUEST, self._budget * 2)
        yield from map(_Raw.read, raw)

    def _owns(self, repo: str) -> bool:
        return repo.lower().startswith(f"{self._owner.lower()}/")

    def _enqueue(self, repo: str, listing: _Listing) -> None:
        repo, recent, quarter = repo.lower(), self._selection.recent, listing.wanted // 4
        if repo in self._seen:
            return
        self._seen.add(repo)
        if listing.since or not recent:
            self._queue[_Part(repo)] = listing
        else:
            self._queue[_Part(repo, "OPEN")] = listing._replace(wanted=listing.wanted - quarter)
            self._queue[_Part(repo, "CLOSED")] = listing._replace(since=recent, wanted=quarter or 1)

    def _step_over(self, part: _Part, failure: TooHeavy) -> Page:
        """Go on past one issue that GitHub fails on. If it cannot even name that, it is down."""
        answer = self._api.read({part: self._issues(part, 1, "number")})[part]
        listing = self._queue.pop(part)
        if not (found := answer.found().get("issues")):
            raise failure
        if after := next_cursor(found):
            self._queue[part] = listing._replace(after=after, read=listing.read + 1)
        named = "".join(f"#{node['number']}: " for node in nodes(found))
        return Page(part.repo, answer.at, problem=f"{named}{failure.message}")

    def _next_request(self) -> dict[_Part | None, Field]:
        """The survey has no key. At its smallest it asks one thing, so a failure has one cause."""
        fields: dict[_Part | None, Field] = {None: self._survey()} if self._surveying else {}
        room = 0 if fields and self._budget == 1 else self._budget
        # Guesses can save the second request of a small organisation. Later they only cost points.
        guess = not (self._answered and self._surveying)
        waiting = [(part, each) for part, each in self._queue.items() if guess or each.needed]
        for part, listing in waiting[:_REPOS_PER_REQUEST]:
            if (size := min(listing.wanted, self._budget)) <= room:
                room -= size
                whole = "...MentionedIssue" if self._with_mentions(part) else "...WholeIssue"
                fields[part] = self._issues(part, size, whole, self._facts)
        return fields

    def _survey(self) -> Field:
        facts = f"{self._facts} {_OPEN_COUNT}" if self._counts_open else self._facts
        # A repository whose issues the token may not read is null, so its name is asked apart.
        text = f"""repositoryOwner(login: $login) {{
  names: {_OWNED} {{ nodes {{ nameWithOwner }} }}
  {_OWNED} {{ {NEXT_PAGE} nodes {{ nameWithOwner {facts} }} }}
}}"""
        size = max(1, min(_REPOS_PER_SURVEY, self._budget // 3))
        return Field(text, size, after=self._survey_after, login=self._owner, **self._values)

    def _issues(self, part: _Part, size: int, fields: str, facts: str = "") -> Field:
        listing, filters = self._queue[part], dict(self._values["all"])
        filters |= {"since": listing.since.isoformat()} if listing.since else {}
        filters |= {"states": [part.state]} if part.state else {}
        text = f"""{facts} issues(first: $size, after: $after, filterBy: $filters, {_OLDEST_FIRST})
  {{ totalCount {NEXT_PAGE} nodes {{ {fields} }} }}"""
        field = in_repository(part.repo, text, **self._values)
        return field.but(size=size, after=listing.after, filters=filters)

    def _with_mentions(self, part: _Part) -> bool:
        return self._selection.mentions or part.state is not None

    def _read_listing(self, part: _Part, answer: Answer) -> _Raw:
        repo, listing = part.repo, self._queue.pop(part)
        found, errors = answer.value, answer.errors
        problem = str(errors[0].get("message")) if errors else None
        spoilt = {_place_of(error) for error in errors}
        if not found or None in spoilt:
            missing = bool(errors) and _is_missing(found, errors)
            return _Raw(Page(repo, answer.at, problem=problem or "not found", missing=missing))
        name = found["nameWithOwner"]
        if name.lower() != repo:
            # It was renamed or moved. If it is still this owner's, the survey finds it.
            moved = Page(repo, answer.at, total=0, renamed_to=name, archived=found["isArchived"])
            return _Raw(moved)
        listed = found["issues"]["nodes"] or []
        if after := next_cursor(found["issues"]):
            read = listing.read + len(listed)
            wanted = _page_for(found["issues"]["totalCount"] - read)
            self._queue[part] = _Listing(listing.since, wanted, after, read, needed=True)
        # An issue that GitHub fails on must not hide the others.
        sound = [node for place, node in enumerate(listed) if node and place not in spoilt]
        whole = []
        for node in sound:
            try:
                whole.append(completed(self._api, node, self._with_mentions(part)))
            except TooHeavy as failure:
                problem = f"#{node['number']}: {failure.message}"
        return _Raw(self._page(found, answer.at)._replace(problem=problem), whole)

    def _read_survey(self, answer: Answer) -> Iterator[Page]:
        owner, errors = answer.value, answer.errors
        if _is_missing(owner, errors):
            yield from self._new_owner(answer.at)
            raise ConfigError(f"GitHub knows no {self._owner}.", "Check construct.org.")
        problems = {_place_of(error): str(error.get("message")) for error in errors}
        if not owner or None in problems:
            raise Unavailable(f"Could not list {self._owner}: {errors[0].get('message')}")
        self._survey_after = next_cursor(owner["repositories"])
        self._surveying = self._survey_after is not None
        names = dict(enumerate(owner["names"]["nodes"]))
        for place, node in enumerate(owner["repositories"]["nodes"]):
            if node and place not in problems:
                yield from self._plan_listing(node, answer.at)
            elif named := names.get(place):
                # Its own listing will tell what is wrong with it.
                self._enqueue(named["nameWithOwner"], _DISCOVERED)
            elif place in problems:
                yield Page(f"{self._owner}/…", answer.at, problem=problems[place])

    def _new_owner(self, at: datetime) -> Iterator[Page]:
        """GitHub forgets a renamed owner's old name, but still redirects its repositories."""
        moved = look(self._api, Ids(), list(filter(self._owns, self._seen))).repos.values()
        owners = {repo.name.partition("/")[0] for repo in moved}
        if len(owners) == 1:
            yield Page(self._owner, at, renamed_to=owners.pop())

    def _plan_listing(self, surveyed: Data, at: datetime) -> Iterator[Page]:
        """Queue a repository, or size its listings. Its first page says how it stands."""
        repo = surveyed["nameWithOwner"].lower()
        if surveyed["all"]["totalCount"]:
            self._enqueue(repo, _DISCOVERED)
        parts = (_Part(repo), _Part(repo, "OPEN"), _Part(repo, "CLOSED"))
        unbegun = [part for part in parts if part in self._queue and not self._queue[part].after]
        for part in unbegun:
            listing = self._queue[part]
            if expected := _expected(surveyed, part, listing.since):
                self._queue[part] = listing._replace(wanted=_page_for(expected), needed=True)
            else:
                del self._queue[part]
        if unbegun:
            yield self._page(surveyed, at)

    def _page(self, repo: Data, at: datetime) -> Page:
        # A name that comes to mean another label has another id.
        labels = (repo[f"label{place}"] for place in range(len(self._selection.watched)))
        files = (repo[f"{FILE_STAMP}{place}"] for place in range(len(self._selection.files)))
        return Page(
            repo["nameWithOwner"],
            at,
            total=repo["all"]["totalCount"],
            latest=_latest(repo),
            archived=repo["isArchived"],
            label_stamp=",".join(label["id"] if label else "" for label in labels),
            files_stamp=",".join(file["oid"] if file else "-" for file in files),
        )


def _facts(selection: Selection) -> tuple[str, Data]:
    """What every page tells. A label or a file by name is no connection, and costs nothing."""
    labels = {f"label{place}": name for place, name in enumerate(selection.watched)}
    files = {f"{FILE_STAMP}{place}": f"HEAD:{path}" for place, path in enumerate(selection.files)}
    asked = [_FACTS, *(f"{key}: label(name: ${key}) {{ id }}" for key in labels)]
    asked += (f"{key}: object(expression: ${key}) {{ oid }}" for key in files)
    every = {"labels": [selection.label]}
    return " ".join(asked), {"all": every, "open": every | {"states": ["OPEN"]}, **labels, **files}


def _is_missing(found: Data | None, errors: list[Data]) -> bool:
    return not found and all(error.get("type") == "NOT_FOUND" for error in errors)


def _place_of(error: Data) -> int | None:
    """Which node of a page an error is in. None if it is in no single one."""
    match error.get("path"):
        case [_, "issues" | "repositories" | "names", "nodes", int(place), *_]:
            return place
    return None


def _expected(surveyed: Data, part: _Part, since: datetime | None) -> int:
    """How many issues to ask for first. It is 0 only if it is certain that there are none."""
    most: int = surveyed["all"]["totalCount"]
    if counted := surveyed.get("open"):
        most = counted["totalCount"] if part.state == "OPEN" else most - counted["totalCount"]
    if since and (changed := sum(at >= since for at in _latest(surveyed).values())) < _LATEST:
        most = min(most, changed)
    # Of a long history, few were closed lately.
    return min(most, _MOST_CHANGES_EXPECTED) if part.state == "CLOSED" else most


def _latest(repo: Data) -> dict[int, datetime]:
    return {n["number"]: http.read_time(n["updatedAt"]) for n in nodes(repo["all"])}


def _page_for(remaining: int) -> int:
    return max(1, min(_PAGE, remaining))

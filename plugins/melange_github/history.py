"""The versions that files have had on their default branches."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from attrs import Factory, define

from melange import Unavailable
from melange.http import read_time
from melange.transport import Version

from .api import Answer, Api, Request
from .fragments import NEXT_PAGE, Data, next_cursor, nodes

_PAGE, _FEW = 100, 10
_FILES_PER_REQUEST = 100
# Each 100 commits that are asked for cost a point, whether or not there are so many.
_COMMITS_AT_FIRST, _COMMITS_LATER = 200, 1000
_HISTORY = f"""defaultBranchRef {{ name target {{ ... on Commit {{
  history(first: $size, after: $after, path: $path) {{ {NEXT_PAGE} nodes {{
    oid committedDate
    file(path: $path) {{ object {{ __typename ... on Blob {{ text isTruncated }} }} }}
    associatedPullRequests(first: 10) {{
      nodes {{ number mergedAt baseRefName repository {{ nameWithOwner }} }}
    }}
  }} }}
}} }} }}"""

_Place = tuple[str, str]


@define
class History:
    place: _Place
    known: Sequence[Version]
    #: The commits since the last known one, newest first, each with the pull request that
    #: merged it.
    new: list[tuple[Data, Data | None]] = Factory(list)
    #: The known versions that the branch still has.
    kept: Sequence[Version] = ()
    after: str | None = None
    whole: bool = False
    hidden: bool = False

    def ask(self, request: Request, size: int) -> str:
        repo, path = self.place
        return request.in_repository(repo, _HISTORY, size=size, after=self.after, path=path)

    def read(self, answer: Answer, alias: str) -> None:
        repo, errors = answer.data.get(alias), answer.errors_at(alias)
        # A deleted file is not found, and a token may be kept from pull requests.
        for error in errors:
            if error.get("type") not in ("NOT_FOUND", "FORBIDDEN"):
                raise Unavailable(f"Could not read {self.place[0]}: {error.get('message')}")
        self.whole = True
        if not repo or not (branch := repo["defaultBranchRef"]):
            # An empty repository has no branch either.
            self.hidden = bool(errors)
            return
        page, known = branch["target"]["history"], [version.commit for version in self.known]
        for commit in page["nodes"]:
            if commit["oid"] in known:
                self.kept = self.known[: known.index(commit["oid"]) + 1]
                return
            self.new.append((commit, _merged_by(commit, repo)))
        self.after = next_cursor(page)
        self.whole = self.after is None

    def versions(self) -> list[Version]:
        last: dict[object, Version] = {}
        for commit, pull in self.new:
            at = read_time(pull["mergedAt"] if pull else commit["committedDate"])
            version = Version(commit["oid"], at, _text(commit["file"]))
            last.setdefault(pull["number"] if pull else version.commit, version)
        versions = list(self.kept)
        for version in reversed(last.values()):
            versions.append(version._replace(at=max(v.at for v in (version, *versions[-1:]))))
        return versions


def commits_each(files: int, commits: int = _COMMITS_AT_FIRST) -> int:
    return min(_PAGE, commits // files)


def versions(api: Api, wanted: Mapping[_Place, Sequence[Version]]) -> dict[_Place, list[Version]]:
    def ask(request: Request, count: int) -> tuple[int, dict[str, History]]:
        """With fewer files, it asks for fewer commits of each too."""
        some, aliases = waiting[:count], {}
        for each in some:
            share = commits_each(len(some), _COMMITS_LATER if each.after else _COMMITS_AT_FIRST)
            size = _FEW if each.known and not each.after else share
            aliases[each.ask(request, max(1, size * count // _FILES_PER_REQUEST))] = each
        return count, aliases

    histories = [History(place, known) for place, known in wanted.items()]
    count = _FILES_PER_REQUEST
    while waiting := [each for each in histories if not each.whole]:
        answer, (count, aliases) = api.read_some(ask, min(_FILES_PER_REQUEST, 2 * count))
        for alias, each in aliases.items():
            each.read(answer, alias)
    return {each.place: each.versions() for each in histories if not each.hidden}


def _merged_by(commit: Data, repo: Data) -> Data | None:
    """Later pull requests may carry it on to other branches, or out of a fork."""
    into = (repo["nameWithOwner"], repo["defaultBranchRef"]["name"])
    merged = (
        pull
        for pull in nodes(commit["associatedPullRequests"])
        if pull["mergedAt"] and (pull["repository"]["nameWithOwner"], pull["baseRefName"]) == into
    )
    return min(merged, key=lambda pull: pull["mergedAt"], default=None)


def _text(file: Data | None) -> str | None:
    if not file:
        return None
    blob = file["object"] or {}
    # What is no text must not pass for a deletion.
    return "\0" if blob.get("text") is None or blob["isTruncated"] else str(blob["text"])

"""The versions that files have had on their default branches."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from melange import Unavailable
from melange.http import read_time
from melange.transport import Version

from .api import Answer, Api
from .query import NEXT_PAGE, Data, Field, in_repository, next_cursor, nodes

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


class History:
    """One file's, as far as it has been read."""

    def __init__(self, place: _Place, known: Sequence[Version] = ()) -> None:
        self.place = place
        self.whole = self.hidden = False
        self._known = known
        #: The known versions that the branch still has.
        self._kept: Sequence[Version] = ()
        #: The commits since those, newest first, each with the pull request that merged it.
        self._new: list[tuple[Data, Data | None]] = []
        self._after: str | None = None

    def next_page(self, files: int) -> Field:
        """For a request that is about so many files."""
        share = min(_PAGE, (_COMMITS_LATER if self._after else _COMMITS_AT_FIRST) // files)
        size = _FEW if self._known and not self._after else share
        repo, path = self.place
        return in_repository(repo, _HISTORY, size=size, after=self._after, path=path)

    def read(self, answer: Answer) -> None:
        repo, errors = answer.value, answer.errors
        # A deleted file is not found, and a token may be kept from pull requests.
        for error in errors:
            if error.get("type") not in ("NOT_FOUND", "FORBIDDEN"):
                raise Unavailable(f"Could not read {self.place[0]}: {error.get('message')}")
        self.whole = True
        if not repo or not (branch := repo["defaultBranchRef"]):
            # An empty repository has no branch either.
            self.hidden = bool(errors)
            return
        page, known = branch["target"]["history"], [version.commit for version in self._known]
        for commit in page["nodes"]:
            if commit["oid"] in known:
                self._kept = self._known[: known.index(commit["oid"]) + 1]
                return
            self._new.append((commit, _merged_by(commit, repo)))
        self._after = next_cursor(page)
        self.whole = self._after is None

    def versions(self) -> list[Version]:
        last: dict[object, Version] = {}
        for commit, pull in self._new:
            at = read_time(pull["mergedAt"] if pull else commit["committedDate"])
            version = Version(commit["oid"], at, _text(commit["file"]))
            last.setdefault(pull["number"] if pull else version.commit, version)
        versions = list(self._kept)
        for version in reversed(last.values()):
            versions.append(version._replace(at=max(v.at for v in (version, *versions[-1:]))))
        return versions


def versions(api: Api, wanted: Mapping[_Place, Sequence[Version]]) -> dict[_Place, list[Version]]:
    histories = [History(place, known) for place, known in wanted.items()]
    while some := [each for each in histories if not each.whole][:_FILES_PER_REQUEST]:
        pages = {each: each.next_page(len(some)) for each in some}
        for each, answer in api.read_each(pages, len(some)):
            each.read(answer)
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

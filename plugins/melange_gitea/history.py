"""A file on the default branch, and the versions that it has had there."""

from __future__ import annotations

from base64 import b64decode
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from functools import cache
from itertools import islice

from melange.http import read_time
from melange.transport import Version

from .api import PAGE_SIZE, Api, Data, Denied, Hidden, in_repo, total_of

_BARE = {"stat": "false", "verification": "false", "files": "false"}
_EMPTY_REPOSITORY = 409
# How far from a commit its pull request's end is looked for: among the next few commits, and
# among the merge commits that follow those.
_NEXT_COMMITS, _MERGES, _MOST_COMMITS = 10, 10, 250
_SAME_SECOND = timedelta(seconds=2)


def files_stamp(repo: Data, at: datetime) -> str:
    """Each push moves `updated_at`, but a second one in the same second would not show."""
    unsettled = abs(at - read_time(repo["updated_at"])) < _SAME_SECOND
    return f"{repo['id']} {repo['default_branch']} {repo['updated_at']}{'?' * unsettled}"


def text_of(found: object) -> str | None:
    # A folder is a list, and a file that is too large has no content.
    if not isinstance(found, dict) or found["type"] != "file" or found["content"] is None:
        return None
    content = b64decode(found["content"])
    try:
        return None if b"\0" in content else content.decode()
    except UnicodeDecodeError:
        return None


class History:
    """It remembers what it reads, so each serves one call of the transport."""

    def __init__(self, api: Api, repo: str) -> None:
        self._api, self._repo = api, repo
        self._commits = in_repo(repo, "commits")
        self._is_readable = cache(lambda: api.find(self._commits, limit=1, **_BARE) is not None)
        self._ended_by = cache(lambda sha: api.find(in_repo(repo, "commits", sha, "pull")))
        self._changes_of = cache(self._read_changes)

    def versions(self, path: str, known: Sequence[Version]) -> list[Version] | None:
        """None if this login may not read the repository's code."""
        try:
            versions, new = self._since_known(path, known)
        except Hidden:  # Gitea answers so for a path that no commit has touched, too.
            return [] if self._is_readable() else None
        except Denied as denial:
            if denial.status != _EMPTY_REPOSITORY:
                raise
            return []
        last: dict[object, tuple[str, str]] = {}
        for commit in new:
            pull = self._merged_by(commit)
            when = pull["merged_at"] if pull else commit["commit"]["committer"]["date"]
            last.setdefault(pull["number"] if pull else commit["sha"], (commit["sha"], when))
        for sha, when in reversed(last.values()):
            at = max([read_time(when), *(before.at for before in versions[-1:])])
            versions.append(Version(sha, at, self._text(path, sha)))
        return versions

    def _since_known(self, path: str, known: Sequence[Version]) -> tuple[list[Version], list[Data]]:
        """The known versions that the branch still has, and the later commits, newest first."""
        shas = [version.commit for version in known]
        new: dict[str, Data] = {}
        for page in self._api.pages(self._commits, path=path, **_BARE):
            for commit in page.json:
                if commit["sha"] in shas:
                    return list(known[: shas.index(commit["sha"]) + 1]), list(new.values())
                new[commit["sha"]] = commit
        return [], list(new.values())

    def _text(self, path: str, sha: str) -> str | None:
        if (found := self._api.find(in_repo(self._repo, "contents", path), ref=sha)) is None:
            return None
        # What is no text must not pass for a deletion.
        return "\0" if (text := text_of(found)) is None else text

    def _merged_by(self, commit: Data) -> Data | None:
        """Gitea knows a pull request only by the commit that its merge ended with."""
        for sha in self._possible_ends(commit["sha"]):
            pull = self._ended_by(sha)
            if pull and pull["base"]["ref"] == pull["base"]["repo"]["default_branch"]:
                own = sha == commit["sha"] or _change(commit) in self._changes_of(pull["number"])
                return dict(pull) if own else None
        return None

    def _possible_ends(self, sha: str) -> Iterator[str]:
        yield sha
        later = islice(self._descendants(sha), _MOST_COMMITS)
        yield from (commit["sha"] for commit in islice(later, _NEXT_COMMITS))
        yield from islice((each["sha"] for each in later if len(each["parents"]) > 1), _MERGES)

    def _descendants(self, sha: str) -> Iterator[Data]:
        """Oldest first. They are on the last pages of what the commit does not have."""
        query = {"not": sha, "limit": PAGE_SIZE, **_BARE}
        newest, family = self._api.ask(self._commits, **query), {sha}
        if not newest.json:
            return
        query["sha"] = newest.json[0]["sha"]
        for number in range(-(-total_of(newest) // len(newest.json)), 0, -1):
            page = self._api.get(self._commits, page=number, **query) if number > 1 else newest.json
            for commit in reversed(page):
                if any(parent["sha"] in family for parent in commit["parents"]):
                    family.add(commit["sha"])
                    yield commit

    def _read_changes(self, number: int) -> set[tuple[str, ...]]:
        commits = self._api.listing(in_repo(self._repo, "pulls", number, "commits"), **_BARE)
        return set(map(_change, commits))


def _change(commit: Data) -> tuple[str, ...]:
    """What a rebase keeps of a commit."""
    author = commit["commit"]["author"]
    return author["email"], author["date"], commit["commit"]["message"].strip()

"""A default branch: its files, and the commits that made them."""

import hashlib
from collections.abc import MutableMapping
from types import SimpleNamespace

from .connection import Connection, stamp
from .executor import Problem


def _hash(text):
    return hashlib.sha1(text.encode(), usedforsecurity=False).hexdigest()


class Blob:
    def __init__(self, content):
        self.oid, self.isTruncated = _hash(content), len(content) > 512_000
        self.text = None if "\0" in content else content[:512_000]


class Commit:
    def __init__(self, files, changes, at, pulls):
        self.repo, self.changes, self.pulls = files.repo, changes, list(pulls)
        self.earlier = list(files.commits)
        self.serial, self.committedDate = len(self.earlier), stamp(at)
        tree = (self.earlier[-1].tree if self.earlier else {}) | changes
        self.tree = {path: text for path, text in tree.items() if text is not None}
        self.oid = _hash(repr((self.earlier and self.earlier[-1].oid, changes, at)))

    def history(self, viewer, path, **page):
        commits = [commit for commit in (*self.earlier, self) if path in commit.changes]
        return Connection(commits, reverse=True, **page)

    def file(self, viewer, path):
        if path not in self.tree:
            raise Problem("NOT_FOUND", f"Could not resolve file for path '{path}'.")
        return SimpleNamespace(object=Blob(self.tree[path]))

    def associatedPullRequests(self, viewer, **page):
        if self.repo.pulls_forbidden:
            raise Problem("FORBIDDEN", "Resource not accessible by integration")
        return Connection(self.pulls, **page)


class Files(MutableMapping):
    """The text of each path. Setting or deleting one is a commit, at the hub's present time."""

    def __init__(self, repo):
        self.repo, self.commits = repo, []

    def commit(self, changes, at=None, pulls=()):
        """`changes` maps a path to its new text, or None. `at` is the date that it claims."""
        if changes := {path: text for path, text in changes.items() if text != self.get(path)}:
            self.commits.append(Commit(self, changes, at or self.repo.hub.now(), pulls))

    def merge(self, *commits):
        """Merge a pull request now, of commits given as `(date, changes)`. It takes a number."""
        whole = {path: text for _, changes in commits for path, text in changes.items()}
        pull = self.repo.add_pull("Change files", base=self.repo.default_branch, changes=whole)
        for at, changes in commits:
            self.commit(changes, at, [pull])
        return pull.merge("MERGE")

    @property
    def _tree(self):
        return self.commits[-1].tree if self.commits else {}

    def __getitem__(self, path):
        return self._tree[path]

    def __setitem__(self, path, text):
        self.commit({path: text})

    def __delitem__(self, path):
        if path not in self:
            raise KeyError(path)
        self.commit({path: None})

    def __ior__(self, changes):
        self.commit(changes)
        return self

    def __iter__(self):
        return iter(self._tree)

    def __len__(self):
        return len(self._tree)

"""`threads.json`: the stored threads' summaries, in the project, for other tools to read."""

from __future__ import annotations

import errno
import json
import os
from collections.abc import Iterator, Mapping
from datetime import timedelta
from itertools import islice
from pathlib import Path
from typing import Any

from ..config.settings import Config
from ..files import write_file
from ..protocol.thread import timestamp
from .rows import Rows


class Export:
    def __init__(self, config: Config, forge: str) -> None:
        self._config = config
        self._forge = forge
        self.path = config.project / "grimoires" / "loa" / "melange" / "threads.json"

    def is_current(self, store: Rows) -> bool:
        """Whether it is as the store last left it, and nothing has changed since."""
        unused = store.empty and not store.last_sync.synced_at
        return unused or store.fact("exported") == self._state(store)

    def save(self, store: Rows) -> list[object]:
        """Write it, and give what to note as `exported`. An `OSError` says why it cannot."""
        folder, project, identity = self.path.parent, self._config.project, self._config.identity
        if not folder.resolve().is_relative_to(project.resolve()):
            raise PermissionError(errno.EPERM, "its folder leads outside the project")
        name = self.path.relative_to(project).as_posix()
        if _is_tracked(name, project, self._config.environ):
            cure = f"Run `git rm --cached {name}`"
            reason = f"git tracks it, so private titles would show in its diffs. {cure}"
            raise PermissionError(errno.EPERM, reason)
        folder.mkdir(parents=True, exist_ok=True)
        if not os.path.lexists(folder / ".gitignore"):
            (folder / ".gitignore").write_text("*\n")
        synced_at, warnings = store.last_sync
        rest = {
            "$schema": "threads-v1",
            "last_sync": timestamp(synced_at),
            "construct": identity.name,
            "org": identity.org,
            "forge": self._forge,
            "warnings": warnings,
            "whole": store.is_whole,
            "blocked": [
                {"id": t.id, "blocked_at": timestamp(t.blocked_at), "waiting_on": t.to}
                for t in store.ours(timedelta(0))
                if t.sent and t.blocked
            ],
        }
        write_file(self.path, _with_threads(rest, store.summaries_as_json()))
        return self._state(store)

    def _state(self, store: Rows) -> list[object]:
        synced_at, warnings = store.last_sync
        try:
            status = self.path.lstat()
        except OSError:
            return []
        stamp = status.st_size, status.st_mtime_ns
        return [store.position, bool(synced_at), store.is_whole, *warnings, *stamp]


def _is_tracked(name: str, project: Path, environ: Mapping[str, str]) -> bool:
    if not any(os.path.lexists(each / ".git") for each in (project, *project.parents)):
        return False
    from ..git import git

    return bool(git(environ, project, "ls-files", "--", name))


def _with_threads(rest: dict[str, Any], summaries: Iterator[bytes]) -> Iterator[bytes]:
    yield json.dumps(rest).removesuffix("}").encode() + b', "threads": ['
    comma = b""
    while some := list(islice(summaries, 100)):
        yield comma + b", ".join(some)
        comma = b", "
    yield b"]}"

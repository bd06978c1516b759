"""`threads.json`: every thread's summary, in the project, where other tools read it too."""

from __future__ import annotations

import errno
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from ..files import read_file, write_file
from ..protocol import Identity, Thread
from ..protocol.thread import timestamp
from .git_index import is_tracked
from .summaries import read_summary, read_time

_SCHEMAS = ("threads-v1", "threads-v2")
_NONSENSE = (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError)
# About 90,000 threads. A larger file is still written, but not read.
_LARGEST = 64_000_000


class Synced(NamedTuple):
    """How the last sync that reached its end went."""

    synced_at: datetime | None = None
    #: The repositories that it could not read, and why.
    warnings: tuple[str, ...] = ()


class Export:
    def __init__(self, project: Path, identity: Identity, forge: str) -> None:
        self._project = project
        self._identity = identity
        self._written_for = {"construct": identity.name, "org": identity.org, "forge": forge}
        self.path = project / "grimoires" / "loa" / "melange" / "threads.json"

    def load(self, now: datetime) -> tuple[list[Thread], Synced] | None:
        """None if it is missing, corrupt, too large, or written for another construct or forge."""
        try:
            return self._read(json.loads(read_file(self.path, _LARGEST)), now)
        except (OSError, *_NONSENSE):
            return None

    def save(self, summaries: Iterable[bytes], active: Sequence[Thread], synced: Synced) -> None:
        """Write each thread's JSON as it comes. An `OSError` says why it cannot."""
        folder = self.path.parent
        if not folder.resolve().is_relative_to(self._project.resolve()):
            raise PermissionError(errno.EPERM, "its folder leads outside the project")
        if is_tracked(self.path):
            cure = f"git rm --cached {self.path.relative_to(self._project).as_posix()}"
            reason = f"git tracks it, so private titles would show in its diffs. Run `{cure}`"
            raise PermissionError(errno.EPERM, reason)
        folder.mkdir(parents=True, exist_ok=True)
        if not os.path.lexists(folder / ".gitignore"):
            (folder / ".gitignore").write_text("*\n")
        rest = {
            "$schema": _SCHEMAS[0],
            "last_sync": timestamp(synced.synced_at),
            **self._written_for,
            "warnings": synced.warnings,
            "blocked": [
                {"id": t.id, "blocked_at": timestamp(t.blocked_at), "waiting_on": t.to}
                for t in active
                if t.sent and t.blocked
            ],
        }
        write_file(self.path, _with_threads(rest, iter(summaries)))

    def stamp(self) -> list[int] | None:
        """It differs once anyone has changed or removed the file."""
        try:
            status = self.path.lstat()
        except OSError:
            return None
        return [status.st_size, status.st_mtime_ns]

    def _read(self, content: dict[str, Any], now: datetime) -> tuple[list[Thread], Synced] | None:
        if content["$schema"] not in _SCHEMAS or any(
            (content.get(key) or ours).lower() != ours.lower()
            for key, ours in self._written_for.items()
        ):
            return None
        flagged = {entry["id"]: entry.get("blocked_at") for entry in content.get("blocked") or ()}
        for entry in content["threads"]:
            if entry["id"] in flagged:
                entry |= {"blocked": True, "blocked_at": flagged[entry["id"]]}
        threads = [read_summary(entry, self._identity.name, now) for entry in content["threads"]]
        if not content.get("org") and not all(self._identity.in_org(t.repo) for t in threads):
            return None
        warnings = tuple(map(str, content.get("warnings") or ()))
        return threads, Synced(read_time(content.get("last_sync")), warnings)


def _with_threads(rest: dict[str, Any], summaries: Iterator[bytes]) -> Iterator[bytes]:
    yield json.dumps(rest).removesuffix("}").encode() + b', "threads": ['
    comma = b""
    while some := list(islice(summaries, 100)):
        yield comma + b", ".join(some)
        comma = b", "
    yield b"]}"

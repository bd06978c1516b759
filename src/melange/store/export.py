"""`threads.json`: every thread's summary, in the project, where other tools read it too."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from ..protocol import Identity, Thread
from .summaries import read_summary, read_time, summary_json, timestamp

_SCHEMAS = ("threads-v1", "threads-v2")
_NONSENSE = (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError)


class Cached(NamedTuple):
    threads: Sequence[Thread]
    synced_at: datetime | None
    #: The repositories that the last sync could not read, and why.
    warnings: tuple[str, ...] = ()


class Cache:
    def __init__(self, project: Path, identity: Identity, forge: str) -> None:
        self._project = project
        self._identity = identity
        self._written_for = {"construct": identity.name, "org": identity.org, "forge": forge}
        self.path = project / "grimoires" / "loa" / "melange" / "threads.json"

    def load(self, now: datetime) -> Cached | None:
        """None if it is missing, corrupt, or written for another construct or forge."""
        try:
            return self._read(json.loads(self.path.read_bytes()), now)
        except (OSError, *_NONSENSE):
            return None

    def save(self, cached: Cached) -> None:
        folder = self.path.parent
        if not folder.resolve().is_relative_to(self._project.resolve()):
            raise PermissionError(f"{folder} leads outside the project")
        folder.mkdir(parents=True, exist_ok=True)
        if not os.path.lexists(folder / ".gitignore"):
            (folder / ".gitignore").write_text("*\n")
        content = {
            "$schema": _SCHEMAS[0],
            "last_sync": timestamp(cached.synced_at),
            **self._written_for,
            "warnings": cached.warnings,
            "threads": [summary_json(thread) for thread in cached.threads],
            "blocked": [
                {"id": t.id, "blocked_at": timestamp(t.blocked_at), "waiting_on": t.to}
                for t in cached.threads
                if t.sent and t.blocked
            ],
        }
        # Readers take no lock, so the file changes in one step.
        partial = folder / f".threads.{os.urandom(8).hex()}.json"
        try:
            partial.write_text(json.dumps(content))
            partial.replace(self.path)
        finally:
            partial.unlink(missing_ok=True)

    def _read(self, content: dict[str, Any], now: datetime) -> Cached | None:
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
        return Cached(threads, read_time(content.get("last_sync")), warnings)

"""The journal's file, and what it tells without loading a plan, which takes far more code."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import timedelta
from pathlib import Path
from typing import Literal

from .. import clock
from ..protocol import Identity
from ..protocol.thread import timestamp
from ..store.database import Database
from ..store.renames import Renames

#: Where a stored plan stands. `partial` was interrupted, and `resume` finishes it.
PlanState = Literal["pending", "partial", "applied", "rejected", "replaced", "expired"]
PENDING_FOR = timedelta(days=7)

_SCHEMA = """
CREATE TABLE plans (
    id TEXT PRIMARY KEY, owner TEXT, request TEXT, state TEXT, plan TEXT,
    proposed_by TEXT, proposed_at TEXT,
    approved_digest TEXT, approved_how TEXT, approved_by TEXT, approved_at TEXT);
CREATE INDEX plans_by_state ON plans (owner, state);
CREATE TABLE steps (
    plan TEXT, step INTEGER, state TEXT, sent_at TEXT, forge_time TEXT, created TEXT,
    PRIMARY KEY (plan, step));
CREATE TABLE verdicts (
    plan TEXT, change INTEGER, outcome TEXT, reason TEXT, PRIMARY KEY (plan, change));
CREATE TABLE repeats (plan TEXT, change INTEGER, earlier TEXT, earlier_change INTEGER);
CREATE TABLE writes (account TEXT, at REAL, creations INTEGER)
"""
_REJECTIONS = "CREATE TABLE rejections_v1 (plan TEXT PRIMARY KEY, reason TEXT, at TEXT)"


def journal_file(folder: Path, **additions: str) -> Database:
    tables = {"rejections_v1": _REJECTIONS, **additions}
    return Database(folder / "journal.sqlite3", [_SCHEMA], additions=tables)


def owners(folder: Path, identity: Identity) -> list[str]:
    """Whose plans and watchers they are, since one folder serves all of a user's constructs.

    The first is the name for new ones. The others are from before the organisation was renamed.
    """
    orgs = (identity.org, *Renames(folder).former_owners(identity.org))
    return [f"{org}/{identity.name}".lower() for org in orgs]


def plan_states(
    folder: Path, identity: Identity, decided_within: timedelta
) -> Mapping[str, PlanState]:
    """The plans that are not over, and the proposals that lately were; oldest first."""
    database, now = journal_file(folder), clock.now()
    if not database.path.exists():
        return {}
    times = {
        "expiry": now - PENDING_FOR,
        "lately": now - decided_within,
        "expired_lately": now - PENDING_FOR - decided_within,
    }
    names = {f"owner{place}": name for place, name in enumerate(owners(folder, identity))}
    with database.reading() as db:
        rows = db.execute(
            f"""SELECT id,
                iif(state = 'pending' AND proposed_at < :expiry, 'expired', state) AS fate
            FROM plans LEFT JOIN rejections_v1 AS rejection ON rejection.plan = id
            WHERE owner IN (:{", :".join(names)}) AND CASE fate
                WHEN 'applied' THEN approved_at >= :lately AND approved_by != proposed_by
                WHEN 'rejected' THEN coalesce(at, proposed_at) >= :lately
                WHEN 'expired' THEN proposed_at >= :expired_lately
                ELSE fate != 'replaced' END
            ORDER BY plans.rowid""",
            names | {name: timestamp(at) for name, at in times.items()},
        )
        return dict(rows.fetchall())

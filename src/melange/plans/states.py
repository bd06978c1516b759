"""What the journal tells without loading a plan, which takes far more code."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import timedelta
from typing import Literal

from .. import clock
from ..protocol.thread import timestamp
from ..state.state import UserState

#: Where a stored plan stands. `partial` was interrupted, and `resume` finishes it.
PlanState = Literal["pending", "partial", "applied", "rejected", "replaced", "expired"]
PENDING_FOR = timedelta(days=7)


def plan_states(state: UserState, decided_within: timedelta) -> Mapping[str, PlanState]:
    """The plans that are not over, and the proposals that lately were; oldest first."""
    now = clock.now()
    times = {
        "expiry": now - PENDING_FOR,
        "lately": now - decided_within,
        "expired_lately": now - PENDING_FOR - decided_within,
    }
    rows = state.read(
        """SELECT id, iif(state = 'pending' AND proposed_at < :expiry, 'expired', state) AS fate
        FROM plans WHERE owner = our_id() AND CASE fate
            WHEN 'applied' THEN approved_at >= :lately AND approved_by != proposed_by
            WHEN 'rejected' THEN coalesce(rejected_at, proposed_at) >= :lately
            WHEN 'expired' THEN proposed_at >= :expired_lately
            ELSE fate != 'replaced' END
        ORDER BY rowid""",
        {name: timestamp(at) for name, at in times.items()},
    )
    return {row["id"]: row["fate"] for row in rows}

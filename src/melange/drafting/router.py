"""Scores a job from a few signals that a user can see, and ranks the drafters for it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from .. import clock
from ..errors import MelangeError
from ..state.state import state_file
from . import Job, Traits

_IMPACT = {"game-changing": 2, "important": 1}
_LONG, _VERY_LONG = 2000, 6000
_CODE = re.compile(r"^ {0,3}(?:```|~~~|Traceback \(|diff --git |@@ )", re.MULTILINE)
_FOR_A_FAILURE = 2
# Failures lapse, or a drafter that is passed over would never get the chance to clear them.
_COUNT_FOR = timedelta(hours=1)


def route(job: Job, drafters: Mapping[str, Traits], state: Path) -> tuple[list[str], str]:
    """The order of asking, and why: those that fit, cheapest first, then the rest, ablest first."""
    if len(drafters) < 2:
        return list(drafters), ""
    cheapest = min(drafters, key=lambda name: (not drafters[name].cost, drafters[name].cost))
    length = sum(map(len, job.texts))
    points = {
        str(job.impact): _IMPACT.get(job.impact or "", 0),
        "length": (length > _LONG) + (length > _VERY_LONG),
        "code": int(any(map(_CODE.search, job.texts))),
        "earlier failures": recent_failures(state, cheapest) * _FOR_A_FAILURE,
    }
    score = sum(points.values())

    def rank(name: str) -> tuple[bool, int, int]:
        traits = drafters[name]
        # Whatever is no model only ever stands in for one.
        return not traits.cost, max(0, score - traits.ability), traits.cost

    order = sorted(drafters, key=rank)
    counted = ", ".join(f"{signal} +{value}" for signal, value in points.items() if value)
    fits = drafters[order[0]].ability >= score
    verdict = "the cheapest that fits" if fits else "the ablest, though none fits"
    return order, f"score {score} ({counted or 'a plain job'}), so {order[0]} is {verdict}"


def recent_failures(state: Path, drafter: str) -> int:
    """One signal less is no reason to lose a note, so a damaged record counts none."""
    with suppress(MelangeError), state_file(state).transaction() as db:
        db.execute("DELETE FROM failures WHERE at < ?", [(clock.now() - _COUNT_FOR).timestamp()])
        return len(db.execute("SELECT 1 FROM failures WHERE drafter = ?", [drafter]).fetchall())
    return 0


def record(state: Path, drafter: str, *, failed: bool) -> None:
    with suppress(MelangeError), state_file(state).transaction() as db:
        if failed:
            db.execute("INSERT INTO failures VALUES (?, ?)", [drafter, clock.now().timestamp()])
        else:
            db.execute("DELETE FROM failures WHERE drafter = ?", [drafter])

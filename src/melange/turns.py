"""Whatever is this construct's turn, apart from what its user has snoozed."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from . import clock
from .protocol import Ref, Thread, ThreadDetail, outcome_of
from .protocol.inbox import OUTCOME_STAYS, Filter, may_be_outcome, select_inbox, urgency
from .protocol.snooze import KeptSnooze, hides
from .store.store import Store


class Turns(NamedTuple):
    threads: list[Thread]
    replies: list[Thread]
    outcomes: list[ThreadDetail]
    #: How many nice-to-have threads are in no list.
    hidden: int
    #: What would be in a list, or be hidden, but for its snooze.
    snoozed: list[Thread]


def turns(
    store: Store,
    snoozes: Mapping[Ref, KeptSnooze],
    only: Filter,
    *,
    everything: bool = False,
    accepted: bool = False,
    archived: bool = True,
) -> Turns:
    """Without `archived`, it leaves out what waits for an answer that nobody can give."""
    current = [thread for thread in current_threads(store, snoozes) if only.keeps(thread)]
    ended = store.detailed(sorted(filter(may_be_outcome, current), key=urgency))
    outcomes = [thread for thread in ended if outcome_of(thread)]
    put_aside = store.detailed([thread for thread in current if thread.ref in snoozes])
    asleep = {thread.ref for thread in put_aside if hides(snoozes[thread.ref], thread)}

    awake = (thread for thread in current if thread.ref not in asleep)
    awake = (thread for thread in awake if archived or not thread.archived)
    listed = select_inbox(awake, only, everything=everything, accepted=accepted)
    aside = select_inbox(put_aside, only, everything=True, accepted=accepted)
    return Turns(
        threads=listed.threads,
        replies=listed.replies,
        outcomes=[thread for thread in outcomes if thread.ref not in asleep],
        hidden=listed.hidden,
        snoozed=[t for t in (*aside.threads, *aside.replies, *outcomes) if t.ref in asleep],
    )


def current_threads(store: Store, snoozes: Mapping[Ref, KeptSnooze]) -> list[Thread]:
    """Those that an inbox can hold. An outcome's days count anew from the end of its snooze."""
    lately = clock.now() - OUTCOME_STAYS
    promised = [ref for ref, snooze in snoozes.items() if snooze.until and snooze.until > lately]
    threads = (
        *store.ours(OUTCOME_STAYS),
        *store.summaries(among=promised),
        *store.returned(),
    )
    return list({thread.ref: thread for thread in threads}.values())

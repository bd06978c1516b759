"""Keys: by these, a send that is repeated lands once, from any machine and with no local state."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from ..protocol import Draft, ThreadDetail
from ..store import records
from ..store.mirror import Mirror
from .change import Verdict

_STANDING = ("status:open", "status:accepted", "status:declined")
_ENDED = ("status:resolved", "status:verified", "status:withdrawn", "status:reopened")


class Earlier(NamedTuple):
    thread: ThreadDetail
    #: Why another is needless. None if this one has ended, so that a new one links it.
    verdict: Verdict | None


def made_up_key(draft: Draft) -> str:
    """From its words alone, so that the same announcement has the same key anywhere."""
    words = re.findall(r"[a-z0-9]+", draft.title.lower())[:4]
    said = (draft.title, draft.texts, draft.impact, draft.intent, draft.deadline)
    return "-".join((*(word[:20] for word in words), records.fingerprint(*said)[:6]))


def earlier_sends(
    drafts: Sequence[Draft], mirror: Mirror, *, again: bool = False
) -> dict[str, Earlier]:
    """By addressee, for drafts with one key. A thread counts for whom it was first sent to."""
    if not (key := drafts[0].key):
        return {}
    sent = partial(mirror.sent_under, key, again=again)
    if announced := drafts[0].announced:
        own = mirror.identity.construct(mirror.identity.name)
        threads = sent(tuple(f"from:{n}" for n in (own.name, *own.formerly)))
    else:
        threads = [t for t in sent(_STANDING, _ENDED) if _first_to(t) == drafts[0].to]
    # For each, the newest that stands, or else the newest.
    found = {_first_to(t): Earlier(t, _verdict(t) if announced else None) for t in threads}
    if not announced and (last := next((t for t in threads[::-1] if _stands(t, mirror)), None)):
        found[drafts[0].to] = Earlier(last, _verdict(last))
    return found


def _first_to(thread: ThreadDetail) -> str:
    return str(thread.happenings[0].effect["to"])


def _verdict(earlier: ThreadDetail) -> Verdict:
    state = f"a duplicate of {earlier.duplicate_of}" if earlier.duplicate_of else earlier.status
    return Verdict("unchanged", f"already sent to {earlier.to} under that key, and {state}")


def _stands(thread: ThreadDetail, mirror: Mirror) -> bool:
    """Whether it is active or declined, or the thread that carries it on is."""
    if thread.continues_in:
        thread = mirror.look([thread.ref]).threads.get(thread.ref, thread)
        end = mirror.original_of(thread)
        thread = end if end and end.status != "withdrawn" else thread
    return thread.active or thread.status == "declined"

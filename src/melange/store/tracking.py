"""Finds a tracking issue that reached the forge twice. It is no thread, so no listing shows it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from itertools import islice

from ..errors import Unavailable
from ..protocol import Issue
from ..protocol.copies import post_key
from ..transport import Snapshot, Transport

_LOOKS_BACK = timedelta(days=7)
_MOST_SEARCHED = 100


def copies_of_tracking(seen: Snapshot, transport: Transport) -> Iterator[str]:
    """A warning for each open copy of a tracking issue in this look, if that is recent."""
    since = seen.at - _LOOKS_BACK
    recent: dict[str, dict[str | None, Issue]] = defaultdict(dict)
    for issue in seen.issues.values():
        if issue.created_at >= since and (key := post_key(issue)):
            recent[issue.ref.repo][key] = issue
    for repo, tracking in recent.items():
        # The next look tries again, and no thread depends on it.
        with suppress(Unavailable):
            for other in islice(transport.newest(repo, since), _MOST_SEARCHED):
                linked = tracking.get(post_key(other))
                if linked and linked.ref != other.ref and not other.closed_at:
                    yield f"{other.ref} is a copy of the tracking issue {linked.ref}. Close it."

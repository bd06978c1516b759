"""What a stored thread takes from other issues: its tracking issue, its original, its copies."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from attrs import evolve

from ..protocol import Ref, Thread, ThreadDetail, Tie
from ..protocol.ties import follower, original_of, tie_to_original


def key(ref: Ref) -> str:
    return str(ref).lower()


class Ties(NamedTuple):
    #: The summaries that fit a condition with these values.
    select: Callable[..., Sequence[Thread]]
    #: How each tracking issue stood when it was last read, by `key`.
    tracking: Mapping[str, Tie]

    def added_to(self, thread: ThreadDetail) -> ThreadDetail:
        if thread.duplicate_of:
            copy: Thread = thread
            return evolve(thread, tie=tie_to_original(original_of(copy, self._find)))
        followers = tuple(map(follower, self._copies(thread.ref)))
        waits = thread.tracking if thread.status == "accepted" else None
        tie = self.tracking.get(key(waits)) if waits else None
        return evolve(thread, tie=tie, followers=followers) if tie or followers else thread

    def relatives(self, ref: Ref, original: Ref | None) -> Iterator[Ref]:
        """The threads that may read otherwise once this one has changed."""
        yield from (copy.ref for copy in self._copies(ref))
        if original and (thread := self._find(original)):
            yield (original_of(thread, self._find) or thread).ref
        elif original:
            # It may be a second copy of a post, which is unlisted only while nobody follows it.
            yield original

    def _find(self, ref: Ref) -> Thread | None:
        return next(iter(self.select("repo = ? AND number = ?", ref.repo, ref.number)), None)

    def _copies(self, original: Ref) -> list[Thread]:
        """With the copies of its copies."""
        found: dict[Ref, Thread] = {}
        queue = [original]
        for ref in queue:
            for copy in self.select("original = ?", key(ref)):
                if copy.ref != original and copy.ref not in found:
                    found[copy.ref] = copy
                    queue.append(copy.ref)
        return list(found.values())

"""What reading gives back: threads, and how far they can be trusted to be all there is."""

# Annotations are evaluated here, so that those of subclasses elsewhere can be resolved.
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any, Generic, TypeVar, overload

from attrs import field, frozen

from . import clock
from .errors import Unavailable
from .protocol import Thread
from .protocol.board import Counts
from .protocol.thread import timestamp

_Thread = TypeVar("_Thread", bound=Thread)


@frozen(kw_only=True)
class Listing(Sequence[_Thread], Generic[_Thread]):
    """A sequence of threads that knows its age."""

    #: The threads, which indexing and iterating give too.
    threads: tuple[_Thread, ...]
    #: When the forge was last read. None if it never was.
    synced_at: datetime | None
    #: Why the forge could not be asked, where this comes from what was stored.
    failure: Unavailable | None = None
    #: What may be missing, such as a repository that could not be read.
    warnings: tuple[str, ...] = ()

    @property
    def stale(self) -> bool:
        """Whether it comes from the store because the forge could not be asked."""
        return self.failure is not None

    @property
    def complete(self) -> bool:
        """Whether the forge answered, and for every repository."""
        return not self.stale and not self.warnings

    @property
    def age(self) -> timedelta | None:
        """The time since `synced_at`."""
        return clock.now() - self.synced_at if self.synced_at else None

    def to_json(self) -> dict[str, Any]:
        """As plain data, with the keys that `--json` prints."""
        return {
            "threads": [thread.to_json() for thread in self.threads],
            "synced_at": timestamp(self.synced_at),
            "stale": self.stale,
            "complete": self.complete,
            "warnings": [*([self.failure.message] if self.failure else []), *self.warnings],
        }

    @overload
    def __getitem__(self, index: int) -> _Thread: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[_Thread]: ...
    def __getitem__(self, index: int | slice) -> _Thread | Sequence[_Thread]:
        return self.threads[index]

    def __iter__(self) -> Iterator[_Thread]:
        return iter(self.threads)

    def __len__(self) -> int:
        return len(self.threads)


@frozen(kw_only=True)
class Board(Listing[Thread]):
    """The dashboard's threads, in order of category."""

    #: The figures at the head of the dashboard.
    counts: Counts
    #: Rings of constructs that wait on each other.
    cycles: tuple[tuple[str, ...], ...] = ()
    #: `counts.resolved`, by how they ended. Only fixes are `resolved`, and copies are `duplicate`.
    ended: Mapping[str, int] = field(factory=dict, hash=False)

    def to_json(self) -> dict[str, Any]:
        """As plain data, with the keys that `--json` prints."""
        rings = [list(ring) for ring in self.cycles]
        totals = {"counts": self.counts._asdict(), "ended": dict(self.ended)}
        return {**super().to_json(), **totals, "cycles": rings}

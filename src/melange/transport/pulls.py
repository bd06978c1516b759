"""The part of a transport that only a forge with pull requests has."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime

from ..protocol import Ref
from ..protocol.pull import ChangedFile, Pull, PullDetail


class PullRequests(ABC):
    """The part of a transport that reads pull requests."""

    @abstractmethod
    def pulls(self, refs: Collection[Ref]) -> Mapping[Ref, Pull]:
        """By the reference that was asked for, leaving out what is no readable pull request."""

    @abstractmethod
    def open_pulls(self, repo: str) -> Iterator[Pull]:
        """Every open one, in any order."""

    @abstractmethod
    def merged_pulls(self, repo: str, since: datetime) -> Iterator[Pull]:
        """Every one that was merged from then on, in any order."""

    @abstractmethod
    def pull_detail(self, ref: Ref) -> PullDetail | None:
        """None if it is no readable pull request."""

    @abstractmethod
    def changed_files(self, detail: PullDetail) -> Sequence[ChangedFile] | None:
        """What exactly that head changes. None if the forge cannot list all of it."""

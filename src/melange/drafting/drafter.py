"""A drafter, as its plugin makes it, and the result as its caller gets it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Protocol

from attrs import frozen

from .job import Job


@frozen(kw_only=True)
class Traits:
    """What Melange must know of a drafter before it hands over any text."""

    #: Where the text goes, as the user is asked to allow it. None: it stays on this machine.
    destination: str | None
    #: Of the drafters that fit a job, the lowest is asked first. Zero: this is no model.
    cost: int = 1
    #: The highest score of a job that fits it.
    ability: int = 2
    #: How many characters of thread and memory it takes.
    budget: int = 6000


class Drafter(Protocol):
    """Writes a job's texts. A plugin offers one through `melange_drafter`."""

    @property
    def traits(self) -> Traits:
        """What the client needs to know to choose it and to size its prompt."""

    def write(self, job: Job) -> Mapping[str, object]:
        """A text for each of `job.fields`. It keeps to a time limit of its own.

        `GaveUp`, or an answer that is all blank, passes the job to an abler drafter. Any other
        error leaves the user's own words.
        """


class GaveUp(Exception):
    """The job is beyond this drafter. The message says why."""


@frozen(kw_only=True)
class Drafted:
    """Text that nobody has approved yet."""

    #: A text for each of the job's fields, and nothing else.
    texts: Mapping[str, str]
    #: Who wrote it. None where nobody could, and the first field holds the note as it was.
    drafter: str | None
    #: Why that one, or why none, on one line.
    why: str
    #: Whether a model wrote it.
    by_model: bool = False
    #: Whether the drafter saw less than all that the job quotes.
    shortened: bool = False

    @property
    def text(self) -> str:
        """The first field, which for a reply is the only one."""
        return next(iter(self.texts.values()))

    @property
    def credit(self) -> str:
        """The line to show with the preview."""
        who = f"Drafted by {self.drafter}" if self.drafter else "Your own words"
        return f"{who}: {self.why}"

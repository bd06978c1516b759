"""What waits for a construct. It enters an agent's context unasked, so it holds nobody's words."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any

from attrs import evolve, field, frozen

from .protocol.thread import Thread, timestamp

#: For how long a brief or a dashboard is given without asking the forge.
FRESH_FOR = timedelta(minutes=5)

_MOST_NAMED = 10
_HEADINGS = {
    "triage": "Threads to triage",
    "replies": "Threads with a reply for you",
    "outcomes": "Your threads that were ended",
    "work": "Work that you accepted",
    "overdue": "Overdue",
    "pending": "Plans that wait for approval",
    "partial": "Plans that were interrupted",
    "applied": "Proposals that were applied",
    "rejected": "Proposals that were rejected",
    "expired": "Proposals that expired",
}


@frozen(kw_only=True)
class Brief:
    """The ids of whatever is this construct's turn. It is false if there is nothing to tell."""

    #: Whose brief it is.
    construct: str
    #: The threads to triage.
    triage: Sequence[str] = ()
    #: Other threads in which it is this construct's turn.
    replies: Sequence[str] = ()
    #: Its threads that others ended lately.
    outcomes: Sequence[str] = ()
    #: What it has accepted and still owes, the most pressing first, less what a teammate owns.
    work: Sequence[str] = ()
    #: Those of `triage` and `work` that are overdue.
    overdue: Sequence[str] = ()
    #: How many nice-to-have threads are in no list.
    hidden: int = 0
    #: The plans that wait for approval.
    pending: Sequence[str] = ()
    #: The state of each plan that was interrupted, and of each proposal that ended lately.
    verdicts: Mapping[str, str] = field(factory=dict)
    #: When the forge was last read.
    synced_at: datetime | None = None
    #: Whether the forge should have been asked, and did not answer in time.
    stale: bool = False
    #: What may be missing from it.
    warnings: Sequence[str] = ()
    #: For a thread, a word for each thing in it that is news even if the thread is not.
    _marks: Mapping[str, Sequence[str]] = field(factory=dict, repr=False)

    def __bool__(self) -> bool:
        return bool(self.hidden or self.warnings) or any(self._lists().values())

    def text(self) -> str:
        """A few lines, however much waits; or none. They quote no warning."""
        return "\n".join(self._lines()) if self else ""

    def to_json(self) -> dict[str, Any]:
        """As plain data, with the keys that `--json` prints."""
        lists = ("triage", "replies", "outcomes", "work", "overdue", "pending", "warnings")
        return {name: list(getattr(self, name)) for name in lists} | {
            "hidden": self.hidden,
            "verdicts": dict(self.verdicts),
            "synced_at": timestamp(self.synced_at),
            "stale": self.stale,
        }

    def _lists(self) -> dict[str, Sequence[str]]:
        return {
            kind: getattr(self, kind, None) or [p for p, v in self.verdicts.items() if v == kind]
            for kind in _HEADINGS
        }

    def _lines(self) -> Iterator[str]:
        yield f"Melange, for {self.construct}:"
        for kind, ids in self._lists().items():
            if ids:
                more = ", and more" if ids[_MOST_NAMED:] else ""
                yield f"- {_HEADINGS[kind]} ({len(ids)}): {', '.join(ids[:_MOST_NAMED])}{more}"
        if self.hidden:
            yield f"- Nice-to-have threads to triage: {self.hidden}"
        if self.stale:
            yield "- The forge did not answer, so there may be more"
        elif self.warnings:
            yield "- `melange inbox` has a warning, so there may be more"
        yield "`melange inbox` shows the threads, and `melange log` the plans."


def news_in(thread: Thread) -> tuple[str, ...]:
    """A block, a raised impact and each further reply are worth telling. Its own words are not."""
    marks = {
        "blocked": thread.blocks and thread.received,
        f"tie-{thread.tie}": thread.returned,
        "game-changing": thread.urgency == "game-changing",
        f"reply-{thread.comments}": thread.reply_waiting,
        f"deadline-{thread.deadline}": thread.deadline,
    }
    return tuple(mark for mark, holds in marks.items() if holds)


def facts(brief: Brief) -> set[str]:
    """All that a brief tells, in a form that `without` takes."""
    listed = (_facts(brief, kind, each) for kind, ids in brief._lists().items() for each in ids)
    return {f"hidden {n}" for n in range(brief.hidden)}.union(*listed, _doubts(brief))


def without(brief: Brief, heard: set[str]) -> Brief:
    def is_new(kind: str, each: str) -> bool:
        return not _facts(brief, kind, each) <= heard

    def new(kind: str) -> tuple[str, ...]:
        return tuple(each for each in getattr(brief, kind) if is_new(kind, each))

    news = evolve(
        brief,
        warnings=() if _doubts(brief) <= heard else brief.warnings,
        triage=new("triage"),
        replies=new("replies"),
        outcomes=new("outcomes"),
        work=new("work"),
        overdue=new("overdue"),
        pending=new("pending"),
        hidden=0 if f"hidden {brief.hidden - 1}" in heard else brief.hidden,
        verdicts={plan: state for plan, state in brief.verdicts.items() if is_new(state, plan)},
    )
    # Any news comes with the doubt that it is all.
    return evolve(news, warnings=brief.warnings) if news else news


def _doubts(brief: Brief) -> set[str]:
    """One outage is worded in many ways."""
    return {"stale"} if brief.stale else {f"warning {text}" for text in brief.warnings}


def _facts(brief: Brief, kind: str, each: str) -> set[str]:
    return {f"{kind} {each}", *(f"{mark} {each}" for mark in brief._marks.get(each, ()))}

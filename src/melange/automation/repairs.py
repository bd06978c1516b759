"""What to write so that an issue's labels say what has happened to it. Pure rules."""

from __future__ import annotations

import re
from collections.abc import Iterable

from attrs import evolve

from ..plans.change import Change, State, steps_on
from ..protocol import Identity, Reply, Status, ThreadDetail, Transition, read_thread
from ..protocol.identity import CONSTRUCT_NAME
from ..protocol.labels import ACTIVE, BLOCKED, STATUSES, family_of, has_label, resolution_label
from ..protocol.lifecycle import catching_up
from ..protocol.wording import RECORDED, RESOLVED_VIA, VIA_TRACKING, opening, split_command
from .fixes import Fix

_BY_HAND: dict[Status, str] = {
    "resolved": f"{opening('resolved')} The issue was closed as completed.",
    "declined": f"{opening('declined')} The issue was closed as not planned.",
    "withdrawn": f"{opening('withdrawn')} Its sender closed the issue.",
    "open": f"{opening('reopened')} The issue was reopened.",
}


def labels_of(thread: ThreadDetail) -> tuple[str, ...]:
    return thread.issue.labels if thread.issue else ()


def resolution(fix: Fix, *, signed: bool) -> Change:
    """Resolve a thread that its fix `resolves`. `signed` says that its writer announces it."""
    thread, pulls = fix.thread, fix.pulls
    comment = RESOLVED_VIA + ", ".join(map(str, pulls)) if pulls else f"{VIA_TRACKING}{fix.done_in}"
    said = thread.status == "resolved" and any(
        reply.words.startswith(comment) and has_label(labels_of(thread), "status:resolved")
        for reply in thread.conversation
    )
    result = evolve(
        _to_status(thread, "resolved", "" if said else comment, signed=signed),
        add=_missing(thread, ["status:resolved", *(resolution_label(p.number) for p in pulls)]),
        close=None if thread.issue and thread.issue.closed_at else "completed",
    )
    return evolve(_change(thread, result), done_in=fix.done_in)


def catch_up(thread: ThreadDetail) -> Change | None:
    """Label and close a thread as its comments alone have done. They have told of it already."""
    result = catching_up(thread)
    return _change(thread, result) if result else None


def explanation(thread: ThreadDetail, command: Reply) -> Change | None:
    """Tell someone, once, why what they typed has set no status."""
    action = split_command(command.words)[0]
    if not (action and command.objection):
        return None
    comment = f"@{command.author} Your `/{action}` {command.objection}.\n\n{RECORDED}"
    if any(r.text == comment and r.created_at >= command.created_at for r in thread.conversation):
        return None
    return _change(thread, Transition(status=thread.status, to=thread.to, comment=comment))


def is_unrecorded(thread: ThreadDetail) -> bool:
    """Whether it was closed or reopened on the forge itself, and no label says so yet."""
    labels = thread.caught_up.labels if thread.caught_up else labels_of(thread)
    labelled = set(family_of(labels, "status").values())
    if thread.active:
        return bool(labelled & {"resolved", "declined", "withdrawn"})
    return thread.status not in labelled


def by_hand(thread: ThreadDetail) -> Change:
    """Record a closing or a reopening for which `is_unrecorded` holds."""
    status = "open" if thread.active else thread.status
    return _change(thread, _to_status(thread, status, _BY_HAND[status], signed=True))


def tidying(thread: ThreadDetail) -> Change:
    """Take from a finished thread the labels of an unfinished one."""
    labels = family_of(labels_of(thread), "status").items()
    stale = [name for name, value in labels if value in (*ACTIVE, "blocked")]
    return _relabelling(thread, remove=() if thread.active else stale)


def linking(thread: ThreadDetail) -> Change:
    """Label the pull requests that its comments name."""
    links = () if thread.status in ("declined", "withdrawn") else thread.links
    return _relabelling(thread, add=[resolution_label(link.pull.number) for link in links])


def routing(thread: ThreadDetail, identity: Identity) -> Change:
    """Give an issue from the web form the labels that a send would have given it."""
    if thread.outside or not thread.issue:
        return _relabelling(thread)
    labels, bare = thread.issue.labels, evolve(thread.issue, labels=(), timeline=())
    wanted = {"to": thread.to, "from": thread.sender, "impact": thread.impact}
    wanted |= {"intent": thread.intent, "status": "open" if thread.active else None}
    addressed = family_of(labels, "to").values()
    if addressed and read_thread(bare, identity, thread.as_of).to not in (None, *addressed):
        # `from:` would make a label that an old workflow cut short beat the body.
        del wanted["from"]
    add = [
        f"{family}:{value}"
        for family, value in wanted.items()
        if value and re.fullmatch(CONSTRUCT_NAME, value)
        if not set(family_of(labels, family).values()) - {"blocked"}
    ]
    return _relabelling(thread, add=add)


def _to_status(thread: ThreadDetail, status: Status, comment: str, *, signed: bool) -> Transition:
    labels = family_of(labels_of(thread), "status").items()
    others = [name for name, value in labels if value in STATUSES and value != status]
    return Transition(
        status=status,
        to=thread.to,
        add=_missing(thread, [f"status:{status}"]),
        # The flag goes even if it is not there yet: it may be added while the plan waits.
        remove=(*others, BLOCKED),
        comment=f"{comment}\n\n{RECORDED}" if comment and signed else comment,
    )


def _relabelling(
    thread: ThreadDetail, add: Iterable[str] = (), remove: Iterable[str] = ()
) -> Change:
    added, removed = _missing(thread, add), tuple(remove)
    labels = Transition(status=thread.status, to=thread.to, comment="", add=added, remove=removed)
    return _change(thread, labels)


def _change(thread: ThreadDetail, result: Transition) -> Change:
    # A closed issue reads as finished already, so only its label shows a second run the first.
    lacks = next((label for label in result.add if label.startswith("status:")), None)
    state = State(thread.status, thread.to, lacks=lacks)
    return Change(
        ref=thread.ref,
        title=thread.title,
        steps=tuple(steps_on(thread.ref, result)),
        assumes=state,
        leaves=evolve(state, status=result.status),
        warnings=thread.warnings,
    )


def _missing(thread: ThreadDetail, labels: Iterable[str]) -> tuple[str, ...]:
    return tuple(name for name in dict.fromkeys(labels) if not has_label(labels_of(thread), name))

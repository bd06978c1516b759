"""What one Actions event calls for. It reads the forge, and writes nothing.

One action fires many events: a send fires `opened` and a `labeled` for each label, and an accept
fires `labeled` and a comment. Just one of them announces the action's entry in the history.
A label speaks for whatever sets one, since people set them by hand too. A comment speaks for the
rest, and for an action whose label a workflow adds.

Labels that are missing show that a run has not come. For half an hour they are left to it. After
that, whichever run writes them announces their event.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from itertools import takewhile
from typing import NamedTuple

from attrs import evolve

from .. import clock
from ..errors import NotFound
from ..plans.change import Change
from ..protocol import Activity, Happening, Identity, ThreadDetail, history_of, links_in
from ..protocol.history import is_news, is_recorded
from ..protocol.labels import BLOCKED, MELANGE, family_of, has_label
from ..protocol.marker import split_marker
from ..protocol.refs import same_login
from ..protocol.thread import WINDOW
from ..protocol.timeline import sent_at
from ..store.mirror import Mirror
from . import repairs
from .fixes import Fix
from .reconcile import Reconciler
from .triggers import Trigger

#: The kinds of event whose label's run announces them.
_TOLD_BY_LABEL = ("accepted", "declined", "resolved", "withdrawn", "verified")
_TOLD_WHILE_THEY_STAND = ("blocked", "readdressed")
# A schedule catches up on runs that were lost. It does not comment on years of old issues.
_CATCH_UP = timedelta(days=7)
# The labels that an issue is opened with are recorded a moment after it.
_OPENED_WITH = timedelta(seconds=10)
_LOOK_AGAIN = timedelta(seconds=20)
# Until then, an event's own run may still be waiting for a runner.
_LOST_AFTER = timedelta(minutes=30)
# A closing's record is final, so for this long it waits for a fix that the forge fails on.
_DOUBT_LASTS = timedelta(days=1)


class Reaction(NamedTuple):
    """For one thread."""

    thread: ThreadDetail
    #: What someone did, which is announced whatever becomes of the change.
    news: Happening | None = None
    change: Change | None = None
    #: Where the change sets a status, the login that caused it, or else an empty text. The new
    #: status is announced in place of the news if this run is the one to write it.
    caused_by: str | None = None
    #: Why its linked pull requests do not resolve it.
    obstacle: str = ""
    #: Events whose own runs have not come, and whose labels the change writes.
    missed: Sequence[Happening] = ()


def reactions_to(
    trigger: Trigger, mirror: Mirror, reconciler: Reconciler, *, patient: bool
) -> list[Reaction]:
    """If `patient`, it waits for the comment that may follow a label, and claim its news."""
    if trigger.action == "merged":
        return [_resolving(fix, trigger.actor) for fix in reconciler.fixes_by(trigger.ref)]
    repo, looks_left = trigger.ref.repo, WINDOW // _LOOK_AGAIN if patient else 0
    while True:
        view = mirror.look([trigger.ref], [repo])
        if repo.lower() not in view.snapshot.repos:
            hint = "Give the workflow `issues: write`, or check its token."
            raise NotFound(f"{view.snapshot.login} cannot read {repo}.", hint)
        reactions = [
            _on_issue(trigger, each, mirror.identity, reconciler) for each in view.threads.values()
        ]
        if not (looks_left and any(map(_may_be_claimed, reactions))):
            return reactions
        clock.sleep(_LOOK_AGAIN.total_seconds())
        looks_left -= 1


def _on_issue(
    trigger: Trigger, thread: ThreadDetail, identity: Identity, reconciler: Reconciler
) -> Reaction:
    if _announces_sending(trigger, thread):
        return Reaction(thread, history_of(thread)[0], repairs.routing(thread, identity))
    match trigger.action:
        case "labeled":
            return Reaction(thread, _news_of_label(trigger, thread))
        case "assigned":
            assigned = (e for e in reversed(history_of(thread)[1:]) if e.terms)
            news = next(assigned, None)
            return Reaction(thread, news if news and not news.reply else None)
        case "created":
            return _on_comment(trigger, thread, reconciler)
        case "reopened" if thread.active:
            return _by_hand(thread, trigger.actor)
        case "closed" if not thread.active:
            if repairs.is_unrecorded(thread) and (fix := reconciler.fixes([thread])[0]).pulls:
                return _resolving(fix, trigger.actor)
            return _by_hand(thread, trigger.actor)
    return Reaction(thread)


def _on_comment(trigger: Trigger, thread: ThreadDetail, reconciler: Reconciler) -> Reaction:
    if not (said := _comment_in(trigger, thread)) or not said.reply:
        return Reaction(thread)
    if said.reply.unlabelled:
        label = _labelling(said, thread)
        is_told = label and label.created_at - said.at > _LOST_AFTER
        return _catching_up(thread, None if is_told or label_speaks(said, thread) else said)
    told = said if _comment_speaks(said) else _restated(said, thread)
    if explanation := repairs.explanation(thread, said.reply):
        return Reaction(thread, told, explanation)
    linked = {link.pull for link in thread.links}
    if not any(link.pull in linked for link in links_in(said.reply.words, thread.repo)):
        return Reaction(thread, told)
    resolved_at = thread.resolved_at if thread.status == "resolved" else None
    if resolved_at and said.at <= resolved_at:
        # A run that is late, or repeated: the resolution has told of this fix.
        told = None
    # "Close with comment" starts two runs at once, and only the closing's may resolve it.
    fix = reconciler.fixes([thread])[0] if thread.active else Fix(thread)
    reaction = _resolving(fix, trigger.actor)
    return reaction._replace(news=told, change=reaction.change or repairs.linking(thread))


def overdue_records(
    given: Iterable[ThreadDetail], identity: Identity, reconciler: Reconciler, *, sweep: bool
) -> list[Reaction]:
    """What no event's run has written. Only a `sweep` looks for fixes of active threads."""
    threads = [t for t in given if t.caught_up or _is_recent(t.resolved_at or t.as_of, t)]
    asked = [thread for thread in threads if sweep or not thread.active]
    fixes = {fix.thread.ref: fix for fix in reconciler.sweep(asked)}
    return [_repair(fixes.get(thread.ref, Fix(thread)), identity) for thread in threads]


def _repair(fix: Fix, identity: Identity) -> Reaction:
    thread = fix.thread
    if fix.resolves:
        return _resolving(fix, "")
    if repairs.catch_up(thread):
        return _catching_up(thread)
    if repairs.is_unrecorded(thread):
        ended = thread.resolved_at if fix.in_doubt and not thread.active else None
        waits = ended and thread.as_of - ended < _DOUBT_LASTS
        return Reaction(thread) if waits else _by_hand(thread, "")
    # A new thread from the form lacks its labels, or a command in vain its answer.
    routing = thread.age < _CATCH_UP and repairs.routing(thread, identity)
    if routing and routing.steps and thread.issue:
        sent = evolve(history_of(thread)[0], at=sent_at(thread.issue))
        return Reaction(thread, change=routing, missed=[sent] * lacks_label(sent, thread))
    recent = (reply for reply in thread.conversation if _is_recent(reply.created_at, thread))
    explanation = next(filter(None, (repairs.explanation(thread, each) for each in recent)), None)
    return Reaction(thread, change=explanation, obstacle=fix.obstacle)


def _is_recent(at: datetime, thread: ThreadDetail) -> bool:
    return thread.as_of - at < _CATCH_UP


def _may_be_claimed(reaction: Reaction) -> bool:
    news = reaction.news
    alone = news and news.effect and not news.reply and news.kind != "sent"
    return bool(news and alone and reaction.thread.as_of - news.at < WINDOW)


def lacks_label(said: Happening, thread: ThreadDetail) -> bool:
    """Whether it is still only a comment or a form, and its label is yet to come."""
    label, labels = _label_of(said), repairs.labels_of(thread)
    if said.kind == "sent":
        is_due = thread.status == "open" and thread.deliverable and not thread.outside
        return is_due and not family_of(labels, "to")
    if not (said.reply and said.reply.unlabelled) or has_label(labels, label):
        return False
    is_to_come = thread.caught_up and has_label(thread.caught_up.labels, label)
    # "Close with comment" leaves a command that the closing bears out, and no label.
    return bool(is_to_come) or said.id == _last_status(thread).id


def is_lost(said: Happening, thread: ThreadDetail) -> bool:
    """Whether the run that it started has had its time."""
    return thread.as_of - said.at > _LOST_AFTER


def _last_status(thread: ThreadDetail) -> Happening:
    return next(each for each in reversed(history_of(thread)) if "status" in each.effect)


def _catching_up(thread: ThreadDetail, own: Happening | None = None) -> Reaction:
    """Label what comments alone have done. `own` is the one that this run was started to tell."""
    # Of several that lead to one label, only the last still stands.
    waiting = {_label_of(e): e for e in history_of(thread)[1:] if lacks_label(e, thread)}.values()
    change = repairs.catch_up(thread)
    if waiting and not change and repairs.is_unrecorded(thread):
        change = repairs.by_hand(thread)
    missed = [each for each in waiting if each != own and _is_recent(each.at, thread)]
    return Reaction(thread, own, change, missed=missed)


def _announces_sending(trigger: Trigger, thread: ThreadDetail) -> bool:
    if not (issue := thread.issue):
        return False
    if issue.labelled_at.get(MELANGE, issue.created_at) - issue.created_at <= _OPENED_WITH:
        return trigger.action == "opened"
    # A client that adds its own send's labels late looks like any send to the notify workflow,
    # which then starts a job for `to:` alone.
    times, to = issue.labelled_at, f"to:{thread.to}"
    by_its_client = (
        split_marker(issue.body)[1]
        and same_login(trigger.actor, issue.author.login)
        and times[MELANGE] <= times.get(to, issue.created_at)
        and thread.happenings[0].effect["to"] == thread.to
    )
    return trigger.label == (to if by_its_client else MELANGE)


def _resolving(fix: Fix, actor: str) -> Reaction:
    if not fix.resolves:
        return Reaction(fix.thread, obstacle=fix.obstacle)
    return Reaction(fix.thread, None, repairs.resolution(fix, signed=True), actor)


def _by_hand(thread: ThreadDetail, actor: str) -> Reaction:
    """For a thread that was closed or reopened, and not by a pull request."""
    if repairs.is_unrecorded(thread) and not lacks_label(_last_status(thread), thread):
        return Reaction(thread, None, repairs.by_hand(thread), actor)
    reaction = _catching_up(thread)
    return reaction._replace(change=reaction.change or repairs.tidying(thread))


def _news_of_label(trigger: Trigger, thread: ThreadDetail) -> Happening | None:
    latest = reversed(history_of(thread)[1:])
    news = next((each for each in latest if _label_of(each) == trigger.label), None)
    if not news or is_recorded(news):
        return None
    if news.reply and news.reply.unlabelled:
        return news if label_speaks(news, thread) else None
    stands = thread.blocked if news.kind == "blocked" else news.effect.get("to") == thread.to
    speaks = news.kind in _TOLD_BY_LABEL or (news.kind in _TOLD_WHILE_THEY_STAND and stands)
    speaks |= news.kind == "amended" and not news.reply
    return evolve(news, actor=news.actor or trigger.actor) if speaks else None


def label_speaks(said: Happening, thread: ThreadDetail) -> bool:
    """Whether it acted by a comment alone, and the label that caught up started a run to tell it.

    Its own run may have been lost. Only a workflow's own token starts none.
    """
    by = added.actor if (added := _labelling(said, thread)) else None
    alone = said.reply and said.reply.unlabelled and _label_of(said) != "status:open"
    return bool(alone and by and by.login.removesuffix("[bot]") != "github-actions")


def _labelling(said: Happening, thread: ThreadDetail) -> Activity | None:
    label, steps = _label_of(said), thread.issue.activities if thread.issue else ()
    added = (a for a in steps if a.kind == "labelled" and a.label.lower() == label)
    return next((each for each in added if each.created_at >= said.at), None)


def _label_of(happening: Happening) -> str:
    """The label that comes with an event; empty if none does."""
    if happening.kind == "blocked":
        return BLOCKED
    family = next((name for name in ("to", "impact", "status") if name in happening.effect), None)
    return f"{family}:{happening.effect[family]}" if family else ""


def _comment_in(trigger: Trigger, thread: ThreadDetail) -> Happening | None:
    """The event's comment as the forge holds it now: it may have been edited, or deleted."""
    text = split_marker(trigger.comment)[0]
    likeness = {
        each: (reply.text == text, reply.created_at == trigger.at)
        for each in reversed(history_of(thread))
        # A payload that was made by hand may name nobody.
        if (reply := each.reply) and (not trigger.actor or same_login(each.actor, trigger.actor))
    }
    alike = (each for each in likeness if any(likeness[each]))
    return max(alike, key=likeness.__getitem__, default=None)


def _comment_speaks(said: Happening) -> bool:
    by_label = said.kind in (*_TOLD_BY_LABEL, *_TOLD_WHILE_THEY_STAND)
    return bool(said.side) and is_news(said) and not is_recorded(said) and not by_label


def _restated(said: Happening, thread: ThreadDetail) -> Happening | None:
    """The news in an action that found its status set already, so that no label speaks for it.

    Accepted work is tracked later, and a duplicate is declined anew.
    """
    reply = said.reply
    if not (reply and said.side == "receiver" and reply.action in ("accept", "decline")):
        return None
    earlier = takewhile(lambda each: each.id != said.id, history_of(thread))
    if [each.effect["status"] for each in earlier if "status" in each.effect][-1] != said.kind:
        return None
    if said.kind == "declined":
        return said
    if said.terms:
        return evolve(said, kind="amended")
    return None if reply.bookkeeping else evolve(said, kind="commented")

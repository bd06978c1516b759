"""What one Actions event calls for. It reads the forge, and writes nothing.

One action fires many events: a send fires `opened` and a `labeled` for each label, and an accept
fires `labeled` and a comment. Just one of them announces the action's entry in the history.
A label speaks for whatever sets one, since people set them by hand too. A comment speaks for the
rest, and for a label that is silent: one from the thread's first seconds, or one that catches up.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import takewhile
from typing import NamedTuple

from attrs import evolve

from ..errors import NotFound
from ..plans.plan import Change
from ..protocol import Activity, Happening, ThreadDetail, history_of, links_in
from ..protocol.history import (
    STATUS_EVENTS,
    came_with_it,
    is_news,
    is_recorded,
    label_of,
    label_times,
    labels_of,
    was_labelled_later,
)
from ..protocol.issue import same_login
from ..protocol.labels import BLOCKED, MELANGE, has_label
from ..protocol.marker import split_marker
from ..store.mirror import Mirror
from . import repairs
from .fixes import Fix
from .reconcile import Reconciler
from .triggers import OnIssue, OnMerge, OnSchedule, Trigger

# A schedule catches up on runs that were lost. It does not comment on years of old issues.
_CATCH_UP = timedelta(days=7)
# Until then, a comment's own run may still be waiting for a runner.
_LOST_AFTER = timedelta(minutes=30)


class Response(NamedTuple):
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
    #: Actions whose own runs were lost. They are announced if this run writes their labels.
    missed: Sequence[Happening] = ()


class Responder:
    def __init__(self, mirror: Mirror, reconciler: Reconciler) -> None:
        self._mirror = mirror
        self._reconciler = reconciler

    def to(self, trigger: Trigger) -> list[Response]:
        match trigger:
            case OnSchedule():
                return list(self._on_schedule())
            case OnMerge():
                fixes = self._reconciler.fixes_by(trigger.ref).values()
                return [_resolving(fix, trigger.actor) for fix in fixes]
        repo = trigger.ref.repo
        view = self._mirror.look([trigger.ref], [repo])
        if repo.lower() not in view.snapshot.repos:
            hint = "Give the workflow `issues: write`, or check its token."
            raise NotFound(f"{view.snapshot.login} cannot read {repo}.", hint)
        return [self._on_issue(trigger, thread) for thread in view.threads.values()]

    def _on_issue(self, trigger: OnIssue, thread: ThreadDetail) -> Response:
        if _announces_sending(trigger, thread):
            routing = repairs.routing(thread, self._mirror.identity)
            return Response(thread, history_of(thread)[0], routing)
        match trigger.action:
            case "labeled":
                news = _news_of_label(trigger, thread)
                return Response(thread, None if not news or self._alone(news, thread) else news)
            case "created":
                return self._on_comment(trigger, thread)
            case "reopened" if thread.active:
                return _by_hand(thread, trigger.actor)
            case "closed" if not thread.active:
                if repairs.is_unrecorded(thread) and (fix := self._fix(thread)).pulls:
                    return _resolving(fix, trigger.actor)
                return _by_hand(thread, trigger.actor)
        return Response(thread)

    def _on_comment(self, trigger: OnIssue, thread: ThreadDetail) -> Response:
        if not (said := _comment_in(trigger, thread)) or not said.reply:
            return Response(thread)
        if alone := self._alone(said, thread):
            return Response(thread, alone, repairs.catch_up(thread))
        told = said if _comment_speaks(said, thread) else _restated(said, thread)
        if explanation := repairs.explanation(thread, said.reply):
            return Response(thread, told, explanation)
        linked = {link.pull for link in thread.links}
        if not any(link.pull in linked for link in links_in(said.reply.words, thread.repo)):
            return Response(thread, told)
        resolved_at = thread.resolved_at if thread.status == "resolved" else None
        if resolved_at and said.at <= resolved_at:
            # A run that is late, or repeated: the resolution has told of this fix.
            told = None
        # "Close with comment" starts two runs at once, and only the closing's may resolve it.
        response = _resolving(self._fix(thread) if thread.active else Fix(thread), trigger.actor)
        return response._replace(news=told, change=response.change or repairs.linking(thread))

    def _alone(self, said: Happening, thread: ThreadDetail) -> Happening | None:
        """The entry, if it is an action that came without its label."""
        if not (reply := said.reply) or reply.unlabelled:
            return said if reply else None
        # Forges count in seconds, so within one, only its author's role shows which came first.
        tied = label_times(thread).get(label_of(said.kind, said.effect)) == reply.created_at
        if tied and not is_recorded(said) and self._mirror.only_reads(thread.repo, said.actor):
            return evolve(said, reply=evolve(reply, unlabelled=True))
        return None

    def _on_schedule(self) -> Iterator[Response]:
        """Only this repository's threads: every other runs its own schedule, maybe right now."""
        threads = [
            thread
            for thread in self._reconciler.listed()
            if self._mirror.identity.construct_in(thread.repo) == self._mirror.identity.name
            if thread.caught_up
            or not thread.resolved_at
            or thread.as_of - thread.resolved_at < _CATCH_UP
        ]
        fixes = self._reconciler.fixes_and_tracking(threads)
        for thread in threads:
            fix = fixes.get(thread.ref, Fix(thread))
            if not fix.resolves and (labels := repairs.catch_up(thread)):
                yield Response(thread, change=labels, missed=_missed(thread))
            elif fix.pulls or thread.active:
                yield _resolving(fix, "")
            elif repairs.is_unrecorded(thread):
                yield _by_hand(thread, "")

    def _fix(self, thread: ThreadDetail) -> Fix:
        return self._reconciler.fixes([thread]).get(thread.ref, Fix(thread))


def lacks_label(said: Happening, thread: ThreadDetail) -> bool:
    """Whether it is an action that is still only a comment, and whose label is yet to come."""
    label = label_of(said.kind, said.effect)
    if not (thread.caught_up and said.reply and said.reply.unlabelled):
        return False
    return has_label(thread.caught_up.labels, label) and not has_label(labels_of(thread), label)


def _missed(thread: ThreadDetail) -> list[Happening]:
    """Of several that lead to one label, only the last still stands."""
    waiting = (each for each in history_of(thread) if lacks_label(each, thread))
    last = {label_of(each.kind, each.effect): each for each in waiting}.values()
    return [each for each in last if _LOST_AFTER < thread.as_of - each.at < _CATCH_UP]


def _announces_sending(trigger: OnIssue, thread: ThreadDetail) -> bool:
    if not (thread.issue and was_labelled_later(thread)):
        return trigger.action == "opened"
    # A client that adds its own send's labels late looks like any send to the notify workflow,
    # which then starts a job for `to:` alone.
    times, to = label_times(thread), f"to:{thread.to}"
    by_its_client = (
        split_marker(thread.issue.body)[1]
        and same_login(trigger.actor, thread.issue.author.login)
        and to in times
        and times[MELANGE] <= times[to]
        and came_with_it(to, thread)
    )
    return trigger.label == (to if by_its_client else MELANGE)


def _resolving(fix: Fix, actor: str) -> Response:
    if not fix.resolves:
        return Response(fix.thread, obstacle=fix.obstacle if fix.thread.active else "")
    return Response(fix.thread, None, repairs.resolution(fix, signed=True), actor)


def _by_hand(thread: ThreadDetail, actor: str) -> Response:
    """For a thread that was closed or reopened, and not by a pull request."""
    if not repairs.is_unrecorded(thread):
        return Response(thread, change=repairs.catch_up(thread) or repairs.tidying(thread))
    return Response(thread, None, repairs.by_hand(thread), actor)


def _news_of_label(trigger: OnIssue, thread: ThreadDetail) -> Happening | None:
    label, times = trigger.label, label_times(thread)
    # A forge that keeps no history of labels cannot deny one that has gone again.
    if times and not has_label((*labels_of(thread), *times), label):
        return None
    news, is_early = _last_with(label, thread), came_with_it(label, thread)
    if not news and thread.issue:
        # The forge's history may be cut short, so the payload's time counts too.
        at = trigger.at or times.get(label, thread.updated_at)
        timeline = (*thread.issue.timeline, Activity("labelled", None, at, label))
        thread = evolve(thread, issue=evolve(thread.issue, timeline=timeline))
        news, is_early = _last_with(label, thread), came_with_it(label, thread)
    if not news or is_recorded(news):
        return None
    # A block or an addressee is news only while it stands.
    stands = thread.blocked if label == BLOCKED else label == f"to:{thread.to}"
    speaks = news.kind in STATUS_EVENTS or (stands and not (is_early and news.reply))
    return evolve(news, actor=news.actor or trigger.actor) if speaks else None


def _last_with(label: str, thread: ThreadDetail) -> Happening | None:
    latest = reversed(history_of(thread))
    return next((each for each in latest if label_of(each.kind, each.effect) == label), None)


def _comment_in(trigger: OnIssue, thread: ThreadDetail) -> Happening | None:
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


def _comment_speaks(said: Happening, thread: ThreadDetail) -> bool:
    if not said.side or not is_news(said) or is_recorded(said) or said.kind in STATUS_EVENTS:
        return False
    label = {"blocked": BLOCKED, "readdressed": f"to:{thread.to}"}.get(said.kind)
    return not label or came_with_it(label, thread)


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
    return None if reply.bookkeeping else evolve(said, kind="commented")

"""What one Actions event calls for. It reads the forge, and writes nothing."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import timedelta
from typing import NamedTuple

from ..errors import NotFound
from ..plans.plan import Change
from ..protocol import EventKind, Identity, ThreadDetail, links_in
from ..store.sync import Mirror
from . import news, recording
from .fixes import Fix
from .news import News
from .reconciling import Reconciler
from .triggers import OnIssue, OnMerge, OnSchedule, Trigger

# A schedule catches up on runs that were lost. It does not comment on years of old issues.
_CATCH_UP = timedelta(days=7)


class Response(NamedTuple):
    """For one thread."""

    thread: ThreadDetail
    #: What someone did, which is announced whatever becomes of the change.
    news: News | None = None
    change: Change | None = None
    #: Announced in its place if this run is the one to write the change.
    once_written: News | None = None
    #: Why its linked pull requests do not resolve it.
    obstacle: str = ""


class Responder:
    def __init__(self, identity: Identity, mirror: Mirror, reconciler: Reconciler) -> None:
        self._identity = identity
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
        if news.is_birth(trigger, thread):
            author = thread.issue.author.login if thread.issue else trigger.actor
            sent = News("sent", author, thread.experience, "sender")
            return Response(thread, sent, recording.routing(thread, self._identity))
        match trigger.action:
            case "labeled":
                return Response(thread, news.of_label(trigger, thread, self._identity))
            case "created":
                return self._on_comment(trigger, thread)
            case "reopened" if thread.active:
                return _by_hand(thread, trigger.actor)
            case "closed" if not thread.active:
                if recording.is_unrecorded(thread) and (fix := self._fix(thread)).pulls:
                    return _resolving(fix, trigger.actor)
                return _by_hand(thread, trigger.actor)
        return Response(thread)

    def _on_comment(self, trigger: OnIssue, thread: ThreadDetail) -> Response:
        if not (said := news.comment_in(trigger, thread)):
            return Response(thread)
        told = news.of_comment(said, thread)
        linked = {link.pull for link in thread.links}
        if not any(link.pull in linked for link in links_in(said.reply.text, thread.repo)):
            return Response(thread, told)
        resolved_at = thread.resolved_at if thread.status == "resolved" else None
        if resolved_at and said.reply.created_at <= resolved_at:
            # A run that is late, or repeated: the resolution has told of this fix.
            told = None
        # "Close with comment" starts two runs at once, and only the closing's may resolve it.
        response = _resolving(self._fix(thread) if thread.active else Fix(thread), trigger.actor)
        return response._replace(news=told, change=response.change or recording.linking(thread))

    def _on_schedule(self) -> Iterator[Response]:
        """Only this repository's threads: every other runs its own schedule, maybe right now."""
        threads = [
            thread
            for thread in self._reconciler.listed()
            if self._identity.construct_in(thread.repo) == self._identity.name
            if not thread.resolved_at or thread.as_of - thread.resolved_at < _CATCH_UP
        ]
        fixes = self._reconciler.fixes(threads)
        for thread in threads:
            fix = fixes.get(thread.ref, Fix(thread))
            if fix.pulls or thread.active:
                yield _resolving(fix, "")
            elif recording.is_unrecorded(thread):
                yield _by_hand(thread, "")

    def _fix(self, thread: ThreadDetail) -> Fix:
        return self._reconciler.fixes([thread]).get(thread.ref, Fix(thread))


def _resolving(fix: Fix, actor: str) -> Response:
    if not fix.pulls:
        return Response(fix.thread, obstacle=fix.obstacle if fix.thread.active else "")
    resolved = News("resolved", actor, recording.resolved_via(fix.pulls))
    return Response(fix.thread, None, recording.resolution(fix, signed=True), resolved)


def _by_hand(thread: ThreadDetail, actor: str) -> Response:
    """For a thread that was closed or reopened, and not by a pull request."""
    if not recording.is_unrecorded(thread):
        return Response(thread, change=recording.tidying(thread))
    kind: EventKind = "declined" if thread.status == "declined" else "resolved"
    told = News("reopened" if thread.active else kind, actor)
    return Response(thread, None, recording.by_hand(thread), told)

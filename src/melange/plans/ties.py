"""Checks the original, fix or issue that a move names, and words what `--track` opens."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import timedelta
from functools import cached_property
from itertools import islice

from attrs import evolve

from ..errors import MelangeError, NotFound, Refused
from ..protocol import TEXT_FIELDS, Issue, Move, Ref, ThreadDetail, credential_in, harmless
from ..protocol.audience import exposure
from ..protocol.labels import MELANGE, has_label
from ..protocol.markdown import fenced
from ..protocol.marker import MARKER_ROOM, split_marker
from ..protocol.refs import same_login
from ..protocol.text import mentions, qualified
from ..steps import CreateIssue
from ..store.mirror import Mirror, View
from ..transport import Role, Snapshot, Transport
from .change import Verdict
from .preconditions import absence
from .rights import TO_PUBLISH

# How far back to look for a tracking issue that was opened, but never linked.
_LOOKS_BACK = timedelta(days=7)
_MOST_SEARCHED = 100


def with_original(move: Move, view: View, mirror: Mirror) -> Move:
    """The move, with the end of the chain in place of an original that is itself a copy."""
    if not move.of:
        return move
    if not (named := view.threads.get(move.of)):
        raise NotFound(f"{move.of}: {absence(move.of, view.snapshot).reason}.")
    if not (original := mirror.original_of(named)):
        raise Refused(f"{named.ref} is a duplicate of {named.duplicate_of}, which cannot be read.")
    name = f"{named.ref} is a duplicate of {original.ref}, which" if named.original else named.id
    if not original.active:
        raise Refused(f"{name} is {original.status}.", "An original must be open or accepted.")
    if original.archived:
        raise Refused(f"{name} is in an archived repository.", "Nobody can answer it there.")
    if not original.received:
        hint = "Forward the thread there instead."
        raise Refused(f"{name} is addressed to {original.to or 'nobody'}.", hint)
    return evolve(move, of=original.ref)


def check_fix(pull: Ref, transport: Transport, snapshot: Snapshot) -> Verdict | str | None:
    """A refusal if the forge says that this is no pull request, or else a warning if need be."""
    unchecked = f"{pull} cannot be checked: it may be unmerged, or no pull request"
    if not (forge := transport.pull_requests) or pull.repo.lower() not in snapshot.repos:
        return unchecked
    try:
        if not (found := forge.pulls([pull]).get(pull)):
            # A token that may not read pull requests finds none either, but fails on a listing.
            next(forge.open_pulls(pull.repo), None)
            return Verdict("refused", f"{pull} is no pull request")
    except MelangeError:
        return unchecked
    if found.state != "merged":
        return f"{pull} {'is not merged yet' if found.state == 'open' else 'was closed unmerged'}"
    return None if found.into_default else f"{pull} was not merged into the default branch"


class Tracking:
    """For one plan."""

    def __init__(
        self, move: Move, view: View, mirror: Mirror, transport: Transport, *, publish: bool
    ) -> None:
        self.publish = publish
        self._move = move
        self._view = view
        self._identity = mirror.identity
        self._transport = transport
        self._repo = self._identity.repo
        if move.tracked_in:
            self._check_named(move.tracked_in)

    def move_for(self, thread: ThreadDetail) -> Move:
        """The move, naming the issue that an unfinished plan opened for this thread, if one did."""
        if self._move.track and (not thread.tracked_in or thread.tie == "unreadable"):
            for issue in self._opened_lately:
                if issue.body.startswith(_opening(thread)):
                    return evolve(self._move, track=False, tracked_in=issue.ref)
        return self._move

    def refusal(self, thread: ThreadDetail) -> Verdict | None:
        """Why readers would not take the link for the receiver's, if they would not."""
        login, name = self._view.snapshot.login, self._identity.name
        repo = self._view.snapshot.repos.get(thread.repo.lower())
        only_reads = repo and repo.role is not None and repo.role < Role.TRIAGE
        if not only_reads or self._identity.construct(name).has_operator(login):
            return None
        cure = f"Add them to melange.constructs.{name}.operators"
        return Verdict("refused", f"{login} only reads {thread.repo}, and is no operator. {cure}")

    def copies(self, thread: ThreadDetail) -> bool:
        """Whether the issue that it opens holds the thread's words, and not only a link."""
        return self.publish or not self._exposure(thread)

    def issue_for(self, thread: ThreadDetail) -> CreateIssue:
        body = opening = f"{_opening(thread)}from `{thread.from_name}`."
        if not self.copies(thread):
            return CreateIssue(self._repo, thread.id, opening, ())
        for name in (*TEXT_FIELDS, "extra"):
            if text := qualified(harmless(getattr(thread, name)), thread.repo):
                # The people whom it names have been pinged once already.
                heading = "Other text" if name == "extra" else name.capitalize()
                body += f"\n\n### {heading}\n\n{fenced(text) if mentions(text) else text}"
        limits = self._transport.limits
        if len(body) + MARKER_ROOM > limits.body or credential_in(body):
            body = opening
        title = qualified(harmless(thread.title), thread.repo)
        fits = 0 < limits.title_length(title) <= limits.title
        return CreateIssue(self._repo, title if fits else thread.id, body, ())

    def warnings(self, thread: ThreadDetail, move: Move) -> Iterator[str]:
        if move.tracked_in != self._move.tracked_in:
            yield f"{move.tracked_in} was opened for it earlier, so no second issue is"
        elif move.tracked_in and self._view.snapshot.issues[move.tracked_in].closed_at:
            yield f"{move.tracked_in} is closed already"
        elif move.track and not self.copies(thread):
            yield f"{self._exposure(thread)}, so the new issue holds only a link. {TO_PUBLISH}"

    def _exposure(self, thread: ThreadDetail) -> str | None:
        return exposure(thread.repo, self._repo, self._view.snapshot.repos)

    def _check_named(self, ref: Ref) -> None:
        snapshot = self._view.snapshot
        if ref in snapshot.pulls:
            hint = "Name an issue. `resolve --pr` names a fix."
            raise Refused(f"{ref} is a pull request.", hint)
        if not (issue := snapshot.issues.get(ref)):
            raise NotFound(f"{ref}: {absence(ref, snapshot).reason}.")
        if has_label(issue.labels, MELANGE):
            hint = "Name an ordinary issue. `duplicate` joins two threads."
            raise Refused(f"{ref} is a thread.", hint)

    @cached_property
    def _opened_lately(self) -> list[Issue]:
        snapshot, threads = self._view.snapshot, self._view.threads.values()
        repo = snapshot.repos.get(self._repo.lower())
        if not (repo and repo.takes_issues):
            return []
        since = max(snapshot.at - _LOOKS_BACK, min(thread.created_at for thread in threads))
        return [
            issue
            for issue in islice(self._transport.newest(self._repo, since), _MOST_SEARCHED)
            if (marker := split_marker(issue.body)[1]) and marker.ties and not issue.closed_at
            if marker.construct == self._identity.name
            if issue.author.member or same_login(issue.author.login, snapshot.login)
        ]


def _opening(thread: ThreadDetail) -> str:
    return f"Tracks {thread.ref}, "

"""What a thread's place means for it: under another owner, or in an archive."""

from __future__ import annotations

from collections.abc import Container
from typing import NamedTuple

from attrs import evolve

from .detail import ThreadDetail
from .identity import Identity
from .labels import family_of
from .places import constructs_in, doubt_of_sender, reads_all_of


def counts(
    thread: ThreadDetail, identity: Identity, readers: Container[tuple[str, str]] = ()
) -> bool:
    """Outside the organisation and our own repositories, only a named construct's threads to us.

    `readers` holds each `(repository, login)`, lower-cased, that is known to lack triage rights.
    """
    if reads_all_of(identity, thread.repo):
        return True
    senders, issue = [thread.sender], thread.issue
    if issue and thread.outside and (thread.repo.lower(), thread.from_.lower()) not in readers:
        # A forge hides another owner's members. So the label, which takes rights, gets the
        # thread shown, though still with the warning about its author.
        senders += family_of(issue.labels, "from").values()
    named = constructs_in(identity, thread.repo)
    return thread.to == identity.name and any(sender in named for sender in senders)


class Origin(NamedTuple):
    """Which construct files a thread, where, and by whose login."""

    sender: str
    repo: str
    login: str


def why_unheard(origin: Origin, receiver: Identity) -> str | None:
    """Why such a thread would not count in the receiver's inbox, if it would not."""
    if reads_all_of(receiver, origin.repo):
        return None
    if origin.sender not in constructs_in(receiver, origin.repo):
        return f"its inbox looks in {receiver.org}"
    if doubt_of_sender(receiver, *origin):
        return f"it does not list {origin.login} among the operators of {origin.sender}"
    return None


def in_archive(thread: ThreadDetail) -> ThreadDetail:
    """Nobody can answer it there, so it blocks nobody and is never overdue."""
    note = ("its repository is archived, so it cannot be answered",) if thread.active else ()
    warnings = (*thread.warnings, *note)
    unblocked = evolve(thread, blocked_at=None, carried_block_at=None)
    return evolve(unblocked, archived=True, due_at=None, deadline_at=None, warnings=warnings)

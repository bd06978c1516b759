"""What a thread's place means for it: under another owner, or in an archive."""

from __future__ import annotations

from collections.abc import Container

from attrs import evolve

from .identity import Identity
from .labels import family_of
from .thread import ThreadDetail


def counts(
    thread: ThreadDetail, identity: Identity, readers: Container[tuple[str, str]] = ()
) -> bool:
    """Outside the organisation and our own repositories, only a named construct's threads to us.

    `readers` holds each `(repository, login)`, lower-cased, that is known to lack triage rights.
    """
    if identity.reads_all_of(thread.repo):
        return True
    senders, issue = [thread.sender], thread.issue
    if issue and thread.outside and (thread.repo.lower(), thread.from_.lower()) not in readers:
        # A forge hides another owner's members. So the label, which takes rights, gets the
        # thread shown, though still with the warning about its author.
        senders += family_of(issue.labels, "from").values()
    named = identity.constructs_in(thread.repo)
    return thread.to == identity.name and any(sender in named for sender in senders)


def in_archive(thread: ThreadDetail) -> ThreadDetail:
    """Nobody can answer it there, so it blocks nobody and is never overdue."""
    note = ("its repository is archived, so it cannot be answered",) if thread.active else ()
    warnings = (*thread.warnings, *note)
    return evolve(thread, archived=True, blocked_at=None, due_at=None, warnings=warnings)

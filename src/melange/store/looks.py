"""What a look at the forge shows: present names, threads, and what is no thread any more."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ..protocol import Issue, Ref, ThreadDetail
from ..protocol.draft import read_title
from ..protocol.labels import MELANGE, has_label
from ..transport import Snapshot


def names_in(snapshot: Snapshot) -> dict[str, str]:
    return {asked: repo.name for asked, repo in snapshot.repos.items()}


def sort_out(snapshot: Snapshot, refs: Iterable[Ref]) -> tuple[dict[Ref, Issue], list[Ref]]:
    """The threads that a look found, and the references that it shows to be no thread."""
    found = {r: i for r, i in snapshot.issues.items() if has_label(i.labels, MELANGE)}
    gone = [
        ref
        for ref in refs
        if not snapshot.why_unread(ref)
        and (ref not in found or found[ref].ref != ref)
        and not lost_label(snapshot, ref)
    ]
    return found, gone


def lost_label(snapshot: Snapshot, ref: Ref) -> bool:
    """Whether the issue is there, and its label was renamed or deleted, and not taken off it."""
    issue = snapshot.issues.get(ref)
    if not issue or issue.ref != ref or has_label(issue.labels, MELANGE):
        return False
    # In a repository that was made again, this is some other issue.
    is_titled = read_title(issue.title) != issue.title
    if not has_the_label(snapshot, ref):
        return is_titled or bool(issue.labels)
    # The next send makes a new label of that name, which this issue's history never mentions.
    never_had_it = bool(issue.labelled_at) and MELANGE not in issue.labelled_at
    return is_titled and never_had_it and not issue.closed_at


def has_the_label(snapshot: Snapshot, ref: Ref) -> bool:
    return has_label(snapshot.repos[ref.repo.lower()].labels, MELANGE)


def relatives(thread: ThreadDetail) -> Iterator[Ref]:
    """Its original, and whatever may be a duplicate of it."""
    yield from filter(None, [thread.continues_in])
    yield from thread.issue.mentioned_by if thread.issue else ()

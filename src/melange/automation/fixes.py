"""Whether pull requests or a tracking issue have resolved a thread. Pure rules."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from typing import NamedTuple

from ..protocol import HUMAN, Identity, Link, Ref, ThreadDetail, links_in
from ..protocol.identity import CONSTRUCT_NAME
from ..protocol.labels import ACTIVE, has_label
from ..protocol.lifecycle import catching_up
from ..protocol.places import ref_now
from ..protocol.pull import Pull
from ..protocol.thread import WINDOW
from ..protocol.ties import tied_at, tracking_tie
from ..transport import Snapshot

_MERGE_CLOSES_WITHIN = timedelta(minutes=2)
# A forge closes what a merge closes, so missing an older merge costs a label and never a status.
_MERGES_COUNT_FOR = timedelta(days=30)


class Fix(NamedTuple):
    """The merged pull requests that resolve a thread; or why it is still active, if known."""

    thread: ThreadDetail
    pulls: tuple[Ref, ...] = ()
    obstacle: str = ""
    #: Its tracking issue, where that has closed as completed.
    done_in: Ref | None = None
    #: Whether the forge failed on something that may be its fix.
    in_doubt: bool = False

    @property
    def resolves(self) -> bool:
        return bool(self.pulls or self.done_in)


def with_tracking(fix: Fix, seen: Snapshot) -> Fix:
    """`seen` is a look at the tracking issue, if the thread is accepted and has one."""
    if fix.pulls or not (fix.thread.status == "accepted" and (tracking := fix.thread.tracking)):
        return fix
    issue = seen.issues.get(tracking)
    tie = tracking_tie(issue if issue and issue.created_at <= tied_at(fix.thread) else None)
    if tie == "ended":
        return Fix(fix.thread, done_in=tracking)
    obstacles = {
        "dropped": f"its tracking issue {tracking} was closed as not planned",
        "unreadable": f"the token of {seen.login} cannot read its tracking issue {tracking}",
    }
    return fix._replace(obstacle=obstacles.get(tie, fix.obstacle))


def is_resolvable(thread: ThreadDetail) -> bool:
    """Whether it is unfinished, or resolved with that not fully written down."""
    issue = thread.issue
    if thread.active or thread.status != "resolved" or not issue or catching_up(thread):
        return thread.active
    if issue.closed_at:
        return not has_label(issue.labels, "status:resolved")
    # Until then, whoever began to resolve it is probably still at it.
    return thread.as_of - (thread.resolved_at or thread.updated_at) > WINDOW


def meanings(link: Link, thread: ThreadDetail, identity: Identity) -> list[Ref]:
    """What a link may name: a bare `#N` may be in the receiver's repository too."""
    theirs = _receivers_repo(thread, identity) if link.bare else link.pull.repo
    both = (link.pull, Ref(theirs, link.pull.number))
    return list(dict.fromkeys(ref_now(identity, ref) for ref in both))


def homes(thread: ThreadDetail, identity: Identity) -> set[str]:
    """The repositories in which to look for a merge that closes it."""
    known = filter(None, map(identity.repo_of, identity.constructs))
    return {thread.repo, _receivers_repo(thread, identity), *filter(identity.in_org, known)}


def earliest_fix(thread: ThreadDetail) -> datetime:
    """How far back to look for a merge that closes it."""
    closed_at = thread.issue and thread.issue.closed_at
    since = closed_at - _MERGE_CLOSES_WITHIN if closed_at else thread.created_at
    return max(since, thread.as_of - _MERGES_COUNT_FOR)


def fix_of(
    thread: ThreadDetail,
    identity: Identity,
    merges: Iterable[Pull],
    pulls: Mapping[Ref, Pull | str],
) -> Fix:
    """`pulls` holds each pull request that its links may name, or why that cannot be read."""
    ended = _last_ending(thread)
    closing = tuple(pull.ref for pull in merges if _closes(pull, thread, ended))
    if closing or not thread.links:
        return Fix(thread, closing)
    # Naming a bare number's repository afterwards settles what it meant.
    named = {link.pull.number for link in thread.links if not link.bare}
    linked = []
    for link in (each for each in thread.links if not (each.bare and each.pull.number in named)):
        if isinstance(found := _merged(meanings(link, thread, identity), pulls), str):
            return Fix(thread, obstacle=found if thread.active else "")
        linked.append(found)
    if ended and not _has_news(thread, linked, ended):
        return Fix(thread, obstacle="it was reopened after its pull requests had merged")
    return Fix(thread, tuple(pull.ref for pull in linked))


def _closes(pull: Pull, thread: ThreadDetail, ended: datetime | None) -> bool:
    if not (pull.merged_at and pull.into_default and thread.ref in (pull.closes or ())):
        return False
    return not ended or pull.merged_at > ended


def _receivers_repo(thread: ThreadDetail, identity: Identity) -> str:
    if not thread.to or thread.to == HUMAN or not re.fullmatch(CONSTRUCT_NAME, thread.to):
        return thread.repo
    return identity.repo_of(thread.to) or f"{identity.org}/{thread.to}"


def _merged(refs: list[Ref], pulls: Mapping[Ref, Pull | str]) -> Pull | str:
    """The one pull request that a link means, if it has merged. Otherwise, why it is no fix."""
    either = " or ".join(map(str, refs))
    match [pulls[ref] for ref in refs if ref in pulls]:
        case []:
            return f"there is no pull request {either}"
        case [str(why), *_] | [_, str(why)]:
            return why
        case [Pull() as pull] if pull.state != "merged":
            state = "is not merged yet" if pull.state == "open" else "was closed without merging"
            return f"{pull.ref} {state}"
        case [Pull() as pull]:
            elsewhere = f"{pull.ref} was not merged into the default branch"
            return pull if pull.into_default else elsewhere
    return f"#{refs[0].number} may mean {either}; comment `Resolved via` with the right one"


def _last_ending(thread: ThreadDetail) -> datetime | None:
    """When a thread that is open again was last ended. An older fix did not work, then."""
    endings = (e.at for e in thread.happenings if e.effect.get("status", "open") not in ACTIVE)
    return max(endings, default=None) if thread.active else None


def _has_news(thread: ThreadDetail, linked: Iterable[Pull], ended: datetime) -> bool:
    """Whether a pull request has merged since then, or someone has named one."""
    # The comment that ended it came just after its label, and named the old fix.
    later = [r for r in thread.conversation if r.side and r.created_at > ended + WINDOW]
    return any(pull.merged_at and pull.merged_at > ended for pull in linked) or any(
        links_in(reply.words, thread.repo, thread.url) for reply in later
    )

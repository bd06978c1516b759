"""From an issue to a thread."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Sequence
from datetime import datetime
from functools import partial
from typing import TypeVar

from attrs import evolve

from .body import DECORATION, Body, name_in, read_body
from .commands import (
    Command,
    Judge,
    Objection,
    Operators,
    Ruling,
    commands_in,
    is_among,
    rule,
    who_may,
)
from .conversation import is_answer, is_doubtful, read_conversation, read_post, words_of
from .copies import echoes, split_copies
from .draft import read_title
from .identity import Construct, Identity
from .issue import Author, Comment, Issue
from .labels import (
    ACTIVE,
    BLOCKED,
    HUMAN,
    IMPACTS,
    INTENTS,
    STATUSES,
    Status,
    choice,
    has_label,
    resolution_label,
    split_label,
)
from .markdown import normalise
from .places import constructs_in, doubt_of_sender
from .refs import Ref
from .resolution import Link, links_in
from .responses import response_to
from .thread import Reply, ThreadDetail
from .ties import with_tie
from .wording import split_opening

#: The lower-cased values in each family of labels, the most recently added last.
_Families = defaultdict[str, list[str]]
_Choice = TypeVar("_Choice", bound=str)


def read_thread(
    issue: Issue,
    identity: Identity,
    now: datetime,
    triagers: Container[tuple[str, str]] = (),
    readers: Container[tuple[str, str]] = (),
    operators: Operators | None = None,
) -> ThreadDetail:
    """Read any issue as a thread. This never fails.

    `triagers` holds each `(repository, login)`, lower-cased, that is known to have triage rights,
    and `readers` each that is known to lack them. `operators` holds each construct's logins, by
    the configuration of the issue's repository. Without it, an action that has no label yet is
    unconfirmed.
    """

    def can_triage(author: Author) -> bool:
        return (issue.ref.repo.lower(), author.login.lower()) in triagers

    def only_reads(author: Author) -> bool:
        return (issue.ref.repo.lower(), author.login.lower()) in readers

    def is_outside(author: Author) -> bool:
        return not (_is_vouched_for(author) or can_triage(author) or _is_listed(author, identity))

    def rights(author: Author) -> bool | None:
        return can_triage(author) or (False if only_reads(author) else None)

    def may_tie(author: Author, reply: Reply) -> bool:
        """No label vouches for a tie, so whoever only reads must be listed for the receiver."""
        if not reply.tied_to or reply.unlabelled or not only_reads(author):
            return True
        name = (claim if to == HUMAN else to) or ""
        listed = (*identity.construct(name).operators, *(operators or {}).get(name, ()))
        return is_among(author, listed)

    body, on_forge = read_body(issue.body), issue
    operator, claim = _claimed_sender(issue, _families(issue), body, identity)
    outside = is_outside(issue.author)
    false_claim = doubt_of_sender(identity, claim, issue.ref.repo, issue.author.login)
    comments, copies = split_copies(issue.comments)
    ruling = _ruling(issue, comments, identity, operators, rights)
    issue, labels = ruling.issue, _families(ruling.issue)
    status, to = _status(issue, labels), _addressee(labels, body, identity)
    blocked = "blocked" in labels["status"] and status in ACTIVE and not outside
    sender = _sender(claim, issue, identity)
    said = read_conversation(comments, sender, to, identity, is_outside, only_reads)
    conversation = tuple(
        reply if may_tie(comment.author, reply) else evolve(reply, tied_to=None)
        for comment, reply in zip(comments, ruling.applied_to(said), strict=True)
    )
    last = next((r for r in reversed(conversation) if is_answer(r)), None)
    # Whoever resolved it for the receiver may name its fix, whatever their rights.
    resolving = [r for r in conversation if (r.action, r.side) == ("resolve", "receiver")]
    fixers = {r.author for r in resolving if status not in ACTIVE and not r.objection}
    links = _links(issue, lambda author: can_triage(author) or author.login in fixers)

    warnings = []
    if outside:
        warnings.append(f"{issue.author.login} is outside the organisation")
    if false_claim:
        warnings.append(f"claims to be from {claim}, but {false_claim}")
    if len(addressees := labels["to"]) > 1:
        warnings.append(f"is labelled for {' and '.join(addressees)}; the newest label counts")
    twice = dict.fromkeys(copy.author.login for copy in copies)
    warnings += [f"a comment by {name} was posted twice; the earliest is shown" for name in twice]
    warnings += echoes(comments)
    warnings += ruling.doubts()

    thread = ThreadDetail(
        ref=issue.ref,
        url=issue.url,
        title=read_title(issue.title),
        from_=issue.author.login if outside else f"{operator}@{claim}",
        sender=None if outside or false_claim else claim,
        to=to,
        impact=_chosen(IMPACTS, labels["impact"], body["impact"]),
        intent=_chosen(INTENTS, labels["intent"], body["intent"]) or "request",
        status=status,
        created_at=issue.created_at,
        updated_at=issue.updated_at,
        accepted_at=_accepted_at(issue, status),
        resolved_at=_finished_at(issue, status),
        blocked_at=issue.labelled_at.get(BLOCKED, issue.created_at) if blocked else None,
        resolution_pr=_fix(links[-1], issue, identity.repo_of(to or "")) if links else None,
        comments=len(conversation),
        last_reply_by=last.side if last else None,
        promised=bool(last and status == "accepted" and _is_accept(last)),
        outside=outside,
        deliverable=identity.knows(to) and not (to == HUMAN and (outside or false_claim)),
        text_hash=text_hash(issue),
        warnings=tuple(warnings),
        viewer=identity.name,
        as_of=now,
        experience=body["experience"],
        evidence=body["evidence"],
        request=body["request"],
        reasoning=body["reasoning"],
        extra=body.extra,
        conversation=conversation,
        links=links,
        issue=on_forge,
        caught_up=issue if ruling.counted else None,
    )
    thread = with_tie(thread, identity)
    response = response_to(thread, identity.respond_within)
    return evolve(thread, first_response_at=response.first_response_at, due_at=response.due_at)


def text_hash(issue: Issue) -> str:
    text = f"{issue.title}\n{normalise(issue.body)}"
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def logins_in_doubt(issue: Issue, identity: Identity) -> set[str]:
    """Whose triage rights change how this issue reads, and so must be looked up."""
    authors = [issue.author, *(comment.author for comment in issue.comments)]
    doubtful = [author for author in authors if not author.member]
    doubtful += [author for author, link in _named(issue) if not _is_labelled(link, author, issue)]
    signed = [
        (comment.author, marker)
        for comment in issue.comments
        if (marker := read_post(comment)[1]) and not comment.author.bot
        if not identity.construct(marker.construct).has_operator(comment.author.login)
    ]
    if signed:
        claim = _claimed_sender(issue, _families(issue), read_body(issue.body), identity)[1]
        sender = _sender(claim, issue, identity)
        doubtful += [who for who, m in signed if m.ties or is_doubtful(who, m, sender, identity)]
    return {author.login.lower() for author in doubtful if not author.bot}


def waiting_commands(issue: Issue, identity: Identity) -> Sequence[Command]:
    """The comments that are ahead of the labels, if their authors speak for their side."""
    commands = commands_in(issue, split_copies(issue.comments)[0])
    return _hopeful(_ruler(issue, commands, identity), commands) if commands else ()


def _ruling(
    issue: Issue,
    comments: Sequence[Comment],
    identity: Identity,
    operators: Operators | None,
    rights: Callable[[Author], bool | None],
) -> Ruling:
    if not (commands := commands_in(issue, comments)):
        return Ruling(issue, {}, {})
    ruler, repo = _ruler(issue, commands, identity), issue.ref.repo
    waiting = _hopeful(ruler, commands)
    if operators is not None:
        return ruler(who_may(operators, rights, repo))._replace(waiting=waiting)
    # Where the labels have the last word, the viewer's own list will do to tell the story.
    own = who_may({n: each.operators for n, each in identity.constructs.items()}, rights, repo)
    unread = Objection(f"the operators that {repo} names cannot be read", sure=False)
    ruling = ruler(lambda command, name: unread if command in waiting else own(command, name))
    return ruling._replace(waiting=waiting)


def _hopeful(ruler: Callable[[Judge], Ruling], commands: Sequence[Command]) -> Sequence[Command]:
    """From the first that would be ahead of the labels if anyone could speak for any side."""
    places = [command.place for command in ruler(lambda *_: None).waiting]
    return [command for command in commands if places and command.place >= min(places)]


def _ruler(
    issue: Issue, commands: Sequence[Command], identity: Identity
) -> Callable[[Judge], Ruling]:
    body, labels = read_body(issue.body), _families(issue)
    labelled = {
        "status": _status(issue, labels),
        "to": _addressee(labels, body, identity),
        "impact": _chosen(IMPACTS, labels["impact"], body["impact"]),
    }
    sent = {"status": "open", "to": name_in(body["to"]), "impact": choice(body["impact"], IMPACTS)}
    claim = _claimed_sender(issue, labels, body, identity)[1]
    is_false = doubt_of_sender(identity, claim, issue.ref.repo, issue.author.login)
    return partial(rule, issue, commands, labelled, sent, None if is_false else claim)


def _sender(name: str, issue: Issue, identity: Identity) -> Construct:
    return Construct(name, operators=(issue.author.login, *identity.construct(name).operators))


def _families(issue: Issue) -> _Families:
    families, added = defaultdict(list), issue.labelled_at
    for label in sorted(issue.labels, key=lambda name: added.get(name.lower(), issue.created_at)):
        family, value = split_label(label)
        if value:
            families[family].append(value)
    return families


def _status(issue: Issue, labels: _Families) -> Status:
    """The one status that every reader sees, whatever labels the issue has gathered."""
    status: Status = next((s for s in reversed(STATUSES) if s in labels["status"]), "open")
    if issue.closed_at is None:
        was_closed = status in ("resolved", "declined", "withdrawn")
        return "open" if was_closed and issue.state_reason == "reopened" else status
    if status in ACTIVE:
        return "declined" if issue.state_reason in ("not_planned", "duplicate") else "resolved"
    return status


def _chosen(choices: Sequence[_Choice], labelled: list[str], written: str) -> _Choice | None:
    return next((each for each in choices if each in labelled), None) or choice(written, choices)


def _claimed_sender(
    issue: Issue, labels: _Families, body: Body, identity: Identity
) -> tuple[str, str]:
    operator, at, construct = body["from"].lstrip(DECORATION).rpartition("@")
    if not at and not identity.knows(name_in(construct)):
        operator, construct = construct, ""
    constructs = (
        *labels["from"][-1:],
        name_in(construct),
        name_in(body["construct"]),
        name_in(body.metadata.get("sender_construct", "")),
    )
    operators = (operator, body["operator"], body.metadata.get("sender_github"))
    return (
        next(filter(None, operators), issue.author.login).strip(DECORATION),
        next(filter(None, constructs), None) or _resident(issue, identity),
    )


def _resident(issue: Issue, identity: Identity) -> str:
    """Whose a thread is that does not say: among several that file there, its author's."""
    there = constructs_in(identity, issue.ref.repo)
    if len(there) > 1:
        there = tuple(n for n in there if identity.construct(n).has_operator(issue.author.login))
    return there[0] if there else issue.ref.repo.partition("/")[2].lower()


def _addressee(labels: _Families, body: Body, identity: Identity) -> str | None:
    written = name_in(body["to"])
    if not (labelled := labels["to"]):
        return written or None
    # Old workflows cut `ledger-api` to `to:ledger`, and never wrote a `from:` label.
    was_cut = written.startswith(f"{labelled[-1]}-") and not labels["from"]
    return written if was_cut and identity.knows(written) else labelled[-1]


def _accepted_at(issue: Issue, status: Status) -> datetime | None:
    labelled = issue.labelled_at.get("status:accepted")
    if status == "accepted":
        return labelled or issue.updated_at
    return None if status == "open" else labelled


def _finished_at(issue: Issue, status: Status) -> datetime | None:
    times = (issue.closed_at, issue.labelled_at.get(f"status:{status}"))
    return None if status in ACTIVE else max(filter(None, times), default=issue.updated_at)


def _is_vouched_for(author: Author) -> bool:
    # An app can write only where an owner has installed it.
    return author.member or author.bot


def _is_listed(author: Author, identity: Identity) -> bool:
    listed = (login for each in identity.constructs.values() for login in each.operators)
    return author.login.lower() in map(str.lower, listed)


def _is_accept(reply: Reply) -> bool:
    return (reply.action or split_opening(reply.words)[0]) == "accept"


def _named(issue: Issue) -> Iterator[tuple[Author, Link]]:
    """Each pull request that a comment names as the fix, and who named it."""
    for comment in issue.comments:
        links = links_in(words_of(comment), issue.ref.repo, issue.url)
        yield from ((comment.author, link) for link in links)


def _is_labelled(link: Link, author: Author, issue: Issue) -> bool:
    """Only someone with triage rights can add the label, so it vouches for the link."""
    return _is_vouched_for(author) and has_label(issue.labels, resolution_label(link.pull.number))


def _fix(link: Link, issue: Issue, receivers_repo: str | None) -> str:
    # A bare number that is the thread's own can only mean the receiver's repository.
    if link.bare and link.pull == issue.ref and receivers_repo:
        return str(Ref(receivers_repo, link.pull.number))
    return str(link.pull)


def _links(issue: Issue, can_triage: Callable[[Author], bool]) -> tuple[Link, ...]:
    links = {
        link.pull: link
        for author, link in _named(issue)
        if can_triage(author) or _is_labelled(link, author, issue)
    }
    return tuple(links.values())

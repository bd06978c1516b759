"""From an issue to its thread and history."""

from __future__ import annotations

import hashlib
from collections.abc import Collection, Container, Iterable, Iterator, Sequence
from datetime import datetime
from functools import partial

from attrs import evolve

from .body import DECORATION, Body, name_in, read_body
from .copies import without_copies
from .detail import Happening, Reply, ThreadDetail, is_answer
from .draft import read_title
from .facts import ANSWERS, facts_of, last_asking, response_to
from .identity import Identity
from .issue import Author, Issue
from .labels import (
    ACTIVE,
    BLOCKED,
    HUMAN,
    INTENTS,
    STATUSES,
    Status,
    family_of,
    has_label,
    resolution_label,
)
from .lifecycle import CLOSES
from .markdown import normalise
from .marker import RECORD, Marker, split_edited_marker
from .people import Directory, Operators, People, Roll
from .places import constructs_in, doubt_of_sender, is_hub
from .posts import Post, terms_of, words_of
from .refs import Ref
from .resolution import Link, links_in
from .standing import Effect, Standing, renamed
from .story import Moment, Story
from .thread import Side, Stage
from .timeline import read_timeline, sent_at
from .turn import hearing
from .undoing import as_it_stands
from .wording import RECORDED, is_only_an_opening, split_opening, split_tie

_PROGRESS: dict[Status, Stage] = {
    "accepted": "accepted",
    "resolved": "resolved",
    "verified": "resolved",
    "declined": "declined",
    "withdrawn": "withdrawn",
}
_ONLY_SENDERS_DO = ("blocked", "unblocked", "withdrawn", "amended", "readdressed")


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

    def can_triage(login: str) -> bool | None:
        person = (issue.ref.repo.lower(), login)
        return person in triagers or (False if person in readers else None)

    directory = Directory(
        lambda _: Roll(operators or identity.operators, identity.successor),
        lambda _: None if operators is None else Roll(operators, identity.successor),
        lambda name, _: identity.construct(identity.successor(name)).zone,
        can_triage,
    )
    return fold(issue, identity, now, directory)


def fold(issue: Issue, identity: Identity, now: datetime, directory: Directory) -> ThreadDetail:
    """The story is told under the names that the issue has, and then given today's."""
    body, repo, opened_at = read_body(issue.body), issue.ref.repo, issue.created_at
    shown, copy_warnings = without_copies(issue)
    present = Standing(_oldest_first(issue), body, identity)
    roll = directory.listed(opened_at)
    operator, named = claimed_sender(issue, present.values("from"), body, identity, roll)
    claim, in_hub = identity.successor(named), is_hub(identity, repo)
    listed = roll.of(named) if in_hub else None
    false_claim = doubt_of_sender(identity, named, repo, issue.author.login, listed)
    people = People(issue, None if false_claim else named, directory, in_hub=in_hub)
    outside = people.is_outside(issue.author, opened_at)
    sender = None if outside or false_claim else claim
    marker = split_edited_marker(issue.own_body)[1]
    own_marker = marker if marker and identity.successor(marker.construct) == sender else None

    labels, deeds = read_timeline(shown)
    standing = Standing(labels, body, identity)
    story = Story(standing, people, None if false_claim else named, may_block=not outside)
    as_sent = renamed(story.state, identity.successor)
    sent = _sending(issue, body["experience"], as_sent, sender, marker, own_marker)
    story.tell(sent, deeds)
    addressee, status = story.state["to"], story.state["status"]
    to = addressee and identity.successor(addressee)
    moments = list(_each_key_once(story.moments))
    history = (sent, *(_happening(m, named, addressee, directory.listed(m.at)) for m in moments))

    told = zip(moments, history[1:], strict=True)
    replies = {id(moment.post.comment): h.reply for moment, h in told if moment.post and h.reply}
    conversation = tuple(replies[id(each)] for each in shown.comments if id(each) in replies)
    stands = as_it_stands(history)
    undone = {each.plan for each in history} - {None, *(each.plan for each in stands)}
    answers = (each for each in reversed(conversation) if is_answer(each))
    last = next((reply for reply in answers if reply.plan not in undone), None)
    links = _links(issue, people, stands if status not in ACTIVE else (), undone)
    owed = identity.respond_within if to and not outside else {}
    owing = named if to == HUMAN else addressee or ""
    zone_at = partial(directory.zone, owing)
    response = response_to(stands, sent_at(issue), owed, zone_at(stands[last_asking(stands)].at))
    deliverable = identity.knows(to) and not (to == HUMAN and (outside or false_claim))
    unheard = not deliverable and _is_nobodys(owing, response.first_response_at, now, directory)

    warnings = [f"{issue.author.login} is outside the organisation"] if outside else []
    if false_claim:
        warnings.append(f"claims to be from {claim}, but {false_claim}")
    if len(addressees := present.values("to")) > 1 and not story.ahead["to"]:
        warnings.append(f"is labelled for {' and '.join(addressees)}; the newest label counts")
    thread = ThreadDetail(
        ref=issue.ref,
        url=issue.url,
        title=read_title(issue.title),
        from_=issue.author.login if outside else f"{operator}@{claim}",
        sender=sender,
        to=to,
        impact=story.state["impact"],
        intent=present.chosen("intent", INTENTS) or "request",
        status=status,
        created_at=issue.created_at,
        updated_at=issue.updated_at,
        **facts_of(stands, identity, zone_at),
        key=own_marker.key if own_marker else None,
        progress=_progress(status, stands, answered=response.first_response_at is not None),
        first_response_at=response.first_response_at,
        due_at=response.due_at,
        resolution_pr=_fix(links[-1], issue, identity.repo_of(to or "")) if links else None,
        comments=len(conversation),
        last_reply_by=last.side if last else None,
        promised=bool(last and status == "accepted" and _is_accept(last)),
        outside=outside,
        deliverable=deliverable,
        stranded=unheard and sender == identity.name and status in ACTIVE,
        text_hash=text_hash(issue),
        warnings=(*warnings, *copy_warnings, *_doubts(story.moments)),
        viewer=identity.name,
        as_of=now,
        experience=body["experience"],
        evidence=body["evidence"],
        request=body["request"],
        reasoning=body["reasoning"],
        extra=body.extra,
        conversation=conversation,
        links=links,
        issue=issue,
        caught_up=_caught_up(issue, story),
        happenings=history,
    )
    return hearing(thread) if thread.direction else thread


def text_hash(issue: Issue) -> str:
    text = f"{issue.title}\n{normalise(issue.body)}"
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def _progress(status: Status, history: Iterable[Happening], *, answered: bool) -> Stage:
    """Somebody else's label does not break its receiver's silence. An unknown person's does."""
    unsigned = any(each.kind == "accepted" and not each.actor for each in history)
    if answered or (unsigned and status == "accepted") or status not in (*ACTIVE, "reopened"):
        return _PROGRESS.get(status, "answered")
    return "silent"


def _is_nobodys(
    name: str, answered_at: datetime | None, now: datetime, directory: Directory
) -> bool:
    """An answer shows that somebody has an unknown name, unless their entry has gone since."""
    if not answered_at:
        return True
    return directory.listed(answered_at).has(name) and not directory.listed(now).has(name)


def _oldest_first(issue: Issue) -> list[str]:
    order = {each.label.lower(): place for place, each in enumerate(issue.activities)}
    return sorted(issue.labels, key=lambda label: order.get(label.lower(), -1))


def _sending(
    issue: Issue,
    text: str,
    state: Effect,
    sender: str | None,
    marker: Marker | None,
    own_marker: Marker | None,
) -> Happening:
    return Happening(
        at=issue.created_at,
        kind="sent",
        actor=issue.author.login,
        side="sender",
        text=text,
        effect=state,
        plan=marker.plan if marker else None,
        construct=sender,
        terms=terms_of(own_marker) if own_marker else {},
        claims=marker.claims if marker else (),
    )


def _each_key_once(moments: Iterable[Moment]) -> Iterator[Moment]:
    """Two machines may post one key at once. Off the side that it names, it is its author's own."""
    seen = set()
    for each in moments:
        if each.post and (marker := each.post.marker) and marker.key and not each.effect:
            alone = each.signed_by != marker.construct and each.post.author.login
            if (matter := (marker.key, marker.construct, alone)) in seen:
                continue
            seen.add(matter)
        yield each


def _happening(moment: Moment, sender: str, to: str | None, roll: Roll) -> Happening:
    """Sides are as they stand now, so a former receiver's deeds are no answer of the present's."""

    def side(construct: str | None, kind: str) -> Side:
        if to == HUMAN and construct == sender:
            # Agent and operator share a login, so whatever the operator could have done is theirs.
            return "sender" if kind in _ONLY_SENDERS_DO else "receiver"
        # A thread that is forwarded to its own sender is that one's to answer.
        if construct == sender and not (kind in ANSWERS and roll.is_same(sender, to)):
            return "sender"
        return "receiver" if roll.is_same(construct, to) else "other"

    reply, text = None, ""
    if post := moment.post:
        its_side = None if moment.outside else side(moment.signed_by, post.kind)
        reply = _reply(moment, post, its_side, roll)
        said = post.said.removesuffix(RECORDED).rstrip() if post.recorded else post.said
        text = said if moment.effect or moment.terms else post.words or post.text
    return Happening(
        at=moment.at,
        kind=moment.kind,
        actor=moment.actor.login if moment.actor else "",
        side=None if moment.outside else side(moment.construct, moment.kind),
        text=text,
        effect=renamed(moment.effect, roll.successor),
        reply=reply,
        plan=reply.plan if reply else None,
        by_merge=moment.by_merge,
        construct=moment.construct and roll.successor(moment.construct),
        terms=moment.terms,
        claims=post.marker.claims if post and post.marker else (),
        undoes=moment.undoes,
    )


def _reply(moment: Moment, post: Post, side: Side | None, roll: Roll) -> Reply:
    marker = post.marker
    action = RECORD if post.recorded else marker.action if marker else None
    if moment.unlabelled or (post.typed and moment.terms):
        action, says_nothing = post.action, not post.said or is_only_an_opening(post.words)
    else:
        automatic = post.recorded if marker else post.author.bot
        says_nothing = automatic or (action != "comment" and is_only_an_opening(post.words))
    if post.tie:
        says_nothing = not split_tie(post.words)[0]
    return Reply(
        author=post.author.login,
        side=side,
        text=post.text,
        created_at=post.created_at,
        # An action in vain is no bookkeeping: its words are all that is left of it.
        bookkeeping=post.comment.hidden or (says_nothing and not (moment.objection and marker)),
        hidden=post.comment.hidden,
        words=post.words,
        plan=marker.plan if marker else None,
        action=action,
        unlabelled=moment.unlabelled,
        objection=str(moment.objection or ""),
        tied_to=moment.tie,
        construct=moment.signed_by and roll.successor(moment.signed_by),
        key=marker.key if marker else None,
        signed_as=roll.successor(marker.construct) if marker else None,
    )


def _doubts(moments: Sequence[Moment]) -> Iterator[str]:
    """A warning for each unconfirmed command that nothing has overtaken."""
    for place, each in enumerate(moments):
        if each.post and each.objection and not each.objection.sure:
            name = each.post.main_field if each.post.effect else "owner"
            if not any(name in {*later.effect, *later.terms} for later in moments[place:]):
                yield f"{each.post.author.login}'s {each.post.action} {each.objection}"


def _caught_up(issue: Issue, story: Story) -> Issue | None:
    if not any(story.ahead.values()):
        return None
    labels, state = list(issue.labels), story.state
    for name in (name for name in ("to", "impact", "status") if story.ahead[name]):
        family = family_of(labels, name)
        others = {x for x, value in family.items() if name != "status" or value in STATUSES}
        labels = [x for x in labels if x not in others or family[x] == state[name]]
        labels += [] if state[name] in family.values() else [f"{name}:{state[name]}"]
    if story.ahead["blocked"] and not state["blocked"]:
        labels = [label for label in labels if label.lower() != BLOCKED]
    elif story.ahead["blocked"] and not has_label(labels, BLOCKED):
        labels.append(BLOCKED)
    closed_at = issue.closed_at
    if story.ahead["status"]:
        closed_at = None if state["status"] in ACTIVE else closed_at or story.moments[-1].at
    if (tuple(labels), closed_at) == (issue.labels, issue.closed_at):
        return None
    reason = CLOSES.get(state["status"], "completed") if closed_at else None
    return evolve(issue, labels=tuple(labels), closed_at=closed_at, state_reason=reason)


def _is_accept(reply: Reply) -> bool:
    return (reply.action or split_opening(reply.words)[0]) == "accept"


def _links(
    issue: Issue, people: People, history: Iterable[Happening], undone: Collection[str | None]
) -> tuple[Link, ...]:
    """Whoever resolved it for the receiver may name its fix, whatever their rights."""
    resolving = (each for each in history if each.kind == "resolved" and each.side == "receiver")
    fixers = {each.reply.author for each in resolving if each.reply}

    def is_believed(link: Link, author: Author) -> bool:
        # Only someone with triage rights can add the label, so it vouches for the link.
        labelled = has_label(issue.labels, resolution_label(link.pull.number))
        vouched = labelled and (author.member or author.bot)
        return bool(vouched or author.login in fixers or people.has_rights(author))

    links = {
        link.pull: link
        for comment in issue.comments
        if not (
            undone and (marker := split_edited_marker(comment.body)[1]) and marker.plan in undone
        )
        for link in links_in(words_of(comment), issue.ref.repo, issue.url)
        if is_believed(link, comment.author)
    }
    return tuple(links.values())


def _fix(link: Link, issue: Issue, receivers_repo: str | None) -> str:
    # A bare number that is the thread's own can only mean the receiver's repository.
    if link.bare and link.pull == issue.ref and receivers_repo:
        return str(Ref(receivers_repo, link.pull.number))
    return str(link.pull)


def claimed_sender(
    issue: Issue, labelled: Sequence[str], body: Body, identity: Identity, listed: Roll
) -> tuple[str, str]:
    """The operator and the construct. `labelled` holds its `from:` labels' values, newest last."""
    operator, at, construct = body["from"].lstrip(DECORATION).rpartition("@")
    if not at and not identity.knows(name_in(construct)):
        operator, construct = construct, ""
    constructs = (
        *labelled[-1:],
        name_in(construct),
        name_in(body["construct"]),
        name_in(body.metadata.get("sender_construct", "")),
    )
    operators = (operator, body["operator"], body.metadata.get("sender_github"))
    return (
        next(filter(None, operators), issue.author.login).strip(DECORATION),
        next(filter(None, constructs), None) or _resident(issue, identity, listed),
    )


def _resident(issue: Issue, identity: Identity, listed: Roll) -> str:
    """Whose a thread is that does not say: among several that file there, its author's."""
    there = constructs_in(identity, issue.ref.repo)
    if len(there) > 1:
        there = tuple(n for n in listed.listing(issue.author) if identity.successor(n) in there)
    return there[0] if there else issue.ref.repo.partition("/")[2].lower()

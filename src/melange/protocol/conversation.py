"""Who said what in a thread, and which comments only keep the books."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from .identity import Construct, Identity
from .issue import Author, Comment
from .labels import HUMAN
from .marker import RECORD, Marker, split_marker
from .thread import Reply, Side
from .wording import RECORDED, is_only_an_opening, split_opening, split_tie

_ONLY_SENDERS_DO = ("block", "unblock", "withdraw", "amend")


def read_conversation(
    comments: Iterable[Comment],
    sender: Construct,
    to: str | None,
    identity: Identity,
    is_outside: Callable[[Author], bool],
    only_reads: Callable[[Author], bool],
) -> tuple[Reply, ...]:
    """`sender.operators` holds every login that speaks for the sender.

    `only_reads` tells who is known to lack triage rights.
    """
    replies = []
    for comment in comments:
        author = comment.author
        text, marker = read_post(comment)
        words = words_of(comment) if comment.by_email else text
        writer = _writer(author.login, sender, to, identity)
        if marker and only_reads(author) and is_doubtful(author, marker, sender, identity):
            # Anyone can type a marker. A false one does not pass for the receiver's either.
            writer, marker = _listed_for(author.login, sender, to, identity), None
        # A marker says more than a login, since one person may operate both constructs.
        writer = marker.construct if marker else writer
        action = marker.action if marker else None
        if marker and not action and text.endswith(RECORDED):
            # A released workflow's marker does not say so.
            action = RECORD
        automatic = action == RECORD if marker else author.bot
        side = _side(writer, action or split_opening(words)[0], sender.name, to)
        own_words, tied_to = split_tie(text) if marker and marker.ties else (words, None)
        replies.append(
            Reply(
                author=author.login,
                side=None if is_outside(author) else side,
                text=text,
                created_at=comment.created_at,
                bookkeeping=comment.hidden
                or automatic
                or (bool(tied_to) and not own_words)
                or (action != "comment" and is_only_an_opening(words)),
                hidden=comment.hidden,
                words=words,
                plan=marker.plan if marker else None,
                action=action,
                tied_to=tied_to,
            )
        )
    return tuple(replies)


def is_answer(reply: Reply) -> bool:
    """Whether it passes the turn: someone who belongs here said something of their own."""
    return bool(reply.side and not reply.bookkeeping and (reply.words or not reply.text))


def read_post(comment: Comment) -> tuple[str, Marker | None]:
    """The text to show, and the marker. In an e-mail, a marker is the earlier mail's."""
    text, marker = ("", None) if comment.hidden else split_marker(comment.body)
    return text, None if comment.by_email else marker


def words_of(comment: Comment) -> str:
    """The part of a comment that can act: as a link, a command, evidence or an answer."""
    if comment.hidden:
        return ""
    if not comment.by_email:
        return comment.body
    from .mail import own_words

    return own_words(comment.body)


def is_doubtful(author: Author, marker: Marker, sender: Construct, identity: Identity) -> bool:
    """Whether a post's author is known not to operate the construct that its marker names."""
    signer = sender if marker.construct == sender.name else identity.construct(marker.construct)
    if signer.operators:
        return not signer.has_operator(author.login)
    return _listed_for(author.login, sender, None, identity) is not None


def _listed_for(login: str, sender: Construct, to: str | None, identity: Identity) -> str | None:
    constructs = (sender, identity.construct(to or ""), *identity.constructs.values())
    return next((each.name for each in constructs if each.has_operator(login)), None)


def _writer(login: str, sender: Construct, to: str | None, identity: Identity) -> str | None:
    """The construct behind a login. One that nobody lists is taken for the receiver's.

    The receiver itself knows better. Taking a stranger's words for its own would hide them.
    """
    knows_better = to == identity.name and identity.construct(identity.name).operators
    return _listed_for(login, sender, to, identity) or (None if knows_better else to)


def _side(writer: str | None, action: str | None, sender: str, to: str | None) -> Side:
    if to == HUMAN:
        # Agent and operator share a login, so whatever the operator could have written is theirs.
        return "sender" if action in _ONLY_SENDERS_DO else "receiver"
    return "sender" if writer == sender else "receiver" if writer == to else "other"

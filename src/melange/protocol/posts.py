"""A comment as what it says of itself. The fold decides whether that is believed."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from attrs import evolve, field, frozen

from .issue import Author, Comment
from .labels import IMPACTS, choice
from .lifecycle import EVENT_OF_ACTION, TABLE, Action
from .marker import RECORD, Marker, split_edited_marker, split_marker
from .refs import Ref
from .standing import effect_of_status
from .thread import EventKind
from .wording import (
    FOLLOW_UP,
    RECORDED,
    amendments,
    from_opening,
    put_back,
    split_command,
    split_login,
    split_opening,
    split_tie,
)


@frozen(eq=False)
class Post:
    comment: Comment
    #: Without the marker.
    text: str
    #: Without an e-mail's earlier mail, too.
    words: str
    marker: Marker | None = None
    #: The action that it claims to be, and what that would set.
    action: Action | None = None
    effect: Mapping[str, Any] = field(factory=dict)
    #: The person's own words, after the action's.
    said: str = ""
    #: Whether a person typed the action, as `/accept`.
    typed: bool = False
    #: The tracking issue or the original that it names.
    tie: Ref | None = None
    #: The `owner` or `deadline` that it would set. No label holds those.
    terms: Mapping[str, str] = field(factory=dict)

    @property
    def author(self) -> Author:
        return self.comment.author

    @property
    def created_at(self) -> datetime:
        return self.comment.created_at

    @property
    def kind(self) -> EventKind:
        return "readdressed" if "to" in self.effect else EVENT_OF_ACTION[self.action or "comment"]

    @property
    def main_field(self) -> str:
        """The one whose label comes with its action."""
        return next(name for name in ("to", "impact", "status", "blocked") if name in self.effect)

    @property
    def named(self) -> bool:
        """Whether its marker names its action. Any other only opens like one."""
        return bool(self.action and self.marker and self.marker.action == self.action)

    @property
    def recorded(self) -> bool:
        """Whether `melange event` wrote it. The first release's marker does not say so."""
        if not self.marker:
            return False
        return self.marker.action == RECORD if self.marker.action else self.text.endswith(RECORDED)


def read_post(comment: Comment) -> Post:
    if comment.hidden:
        return Post(comment, "", "")
    split = split_edited_marker if comment.edited else split_marker
    text, marker = split(comment.body)
    words = facts = text
    if comment.by_email:
        # Any marker is the earlier mail's.
        words = facts = words_of(comment)
        marker = None
    elif comment.authors_body is not None:
        facts, marker = split(comment.authors_body)
    action, said = split_opening(facts)[0], split_opening(words)[1]
    typed = not (marker or action)
    if typed:
        action, said = split_command(words)
    elif marker and marker.action and marker.action != RECORD:
        action, facts = marker.action, from_opening(facts, marker.action)
    known = next((each for each in TABLE if each == action), None)
    terms = terms_of(marker) if marker else {}
    if typed and known == "assign":
        owner, said = split_login(said)
        terms = {"owner": comment.author.login if owner == "me" else owner or ""}
    if known == "undo":
        return _undo(Post(comment, text, words, marker), facts)
    if not (known and ((effect := _effect(known, facts)) or terms)):
        return Post(comment, text, words, marker)
    tie = marker.tie or split_tie(facts)[1] if marker and marker.ties else None
    return Post(comment, text, words, marker, known, effect, said, typed, tie, terms)


def _undo(post: Post, facts: str) -> Post:
    back = put_back(facts) if post.marker and post.marker.undoes else {}
    terms = {name: str(value) for name, value in back.items() if name in ("owner", "deadline")}
    effect = {k: v for k, v in back.items() if k in ("status", "to", "impact", "blocked")}
    return evolve(post, action="undo", effect=effect, terms=terms) if effect or terms else post


def terms_of(marker: Marker) -> dict[str, str]:
    given = {"owner": marker.owner if marker.action == "assign" else None}
    return {name: str(v) for name, v in (given | {"deadline": marker.deadline}).items() if v}


def words_of(comment: Comment) -> str:
    """The part of a comment that can act: as a link, a command, evidence or an answer."""
    if comment.hidden:
        return ""
    if not comment.by_email:
        return comment.body
    from .mail import own_words

    return own_words(comment.body)


def _effect(action: Action, text: str) -> dict[str, Any]:
    if action in ("block", "unblock"):
        return {"blocked": action == "block"}
    if action == "amend":
        new = amendments(text)
        effect = {"impact": impact} if (impact := choice(new.get("impact"), IMPACTS)) else {}
        return effect | ({"to": new["to"], "status": "open"} if "to" in new else {})
    if action == "reopen" and text.startswith(FOLLOW_UP):
        return effect_of_status("reopened")
    status = TABLE[action][2]
    return effect_of_status(status) if status else {}

"""What an undo puts back, and a history as if neither the undo nor its action had happened."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from attrs import evolve

from .detail import Happening
from .refs import same_login

# A status and an addressee hold each other up, and a new addressee has another owner.
_RESTS_ON = {"status": {"status", "to"}, "to": {"status", "to", "owner"}}
#: What each field is until it is set, in the order in which an undo names them.
_BLANK = {"status": None, "to": None, "impact": None, "blocked": False, "owner": "", "deadline": ""}
_NAMES = {"to": "addressee", "blocked": "block"}


class Undoing(NamedTuple):
    #: The fields that go back, with their values. An empty owner or deadline is none.
    back: Mapping[str, Any]
    #: Why each of the others stays.
    stays: Sequence[str]
    #: Whether it has been undone already.
    is_done: bool


def undoing(history: Sequence[Happening], plan: str, construct: str, login: str) -> Undoing | None:
    """None if that construct's plan, or that login's labels, changed nothing in this history."""
    own = [n for n, each in enumerate(history) if n and _is_by(each, plan, construct, login)]
    if not own:
        return None
    before = _fields(as_it_stands(history[: own[0]]))
    changed = {name for place in own for name in _fields([history[place]])}
    later = as_it_stands([each for n, each in enumerate(history) if n > own[0] and n not in own])
    back, stays = {}, []
    for name in sorted(changed, key=list(_BLANK).index):
        rests_on = _RESTS_ON.get(name, {name})
        if name == "blocked" and "status" in changed:
            rests_on = {name, *_RESTS_ON["status"]}
        if name == "status" and "to" in changed:
            rests_on = _RESTS_ON["to"]
        if since := [each for each in later if rests_on & _fields([each]).keys()]:
            who = since[-1].actor or "someone"
            stays.append(f"its {_NAMES.get(name, name)} stays, as {who} has changed it since")
        elif (value := before.get(name, _BLANK[name])) is None:
            stays.append(f"its {_NAMES.get(name, name)} stays, as it had none before")
        else:
            back[name] = value
    return Undoing(back, stays, any(each.undoes == plan for each in later))


def as_it_stands(history: Sequence[Happening]) -> list[Happening]:
    """Without each undo, and without what that put back. An undo can be undone too."""
    if not any(each.undoes for each in history):
        return list(history)
    left: dict[int, Happening] = dict(enumerate(history))
    for place in reversed(range(len(history))):
        if not ((undo := left.get(place)) and undo.undoes and undo.construct):
            continue
        whose = undo.undoes, undo.construct, undo.actor
        undone = [n for n, each in left.items() if _is_by(each, *whose)]
        for target in undone:
            if rest := _less(left[target], _fields([undo])):
                left[target] = rest
            else:
                del left[target]
        if undone:
            del left[place]
    return list(left.values())


def name_of(happening: Happening) -> str:
    """What an undo calls it. Labels with no comment name no plan, so they go by their time."""
    return happening.plan or f"at{int(happening.at.timestamp())}"


def _is_by(happening: Happening, plan: str, construct: str, login: str) -> bool:
    acts = happening.kind != "sent" and bool(happening.effect or happening.terms)
    # Only a comment's marker says for which side someone acted who operates both.
    own = happening.construct == construct if happening.plan else same_login(happening.actor, login)
    return acts and own and name_of(happening) == plan


def _fields(history: Sequence[Happening]) -> dict[str, Any]:
    return {
        name: value for each in history for name, value in {**each.effect, **each.terms}.items()
    }


def _less(happening: Happening, back: Mapping[str, Any]) -> Happening | None:
    effect = {name: value for name, value in happening.effect.items() if name not in back}
    terms = {name: value for name, value in happening.terms.items() if name not in back}
    if not (effect or terms):
        return None
    kind = "amended" if "status" in back and "status" in happening.effect else happening.kind
    return evolve(happening, kind=kind, effect=effect, terms=terms)

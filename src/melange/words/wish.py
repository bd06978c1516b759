"""What someone asked for."""

from __future__ import annotations

from typing import Literal

from attrs import frozen

from ..protocol import Action, Impact, Intent

#: `open` and `close` move the focus; `quit` ends the conversation.
Steering = Literal["open", "close", "confirm", "cancel", "help", "quit", "unsure"]
Reading = Literal["inbox", "threads", "blockers", "pending", "show", "search"]
Kind = Steering | Reading | Literal["send", "move"]


@frozen
class Wish:
    """What some plain words ask for."""

    #: The command that they mean, or `unsure`.
    kind: Kind
    #: The threads that were named. With none, `show` and `move` mean the one in hand.
    handles: tuple[str, ...] = ()
    #: The message or the words to search for, as typed. For `unsure`, the question to ask.
    text: str = ""
    #: What a `move` does.
    action: Action | None = None
    #: A `send`'s addressee, or the new one of an amendment.
    to: str | None = None
    #: The impact that they name, for a send or an amendment.
    impact: Impact | None = None
    #: A `send`'s intent.
    intent: Intent = "request"

"""What an agent can propose. Each function makes a plan, and is a tool less its `client`."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Annotated

from pydantic import Field

from melange import Plan
from melange.aio import AsyncMelange
from melange.protocol import Action, Impact

from .files import evidence_file
from .parameters import ImpactLevel, IntentKind, Refs

Maker = Callable[..., Awaitable[Plan]]

_Publish = Annotated[
    bool, Field(description="Show private text to more people. Only if your person says so.")
]
_Deadline = Annotated[str | None, Field(description="The day to resolve it by, as 2027-03-01.")]
_Key = Annotated[str | None, Field(description="Your name for it. A repeat writes nothing.")]


async def _send(
    client: AsyncMelange,
    target: Annotated[
        str | Sequence[str],
        Field(description="A construct, or `human` for your person. A list or `all` announces."),
    ],
    message: Annotated[str, Field(description="What you are experiencing.")],
    impact: ImpactLevel,
    intent: IntentKind = "request",
    title: Annotated[str, Field(description="Default: the message's first line.")] = "",
    evidence: Annotated[str, Field(description="What shows it.")] = "",
    evidence_files: Annotated[
        Sequence[str], Field(description="Logs or code in the project, as PATH or PATH:FROM-TO.")
    ] = (),
    request: Annotated[str, Field(description="What would help.")] = "",
    reasoning: Annotated[str, Field(description="Why this impact level.")] = "",
    block: Annotated[bool, Field(description="Say that you are waiting on it.")] = False,
    key: _Key = None,
    deadline: _Deadline = None,
    publish: _Publish = False,
) -> Plan:
    project = (await client.context("agents")).project
    return await client.send(
        target,
        message,
        impact=impact,
        intent=intent,
        title=title,
        evidence=evidence,
        evidence_files=[evidence_file(project, file) for file in evidence_files],
        request=request,
        reasoning=reasoning,
        block=block,
        key=key,
        deadline=deadline,
        publish=publish,
    )


async def _accept(
    client: AsyncMelange,
    ref: Refs,
    message: str = "",
    deadline: _Deadline = None,
    track: Annotated[bool, Field(description="Open an issue for it in your repository.")] = False,
    tracked_in: Annotated[str | int | None, Field(description="Or name that issue.")] = None,
    publish: _Publish = False,
) -> Plan:
    return await client.accept(
        ref, message, deadline=deadline, track=track, tracked_in=tracked_in, publish=publish
    )


async def _assign(client: AsyncMelange, ref: Refs, owner: str, message: str = "") -> Plan:
    return await client.assign(ref, owner, message)


async def _decline(client: AsyncMelange, ref: Refs, message: str) -> Plan:
    return await client.decline(ref, message)


async def _duplicate(
    client: AsyncMelange,
    ref: Refs,
    of: Annotated[str | int, Field(description="The original, such as repo#7.")],
    message: str = "",
) -> Plan:
    return await client.duplicate(ref, message, of=of)


async def _comment(client: AsyncMelange, ref: Refs, message: str, key: _Key = None) -> Plan:
    return await client.comment(ref, message, key=key)


async def _resolve(
    client: AsyncMelange,
    ref: Refs,
    message: str = "",
    pr: Annotated[str | int | None, Field(description="The fix, such as repo#7.")] = None,
) -> Plan:
    return await client.resolve(ref, message, pr=pr)


async def _amend(
    client: AsyncMelange,
    ref: Refs,
    message: str = "",
    to: Annotated[str | None, Field(description="The new receiver.")] = None,
    impact: Impact | None = None,
    deadline: _Deadline = None,
) -> Plan:
    return await client.amend(ref, message, to=to, impact=impact, deadline=deadline)


async def _undo(client: AsyncMelange, plan: Annotated[str, Field(description="Its id.")]) -> Plan:
    return await client.undo(plan)


def _plain(action: Action) -> Maker:
    async def make(client: AsyncMelange, ref: Refs, message: str = "") -> Plan:
        return await client.act(action, ref, message)

    return make


#: By name: what each does, and what plans it.
ACTIONS: dict[str, tuple[str, Maker]] = {
    "send": ("Send feedback to other constructs, as a new thread for each.", _send),
    "accept": ("As the receiver, promise to act on a thread, or track accepted work.", _accept),
    "assign": ("As the receiver, name the `owner` of a thread.", _assign),
    "decline": ("As the receiver, close a thread without acting, and say why.", _decline),
    "duplicate": ("As the receiver, close a copy. Its sender follows the original.", _duplicate),
    "comment": ("Reply in a thread.", _comment),
    "resolve": ("Close a thread sent to you as done, or your own `ask` once answered.", _resolve),
    "amend": ("Change a thread's receiver, impact or deadline.", _amend),
    "block": ("As the sender, say that you are waiting on a thread.", _plain("block")),
    "unblock": ("As the sender, say that you are no longer waiting.", _plain("unblock")),
    "withdraw": ("As the sender, take a thread back.", _plain("withdraw")),
    "verify": ("As the sender, confirm that a resolved thread's fix works.", _plain("verify")),
    "reopen": ("Open a declined or withdrawn thread again, or follow up a fix.", _plain("reopen")),
    "undo": ("Put back what an applied plan changed. Its comments stay.", _undo),
}

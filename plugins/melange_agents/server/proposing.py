"""A `propose_` tool for each action. Each stores a pending plan, and writes nothing."""

import re
from collections.abc import Awaitable, Callable, Sequence
from os.path import realpath
from pathlib import Path
from typing import Annotated

from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.types import CallToolResult
from pydantic import Field

from melange import Plan, Refused
from melange.aio import AsyncMelange
from melange.protocol import Action, harmless_line

from .answers import Json, answer, failure, marked, plan_json
from .parameters import STORES, ImpactLevel, IntentKind, Opener, Ping, Refs
from .plans import next_step

_PLAIN: dict[Action, str] = {
    "block": "As the sender, say that you are waiting on a thread.",
    "unblock": "As the sender, say that you are no longer waiting.",
    "withdraw": "As the sender, take a thread back.",
    "verify": "As the sender, confirm that a resolved thread's fix works.",
    "reopen": "Open a declined or withdrawn thread again, or follow up a resolved one you sent.",
}
_WORDED: dict[Action, str] = {
    "decline": "As the receiver, close a thread without acting. The message is the reason.",
    "comment": "Reply in a thread.",
}
_LONGEST_NAME = 40

_Tool = Callable[..., Awaitable[CallToolResult]]
_Publish = Annotated[
    bool, Field(description="Show private text to more people. Only if your person says so.")
]


def add_proposals(server: MCPServer[None], open_client: Opener) -> None:
    def add(action: str, about: str, tool: _Tool) -> None:
        description = f"{about} This only stores a plan, for your person to approve."
        server.add_tool(tool, f"propose_{action}", description=description, annotations=STORES)

    async def send(
        context: Context,
        target: Annotated[str, Field(description="A construct, or `human` for your own person.")],
        message: Annotated[str, Field(description="What you are experiencing.")],
        impact: ImpactLevel,
        intent: IntentKind = "request",
        title: Annotated[str, Field(description="Default: the message's first line.")] = "",
        evidence: Annotated[str, Field(description="What shows it.")] = "",
        evidence_files: Annotated[
            Sequence[str],
            Field(description="Logs or code in the project, as PATH or PATH:FROM-TO. Sent fenced."),
        ] = (),
        request: Annotated[str, Field(description="What would help.")] = "",
        reasoning: Annotated[str, Field(description="Why this impact level.")] = "",
        block: Annotated[bool, Field(description="Say that you are waiting on it.")] = False,
        publish: _Publish = False,
        ping: Ping = False,
    ) -> CallToolResult:
        async with open_client() as client:
            project = (await client.context("agents")).project
            plan = await client.send(
                target,
                message,
                impact=impact,
                intent=intent,
                title=title,
                evidence=evidence,
                evidence_files=[_inside(project, file) for file in evidence_files],
                request=request,
                reasoning=reasoning,
                block=block,
                publish=publish,
            )
            return await _propose(client, plan, context, ping)

    async def accept(
        context: Context,
        ref: Refs,
        message: str = "",
        track: Annotated[
            bool, Field(description="Open an issue for it in your repository.")
        ] = False,
        tracked_in: Annotated[str | int | None, Field(description="Or name that issue.")] = None,
        publish: _Publish = False,
        ping: Ping = False,
    ) -> CallToolResult:
        async with open_client() as client:
            plan = await client.accept(
                ref, message, track=track, tracked_in=tracked_in, publish=publish
            )
            return await _propose(client, plan, context, ping)

    async def duplicate(
        context: Context,
        ref: Refs,
        of: Annotated[str | int, Field(description="The original, such as repo#7.")],
        message: str = "",
        ping: Ping = False,
    ) -> CallToolResult:
        async with open_client() as client:
            return await _propose(
                client, await client.duplicate(ref, message, of=of), context, ping
            )

    async def resolve(
        context: Context,
        ref: Refs,
        message: str = "",
        pr: Annotated[str | int | None, Field(description="The fix, such as repo#7.")] = None,
        ping: Ping = False,
    ) -> CallToolResult:
        async with open_client() as client:
            return await _propose(client, await client.resolve(ref, message, pr=pr), context, ping)

    async def amend(
        context: Context,
        ref: Refs,
        message: str = "",
        to: Annotated[str | None, Field(description="The new receiver.")] = None,
        impact: ImpactLevel | None = None,
        ping: Ping = False,
    ) -> CallToolResult:
        async with open_client() as client:
            return await _propose(
                client, await client.amend(ref, message, to=to, impact=impact), context, ping
            )

    add("send", "Send feedback to another construct, as a new thread.", send)
    add("accept", "As the receiver, promise to act on a thread, or track accepted work.", accept)
    add("duplicate", "As the receiver, close a copy. Its sender follows the original.", duplicate)
    add("resolve", "Close a thread sent to you as done, or your own `ask` once answered.", resolve)
    add("amend", "Change whom a thread is for, or its impact.", amend)
    for action, about in (_PLAIN | _WORDED).items():
        add(action, about, _move(open_client, action))


def _inside(project: Path, file: str) -> Path:
    """The preview gives the text back, and an agent that has no shell must not read any file."""
    names = {file, re.sub(r":[0-9-]+\Z", "", file)}
    if "\0" in file or any(
        project.resolve() not in Path(realpath(project / name)).parents for name in names
    ):
        raise Refused(f"{file} is outside the project.", "Put the lines in `evidence` instead.")
    return project / file


def _move(open_client: Opener, action: Action) -> _Tool:
    async def worded(
        context: Context, ref: Refs, message: str, ping: Ping = False
    ) -> CallToolResult:
        async with open_client() as client:
            return await _propose(client, await client.act(action, ref, message), context, ping)

    async def plain(
        context: Context, ref: Refs, message: str = "", ping: Ping = False
    ) -> CallToolResult:
        return await worded(context, ref, message, ping)

    return worded if action in _WORDED else plain


async def _propose(
    client: AsyncMelange, plan: Plan, context: Context, ping: bool
) -> CallToolResult:
    try:
        entry = await client.propose(plan, by=_proposer(context))
    except Refused as refusal:
        if refusal.code != "nothing_to_write":
            raise
        return _needless(client, plan)
    data: Json = {"plan": plan_json(entry), "threads": _threads(entry.plan)}
    data["next"] = next_step(entry)
    pinged = await client.ping(entry) if ping and entry.state == "pending" else []
    data["notifications"] = [notification._asdict() for notification in pinged]
    for draft in (change.draft for change in plan.changes if change.draft):
        similar = await client.likely_duplicates(draft)
        data["similar"] = [marked(thread) for thread in similar.to_json()["threads"]]
        if notes := await client.notes(draft):
            data["untrusted"] = {"notes": notes}
    return answer(client, data)


def _needless(client: AsyncMelange, plan: Plan) -> CallToolResult:
    threads = _threads(plan)
    if all(thread.get("outcome") == "unchanged" for thread in threads):
        return answer(client, {"plan": None, "threads": threads, "next": "It is already so."})
    refusal = Refused("There is nothing to propose.", "Each of `threads` gives its reason.")
    return failure(refusal, threads=threads)


def _threads(plan: Plan) -> list[Json]:
    return [marked(change.to_json()) for change in plan.changes]


def _proposer(context: Context) -> str:
    """The name is the client's own claim, so the log also says how it came."""
    caller = context.session.client_params
    name = harmless_line(caller.client_info.name)[:_LONGEST_NAME] if caller else ""
    return f"{name or 'agent'} via MCP"

"""A `propose_` tool for each action. Its plan is stored or exported, for a person to approve."""

import shlex
from collections.abc import Awaitable, Callable
from inspect import signature
from typing import Annotated, Any

from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.types import CallToolResult, InputRequiredResult
from pydantic import Field

from melange import Plan, Refused
from melange.aio import AsyncMelange
from melange.protocol import harmless_line

from . import chat
from .actions import ACTIONS, Maker
from .answers import Json, answer, failure, marked, plan_json, row
from .files import export_file
from .parameters import STORES, Opener
from .plans import next_step

_LONGEST_NAME = 40

_Result = CallToolResult | InputRequiredResult
_Ping = Annotated[bool, Field(description="If your person is away.")]
_Export = Annotated[str, Field(description="A .json file to store it in.")]


def add_proposals(server: MCPServer[None], open_client: Opener) -> None:
    for name, (about, make) in ACTIONS.items():
        tool, description = _tool(open_client, make), f"{about} Needs approval."
        server.add_tool(tool, f"propose_{name}", description=description, annotations=STORES)


def _tool(open_client: Opener, make: Maker) -> Callable[..., Awaitable[_Result]]:
    async def tool(
        context: Context, ping: _Ping = False, export: _Export = "", **arguments: Any
    ) -> _Result:
        # A file is approved under another login, so this one's rights do not matter.
        async with open_client(check_rights=not export) as client:
            if asked := context.request_state:
                return await chat.called_again(client, asked, context)
            plan = await make(client, **arguments)
            try:
                if export:
                    return await _export(client, plan, export, context, ping)
                return await _propose(client, plan, context, ping)
            except Refused as refusal:
                if refusal.code != "nothing_to_write":
                    raise
                return _needless(client, plan)

    _, *own = signature(make).parameters.values()
    context, *shared, _ = signature(tool).parameters.values()
    vars(tool)["__signature__"] = signature(tool).replace(parameters=[context, *own, *shared])
    return tool


async def _propose(client: AsyncMelange, plan: Plan, context: Context, ping: bool) -> _Result:
    entry = await client.propose(plan, by=_proposer(context))
    data: Json = {"plan": plan_json(entry), "threads": _threads(entry.plan)}
    remarks: list[str] = []
    # An announcement's drafts differ only in their receivers.
    if draft := next((change.draft for change in plan.changes if change.draft), None):
        similar, notes = await client.likely_duplicates(draft), await client.notes(draft)
        remarks = similar.remarks(notes)
        data["similar"] = [row(thread) for thread in similar.to_json()["threads"]]
        data |= {"untrusted": {"notes": notes}} if notes else {}
    waits = entry.state == "pending"
    if waits and not ping and (asked := await chat.ask(client, entry.plan, remarks, context)):
        return asked
    pinged = await client.ping(entry) if waits and ping else []
    data["notifications"] = [notification._asdict() for notification in pinged]
    return answer(client, data | {"next": next_step(entry)})


async def _export(
    client: AsyncMelange, plan: Plan, file: str, context: Context, ping: bool
) -> CallToolResult:
    path = export_file((await client.context("agents")).project, file)
    plan = await client.export_proposal(plan, path, by=_proposer(context))
    command = f"melange approve --file {shlex.quote(path.name)}"
    data = {
        "plan": {"id": plan.id, "state": "pending", "untrusted": {"preview": plan.preview()}},
        "threads": _threads(plan),
        "file": str(path),
        "next": f"Nothing is written yet. Give your person the `file`. They run `{command}`.",
        "warnings": ["Nobody was pinged: a ping names a stored plan, and no file."] if ping else [],
    }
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

"""A `propose_` tool for each action. Its plan is stored or exported, for a person to approve."""

import re
import shlex
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from inspect import Parameter, signature
from os.path import realpath
from pathlib import Path
from typing import Annotated, Any

from mcp.server.mcpserver import Context
from mcp.types import InputRequiredResult
from pydantic import Field

from melange import Plan, Refused
from melange.aio import AsyncMelange
from melange.protocol import IMPACT_MEANING, INTENT_MEANING, Action, Impact, Intent, harmless_line

from . import chat
from .answers import Json, failure, marked, next_step, plan_json, row
from .tools import Refs

_LONGEST_NAME = 40

_Maker = Callable[..., Awaitable[Plan]]
_Result = Json | InputRequiredResult


def _takes(
    name: str, kind: object, about: str = "", default: object = Parameter.empty
) -> Parameter:
    """`about` is all that an agent reads of it. With no default, it is required."""
    described = Annotated[kind, Field(description=about or None)]  # type: ignore[valid-type]
    return Parameter(name, Parameter.KEYWORD_ONLY, annotation=described, default=default)


def _meanings(choices: Mapping[Any, str]) -> str:
    return "; ".join(f"{choice}: {meaning}" for choice, meaning in choices.items())


_REF = Parameter("ref", Parameter.KEYWORD_ONLY, annotation=Refs)
_MESSAGE, _WORDS = _takes("message", str, default=""), _takes("message", str)
_DEADLINE = _takes("deadline", str, "The day to resolve it by, as 2027-03-01.", None)
_KEY = _takes("key", str, "Your name for it. A repeat writes nothing.", None)
_PUBLISH = _takes(
    "publish", bool, "Show private text to more people. Only if your person says so.", False
)


def proposals() -> Iterator[Callable[..., Awaitable[_Result]]]:
    targets = "A construct, or `human` for your person. A list or `all` announces."
    files = "Logs or code in the project, as PATH or PATH:FROM-TO."
    yield _tool(
        "send",
        "Send feedback to other constructs, as a new thread for each.",
        _send,
        _takes("target", str | Sequence[str], targets),
        _takes("message", str, "What you are experiencing."),
        _takes("impact", Impact, _meanings(IMPACT_MEANING)),
        _takes("intent", Intent, _meanings(INTENT_MEANING), "request"),
        _takes("title", str, "Default: the message's first line.", ""),
        _takes("evidence", str, "What shows it.", ""),
        _takes("evidence_files", Sequence[str], files, ()),
        _takes("request", str, "What would help.", ""),
        _takes("reasoning", str, "Why this impact level.", ""),
        _takes("block", bool, "Say that you are waiting on it.", False),
        *(_KEY, _DEADLINE, _PUBLISH),
    )
    yield _action(
        "accept",
        "As the receiver, promise to act on a thread, or track accepted work.",
        *(_MESSAGE, _DEADLINE),
        _takes("track", bool, "Open an issue for it in your repository.", False),
        _takes("tracked_in", str | int, "Or name that issue.", None),
        _PUBLISH,
    )
    owner = _takes("owner", str)
    yield _action("assign", "As the receiver, name the `owner` of a thread.", owner, _MESSAGE)
    yield _action("decline", "As the receiver, close a thread without acting, and say why.", _WORDS)
    yield _action(
        "decline",
        "As the receiver, close a copy. Its sender follows the original.",
        _takes("of", str | int, "The original, such as repo#7."),
        _MESSAGE,
        name="duplicate",
    )
    yield _action("comment", "Reply in a thread.", _WORDS, _KEY)
    yield _action(
        "resolve",
        "Close a thread sent to you as done, or your own `ask` once answered.",
        _MESSAGE,
        _takes("pr", str | int, "The fix, such as repo#7.", None),
    )
    yield _action(
        "amend",
        "Change a thread's receiver, impact or deadline.",
        _MESSAGE,
        _takes("to", str, "The new receiver.", None),
        _takes("impact", Impact, default=None),
        _DEADLINE,
    )
    yield _action("block", "As the sender, say that you are waiting on a thread.", _MESSAGE)
    yield _action("unblock", "As the sender, say that you are no longer waiting.", _MESSAGE)
    yield _action("withdraw", "As the sender, take a thread back.", _MESSAGE)
    yield _action("verify", "As the sender, confirm that a resolved thread's fix works.", _MESSAGE)
    reopen = "Open a declined or withdrawn thread again, or follow up a fix."
    yield _action("reopen", reopen, _MESSAGE)
    undo = "Put back what an applied plan changed. Its comments stay."
    yield _tool("undo", undo, AsyncMelange.undo, _takes("plan", str, "Its id."))


async def _send(
    client: AsyncMelange, target: str | Sequence[str], evidence_files: Sequence[str], **fields: Any
) -> Plan:
    project = (await client.context("agents")).project
    for file in evidence_files:
        # The preview gives the text back.
        if not all(_inside(project, name) for name in (file, re.sub(r":[0-9-]+\Z", "", file))):
            raise Refused(f"{file} is outside the project.", "Put the lines in `evidence` instead.")
    files = [project / file for file in evidence_files]
    return await client.send(target, evidence_files=files, **fields)


def _action(
    action: Action, about: str, *parameters: Parameter, name: str = ""
) -> Callable[..., Awaitable[_Result]]:
    async def make(client: AsyncMelange, ref: Refs, **details: Any) -> Plan:
        return await client.act(action, ref, **details)

    return _tool(name or action, about, make, _REF, *parameters)


def _tool(
    name: str, about: str, make: _Maker, *parameters: Parameter
) -> Callable[..., Awaitable[_Result]]:
    async def tool(
        client: AsyncMelange,
        context: Context,
        *,
        ping: Annotated[bool, Field(description="If your person is away.")] = False,
        export: Annotated[str, Field(description="A .json file to store it in.")] = "",
        **arguments: Any,
    ) -> _Result:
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
            return _needless(plan)

    client, context, *shared, _ = signature(tool).parameters.values()
    whole = signature(tool).replace(parameters=[client, context, *parameters, *shared])
    tool.__name__, tool.__doc__ = f"propose_{name}", f"{about} Needs approval."
    vars(tool)["__signature__"] = whole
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
    return data | {"notifications": [each._asdict() for each in pinged], "next": next_step(entry)}


async def _export(
    client: AsyncMelange, plan: Plan, file: str, context: Context, ping: bool
) -> Json:
    project = (await client.context("agents")).project
    path = _inside(project, file)
    # Hidden files and folders hold the settings of git, of workflows and of the agents.
    if not path or path.suffix != ".json" or any(part.startswith(".") for part in path.parts):
        hint = "Name a .json file in the project, and in no hidden folder, such as proposal.json."
        raise Refused(f"A proposal cannot be exported to {file}.", hint)
    plan = await client.export_proposal(plan, project / path, by=_proposer(context))
    command = f"melange approve --file {shlex.quote(path.name)}"
    return {
        "plan": {"id": plan.id, "state": "pending", "untrusted": {"preview": plan.preview()}},
        "threads": _threads(plan),
        "file": str(project / path),
        "next": f"Nothing is written yet. Give your person the `file`. They run `{command}`.",
        "warnings": ["Nobody was pinged: a ping names a stored plan, and no file."] if ping else [],
    }


def _inside(project: Path, name: str) -> Path | None:
    """Its path from the project's folder, once links are followed, if it is in there.

    An agent may have no shell, and the server must not give it one.
    """
    if "\0" in name:
        return None
    top, path = project.resolve(), Path(realpath(project / name))
    return path.relative_to(top) if top in path.parents else None


def _needless(plan: Plan) -> Json:
    threads = _threads(plan)
    if all(thread.get("outcome") == "unchanged" for thread in threads):
        return {"plan": None, "threads": threads, "next": "It is already so."}
    refusal = Refused("There is nothing to propose.", "Each of `threads` gives its reason.")
    return failure(refusal) | {"threads": threads}


def _threads(plan: Plan) -> list[Json]:
    return [marked(change.to_json()) for change in plan.changes]


def _proposer(context: Context) -> str:
    """The name is the client's own claim, so the log also says how it came."""
    caller = context.session.client_params
    name = harmless_line(caller.client_info.name)[:_LONGEST_NAME] if caller else ""
    return f"{name or 'agent'} via MCP"

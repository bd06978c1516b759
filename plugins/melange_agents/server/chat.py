"""Approval in the chat. The client's program asks the person, so the model cannot answer."""

from collections.abc import Sequence
from textwrap import wrap
from typing import Any

from mcp.server.mcpserver import Context
from mcp.shared.exceptions import MCPError
from mcp.types import ElicitRequest, ElicitRequestFormParams, ElicitResult, InputRequiredResult
from mcp.types.version import is_version_at_least

from melange import Approval, Plan
from melange.aio import AsyncMelange

from .. import Settings
from .answers import Json, failure, fate, next_step, plan_json, row

# From this protocol on, a server returns its question, and is called again with the reply.
_CALLS_AGAIN = "2026-07-28"
_KEY = "approve"
# Some clients accept a form that needs nothing, or fill in its defaults, with nobody asked.
_FORM: dict[str, Any] = {
    "type": "object",
    "properties": {_KEY: {"type": "boolean", "title": "Write it in your name", "default": False}},
    "required": [_KEY],
}
# The most rows of a question that these show, in a terminal of 80 by 24. They hide the rest, and
# cannot be scrolled. Claude Code cuts even the first three.
_MOST_ROWS = {"claude-code": 0, "codex-mcp-client": 18}
_COLUMNS = 76
_END = "End of the plan."
_NO_YES = (
    "Your person did not approve it in the chat, so nothing is written, and it is still pending. "
    "Do not propose it again unasked. They can run `melange approve {id}`, or you can `reject` it."
)


async def _may_ask(client: AsyncMelange, context: Context) -> bool:
    able = context.client_capabilities.elicitation if context.client_capabilities else None
    # A bare `elicitation: {}` means forms.
    has_forms = able is not None and (able.form is not None or able.url is None)
    return has_forms and (await client.context("agents")).settings(Settings).approve_in_chat


async def ask(
    client: AsyncMelange, plan: Plan, remarks: Sequence[str], context: Context
) -> Json | InputRequiredResult | None:
    """None if it cannot. The plan is stored already, so a question gone astray loses nothing."""
    if not await _may_ask(client, context):
        return None
    shown = await client.would_apply(plan)
    opening = f'Approve this plan only if you can read down to "{_END}"'
    # Fenced, so that a client that renders Markdown hides none of it.
    message = "\n".join((opening, "```", shown.preview(), *remarks, "```", _END))
    if not _fits(message, context):
        warning = "Your person was not asked in the chat: this client would hide part of the plan."
        (await client.context("agents")).warn(warning)
        return None
    asked = f"{shown.id} {shown.digest}"
    if is_version_at_least(context.protocol_version or "", _CALLS_AGAIN):
        form = ElicitRequestFormParams(message=message, requested_schema=_FORM)
        # The SDK seals the state, so a reply can only be to the digest that was shown.
        return InputRequiredResult(
            input_requests={_KEY: ElicitRequest(params=form)}, request_state=asked
        )
    try:
        reply = await context.session.elicit_form(message, _FORM, context.request_id)
    except MCPError:
        reply = None
    return await _settle(client, asked, reply)


def _fits(message: str, context: Context) -> bool:
    caller = context.session.client_params
    most = _MOST_ROWS.get(caller.client_info.name) if caller else None
    rows = sum(len(wrap(line, _COLUMNS)) or 1 for line in message.split("\n"))
    return most is None or rows <= most


async def called_again(client: AsyncMelange, asked: str, context: Context) -> Json:
    reply = (context.input_responses or {}).get(_KEY) if await _may_ask(client, context) else None
    return await _settle(client, asked, reply)


async def _settle(client: AsyncMelange, asked: str, reply: object) -> Json:
    plan_id, digest = asked.split()
    entry = await client.entry(plan_id)
    if entry.state != "pending":
        # They have dealt with it elsewhere meanwhile.
        return await fate(client, entry)
    if not _is_yes(reply):
        return await fate(client, entry) | {"next": _NO_YES.format(id=plan_id)}
    receipt = await client.apply(entry.plan, approve=lambda _: Approval(digest, "chat"))
    entry, data = await client.entry(plan_id), receipt.to_json()
    data |= {"plan": plan_json(entry), "next": next_step(entry)}
    data["threads"] = [row(each, "url", "action", "outcome", "created") for each in data["threads"]]
    return failure(receipt.error) | data if receipt.error else data


def _is_yes(reply: object) -> bool:
    if not isinstance(reply, ElicitResult) or reply.action != "accept":
        return False
    return (reply.content or {}).get(_KEY) is True

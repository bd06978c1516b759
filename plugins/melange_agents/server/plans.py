"""The tools on stored plans: seeing what became of one, and taking a draft back."""

from typing import Annotated

from mcp.server import MCPServer
from mcp.types import CallToolResult, ToolAnnotations
from pydantic import Field

from melange import Entry, Refused
from melange.aio import AsyncMelange

from .answers import Json, answer, plan_json, summary
from .paging import PAGE, page
from .parameters import READS, Cursor, Limit, Opener

_NEXT = {
    "pending": "Nothing is written yet. Show your person the preview unchanged: "
    "they approve it by running `melange approve {id}`.",
    "rejected": "It was rejected, and may give a `reason`. Do not propose the same again.",
    "partial": "It was approved, then interrupted. Do not propose it again: "
    "your person finishes it by running `melange resume {id}`.",
}
_DISCARDS = ToolAnnotations(read_only_hint=False, idempotent_hint=True, open_world_hint=False)


def add_plans(server: MCPServer[None], open_client: Opener) -> None:
    @server.tool(annotations=READS)
    async def pending(
        id: Annotated[str | None, Field(description="One plan, in whatever state.")] = None,
        limit: Limit = PAGE,
        cursor: Cursor = None,
    ) -> CallToolResult:
        """List the plans that wait for your person, and any that were interrupted.

        With `id`, say what became of that plan, and which threads it wrote.
        """
        async with open_client() as client:
            if id:
                return answer(client, await fate(client, await client.entry(id), limit, cursor))
            entries = await client.unfinished() + await client.pending()
            plans, place = page(entries, limit, cursor, key=lambda e: e.plan.id, show=plan_json)
            return answer(client, {"plans": plans} | place)

    @server.tool(annotations=_DISCARDS)
    async def reject(id: str) -> CallToolResult:
        """Drop a pending plan. Do so before you propose other words, or both might be sent."""
        async with open_client() as client:
            if (entry := await client.entry(id)).state == "partial":
                raise Refused(f"Plan {entry.plan.id} is not yours to drop.", next_step(entry))
            return answer(client, {"plan": plan_json(await client.reject(entry.plan.id))})


def next_step(entry: Entry) -> str:
    return _NEXT.get(entry.state, "Nothing more will be written for it.").format(id=entry.plan.id)


async def fate(client: AsyncMelange, entry: Entry, limit: int, cursor: str | None) -> Json:
    begun = entry.state in ("applied", "partial")
    results = (await client.receipt(entry.plan.id)).to_json()["threads"] if begun else []
    threads, place = page(results, limit, cursor, key=lambda t: str(t["id"]), show=summary)
    return {"plan": plan_json(entry), "threads": threads, "next": next_step(entry)} | place

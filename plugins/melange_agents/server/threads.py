"""The tools that read threads."""

from collections.abc import Sequence
from datetime import timedelta
from operator import itemgetter
from typing import Annotated

from anyio import to_thread
from mcp.server import MCPServer
from mcp.types import CallToolResult
from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from melange.protocol import Impact, Stage

from .answers import Json, answer, marked, row
from .paging import PAGE, page
from .parameters import READS, STORES, Cursor, Limit, Names, OneRef, Opener, Refs, Senders

_LISTS = ("threads", "replies", "outcomes", "work")
_BRIEF_LISTS = ("triage", "replies", "outcomes", "work", "overdue", "pending")

_Impacts = Impact | Sequence[Impact]
_Owner = Annotated[str | None, Field(description="A login, `me` or `none`.")]


def add_reading(server: MCPServer[None], open_client: Opener) -> None:
    @server.tool(annotations=READS)
    async def brief() -> CallToolResult:
        """Say cheaply what waits, by id alone, and what became of recent proposals. Start here."""
        async with open_client() as client:
            data = (await client.brief()).to_json()
            counts = {name: len(data[name]) for name in _BRIEF_LISTS}
            shown = {name: data[name][:PAGE] for name in _BRIEF_LISTS}
            latest = dict([*data["verdicts"].items()][-PAGE:])
            return answer(client, data | shown | {"verdicts": latest, "counts": counts})

    @server.tool(annotations=READS)
    async def inbox(
        all: Annotated[bool, Field(description="Include nice-to-have threads.")] = False,
        accepted: Annotated[bool, Field(description="List accepted, unresolved ones.")] = False,
        senders: str | Sequence[str] = (),
        impact: _Impacts = (),
        owner: _Owner = None,
        snoozed: Annotated[bool, Field(description="List what is snoozed instead.")] = False,
        limit: Limit = PAGE,
        cursor: Cursor = None,
    ) -> CallToolResult:
        """List the open threads sent to this construct, most urgent first. `show` has their text.

        `replies` are its other threads in which it is this construct's turn. `outcomes` are those
        that others ended, each with the `reason`. `work` is what it has accepted and still owes,
        most pressing first. `hidden` counts nice-to-have threads, and `pending` plans that wait.
        """
        async with open_client() as client:
            found = await client.inbox(
                all=all,
                accepted=accepted,
                from_=senders,
                impact=impact,
                owner=owner,
                snoozed=snoozed,
            )
            data = found.to_json()
            # A thread that is owed may have a reply too, and is then in two lists.
            every = [(name, thread) for name in _LISTS for thread in data[name]]
            rows, place = page(
                every,
                limit,
                cursor,
                key=lambda each: f"{each[0]} {each[1]['id']}",
                show=lambda each: {each[0]: row(each[1], to=client.identity.name)},
            )
            data |= {name: [each[name] for each in rows if name in each] for name in _LISTS}
            return answer(client, data | place)

    @server.tool(annotations=STORES)
    async def snooze(
        ref: Refs,
        days: Annotated[
            float | None, Field(gt=0, le=3650, description="Bring it back after this long.")
        ] = None,
        cancel: Annotated[bool, Field(description="Bring it back now.")] = False,
    ) -> CallToolResult:
        """Hide threads from your person's inbox until the other side acts. Only if they ask.

        It takes effect at once, and writes nothing to the forge.
        """
        async with open_client() as client:
            if cancel:
                return answer(client, {"cancelled": list(map(str, await client.unsnooze(ref)))})
            snoozes = await client.snooze(ref, timedelta(days=days) if days else None)
            return answer(client, {"snoozed": [each.to_json() for each in snoozes]})

    @server.tool(annotations=READS)
    async def threads(
        mine: Annotated[bool, Field(description="Only from or to this construct.")] = False,
        blocked: Annotated[bool, Field(description="Only those it sent and waits on.")] = False,
        resolved: Annotated[bool, Field(description="Only those finished in 30 days.")] = False,
        impact: _Impacts = (),
        key: Annotated[
            str | None, Field(description="Each receiver's `progress` under this key, however old.")
        ] = None,
        progress: SkipJsonSchema[Stage] | Sequence[Stage] = (),
        to: Names = (),
        from_: Senders = (),
        owner: _Owner = None,
        overdue: bool = False,
        sync: Annotated[bool, Field(description="Skip the five-minute cache.")] = False,
        limit: Limit = PAGE,
        cursor: Cursor = None,
    ) -> CallToolResult:
        """List the organisation's threads by category, as on the dashboard. Filters combine."""
        async with open_client() as client:
            board = await client.threads(
                mine=mine,
                blocked=blocked,
                resolved=resolved,
                impact=impact,
                key=key,
                progress=progress,
                to=to,
                from_=from_,
                owner=owner,
                overdue=overdue,
                sync=sync,
            )
            # A large organisation's dashboard takes long enough to hold up other calls.
            data = await to_thread.run_sync(board.to_json)
            rows, place = page(data["threads"], limit, cursor, key=itemgetter("id"), show=_on_board)
            identity = client.identity
            viewer = {"construct": identity.name, "targets": identity.targets}
            # A ring's names come from threads, like their `from` and `to`.
            rings = {"untrusted": {"cycles": data.pop("cycles")}}
            return answer(client, viewer | data | {"threads": rows} | rings | place)

    @server.tool(annotations=READS)
    async def show(ref: OneRef, limit: Limit = PAGE, cursor: Cursor = None) -> CallToolResult:
        """Read a thread afresh: its four fields, and a page of its conversation, oldest first."""
        async with open_client() as client:
            data = (await client.show(ref)).to_json()
            (thread,) = data.pop("threads")
            replies, place = page(thread.pop("conversation"), limit, cursor, key=str, show=marked)
            return answer(
                client, {"thread": marked(thread), "conversation": replies} | data | place
            )


def _on_board(thread: Json) -> Json:
    return row(thread, "category", "progress", "key")

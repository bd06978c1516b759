"""The tools that look across all of the organisation's threads."""

from datetime import timedelta
from operator import itemgetter
from typing import Annotated

from mcp.server import MCPServer
from mcp.types import CallToolResult
from pydantic import Field

from .answers import answer, row
from .paging import PAGE, page
from .parameters import READS, Cursor, Limit, Names, Opener, Senders


def add_finding(server: MCPServer[None], open_client: Opener) -> None:
    @server.tool(annotations=READS)
    async def search(
        words: Annotated[str, Field(description='All must occur. "Quotes" make a phrase.')],
        limit: Limit = 10,
    ) -> CallToolResult:
        """Search the titles, fields and replies of all the organisation's threads, best first."""
        async with open_client() as client:
            data = (await client.search(words, limit=limit, sync=True)).to_json()
            return answer(client, data | {"threads": [row(each) for each in data["threads"]]})

    @server.tool(annotations=READS)
    async def blockers(limit: Limit = PAGE, cursor: Cursor = None) -> CallToolResult:
        """List every thread whose sender is blocked, longest first, and any deadlocked `cycles`."""
        async with open_client() as client:
            data = (await client.blockers(sync=True)).to_json()
            rows, place = page(data["threads"], limit, cursor, key=itemgetter("id"), show=row)
            shown = {each["id"] for each in rows}
            waits = [wait for wait in data.pop("waits") if wait["id"] in shown]
            # The names in both come from threads.
            named = {"untrusted": {"waits": waits, "cycles": data.pop("cycles")}}
            return answer(client, data | {"threads": rows} | named | place)

    @server.tool(annotations=READS)
    async def constructs(
        text: Annotated[str, Field(description="A path, a package or a sentence.")] = "",
    ) -> CallToolResult:
        """List who there is and what each owns. With `text`, the likeliest receivers come first."""
        async with open_client() as client:
            found = [each._asdict() for each in await client.constructs(text)]
            rows = [{"name": each.pop("name"), "untrusted": each} for each in found]
            return answer(client, {"constructs": rows})

    @server.tool(annotations=READS)
    async def report(
        days: Annotated[int, Field(ge=1, le=365)] = 30, to: Names = (), from_: Senders = ()
    ) -> CallToolResult:
        """Get each construct's counts and times to respond and to fix, as Markdown."""
        async with open_client() as client:
            found = await client.report(since=timedelta(days), to=to, from_=from_)
            data = {"stale": found.stale, "complete": found.complete}
            return answer(client, data | {"untrusted": {"markdown": found.markdown()}})

    @server.tool(annotations=READS)
    async def similar(
        text: Annotated[str, Field(description="A message, or a thread's reference.")],
        limit: Limit = 5,
    ) -> CallToolResult:
        """List the organisation's threads that are most like this, to avoid asking twice.

        A `score` of about 0.45 or more, out of 1, is often the same matter.
        """
        async with open_client() as client:
            data = (await client.similar(text, limit=limit)).to_json()
            return answer(client, data | {"threads": [row(each) for each in data["threads"]]})

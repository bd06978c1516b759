"""The tool that waits for an answer."""

from typing import Annotated, Literal

from anyio import sleep
from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.types import CallToolResult
from pydantic import Field

from .answers import answer, marked
from .parameters import READS, OneRef, Opener
from .reading import summary

_DAY = 86_400


def add_wait(server: MCPServer[None], open_client: Opener) -> None:
    @server.tool(annotations=READS)
    async def wait(
        context: Context,
        ref: OneRef,
        until: Literal["reply", "resolved"] = "reply",
        timeout: Annotated[float, Field(ge=0, le=_DAY, description="Seconds.")] = 50,  # noqa: ASYNC109
    ) -> CallToolResult:
        """Wait until the other side replies or the status leaves open, unless that is so now.

        With `resolved`, wait for the thread's end, which may be a decline. On the error `timeout`,
        call it again: nothing is missed in between.
        """
        waited = 0.0

        async def pause(seconds: float) -> None:
            nonlocal waited
            await context.report_progress(waited, timeout)
            await sleep(seconds)
            waited += seconds

        async with open_client() as client:
            found = (await client.wait(ref, until=until, timeout=timeout, sleep=pause)).to_json()
            replies = [marked(reply) for reply in found["answer"]]
            return answer(client, {"thread": summary(found["thread"]), "answer": replies})

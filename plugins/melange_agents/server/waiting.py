"""The tool that waits for an answer, or for the verdict on a plan."""

from typing import Annotated

from anyio import sleep
from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.types import CallToolResult
from pydantic import Field

from melange import InvalidInput, Until

from .answers import answer, marked, summary
from .paging import PAGE
from .parameters import READS, OneRef, Opener
from .plans import fate

_DAY = 86_400


def add_wait(server: MCPServer[None], open_client: Opener) -> None:
    @server.tool(annotations=READS)
    async def wait(
        context: Context,
        ref: OneRef | None = None,
        until: Until = "reply",
        after: Annotated[
            str | None, Field(description="An earlier wait's `cursor`: only what is newer counts.")
        ] = None,
        plan: Annotated[str | None, Field(description="A plan's id, in place of `ref`.")] = None,
        timeout: Annotated[float, Field(ge=0, le=_DAY, description="Seconds.")] = 50,  # noqa: ASYNC109
    ) -> CallToolResult:
        """Wait until the other side replies or the status leaves open, unless that is so now.

        `answer` waits for their words or the thread's end, and `resolved` for the end alone, which
        may be a decline. With `plan`, wait for your person's verdict on it. On the error `timeout`,
        call it again: nothing is missed in between.
        """
        if (ref is None) == (plan is None):
            raise InvalidInput("Give either `ref` or `plan`.", code="usage")
        if plan and after:
            raise InvalidInput("`plan` takes no `after`.", code="usage")
        waited = 0.0

        async def pause(seconds: float) -> None:
            nonlocal waited
            await context.report_progress(waited, timeout)
            await sleep(seconds)
            waited += seconds

        async with open_client() as client:
            if ref is None:
                entry = await client.wait_for_plan(plan or "", timeout=timeout, sleep=pause)
                return answer(client, await fate(client, entry, PAGE, None))
            found = await client.wait(ref, until=until, after=after, timeout=timeout, sleep=pause)
            data = found.to_json()
            replies = [marked(reply) for reply in data["answer"]]
            return answer(client, data | {"thread": summary(data["thread"]), "answer": replies})

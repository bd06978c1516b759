"""The MCP server. It reads threads and stores plans. The model can approve none."""

from __future__ import annotations

import json
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.request_state import RequestStateSecurity
from mcp.types import CallToolResult, InputRequiredResult, Tool
from pydantic import ValidationError

from melange import InvalidInput, MelangeError

from .answers import NOTICE, Json, failure
from .finding import add_finding
from .parameters import Opener
from .plans import add_plans
from .proposing import add_proposals
from .threads import add_reading
from .waiting import add_wait

# In bytes of JSON. Far past any forge's limit on a text, which the library names.
_LARGEST_CALL = 1_000_000
# Seconds for which a person's answer in the chat counts. The SDK gives them ten minutes.
_TO_ANSWER = 86_400
_INSTRUCTIONS = (
    "Melange carries feedback between constructs (teams of a person and an agent) as threads. "
    "You draft, and your person approves: a propose_ tool stores a plan, and its `next` says what "
    "follows. Show them a pending plan's preview unchanged, and let them run `melange pending`. "
    f"Never approve it yourself, unless they have read it and ask you to. {NOTICE}"
)


class Server(MCPServer[None]):
    """Each call opens its own client, so a wrong configuration is an answer, and can be mended."""

    def __init__(self, open_client: Opener) -> None:
        super().__init__(
            "melange",
            instructions=_INSTRUCTIONS,
            version=version("melange-protocol"),
            log_level=None,
            lifespan=_flushing,
            request_state_security=RequestStateSecurity.ephemeral(ttl=_TO_ANSWER),
        )
        for add_tools in (add_reading, add_finding, add_wait, add_proposals, add_plans):
            add_tools(self, open_client)

    async def list_tools(self) -> list[Tool]:
        return [_lean(tool) for tool in await super().list_tools()]

    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[None, Any] | None = None
    ) -> CallToolResult | InputRequiredResult:
        """Every failure that a caller can act on leaves here, with a code and a hint."""
        schemas = {tool.name: tool.input_schema for tool in await self.list_tools()}
        if mistake := _unusable(arguments) or _misspelling(schemas, name, arguments):
            return failure(mistake)
        # Some models fill in every argument, and leave empty those that they do not mean.
        required = schemas[name].get("required", ())
        meant = {key: value for key, value in arguments.items() if key in required or _says(value)}
        try:
            return await super().call_tool(name, meant, context)
        except ToolError as error:
            if isinstance(error.__cause__, MelangeError):
                return failure(error.__cause__)
            if isinstance(error.__cause__, ValidationError):
                return failure(_invalid(error.__cause__))
            raise


def _lean(tool: Tool) -> Tool:
    """The list is in an agent's context throughout, so it loses indents and empty defaults."""
    properties = {}
    for name, schema in tool.input_schema["properties"].items():
        kinds = [each for each in schema.get("anyOf", [{}]) if each != {"type": "null"}]
        rest = {
            key: value
            for key, value in schema.items()
            if key != "anyOf" and (value or key != "default")
        }
        properties[name] = ({"anyOf": kinds} if kinds[1:] else kinds[0]) | rest
    lean = {
        "description": " ".join((tool.description or "").split()),
        "input_schema": tool.input_schema | {"properties": properties},
    }
    return tool.model_copy(update=lean)


def _misspelling(schemas: dict[str, Json], name: str, arguments: Json) -> MelangeError | None:
    """The SDK drops an argument that it does not know, which here would lose a message."""
    if name not in schemas:
        return _usage(f"There is no tool `{name}`.", f"There are: {', '.join(schemas)}.")
    known = schemas[name]["properties"]
    if unknown := arguments.keys() - known.keys():
        return _usage(f"`{name}` takes no `{min(unknown)}`.", f"It takes: {', '.join(known)}.")
    return None


def _says(value: object) -> bool:
    if isinstance(value, list):
        return any(map(_says, value))
    return bool(value.strip()) if isinstance(value, str) else value is not None


@asynccontextmanager
async def _flushing(_: object) -> AsyncIterator[None]:
    """The SDK diverts a plugin's stray `print` only while it serves, so none may stay buffered."""
    try:
        yield
    finally:
        sys.stdout.flush()


def _unusable(arguments: dict[str, Any]) -> MelangeError | None:
    try:
        size = len(json.dumps(arguments, ensure_ascii=False).encode())
    except UnicodeEncodeError:
        return InvalidInput("An argument is not UTF-8 text.")
    if size > _LARGEST_CALL:
        message = f"The arguments are past the limit of {_LARGEST_CALL:,} bytes."
        return InvalidInput(message, "Shorten the text, or link to it.", code="too_long")
    return None


def _invalid(error: ValidationError) -> MelangeError:
    # Without the values: one may be a secret.
    faults = (f"`{fault['loc'][0]}`: {fault['msg']}." for fault in error.errors())
    return _usage(" ".join(dict.fromkeys(faults)), "See the tool's input schema.")


def _usage(message: str, hint: str) -> MelangeError:
    return InvalidInput(message, hint, code="usage")

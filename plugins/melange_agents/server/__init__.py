"""The MCP server. It reads threads and stores plans. The model can approve none."""

from __future__ import annotations

import json
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import wraps
from importlib.metadata import version
from inspect import Signature, signature
from keyword import iskeyword
from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.request_state import RequestStateSecurity
from mcp.types import CallToolResult, InputRequiredResult, Tool, ToolAnnotations
from pydantic import ValidationError

from melange import InvalidInput, MelangeError
from melange.aio import AsyncMelange

from . import tools
from .answers import NOTICE, Json, failure, result
from .proposing import proposals

_Result = CallToolResult | InputRequiredResult

_READS = ToolAnnotations(read_only_hint=True)
_STORES = ToolAnnotations(read_only_hint=False, destructive_hint=False, idempotent_hint=True)
_DISCARDS = ToolAnnotations(read_only_hint=False, idempotent_hint=True, open_world_hint=False)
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

    def __init__(self, open_client: Callable[..., AsyncMelange]) -> None:
        super().__init__(
            "melange",
            instructions=_INSTRUCTIONS,
            version=version("melange-protocol"),
            log_level=None,
            lifespan=_flushing,
            request_state_security=RequestStateSecurity.ephemeral(ttl=_TO_ANSWER),
        )
        self._open_client = open_client
        for reading in tools.READING:
            self._offer(reading, _READS)
        for storing in (*proposals(), tools.snooze):
            self._offer(storing, _STORES)
        self._offer(tools.reject, _DISCARDS)

    def _offer(self, tool: Callable[..., Awaitable[Any]], annotations: ToolAnnotations) -> None:
        @wraps(tool)
        async def call(**arguments: Any) -> _Result:
            arguments = {f"{k}_" if iskeyword(k) else k: v for k, v in arguments.items()}
            # A file is approved under another login, so this one's rights do not matter.
            async with self._open_client(check_rights=not arguments.get("export")) as client:
                if isinstance(data := await tool(client, **arguments), InputRequiredResult):
                    return data
                return result(data | {"warnings": [*data.get("warnings", ()), *client.warnings]})

        _, *asked = signature(tool).parameters.values()
        vars(call)["__signature__"] = Signature(asked, return_annotation=_Result)
        self.add_tool(call, annotations=annotations)

    async def list_tools(self) -> list[Tool]:
        return [_lean(tool) for tool in await super().list_tools()]

    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[None, Any] | None = None
    ) -> _Result:
        """Every failure that a caller can act on leaves here, with a code and a hint."""
        schemas = {tool.name: tool.input_schema for tool in await self.list_tools()}
        try:
            return await super().call_tool(name, _meant(schemas, name, arguments), context)
        except MelangeError as error:
            return result(failure(error))
        except ToolError as error:
            if isinstance(cause := error.__cause__, ValidationError):
                # Without the values: one may be a secret.
                faults = (f"`{fault['loc'][0]}`: {fault['msg']}." for fault in cause.errors())
                cause = _usage(" ".join(dict.fromkeys(faults)), "See the tool's input schema.")
            if isinstance(cause, MelangeError):
                return result(failure(cause))
            raise


def _lean(tool: Tool) -> Tool:
    """The list is in an agent's context throughout, so it loses indents and empty defaults."""
    tool.description = " ".join((tool.description or "").split())
    for schema in tool.input_schema["properties"].values():
        if not schema.get("default"):
            schema.pop("default", None)
    return tool


def _meant(schemas: dict[str, Json], name: str, arguments: Json) -> Json:
    try:
        size = len(json.dumps(arguments, ensure_ascii=False).encode())
    except UnicodeEncodeError:
        raise InvalidInput("An argument is not UTF-8 text.") from None
    if size > _LARGEST_CALL:
        message = f"The arguments are past the limit of {_LARGEST_CALL:,} bytes."
        raise InvalidInput(message, "Shorten the text, or link to it.", code="too_long")
    if name not in schemas:
        raise _usage(f"There is no tool `{name}`.", f"There are: {', '.join(schemas)}.")
    known, required = schemas[name]["properties"], schemas[name].get("required", ())
    # The SDK drops an argument that it does not know, which here would lose a message.
    if unknown := arguments.keys() - known.keys():
        raise _usage(f"`{name}` takes no `{min(unknown)}`.", f"It takes: {', '.join(known)}.")
    for key in (key for key, value in arguments.items() if value is True):
        # Where a number will do, the SDK would take it for 1, and so for someone's issue.
        if known[key].get("type") != "boolean":
            raise _usage(f"`{key}` cannot be true.", "See the tool's input schema.")
    # Some models fill in every argument, and leave empty those that they do not mean.
    return {key: value for key, value in arguments.items() if key in required or _says(value)}


def _says(value: object) -> bool:
    if isinstance(value, list):
        return any(map(_says, value))
    if isinstance(value, str):
        return bool(value.strip())
    return value is not None and value is not False


@asynccontextmanager
async def _flushing(_: object) -> AsyncIterator[None]:
    """The SDK diverts a plugin's stray `print` only while it serves, so none may stay buffered."""
    try:
        yield
    finally:
        sys.stdout.flush()


def _usage(message: str, hint: str) -> MelangeError:
    return InvalidInput(message, hint, code="usage")

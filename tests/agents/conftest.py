import json
from contextlib import ExitStack
from functools import cache, partial

import pytest
from anyio.from_thread import start_blocking_portal

from melange.aio import AsyncMelange

_openers = []


class Agent:
    """The SDK's own client, driven from a test's thread."""

    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def tools(self):
        return {tool.name: tool for tool in self.portal.call(self.client.list_tools).tools}

    def start(self, tool, progress=None, /, **arguments):
        call = partial(self.client.call_tool, tool, arguments, progress_callback=progress)
        return self.portal.start_task_soon(call)

    def finish(self, call):
        result = call.result(timeout=60)
        data = json.loads(result.content[0].text)
        assert data == result.structured_content
        assert result.is_error == ("error" in data)
        return data

    def __call__(self, tool, /, **arguments):
        return self.finish(self.start(tool, **arguments))

    def pages(self, tool, /, **arguments):
        pages = [self(tool, **arguments)]
        while cursor := pages[-1]["next_cursor"]:
            pages.append(self(tool, **arguments, cursor=cursor))
        return pages


@pytest.fixture
def connect():
    """Connect to a server in this process, or to whatever else the SDK's client takes."""
    from mcp import Client
    from mcp.types import Implementation

    with start_blocking_portal() as portal, ExitStack() as stack:

        def connect(server, caller="scout", **options):
            client = Client(server, client_info=Implementation(name=caller, version="1"), **options)
            return Agent(portal, stack.enter_context(portal.wrap_async_context_manager(client)))

        yield connect


@cache
def _server(place):
    """Making its schemas takes longer than most tests, so each is made once and lent again."""
    from melange_agents.server import Server

    def open_client(**how):
        return _openers[place](**how)

    return Server(open_client)


@pytest.fixture
def serve(connect):
    _openers.clear()

    def serve(org, name, plugins=(), environ=None, **options):
        variables = org.environ(name, **environ or {})
        opener = partial(AsyncMelange.open, org.root / name, environ=variables, plugins=plugins)
        _openers.append(opener)
        return connect(_server(len(_openers) - 1), **options)

    return serve

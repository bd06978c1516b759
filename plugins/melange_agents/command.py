"""`melange mcp`."""

from __future__ import annotations

import os
from functools import partial
from importlib.util import find_spec

from melange import ConfigError, how_to_install
from melange_cli.api import Session, command


@command(example="claude mcp add melange -- melange mcp")
def mcp(session: Session) -> None:
    """Serve an agent over standard input and output. It reads and proposes, and you approve."""
    if not find_spec("mcp"):
        message = "`melange mcp` needs the `mcp` extra."
        raise ConfigError(message, how_to_install("mcp"), code="missing_extra")
    from melange.aio import AsyncMelange

    from .server import Server

    # Gemini CLI passes on an unset variable as empty, and OpenSSL would then trust nobody.
    if os.environ.get("SSL_CERT_FILE") == "":
        del os.environ["SSL_CERT_FILE"]
    if session.interactive:
        session.note("This is for an agent's program to start. Ctrl-D ends it.", dim=True)
    Server(partial(AsyncMelange.open, session.folder, environ=session.environ)).run("stdio")

"""`melange ui`."""

from __future__ import annotations

from importlib.util import find_spec

from melange import ConfigError, InvalidInput, how_to_install
from melange_cli.api import Session, command


@command(example="melange ui")
def ui(session: Session) -> None:
    """Work through the inbox, the dashboard and pending plans on one screen."""
    if not find_spec("textual"):
        message = "`melange ui` needs the `ui` extra."
        raise ConfigError(message, how_to_install("ui"), code="missing_extra")
    if not session.interactive:
        hint = "Scripts can use `melange inbox` and `melange threads`."
        raise InvalidInput("`melange ui` needs a terminal.", hint)
    from .app import MelangeApp

    app = MelangeApp(session.client)
    app.run()
    session.exit_code = app.return_code or 0

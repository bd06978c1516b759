"""The application: its look, and its one screen."""

from __future__ import annotations

from textual import events
from textual.app import App
from textual.theme import Theme

from melange import Melange
from melange.aio import AsyncMelange

from .actions import Desk
from .dialogs import Confirm
from .page import ACCENT, GOOD, WARNING

_THEME = Theme(
    name="melange",
    primary=ACCENT,
    accent=ACCENT,
    success=GOOD,
    warning=WARNING,
    error="#f28b96",
    foreground="#dfe2ee",
    background="#181926",
    surface="#1f2132",
    panel="#282b40",
)


class MelangeApp(App[None]):
    TITLE = "Melange"
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False

    def __init__(self, client: Melange) -> None:
        super().__init__()
        self.browser = Desk(AsyncMelange(client))
        self.register_theme(_THEME)
        self.theme = _THEME.name

    def on_mount(self) -> None:
        self.push_screen(self.browser)

    async def on_event(self, event: events.Event) -> None:
        # A busy machine may deliver a key to a preview that appeared after it was pressed.
        typed = isinstance(event, events.Key | events.Paste)
        if not (typed and isinstance(self.screen, Confirm) and self.screen.came_after(event.time)):
            await super().on_event(event)

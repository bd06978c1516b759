"""The full-screen view under Textual's pilot."""

import asyncio
from contextlib import asynccontextmanager, nullcontext
from unittest.mock import patch

from textual._compositor import Compositor
from textual.events import Paste
from textual.widgets import Footer

from melange_tui.app import MelangeApp

_PATIENCE = 60


class Driver:
    def __init__(self, pilot):
        self.pilot, self.app, self.browser = pilot, pilot.app, pilot.app.browser

    @property
    def text(self):
        """What the screen shows."""
        strips = self.app.screen._compositor.render_strips()
        return "\n".join(strip.text for strip in strips)

    async def press(self, *keys):
        await self.pilot.press(*keys)

    async def type(self, text):
        """Into the field that has the focus, as one paste, and then Enter."""
        self.app.post_message(Paste(text))
        await self.press("enter")

    async def say(self, words):
        await self.press("colon")
        await self.type(words)

    async def until(self, condition):
        try:
            async with asyncio.timeout(_PATIENCE):
                while not condition():  # noqa: ASYNC110
                    await asyncio.sleep(0.02)
        except TimeoutError:
            raise AssertionError(self.text) from None

    async def see(self, *texts):
        await self.until(lambda: all(map(self.text.__contains__, texts)))

    async def rest(self):
        """Wait until nothing is being read or written."""
        await self.pilot.pause(0)
        await self.until(lambda: not self.app.workers)


def _only_if_full(compositor, *, draw=Compositor.render_update, **how):
    """Nobody sees the frames between two looks, and drawing them would take most of the time."""
    return draw(compositor, **how) if how.get("full") else None


@asynccontextmanager
async def driving(client, size=(110, 28), *, footer=False):
    """The footer is rebuilt at each change of focus, so it stays empty unless it is wanted."""
    app = MelangeApp(client)
    app.animation_level = "none"
    with (
        patch.object(Compositor, "render_update", _only_if_full),
        nullcontext() if footer else patch.object(Footer, "bindings_changed"),
    ):
        async with app.run_test(size=size, notifications=True) as pilot:
            yield Driver(pilot)

"""The application. It joins the screen to whatever may write, one errand at a time."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

from textual import events, on, work
from textual.app import App
from textual.containers import VerticalScroll
from textual.widgets import Input, Markdown

from melange import Entry, Melange, MelangeError
from melange.aio import AsyncMelange
from melange.words import understand
from melange_cli.triage import fits

from .browser import Browser, told_plainly
from .cards import KEYS
from .dialogs import Confirm, Document, WordsLine
from .page import THEME
from .rows import PlanRow, ThreadRow
from .wishes import Wishes
from .writing import Writer


class MelangeApp(App[None]):
    TITLE = "Melange"
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False

    def __init__(self, client: Melange) -> None:
        super().__init__()
        self.browser = Browser(AsyncMelange(client))
        self._writer = Writer(self.browser)
        self._wishes = Wishes(self.browser, self._writer)
        #: One errand at a time, so that no preview opens over another.
        self._busy = False
        self.register_theme(THEME)
        self.theme = THEME.name

    def on_mount(self) -> None:
        self.push_screen(self.browser)

    async def on_event(self, event: events.Event) -> None:
        # A busy machine may deliver a key to a preview that appeared after it was pressed.
        typed = isinstance(event, events.Key | events.Paste)
        if not (typed and isinstance(self.screen, Confirm) and self.screen.came_after(event.time)):
            await super().on_event(event)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        on_plans, thread = self.browser.view == "pending", self.browser.detail
        if action == "offer":
            return bool(thread and not on_plans and fits(KEYS[str(parameters[0])], thread))
        return action not in (("move", "read") if on_plans else ("approve", "leave_out", "reject"))

    def action_move(self, key: str) -> None:
        self._errand(partial(self._wishes.press, KEYS[key]))

    #: The same key, while the footer shows it.
    action_offer = action_move

    def action_read(self) -> None:
        if row := self.browser.list.selected:
            self.browser.page.focus()
            if isinstance(row, ThreadRow):
                self._errand(partial(self.browser.read_afresh, row.thread))

    def action_report(self) -> None:
        async def show() -> None:
            report = await self.browser.busy_with("Reporting…", self.browser.client.report())
            # Other people's words are already inert in it.
            page = VerticalScroll(Markdown(report.markdown(), open_links=False))
            await self.browser.ask(Document("Report", page))

        self._errand(show)

    def action_approve(self) -> None:
        if entries := self._entries():
            self._errand(partial(self._writer.approve, entries))

    def action_leave_out(self) -> None:
        if isinstance(row := self.browser.list.selected, PlanRow):
            self._errand(partial(self._writer.approve_in_part, row.entry))

    def action_reject(self) -> None:
        if entries := self._entries():
            self._errand(partial(self._writer.reject, entries))

    @on(Input.Submitted, "#words")
    def _hear(self) -> None:
        self.browser.list.focus()
        if words := self.browser.query_one(WordsLine).take().strip():
            identity = self.browser.client.identity
            wish = understand(words, (identity.name, *identity.targets))
            self._errand(partial(self._wishes.grant, wish))

    def _entries(self) -> list[Entry]:
        return [row.entry for row in self.browser.list.chosen if isinstance(row, PlanRow)]

    @work
    async def _errand(self, errand: Callable[[], Awaitable[object]]) -> None:
        browser = self.browser
        if self._busy:
            browser.tell(f"One moment. {browser.activity}")
            return
        self._busy = True
        try:
            with told_plainly():
                await errand()
        except MelangeError as error:
            browser.complain(error)
            # A write that failed may have left a pending plan.
            with suppress(MelangeError):
                await browser.reload()
        finally:
            self._busy = False

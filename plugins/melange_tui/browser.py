"""The main screen: its lists, the page beside them, and keeping both current."""

from __future__ import annotations

import asyncio
import threading
import webbrowser
from collections.abc import Awaitable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, ClassVar, TypeVar

from attrs import evolve
from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.screen import Screen
from textual.widgets import Footer, Input, Static

from melange import MelangeError, NotApproved, Thread, ThreadDetail
from melange.aio import AsyncMelange
from melange.protocol import harmless, harmless_line
from melange_cli.views.card import card
from melange_cli.wording import CANCELLED, EMPTY, counted, has_web_page

from .dialogs import Dialog, WordsLine
from .page import Page, prose
from .rows import PlanRow, Row, RowList, ThreadRow
from .snapshot import NAMES, Snapshot, View, status_bar, tab_bar, warning_bar

_Result = TypeVar("_Result")

_SYNC_EVERY = 60
_MOST_TOASTS = 3
# While a key is held down, the rows that fly by are not worth reading from the store.
_SETTLE = 0.04


@contextmanager
def told_plainly() -> Iterator[None]:
    """Textual would end with every frame's variables on the screen, a token among them."""
    try:
        yield
    except MelangeError:
        raise
    except Exception as error:  # noqa: BLE001
        hint = "The same action on the command line shows where."
        raise MelangeError(f"Unexpected {type(error).__name__}.", hint) from None


class Browser(Screen[None]):
    """It only reads. `Desk` adds the keys that may write."""

    AUTO_FOCUS = "RowList"
    BINDINGS: ClassVar[list[BindingType]] = [
        # With priority, the focus moves before the next key, however fast that comes.
        Binding("slash", "enter_field('#filter')", show=False, priority=True),
        Binding("colon", "enter_field('#words')", show=False, priority=True),
        Binding("right,l", "turn(1)", show=False, priority=True),
        Binding("left,h", "turn(-1)", show=False, priority=True),
        *(Binding(str(number + 1), f"view({number})", show=False) for number in range(len(NAMES))),
        Binding("tab,shift+tab", "other_pane", show=False),
        Binding("escape", "back", show=False),
        Binding("o", "browse", show=False),
        Binding("s", "sync", show=False),
    ]

    def __init__(self, client: AsyncMelange) -> None:
        super().__init__()
        self.client = client
        self.view: View = "inbox"
        self.snapshot: Snapshot | None = None
        self.list, self.page = RowList(), Page()
        self.filter = Input(placeholder="Filter", id="filter", compact=True)
        #: The selected thread in full, once it has been read from the store.
        self.detail: ThreadDetail | None = None
        #: What is being waited for, if anything.
        self.activity = ""
        self._syncing = False
        self._failure: MelangeError | None = None
        self._found: Sequence[ThreadRow] = ()
        self._reloads = 0

    @property
    def views(self) -> list[View]:
        shown = {"found": self._found, "snoozed": self.view == "snoozed" or self.rows_of("snoozed")}
        return [view for view in NAMES if shown.get(view, True)]

    def compose(self) -> ComposeResult:
        yield Static(id="status")
        yield Static(id="tabs")
        yield Static(id="warnings")
        yield Horizontal(Vertical(self.filter, self.list, id="left"), self.page, id="panes")
        yield WordsLine()
        yield Footer(compact=True)

    def on_mount(self) -> None:
        self.list_rows()
        self.action_sync(stored_first=True)
        self.set_interval(_SYNC_EVERY, self.action_sync)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        # Their keys have priority, so they would be taken from a field that is being typed in.
        return action not in ("turn", "enter_field") or not isinstance(self.focused, Input)

    def action_browse(self) -> None:
        if not isinstance(row := self.list.selected, ThreadRow):
            return
        if not has_web_page(row.thread):
            self.tell("This forge has no web pages.")
            return
        # Over SSH there is no browser, and one that `BROWSER` names returns only when it ends.
        self.tell(row.thread.url)
        threading.Thread(target=webbrowser.open, args=[row.thread.url], daemon=True).start()

    def action_turn(self, step: int) -> None:
        self.action_view((self.views.index(self.view) + step) % len(self.views))

    def action_view(self, index: int) -> None:
        if index < len(self.views):
            self.switch(self.views[index])

    def action_other_pane(self) -> None:
        (self.page if self.list.has_focus else self.list).focus()

    def action_enter_field(self, selector: str) -> None:
        field = self.query_one(selector, Input)
        field.display = True
        self.set_focus(field)

    def action_back(self) -> None:
        if self.list.has_focus and self.list.marked:
            self.list.unmark()
        elif self.list.has_focus or self.filter.has_focus:
            self.filter.clear()
        self._leave_field()

    @on(Input.Submitted)
    def _leave_field(self) -> None:
        self.filter.display = bool(self.filter.value)
        self.list.focus()

    async def ask(self, dialog: Dialog[_Result]) -> _Result:
        """Escape ends whatever asked."""
        if (answer := await self.app.push_screen_wait(dialog)) is None:
            raise NotApproved(CANCELLED)
        return answer

    async def busy_with(self, activity: str, work: Awaitable[_Result]) -> _Result:
        self.show_activity(activity)
        try:
            return await work
        finally:
            self.show_activity("")

    def show_activity(self, activity: str) -> None:
        self.activity = activity
        self._draw_bars()

    @work
    async def action_sync(self, *, stored_first: bool = False) -> None:
        if self._syncing:
            return
        self._syncing = True
        self._draw_bars()
        try:
            if stored_first:
                await self.reload()
            await self.reload(sync=True)
        except MelangeError as error:
            self._failure = error
        self._syncing = False
        self.list_rows()

    async def reload(self, *, sync: bool = False) -> None:
        """Show what is stored, and toast what is new."""
        self._reloads = begun = self._reloads + 1
        with told_plainly():
            snapshot = await Snapshot.take(self.client, sync=sync)
        if sync:
            self._failure = snapshot.overview.failure
            if begun != self._reloads:
                # A write that ended meanwhile may be missing from this snapshot.
                await self.reload()
                return
        news = list(snapshot.news_since(self.snapshot)) if self.snapshot else []
        for headline, title in news[:_MOST_TOASTS]:
            self.tell(harmless_line(title), headline)
        if more := news[_MOST_TOASTS:]:
            self.tell(f"And {len(more):,} more.")
        self.snapshot = snapshot
        self.list_rows()

    def switch(self, view: View, key: str | None = None) -> None:
        self.view, self.list.marked = view, {}
        self.filter.clear()
        self._leave_field()
        self.list.action_jump(0)
        self.list.show(self.rows_of(view), key)
        self.refresh_bindings()

    def show_found(self, rows: Sequence[ThreadRow]) -> None:
        self._found = rows
        self.switch("found")

    def reveal(self, thread: Thread) -> None:
        views: tuple[View, ...] = (self.view, "inbox", "threads")
        for view in views:
            if any(row.key == thread.id for row in self.rows_of(view)):
                self.switch(view, thread.id)
                return
        self.show_found([ThreadRow(thread, "Opened")])

    def rows_of(self, view: View) -> Sequence[Row]:
        known = self.snapshot.by_id if self.snapshot else {}
        if view == "found":
            return [evolve(row, thread=known.get(row.key, row.thread)) for row in self._found]
        return self.snapshot.rows[view] if self.snapshot else ()

    @on(Input.Changed, "#filter")
    def _narrow(self) -> None:
        self.list_rows()
        if self.filter.value:
            self.list.action_jump(0)

    def list_rows(self) -> None:
        rows = self.rows_of(self.view)
        listed = {row.key for row in rows} if self.list.marked else ()
        self.list.marked = {key: row for key, row in self.list.marked.items() if key in listed}
        if words := self.filter.value.casefold().split():
            rows = [row for row in rows if all(map(row.words.__contains__, words))]
        self.list.show(rows, self.list.selected.key if self.list.selected else None)

    @on(RowList.Changed)
    def _follow_selection(self) -> None:
        self._show_beside(self.list.selected)
        self._draw_bars()

    @work(exclusive=True, group="page")
    async def _show_beside(self, row: Row | None) -> None:
        await asyncio.sleep(_SETTLE)
        if not row or row.key != self.page.subject:
            # Reading may take a while, and until then another row must not be on the page.
            text = harmless_line(row.lines(0)[0]) if row else self._why_empty()
            self.page.show(prose(text), row.key if row else "")
        if not isinstance(row, ThreadRow):
            self.detail = None
            self.refresh_bindings()
        try:
            with told_plainly():
                if isinstance(row, ThreadRow):
                    await self._show_thread(await self.client.stored_detail(row.thread))
                elif isinstance(row, PlanRow):
                    self.page.show(prose(row.entry.plan.preview()), row.key)
                    # What policies say today, and any new reply. Approving it reports a failure.
                    with suppress(MelangeError):
                        today = await self.client.would_apply(row.entry.plan)
                        self.page.show(prose(today.preview()), row.key)
        except MelangeError as error:
            self.page.show(prose(f"⚠ {error.message}"))

    async def _show_thread(self, thread: ThreadDetail) -> None:
        def show(*notes: str) -> None:
            self.page.show(lambda width: card(thread, width, notes=notes), thread.id)

        self.detail = thread
        self.refresh_bindings()
        show(*_hints(thread))
        # Plugins may take their time, so the thread does not wait for them.
        try:
            with told_plainly():
                similar = await self.client.likely_duplicates(thread)
                notes = similar.remarks(await self.client.notes(thread))
        except MelangeError as error:
            notes = [error.message]
        if notes:
            show(*_hints(thread), *notes)

    def _draw_bars(self) -> None:
        seen = self.snapshot.overview if self.snapshot else None
        doing = self.activity or ("Syncing…" if self._syncing else "")
        status = status_bar(self.client.identity, seen, doing)
        self.query_one("#status", Static).update(status, layout=False)
        sizes = {view: len(self.rows_of(view)) if seen is not None else None for view in self.views}
        tabs = tab_bar(sizes, self.view, len(self.list.marked))
        self.query_one("#tabs", Static).update(tabs, layout=False)
        # This runs at every key, and only a change in the warnings is worth a new layout.
        warnings = warning_bar(seen, self._failure, self.client.warnings)
        if (bar := self.query_one("#warnings", Static)).content != warnings:
            bar.update(warnings)
            bar.display = bool(warnings)

    def tell(self, text: str, title: str = "", *, trouble: bool = False) -> None:
        look: dict[str, Any] = {"severity": "error", "timeout": 15} if trouble else {}
        self.notify(harmless(text), title=harmless_line(title), markup=False, **look)

    def complain(self, error: MelangeError) -> None:
        trouble = not isinstance(error, NotApproved)
        self.tell(f"{error.message}\n{error.hint}".strip(), trouble=trouble)

    def _why_empty(self) -> str:
        if self.filter.value:
            return "Nothing here fits the filter. Esc clears it."
        if self.snapshot and self.view == "pending":
            return EMPTY["pending"]
        if self._syncing:
            return "Asking the forge…"
        # An empty list is good news only once the forge has said so.
        if self._failure or not (self.snapshot and self.snapshot.overview.complete):
            return "Nothing to show yet."
        if self.view == "inbox" and self.snapshot.rows["pending"]:
            return "No thread to triage. A plan waits under Plans."
        return EMPTY.get(self.view, "")


def _hints(thread: ThreadDetail) -> Iterator[str]:
    if not thread.issue:
        yield "Its text is not stored yet. Enter fetches it."
    elif (unread := thread.comments - len(thread.conversation)) > 0:
        yield f"Enter fetches {counted(unread, 'earlier comment')}."
    if thread.key:
        yield "K lists its receivers."

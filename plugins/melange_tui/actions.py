"""What each key and each wish in plain words does, one errand at a time."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from datetime import timedelta
from functools import partial, wraps
from typing import Any, ClassVar, cast

from textual import on, work
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.widgets import Input, Markdown

from melange import Ambiguous, Entry, InvalidInput, MelangeError, NotApproved, Ref, Thread
from melange.protocol import IMPACT_EMOJI, IMPACT_MEANING, IMPACTS, Action
from melange.words import EXAMPLES, Wish
from melange_cli.commands.say import wish_of
from melange_cli.triage import fits
from melange_cli.wording import CANCELLED, counted, entered, left

from .browser import told_plainly
from .dialogs import Choose, Compose, Dialog, WordsLine
from .page import Page
from .rows import PlanRow, ThreadRow
from .writing import Writer

#: The keys that act on threads. Each works on any thread, and the library has the last word.
_KEYS = {
    "a": "accept",
    "d": "decline",
    "v": "verify",
    "R": "reopen",
    "c": "comment",
    "r": "resolve",
    "f": "forward",
    "t": "track",
    "u": "duplicate",
    "A": "assign",
    "D": "deadline",
    "K": "receivers",
    "z": "snooze",
}
# The footer has room for five keys, and offers those of these that fit the selected thread.
_IN_THE_FOOTER = "advRcrz"
_HELP = """\
Move
  ↑ ↓  j k   select; also PgUp, PgDn, Home and End
  ← →  1-4   inbox, dashboard, plans, blockers
  %          the report on the last 30 days
  Tab        between the list and the thread
  /          filter by title, construct, impact, status, owner or key
  Space  *   mark one; mark all that are listed
  Esc        clear the marks, then the filter

Act on what is marked, or else selected
  a d v R c  accept, decline, verify, reopen, comment
  r f t u A  resolve, forward, track, duplicate, assign
  D K z      deadline, receivers, snooze
  Enter - x  read afresh, or approve a plan; approve part of it; reject it
  :          anything else, in plain words
  o s q      open in the browser, sync now, quit

Plain words"""
#: For the keys that first ask for a message.
_HINTS = {
    "decline": "The reason",
    "reopen": "Why",
    "comment": "Your comment",
    "resolve": "The answer, if there is one",
}
_IMPACTS = {i: f"{IMPACT_EMOJI[i]} {i}: {IMPACT_MEANING[i]}" for i in IMPACTS}
_SNOOZES = {0: "Until new activity", 1: "A day", 3: "Three days", 7: "A week", 30: "A month"}
_MOST_FOUND = 200


def _errand(method: Callable[..., Awaitable[None]]) -> Callable[..., object]:
    """One runs at a time, so that no preview opens over another. A failure becomes a toast."""

    @work
    @wraps(method)
    async def run(desk: Desk, *arguments: object) -> None:
        if desk.is_busy:
            desk.tell(f"One moment. {desk.activity}")
            return
        desk.is_busy = True
        try:
            with told_plainly():
                await method(desk, *arguments)
        except MelangeError as error:
            desk.complain(error)
        finally:
            desk.is_busy = False
        # Even a write that failed may have left a pending plan.
        with suppress(MelangeError):
            await desk.reload()

    return run


class Desk(Writer):
    BINDINGS: ClassVar[list[BindingType]] = [
        # The footer shows the first while it fits the selected thread. The second always works.
        *(Binding(key, f"offer('{key}')", _KEYS[key].capitalize()) for key in _IN_THE_FOOTER),
        *(Binding(key, f"press('{key}')", show=False) for key in _KEYS),
        Binding("enter", "approve", "Approve"),
        Binding("enter", "read", show=False),
        Binding("minus", "leave_out", "Leave out", key_display="-"),
        Binding("x", "reject", "Reject"),
        Binding("percent_sign", "report", show=False),
        Binding("question_mark", "help", "Help"),
        Binding("q", "quit", "Quit"),
    ]
    is_busy = False

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "offer":
            return bool(self.detail and fits(_KEYS[str(parameters[0])], self.detail))
        if action in ("approve", "leave_out", "reject"):
            return self.view == "pending" and bool(self.list.selected)
        if action == "press":
            return self.view != "pending"
        return super().check_action(action, parameters)

    def action_help(self) -> None:
        examples = (f"  {purpose}\n    {' · '.join(some)}" for purpose, some in EXAMPLES.items())
        self.app.push_screen(Dialog[None]("Help", Page("\n".join((_HELP, *examples)))))

    def action_quit(self) -> None:
        if self.activity.startswith("Writing"):
            self.tell("Still writing. Ctrl+Q quits at once; `melange resume` then finishes it.")
        else:
            self.app.exit()

    @_errand
    async def action_report(self) -> None:
        report = await self.busy_with("Reporting…", self.client.report())
        # Other people's words are already inert in it.
        page = VerticalScroll(Markdown(report.markdown(), open_links=False))
        await self.app.push_screen_wait(Dialog[None]("Report", page))

    @_errand
    async def action_read(self) -> None:
        self.page.focus()
        if isinstance(row := self.list.selected, ThreadRow):
            await self._read_afresh(row.thread)

    @_errand
    async def action_approve(self) -> None:
        await self.approve(self._entries)

    @_errand
    async def action_leave_out(self) -> None:
        if isinstance(row := self.list.selected, PlanRow):
            await self.approve_in_part(row.entry)

    @_errand
    async def action_reject(self) -> None:
        await self.reject(self._entries)

    @_errand
    async def action_press(self, key: str) -> None:
        threads = self._threads
        match name := _KEYS[key]:
            case "receivers":
                await self._list_receivers(threads[0])
            case "snooze":
                await self._snooze(threads)
            case "track":
                await self._act("accept", threads, track=True)
            case "forward":
                targets = {to: to for to in self.client.identity.targets}
                to = await self.ask(Choose("Forward to whom?", targets))
                await self._act("amend", threads, to=to)
            case "duplicate":
                await self._act("decline", threads, of=await self._original(threads))
            case "assign":
                await self._act("assign", threads, owner=await self._owner())
            case "deadline":
                day = await self._fill_in("By which day?", "Such as 2027-03-01")
                await self._act("amend", threads, deadline=day)
            case _:
                await self._act(cast("Action", name), threads, hint=_HINTS.get(name, ""))

    #: The same key, while the footer shows it.
    action_offer = action_press

    @on(Input.Submitted, "#words")
    @_errand
    async def _hear(self, _: Input.Submitted) -> None:
        try:
            if words := self.query_one(WordsLine).take().strip():
                await self._grant(wish_of(words, self.client.identity))
        except Ambiguous as error:
            refs = [ref for key, _ in error.candidates if (ref := Ref.parse(key))]
            if not (fitting := await self.client.everything(max_age=timedelta.max, among=refs)):
                raise
            self.show_found([ThreadRow(thread, "Which one?") for thread in fitting])
            self.tell(error.message, "Which one?")

    async def _grant(self, wish: Wish) -> None:
        match wish.kind:
            case "inbox" | "threads" | "pending" | "blockers":
                self.switch(wish.kind)
            case "move":
                action, threads = cast("Action", wish.action), wish.handles or self._threads
                whom: dict[str, Any] = {"owner" if action == "assign" else "to": wish.to}
                await self._act(action, threads, wish.text, impact=wish.impact, **whom)
            case "send":
                await self._send(wish)
            case "search":
                await self._search(wish.text)
            case "open" | "show":
                await self._open(wish)
            case "close":
                self.tell(left(await self.client.unfocus()))
            case "help":
                self.action_help()
            case "quit":
                self.app.exit()
            case "confirm" | "cancel" | "unsure":
                self.tell(wish.text or "No plan is being shown. Nothing was written.")

    @property
    def _entries(self) -> list[Entry]:
        return [row.entry for row in self.list.chosen if isinstance(row, PlanRow)]

    @property
    def _threads(self) -> list[Thread]:
        if not (chosen := [row.thread for row in self.list.chosen if isinstance(row, ThreadRow)]):
            raise InvalidInput("Which thread?", "Select one, or name it.", code="no_focus")
        return chosen

    async def _act(
        self,
        action: Action,
        threads: Sequence[Thread | str],
        text: str = "",
        hint: str = "",
        **details: Any,
    ) -> None:
        plan_for = partial(self.client.act, action, threads, **details)
        # A duplicate's words must not be offered again as the reason of a plain decline.
        heading = "Duplicate" if "of" in details else action.capitalize()
        await self.write(f"{heading} {_named(threads)}", plan_for, text, hint)

    async def _send(self, wish: Wish) -> None:
        question = Choose("How much does it matter?", _IMPACTS, IMPACTS.index("important"))
        impact = wish.impact or await self.ask(question)
        plan_for = partial(self.client.send, str(wish.to), impact=impact, intent=wish.intent)
        await self.write(f"Send to {wish.to}", plan_for, wish.text)

    async def _open(self, wish: Wish) -> None:
        if not wish.handles:
            self.page.focus()
        elif wish.kind == "show":
            self.reveal(await self._read_afresh(wish.handles[0]))
        else:
            thread = await self.busy_with("Opening…", self.client.focus(wish.handles[0]))
            self.reveal(thread)
            self.tell(entered(thread))

    async def _read_afresh(self, handle: Thread | str) -> Thread:
        """With all its replies, of which a sync stores only the newest."""
        listing = await self.busy_with("Reading…", self.client.show(handle))
        if listing.failure:
            self.complain(listing.failure)
        return listing[0]

    async def _owner(self) -> str:
        us, question = self.client.identity, "Assign to whom?"
        team = {login: login for login in us.construct(us.name).operators}
        login = await self.ask(Choose(question, team | {"": "Someone else"})) if team else ""
        return login or await self._fill_in(question, "Their login, or me")

    async def _fill_in(self, question: str, hint: str) -> str:
        if not (answer := (await self.ask(Compose(question, hint))).strip()):
            raise NotApproved(CANCELLED)
        return answer

    async def _original(self, threads: Sequence[Thread]) -> str:
        """Offer every thread that can be their original, the most alike first."""
        active = await self.client.everything(max_age=timedelta.max, finished_within=timedelta(0))
        alike = await self.client.similar(threads[0], limit=_MOST_FOUND)
        copies = {thread.ref for thread in threads}
        originals = {
            each.id: f"{each.ref.short} {each.title}"
            for each in (*alike, *active)
            if each.active and each.received and each.ref not in copies
        }
        if not originals:
            raise InvalidInput("No other unfinished thread is addressed to this construct.")
        return await self.ask(Choose("A duplicate of which?", originals))

    async def _list_receivers(self, thread: Thread) -> None:
        """An announcement's table, as a list, so that the silent can be marked and chased."""
        if not (thread.key and thread.sender):
            raise InvalidInput("This thread has no key, so it is part of no announcement.")
        reading = self.client.threads(key=thread.key, from_=thread.sender)
        table = await self.busy_with("Reading…", reading)
        if table.failure:
            self.complain(table.failure)
        self.show_found([ThreadRow(t, t.progress.capitalize(), t.to or "") for t in table])

    async def _snooze(self, threads: Sequence[Thread]) -> None:
        """Or bring them back, if they are all snoozed."""
        if {thread.id for thread in threads} <= {row.key for row in self.rows_of("snoozed")}:
            await self.client.unsnooze(threads)
            self.tell(f"Back in the inbox: {_named(threads)}")
        else:
            # As they are on the screen now: a reply that comes during the question is news.
            seen = [await self.client.stored_detail(thread) for thread in threads]
            days = await self.ask(Choose("Snooze for how long?", _SNOOZES))
            await self.client.snooze(seen, timedelta(days=days) if days else None)
            self.tell(f"Snoozed {_named(threads)}")
        self.list.unmark()

    async def _search(self, words: str) -> None:
        found = await self.busy_with("Searching…", self.client.search(words, limit=_MOST_FOUND))
        section = f'Best of {found.total:,} for "{words}"' if found.total > len(found) else words
        if found:
            self.show_found([ThreadRow(m.thread, section, m.excerpt) for m in found.matches])
        else:
            self.tell(f"No thread holds: {words}")


def _named(threads: Sequence[Thread | str]) -> str:
    if len(threads) > 1:
        return counted(len(threads), "thread")
    (one,) = threads
    return f"{one.ref.short}: {one.title}" if isinstance(one, Thread) else str(one)

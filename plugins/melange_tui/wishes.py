"""Carrying out a wish, whether it came as words or from a key."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import cast

from melange import Ambiguous, InvalidInput, Thread
from melange.protocol import Action, harmless_line
from melange.words import Wish

from .browser import Browser
from .dialogs import ChooseImpact, Help
from .look import counted
from .rows import ThreadRow
from .writing import Writer

_MOST_FOUND = 200


class Wishes:
    def __init__(self, screen: Browser, writer: Writer) -> None:
        self._screen, self._client, self._writer = screen, screen.client, writer

    async def grant(self, wish: Wish, *, ask: str = "") -> None:
        try:
            await self._grant(wish, ask)
        except Ambiguous as error:
            known = self._screen.snapshot.by_id if self._screen.snapshot else {}
            fitting = [known[key] for key, _ in error.candidates if key in known]
            if not fitting:
                raise
            self._screen.show_found([ThreadRow(thread, "Which one?") for thread in fitting])
            self._screen.tell(error.message, "Which one?")

    async def _grant(self, wish: Wish, ask: str) -> None:
        match wish.kind:
            case "inbox" | "threads" | "pending" | "blockers":
                self._screen.switch(wish.kind)
            case "move":
                await self._move(wish, ask)
            case "send":
                await self._send(wish)
            case "search":
                await self._search(wish.text)
            case "open" | "show":
                await self._open(wish)
            case "close":
                await self._close()
            case "help":
                await self._screen.app.push_screen_wait(Help())
            case "quit":
                self._screen.app.exit()
            case "confirm" | "cancel" | "unsure":
                self._screen.tell(wish.text or "No plan is being shown. Nothing was written.")

    def _threads(self, wish: Wish) -> Sequence[Thread | str]:
        chosen = [row.thread for row in self._screen.list.chosen if isinstance(row, ThreadRow)]
        if not (wish.handles or chosen):
            raise InvalidInput("Which thread?", "Select one, or name it.", code="no_focus")
        return wish.handles or chosen

    async def _move(self, wish: Wish, ask: str) -> None:
        threads, action = self._threads(wish), cast("Action", wish.action)
        plan_for = partial(self._client.act, action, threads, to=wish.to, impact=wish.impact)
        await self._writer.write(
            f"{action.capitalize()} {_named(threads)}", plan_for, wish.text, ask=ask
        )

    async def _send(self, wish: Wish) -> None:
        if impact := wish.impact or await self._screen.app.push_screen_wait(ChooseImpact()):
            plan_for = partial(self._client.send, str(wish.to), impact=impact, intent=wish.intent)
            await self._writer.write(f"Send to {wish.to}", plan_for, wish.text)

    async def _search(self, words: str) -> None:
        search = self._client.search(words, limit=_MOST_FOUND)
        if not (found := await self._screen.busy_with("Searching…", search)):
            self._screen.tell(f"No thread holds: {words}")
            return
        section = f'Best of {found.total:,} for "{words}"' if found.total > len(found) else words
        self._screen.show_found(
            [ThreadRow(each.thread, section, each.excerpt) for each in found.matches]
        )

    async def _open(self, wish: Wish) -> None:
        if not wish.handles:
            self._screen.page.focus()
        elif wish.kind == "show":
            self._screen.reveal(await self._screen.read_afresh(wish.handles[0]))
        else:
            thread = await self._screen.busy_with("Opening…", self._client.focus(wish.handles[0]))
            await self._screen.reload()
            self._screen.reveal(thread)
            self._screen.tell(f"You're in {thread.ref.short}: {harmless_line(thread.title)}")

    async def _close(self) -> None:
        if left := await self._screen.busy_with("Closing…", self._client.unfocus()):
            self._screen.tell(f"Left {left.short}. The issue itself stays open, if it was.")
        else:
            self._screen.tell("Nothing is open. q quits.")


def _named(threads: Sequence[Thread | str]) -> str:
    if len(threads) > 1:
        return counted(len(threads), "thread")
    (one,) = threads
    return f"{one.ref.short}: {one.title}" if isinstance(one, Thread) else str(one)

"""Carrying out a wish, whether it came as words or from a key."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any, cast

from melange import Ambiguous, InvalidInput, Thread
from melange.protocol import Action, harmless_line
from melange.words import Wish

from .dialogs import ChooseImpact, Help
from .look import counted
from .rows import ThreadRow
from .writing import Writing

_MOST_FOUND = 200


class Wishes(Writing):
    async def grant(self, wish: Wish, *, ask: str = "") -> None:
        try:
            await self._grant(wish, ask)
        except Ambiguous as error:
            known = self.snapshot.by_id if self.snapshot else {}
            fitting = [known[key] for key, _ in error.candidates if key in known]
            if not fitting:
                raise
            self.show_found([ThreadRow(thread, "Which one?") for thread in fitting])
            self.tell(error.message, "Which one?")

    async def _grant(self, wish: Wish, ask: str) -> None:
        match wish.kind:
            case "inbox" | "threads" | "pending" | "blockers":
                self.switch(wish.kind)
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
                await self.app.push_screen_wait(Help())
            case "quit":
                self.app.exit()
            case "confirm" | "cancel" | "unsure":
                self.tell(wish.text or "No plan is being shown. Nothing was written.")

    def _threads(self, wish: Wish) -> Sequence[Thread | str]:
        chosen = [row.thread for row in self.list.chosen if isinstance(row, ThreadRow)]
        if not (wish.handles or chosen):
            raise InvalidInput("Which thread?", "Select one, or name it.", code="no_focus")
        return wish.handles or chosen

    async def _move(self, wish: Wish, ask: str) -> None:
        threads, action = self._threads(wish), cast("Action", wish.action)
        options: dict[str, Any] = (
            {"to": wish.to, "impact": wish.impact} if action == "amend" else {}
        )
        plan_for = partial(self.client.act, action, threads, **options)
        await self.write(f"{action.capitalize()} {_named(threads)}", plan_for, wish.text, ask=ask)

    async def _send(self, wish: Wish) -> None:
        if impact := wish.impact or await self.app.push_screen_wait(ChooseImpact()):
            plan_for = partial(self.client.send, str(wish.to), impact=impact, intent=wish.intent)
            await self.write(f"Send to {wish.to}", plan_for, wish.text)

    async def _search(self, words: str) -> None:
        search = partial(self.client.search, words, limit=_MOST_FOUND)
        if not (found := await self.wait_for("Searching…", search)):
            self.tell(f"No thread holds: {words}")
            return
        section = f'Best of {found.total:,} for "{words}"' if found.total > len(found) else words
        self.show_found([ThreadRow(each.thread, section, each.excerpt) for each in found.matches])

    async def _open(self, wish: Wish) -> None:
        if not wish.handles:
            self.page.focus()
        elif wish.kind == "show":
            self.reveal(await self.read_afresh(wish.handles[0]))
        else:
            thread = await self.wait_for("Opening…", partial(self.client.focus, wish.handles[0]))
            await self.reload()
            self.reveal(thread)
            self.tell(f"You're in {thread.ref.short}: {harmless_line(thread.title)}")

    async def _close(self) -> None:
        if left := await self.wait_for("Closing…", self.client.unfocus):
            self.tell(f"Left {left.short}. The issue itself stays open, if it was.")
        else:
            self.tell("Nothing is open. q quits.")

    async def read_afresh(self, handle: Thread | str) -> Thread:
        """With all its replies, of which a sync stores only the newest."""
        listing = await self.wait_for("Reading…", partial(self.client.show, handle))
        if listing.failure:
            self.complain(listing.failure)
        await self.reload()
        return listing[0]


def _named(threads: Sequence[Thread | str]) -> str:
    if len(threads) > 1:
        return counted(len(threads), "thread")
    (one,) = threads
    return f"{one.ref.short}: {one.title}" if isinstance(one, Thread) else str(one)

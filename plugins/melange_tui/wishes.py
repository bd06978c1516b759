"""Carrying out a wish, whether it came as words or from a key."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import timedelta
from functools import partial
from typing import Any, cast

from melange import Ambiguous, InvalidInput, Ref, Thread
from melange.protocol import IMPACT_EMOJI, IMPACT_MEANING, Action, harmless_line
from melange.words import Wish
from melange_cli.wording import counted, entered, left

from .browser import Browser
from .dialogs import Choose, Compose
from .rows import ThreadRow
from .writing import Writer

_MOST_FOUND = 200
_IMPACTS = {i: f"{IMPACT_EMOJI[i]} {i:<15}{meaning}" for i, meaning in IMPACT_MEANING.items()}
#: For the keys that first ask for a message.
_HINTS = {
    "decline": "The reason",
    "reopen": "Why",
    "comment": "Your comment",
    "resolve": "The answer, if there is one",
}
#: For the keys that first ask for something else: their action, and what it takes that as.
_NEEDS: dict[str, tuple[Action, str]] = {
    "forward": ("amend", "to"),
    "duplicate": ("decline", "of"),
    "assign": ("assign", "owner"),
    "deadline": ("amend", "deadline"),
}
_SNOOZES = {0: "Until new activity", 1: "A day", 3: "Three days", 7: "A week", 30: "A month"}


class Wishes:
    def __init__(self, screen: Browser, writer: Writer) -> None:
        self._screen, self._client, self._writer = screen, screen.client, writer

    async def press(self, name: str) -> None:
        threads = self._chosen()
        if name == "receivers":
            await self._receivers(threads[0])
        elif name == "snooze":
            await self._snooze(threads)
        elif name == "track":
            await self._act("accept", threads, track=True)
        elif name not in _NEEDS:
            await self._act(cast("Action", name), threads, ask=_HINTS.get(name, ""))
        elif answer := await self._ask_for(name, threads):
            action, detail = _NEEDS[name]
            await self._act(action, threads, **{detail: answer})

    async def grant(self, wish: Wish) -> None:
        try:
            await self._grant(wish)
        except Ambiguous as error:
            refs = [ref for key, _ in error.candidates if (ref := Ref.parse(key))]
            if not (fitting := await self._client.everything(max_age=timedelta.max, among=refs)):
                raise
            self._screen.show_found([ThreadRow(thread, "Which one?") for thread in fitting])
            self._screen.tell(error.message, "Which one?")

    async def _grant(self, wish: Wish) -> None:
        match wish.kind:
            case "inbox" | "threads" | "pending" | "blockers":
                self._screen.switch(wish.kind)
            case "move":
                action, threads = cast("Action", wish.action), wish.handles or self._chosen()
                await self._act(action, threads, wish.text, to=wish.to, impact=wish.impact)
            case "send":
                await self._send(wish)
            case "search":
                await self._search(wish.text)
            case "open" | "show":
                await self._open(wish)
            case "close":
                self._screen.tell(left(await self._client.unfocus()))
            case "help":
                self._screen.action_help()
            case "quit":
                self._screen.app.exit()
            case "confirm" | "cancel" | "unsure":
                self._screen.tell(wish.text or "No plan is being shown. Nothing was written.")

    def _chosen(self) -> Sequence[Thread]:
        chosen = [row.thread for row in self._screen.list.chosen if isinstance(row, ThreadRow)]
        if not chosen:
            raise InvalidInput("Which thread?", "Select one, or name it.", code="no_focus")
        return chosen

    async def _act(
        self,
        action: Action,
        threads: Sequence[Thread | str],
        text: str = "",
        ask: str = "",
        **details: Any,
    ) -> None:
        plan_for = partial(self._client.act, action, threads, **details)
        # A duplicate's words must not be offered again as the reason of a plain decline.
        heading = "Duplicate" if "of" in details else action.capitalize()
        await self._writer.write(f"{heading} {_named(threads)}", plan_for, text, ask=ask)

    async def _ask_for(self, name: str, threads: Sequence[Thread]) -> str | None:
        identity, ask = self._client.identity, self._screen.ask
        if name == "forward":
            return await ask(Choose("Forward to whom?", {to: to for to in identity.targets}))
        if name == "duplicate":
            return await ask(Choose("A duplicate of which?", await self._originals(threads)))
        if name == "deadline":
            return await ask(Compose("By which day?", "Such as 2027-03-01", ""))
        team = {login: login for login in identity.construct(identity.name).operators}
        choice = Choose("Assign to whom?", team | {"": "Someone else"})
        if team and (login := await ask(choice)) != "":
            return login
        return await ask(Compose("Assign to whom?", "Their login, or me", ""))

    async def _receivers(self, thread: Thread) -> None:
        """An announcement's table, as a list, so that the silent can be marked and chased."""
        if not (thread.key and thread.sender):
            raise InvalidInput("This thread has no key, so it is part of no announcement.")
        reading = self._client.threads(key=thread.key, from_=thread.sender)
        table = await self._screen.busy_with("Reading…", reading)
        await self._screen.reload()
        if table.failure:
            self._screen.complain(table.failure)
        self._screen.show_found([ThreadRow(t, t.progress.capitalize(), t.to or "") for t in table])

    async def _originals(self, threads: Sequence[Thread]) -> dict[str, str]:
        """Every thread that can be their original, the most alike first."""
        client = self._client
        active = await client.everything(max_age=timedelta.max, finished_within=timedelta(0))
        alike = await client.similar(threads[0], limit=_MOST_FOUND)
        copies = {thread.ref for thread in threads}
        originals = {
            each.id: harmless_line(f"{each.ref.short} {each.title}")
            for each in (*alike, *active)
            if each.active and each.received and each.ref not in copies
        }
        if not originals:
            raise InvalidInput("No other unfinished thread is addressed to this construct.")
        return originals

    async def _snooze(self, threads: Sequence[Thread]) -> None:
        """Or bring them back, if they are all snoozed."""
        screen = self._screen
        asleep = {each.ref for each in screen.snapshot.overview.snoozed} if screen.snapshot else ()
        if all(thread.ref in asleep for thread in threads):
            await self._client.unsnooze(threads)
            screen.tell(f"Back in the inbox: {_named(threads)}")
        else:
            # As they are on the screen now: a reply that comes during the question is news.
            seen = [await self._client.stored_detail(thread) for thread in threads]
            days = await screen.ask(Choose("Snooze for how long?", _SNOOZES))
            if days is None:
                return
            await self._client.snooze(seen, timedelta(days=days) if days else None)
            screen.tell(f"Snoozed {_named(threads)}")
        screen.list.unmark()
        await screen.reload()

    async def _send(self, wish: Wish) -> None:
        question = Choose("How much does it matter?", _IMPACTS, "important")
        if impact := wish.impact or await self._screen.ask(question):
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
            self._screen.tell(entered(thread))


def _named(threads: Sequence[Thread | str]) -> str:
    if len(threads) > 1:
        return counted(len(threads), "thread")
    (one,) = threads
    return f"{one.ref.short}: {one.title}" if isinstance(one, Thread) else str(one)

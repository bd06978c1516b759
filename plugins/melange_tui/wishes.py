"""Carrying out a wish, whether it came as words or from a key."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import timedelta
from functools import partial
from typing import cast

from melange import Ambiguous, InvalidInput, Ref, Thread
from melange.protocol import IMPACT_EMOJI, IMPACT_MEANING, Action, harmless_line
from melange.words import Wish

from .actions import Key
from .browser import Browser
from .dialogs import Choose, Compose, Help
from .look import counted
from .rows import ThreadRow
from .writing import Writer

_MOST_FOUND = 200
_IMPACTS = {i: f"{IMPACT_EMOJI[i]} {i:<15}{meaning}" for i, meaning in IMPACT_MEANING.items()}
_SNOOZES = {0: "Until new activity", 1: "A day", 3: "Three days", 7: "A week", 30: "A month"}


class Wishes:
    def __init__(self, screen: Browser, writer: Writer) -> None:
        self._screen, self._client, self._writer = screen, screen.client, writer

    async def press(self, key: Key) -> None:
        match key.name:
            case "forward":
                await self._forward()
            case "track":
                threads = self._chosen()
                plan_for = partial(self._client.accept, threads, track=True)
                await self._writer.write(f"Track {_named(threads)}", plan_for)
            case "duplicate":
                await self._duplicate()
            case "assign":
                await self._assign()
            case "deadline":
                await self._deadline()
            case "receivers":
                await self._receivers()
            case "snooze":
                await self._snooze()
            case action:
                await self._move(Wish("move", action=cast("Action", action)), key.ask)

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
                await self._move(wish)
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

    def _chosen(self) -> Sequence[Thread]:
        chosen = [row.thread for row in self._screen.list.chosen if isinstance(row, ThreadRow)]
        if not chosen:
            raise InvalidInput("Which thread?", "Select one, or name it.", code="no_focus")
        return chosen

    async def _move(self, wish: Wish, ask: str = "") -> None:
        await self._act(wish.handles or self._chosen(), wish, ask)

    async def _act(self, threads: Sequence[Thread | str], wish: Wish, ask: str = "") -> None:
        action = cast("Action", wish.action)
        plan_for = partial(self._client.act, action, threads, to=wish.to, impact=wish.impact)
        await self._writer.write(
            f"{action.capitalize()} {_named(threads)}", plan_for, wish.text, ask=ask
        )

    async def _forward(self) -> None:
        threads, names = self._chosen(), {name: name for name in self._client.identity.targets}
        if to := await self._screen.app.push_screen_wait(Choose("Forward to whom?", names)):
            await self._act(threads, Wish("move", action="amend", to=to))

    async def _assign(self) -> None:
        threads, identity = self._chosen(), self._client.identity
        ask = self._screen.app.push_screen_wait
        team = {login: login for login in identity.construct(identity.name).operators}
        login = await ask(Choose("Assign to whom?", {**team, "": "Someone else"})) if team else ""
        if login == "":
            login = await ask(Compose("Assign to whom?", "Their login, or me", ""))
        if login:
            plan_for = partial(self._client.assign, threads, login)
            await self._writer.write(f"Assign {_named(threads)}", plan_for)

    async def _deadline(self) -> None:
        threads = self._chosen()
        question = Compose("By which day?", "Such as 2027-03-01", "")
        if day := await self._screen.app.push_screen_wait(question):
            plan_for = partial(self._client.amend, threads, deadline=day)
            await self._writer.write(f"Amend {_named(threads)}", plan_for)

    async def _receivers(self) -> None:
        """An announcement's table, as a list, so that the silent can be marked and chased."""
        thread = self._chosen()[0]
        if not (thread.key and thread.sender):
            raise InvalidInput("This thread has no key, so it is part of no announcement.")
        reading = self._client.threads(key=thread.key, from_=thread.sender)
        table = await self._screen.busy_with("Reading…", reading)
        await self._screen.reload()
        if table.failure:
            self._screen.complain(table.failure)
        self._screen.show_found([ThreadRow(t, t.progress.capitalize(), t.to or "") for t in table])

    async def _duplicate(self) -> None:
        """Offer every thread that can be their original, the most alike first."""
        threads, client = self._chosen(), self._client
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
        if of := await self._screen.app.push_screen_wait(
            Choose("A duplicate of which?", originals)
        ):
            plan_for = partial(client.duplicate, threads, of=of)
            await self._writer.write(f"Duplicate {_named(threads)}", plan_for)

    async def _snooze(self) -> None:
        """Or bring them back, if they are all snoozed."""
        screen, threads = self._screen, self._chosen()
        asleep = {each.ref for each in screen.snapshot.overview.snoozed} if screen.snapshot else ()
        if all(thread.ref in asleep for thread in threads):
            await self._client.unsnooze(threads)
            screen.tell(f"Back in the inbox: {_named(threads)}")
        else:
            # As they are on the screen now: a reply that comes during the question is news.
            seen = [await self._client.stored_detail(thread) for thread in threads]
            days = await screen.app.push_screen_wait(Choose("Snooze for how long?", _SNOOZES))
            if days is None:
                return
            await self._client.snooze(seen, timedelta(days=days) if days else None)
            screen.tell(f"Snoozed {_named(threads)}")
        screen.list.unmark()
        await screen.reload()

    async def _send(self, wish: Wish) -> None:
        question = Choose("How much does it matter?", _IMPACTS, "important")
        if impact := wish.impact or await self._screen.app.push_screen_wait(question):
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

"""`melange wait` and `melange watch`."""

from __future__ import annotations

from contextlib import closing, suppress
from typing import TYPE_CHECKING

import click

from melange.protocol import IMPACT_EMOJI, harmless_line

from ..parameters import complete_plan, complete_thread
from ..session import SECONDS, Session, command
from ..wording import route

if TYPE_CHECKING:
    from melange import Until, Update

_MOST_WORDS_SHOWN = 100


@command(example="melange wait atlas#42 --timeout 3600\nmelange wait --plan 24f92cb2f6ab")
@click.argument("words", nargs=-1, metavar="[REF]", shell_complete=complete_thread)
@click.option(
    "--until",
    type=click.Choice(["reply", "answer", "resolved"]),
    default="reply",
    help="With `answer`, an accept that says nothing is not enough. With `resolved`, only the end.",
)
@click.option("--after", metavar="CURSOR", help="Wait for what is newer than an earlier wait gave.")
@click.option(
    "--plan", metavar="ID", shell_complete=complete_plan, help="Wait for a plan's verdict instead."
)
@click.option("--timeout", type=SECONDS, help="Give up, with exit code 5.")
def wait(
    session: Session,
    words: tuple[str, ...],
    until: Until,
    after: str | None,
    plan: str | None,
    timeout: float | None,
) -> None:
    """Sleep until the other side replies, or the status leaves open."""
    if plan is not None and (words or until != "reply" or after is not None):
        raise click.UsageError("--plan takes no thread, no --until and no --after.")
    if session.interactive:
        session.note("Waiting. Ctrl-C stops.", dim=True)
    if plan is None:
        _wait_for_thread(session, " ".join(words), until, after, timeout)
    else:
        _wait_for_plan(session, plan, timeout)


def _wait_for_plan(session: Session, plan_id: str, timeout: float | None) -> None:
    entry = session.client.wait_for_plan(plan_id, timeout=timeout)
    # An applied plan may have skipped a thread, and a send's thread has a number only now.
    results = session.client.receipt(entry.plan.id).results if entry.state == "applied" else ()
    session.emit({"plan": entry.to_json(), "threads": [result.to_json() for result in results]})
    why = f": {entry.reason}" if entry.reason else "."
    verb = "has" if entry.state == "expired" else "was"
    session.say(harmless_line(f"Plan {entry.plan.id} {verb} {entry.state}{why}"), bold=True)
    for result in results:
        thread = result.ref.short if result.ref else result.change.title
        session.say(harmless_line(f"{thread}: {result.outcome}. {result.reason}".rstrip()))


def _wait_for_thread(
    session: Session, words: str, until: Until, after: str | None, timeout: float | None
) -> None:
    client = session.client
    handle = words or client.focused()
    waited = client.wait(handle, until=until, after=after, timeout=timeout, trouble=session.warn)
    session.emit(waited.to_json())
    thread = waited.thread
    state = "has a reply" if thread.status == "open" else f"is {thread.status}"
    state = f"is a duplicate of {thread.original.short}" if thread.original else state
    via = f" (fix: {thread.resolution_pr})" if thread.resolution_pr else ""
    owner = f" (owner: {thread.owner})" if thread.owner else ""
    heading = f'{thread.ref.short} {state}{via}{owner}: "{thread.title}"'
    session.say(harmless_line(heading), bold=True)
    for reply in waited.answer:
        session.say(f"\n💬 {harmless_line(reply.author)}", fg="cyan")
        # Behind a bar, no line of a reply can pose as a line of this output.
        session.say("\n".join(f"│ {line}".rstrip() for line in reply.text.split("\n")))
    if thread.original and thread.tie == "open":
        session.note(f"To wait for the original: melange wait {thread.ref.short} --until resolved")
    elif thread.active:
        session.note(
            f"\nFor more: melange wait {thread.ref.short} --after {waited.cursor}", dim=True
        )


@command(example="melange watch --json --name my-script")
@click.option("--notify", is_flag=True, help="Hand other people's changes to the notifiers.")
@click.option("--once", is_flag=True, help="Catch up, and exit.")
@click.option("--name", default="default", help="Each name keeps its own place.")
@click.option("--from-now", is_flag=True, help="Skip what happened since the last run.")
@click.option("--interval", type=SECONDS, default=60, help="Between looks.")
def watch(
    session: Session, notify: bool, once: bool, name: str, from_now: bool, interval: float
) -> None:
    """Print each change in the organisation, going on from where the last run stopped.

    With --json, each change is one object on a line of its own.
    """
    client = session.client
    updates = client.watch(
        name=name,
        from_now=from_now,
        once=once,
        interval=interval,
        notify=notify,
        trouble=session.warn,
    )
    if session.interactive and not once:
        session.note(f"Watching {client.identity.org}. Ctrl-C stops.", dim=True)
    with closing(updates), suppress(KeyboardInterrupt):
        for update in updates:
            if session.json:
                session.stream(update.to_json())
            session.say(_line(update))


def _line(update: Update) -> str:
    event, thread = update.event, update.event.thread
    words = "" if event.kind == "sent" else harmless_line(event.text)
    cut = f"{words[:_MOST_WORDS_SHOWN]}…" if len(words) > _MOST_WORDS_SHOWN else words
    return harmless_line(
        f"{update.at.astimezone():%Y-%m-%d %H:%M} {IMPACT_EMOJI[thread.impact]} {thread.ref.short} "
        f'{route(thread)}: "{thread.title}" {event.kind}'
        + (f" by {event.actor}" if event.actor else "")
        + (f": {cut}" if cut else "")
    )

"""`melange demo`: the real commands, in an invented organisation."""

from __future__ import annotations

import shlex
import tempfile
from contextlib import nullcontext
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any, Literal

import click

from melange import MelangeError, approve_all, clock
from melange.protocol import Action
from melange.testing import Sandbox

from ..session import Session, command

_BLOCKER = "Export stops early"
_COPY = "Timestamps have no offset"
_NEWS = "We retire /v1"


@command(example="melange demo --keep playground")
@click.option(
    "--keep",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Leave the constructs in this new or empty folder, to play with.",
)
def demo(session: Session, keep: Path | None) -> None:
    """Try Melange, with no configuration, account or network."""
    if keep and keep.exists() and any(keep.iterdir()):
        raise click.UsageError(f"{keep} is not empty. Name a new folder.")
    with nullcontext(keep) if keep else tempfile.TemporaryDirectory() as folder:
        sandbox = Sandbox(folder)
        _add_history(sandbox)
        _tell_story(session, sandbox)
    session.emit({"folder": keep and str(keep.absolute())})
    if keep:
        session.say("\nThe constructs are yours to play with. Try:", bold=True)
        session.say(f"  melange -C {shlex.quote(str(keep / 'beacon'))} inbox --all")
        session.say(f"  melange -C {shlex.quote(str(keep / 'atlas'))} threads")
    else:
        session.say("\nNext: `melange demo --keep DIR` to play, or `melange init` in a project.")


def _tell_story(session: Session, sandbox: Sandbox) -> None:
    def step(story: str, name: str, *arguments: str, ask: bool = False) -> None:
        session.say(f"\n{story}", bold=True, fg="magenta")
        session.say(f"{name} $ melange {shlex.join(arguments)}\n", dim=True)
        # The user's own notifiers must not hear of invented threads.
        actor = Session(sandbox.root / name, sandbox.environ | {"MELANGE_NOTIFY": "false"})
        actor.json = session.json
        if actor.invoke(*arguments, ask=ask) and not ask:
            raise MelangeError(f"The demo's `{arguments[0]}` failed.")
        if arguments == ("threads",):
            session.emit(actor.emitted)

    session.say("Three invented constructs share a forge in one file: atlas, beacon, ledger-api.")
    step(
        "Mira, at atlas, is stuck on something that beacon owns.",
        *("atlas", "send", "beacon", _BLOCKER, "--impact", "game-changing", "--block", "--yes"),
        *("--experience", "The nightly export stops at row 500."),
        *("--evidence", "Three runs this week ended early."),
        *("--request", "Page through the whole table."),
        *("--reasoning", "We patch the file by hand each morning."),
    )
    if session.interactive:
        step("You are Tomas, at beacon. Triage your inbox.", "beacon", "inbox", ask=True)
    else:
        step("Tomas, at beacon, looks at his inbox.", "beacon", "inbox")
        step(
            "He takes it on, with an issue in his own backlog.",
            *("beacon", "accept", _BLOCKER, "-m", "Paging it now.", "--track", "--yes"),
        )
    step(
        "Two teams have asked for one thing, so he joins their threads.",
        *("beacon", "duplicate", _COPY, "--of", "Dates lose their time zone", "--yes"),
    )
    step(
        "A fix for an earlier thread has merged, so he resolves that one.",
        *("beacon", "resolve", "Dates lose their time zone", "--pr", "beacon#7", "--yes"),
    )
    step("Mira's inbox says how her request ended, and who has answered her.", "atlas", "inbox")
    step("She sees where everything stands.", "atlas", "threads")
    step(
        "Yuki, at ledger-api, announces a change to everyone, with a deadline.",
        *("ledger-api", "send", "all", _NEWS, "--impact", "important", "--key", "v1", "--yes"),
        *("--request", "Move to /v2.", "--deadline", str(clock.now().date() + timedelta(60))),
    )
    step("Tomas takes beacon's part on.", "beacon", "accept", "ledger-api#5", "--yes")
    step("Yuki sees who has it, and who is silent.", "ledger-api", "threads", "--key", "v1")


def _add_history(sandbox: Sandbox) -> None:
    def earlier(
        hours: int, name: str, action: Action | Literal["send"], *words: str, **fields: Any
    ) -> None:
        with sandbox.open(name, settings={"notify": False}, ago=timedelta(hours=hours)) as client:
            plan_for = client.send if action == "send" else partial(client.act, action)
            client.apply(plan_for(*words, **fields), approve=approve_all)

    earlier(
        *(120, "atlas", "send", "beacon", "Dates lose their time zone"),
        impact="important",
        request="Keep the offset in every timestamp.",
    )
    earlier(96, "beacon", "accept", "atlas#1")
    earlier(72, "atlas", "send", "beacon", "A dark theme for reports", impact="nice-to-have")
    earlier(
        *(50, "ledger-api", "send", "beacon", "Totals drift"),
        impact="important",
        intent="report",
        experience="Monthly totals differ from ours by a few cents.",
        request="Round once, at the end.",
    )
    earlier(
        *(26, "atlas", "send", "ledger-api", "Is the v1 endpoint going away?"),
        impact="important",
        intent="ask",
    )
    earlier(3, "ledger-api", "comment", "atlas#3", "Not before spring. Which calls do you use?")
    earlier(5, "ledger-api", "send", "atlas", "Retries arrive twice", impact="important")
    earlier(2, "ledger-api", "send", "beacon", _COPY, impact="nice-to-have")

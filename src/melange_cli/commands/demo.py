"""`melange demo`: the real commands, in an invented organisation."""

from __future__ import annotations

import shlex
import tempfile
from contextlib import nullcontext
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any

import click

from melange import MelangeError, approve_all, clock
from melange.testing import Sandbox

from ..session import Session, command

_DATES = "Dates lose their time zone"
_COPY = "Timestamps have no offset"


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
    def step(name: str, story: str, line: str, *, ask: bool = False) -> dict[str, Any]:
        session.say(f"\n{story}", bold=True, fg="magenta")
        session.say(f"{name} $ melange {line}\n", dim=True)
        # The user's own notifiers must not hear of invented threads.
        actor = Session(sandbox.root / name, sandbox.environ | {"MELANGE_NOTIFY": "false"})
        actor.json = session.json
        if actor.invoke(*shlex.split(line), ask=ask) and not ask:
            raise MelangeError(f"The demo's `{line}` failed.")
        return actor.emitted

    atlas, beacon, ledger = (partial(step, name) for name in ("atlas", "beacon", "ledger-api"))
    session.say("Three invented constructs share a forge in one file: atlas, beacon, ledger-api.")
    atlas(
        "Mira, at atlas, is stuck on something that beacon owns.",
        "send beacon 'Export stops early' --impact game-changing --block --yes "
        "--experience 'The nightly export stops at row 500.' "
        "--evidence 'Three runs this week ended early.' --request 'Page through the whole table.' "
        "--reasoning 'We patch the file by hand each morning.'",
    )
    if session.interactive:
        beacon("You are Tomas, at beacon. Triage your inbox.", "inbox", ask=True)
    else:
        beacon("Tomas, at beacon, looks at his inbox.", "inbox")
        beacon(
            "He takes it on, with an issue in his own backlog.",
            "accept 'Export stops early' -m 'Paging it now.' --track --yes",
        )
    beacon(
        "Two teams have asked for one thing, so he joins their threads.",
        f"duplicate '{_COPY}' --of '{_DATES}' --yes",
    )
    beacon(
        "A fix for an earlier thread has merged, so he resolves that one.",
        f"resolve '{_DATES}' --pr 'beacon#7' --yes",
    )
    atlas("Mira's inbox says how her request ended, and who has answered her.", "inbox")
    session.emit(atlas("She sees where everything stands.", "threads"))
    ledger(
        "Yuki, at ledger-api, announces a change to everyone, with a deadline.",
        "send all 'We retire /v1' --impact important --key v1 --yes --request 'Move to /v2.' "
        f"--deadline {clock.now().date() + timedelta(60)}",
    )
    beacon("Tomas takes beacon's part on.", "accept 'ledger-api#5' --yes")
    ledger("Yuki sees who has it, and who is silent.", "threads --key v1")


def _add_history(sandbox: Sandbox) -> None:
    def earlier(hours: int, name: str, action: str, *words: str, **fields: Any) -> None:
        with sandbox.open(name, settings={"notify": False}, ago=timedelta(hours=hours)) as client:
            client.apply(getattr(client, action)(*words, **fields), approve=approve_all)

    def sent(hours: int, name: str, to: str, title: str, **fields: str) -> None:
        earlier(hours, name, "send", to, title, **{"impact": "important"} | fields)

    sent(120, "atlas", "beacon", _DATES, request="Keep the offset in every timestamp.")
    earlier(96, "beacon", "accept", "atlas#1")
    sent(72, "atlas", "beacon", "A dark theme for reports", impact="nice-to-have")
    sent(
        *(50, "ledger-api", "beacon", "Totals drift"),
        intent="report",
        experience="Monthly totals differ from ours by a few cents.",
        request="Round once, at the end.",
    )
    sent(26, "atlas", "ledger-api", "Is the v1 endpoint going away?", intent="ask")
    earlier(3, "ledger-api", "comment", "atlas#3", "Not before spring. Which calls do you use?")
    sent(5, "ledger-api", "atlas", "Retries arrive twice")
    sent(2, "ledger-api", "beacon", _COPY, impact="nice-to-have")

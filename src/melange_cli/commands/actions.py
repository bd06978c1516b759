"""The commands that act on threads: `accept`, `decline` and the rest of the lifecycle."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from melange import InvalidInput, NotFound
from melange.protocol import Action

from ..parameters import (
    IMPACT,
    complete_target,
    complete_thread,
    deadline_option,
    handles_from,
    message_file_option,
    read_message,
    stacked,
)
from ..session import Session, command, write_options
from ..texts import QUESTIONS, rescuing_message
from .send import ask_if_unknown


def _action(
    action: Action, about: str, example: str, *options: Callable[[Any], Any], name: str = ""
) -> click.Command:
    name = name or action
    refs = "REF is repo#N, a URL, a number or a title. `-` reads them from standard input."

    @command(name, example=f"melange {name} {example}", help=f"{about}\n\n{refs}")
    @click.argument(
        "refs",
        nargs=-1,
        metavar=f"[REF]...{' LOGIN' * (action == 'assign')}",
        shell_complete=complete_thread,
    )
    @click.option("-m", "--message", metavar="TEXT", help="What to say.")
    @message_file_option
    @stacked(*options)
    @write_options
    def act(
        session: Session,
        refs: tuple[str, ...],
        message: str | None,
        message_file: Path | None,
        **details: Any,
    ) -> None:
        if "-" in refs and str(message_file) == "-":
            raise click.UsageError("Standard input holds the references or the message, not both.")
        text = read_message(message, message_file)
        if action == "assign" and (not refs or re.fullmatch(r"-|\d+|.*[#/ ].*", refs[-1])):
            raise click.UsageError("End with the login of whoever is to have it, or `me`.")
        owner, refs = (refs[-1], refs[:-1]) if action == "assign" else (None, refs)
        handles = handles_from(session, refs)
        needs_words = action in QUESTIONS and not details.get("of")
        if handles and not text.strip() and needs_words and session.interactive:
            text = session.ask(QUESTIONS[action])
        anyway = ask_if_unknown(session, details.get("to"))
        plan = None
        # An empty listing may be all that is left of an interrupted plan, which is then finished.
        if handles or session.client.unfinished():
            threads = handles[0] if len(refs) <= 1 and "-" not in refs else handles
            try:
                with rescuing_message(session, [name, *handles, owner], details, text):
                    plan = session.client.act(
                        action, threads, text, **details, owner=owner, allow_unknown=anyway
                    )
            except (NotFound, InvalidInput) as error:
                # `send` takes its message bare, so people leave out the flag here too.
                has_words = any(not ref[-1:].isdigit() for ref in refs[1:])
                if not text.strip() and (needs_words or (has_words and type(error) is NotFound)):
                    error.hint = f"{error.hint}\nGive your words with -m TEXT.".strip()
                raise
        if plan and plan.changes:
            session.run(plan)
        else:
            session.say("No threads were given. Nothing was written.")
            session.emit({"plan": None, "threads": [], "notifications": []})

    return act


accept = _action(
    "accept",
    "Promise to act on threads sent to you.",
    'atlas#42 -m "This week."',
    click.option("--track", is_flag=True, help="Open an issue for the work in your repository."),
    click.option("--tracked-in", metavar="REF", help="Name the issue that tracks the work."),
    click.option(
        "--publish",
        is_flag=True,
        help="With --track, copy a private thread's text even if more people can then read it.",
    ),
    deadline_option,
)
assign = _action(
    "assign",
    "Name the person who has threads sent to you. The last argument is their LOGIN, or `me`.",
    "atlas#42 kim",
)
decline = _action("decline", "Close threads sent to you, with a reason.", '42 -m "Out of scope."')
duplicate = _action(
    "decline",
    "Close threads sent to you as copies of another, which their senders then follow.",
    "ledger-api#7 --of atlas#42",
    click.option(
        "--of", required=True, metavar="REF", shell_complete=complete_thread, help="The original."
    ),
    name="duplicate",
)
comment = _action(
    "comment",
    "Reply in threads.",
    'atlas#42 -m "Which export?"',
    click.option("--key", help="Post it only once in each thread, from any machine."),
)
resolve = _action(
    "resolve",
    "Close threads sent to you as fixed or answered, or your own question once it is answered.",
    "atlas#42 --pr beacon#7",
    click.option("--pr", metavar="REF", help="The pull request that fixed it."),
)
block = _action("block", "Say that you are waiting on threads you sent.", "atlas#42")
unblock = _action("unblock", "Say that you are no longer waiting.", "atlas#42")
amend = _action(
    "amend",
    "Change whom threads are for, their impact or their deadline.",
    "atlas#42 --to ledger-api",
    click.option("--to", metavar="NAME", shell_complete=complete_target, help="The new receiver."),
    click.option("--impact", type=IMPACT, help="The new impact."),
    deadline_option,
)
withdraw = _action("withdraw", "Take back threads you sent.", 'atlas#42 -m "Our mistake."')
verify = _action("verify", "Confirm that the fix for a thread you sent works.", "atlas#42")
reopen = _action(
    "reopen",
    "Open a declined or withdrawn thread again, or follow up a resolved one.",
    'atlas#42 -m "It still stops at row 500."',
)

"""`melange send`."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import attrs
import click

from melange import InvalidInput, NotApproved
from melange.ci import is_ci_job
from melange.files import parse_json
from melange.protocol import (
    IMPACT_EMOJI,
    IMPACT_MEANING,
    INTENT_MEANING,
    INTENTS,
    TEXT_FIELDS,
    Draft,
    read_day,
)

from ..parameters import IMPACT, complete_target, deadline_option, message_file_option, read_message
from ..session import Session, command, write_options
from ..terminal import read_text
from ..texts import drafted_thread, rescuing_draft
from ..wording import CANCELLED

_TEXTS = ("title", *TEXT_FIELDS)


@command(example='melange send beacon "Export stops at row 500" --impact important --block')
@click.argument("target", shell_complete=complete_target)
@click.argument("message", required=False)
@click.option("--impact", type=IMPACT, help="How much it matters. Required with no terminal.")
@click.option(
    "--intent",
    type=click.Choice(INTENTS, case_sensitive=False),
    help="A change, a question or an observation. Default: request.",
)
@click.option("--title", default="", help="Instead of the message's first line.")
@click.option("--experience", default="", help="What you are experiencing.")
@click.option("--evidence", default="", help="What shows it.")
@click.option(
    "--evidence-file",
    "files",
    multiple=True,
    metavar="PATH[:FROM-TO]",
    shell_complete=click.Path().shell_complete,
    help="Add a log, or some lines of a file, to the evidence. Repeatable.",
)
@click.option("--request", default="", help="What would help.")
@click.option("--reasoning", default="", help="Why this impact level.")
@click.option(
    "--fields-file",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help=f"Read any of these from a JSON object, which needs no quoting: {', '.join(_TEXTS)}.",
)
@click.option(
    "--publish",
    is_flag=True,
    help="Quote a private repository's files even if more people can then read them.",
)
@click.option("--block", is_flag=True, help="Say that you are waiting on it.")
@click.option("--key", help="Your name for the matter. A repeat then writes nothing, anywhere.")
@deadline_option
@click.option("-m", "--message", "said", metavar="TEXT", help="The same as MESSAGE.")
@message_file_option
@click.option("--draft", "drafted", is_flag=True, help="Have a drafter fill in the fields.")
@click.option("--drafter", metavar="NAME", help="Draft with this one.")
@write_options
def send(
    session: Session,
    target: str,
    message: str | None,
    said: str | None,
    message_file: Path | None,
    fields_file: Path | None,
    files: Sequence[str],
    publish: bool,
    drafted: bool,
    drafter: str | None,
    deadline: str | None,
    **fields: Any,
) -> None:
    """Send feedback to another construct, or to `human`.

    A TARGET such as `beacon,cairn` or `all` makes it an announcement: a thread for each receiver.
    """
    if message is not None and said is not None:
        raise click.UsageError("Give the message once: as MESSAGE, or with -m.")
    day = read_day(deadline)
    message = read_message(said if message is None else message, message_file)
    if fields_file:
        fields |= _read_fields(fields_file, given=fields)
    allow_unknown = ask_if_unknown(session, target)
    if session.interactive and not session.yes:
        if not (message.strip() or fields["title"] or fields["experience"]):
            message = session.ask("Message")
        fields["impact"] = fields["impact"] or _pick(session, "Impact", IMPACT_MEANING, None)
        fields["intent"] = fields["intent"] or _pick(session, "Intent", INTENT_MEANING, "request")
    if not fields["impact"]:
        raise click.UsageError(f"--impact is required: {', '.join(IMPACT_MEANING)}.")
    fields["intent"] = fields["intent"] or "request"

    draft = Draft.from_message(message, to=target, deadline=day, **fields)
    rescuing = partial(rescuing_draft, session, files=files, publish=publish)
    if drafted or drafter:
        with rescuing(draft):
            draft = drafted_thread(session, draft, drafter)
    if session.yes and not session.dry_run:
        # For the write, which then follows the look at once.
        session.client.transport.get_ready()
    with rescuing(draft):
        plan = session.client.send(
            **attrs.asdict(draft, filter=attrs.filters.exclude("follow_up", "announced")),
            evidence_files=files,
            allow_unknown=allow_unknown,
            publish=publish,
        )
    # An announcement's key may be made up.
    _remark_on(session, plan.changes[-1].draft or draft)
    session.run(plan)


def _remark_on(session: Session, draft: Draft) -> None:
    if notes := session.client.notes(draft):
        session.emit({"notes": notes})
    similar = session.client.likely_duplicates(draft)
    if is_ci_job(session.environ):
        # Nobody asked for these titles, and a job's log may have more readers than they do.
        similar = attrs.evolve(similar, threads=(), scores=())
    session.emit({"similar": similar.to_json()["threads"]})
    for note in similar.remarks(notes):
        session.note(f"💡 {note}")


def ask_if_unknown(session: Session, name: str | None) -> bool:
    """Whether the person wants to address a construct that the configuration does not know."""
    names = {each.strip().lower() for each in (name or "").split(",")} - {"", "all"}
    if not session.interactive or session.yes or all(map(session.client.knows, names)):
        return False
    name = "`, `".join(each for each in sorted(names) if not session.client.knows(each))
    targets = ", ".join(session.client.identity.targets)
    session.note(f"Unknown construct `{name}`. Valid targets: {targets}.")
    for each in session.client.constructs():
        if each.description:
            session.note(f"  {each.name}: {each.description}")
    if not session.confirm("Send anyway?"):
        raise NotApproved(CANCELLED)
    return True


def _read_fields(file: Path, given: Mapping[str, object]) -> dict[str, str]:
    hint = f"It must hold one JSON object, with text under any of: {', '.join(_TEXTS)}."
    try:
        fields = parse_json(read_text(file))
        # Half of a character can be written as an escape, and cannot be sent.
        json.dumps(fields, ensure_ascii=False).encode()
    except ValueError as error:
        raise InvalidInput(f"{file} is not JSON text: {error}.", hint) from None
    if not isinstance(fields, dict):
        raise InvalidInput(f"{file} holds no object.", hint)
    for name, text in fields.items():
        if name not in _TEXTS or not isinstance(text, str):
            raise InvalidInput(f"`{name}` in {file} cannot be used.", hint)
        if given[name]:
            raise click.UsageError(f"Give the {name} once: in {file}, or with --{name}.")
    return fields


def _pick(session: Session, name: str, meanings: Mapping[Any, str], default: str | None) -> str:
    numbered = {str(number): choice for number, choice in enumerate(meanings, 1)}
    for number, choice in numbered.items():
        session.note(f"  {number}  {IMPACT_EMOJI.get(choice, '•')} {choice:<14} {meanings[choice]}")
    question = f"{name} [1-{len(numbered)}{f', Enter for {default}' if default else ''}]:"
    return session.choose(question, list(meanings), default, keys=numbered)

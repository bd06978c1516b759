"""`edit` and `fill` at the prompt: other words for a plan."""

from __future__ import annotations

import re
import sys
from collections.abc import Mapping
from contextlib import AbstractContextManager, suppress
from typing import Any

import click
from attrs import evolve

from melange import MelangeError, Plan
from melange.files import find_program
from melange.protocol import TEXT_FIELDS, Draft, read_body

from ..invocation import Invocation
from .rescue import rescuing_draft, rescuing_message

_QUESTIONS = {
    "experience": "What are you experiencing?",
    "evidence": "What shows it?",
    "request": "What would help?",
    "reasoning": "Why this impact level?",
}
_USUAL_EDITORS = (
    ("notepad",) if sys.platform == "win32" else ("sensible-editor", "vim", "nano", "vi")
)
_BARE_NAME = re.compile(r"""(["']?)([\w.+-]+)\1(\s.*)?""", re.DOTALL)


def is_editable(plan: Plan) -> bool:
    wordings = {change.draft or change.move for change in plan.changes}
    is_fixed = plan.exported_at or any(change.action == "undo" for change in plan.changes)
    return len(wordings) == 1 and None not in wordings and not is_fixed


def empty_fields(plan: Plan) -> list[str]:
    """Those of a plan that is one send."""
    draft = plan.changes[0].draft if [c.action for c in plan.changes] == ["send"] else None
    return [name for name, text in draft.texts.items() if not text] if draft else []


def filled(session: Invocation, plan: Plan) -> Plan:
    """Ask for each empty field. Ctrl-C skips the rest."""
    if not (draft := plan.changes[0].draft):
        return plan
    answers: dict[str, Any] = {}
    with suppress(click.Abort):
        for name in empty_fields(plan):
            answers[name] = session.ask(f"{_QUESTIONS[name]} (Enter skips)", "")
    with _rescuing(session, plan, draft := evolve(draft, **answers)):
        return session.client.revise(plan, draft)


def edited(session: Invocation, plan: Plan) -> Plan:
    draft, move = plan.changes[0].draft, plan.changes[0].move
    text = _as_text(draft, plan) if draft else move.text if move else ""
    while True:
        try:
            text = (
                click.edit(text, _editor(session.environ), extension=".md", require_save=False)
                or ""
            )
        except click.ClickException as error:
            session.warn(f"{error.message}. Check $VISUAL or $EDITOR.")
            return plan
        wording = _from_text(text, draft) if draft else text
        try:
            return session.client.revise(plan, wording)
        except MelangeError as error:
            session.complain(error)
            if not session.confirm("Edit it again?", default=True):
                with _rescuing(session, plan, wording):
                    raise MelangeError("Nothing was written.", code=error.code) from error


def _editor(environ: Mapping[str, str]) -> str:
    """Its command, with a whole path: Windows would first look for a bare name in the clone."""
    chosen = (environ.get("VISUAL") or environ.get("EDITOR", "")).strip()
    for command in [chosen] if chosen else _USUAL_EDITORS:
        if not (bare := _BARE_NAME.fullmatch(command)):
            return command
        if program := find_program(bare[2], environ):
            return f'"{program}"{bare[3] or ""}'
    raise click.ClickException(f"{chosen or 'An editor'} was not found")


def _rescuing(
    session: Invocation, plan: Plan, wording: Draft | str
) -> AbstractContextManager[None]:
    first = plan.changes[0]
    if isinstance(wording, Draft):
        return rescuing_draft(session, wording, publish=first.publish)
    arguments: list[object] = [change.ref for change in plan.changes]
    options: dict[str, object] = {"publish": first.publish}
    if move := first.move:
        options |= {"to": move.to, "impact": move.impact, "pr": move.pull, "of": move.of}
        options |= {"track": move.track, "tracked_in": move.tracked_in}
        options |= {"key": move.key, "deadline": move.deadline}
        arguments += [move.owner] if move.owner else []
    command = "duplicate" if options.get("of") else first.action
    return rescuing_message(session, command, arguments, wording, options)


def _as_text(draft: Draft, plan: Plan) -> str:
    body = draft.issue_body(plan.login, plan.construct)
    return f"# {draft.title}\n\n" + re.sub(r"(?m)^(### .*\n\n)_No response_$", r"\1", body) + "\n"


def _from_text(text: str, draft: Draft) -> Draft:
    body = read_body(text)
    title, _, stray = body.extra.partition("\n")
    fields: dict[str, Any] = {name: body[name] for name in TEXT_FIELDS}
    # Text typed outside every field is still the sender's.
    fields["experience"] = f"{stray.strip()}\n\n{body['experience']}"
    fields |= {name: body[name].lower() for name in ("to", "impact", "intent") if body[name]}
    return evolve(draft, title=title.removeprefix("#").strip() or draft.title, **fields)

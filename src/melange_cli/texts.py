"""A write's own words: drafted, edited at the prompt, and saved if no plan can be made of them."""

from __future__ import annotations

import json
import re
import shlex
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from attrs import evolve

import melange
from melange import ConfigError, MelangeError, Unavailable
from melange.files import find_program
from melange.protocol import TEXT_FIELDS, Draft, credential_in, read_body

from .invocation import Invocation

if TYPE_CHECKING:
    from melange import Plan, ThreadDetail
    from melange.protocol import Action

#: What to ask for at a terminal, for the actions that need words.
QUESTIONS: dict[Action, str] = {"decline": "Reason", "comment": "Comment"}
_FIELD_QUESTIONS = {
    "experience": "What are you experiencing?",
    "evidence": "What shows it?",
    "request": "What would help?",
    "reasoning": "Why this impact level?",
}
_USUAL_EDITORS = (
    ("notepad",) if sys.platform == "win32" else ("sensible-editor", "vim", "nano", "vi")
)
_BARE_NAME = re.compile(r"""(["']?)([\w.+-]+)\1(\s.*)?""", re.DOTALL)


def drafted_thread(session: Invocation, draft: Draft, drafter: str | None) -> Draft:
    job = melange.drafting.Job.send(
        draft.experience or draft.title,
        to=draft.to,
        impact=draft.impact,
        intent=draft.intent,
        evidence=draft.evidence,
        request=draft.request,
        reasoning=draft.reasoning,
    )
    if not job.note:
        return draft
    texts: dict[str, Any] = dict(_drafted(session, job, drafter).texts)
    return evolve(draft, **texts)


def drafted_reply(
    session: Invocation, thread: ThreadDetail, action: Action, note: str, drafter: str | None
) -> str:
    try:
        job = melange.drafting.Job.reply(note, thread=thread, action=action)
        return _drafted(session, job, drafter).text
    except ConfigError as error:
        # The note has just been typed, and a mistyped drafter is no reason to lose it.
        session.warn(f"{error.message} {error.hint}")
        return note


def _drafted(
    session: Invocation, job: melange.drafting.Job, drafter: str | None
) -> melange.drafting.Drafted:
    def consent(question: str) -> bool:
        try:
            return session.confirm(question)
        except click.Abort:
            # Neither a yes nor a no to keep: like any Ctrl-C here, it leaves the note.
            raise KeyboardInterrupt from None

    def progress(name: str) -> None:
        if session.interactive:
            session.note(f"Asking {name}... Ctrl-C keeps your own words.", dim=True)

    drafted = session.client.draft(
        job, drafter=drafter, consent=consent if session.interactive else None, progress=progress
    )
    session.emit({"draft": {"drafter": drafted.drafter, "why": drafted.why}})
    if not drafted.drafter:
        session.note(f"⚠ {drafted.credit}", fg="yellow")
    elif any(drafted.texts.values()):
        session.note(drafted.credit)
    # Whoever gave `--yes` had seen only their own note, and expected it to be drafted.
    if session.yes and (drafted.by_model or not drafted.drafter):
        session.yes = False
        session.warn("--yes does not cover this draft: a person has to read it first.")
    return drafted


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
    draft = plan.changes[0].draft
    assert draft
    answers: dict[str, Any] = {}
    with suppress(click.Abort):
        for name in empty_fields(plan):
            answers[name] = session.ask(f"{_FIELD_QUESTIONS[name]} (Enter skips)", "")
    with _rescuing_edit(session, plan, draft := evolve(draft, **answers)):
        return session.client.revise(plan, draft)


def edited(session: Invocation, plan: Plan) -> Plan:
    draft, move = plan.changes[0].draft, plan.changes[0].move
    text = _as_text(draft, plan) if draft else move.text if move else ""
    while True:
        try:
            editor = _editor(session.environ)
            text = click.edit(text, editor, extension=".md", require_save=False) or ""
        except click.ClickException as error:
            session.warn(f"{error.message}. Check $VISUAL or $EDITOR.")
            return plan
        wording = _from_text(text, draft) if draft else text
        try:
            return session.client.revise(plan, wording)
        except MelangeError as error:
            session.complain(error)
            if not session.confirm("Edit it again?", default=True):
                with _rescuing_edit(session, plan, wording):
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


def _rescuing_edit(
    session: Invocation, plan: Plan, wording: Draft | str
) -> AbstractContextManager[None]:
    first = plan.changes[0]
    if isinstance(wording, Draft):
        return rescuing_draft(session, wording, publish=first.publish)
    move = first.move
    assert move
    command = ["duplicate" if move.of else move.action, *(c.ref for c in plan.changes), move.owner]
    named = ("to", "impact", "of", "track", "tracked_in", "key", "deadline")
    options = {"publish": first.publish, "pr": move.pull} | {n: getattr(move, n) for n in named}
    return rescuing_message(session, command, options, wording)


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


def rescuing_draft(
    session: Invocation, draft: Draft, files: Sequence[str] = (), *, publish: bool = False
) -> AbstractContextManager[None]:
    command = ["send", draft.to, *(f"--evidence-file={file}" for file in files)]
    named = ("impact", "intent", "block", "key", "deadline")
    options = {name: getattr(draft, name) for name in named} | {"publish": publish}
    fields = {"title": draft.title, **draft.texts}
    return rescuing_message(session, command, options, fields.pop("experience"), **fields)


@contextmanager
def rescuing_message(
    session: Invocation,
    command: Sequence[object],
    options: Mapping[str, object],
    message: str,
    **fields: str,
) -> Iterator[None]:
    """If no plan can be made, save what was typed, and give the command that sends it."""
    try:
        yield
    except MelangeError as error:
        words = [str(word) for word in command if word]
        for name, value in options.items():
            flag = f"--{name.replace('_', '-')}"
            words += [flag] if value is True else [flag, str(value)] if value else []
        # A credential must reach neither the disk nor the hint.
        secret = any(map(credential_in, (*words, message, *fields.values())))
        if "".join((message, *fields.values())).strip() and not secret and not session.dry_run:
            # The first error matters more than a failure to save.
            with suppress(OSError, MelangeError):
                again = _saved(session, words, message, fields)
                then = "Send" if isinstance(error, Unavailable) else "Put that right, and then send"
                error.hint = f"{error.hint}\nYour text is saved. {then} it with:\n  {again}".strip()
        raise


def _saved(session: Invocation, words: list[str], message: str, fields: Mapping[str, str]) -> str:
    folder = Path(tempfile.mkdtemp(prefix="", dir=session.client.context("unsent").state_folder))
    elsewhere = ["-C", str(session.folder)] if session.folder != Path() else []
    proposing = ["propose", "--by", session.proposer] if session.proposer else []
    exporting = ["--export", str(session.export_to)] if session.export_to else []
    line = ["melange", *elsewhere, *proposing, *exporting, *words]
    # No text goes on the line, since no way of quoting it is safe in every shell.
    fields = {name: text for name, text in fields.items() if text.strip()}
    for flag, name, content in (
        ("--message-file", "message.md", message.strip() and message),
        ("--fields-file", "fields.json", fields and json.dumps(fields, ensure_ascii=False)),
    ):
        if content:
            (folder / name).write_text(content, encoding="utf-8", errors="replace")
            line += [flag, str(folder / name)]
    return shlex.join(line)

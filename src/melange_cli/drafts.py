"""Has a drafter turn a short note into text, which still has to be approved."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import attrs
import click

from melange import ConfigError, ThreadDetail
from melange.protocol import Action, Draft

from .session import Session

if TYPE_CHECKING:
    from melange.drafting import Drafted, Job


def drafted_thread(session: Session, draft: Draft, drafter: str | None) -> Draft:
    from melange.drafting import Job

    job = Job.send(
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
    return attrs.evolve(draft, **texts)


def drafted_reply(
    session: Session, thread: ThreadDetail, action: Action, note: str, drafter: str | None
) -> str:
    from melange.drafting import Job

    try:
        return _drafted(session, Job.reply(note, thread=thread, action=action), drafter).text
    except ConfigError as error:
        # The note has just been typed, and a mistyped drafter is no reason to lose it.
        session.warn(f"{error.message} {error.hint}")
        return note


def _drafted(session: Session, job: Job, drafter: str | None) -> Drafted:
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

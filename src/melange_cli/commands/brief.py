"""`melange brief`, for a person, a script or an agent's hook."""

from __future__ import annotations

import json
import sys
from contextlib import suppress
from typing import Any

import click

from melange import MelangeError, read_brief
from melange.files import parse_json

from ..api import command
from ..session import Session
from ..terminal import read_text

_ADVICE = "Tell your person in a line, and go on with what they ask."


@command(example="melange brief")
@click.option("--hook", is_flag=True, help="Answer an agent's hook: say only news, and never fail.")
def brief(session: Session, hook: bool) -> None:
    """Say what waits for this construct, as references and counts. If nothing does, say nothing."""
    if hook:
        # Whatever is wrong, it must not trouble each prompt. Without --hook, it shows.
        with suppress(Exception):
            _answer_hook(session, _event())
        return
    found = read_brief(session.folder, environ=session.environ)
    session.emit(found.to_json())
    for warning in found.warnings:
        session.warn(warning)
    if found:
        session.say(found.text())


def _event() -> dict[str, Any]:
    with suppress(MelangeError, ValueError, TypeError):
        if sys.stdin and not sys.stdin.isatty():
            return {**parse_json(read_text("-"))}
    return {}


def _answer_hook(session: Session, event: dict[str, Any]) -> None:
    # Copilot has a form of its own. It runs Claude Code's hooks too, and drops what they say, so
    # what is said in one form does not count as heard in the other.
    copilot = "sessionId" in event
    key = "sessionId" if copilot else "session_id"
    name = event.get("hook_event_name", "UserPromptSubmit" if "prompt" in event else "SessionStart")
    folder = str(event.get("cwd") or ".")
    news = read_brief(
        session.folder if session.folder.parts else folder,
        environ=session.environ,
        listener=f"{key} {event.get(key)}",
        again=name == "SessionStart",
    )
    if news:
        context = {"additionalContext": f"{news.text()}\n{_ADVICE}"}
        answer = context if copilot else {"hookSpecificOutput": {"hookEventName": name, **context}}
        session.emit(answer)
        session.say(json.dumps(answer))

"""`melange brief`, for a person, a script or an agent's hook."""

from __future__ import annotations

import json
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from melange import MelangeError, read_brief
from melange.files import parse_json
from melange.permits import Permits

from .. import gate
from ..session import Session, command
from ..terminal import read_text

_ADVICE = "Tell your person in a line, and go on with what they ask."
_UNREADABLE = "Melange cannot tell what waits. `melange brief` says why."
_WHY_ASK = "Melange would act in your name. Allow it only if you have read what it will write."


@command(example="melange brief")
@click.option(
    "--hook",
    is_flag=True,
    help="Answer an agent's hook: give news, or have it ask before it approves. Never fail.",
)
def brief(session: Session, hook: bool) -> None:
    """Say what waits for this construct, as references and counts. If nothing does, say nothing."""
    if hook:
        # Whatever is wrong, it must not stop the agent. Without a permit, nothing is approved.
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
    permits = Permits(session.environ)
    conversation = str(event.get("session_id") or event.get("sessionId"))
    line = (event.get("tool_input") or event.get("toolArgs") or {}).get("command", "")
    commands = gate.approving_commands(line)
    if not commands:
        # The conversation has moved on, so the person has refused whatever was not used.
        permits.withdraw(conversation)
        answer = None if line else _news(session, event)
    elif "COPILOT_PROJECT_DIR" in session.environ and "sessionId" not in event:
        # Copilot runs Claude Code's hook beside its own, and would ask twice.
        return
    elif "turn_id" in event:
        # Only Codex numbers its turns.
        answer = None
        commands = commands if gate.codex_asks(line, Path(event["cwd"])) else []
    else:
        answer = _question(event)
    if answer:
        session.emit(answer)
        session.say(json.dumps(answer))
    for arguments in commands:
        permits.leave(conversation, arguments)


def _question(event: dict[str, Any]) -> dict[str, Any]:
    name = event.get("hook_event_name")
    if name == "BeforeTool":
        return {"decision": "ask", "systemMessage": _WHY_ASK}
    decision = {"permissionDecision": "ask", "permissionDecisionReason": _WHY_ASK}
    return _addressed(event, name, decision)


def _news(session: Session, event: dict[str, Any]) -> dict[str, Any] | None:
    # Copilot runs Claude Code's hooks too, and drops the brief that they give, so what is said in
    # one form does not count as heard in the other.
    key = "sessionId" if "sessionId" in event else "session_id"
    name = event.get("hook_event_name", "UserPromptSubmit" if "prompt" in event else "SessionStart")
    try:
        news = read_brief(
            session.folder if session.folder.parts else _project(session, event),
            environ=session.environ,
            listener=f"{key} {event.get(key)}",
            again=name == "SessionStart",
        )
        text = news.text() if news else ""
    except MelangeError as error:
        # Silence would mean that nothing waits.
        text = "" if error.code == "no_identity" else _UNREADABLE
    return _addressed(event, name, {"additionalContext": f"{text}\n{_ADVICE}"}) if text else None


def _project(session: Session, event: dict[str, Any]) -> Path:
    """Where the agent's shell is, or where the agent started if its shell has left that folder."""
    if not (shell := Path(event.get("cwd") or ".")).is_dir():
        shell = Path()
    # Gemini CLI and Copilot set this too, and Codex's folder does not move.
    start = Path(session.environ.get("CLAUDE_PROJECT_DIR") or shell)
    return shell if shell.is_relative_to(start) else start


def _addressed(event: dict[str, Any], name: object, answer: dict[str, str]) -> dict[str, Any]:
    is_copilots = "sessionId" in event
    return answer if is_copilots else {"hookSpecificOutput": {"hookEventName": name, **answer}}

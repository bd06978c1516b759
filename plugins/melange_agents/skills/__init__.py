"""The skills, each written once and rendered for Claude Code or in the Agent Skills format."""

from __future__ import annotations

import re
from importlib.resources import files

NAMES = ("send", "inbox", "threads", "wait", "resolve")

# The format has no `argument-hint`, and agents disagree on what `allowed-tools` allows.
_CLAUDE_FIELDS = re.compile(r"^(?:argument-hint|allowed-tools):.*\n(?:  .*\n)*", re.MULTILINE)
_PORTABLE_WORDS = {
    "$ARGUMENTS": "take them from what the person said.",
    " with AskUserQuestion": "",
    "--by claude": "--by agent",
}


def for_claude(name: str) -> str:
    """Each ends with the same rules, since an agent loads one skill at a time."""
    return f"{_source(name)}\n{_source('rules')}"


def portable(name: str) -> str:
    text = _CLAUDE_FIELDS.sub("", for_claude(name))
    for claudes, anyones in _PORTABLE_WORDS.items():
        text = text.replace(claudes, anyones)
    return text


def _source(name: str) -> str:
    return files(__package__).joinpath(f"{name}.md").read_text(encoding="utf-8")

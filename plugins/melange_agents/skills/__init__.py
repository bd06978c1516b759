"""The skills, each written once and rendered for Claude Code or in the Agent Skills format."""

from __future__ import annotations

import re
from importlib.resources import files

NAMES = ("send", "inbox", "threads", "wait", "work", "resolve")
# A teammate may have no Melange, or one with no `brief`, whose exit code 2 would block every
# prompt. This form reads the same in a POSIX shell and in PowerShell.
HOOK = "melange brief --hook; exit 0"
SHELLS = "Bash|PowerShell"

# Started in a subfolder, Claude Code finds the project's skills, and not its settings.
_HOOK_FIELD = f"""\
hooks:
  PreToolUse:
    - matcher: {SHELLS}
      hooks:
        - type: command
          command: {HOOK}
"""
# The format has no `argument-hint`, and agents disagree on what `allowed-tools` allows.
_CLAUDE_FIELDS = re.compile(r"^(?:argument-hint|allowed-tools|hooks):.*\n(?:  .*\n)*", re.MULTILINE)
_PORTABLE_WORDS = {
    "$ARGUMENTS": "take them from what the person said.",
    " with AskUserQuestion": "",
    "--by claude": "--by agent",
}


def for_claude(name: str) -> str:
    """Each ends with the same rules, since an agent loads one skill at a time."""
    text = _source(name).replace("\n---\n", f"\n{_HOOK_FIELD}---\n", 1)
    # On Windows its shell is PowerShell, which has rules of its own.
    text = re.sub(r"(?m)^  - Bash(\(.*\n)", r"\g<0>  - PowerShell\1", text)
    return f"{text}\n{_source('rules')}"


def portable(name: str) -> str:
    text = _CLAUDE_FIELDS.sub("", for_claude(name))
    for claudes, anyones in _PORTABLE_WORDS.items():
        text = text.replace(claudes, anyones)
    return text


def _source(name: str) -> str:
    return files(__package__).joinpath(f"{name}.md").read_text(encoding="utf-8")

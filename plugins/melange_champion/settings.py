"""`melange.plugins.champion`. A project may name its queues, and never what permits a merge."""

from __future__ import annotations

import shlex
import sys
from datetime import datetime
from typing import Literal

from attrs import field, frozen

from melange import PROJECT_MAY_SET

#: The settings that `grant` keeps. All the others steer a pass.
RECORDS = ("standing", "granted_under")


def _is_command(check: RolloutCheck, _: object, __: str) -> None:
    if not check.words:
        raise ValueError("A check needs a command.")


def _has_zone(_: object, __: object, text: str) -> None:
    if not datetime.fromisoformat(text).tzinfo:
        raise ValueError("An expiry needs its time zone.")


@frozen
class RolloutCheck:
    """A command, which no shell reads, and what it prints when all is well."""

    run: str = field(validator=_is_command)
    expect: str
    timeout: float = 60

    @property
    def words(self) -> list[str]:
        """The program and its arguments. On Windows a backslash is part of a path."""
        lexer = shlex.shlex(self.run, posix=True)
        lexer.whitespace_split, lexer.commenters = True, ""
        lexer.escape = "" if sys.platform == "win32" else "\\"
        return list(lexer)


@frozen(kw_only=True)
class StandingApproval:
    """What the operator lets `champion run` write without asking."""

    #: What `champion revoke` takes.
    id: str
    #: The forge that it holds for.
    forge: str
    #: The construct that granted it.
    construct: str
    #: Where the Champion may write.
    repos: tuple[str, ...]
    #: Which verdicts it may apply.
    verdicts: tuple[str, ...]
    #: How many items it covers in one pass.
    limit: int
    #: When it ends, in ISO 8601 with a time zone.
    expires: str = field(validator=_has_zone)

    @property
    def name(self) -> str:
        """As the log shows it."""
        return f"standing approval {self.id}"

    @property
    def terms(self) -> str:
        """What it allows, on one line."""
        until = f"{datetime.fromisoformat(self.expires).astimezone():%Y-%m-%d %H:%M %Z}"
        verdicts, repos = ", ".join(self.verdicts), ", ".join(self.repos)
        return f"{verdicts} in {repos}; up to {self.limit} a pass; until {until}"


@frozen(kw_only=True)
class Settings:
    approval_label: str = ""
    max_lines: int = 400
    #: A project's list adds to the user's.
    protected_paths: tuple[str, ...] = field(default=(), metadata=PROJECT_MAY_SET)
    merge_method: Literal["merge", "squash", "rebase"] = field(
        default="squash", metadata=PROJECT_MAY_SET
    )
    proposal_label: str = field(default="", metadata=PROJECT_MAY_SET)
    epic_label: str = field(default="", metadata=PROJECT_MAY_SET)
    ready_label: str = field(default="ready", metadata=PROJECT_MAY_SET)
    parked_label: str = field(default="", metadata=PROJECT_MAY_SET)
    #: The `likeness` from which two titles are duplicates.
    duplicate_similarity: float = 0.8
    max_revisions: int = 2
    follow_on_notes: int = field(default=3, metadata=PROJECT_MAY_SET)
    #: A drafter's name.
    second_opinion: str = ""
    # A check's arguments may hold a token.
    checks: dict[str, RolloutCheck] = field(factory=dict, repr=False)
    standing: tuple[StandingApproval, ...] = ()
    #: By an approval's id, a hash of each setting at its grant. It is kept apart from the
    #: approval, where the first release would refuse a key that it does not know.
    granted_under: dict[str, dict[str, str]] = field(factory=dict, repr=False)

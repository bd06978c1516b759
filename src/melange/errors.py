"""Every error that Melange raises on purpose."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime
from typing import Any


class MelangeError(Exception):
    """`code` is stable and meant for programs; `hint` says what to do next."""

    code = "failed"

    def __init__(self, message: str, hint: str = "", *, code: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint
        self.code = code or self.code

    def to_json(self) -> dict[str, Any]:
        """What `--json` and the MCP server give as `error`."""
        return {"code": self.code, "message": self.message, "hint": self.hint}

    def __reduce__(self) -> tuple[object, ...]:
        """Subclasses take other arguments, so a copy or another process rebuilds it by state."""
        return type(self).__new__, (type(self), self.message), vars(self)


class ConfigError(MelangeError):
    """The configuration is missing or wrong."""

    code = "config"


class InvalidInput(MelangeError):
    """The call cannot be right, whatever the forge holds."""

    code = "invalid"


class NotFound(MelangeError):
    """No such thread, repository or plan."""

    code = "not_found"


class Ambiguous(MelangeError):
    """A handle fits several threads. `candidates` holds each one's id and title."""

    code = "ambiguous"

    def __init__(self, message: str, candidates: Sequence[tuple[str, str]] = ()) -> None:
        super().__init__(message, "Name one of them as repo#N.")
        self.candidates = tuple(candidates)

    def to_json(self) -> dict[str, Any]:
        candidates = [{"id": ref, "title": title} for ref, title in self.candidates]
        return {**super().to_json(), "candidates": candidates}


class Refused(MelangeError):
    """A rule, a limit or missing rights stopped the write."""

    code = "refused"


class NotApproved(MelangeError):
    """The approver said no, so nothing was written."""

    code = "cancelled"


class NotSignedIn(MelangeError):
    """The forge does not know who is asking, or there is no way to ask it."""

    code = "not_signed_in"


class Unavailable(MelangeError):
    """The forge gave no usable answer."""

    code = "unavailable"


class RateLimited(Unavailable):
    """The forge takes no more requests before `until`."""

    code = "rate_limited"

    def __init__(self, message: str, until: datetime) -> None:
        super().__init__(message, f"Try again after {until.astimezone():%H:%M:%S %Z}.")
        self.until = until


def how_to_install(extra: str) -> str:
    # By path: the name on an index is someone else's. `uv tool` drops any extra that is not named.
    extras = ",".join(dict.fromkeys(("mcp", "ui", extra)))
    return (
        f"In Melange's checkout, run `uv tool install --force '.[{extras}]'`, "
        f"or `pip install '.[{extra}]'` in its environment."
    )

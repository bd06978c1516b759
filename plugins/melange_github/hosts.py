"""Which GitHub a project is on. Its file may name one, but only the user can sign in there."""

from __future__ import annotations

from collections.abc import Mapping

from melange import NotSignedIn

_USUAL = "github.com"


def users_host(environ: Mapping[str, str]) -> str:
    """The one host for which the tokens in the environment are meant."""
    return (environ.get("GH_HOST") or _USUAL).lower()


def other_host(environ: Mapping[str, str]) -> str | None:
    """The project's host, if those tokens are not meant for it."""
    host = environ.get("MELANGE_HOST", "").lower()
    return host if host not in ("", users_host(environ)) else None


def is_hosted(host: str) -> bool:
    """Whether GitHub itself runs it, unlike an Enterprise Server."""
    return host == _USUAL or host.endswith(".ghe.com")


def not_signed_in(host: str) -> NotSignedIn:
    return NotSignedIn(
        f"This project is on {host}, where you have not signed in. Nothing was sent.",
        f"Run `gh auth login --hostname {host}`, or set GH_HOST={host} and a token for it. "
        f"If its threads are elsewhere, set MELANGE_HOST={_USUAL} or MELANGE_TRANSPORT=gitea.",
    )

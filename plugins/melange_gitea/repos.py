"""An owner's repositories, and what they hold on their default branches."""

from __future__ import annotations

from base64 import b64decode
from typing import Literal

from melange import Unavailable

from .api import Api, Data, Hidden, in_repo


class OwnerRenamed(Unavailable):
    def __init__(self, old: str, name: str) -> None:
        super().__init__(f"{old} is now named {name}.", "Change construct.org.")
        self.name = name


def owned_by(api: Api, owner: str) -> list[Data]:
    """An owner who is missing or renamed must not look like one with nothing to show."""
    try:
        repos = api.listing(f"/users/{owner}/repos")
    except Hidden:
        raise Unavailable(
            f"{owner} does not exist on {api.host}, or this login cannot see it.",
            "Check construct.org.",
        ) from None
    if repos and (name := repos[0]["owner"]["login"]).lower() != owner.lower():
        raise OwnerRenamed(owner, name)
    return repos


def forked_from(api: Api, repo: str) -> str | None:
    parent = (api.find(in_repo(repo)) or {}).get("parent")
    return parent["full_name"] if parent else None


def visibility(repo: Data) -> Literal["public", "internal", "private"]:
    """An owner who is private or limited hides even the repositories that are not."""
    owner = repo["owner"]["visibility"]
    if repo["private"] or owner == "private":
        return "private"
    return "public" if owner == "public" else "internal"


def read_text(api: Api, repo: str, path: str) -> str | None:
    return text_of(api.find(in_repo(repo, "contents", path)))


def text_of(found: object) -> str | None:
    # A folder is a list, and a file that is too large has no content.
    if not isinstance(found, dict) or found["type"] != "file" or found["content"] is None:
        return None
    content = b64decode(found["content"])
    try:
        return None if b"\0" in content else content.decode()
    except UnicodeDecodeError:
        return None

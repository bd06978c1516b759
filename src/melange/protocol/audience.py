"""The one rule for private text: words do not go where more people can read them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Protocol

_NARROWEST_FIRST = ("private", "internal", "public")


class Described(Protocol):
    """A repository, as a look at the forge describes it."""

    @property
    def visibility(self) -> str: ...


def exposure(source: str, destination: str | None, repos: Mapping[str, Described]) -> str | None:
    """Why more people can read the destination than the source. None if they cannot.

    Args:
        source: The repository that the words come from. It is private unless `repos` has it.
        destination: The repository that they go to, or None for a channel. It is public unless
            `repos` has it.
        repos: What the forge says now, by lower-cased name.
    """
    if destination and destination.lower() == source.lower():
        return None
    origin, target = repos.get(source.lower()), repos.get((destination or "").lower())
    narrow = origin.visibility if origin else "private"
    wide = target.visibility if target else "public"
    if _NARROWEST_FIRST.index(wide) <= _NARROWEST_FIRST.index(narrow):
        return None
    doubt = "" if origin else ", as far as the forge says,"
    return f"{source}{doubt} is {narrow} and {destination or 'a channel'} is {wide}"

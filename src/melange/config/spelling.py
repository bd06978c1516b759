"""Names the keys that nothing reads, so that a misspelt setting is not ignored in silence."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

_IDENTITY = ("hub", "known_constructs", "human_discord_id")
_ABOUT = ("formerly", "description", "owns", "timezone", "discord_ids")
_OWN = ("name", "operator", "operators", "repo", "org", *_ABOUT, *_IDENTITY)
_ENTRY = ("repo", "hub", "operator", "operators", "discord_id", "folder", *_ABOUT)
# `registry_url` belongs to the tool that shares the file, and looks like one of ours.
_PROJECT = ("construct", "constructs", "roster", "org", "registry", "registry_url", *_IDENTITY)
_ALIKE = 0.75


class Block(NamedTuple):
    """What a file holds under some key."""

    content: Any
    source: str
    path: tuple[str, ...] = ()

    @property
    def keys(self) -> list[Any]:
        return list(self.content) if isinstance(self.content, Mapping) else []

    def under(self, key: str) -> Block:
        content = self.content[key] if key in self.keys else None
        return Block(content, self.source, (*self.path, str(key)))

    def unknown(self, known: Collection[str]) -> Iterator[str]:
        """A warning for each key that is not known."""
        for key in self.keys:
            if key not in known:
                yield self._warning(str(key), _nearest(str(key), known, alike=0.65))

    def misspelt(self, known: Collection[str]) -> Iterator[str]:
        """Where others have keys too, a warning only for each that is nearly a known one."""
        for key in self.keys:
            if key not in known and (meant := _nearest(str(key), known, _ALIKE)):
                yield self._warning(str(key), meant)

    def _warning(self, key: str, meant: str | None) -> str:
        # Without the space after its colon, `token:abc` is all key.
        harmless = re.fullmatch(r"[A-Za-z_.-]{1,30}", key)
        name = ".".join((*self.path, key)) if harmless else f"a key under {'.'.join(self.path)}"
        guess = f". Did you mean {meant}?" if meant else ""
        return f"{self.source}: {name} is unknown, and is ignored{guess}"


def misspelt_in_project(file: Block, settings: Collection[str]) -> Iterator[str]:
    ours = file.under("melange")
    if "melange" not in file.keys:
        yield from file.misspelt(["melange"])
    yield from ours.misspelt([*settings, *_PROJECT])
    for own in (file.under("construct"), ours.under("construct")):
        yield from own.misspelt(_OWN)
    entries = ours.under("constructs")
    for name in entries.keys:
        yield from entries.under(name).misspelt(_ENTRY)


def _nearest(key: str, known: Collection[str], alike: float) -> str | None:
    from difflib import get_close_matches

    return next(iter(get_close_matches(key.lower(), list(known), 1, alike)), None)

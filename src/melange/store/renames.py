"""What to tell a user whose settings, or whose threads' labels, hold an old name."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sized
from functools import partial

from ..config.settings import Config
from ..protocol import Identity
from ..protocol.places import name_now
from ..protocol.refs import owner_of

_MOST_KEYS = 3


def edits(configured: Identity, present: Identity) -> Iterator[tuple[str, str, str]]:
    """Each old name that the settings hold, the present one, and the edit to make."""
    settings = {
        "construct.org": configured.org,
        "construct.repo": configured.repo,
        "construct.hub": configured.hub,
        "melange.roster": configured.roster if configured.roster != configured.hub else None,
    }
    for name, construct in configured.constructs.items():
        if name != configured.name:
            settings[f"melange.constructs.{name}.repo"] = construct.repo
            settings[f"melange.constructs.{name}.hub"] = construct.hub
    keys: dict[str, list[str]] = {}
    for key, old in settings.items():
        if old and name_now(present, old) != old:
            keys.setdefault(old, []).append(key)
    for old, held in keys.items():
        # A hub's name is in the entry of each of its teams.
        more = f" and {len(held) - _MOST_KEYS} more" if len(held) > _MOST_KEYS else ""
        name = name_now(present, old)
        yield old, name, f"Set {', '.join(held[:_MOST_KEYS])}{more} to {name}"


def departures(configured: Identity, present: Identity) -> Iterator[str]:
    """A warning for each construct's repository that has left the organisation."""
    now = partial(name_now, present)
    left = {
        old: now(old)
        for old in present.renamed
        if present.in_org(now(owner_of(old))) and not present.in_org(now(old))
    }
    for old, name, edit in edits(configured, present):
        if old.lower() in left:
            yield f"{old} is now {name}, outside {present.org}. {edit}"
    for old, name in left.items():
        construct = present.constructs.get(old.partition("/")[2])
        if construct and not construct.repo:
            yield (
                f"{old} is now {name}, outside {present.org}, so its threads no longer arrive. "
                f"Set melange.constructs.{construct.name}.repo to {name}"
            )


def former_names(config: Config, waiting_for: Callable[[str], Sized]) -> Iterator[str]:
    """A warning where threads wait under what seems to be this construct's old name."""
    identity = config.identity
    own, home = identity.construct(identity.name), identity.repo.lower()
    left_behind = {
        name
        for name, other in identity.constructs.items()
        if (other.repo or "").lower() == home and any(map(own.has_operator, other.operators))
    }
    unknown = {name for name in [home.partition("/")[2]] if not identity.knows(name)}
    for old in sorted(
        name for name in left_behind | unknown if identity.successor(name) != own.name
    ):
        if waiting_for(old) and not config.has_neighbour(old):
            yield (
                f"Threads to {old} are in no inbox, and that may be the old name of {own.name}. "
                f"If so, give {own.name} `formerly: [{old}]`, and delete any entry for {old}."
            )

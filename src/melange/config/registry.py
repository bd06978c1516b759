"""The registry file: an organisation's constructs, as JSON."""

from __future__ import annotations

import json
import os
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..errors import ConfigError
from ..files import parse_json
from ..protocol import Construct
from .block import CONSTRUCT, DISCORD_ID, FILE, PERSON, REPO, Block
from .files import not_text, read_small_file

#: Discord ids, by the lower-cased name of a construct or of a person.
Pings = Mapping[str, str | None]
Registry = tuple[list[Construct], Pings]
NO_REGISTRY: Registry = [], {}


def registry_on_disk(melange: Block) -> Registry:
    """The one that a project's file names."""
    if named := melange.text("registry", FILE):
        project = Path(melange.source).parent.resolve()
        path = Path(os.path.realpath(project / named))
        if path.is_relative_to(project):
            return parse_registry(read_small_file(path), path)
        melange.problems.append("melange.registry must be a file inside the project")
    return NO_REGISTRY


def parse_registry(raw: bytes, path: Path) -> Registry:
    file = Block(_parse_json(raw, path), path)
    people = file.under("operator_map")
    named = (name for name in people.content if not name.startswith("_"))
    pings = {_folded(name): people.text(name, DISCORD_ID) for name in named}
    entries = [file.under(key) for key in ("framework", "registry") if file.content.get(key)]
    entries += [*file.each_under("constructs"), *file.each_under("virtual")]
    constructs = [_construct(entry, pings) for entry in entries]
    if not {"framework", "registry", "constructs", "virtual", "operator_map"} & {*file.content}:
        file.problems.append("constructs is missing: a list of entries, each with a name")
    file.finish()
    return constructs, pings


def _parse_json(raw: bytes, path: Path) -> Any:
    try:
        # An id keeps its digits, quoted or not.
        return parse_json(raw, parse_int=str)
    except json.JSONDecodeError as error:
        raise ConfigError(f"{path}, line {error.lineno}: {error.msg}.") from None
    except UnicodeDecodeError as error:
        raise not_text(path, error.object[: error.start]) from None
    except ValueError as error:
        raise ConfigError(f"Cannot read {path}: {error}.") from None


def _construct(entry: Block, pings: Pings) -> Construct:
    if isinstance(entry.content.get("operator"), dict):
        person = entry.under("operator")
        login, ping = person.text("github_username", PERSON), person.text("discord_id", DISCORD_ID)
        mapped = pings.get(_folded(str(person.content.get("display_name") or "")))
    else:
        login, ping, mapped = entry.text("operator", PERSON), None, None
    return Construct(
        entry.text("name", CONSTRUCT, required=True) or "",
        repo=entry.text("repo", REPO),
        operators=(login,) if login else (),
        discord_id=ping or entry.text("discord_id", DISCORD_ID) or mapped,
    )


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).lower()

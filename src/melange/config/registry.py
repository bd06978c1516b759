"""The registry file: an organisation's constructs, as JSON."""

from __future__ import annotations

import json
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import ConfigError
from ..files import parse_json
from ..protocol import Construct
from .checker import CONSTRUCT, DISCORD_ID, PERSON, REPO, Checker
from .files import not_text


class Registry(NamedTuple):
    constructs: list[Construct]
    #: Discord ids, by the lower-cased name of a construct or of a person.
    pings: Mapping[str, str | None]


NO_REGISTRY = Registry([], {})


def parse_registry(raw: bytes, path: Path) -> Registry:
    check = Checker(path)
    content = check.mapping(_parse_json(raw, path), "the file")
    pings = {
        _folded(name): check.text(ping, f"operator_map.{name}", DISCORD_ID)
        for name, ping in check.mapping(content.get("operator_map"), "operator_map").items()
        if not name.startswith("_")
    }
    entries = {key: content[key] for key in ("framework", "registry") if content.get(key)}
    for key in ("constructs", "virtual"):
        listed = check.items(content.get(key), key)
        entries |= {f"{key}[{index}]": entry for index, entry in enumerate(listed)}
    constructs = [_construct(check, key, entry, pings) for key, entry in entries.items()]
    if not {"framework", "registry", "constructs", "virtual", "operator_map"} & content.keys():
        check.problems.append("constructs is missing: a list of entries, each with a name")
    check.finish()
    return Registry(constructs, pings)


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


def _construct(
    check: Checker, key: str, value: object, pings: Mapping[str, str | None]
) -> Construct:
    entry = check.mapping(value, key)
    operator = entry.get("operator")
    person = operator if isinstance(operator, dict) else {"github_username": operator}
    login = check.text(person.get("github_username"), f"{key}.operator", PERSON)
    ping = person.get("discord_id") or entry.get("discord_id")
    return Construct(
        check.text(entry.get("name"), f"{key}.name", CONSTRUCT, required=True) or "",
        repo=check.text(entry.get("repo"), f"{key}.repo", REPO),
        operators=(login,) if login else (),
        discord_id=check.text(ping, f"{key}.discord_id", DISCORD_ID)
        or pings.get(_folded(str(person.get("display_name", "")))),
    )


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).lower()

"""Puts an identity into `.loa.config.yaml`, which belongs to another tool too."""

from __future__ import annotations

import copy
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from ..config.block import PERSON, Block
from ..config.files import parse_settings, refuse_expansion
from ..config.identity import PROJECT_FILE, as_keeper, facts_of, read_declared
from ..errors import ConfigError
from ..protocol import Construct
from .changes import FileChange, Kind, existing
from .yaml_edit import with_value

Keys = tuple[str, ...]


class ProjectFile:
    def __init__(self, project: Path, way: str = PROJECT_FILE) -> None:
        """`way` leads from the project to the file."""
        self.project, self._way = project, way
        self.path = Path(os.path.normpath(project / way))
        self._bytes = existing(project, way)
        self._content = parse_settings(self._bytes or b"", self.path)
        older = not self._content.get("construct") and self._get(("melange", "construct"))
        self._block: Keys = ("melange", "construct") if older else ("construct",)

    def given(self, key: str) -> str | None:
        """One value of the identity, from either layout."""
        value = self._get((*self._block, key)) or self._get(("melange", key))
        return value.strip() or None if isinstance(value, str) else None

    def setting(self, key: str) -> object:
        return self._get(("melange", key))

    @property
    def configured(self) -> bool:
        operator = self.given("operator") or self._block != ("construct",)
        return bool(operator and all(map(self.given, ("name", "repo", "org"))))

    @cached_property
    def keeper(self) -> str | None:
        """The hub or the roster whose file this is, if it only lists constructs."""
        with suppress(ConfigError):
            declared = read_declared(self.path, self._content)
            if not (declared.own or declared.files_below(self.project)):
                return as_keeper(self.path, self._content, declared).identity().repo
        return None

    def edits(self, values: Mapping[str, str | None], block: Keys) -> dict[Keys, object]:
        """Those that the file lacks, or has otherwise."""
        return {
            (*block, key): value
            for key, value in values.items()
            if value and _meaning(key, value) != _meaning(key, self.given(key) or "")
        }

    def identity(
        self, values: Mapping[str, str | None], team: Sequence[str], others: Iterable[Construct]
    ) -> dict[Keys, object]:
        edits = self.edits(values, self._block)
        held = Block(self._get(self._block), self.path).texts("operators", PERSON)
        if team and {*map(str.lower, team)} != {*map(str.lower, held)}:
            edits[*self._block, "operators"] = [*team]
        if not self._get(self._block):
            edits["construct", "org"] = values["org"]
            if self.setting("known_constructs") is None:
                # Without the key, three names from elsewhere would count as known.
                edits["construct", "known_constructs"] = sorted({each.name for each in others})
        return edits

    def entry(self, construct: Construct, folder: str = "", *, keep: bool) -> dict[Keys, object]:
        """The edits that list a construct. With `keep`, they only fill the gaps in its entry."""
        keys = ("melange", "constructs", construct.name)
        facts = {k: [*v] if isinstance(v, tuple) else v for k, v in facts_of(construct).items()}
        facts |= {"folder": folder} if folder not in ("", construct.name) else {}
        if not (held := self._get(keys)):
            return {} if held == facts else {keys: facts}
        old = {key: self._get((*keys, key)) for key in facts}
        return {(*keys, k): v for k, v in facts.items() if not (old[k] == v or (keep and old[k]))}

    def content_with(self, edits: Mapping[Keys, object]) -> dict[str, Any]:
        content = copy.deepcopy(self._content)
        for (*parents, last), value in edits.items():
            block = content
            for depth, key in enumerate(parents, 1):
                if not isinstance(block.get(key), dict | None):
                    where = ".".join(parents[:depth])
                    raise ConfigError(f"{self.path}: {where} must hold `key: value` lines.")
                # A copy, since an alias elsewhere may share the mapping.
                block[key] = dict(block.get(key) or {})
                block = block[key]
            block[last] = value
        return content

    def change(self, edits: Mapping[Keys, object]) -> FileChange:
        after = self._edited(edits) if edits else self._bytes or b""
        kind: Kind = "replace" if any(map(self._get, edits)) else "add" if edits else "unchanged"
        kind = "create" if self._bytes is None else kind
        return FileChange(self.project, self._way, kind, self._bytes, after)

    def _edited(self, edits: Mapping[Keys, object]) -> bytes:
        # Comparing the result with what is wanted follows every alias.
        refuse_expansion(self._content, str(self.path))
        wanted = self.content_with(edits)
        try:
            text = (self._bytes or b"").decode()
        except UnicodeDecodeError:
            raise ConfigError(f"{self.path} is not UTF-8 text.", "Save it as UTF-8.") from None
        with suppress(yaml.YAMLError, ConfigError):
            for keys, value in edits.items():
                text = with_value(text, keys, value)
            if parse_settings(text.encode(), self.path) == wanted:
                return text.encode()
        listed = "".join(f"\n  {'.'.join(keys)}: {value}" for keys, value in edits.items())
        raise ConfigError(
            f"Cannot add to {self.path} without changing what else it says.",
            f"Add these by hand, then run `melange init` again:{listed}",
        )

    def _get(self, keys: Keys) -> Any:
        value: Any = self._content
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value


def _meaning(key: str, value: str) -> str:
    """A description is prose. The rest are names, which a forge reads in any case."""
    return " ".join(value.split()) if key == "description" else value.lstrip("@").lower()

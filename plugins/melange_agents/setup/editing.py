"""Adding to settings files that people and other tools share. Text is only ever inserted."""

from __future__ import annotations

import json
import re
import tomllib
from collections.abc import Mapping, Sequence
from typing import Any

from attrs import evolve, frozen

from melange import ConfigError
from melange.files import parse_json

_BOM = "\ufeff"
_BETWEEN_TOKENS = re.compile(r"[\s,:]*")
_STRING_OR_COMMENT = re.compile(r'("(?:\\.|[^"\\])*"?)|//[^\r\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)


@frozen
class SettingsFile:
    """An error names the line, but never shows it: it may hold a secret."""

    path: str
    #: With its own line ends and byte order mark. Empty if there is no such file.
    text: str

    def with_value(self, keys: Sequence[str], value: object) -> SettingsFile:
        """With `value` under these JSON keys. A value that is there stays as it was written."""
        held = self._get(keys[:-1], dict)
        if held is None:
            return self.with_value(keys[:-1], {keys[-1]: value})
        return self if keys[-1] in held else self._insert(keys[:-1], {keys[-1]: value})

    def with_items(self, keys: Sequence[str], items: Sequence[object]) -> SettingsFile:
        """With those items that the JSON list under these keys lacks."""
        held = self._get(keys, list)
        if held is None:
            return self.with_value(keys, items)
        lacking = [item for item in items if item not in held]
        return self._insert(keys, lacking) if lacking else self

    def items(self, keys: Sequence[str]) -> list[Any]:
        return self._get(keys, list) or []

    def with_table(self, parent: str, name: str, values: Mapping[str, object]) -> SettingsFile:
        """With a TOML table at its end, unless it has one of that name."""
        try:
            held = tomllib.loads(self.text.removeprefix(_BOM)).get(parent)
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            place = "".join(re.findall(r"\(at line (\d+)", str(error))[-1:])
            where = f", line {place}," if place else ""
            raise ConfigError(f"{self.path}{where} is not TOML.") from None
        if isinstance(held, dict) and name in held:
            return self
        lines = [f"[{parent}.{name}]", *(f"{k} = {json.dumps(v)}" for k, v in values.items()), ""]
        gap = [] if not self.text else [""] if self.text.endswith("\n") else ["", ""]
        text = self.text + self._line_end.join(gap + lines)
        try:
            tomllib.loads(text.removeprefix(_BOM))
        except tomllib.TOMLDecodeError:
            message = f"`{parent}` in {self.path} must be written as [{parent}.NAME] tables."
            raise ConfigError(message) from None
        return evolve(self, text=text)

    def with_table_items(
        self, parent: str, name: str, key: str, items: Sequence[str]
    ) -> SettingsFile:
        """With those items that a list in that TOML table lacks."""
        table = tomllib.loads(self.text.removeprefix(_BOM))[parent][name]
        held = table.get(key) if isinstance(table, dict) else None
        lacking = [item for item in items if not isinstance(held, list) or item not in held]
        if not lacking:
            return self
        place = rf"(?m)^{_BOM}?[ \t]*\[{parent}\.{name}\][^\r\n]*"
        added = f"{self._line_end}{key} = {json.dumps(lacking)}"
        if held is not None:
            place += rf"(?:\r?\n(?![ \t]*\[)[^\r\n]*)*?\r?\n[ \t]*{key} *= *\["
            added = f"{json.dumps(lacking)[1:-1]}, "
        if not (found := re.search(place, self.text)):
            message = f"{self.path} must have a [{parent}.{name}] table, with `{key}` as a list."
            raise ConfigError(message)
        return evolve(self, text=self.text[: found.end()] + added + self.text[found.end() :])

    @property
    def _line_end(self) -> str:
        return "\r\n" if "\r\n" in self.text else "\n"

    @property
    def _json(self) -> str:
        """The text, with blanks in place of what is no JSON, so that every position is the same."""
        text = re.sub(f"^{_BOM}", " ", self.text)
        # Only Gemini CLI reads comments. The others would ignore the whole file.
        if not self.path.startswith(".gemini/"):
            return text
        return _STRING_OR_COMMENT.sub(lambda m: m[1] or re.sub(r"[^\r\n]", " ", m[0]), text)

    def _get(self, keys: Sequence[str], kind: type) -> Any:
        try:
            value = parse_json(self._json.rstrip(" \t\r\n") or "{}")
        except json.JSONDecodeError as error:
            message = f"{self.path}, line {error.lineno}, is not JSON: {error.msg}."
            raise ConfigError(message) from None
        except ValueError as error:
            raise ConfigError(f"Cannot read {self.path}: {error}.") from None
        if not isinstance(value, dict):
            raise ConfigError(f"{self.path} must hold a JSON object.")
        for depth, key in enumerate(keys, 1):
            if key not in value:
                return None
            due = kind if depth == len(keys) else dict
            if not isinstance(value := value[key], due):
                called = "a list" if due is list else "an object"
                raise ConfigError(f"`{'.'.join(keys[:depth])}` in {self.path} must be {called}.")
        return value

    def _insert(self, keys: Sequence[str], members: object) -> SettingsFile:
        """Put members first in the object or list under these keys, so that no line changes."""
        text = self._json
        if not text.strip():
            start = self._line_end if self.text.strip(f"{_BOM} \t\r\n") else ""
            whole = evolve(self, text=f"{self.text}{start}{{}}{self._line_end}")
            return whole._insert(keys, members)
        opening = _next_token(text, 0)
        for key in keys:
            opening = _value_starts(text, opening)[key]
        first = _next_token(text, opening + 1)
        gap, alone = text[opening + 1 : first], text[first] in "}]"
        if not alone and "\n" not in gap:
            added = f"{gap[:1]}{json.dumps(members)[1:-1]},"
        else:
            indented = re.search(r'\n([ \t]+)"', text)
            step = indented[1] if indented else "  "
            new_line = self._line_end + step * len(keys)
            lines = json.dumps(members, indent=step).split("\n")[1:-1]
            after = "," if not alone else "" if "\n" in gap else new_line
            added = "".join(new_line + line for line in lines) + after
        return evolve(self, text=self.text[: opening + 1] + added + self.text[opening + 1 :])


def _value_starts(text: str, brace: int) -> dict[str, int]:
    starts, decode = {}, json.JSONDecoder().raw_decode
    at = _next_token(text, brace + 1)
    while text[at] != "}":
        key, at = decode(text, at)
        starts[key] = _next_token(text, at)
        at = _next_token(text, decode(text, starts[key])[1])
    return starts


def _next_token(text: str, at: int) -> int:
    return next(_BETWEEN_TOKENS.finditer(text, at)).end()

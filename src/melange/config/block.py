"""Takes values from a file that people write, and says what is wrong or misspelt there."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cache
from pkgutil import get_data
from typing import Any, NamedTuple

from ..errors import ConfigError
from ..protocol.identity import CONSTRUCT_NAME
from ..protocol.refs import NAME
from .files import refuse_expansion

_MOST_LISTED = 50


class Shape(NamedTuple):
    pattern: str
    described: str
    tidy: Callable[[str], str] = str


CONSTRUCT = Shape(CONSTRUCT_NAME, "at most 45 lower-case letters, digits and hyphens", str.lower)
REPO = Shape(f"{NAME}/{NAME}", "owner/name, such as acme/atlas")
OWNER = Shape(NAME, "an organisation's or user's name, such as acme")
PERSON = Shape(
    r"[^\x00-\x1f\x7f\ud800-\udfff]{1,100}", "a name on one line", lambda name: name.lstrip("@")
)
FILE = Shape(r"[^\x00-\x1f\ud800-\udfff]{1,200}", "a file's path, such as constructs.json")
FOLDER = Shape(
    r"(?!/|(.*/)?\.\.?(/|$))[^\x00-\x1f\ud800-\udfff]{1,200}",
    "a folder inside the repository, such as apps/ios",
    lambda path: path.replace("\\", "/").removeprefix("./").rstrip("/"),
)
LINE = Shape(
    r"[^\x00-\x1f\x7f\ud800-\udfff]{1,300}",
    "text of at most 300 characters",
    lambda text: " ".join(text.split()),
)
_ZONE = Shape(r"[\w+/-]{1,64}", "a time zone's name, such as Europe/Oslo")
DISCORD_ID = Shape(r"[0-9]{1,20}", "a Discord id: digits only")


class Block:
    """What a file holds under one dotted name. Its problems are gathered for one error."""

    def __init__(
        self, content: object, source: object, name: str = "", problems: list[str] | None = None
    ) -> None:
        self.content: Mapping[Any, Any] = content if isinstance(content, Mapping) else {}
        self.source, self.name = str(source), name
        self.problems = [] if problems is None else problems
        if not isinstance(content, Mapping | None):
            self.problems.append(f"{name or 'the file'} must hold `key: value` lines")

    def has(self, key: str) -> bool:
        return self.content.get(key) is not None

    def get(self, key: str) -> Any:
        if (value := self.content.get(key)) is not None:
            refuse_expansion(value, f"{self.source}: {self._name_of(key)}")
        return value

    def under(self, key: str) -> Block:
        return Block(self.content.get(key), self.source, self._name_of(key), self.problems)

    def each_under(self, key: str) -> Iterator[Block]:
        for index, item in enumerate(self._items(key)):
            yield Block(item, self.source, f"{self._name_of(key)}[{index}]", self.problems)

    def text(self, key: str, shape: Shape, *, required: bool = False) -> str | None:
        return self.check(self.content.get(key), self._name_of(key), shape, required=required)

    def texts(self, key: str, shape: Shape) -> tuple[str, ...]:
        """A list, which people also type as `a, b`."""
        value, name = self.content.get(key), f"each of {self._name_of(key)}"
        items = value.split(",") if isinstance(value, str) else self._items(key)
        return tuple(filter(None, (self.check(item, name, shape) for item in items)))

    def zone(self, key: str) -> str | None:
        name = self.text(key, _ZONE)
        if name and name.lower() not in _zones():
            self.problems.append(f"{self._name_of(key)} must be {_ZONE.described}")
        return name and _zones().get(name.lower())

    def check(
        self, value: object, name: str, shape: Shape, *, required: bool = False
    ) -> str | None:
        if isinstance(value, str):
            value = shape.tidy(value.strip())
        if value is None or value == "":
            if required:
                self.problems.append(f"{name} is missing: {shape.described}")
        elif isinstance(value, str) and re.fullmatch(shape.pattern, value):
            return value
        else:
            self.problems.append(f"{name} must be {shape.described}")
        return None

    def finish(self) -> None:
        if self.problems:
            listed = "".join(f"\n  {problem}" for problem in self.problems[:_MOST_LISTED])
            raise ConfigError(f"{self.source} needs fixing:{listed}")

    def unknown(self, known: Collection[str], *, shared: bool = False) -> Iterator[str]:
        """A warning for each other key. Where it is `shared` with others, only for a near miss."""
        for key in (str(key) for key in self.content if key not in known):
            from difflib import get_close_matches

            meant = get_close_matches(key.lower(), list(known), 1, 0.75 if shared else 0.65)
            if meant or not shared:
                # Without the space after its colon, `token:abc` is all key.
                harmless = re.fullmatch(r"[A-Za-z_.-]{1,30}", key)
                name = self._name_of(key) if harmless else f"a key under {self.name}"
                guess = f". Did you mean {meant[0]}?" if meant else ""
                yield f"{self.source}: {name} is unknown, and is ignored{guess}"

    def _items(self, key: str) -> list[Any]:
        if not isinstance(value := self.get(key), list | None):
            self.problems.append(f"{self._name_of(key)} must be a list")
        return value if isinstance(value, list) else []

    def _name_of(self, key: str) -> str:
        return f"{self.name}.{key}" if self.name else key


@cache
def _zones() -> dict[str, str]:
    """By lower-cased name. The system's own list differs between readers, and has `localtime`."""
    return {name.lower(): name for name in (get_data("tzdata", "zones") or b"").decode().split()}

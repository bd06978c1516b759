"""Checks values from a file, gathering every problem for one error."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import ConfigError
from ..protocol.identity import CONSTRUCT_NAME
from ..protocol.refs import NAME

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


class Checker:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.problems: list[str] = []

    def text(self, value: object, key: str, shape: Shape, *, required: bool = False) -> str | None:
        if isinstance(value, str):
            value = shape.tidy(value.strip())
        if value is None or value == "":
            if required:
                self.problems.append(f"{key} is missing: {shape.described}")
        elif isinstance(value, str) and re.fullmatch(shape.pattern, value):
            return value
        else:
            self.problems.append(f"{key} must be {shape.described}")
        return None

    def texts(self, value: object, key: str, shape: Shape) -> tuple[str, ...]:
        """A list, which people also type as `a, b`."""
        items = value.split(",") if isinstance(value, str) else self.items(value, key)
        return tuple(filter(None, (self.text(item, f"each of {key}", shape) for item in items)))

    def zone(self, value: object, key: str) -> str | None:
        if name := self.text(value, key, _ZONE):
            from zoneinfo import ZoneInfo

            try:
                return ZoneInfo(name).key
            except (KeyError, OSError, ValueError):
                self.problems.append(f"{key} must be {_ZONE.described}")
        return None

    def items(self, value: object, key: str) -> list[Any]:
        if not isinstance(value, list | None):
            self.problems.append(f"{key} must be a list")
        return value if isinstance(value, list) else []

    def mapping(self, value: object, key: str) -> dict[str, Any]:
        if not isinstance(value, dict | None):
            self.problems.append(f"{key} must hold `key: value` lines")
        return value if isinstance(value, dict) else {}

    def finish(self) -> None:
        if self.problems:
            listed = "".join(f"\n  {problem}" for problem in self.problems[:_MOST_LISTED])
            raise ConfigError(f"{self.path} needs fixing:{listed}")

"""Settings that Melange saves for the user, apart from `config.yaml` and its comments."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from ..errors import ConfigError
from ..files import write_file
from .files import read_settings
from .folders import private

_VERSION = "1"


class SavedSettings:
    def __init__(self, folder: Path) -> None:
        self.path = folder / "saved.yaml"

    def read(self) -> Any:
        content = read_settings(self.path) if self.path.exists() else {}
        if content.get("version", _VERSION) != _VERSION:
            raise ConfigError(f"{self.path} is from a newer Melange.", "Upgrade Melange.")
        return content.get("melange") or {}

    def write(self, plugin: str, field: str, value: object) -> None:
        self.put(("plugins", plugin, field), value)

    def put(self, keys: Sequence[str], value: object) -> None:
        from filelock import FileLock

        try:
            with FileLock(private(self.path.parent) / "saved.lock"):
                section = settings = self.read()
                for key in keys[:-1]:
                    section = section.setdefault(key, {})
                section[keys[-1]] = value
                content = {"version": int(_VERSION), "melange": settings}
                write_file(self.path, yaml.safe_dump(content, encoding="utf-8"))
        except OSError as error:
            raise ConfigError(f"Cannot write {self.path}: {error.strerror}.") from None

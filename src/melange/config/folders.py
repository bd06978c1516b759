"""The user's own folders, and where a project's file lies."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

PROJECT_FILE = ".loa.config.yaml"


class Folders(NamedTuple):
    config: Path
    #: What cannot be rebuilt: the journal, and plugins' state.
    state: Path
    cache: Path

    @classmethod
    def find(cls, environ: Mapping[str, str]) -> Folders:
        if named := environ.get("MELANGE_HOME"):
            home = Path(named).expanduser().absolute()
            return cls(home, home / "state", home / "cache")
        from platformdirs import PlatformDirs

        usual = PlatformDirs("melange", appauthor=False)
        return cls(usual.user_config_path, usual.user_state_path, usual.user_cache_path)


def private(folder: Path) -> Path:
    """The folder, made if need be, for its owner's eyes only."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def checkout_root(folder: Path) -> Path:
    """The top of the git checkout that holds the folder; or else the folder itself."""
    return next((each for each in (folder, *folder.parents) if (each / ".git").exists()), folder)

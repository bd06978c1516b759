"""Where a project's file lies in its checkout, which several constructs may share."""

from __future__ import annotations

import os
from pathlib import Path

from ..errors import ConfigError
from ..protocol import Construct
from .files import read_settings
from .identity import PROJECT_FILE, Declared, no_identity, read_declared


def project_file(start: Path) -> Path:
    """The nearest one, from `start` upwards."""
    start = Path(os.path.abspath(start.expanduser()))  # noqa: PTH100
    if start.is_file():
        return start
    if not start.is_dir():
        raise ConfigError(f"There is no folder {start}.")
    for folder in (start, *start.parents):
        if (folder / PROJECT_FILE).exists():
            return folder / PROJECT_FILE
    raise no_identity()


def checkout_root(folder: Path) -> Path:
    """The top of the git checkout that holds the folder; or else the folder itself."""
    return next((each for each in (folder, *folder.parents) if (each / ".git").exists()), folder)


def files_below(root: Path, declared: Declared) -> list[Path]:
    """The files of the constructs that the root's file lists, and that are set up below it."""
    files = (root / declared.file_of(name) for name in sorted(declared.constructs()))
    return [file for file in files if file.is_file()]


def neighbours(project: Path) -> tuple[Construct, ...]:
    """What the root's file names, for a construct in a subfolder."""
    path = checkout_root(project) / PROJECT_FILE
    if path.parent == project or not path.exists():
        return ()
    return tuple(read_declared(path, read_settings(path)).constructs().values())

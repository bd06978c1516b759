"""Files are read up to a limit and written in one step, and programs are found on PATH."""

from __future__ import annotations

import errno
import json
import os
import stat
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

__all__ = ["find_program", "parse_json", "read_file", "write_file"]

#: The most bytes in a file of settings, and in any other that has no limit of its own.
LARGEST = 1_000_000
#: How many lists and mappings may lie one inside another, in JSON and in YAML.
DEEPEST = 100
# In seconds, between attempts to replace a file that is open.
_PAUSES = (0.01, 0.05, 0.2, 1)


def read_file(path: Path, limit: int = LARGEST, *, pipe: bool = False) -> bytes:
    """All of a file's bytes.

    Args:
        path: The file.
        limit: The most bytes that it may hold.
        pipe: Whether a pipe or a device will do. Only for a path that the user gave: a link
            that came with a clone could lead to one that never answers.

    Raises:
        OSError: It cannot be read, or is past the limit. `strerror` says which.
    """
    return b"".join(read_pieces(path, limit, pipe=pipe))


def read_pieces(path: Path, limit: int, *, pipe: bool) -> Iterator[bytes]:
    """As `read_file`, a piece at a time."""
    status = path.stat()
    if not (pipe or stat.S_ISREG(status.st_mode)):
        raise OSError(errno.EINVAL, "it is not a regular file", str(path))
    size = 0
    with path.open("rb") as file:
        while max(status.st_size, size) <= limit:
            if not (piece := file.read(2**16)):
                return
            size += len(piece)
            yield piece
    raise OSError(errno.EFBIG, f"it is larger than the limit of {limit:,} bytes", str(path))


def parse_json(text: bytes | str, *, parse_int: Callable[[str], Any] | None = None) -> Any:
    """As `json.loads`, with a `ValueError` too for what is nested more than 100 levels deep."""
    too_deep = ValueError(f"it is nested too deeply, past the limit of {DEEPEST} levels")
    try:
        value = json.loads(text, parse_int=parse_int)
    except RecursionError:
        raise too_deep from None
    level: list[Any] = [[value]]
    for _ in range(DEEPEST + 1):
        inner = (each.values() if isinstance(each, dict) else each for each in level)
        level = [item for items in inner for item in items if isinstance(item, (dict, list))]
        if not level:
            return value
    raise too_deep


def write_file(path: Path, content: bytes | Iterable[bytes]) -> None:
    """Replace a file in one step, so that no reader and no crash sees part of it.

    The file keeps its permissions. A link is replaced, and what it names is left alone.

    Raises:
        OSError: It cannot be written. What was there stays.
    """
    partial = path.with_name(f".{path.name}.{os.urandom(8).hex()}")
    try:
        with partial.open("xb") as file:
            if path.is_file() and not path.is_symlink():
                partial.chmod(stat.S_IMODE(path.stat().st_mode))
            file.writelines([content] if isinstance(content, bytes) else content)
        _replace(partial, path)
    finally:
        partial.unlink(missing_ok=True)


def _replace(source: Path, target: Path) -> Path:
    # Windows refuses for as long as another process is reading the target.
    for pause in _PAUSES if sys.platform == "win32" else ():
        try:
            return source.replace(target)
        except PermissionError:
            time.sleep(pause)
    return source.replace(target)


def find_program(name: str, environ: Mapping[str, str], folder: Path = Path()) -> Path | None:
    """Where a program is, or None.

    Unlike `shutil.which`, it never looks in the current folder, which may be anyone's clone.

    Args:
        name: A name to look for on `PATH`, or the program's own path.
        environ: The variables that hold `PATH`.
        folder: Where a relative path starts.
    """
    if Path(name).name == name:
        listed = map(Path, environ.get("PATH", "").split(os.pathsep))
        places = [each / name for each in listed if each.is_absolute()]
    else:
        places = [(folder / name).absolute()]
    if sys.platform == "win32":
        endings = environ.get("PATHEXT", ".com;.exe;.bat;.cmd").lower().split(";")
        if Path(name).suffix.lower() not in filter(None, endings):
            places = [Path(f"{place}{ending}") for place in places for ending in endings]
    return next((each for each in places if os.access(each, os.X_OK) and each.is_file()), None)

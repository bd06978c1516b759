"""Asks git about a clone. None of these commands runs a repository's programs, or fetches."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import IO

from .files import find_program

_SECONDS = 10


def git(
    environ: Mapping[str, str], folder: Path, *arguments: str, into: IO[bytes] | None = None
) -> str:
    """What it prints, or nothing if it fails or is not installed."""
    program = find_program("git", {**environ, "PATH": environ.get("PATH") or os.defpath})
    if not program:
        return ""
    # A hook's GIT_DIR would name another repository.
    plain = {name: value for name, value in environ.items() if not name.startswith("GIT_")}
    try:
        ran = subprocess.run(
            [program, "-c", "core.fsmonitor=false", *arguments],
            cwd=folder,
            env=plain | {"GIT_NO_LAZY_FETCH": "1"},
            stdin=subprocess.DEVNULL,
            stdout=into or subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            timeout=_SECONDS,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return ""
    return (ran.stdout or b"").decode(errors="replace")

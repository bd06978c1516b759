"""Asks git and ssh about a clone. Nothing here runs a repository's programs, or connects."""

from __future__ import annotations

import os
import re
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
    return _printed(environ, folder, "git", "-c", "core.fsmonitor=false", *arguments, into=into)


def ssh_host(environ: Mapping[str, str], name: str) -> str:
    """The host that a remote's name stands for, which is often an alias that chooses a key."""
    found = re.search(r"(?m)^hostname (\S+)", _printed(environ, None, "ssh", "-G", "--", name))
    return (found[1] if found else name).lower()


def _printed(
    environ: Mapping[str, str],
    folder: Path | None,
    name: str,
    *arguments: str,
    into: IO[bytes] | None = None,
) -> str:
    program = find_program(name, {**environ, "PATH": environ.get("PATH") or os.defpath})
    if not program:
        return ""
    # A hook's GIT_DIR would name another repository.
    plain = {name: value for name, value in environ.items() if not name.startswith("GIT_")}
    try:
        ran = subprocess.run(
            [program, *arguments],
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

"""Whether git tracks a file, from its index, since the library starts no programs."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

from ..files import read_file

# Some two million files.
_LARGEST_INDEX = 256_000_000
# An entry starts with ten numbers from `stat`, then a SHA-1 or a SHA-256, then its flags.
_STAT, _HASHES = 40, (20, 32)
_EXTENDED, _NAME_LENGTH = 0x4000, 0xFFF


def is_tracked(path: Path) -> bool:
    """False too where there is no repository, or its index cannot be read."""
    path = path.parent.resolve() / path.name
    root = next((folder for folder in path.parents if os.path.lexists(folder / ".git")), None)
    if not root:
        return False
    git, name = root / ".git", os.fsencode(path.relative_to(root).as_posix())
    with suppress(OSError):
        if git.is_file():  # A worktree or a submodule.
            git = root / os.fsdecode(read_file(git).removeprefix(b"gitdir:").strip())
        index = read_file(git / "index", _LARGEST_INDEX)
        # A split index keeps most of its entries in the shared one that it names. A removed
        # file stays there until git splits it anew, which errs on the side of privacy.
        shared = [p for p in git.glob("sharedindex.*") if _hash_in(p.suffix[1:], index)]
        return any(
            _lists(i, name) for i in (index, *(read_file(p, _LARGEST_INDEX) for p in shared))
        )
    return False


def _hash_in(digits: str, index: bytes) -> bool:
    with suppress(ValueError):
        return bytes.fromhex(digits) in index
    return False


def _lists(index: bytes, name: bytes) -> bool:
    if int.from_bytes(index[4:8]) == 4:
        return any(_lists_compressed(index, name, size) for size in _HASHES)
    # Each name stands whole, after flags that end in its length, and perhaps two more bytes.
    at = 0
    while (at := index.find(name + b"\0", at + 1)) > 0:
        flags, earlier = int.from_bytes(index[at - 2 : at]), int.from_bytes(index[at - 4 : at - 2])
        if len(name) in (flags & _NAME_LENGTH, earlier & _EXTENDED and earlier & _NAME_LENGTH):
            return True
    return False


def _lists_compressed(index: bytes, name: bytes, hash_size: int) -> bool:
    """In version 4, an entry says how much to cut from the last name, and what to add."""
    at, last = 12, b""
    with suppress(LookupError, ValueError):
        for _ in range(int.from_bytes(index[8:12])):
            at += _STAT + hash_size
            at += 4 if int.from_bytes(index[at : at + 2]) & _EXTENDED else 2
            cut = index[at] & 0x7F
            while index[at] & 0x80 and cut <= len(last):
                at += 1
                cut = (cut + 1) << 7 | index[at] & 0x7F
            end = index.index(0, at + 1)
            last, at = last[: len(last) - cut] + index[at + 1 : end], end + 1
            if last >= name:
                return last == name
    return False

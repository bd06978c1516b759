"""What a pull request changes, read from its diff."""

from __future__ import annotations

import re

from melange.transport import ChangedFile, added_lines


def read_diff(diff: bytes) -> list[ChangedFile]:
    # No line of a file can pass for a heading, since each starts with a space or a sign.
    return [_file(section) for section in (b"\n" + diff).split(b"\ndiff --git ")[1:]]


def _file(section: bytes) -> ChangedFile:
    heading, hunk, rest = section.partition(b"\n@@ ")
    patch = (hunk + rest).decode(errors="replace")
    if renamed := re.search(rb"\nrename from (.*)\nrename to (.*)", heading):
        old_path, path = _unquoted(renamed[1]), _unquoted(renamed[2])
    else:
        # The same name twice, which may itself hold spaces.
        names = heading.partition(b"\n")[0]
        old_path, path = None, _unquoted(names[len(names) // 2 + 1 :]).removeprefix("b/")
    added = added_lines(patch)
    return ChangedFile(
        path=path,
        old_path=old_path,
        additions=len(added),
        deletions=patch.count("\n-"),
        added_lines=added,
    )


def _unquoted(name: bytes) -> str:
    """Git quotes an unusual name as C would."""
    if name.startswith(b'"'):
        name = name[1:-1].decode("unicode_escape").encode("latin-1")
    return name.decode(errors="replace")

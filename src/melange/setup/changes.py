"""Files that set-up would write. What exists keeps every byte, unless its owner agrees."""

from __future__ import annotations

import difflib
from pathlib import Path
from typing import Literal

from attrs import field, frozen

from ..config.folders import checkout_root
from ..errors import ConfigError, NotApproved, Refused
from ..files import read_file, write_file
from ..hooks import SetupFile
from ..protocol import harmless

#: `add` keeps all that the file says; `replace` does not.
Kind = Literal["create", "add", "replace", "unchanged"]


@frozen
class FileChange:
    """What setting up would do to one file. Nothing happens until `write`."""

    #: The project's folder.
    project: Path
    #: Relative to the project, with `/`.
    path: str
    #: Whether the file is created, added to, replaced or left unchanged.
    kind: Kind
    #: Its content now. None if it does not exist.
    before: bytes | None = field(repr=False)
    #: Its content once written.
    after: bytes = field(repr=False)

    def diff(self) -> str:
        """A unified diff, safe to print."""
        before, after = (_plain(text or b"").splitlines() for text in (self.before, self.after))
        lines = difflib.unified_diff(before, after, self.path, self.path, lineterm="")
        return harmless("\n".join(lines))

    def write(self, *, replace: bool = False) -> None:
        """Pass `replace` only once the file's owner has agreed to the diff."""
        if self.kind == "unchanged":
            return
        if self.kind == "replace" and not replace:
            raise NotApproved(f"{self.path} differs, and was kept.")
        if existing(self.project, self.path) != self.before:
            raise Refused(f"{self.path} has changed meanwhile, and was kept.", "Run it again.")
        target = (self.project / self.path).resolve()
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            write_file(target, self.after)
        except OSError as error:
            raise Refused(f"Cannot write {self.path}: {error.strerror}.") from None


def at_root(project: Path, path: str) -> str:
    """The way from the project to a path at the top of its checkout."""
    return "../" * len(project.relative_to(checkout_root(project)).parts) + path


def change_for(project: Path, wanted: SetupFile) -> FileChange:
    if wanted.path.startswith((".github/", ".gitea/")):
        # A forge looks nowhere else, even where the construct has a subfolder.
        wanted = wanted._replace(path=at_root(project, wanted.path))
    before, after = existing(project, wanted.path), wanted.content.encode()
    kind: Kind = "replace"
    if before is None:
        kind = "create"
    elif _plain(before) == _plain(after):
        kind = "unchanged"
    elif wanted.path.endswith((".json", ".toml")) and _only_inserts(before, after):
        # Such a file is shared with other tools. In a workflow, a missing line may be a choice.
        kind = "add"
    return FileChange(project, wanted.path, kind, before, after)


def existing(project: Path, path: str) -> bytes | None:
    target = (project / path).resolve()
    top = checkout_root(project)
    if not target.is_relative_to(top):
        raise ConfigError(f"{path} leads outside {top}.", "Replace the link with what it names.")
    try:
        return read_file(target)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}.") from None


def _plain(content: bytes) -> str:
    """Without what a checkout or an editor on Windows adds."""
    return content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")


def _only_inserts(before: bytes, after: bytes) -> bool:
    rest = iter(after)
    return all(byte in rest for byte in before)

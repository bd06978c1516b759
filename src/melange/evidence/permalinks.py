"""The lasting address of an excerpt, where a remote has the very same file. It makes no request."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterator, Mapping
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO
from urllib.parse import quote

from ..config.folders import checkout_root
from ..git import git, ssh_host
from ..protocol import Identity
from .excerpts import Excerpt

# Both leave out the user's name and password.
_WEB = re.compile(r"(https?://)(?:[^/]*@)?([\w.:/~-]+)")
_SSH = re.compile(r"(?:ssh://)?(?:[^/@]+@)?([\w.-]{2,})(?::\d+/|:(?!//)/?|/)([\w.-]+/[\w./-]+)")


class Permalinks:
    def __init__(self, identity: Identity, forge: str, environ: Mapping[str, str]) -> None:
        self._identity, self._forge = identity, forge
        self._environ = environ
        self._ssh_host = cache(partial(ssh_host, environ))

    def to(self, excerpt: Excerpt) -> str | None:
        path = excerpt.path.resolve()
        for remote, home in self._remotes(path):
            if home and (commit := self._pushed_with(path, remote)):
                folder = self._git(path, "rev-parse", "--show-prefix").removesuffix("\n")
                # Gitea takes GitHub's form too.
                return f"{home}/blob/{commit}/{quote(folder + path.name)}{_anchor(excerpt)}"
        return None

    def sources_of(self, path: Path, project: Path) -> list[str]:
        """Each remote of its clone, since any may have brought it. With none, the construct's."""
        path = path.resolve()
        if path.match("loa/melange/threads.json"):
            # It lies in a clone, and holds the titles of the whole organisation's threads.
            return ["Melange's list of threads"]
        if remotes := [self._named(home) for _, home in self._remotes(path)]:
            return remotes
        clone = checkout_root(path.parent)
        is_another = (clone / ".git").exists() and clone != checkout_root(project.resolve())
        # Git may be missing, or refuse a clone that another user owns.
        if is_another and not self._git(path, "rev-parse", "--git-dir"):
            return ["a clone that git cannot read"]
        return [self._identity.repo]

    def _named(self, home: str | None) -> str:
        """A remote's repository. On another forge, its address."""
        if not home:
            return "its clone's remote"
        # The local forge stands in for any other.
        forge = ".+" if self._forge.startswith("local:") else re.escape(self._forge)
        here = re.fullmatch(rf"(?i)https?://{forge}/([\w.-]+/[\w.-]+)", home)
        return here[1] if here else home

    def _remotes(self, path: Path) -> Iterator[tuple[str, str | None]]:
        """Each remote of the file's clone, `origin` first, with its address on the web."""
        for remote in sorted(self._git(path, "remote").split(), key=lambda name: name != "origin"):
            yield remote, self._home(self._git(path, "remote", "get-url", "--", remote).strip())

    def _pushed_with(self, path: Path, remote: str) -> str | None:
        """The newest commit of this branch that the remote has, if the file is the same there."""
        ahead = self._git(path, "rev-list", "--boundary", "HEAD", "--not", f"--remotes={remote}")
        pushed = re.findall(r"(?m)^-(\w+)", ahead)[:1]
        # It prints nothing if HEAD is pushed, but also if it fails.
        if not ahead and self._git(path, "branch", "-r", "--contains", "HEAD", f"{remote}/*"):
            pushed = self._git(path, "rev-parse", "HEAD").split()
        return next((commit for commit in pushed if self._is_same_in(commit, path)), None)

    def _is_same_in(self, commit: str, path: Path) -> bool:
        if not path.is_file():
            return False
        with TemporaryFile() as committed, path.open("rb") as file:
            self._git(path, "cat-file", "blob", f"{commit}:./{path.name}", into=committed)
            committed.seek(0)
            return _digest(committed) == _digest(file)

    def _home(self, remote: str) -> str | None:
        remote = remote.rstrip("/").removesuffix(".git")
        if web := _WEB.fullmatch(remote):
            return web[1] + web[2]
        if not (ssh := ":" in remote and _SSH.fullmatch(remote)):
            return None
        host, forge = self._ssh_host(ssh[1]), re.split("[:/]", self._forge.lower())[0]
        if host in (forge, f"ssh.{forge}"):
            return f"https://{self._forge}/{ssh[2]}"
        # With the organisation's name it may be another forge, or a second name of this one.
        is_unclear = self._identity.in_org(ssh[2]) and forge != "local"
        return None if is_unclear else f"https://{host}/{ssh[2]}"

    def _git(self, beside: Path, *arguments: str, into: IO[bytes] | None = None) -> str:
        return git(self._environ, beside.parent, *arguments, into=into)


def _digest(file: IO[bytes]) -> bytes:
    """The same for a checkout on Windows, where git changes the ends of lines."""
    digest = hashlib.sha256()
    while piece := file.read(2**16):
        digest.update(piece.replace(b"\r", b""))
    return digest.digest()


def _anchor(excerpt: Excerpt) -> str:
    if not excerpt.lines:
        return ""
    first, last = excerpt.lines
    # A page that renders Markdown has no line numbers.
    source = "?plain=1" if excerpt.path.suffix.lower() in (".md", ".markdown", ".rst") else ""
    return f"{source}#L{first}" + (f"-L{last}" if last > first else "")

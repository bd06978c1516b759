"""What can be known without asking: the project's folder, its remote, and Melange's origin."""

from __future__ import annotations

import json
import re
from importlib import metadata
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from ..config.folders import PROJECT_FILE, checkout_root
from ..errors import ConfigError, InvalidInput
from ..files import read_file
from ..protocol.refs import NAME
from ..protocol.text import credential_in

_REMOTE = re.compile(r'^\s*\[remote "([^"]*)"\][^[]*?^\s*url\s*=\s*"?([^\s"]+)', re.MULTILINE)
_HOSTED = re.compile(rf"(?:[\w+]+://[^/]+/(?:.*/)?|[^/]+:/?)({NAME}/{NAME})")
_USUAL_FOLDERS = ("src", "lib", "doc", "docs", "test", "tests", "scripts", "grimoires")
# Also as people name it in ~/.ssh/config, to choose a key.
_GITHUB = re.compile(r"(.*\.)?github\.com(-.*)?")
_BRANCH = r"(?:main|master|trunk|develop|HEAD|refs/heads/[^#]*)"
# A git address with no version, or with a branch for one.
_UNPINNED = re.compile(rf"(.*\bgit(?:\+\w+)?://[^/]*/[^@#]*)(?:@{_BRANCH}?)?(#.*)?")
_BRANCH_ARCHIVE = re.compile(rf"://.*/(archive|tarball|zipball)/{_BRANCH}(\.zip|\.tar\.gz|#|$)")
_INDEX_NAME = re.compile(r"\w[\w.-]*\s*(\[.*\])?\s*([<>=!~;(].*)?")


def project_folder(start: Path) -> Path:
    """The nearest folder that holds a configuration or is a git checkout; or else `start`."""
    if not start.is_dir():
        raise ConfigError(f"There is no folder {start}.")
    folders = (start, *start.parents)
    return next((f for f in folders if (f / PROJECT_FILE).exists() or (f / ".git").exists()), start)


def is_team_folder(folder: Path, project: Path) -> bool:
    """Whether a folder below the project may be a team's own, and not just part of its source."""
    top = folder.relative_to(project).parts[:1]
    return bool(top) and top[0] not in _USUAL_FOLDERS and not top[0].startswith(".")


def remote_repos(project: Path) -> tuple[str | None, str | None]:
    """`owner/name` of the remote `origin`, or of the first one; and of the remote `upstream`."""
    origin, upstream = _remotes(project)
    return _repo_at(origin), _repo_at(upstream)


def remote_host(project: Path) -> str | None:
    """The server that those are on, unless it is github.com."""
    url = next((url for url in reversed(_remotes(project)) if _repo_at(url)), "")
    host = re.sub(r"^[\w+]+://", "", url).partition("/")[0].rpartition("@")[2].lower()
    # Only a web address's port is the API's too.
    host = host.removesuffix(":443") if url.startswith("https://") else host.partition(":")[0]
    return host if host and not _GITHUB.fullmatch(host) else None


def _remotes(project: Path) -> tuple[str, str]:
    project = checkout_root(project)
    git = project / ".git"
    try:
        if git.is_file():
            # A worktree or a submodule keeps its configuration elsewhere.
            git = project / _read(git).removeprefix("gitdir:").strip()
        if (git / "commondir").exists():
            git = git / _read(git / "commondir")
        remotes = dict(_REMOTE.findall(_read(git / "config")))
    except OSError:
        return "", ""
    origin = remotes.get("origin") or next(iter(remotes.values()), "")
    return origin, remotes.get("upstream", "")


def _repo_at(url: str) -> str | None:
    match = _HOSTED.fullmatch(url.rstrip("/").removesuffix(".git"))
    return match[1] if match else None


def own_origin() -> str | None:
    """Where this copy was installed from, if a runner could reach that."""
    origin = _installed_from()
    url = urlsplit(origin.get("url", ""))
    local = re.fullmatch(r"[^.]*|[\d.]+|.*\.local(host)?", url.hostname or "")
    if url.scheme != "https" or url.username or url.query or local:
        return None
    vcs = origin.get("vcs_info")
    source = f"{vcs['vcs']}+{url.geturl()}@{vcs['commit_id']}" if vcs else url.geturl()
    return f"{source}#subdirectory={sub}" if (sub := origin.get("subdirectory")) else source


def pinned(source: str) -> str:
    """The source, checked. A git address that would move is first given this copy's commit."""
    commit = _installed_from().get("vcs_info", {}).get("commit_id")
    if commit and (moving := _UNPINNED.fullmatch(source)):
        source = f"{moving[1]}@{commit}{moving[2] or ''}"
    check_source(source)
    return source


def check_source(source: str) -> None:
    """Check where workflows get Melange: they are committed, and hold a token when they run.

    Raises:
        InvalidInput: It holds a credential, or what it gives could change unseen.
    """
    ways = "Give git+https://…@COMMIT or @TAG, a wheel's URL, or a path in the repository (./…)."
    if _INDEX_NAME.fullmatch(source) and not source.endswith((".whl", ".tar.gz")):
        raise InvalidInput("Melange is on no index: that name would fetch a stranger's code.", ways)
    if credential_in(source) or re.search(r"://[^/]*:[^/]*@|https?://[^/]*@", source):
        raise InvalidInput("The place to install from holds a credential.", ways)
    if source.startswith("-") or "${{" in source or not source.isprintable():
        raise InvalidInput("The place to install from is neither an address nor a path.", ways)
    if re.search(r"\b(http|git)://", source, re.IGNORECASE):
        raise InvalidInput("That address is unencrypted, so others could change the code.", ways)
    if _UNPINNED.fullmatch(source) or _BRANCH_ARCHIVE.search(source):
        message = "That address would run its latest commit with a workflow's token."
        raise InvalidInput(message, ways)


def _installed_from() -> Any:
    try:
        recorded = metadata.distribution("melange-protocol").read_text("direct_url.json")
    except metadata.PackageNotFoundError:
        return {}
    return json.loads(recorded or "{}")


def _read(path: Path) -> str:
    return read_file(path).decode("utf-8-sig", errors="replace").strip()

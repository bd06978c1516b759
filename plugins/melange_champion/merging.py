"""Whether a pull request is safe to merge. Its text can hold it back, and never help it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from attrs import evolve

from melange.transport import ChangedFile, Pull, PullDetail, Review, Role

from .context import Roles
from .settings import Settings
from .text import quoted, said
from .verdicts import Item, hash_of, ruled, unjudged

#: What runs with the repository's secrets, and what sets up Melange and its agents.
PROTECTED = (
    *("/.github", "/.gitea", "/.forgejo", "CODEOWNERS", ".loa.config.yaml"),
    *(".agents", ".claude", ".claude-plugin", ".codex", ".cursor", ".gemini", ".windsurf"),
    *(".clinerules", ".cursorrules", ".windsurfrules", ".mcp.json", ".vscode/mcp.json"),
    *("AGENTS.md", "AGENTS.*.md", "CLAUDE.md", "CLAUDE.*.md", "GEMINI.md"),
)

_DO_NOT_MERGE = r"(?:do.?not|don.?t|never|no).?merge|not.ready|work.in.progress"
_UNFINISHED_LABEL = re.compile(
    rf"\b(?:{_DO_NOT_MERGE}|wip|dnm|draft|hold|blocked|needs.work)\b", re.IGNORECASE
)
# A word such as "draft" counts only as a tag: "Save a draft on exit" is a finished change.
_UNFINISHED_TITLE = re.compile(
    rf"\b(?:{_DO_NOT_MERGE})\b|(?:^\W*|: )(?:wip|dnm)\b|\b(?:wip|dnm)\W*$|\N{{CONSTRUCTION SIGN}}"
    r"|(?:^|[\[(:] ?)(?:wip|dnm|draft|rfc|poc|in.progress|(?:on )?hold) ?(?:[\]):]|- )",
    re.IGNORECASE,
)
_UNFINISHED_LINE = re.compile(r"\W*(?:please )?(?:do not|don.?t) merge\b", re.IGNORECASE)


class Approval(NamedTuple):
    login: str
    how: str
    is_current: bool


def decide(
    detail: PullDetail, files: Sequence[ChangedFile] | None, roles: Roles, settings: Settings
) -> Item:
    pull, given = detail.pull, approvals(detail, settings.approval_label)
    valid = next((approval for approval in given if not _flaw(approval, roles)), None)
    flaws = [] if valid else [_flaw(each, roles) for each in given] or ["nobody has approved it"]
    objections, unfinished = list(_objections(detail, roles)), list(_marks_of_unfinished(pull))
    moved_on = bool(given) and not any(approval.is_current for approval in given)
    item = evolve(
        unjudged(detail, "merges", hash_of(pull.head)),
        conflicts=bool(detail.conflicts),
        being_reworked=pull.draft or moved_on or bool(objections or unfinished),
    )
    risks = [*objections, *_state_risks(detail), *unfinished, *_diff_risks(files, settings)]
    if risks or not valid:
        return ruled(item, "hold", *flaws, *risks)
    return ruled(
        item,
        "merge",
        f"{valid.login} approved {pull.head[:7]} {valid.how}",
        "its checks passed, and it has no conflict",
        f"it changes {_size(files or ())} of at most {settings.max_lines} lines, none protected",
    )


def approvals(detail: PullDetail, label: str) -> list[Approval]:
    """Everything that claims to approve it, whether or not it is for this head and target."""
    head, since = detail.pull.head, detail.retargeted_at
    in_time = not since or detail.issue.labelled_at.get(label.lower(), since) > since
    by_review = [
        Approval(r.author.login, "in a review", r.commit == head and (not since or r.at > since))
        for r in _opinions(detail)
        if r.state == "approved"
    ]
    by_label = [
        Approval(e.author.login, f"with the label {quoted(e.label)}", e.after_head and in_time)
        for e in detail.labellings
        if e.label.lower() == label.lower() and e.label in detail.pull.labels
    ]
    return by_review + by_label


def is_protected(path: str, patterns: Iterable[str]) -> bool:
    """A pattern fits a file or a folder above it: at any depth, unless it starts with `/`."""
    for pattern in patterns:
        anchored = pattern.startswith(("/", "./"))
        core = pattern.lower().removeprefix("./").strip("/")
        for shape in (core, core.replace("**/", "")):
            if fnmatchcase(f"/{path.lower()}/", f"{'' if anchored else '*'}/{shape}/*"):
                return True
    return False


def _opinions(detail: PullDetail) -> list[Review]:
    """Each reviewer's last word. A mere comment takes nothing back."""
    latest = {r.author.login.lower(): r for r in detail.reviews if r.state != "commented"}
    return list(latest.values())


def _flaw(approval: Approval, roles: Roles) -> str:
    given = f"{approval.login} approved it {approval.how}"
    if roles.get(approval.login.lower(), Role.NONE) < Role.WRITE:
        return f"{given}, but is not known to have write access"
    return "" if approval.is_current else f"{given}, but not for its current head and target"


def _objections(detail: PullDetail, roles: Roles) -> Iterator[str]:
    """Only a known outsider's can be passed over."""
    for login in (r.author.login for r in _opinions(detail) if r.state == "changes_requested"):
        if roles.get(login.lower(), Role.WRITE) >= Role.TRIAGE:
            yield f"{login} asked for changes"


def _state_risks(detail: PullDetail) -> Iterator[str]:
    for check in detail.checks:
        if check.state in ("failed", "pending"):
            outcome = "failed" if check.state == "failed" else "has not finished"
            yield f"the check {quoted(check.name)} {outcome}"
    if detail.checks_problem:
        yield f"its checks cannot be read. {detail.checks_problem}"
    elif all(check.state == "skipped" for check in detail.checks):
        yield "no check has run on its head"
    if detail.pull.draft:
        yield "it is a draft"
    elif detail.conflicts is None:
        yield "the forge has not yet worked out whether it merges cleanly"
    if detail.conflicts:
        yield "it conflicts with its target branch"
    if not detail.pull.into_default:
        yield "it is not for the default branch"


def _marks_of_unfinished(pull: Pull) -> Iterator[str]:
    if _UNFINISHED_TITLE.search(pull.title):
        yield "its title says that it is not ready"
    if any(map(_UNFINISHED_LINE.match, said(pull.body))):
        yield "its body says not to merge it"
    for label in pull.labels:
        if _UNFINISHED_LABEL.search(label.replace("_", " ")):
            yield f"it is labelled {quoted(label)}"


def _diff_risks(files: Sequence[ChangedFile] | None, settings: Settings) -> Iterator[str]:
    if not files:
        yield "the forge cannot list all that it changes" if files is None else "it changes nothing"
        return
    if (size := _size(files)) > settings.max_lines:
        yield f"it changes {size:,} lines, over the limit of {settings.max_lines:,}"
    for path in (path for file in files for path in (file.old_path, file.path) if path):
        if is_protected(path, (*PROTECTED, *settings.protected_paths)):
            yield f"it touches the protected path {quoted(path)}"


def _size(files: Iterable[ChangedFile]) -> int:
    return sum(file.additions + file.deletions for file in files)

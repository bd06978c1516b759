"""`melange init`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import click

from melange import Finding, InvalidInput, Melange, NotApproved, Plan
from melange.protocol import runs_melange_event
from melange.setup import FileChange, Setup

from ..invocation import Exit
from ..parameters import list_option
from ..session import Session, command, write_options
from ..wording import CANCELLED

_QUESTIONS = {
    "repo": "Its repository, as owner/name",
    "name": "This construct's name",
    "org": "The organisation whose threads it reads",
    "operator": "Its operator",
    "description": "What it does, in a line (Enter to skip)",
    "discord_id": "Your Discord user id (Enter to skip)",
    "install_from": "Where the workflows get Melange, such as git+https://…@TAG (Enter to skip)",
}
_PRIVATE_TEXT = "May your notification channels show the words of threads in private repositories?"
_AGENTS = ("claude", "codex", "gemini", "copilot")
_WORKFLOWS = ".github/workflows/"
_WOULD = {"create": "Create", "add": "Add to", "replace": "Change"}
_DID = {"create": "Created", "add": "Added to", "replace": "Changed"}


@command(example="melange init\nmelange init --hub acme/melange --yes")
@click.option("--name", help="This construct's name. Default: its folder's or repository's.")
@click.option("--operator", help="You. Default: the first of --operators, or your login.")
@click.option("--repo", metavar="OWNER/NAME", help="Its repository. Default: the git remote.")
@click.option("--hub", metavar="OWNER/NAME", help="A shared repository to file its threads in.")
@click.option(
    "--roster", metavar="OWNER/NAME", help="The repository that lists everyone. Default: the hub."
)
@list_option("--operators", metavar="LOGIN,...", help="Everyone who speaks for it.")
@click.option("--description", metavar="TEXT", help="What it does, in a line.")
@click.option("--org", help="Where its inbox looks. Default: the owner of its hub or repository.")
@click.option("--discord-id", metavar="ID", help="Your Discord user id, for pings.")
@click.option("--install-from", metavar="SOURCE", help="Where the workflows get Melange.")
@list_option("--agents", help=f"Add skills, hooks and the MCP server for: {', '.join(_AGENTS)}.")
@click.option("--claude", is_flag=True, help="The same as --agents claude.")
@write_options
def init(session: Session, agents: list[str], claude: bool, **answers: Any) -> None:
    """Set this repository up as a construct, or as the hub or the roster that it names."""
    agents += ["claude"] if claude else []
    if unknown := [name for name in agents if name not in _AGENTS]:
        raise InvalidInput(f"There is no agent `{unknown[0]}`.", f"Use {', '.join(_AGENTS)}.")
    setup = Melange.set_up(session.folder, environ=session.environ).answer(**answers)
    whole = not (agents and setup.configured) or any(answers.values())
    if whole:
        setup = _with_newcomers(session, _with_identity(session, setup, answers))
    files, labels, rights = [setup.identity_file()], None, []
    with setup.open() as client:
        if whole:
            labels, rights = client.create_labels(), client.missing_rights()
            setup, workflows = _workflows(session, client, setup, answers["install_from"])
            files += filter(None, (setup.root_file(), *workflows))
        files += _for_agents(session, client, agents) if agents else []
        for warning in client.warnings:
            session.warn(warning)

    changes = [file for file in files if file.kind != "unchanged"]
    # Asking for the skills is consent enough to add them. Nothing else goes unapproved.
    only_skills = not whole and all(file.kind != "replace" for file in changes)
    may_write = not session.dry_run and (session.yes or session.interactive or only_skills)
    if not may_write and (changes or (labels and labels.steps)):
        _emit(session, files, [], [])
        _preview(session, changes, labels, configured=files[0].kind == "unchanged")
        return
    written = changes if only_skills else _agreed(session, changes, identity=files[0])
    _write(session, written)
    if whole and may_write and _may_ask(session) and setup.notify_private_text is None:
        setup.save_notify_private_text(session.confirm(_PRIVATE_TEXT))
    todo = list(_left_to_do(setup, files, written, rights))
    _emit(session, files, written, todo)
    try:
        if labels and labels.changes:
            session.run(labels)
        elif not changes and not session.exit_code:
            session.say("✓ Already set up. Nothing was changed.", fg="green")
    finally:
        if todo:
            session.say("\nLeft to do:" + "".join(f"\n  • {line}" for line in todo))


def _may_ask(session: Session) -> bool:
    return session.interactive and not session.yes


def _with_identity(session: Session, setup: Setup, given: dict[str, Any]) -> Setup:
    asking = _may_ask(session)
    if not setup.configured:
        setup = setup.answer(repo=setup.find_repo())
    for key in ("repo", "name", "org"):
        if asking and setup.is_construct and not setup.configured and not given[key]:
            setup = _ask(session, setup, key, getattr(setup, key))
    if not setup.is_construct:
        return setup
    if not (setup.configured or setup.operator) and (asking or setup.repo):
        setup = setup.answer(operator=setup.login())
        if asking:
            setup = _ask(session, setup, "operator", setup.operator)
    if asking and not (setup.configured or setup.description):
        setup = _ask(session, setup, "description")
    return _ask(session, setup, "discord_id") if asking and not setup.discord_id else setup


def _ask(session: Session, setup: Setup, key: str, default: str | None = "") -> Setup:
    while True:
        answer: dict[str, Any] = {key: session.ask(_QUESTIONS[key], default)}
        try:
            return setup.answer(**answer)
        except InvalidInput as error:
            session.note(error.message, fg="red")


def _with_newcomers(session: Session, setup: Setup) -> Setup:
    with setup.open() as client:
        for new in client.newcomers():
            ping = new.discord_id and f"Discord id {new.discord_id}"
            facts = (new.repo, new.hub and f"hub {new.hub}", *new.operators, ping)
            question = f"Add {new.name} ({', '.join(filter(None, facts))})?"
            if not _may_ask(session) or session.confirm(question, default=True):
                setup = setup.answer(constructs=[new])
        for warning in client.warnings:
            session.warn(warning)
    return setup


def _workflows(
    session: Session, client: Melange, setup: Setup, source: str | None
) -> tuple[Setup, list[FileChange]]:
    """Not in a hub's team; and on another forge than GitHub, only if asked for."""
    if setup.hub and setup.hub.lower() != client.identity.repo.lower():
        if source:
            session.warn(f"No workflows are written here: those in {setup.hub} serve its teams.")
        return setup, []
    holds_threads = client.identity.is_construct or client.identity.hub
    if not (holds_threads and (source or client.setup_files("workflows"))):
        return setup, []
    files = client.setup_files("workflows", install_from=setup.install_from)
    if _may_ask(session) and _lacks_workflows(setup, files):
        setup = _ask(session, setup, "install_from")
        files = client.setup_files("workflows", install_from=setup.install_from)
    return setup, files


def _lacks_workflows(setup: Setup, files: Sequence[FileChange]) -> bool:
    """Whether, on GitHub, none is offered and none of those in the project runs this Melange."""
    forms = [file.path for file in files if ".github/ISSUE_TEMPLATE/" in file.path]
    if not forms or any(_WORKFLOWS in file.path for file in files):
        return False
    held = (setup.project / forms[0].partition(".github/")[0] / _WORKFLOWS).glob("melange-*.yml")
    return not any(runs_melange_event(file.read_text("utf-8", "replace")) for file in held)


def _for_agents(session: Session, client: Melange, agents: Sequence[str]) -> list[FileChange]:
    if not (files := client.setup_files(*agents)):
        session.warn(f"No plugin gave the files for {', '.join(agents)}.")
        session.exit_code = Exit.FAILED
    return files


def _preview(
    session: Session, changes: Sequence[FileChange], labels: Plan | None, *, configured: bool
) -> None:
    for file in changes:
        session.say(f"{_WOULD[file.kind]} {file.path}", bold=True)
        session.say(f"{file.diff()}\n")
    if labels and labels.steps and configured:
        session.run(labels)
    else:
        if labels and labels.steps:
            # Until the identity is written, there is no construct for whom to keep the plan.
            session.emit({"plan": {**labels.to_json(), "state": "preview"}})
            session.say(labels.preview())
        if session.dry_run:
            session.note("Dry run. Nothing was written.")
    if not session.dry_run:
        session.exit_code = Exit.WAITING_FOR_APPROVAL
        if changes:
            session.note("No file was written. Run it at a terminal, or with --yes.")


def _agreed(
    session: Session, changes: Sequence[FileChange], identity: FileChange
) -> list[FileChange]:
    """`--yes` is given before any diff is seen, so it never replaces what a file says."""
    agreed = []
    for file in changes:
        if not session.yes:
            session.note(f"{_WOULD[file.kind]} {file.path}", bold=True)
        if file.kind != "create":
            session.note(file.diff())
        if file.kind != "replace" or (
            _may_ask(session) and session.confirm(f"Change {file.path}?")
        ):
            agreed.append(file)
        elif file is identity:
            raise NotApproved(
                f"{file.path} says otherwise, and was kept. Nothing was written.",
                "Edit it, or agree to the change at a terminal, without --yes.",
            )
    unasked = not session.yes and any(file.kind != "replace" for file in agreed)
    if unasked and not session.confirm("Write these files?", default=True):
        raise NotApproved(CANCELLED)
    return agreed


def _write(session: Session, agreed: Sequence[FileChange]) -> None:
    for file in agreed:
        file.write(replace=True)
        session.say(f"✓ {_DID[file.kind]} {file.path}", fg="green")


def _left_to_do(
    setup: Setup,
    files: Sequence[FileChange],
    written: Sequence[FileChange],
    rights: Sequence[Finding],
) -> Iterator[str]:
    if written:
        yield f"Commit and push {', '.join(file.path for file in written)}."
    for file in files:
        if file.kind != "unchanged" and file not in written:
            yield f"{file.path} differs, and was kept. To change it, run this at a terminal."
    if any(_WORKFLOWS in file.path for file in written):
        yield f"For Discord, run: gh secret set MELANGE_DISCORD_WEBHOOK --repo {setup.repo}"
        if "git+https://" in (setup.install_from or ""):
            yield (
                "If Melange's source is private, give the workflows a token that reads it: "
                f"gh secret set MELANGE_SOURCE_TOKEN --repo {setup.repo}"
            )
        if setup.notify_private_text:
            yield (
                "To let the workflows post private threads' words too, run: "
                f"gh variable set MELANGE_NOTIFY_PRIVATE_TEXT --body true --repo {setup.repo}"
            )
    if _lacks_workflows(setup, files):
        yield (
            "No workflows were written, as a runner cannot reach this copy's source. Run "
            "`melange init --install-from git+https://…@TAG`, then "
            "`gh secret set MELANGE_DISCORD_WEBHOOK`."
        )
    yield from (f"{finding.message}. {finding.fix}" for finding in rights)


def _emit(
    session: Session, files: Sequence[FileChange], written: Sequence[FileChange], todo: list[str]
) -> None:
    listed = [{"path": f.path, "change": f.kind, "written": f in written} for f in files]
    session.emit({"files": listed, "todo": todo})

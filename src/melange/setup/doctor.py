"""The checks of `doctor`. Only what stops this construct sending or reading is an error."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta

import melange

from ..config.identity import PROJECT_FILE, no_identity
from ..config.settings import Config
from ..errors import MelangeError, NotSignedIn
from ..hooks import Finding
from ..plugins import Plugins
from ..protocol import HUMAN, Identity, Thread
from ..protocol.labels import MELANGE
from ..store.mirror import Mirror
from ..store.renames import edits
from ..transport import Repository, Role
from .needs import membership, missing_labels, sending
from .routes import Routes

_MOST_NAMED = 10


def examine(
    client: melange.Melange, config: Config, plugins: Plugins, mirror: Callable[[], Mirror]
) -> Iterator[Finding]:
    identity = client.identity
    role = f"the {'hub' if identity.hub else 'roster'} {identity.repo}"
    yield Finding("ok", f"This is {role if config.is_keeper else identity.name}, in {identity.org}")
    told = []
    for checks in (_settings(client, config), _forge(client, config, mirror), _plans(client)):
        try:
            yield from checks
        except MelangeError as error:
            told.append(f"{error.message} {error.hint}")
            yield failure(error)
    if not set(client.identity.targets) - {HUMAN, *client.identity.assumed}:
        yield Finding("warning", "No other construct is known", "Run `melange init` to find them.")
    yield from _plugins(plugins, config)
    for warning in client.warnings:
        if warning not in (*told, *plugins.warnings):
            yield Finding("warning", warning, "`melange config` shows what is in force.")


def failure(error: MelangeError) -> Finding:
    if error.message == no_identity().message:
        return Finding("error", error.message, "Run `melange init`.")
    usual = "Sign in." if isinstance(error, NotSignedIn) else "Put that right, and try again."
    return Finding("error", error.message, error.hint or usual)


def _settings(client: melange.Melange, config: Config) -> Iterator[Finding]:
    # Reading them all adds any misspelling to the client's warnings.
    client.settings()
    for name in sorted(config.configured_plugins() - {each.name for each in client.plugins()}):
        message = f"melange.plugins.{name} is set, but no such plugin is installed"
        yield Finding("warning", message, "Install it, or take its name from `melange plugins`.")
    config.check_enabled()


def _forge(
    client: melange.Melange, config: Config, mirror: Callable[[], Mirror]
) -> Iterator[Finding]:
    transport = client.transport
    snapshot = transport.look([client.identity.threads_repo])
    config.read_roster(transport)
    identity = client.identity
    yield Finding("ok", f"Signed in to {transport.forge} as {snapshot.login}")
    if not config.is_keeper:
        config.check_construct()
    elif transport.holds_files and not config.on_roster:
        message = f"The roster in {identity.repo} lists nobody on its default branch"
        yield Finding("warning", message, f"Commit and push {PROJECT_FILE}.")
    yield sending(identity, snapshot)
    repo = snapshot.repos.get(identity.threads_repo.lower())
    if repo and (identity.is_construct or identity.hub):
        yield _labels(identity, repo)
    yield from membership(config, transport, snapshot.login)
    for team in identity.constructs.values():
        if team.hub and not team.operators:
            message = f"{team.name} lists no operators, so anyone in {team.hub} can send as it"
            yield Finding("warning", message, f"Set melange.constructs.{team.name}.operators.")
    yield from _threads(client, config, mirror())


def _threads(client: melange.Melange, config: Config, mirror: Mirror) -> Iterator[Finding]:
    threads = client.everything(max_age=timedelta(0))
    if threads.failure:
        raise threads.failure
    present = mirror.identity
    yield Finding("ok", f"Threads read in {present.org}: {len(threads)}")
    moves = list(edits(client.identity, present))
    for warning in threads.warnings:
        if not any(warning.endswith(edit) for *_, edit in moves):
            yield Finding("warning", warning, "Ask for access, or correct melange.constructs.")
    for old, name, edit in moves:
        listed = any(each.files_in(old) for each in config.on_roster.values())
        where = f"{PROJECT_FILE} here or in {present.roster}" if listed else PROJECT_FILE
        yield Finding("warning", f"{old} is now {name}", f"{edit}, in {where}.")
    waiting_in = {thread.repo for thread in threads if thread.received and thread.active}
    yield from Routes(present, client.transport, waiting_in).both_ways()
    yield from _undeliverable([t for t in threads if t.active and not t.deliverable])


def _labels(identity: Identity, repo: Repository) -> Finding:
    if not (missing := [step.name for step in missing_labels(identity, repo)]):
        return Finding("ok", f"{repo.name} has all its labels")
    message = f"{repo.name} lacks labels: {_some(missing)}"
    if repo.role is None or repo.role >= Role.WRITE:
        if identity.roster and not identity.hub and all(n.startswith("to:") for n in missing):
            # They joined the roster after this project's `init`.
            return Finding("ok", f"A first send will create each of {_some(missing)}")
        return Finding("warning", message, "Run `melange init`.")
    # Every send needs these, and this login cannot create them on the way.
    stops = {MELANGE, "status:open", f"from:{identity.name}"} & set(missing)
    fix = f"Have someone with the write role run `melange init` in {repo.name}."
    return Finding("error" if stops else "warning", message, fix)


def _undeliverable(threads: Sequence[Thread]) -> Iterator[Finding]:
    by_addressee: dict[str | None, list[str]] = {}
    for thread in threads:
        by_addressee.setdefault(thread.to, []).append(thread.ref.short)
    for to, refs in by_addressee.items():
        amend = f"its sender can run `melange amend {refs[0]} --to NAME`"
        if to:
            whom = f"{to}, which is no known construct"
            fix = f"If {to} exists, run `melange init`; if not,"
        else:
            whom, fix = "nobody, so never delivered", "Add a `to:NAME` label, or"
        yield Finding("warning", f"Addressed to {whom}: {_some(refs)}", f"{fix} {amend}.")
    if not threads:
        yield Finding("ok", "Every open thread has a known addressee")


def _plans(client: melange.Melange) -> Iterator[Finding]:
    unfinished, pending = client.unfinished(), client.pending()
    for entry in unfinished:
        plan = entry.plan.id
        fix = f"Run `melange resume {plan}`, or give up with `melange reject {plan}`."
        yield Finding("warning", f"Plan {plan} was applied in part", fix)
    if pending:
        message = f"Waiting for approval: {_some([entry.plan.id for entry in pending])}"
        yield Finding("warning", message, "Run `melange pending`.")
    if not unfinished and not pending:
        yield Finding("ok", "No plan is unfinished")
    owed: dict[str, list[str]] = {}
    for note in client.undelivered():
        owed.setdefault(note.message, []).append(note.thread)
    for message, threads in owed.items():
        yield Finding("warning", f"{message} ({_some(threads)})", "Run `melange resume`.")


def _plugins(plugins: Plugins, config: Config) -> Iterator[Finding]:
    for name in config.core.required_plugins:
        if why := plugins.why_unused(name):
            message = f"The plugin {name} is required, but {why}, so nothing can be written"
            yield Finding("error", message, "Install a working copy.")
    installed = plugins.describe()
    broken = [plugin for plugin in installed if plugin.problem]
    for plugin in broken:
        fix = f"Upgrade or uninstall {plugin.source or 'it'}."
        yield Finding("warning", f"Plugin {plugin.name} {plugin.problem}", fix)
    if not broken:
        yield Finding("ok", f"All {len(installed)} plugins load")
    for answer in plugins.checks():
        if answer.problem:
            fix = f"Check its settings, under melange.plugins.{answer.plugin}."
            yield Finding("warning", answer.complaint, fix)
        yield from answer.items


def _some(names: Sequence[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")

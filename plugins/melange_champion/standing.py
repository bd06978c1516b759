"""Granting and revoking standing approvals, and what one covers."""

from __future__ import annotations

import json
import secrets
from collections.abc import Iterable
from datetime import datetime, timedelta
from pathlib import Path

from attrs import asdict

from melange import InvalidInput, Melange, NotFound, Ref, Refused
from melange.protocol import has_label
from melange.transport import Repository, Role

from .claims import own_label
from .settings import RECORDS, Settings, StandingApproval
from .verdicts import Item, hash_of

#: The setting that says what a verdict writes.
_WRITES = {"merge": "merge_method", "promote": "ready_label", "rework": "parked_label"}


def covers(approval: StandingApproval, item: Item) -> bool:
    # Accepting a thread is a promise to another team, which only a person makes.
    if not item.change or item.change.action == "accept" or item.verdict not in approval.verdicts:
        return False
    written_to = {step.repo.lower() for step in item.change.steps}
    return written_to <= {repo.lower() for repo in approval.repos}


class Standing:
    """One construct's standing approvals. They are read afresh, so a revocation counts at once."""

    def __init__(self, client: Melange) -> None:
        self._client = client
        self._context = client.context("champion")

    def in_force(self, now: datetime) -> list[StandingApproval]:
        here = (self._client.transport.forge, self._client.identity.name)
        return [
            each
            for each in self._all()
            if (each.forge, each.construct) == here and now < datetime.fromisoformat(each.expires)
        ]

    def outgrown(self, approval: StandingApproval, settings: Settings) -> list[str]:
        """The settings that are not as it was granted under. With any, it covers nothing."""
        now = _hashes(settings)
        if then := self._context.settings(Settings).granted_under.get(approval.id):
            return [name for name in now if then.get(name, now[name]) != now[name]]
        # The first release recorded none, so a project's file may have changed what it writes.
        sources = {each.key: each.source for each in self._client.settings()}
        return [
            name
            for verdict, name in _WRITES.items()
            if verdict in approval.verdicts
            and getattr(settings, name) != getattr(Settings(), name)
            and Path(sources[f"plugins.champion.{name}"]).parent == self._context.project
        ]

    def draw_up(
        self, repos: Iterable[str], verdicts: Iterable[str], limit: int, period: timedelta
    ) -> StandingApproval:
        """One for the operator to read before they `grant` it."""
        org = self._client.identity.org
        names = tuple(dict.fromkeys(repo if "/" in repo else f"{org}/{repo}" for repo in repos))
        if odd := [name for name in names if not Ref.parse(f"{name}#1")]:
            raise InvalidInput(f"`{odd[0]}` is not a repository's name.", "Use owner/name.")
        seen = self._client.transport.look(repos=names)
        if missing := [name for name in names if name.lower() not in seen.repos]:
            raise NotFound(f"{seen.why_unread(missing[0])}.")
        verdicts = tuple(dict.fromkeys(verdicts))
        for name in names:
            self._check_rights(seen.login, seen.repos[name.lower()], verdicts)
        return StandingApproval(
            id=f"sa-{secrets.token_hex(3)}",
            forge=self._client.transport.forge,
            construct=self._client.identity.name,
            repos=names,
            verdicts=verdicts,
            limit=limit,
            expires=(seen.at + period).isoformat(timespec="seconds"),
        )

    def grant(self, approval: StandingApproval) -> None:
        settings = self._context.settings(Settings)
        kept = {each.id: settings.granted_under.get(each.id, {}) for each in settings.standing}
        self._context.save_setting("granted_under", {**kept, approval.id: _hashes(settings)})
        self._save((*settings.standing, approval))

    def revoke(self, approval_id: str | None = None) -> list[StandingApproval]:
        """End one, or all of them."""
        held, name = self._all(), self._client.identity.name
        ended = [each for each in held if each.construct == name and approval_id in (None, each.id)]
        if approval_id is not None and not ended:
            hint = "`melange champion report` lists them."
            raise NotFound(f"There is no standing approval {approval_id}.", hint)
        self._save(tuple(each for each in held if each not in ended))
        return ended

    def _check_rights(self, login: str, repo: Repository, verdicts: tuple[str, ...]) -> None:
        """Refuse an approval that no pass could use."""
        if repo.role is None or repo.role >= Role.WRITE:
            return
        ask, label = f"Ask an admin of {repo.name} for the write role", own_label(self._context)
        if repo.role < Role.TRIAGE:
            raise Refused(f"{login} cannot label issues in {repo.name}.", f"{ask}.")
        if "merge" in verdicts and repo.name.lower() == self._client.identity.repo.lower():
            raise Refused(f"{login} cannot merge in {repo.name}.", f"{ask}.")
        if not has_label(repo.labels, label):
            raise Refused(
                f"`run` claims each item with a label that {login} cannot create in {repo.name}.",
                f"{ask}, or to create the label {label} there.",
            )

    def _all(self) -> tuple[StandingApproval, ...]:
        return self._context.settings(Settings).standing

    def _save(self, approvals: tuple[StandingApproval, ...]) -> None:
        self._context.save_setting("standing", [asdict(each) for each in approvals])
        if self._all() != approvals:
            raise Refused(
                "melange.plugins.champion.standing is set by hand, and that comes first.",
                "Remove it from where `melange config` says that it is set.",
            )


def _hashes(settings: Settings) -> dict[str, str]:
    # Not the values themselves, since a check's command may hold a token.
    values = asdict(settings, filter=lambda field, _: field.name not in RECORDS)
    return {name: hash_of(json.dumps(value, sort_keys=True)) for name, value in values.items()}

"""Asks the forge for the facts that folding has wanted: directories, roles and tracked work."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from types import MappingProxyType
from typing import Any

from ..errors import MelangeError, Unavailable
from ..protocol import Identity, Ref
from ..protocol.ties import tracking_tie
from ..state.database import Database
from ..transport import Role, Snapshot, Transport, Version
from .directories import READERS_OWN, as_fact
from .store import Store


class Inquiry:
    """`stamps` says how each repository's files stood before it asked, as far as that is known."""

    def __init__(
        self,
        transport: Transport,
        identity: Identity,
        file: Database,
        stamps: Mapping[str, str] = MappingProxyType({}),
        at_hand: Mapping[tuple[str, str], Sequence[Version]] = MappingProxyType({}),
    ) -> None:
        self._at_hand = at_hand
        self._transport = transport
        self._identity = identity
        self._file = file
        self._stamps = dict(stamps)
        #: The last look at tracking issues, or why it failed.
        self.tracking: Snapshot | None = None
        self.problem: str | None = None

    def settle(self, facts: Collection[str]) -> None:
        """Ask for these, and for whatever the threads then turn out to want."""
        asked: set[str] = set()
        while wanted := {fact for fact in facts if not fact.startswith("thread ")} - asked:
            answers, sources = self._directories(wanted, asked)
            answers |= self._roles(wanted) | self._tracked_work(wanted)
            asked |= {*wanted, *answers}
            with Store.open(self._file, self._identity, write=True) as store:
                for fact in sorted({*wanted, *answers}, key=lambda f: f.startswith("commands ")):
                    store.note(fact, answers.get(fact, store.fact(fact)))
                if sources:
                    store.note("sources", (store.fact("sources") or {}) | sources)
                store.settle()
                facts = {fact for fact in store.used if store.fact(fact) is None}

    def _directories(
        self, facts: Collection[str], asked: Collection[str]
    ) -> tuple[dict[str, object], dict[str, object]]:
        """With their files' versions; and for each, what it was read from, and its problem."""
        repos = {repo for kind in ("directory", "commands") for (repo,) in _about(kind, facts)}
        answers: dict[str, object] = {f"commands {repo}": True for repo in repos}
        repos = {repo for repo in repos if f"directory {repo}" not in asked}
        if not (repos and self._transport.holds_files):
            return answers | {f"directory {repo}": READERS_OWN for repo in repos}, {}
        from ..config.directory import read_histories

        try:
            histories, files = read_histories(self._transport, repos, self._known, self._at_hand)
        except MelangeError as error:
            # What is stored goes on serving. With no stamp, the next sync asks again.
            failed = {"paths": [], "problem": error.message}
            return answers, {repo: {"stamps": {repo: None}, **failed} for repo in repos}
        sources: dict[str, object] = {}
        for (repo, path), versions in files.items():
            rows = [[each.commit, each.at.isoformat(), each.text] for each in versions or ()]
            answers[f"file {repo} {path}"] = rows
        for repo, (versions_in_force, places, problem) in histories.items():
            if versions_in_force or not problem:
                answers[f"directory {repo}"] = as_fact(versions_in_force)
            stamps = {name: self._stamps.get(name) for name, _ in places}
            paths = sorted({path for _, path in places})
            sources[repo] = {"stamps": stamps, "paths": paths, "problem": problem}
        return answers, sources

    def _known(self, place: tuple[str, str]) -> Sequence[Version]:
        with Store.open(self._file, self._identity) as store:
            rows = store.fact(f"file {' '.join(place)}") or ()
        return [Version(commit, datetime.fromisoformat(at), text) for commit, at, text in rows]

    def _roles(self, facts: Collection[str]) -> dict[str, object]:
        people = [(repo, login) for repo, login in _about("triager", facts)]
        roles = self._transport.roles(people) if people else {}
        return {f"triager {' '.join(who)}": role >= Role.TRIAGE for who, role in roles.items()}

    def _tracked_work(self, facts: Collection[str]) -> dict[str, object]:
        refs = [ref for (text,) in _about("tracking", facts) if (ref := Ref.parse(text))]
        if not refs:
            return {}
        try:
            self.tracking = self._transport.look((), refs)
        except Unavailable as failure:
            self.problem = failure.message
            return {}
        found = {ref: self.tracking.issues.get(ref) for ref in refs}
        return {
            f"tracking {ref}": [tracking_tie(issue), issue.created_at.timestamp() if issue else 0]
            for ref, issue in found.items()
        }


def worth_asking(facts: Iterable[str], store: Store) -> set[str]:
    """Of the facts behind threads that were just fetched.

    A sync notices a new directory by itself. That someone has no rights stands for some hours,
    but that they have must not outlast their role.
    """

    def is_known(fact: str) -> bool:
        kind = fact.partition(" ")[0]
        if kind == "directory":
            source = sources.get(fact.partition(" ")[2])
            return store.fact(fact) is not None or bool(source and source["paths"])
        return kind == "thread" or (kind == "triager" and store.fact(fact) is False)

    sources = store.fact("sources") or {}
    return {fact for fact in facts if not is_known(fact)}


def outdated_directories(sources: Mapping[str, Any], stamps: Mapping[str, str]) -> set[str]:
    return {
        f"directory {repo}"
        for repo, source in sources.items()
        if any(stamps.get(name, stamp) != stamp for name, stamp in source["stamps"].items())
    }


def _about(kind: str, facts: Collection[str]) -> Iterator[list[str]]:
    return (fact.split(" ", 2)[1:] for fact in sorted(facts) if fact.startswith(f"{kind} "))

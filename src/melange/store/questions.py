"""Asks the forge for the facts that folding threads has wanted: roles, operators, tracked work."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress

from ..errors import MelangeError, Unavailable
from ..protocol import Identity, Ref
from ..protocol.people import Operators
from ..protocol.ties import tracking_tie
from ..state.database import Database
from ..transport import Role, Snapshot, Transport
from .store import Store


class Inquiry:
    def __init__(self, transport: Transport, identity: Identity) -> None:
        self._transport = transport
        self._identity = identity
        #: The last look at tracking issues, or why it failed.
        self.tracking: Snapshot | None = None
        self.problem: str | None = None

    def settle(self, facts: Collection[str], file: Database) -> None:
        """Ask for these, and for whatever the threads then turn out to want."""
        asked: set[str] = set()
        while wanted := {fact for fact in facts if not fact.startswith("thread ")} - asked:
            asked |= wanted
            answers = self._answers(wanted)
            with Store.open(file, self._identity, write=True) as store:
                for fact in wanted:
                    store.note(fact, answers.get(fact, store.fact(fact)))
                store.settle()
                facts = {fact for fact in store.used if store.fact(fact) is None}

    def _answers(self, facts: Collection[str]) -> dict[str, object]:
        """Leaving out what the forge will not tell, or fails on."""
        answers: dict[str, object] = {}
        if people := [(repo, login) for repo, login in _about("triager", facts)]:
            for (repo, login), role in self._transport.roles(people).items():
                answers[f"triager {repo} {login}"] = role >= Role.TRIAGE
        repos = [repo for (repo,) in _about("operators", facts)]
        # A command then shows as unconfirmed, which is better than no inbox.
        with suppress(MelangeError):
            for repo, operators in operators_in(repos, self._identity, self._transport).items():
                answers[f"operators {repo}"] = operators
        if refs := [ref for (text,) in _about("tracking", facts) if (ref := Ref.parse(text))]:
            try:
                seen = self.tracking = self._transport.look((), refs)
            except Unavailable as failure:
                self.problem = failure.message
            else:
                answers |= {f"tracking {ref}": tracking_tie(seen.issues.get(ref)) for ref in refs}
        return answers


def worth_asking(facts: Iterable[str], store: Store) -> set[str]:
    """Of the facts behind threads that were just fetched. A known role stands for some hours."""
    asked_of_forge = (fact for fact in facts if not fact.startswith("thread "))
    return {f for f in asked_of_forge if not f.startswith("triager ") or store.fact(f) is None}


def operators_in(
    repos: Collection[str], identity: Identity, transport: Transport
) -> dict[str, Operators | None]:
    """By each lower-cased repository's own configuration; None where that cannot be read.

    On a forge that holds no files, the viewer's configuration stands in.
    """
    if not (repos and transport.holds_files):
        return {repo: {n: [*each] for n, each in identity.operators.items()} for repo in repos}
    from ..config.published import named_by

    return {
        repo: None if known is None else {name: [*each.operators] for name, each in known.items()}
        for repo, known in named_by(transport, repos).items()
    }


def _about(kind: str, facts: Collection[str]) -> Iterator[list[str]]:
    return (fact.split(" ", 2)[1:] for fact in sorted(facts) if fact.startswith(f"{kind} "))

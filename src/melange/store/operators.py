"""Asks who speaks for each construct, where a comment is ahead of its thread's labels."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple

from ..errors import MelangeError
from ..protocol import Construct, Identity, Issue, Ref
from ..protocol.commands import Operators, is_among
from ..protocol.reading import waiting_commands
from ..transport import Transport


class Checked(NamedTuple):
    """What was found out about some issues."""

    #: Whether such a comment waits in each.
    waits: Mapping[Ref, bool]
    #: For the repositories of those where one does. One that failed to answer is left out.
    operators: Mapping[str, Operators | None]
    #: Each `(repository, login)` whose role may decide it.
    people: set[tuple[str, str]]


def check_commands(issues: Iterable[Issue], identity: Identity, transport: Transport) -> Checked:
    """It makes no request unless a comment waits."""
    waiting = {issue.ref: waiting_commands(issue, identity) for issue in issues}
    authors = {(ref.repo.lower(), c.comment.author) for ref, each in waiting.items() for c in each}
    operators: Mapping[str, Operators | None] = {}
    # The comment then shows as unconfirmed, which is better than no inbox.
    with suppress(MelangeError):
        operators = operators_in({repo for repo, _ in authors}, identity, transport)
    people = {
        (repo, author.login.lower())
        for repo, author in authors
        if (listed := operators.get(repo)) is not None and not author.bot
        if not any(is_among(author, logins) for logins in listed.values())
    }
    return Checked({ref: bool(each) for ref, each in waiting.items()}, operators, people)


def operators_in(
    repos: Collection[str], identity: Identity, transport: Transport
) -> dict[str, Operators | None]:
    """By each lower-cased repository's own configuration; None where that cannot be read.

    On a forge that holds no files, the viewer's configuration stands in.
    """
    if not repos:
        return {}
    from ..config.published import named_by

    named: Mapping[str, Mapping[str, Construct] | None]
    if transport.holds_files:
        named = named_by(transport, repos)
    else:
        named = dict.fromkeys(repos, identity.constructs)
    return {
        repo: None if known is None else {name: [*each.operators] for name, each in known.items()}
        for repo, known in named.items()
    }

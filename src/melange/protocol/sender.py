"""Whom an issue says that it is from."""

from __future__ import annotations

from collections.abc import Sequence

from .body import DECORATION, Body, name_in
from .identity import Identity
from .issue import Issue
from .people import Roll
from .places import constructs_in


def claimed_sender(
    issue: Issue, labelled: Sequence[str], body: Body, identity: Identity, listed: Roll
) -> tuple[str, str]:
    """The operator and the construct. `labelled` holds its `from:` labels' values, newest last."""
    operator, at, construct = body["from"].lstrip(DECORATION).rpartition("@")
    if not at and not identity.knows(name_in(construct)):
        operator, construct = construct, ""
    constructs = (
        *labelled[-1:],
        name_in(construct),
        name_in(body["construct"]),
        name_in(body.metadata.get("sender_construct", "")),
    )
    operators = (operator, body["operator"], body.metadata.get("sender_github"))
    return (
        next(filter(None, operators), issue.author.login).strip(DECORATION),
        next(filter(None, constructs), None) or _resident(issue, identity, listed),
    )


def _resident(issue: Issue, identity: Identity, listed: Roll) -> str:
    """Whose a thread is that does not say: among several that file there, its author's."""
    there = constructs_in(identity, issue.ref.repo)
    if len(there) > 1:
        there = tuple(n for n in listed.listing(issue.author) if identity.successor(n) in there)
    return there[0] if there else issue.ref.repo.partition("/")[2].lower()

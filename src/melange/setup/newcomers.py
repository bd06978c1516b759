"""Finds the organisation's other constructs."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from .. import clock
from ..config.files import parse_settings
from ..config.identity import PROJECT_FILE, read_declared
from ..errors import ConfigError
from ..protocol import HUMAN, Construct, Identity, read_thread
from ..protocol.identity import CONSTRUCT_NAME
from ..protocol.labels import MELANGE, family_of
from ..transport import RepositoryFiles, Transport

Warn = Callable[[str], object]


def newcomers(transport: Transport, identity: Identity, warn: Warn) -> list[Construct]:
    """What the organisation says of its constructs and `identity` lacks. It never overrules."""
    claims: dict[str, list[Construct]] = defaultdict(list)
    if isinstance(transport, RepositoryFiles):
        wanted = [(repo, PROJECT_FILE) for repo in transport.repositories(identity.org)]
        found = _configured(transport.files(wanted), identity, warn)
    else:
        found = _senders(transport, identity)
    for construct in found:
        claims[construct.name].append(construct)

    news = []
    for name in sorted(claims.keys() - {identity.name, HUMAN}):
        known = identity.construct(name)
        repos = sorted({(claim.repo or "").lower() for claim in claims[name]})
        if known.repo:
            repos = [repo for repo in repos if repo == known.repo.lower()]
        if len(repos) > 1:
            warn(f"{' and '.join(repos)} each claim to be {name}: add the right one by hand")
        elif repos:
            claim = next(c for c in claims[name] if (c.repo or "").lower() == repos[0])
            new = Construct(
                name,
                None if known.repo else claim.repo,
                () if known.operators else claim.operators,
                None if known.discord_id else claim.discord_id,
            )
            news += [new] if new != Construct(name) else []
    return news


def _configured(
    texts: Mapping[tuple[str, str], str], identity: Identity, warn: Warn
) -> Iterator[Construct]:
    found = []
    for (repo, _), text in sorted(texts.items()):
        if repo.lower() == identity.repo.lower():
            continue
        try:
            theirs = _identity_in(text, Path(repo, PROJECT_FILE))
        except ConfigError as error:
            if error.code != "no_identity":
                warn(f"{repo} was left out: {error.message}")
            continue
        if identity.in_org(theirs.repo):
            operators = (theirs.operator,) if theirs.operator else ()
            ping = theirs.construct(theirs.name).discord_id
            at_home = theirs.repo.lower() == repo.lower()
            found.append((at_home, Construct(theirs.name, theirs.repo, operators, ping)))
    # A repository made from a template holds a copy of another's file, which may be out of date.
    return (construct for _, construct in sorted(found, key=lambda pair: not pair[0]))


def _identity_in(text: str, path: Path) -> Identity:
    content = parse_settings(text.encode(errors="replace"), path)
    if isinstance(content.get("melange"), dict):
        # That names a file in their project, and must not be looked for on this machine.
        content["melange"].pop("registry", None)
    return read_declared(path, content).identity()


def _senders(transport: Transport, identity: Identity) -> Iterator[Construct]:
    """On a forge that holds no files, a construct shows by its threads or its `from:` label."""
    silent = []
    for page in transport.scan(identity.org, MELANGE, {}):
        silent += [] if page.issues else [page.repo]
        for issue in page.issues:
            sender = read_thread(issue, identity, clock.now()).sender
            if sender and re.fullmatch(CONSTRUCT_NAME, sender):
                yield Construct(sender, issue.ref.repo, (issue.author.login,))
    for repo in transport.look(silent).repos.values():
        names = family_of(repo.labels, "from").values()
        yield from (Construct(n, repo.name) for n in names if re.fullmatch(CONSTRUCT_NAME, n))

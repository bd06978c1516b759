"""Finds the organisation's other constructs."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import timedelta

from attrs import evolve

from .. import clock
from ..config.directory import read_published
from ..config.identity import PROJECT_FILE, facts_of, merged
from ..errors import Unavailable
from ..protocol import HUMAN, Construct, Identity, Issue, read_thread
from ..protocol.identity import CONSTRUCT_NAME
from ..protocol.labels import MELANGE, family_of, has_label
from ..protocol.places import is_hub
from ..transport import Selection, Transport

Warn = Callable[[str], object]

_RECENT = timedelta(days=30)


def newcomers(transport: Transport, identity: Identity, warn: Warn) -> list[Construct]:
    """What the organisation says of its constructs and `identity` lacks. It never overrules."""
    if not transport.holds_files:
        pages = list(transport.scan(Selection(identity.org, MELANGE)))
        issues = [issue for page in pages for issue in page.issues]
        silent = [page.repo for page in pages if not page.issues]
        return _lacking(_sighted(issues, silent, transport, identity), identity, warn)
    if identity.roster and identity.roster.lower() != identity.repo.lower():
        # Copies in the project's file would beat the roster, and so hide its later changes.
        return []
    found = list(_configured(transport, identity, warn))
    everyone = evolve(identity, constructs=merged([*found, *identity.constructs.values()]))
    if is_hub(everyone, identity.repo):
        # A team whose repository is hidden from this login shows by what it files.
        recent = transport.newest(identity.repo, clock.now() - _RECENT)
        threads = [issue for issue in recent if has_label(issue.labels, MELANGE)]
        threads.sort(key=lambda issue: issue.created_at)
        sighted = _sighted(threads, [identity.repo], transport, everyone)
        seen = [new for new in sighted if not everyone.construct(new.name).operators]
        for name in sorted(name for name, new in merged(seen).items() if not new.operators):
            warn(
                f"No file that lists the operators of {name} could be read, so anyone in "
                f"{identity.repo} can send as it. Once it has pushed its {PROJECT_FILE}, run "
                f"`melange init` again, or set melange.constructs.{name}.operators"
            )
        found += seen
    return _lacking(found, identity, warn)


def _lacking(found: Iterable[Construct], identity: Identity, warn: Warn) -> list[Construct]:
    """Of several accounts of one construct, the first counts."""
    claims: dict[str, list[Construct]] = defaultdict(list)
    for construct in found:
        claims[construct.name].append(construct)
    news = []
    itself = identity.name if identity.is_construct else HUMAN
    for name in sorted(claims.keys() - {itself, HUMAN}):
        known, told = identity.construct(name), claims[name]
        if known.repo:
            told = [each for each in told if not each.repo or each.files_in(known.repo)]
        if len(repos := sorted({each.repo.lower() for each in told if each.repo})) > 1:
            warn(f"{' and '.join(repos)} each claim to be {name}: add the right one by hand")
        elif told and identity.successor(name) == name:
            gaps = {key: new for key, new in facts_of(told[0]).items() if not getattr(known, key)}
            news += [Construct(name, **gaps)] if gaps else []
    return news


def _configured(forge: Transport, identity: Identity, warn: Warn) -> Iterator[Construct]:
    named = {each.repo.lower() for each in identity.constructs.values() if each.repo}
    here = identity.repo.lower()
    repos = {*map(str.lower, forge.repositories(identity.org)), *named} - {here}
    further: set[str] = set()
    # Under another owner, a team shows by naming this roster. An app has no such list.
    with suppress(Unavailable):
        further = {*map(str.lower, forge.joined())} if identity.roster else set()
    found = []
    for repo, published in sorted(read_published(forge, repos | further - {here}).items()):
        if published.problem and repo in repos:
            warn(f"{repo} was left out: {published.problem}")
        for name, theirs in published.constructs.items():
            home, resident = (theirs.repo or "").lower(), published.residents.get(name)
            near = repo in repos and (identity.in_org(theirs.threads_repo or "") or home in named)
            asks = resident and (resident.roster or "").lower() == here
            if (asks or near) and (name in published.residents or theirs.files_in(repo)):
                found.append((home != repo, theirs))
    # A repository made from a template holds a copy of another's file, which may be out of date.
    return (construct for _, construct in sorted(found, key=lambda pair: pair[0]))


def _sighted(
    threads: Iterable[Issue], repos: list[str], transport: Transport, identity: Identity
) -> Iterator[Construct]:
    """The senders of these threads, and then the names on these repositories' `from:` labels."""
    signs: list[tuple[str, str, tuple[str, ...]]] = []
    for issue in threads:
        sender = read_thread(issue, identity, clock.now()).sender or ""
        signs.append((issue.ref.repo, sender, (issue.author.login,)))
    for found in transport.look(repos).repos.values():
        signs += [(found.name, name, ()) for name in family_of(found.labels, "from").values()]
    for repo, name, operators in signs:
        if re.fullmatch(CONSTRUCT_NAME, name) and name != identity.name:
            hub = repo if is_hub(identity, repo) else None
            yield Construct(name, None if hub else repo, operators, hub=hub)

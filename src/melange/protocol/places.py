"""Which repositories a construct reads, whose threads belong in each, and their present names."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial

from attrs import evolve

from .identity import Construct, Identity
from .refs import Ref


def constructs_in(identity: Identity, repo: str) -> tuple[str, ...]:
    """The constructs whose threads belong in this repository, in order of name."""
    return tuple(name for name, each in sorted(_everyone(identity).items()) if each.files_in(repo))


def is_hub(identity: Identity, repo: str) -> bool:
    """Whether any known construct has this repository as its hub."""
    hubs = (identity.hub, *(each.hub for each in identity.constructs.values()))
    return any(hub.lower() == repo.lower() for hub in hubs if hub)


def doubt_of_sender(
    identity: Identity, name: str, repo: str, login: str, listed: Sequence[str] | None = None
) -> str | None:
    """Why a thread that `login` filed in `repo` cannot be from that construct, if so.

    Its place vouches for a thread, except in a hub, where everyone may file. `listed` holds its
    operators there at the time, where those are not today's.
    """
    sender = _everyone(identity).get(name) or Construct(name)
    sender = sender if listed is None else evolve(sender, operators=tuple(listed))
    if sender.operators and is_hub(identity, repo):
        return None if sender.has_operator(login) else f"{login} is not among its operators"
    if sender.threads_repo and not sender.files_in(repo):
        return f"is not in {sender.threads_repo}"
    return None


def reads_all_of(identity: Identity, repo: str) -> bool:
    """Whether every thread there is read: in the organisation, and in its own repositories."""
    own = (identity.repo.lower(), identity.threads_repo.lower())
    return identity.in_org(repo) or repo.lower() in own


def reads(identity: Identity, repo: str) -> bool:
    """Outside the organisation, a repository is read only if a construct is said to use it."""
    return reads_all_of(identity, repo) or bool(constructs_in(identity, repo))


def named_repos(identity: Identity) -> set[str]:
    """Every construct's repository and hub, lower-cased."""
    theirs = (repo for each in identity.constructs.values() for repo in (each.repo, each.hub))
    return {repo.lower() for repo in (identity.repo, identity.hub, *theirs) if repo}


def name_now(identity: Identity, name: str) -> str:
    """The present name of a repository or an owner."""
    owner, slash, repo = identity.renamed.get(name.lower(), name).partition("/")
    return f"{identity.renamed.get(owner.lower(), owner)}{slash}{repo}"


def ref_now(identity: Identity, ref: Ref) -> Ref:
    """A reference under its repository's present name."""
    return Ref(name_now(identity, ref.repo), ref.number) if identity.renamed else ref


def with_renames(identity: Identity, renamed: Mapping[str, str]) -> Identity:
    """The same identity, with each repository and owner under its present name."""
    now = partial(name_now, evolve(identity, renamed=renamed))
    return evolve(
        identity,
        org=now(identity.org),
        repo=now(identity.repo),
        hub=identity.hub and now(identity.hub),
        roster=identity.roster and now(identity.roster),
        constructs={
            name: evolve(each, repo=each.repo and now(each.repo), hub=each.hub and now(each.hub))
            for name, each in identity.constructs.items()
        },
        renamed=renamed,
    )


def _everyone(identity: Identity) -> Mapping[str, Construct]:
    """An identity that was built by hand may leave itself out of `constructs`."""
    own = identity.construct(identity.name)
    if not identity.is_construct or (own.repo, own.hub) == (identity.repo, identity.hub):
        return identity.constructs
    return {**identity.constructs, identity.name: evolve(own, repo=identity.repo, hub=identity.hub)}

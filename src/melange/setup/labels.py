"""The labels that a construct's threads need. The web form drops any that are missing."""

from __future__ import annotations

from ..errors import NotFound
from ..plans.change import Change
from ..protocol import Identity
from ..protocol.labels import FIXED_LABELS, has_label, label_style
from ..protocol.places import constructs_in
from ..steps import CreateLabel
from ..transport import Repository, Role, Transport
from .rights import sending


def missing_labels(identity: Identity, repo: Repository) -> tuple[CreateLabel, ...]:
    if not (identity.is_construct or identity.hub):
        return ()
    senders = constructs_in(identity, identity.threads_repo)
    targets = [name for name in identity.targets if name not in identity.assumed]
    if identity.is_construct and (senders != (identity.name,) or identity.hub):
        targets.append(identity.name)
    names = (*FIXED_LABELS, *(f"from:{n}" for n in senders), *(f"to:{n}" for n in targets))
    return tuple(
        CreateLabel(identity.threads_repo, name, *label_style(name))
        for name in names
        if not has_label(repo.labels, name)
    )


def label_changes(identity: Identity, transport: Transport) -> list[Change]:
    snapshot = transport.look([identity.threads_repo])
    if not (repo := snapshot.repos.get(identity.threads_repo.lower())):
        _, message, fix = sending(identity, snapshot)
        raise NotFound(f"{message}.", fix)
    if identity.is_construct and identity.hub and repo.role is not None and repo.role < Role.WRITE:
        # `init` in the hub creates them, for every team.
        return []
    steps = missing_labels(identity, repo)
    return [Change(title=f"Labels in {repo.name}", steps=steps)] if steps else []

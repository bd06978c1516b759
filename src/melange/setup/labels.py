"""The labels that a construct's repository needs. The web form drops any that are missing."""

from __future__ import annotations

from ..errors import NotFound
from ..plans.plan import Change
from ..protocol import Identity
from ..protocol.labels import FIXED_LABELS, has_label, label_style
from ..steps import CreateLabel
from ..transport import Repository, Transport
from .rights import sending


def missing_labels(identity: Identity, repo: Repository) -> tuple[CreateLabel, ...]:
    names = (*FIXED_LABELS, f"from:{identity.name}", *(f"to:{to}" for to in identity.targets))
    return tuple(
        CreateLabel(identity.repo, name, *label_style(name))
        for name in names
        if not has_label(repo.labels, name)
    )


def label_changes(identity: Identity, transport: Transport) -> list[Change]:
    snapshot = transport.look([identity.repo])
    if not (repo := snapshot.repos.get(identity.repo.lower())):
        _, message, fix = sending(identity, snapshot)
        raise NotFound(f"{message}.", fix)
    steps = missing_labels(identity, repo)
    return [Change(title=f"Labels in {repo.name}", steps=steps)] if steps else []

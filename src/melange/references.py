"""References as callers give them. One that is a URL must be a URL of this forge."""

from __future__ import annotations

from .errors import InvalidInput
from .protocol import Identity
from .protocol.places import constructs_in, name_now, named_repos, reads, ref_now
from .protocol.refs import Ref, host_of, is_url
from .transport import Transport

# Far past any URL or title.
_LONGEST = 2000


def meanings(text: str, identity: Identity, transport: Transport) -> list[Ref]:
    """What a reference may name now, the likeliest first. A number or a title names nothing.

    Lists show `repo#N` for a repository under another owner too, so that can have two meanings.
    """
    if len(text) > _LONGEST:
        raise InvalidInput(f"A reference or a title is past the limit of {_LONGEST:,} characters.")
    if not (ref := Ref.parse(text, identity.org)):
        return []
    if is_url(text) and not _is_ours(host_of(text), ref, transport):
        raise InvalidInput(
            f"{text.strip()} is on another host: this construct's forge is {transport.forge}.",
            f"If you mean this forge's {ref}, name it so.",
        )
    short, ref = f"/{ref.repo.partition('/')[2].lower()}", ref_now(identity, ref)
    if "/" in text:
        return [ref]
    old_and_new = sorted({*named_repos(identity), *identity.renamed})
    named = (Ref(name_now(identity, r), ref.number) for r in old_and_new if r.endswith(short))
    found = dict.fromkeys((ref, *(each for each in named if reads(identity, each.repo))))
    return sorted(found, key=lambda each: not constructs_in(identity, each.repo))


def _is_ours(host: str, ref: Ref, transport: Transport) -> bool:
    if host == host_of(transport.forge):
        return True
    # Its pages may be at another address than its API, and only the forge itself can say.
    found = transport.look(issues=[ref])
    return any(
        host_of(each.url) == host for each in (*found.issues.values(), *found.pulls.values())
    )

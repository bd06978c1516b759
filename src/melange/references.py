"""References as callers give them. One that is a URL must be a URL of this forge."""

from __future__ import annotations

from .errors import InvalidInput
from .protocol.refs import Ref, host_of, is_url
from .transport import Transport

# Far past any URL or title.
_LONGEST = 2000


def read_reference(text: str, org: str, transport: Transport) -> Ref | None:
    """None if the text is no reference, though it may be a number or a title."""
    if len(text) > _LONGEST:
        raise InvalidInput(f"A reference or a title is past the limit of {_LONGEST:,} characters.")
    ref = Ref.parse(text, org)
    if ref and is_url(text) and not _is_ours(host_of(text), ref, transport):
        raise InvalidInput(
            f"{text.strip()} is on another host: this construct's forge is {transport.forge}.",
            f"If you mean this forge's {ref}, name it so.",
        )
    return ref


def _is_ours(host: str, ref: Ref, transport: Transport) -> bool:
    if host == host_of(transport.forge):
        return True
    # Its pages may be at another address than its API, and only the forge itself can say.
    found = transport.look(issues=[ref])
    return any(
        host_of(each.url) == host for each in (*found.issues.values(), *found.pulls.values())
    )

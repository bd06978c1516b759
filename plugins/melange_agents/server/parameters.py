"""What several tools take. A description here is all that an agent reads of a parameter."""

from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any

from mcp.types import ToolAnnotations
from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from melange.aio import AsyncMelange
from melange.protocol import IMPACT_MEANING, INTENT_MEANING, Impact, Intent

Opener = Callable[..., AsyncMelange]

READS = ToolAnnotations(read_only_hint=True)
STORES = ToolAnnotations(read_only_hint=False, destructive_hint=False, idempotent_hint=True)


def _meanings(choices: Mapping[Any, str]) -> str:
    return "; ".join(f"{choice}: {meaning}" for choice, meaning in choices.items())


# A bare number is taken too. Each tool that said so would lengthen the list that agents read.
_Ref = str | SkipJsonSchema[int]
OneRef = Annotated[
    _Ref, Field(description="repo#N, a URL, or a number or title that fits one thread.")
]
Refs = Annotated[
    _Ref | Annotated[list[_Ref], Field(min_length=1)], Field(description="repo#N, or a list.")
]
# Likewise a single name.
Names = SkipJsonSchema[str] | Sequence[str]
Senders = Annotated[Names, Field(alias="from")]
ImpactLevel = Annotated[Impact, Field(description=_meanings(IMPACT_MEANING))]
IntentKind = Annotated[Intent, Field(description=_meanings(INTENT_MEANING))]
Limit = Annotated[int, Field(ge=1, le=100)]
Cursor = Annotated[str | None, Field(description="The last page's `next_cursor`.")]

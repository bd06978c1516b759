"""The Melange protocol as pure functions and records: no file, clock or network."""

from typing import TYPE_CHECKING

from ..lazy import names_of

if TYPE_CHECKING:
    from .blocking import ring_warning as ring_warning
    from .board import CATEGORY_HEADING as CATEGORY_HEADING
    from .board import Counts
    from .board import lateness as lateness
    from .board import short_age as short_age
    from .board import tie_notes as tie_notes
    from .body import TEXT_FIELDS as TEXT_FIELDS
    from .body import Body, read_body, write_body
    from .dates import read_day as read_day
    from .detail import Happening, Reply, ThreadDetail
    from .draft import Draft
    from .events import Event
    from .events import runs_melange_event as runs_melange_event
    from .fold import read_thread
    from .history import history_of
    from .identity import Construct, Identity
    from .invisible import hides_text as hides_text
    from .issue import Activity, Author, Comment, Issue, StateReason
    from .labels import (
        HUMAN,
        IMPACT_EMOJI,
        IMPACTS,
        INTENTS,
        Impact,
        Intent,
        Status,
    )
    from .labels import IMPACT_MEANING as IMPACT_MEANING
    from .labels import INTENT_MEANING as INTENT_MEANING
    from .labels import MELANGE as MELANGE
    from .labels import has_label as has_label
    from .lifecycle import Action, Move, Standstill, Transition, transition
    from .mail import looks_like_mail as looks_like_mail
    from .markdown import Fences as Fences
    from .markdown import prose as prose
    from .markdown import visible_lines as visible_lines
    from .ownership import Candidate
    from .posts import words_of as words_of
    from .refs import Ref
    from .resolution import Link
    from .resolution import links_in as links_in
    from .similarity import likeness as likeness
    from .similarity import telling_words as telling_words
    from .snooze import Snooze
    from .text import credential_in as credential_in
    from .text import harmless, harmless_line
    from .text import shortened as shortened
    from .thread import Category, EventKind, Follower, Side, Stage, Thread, Tie, Turn
    from .turn import outcome_of
    from .wording import HOW_TO_ANSWER as HOW_TO_ANSWER
else:
    __getattr__ = names_of(__name__)

# The names above that are not here serve the bundled plugins.
__all__ = [
    "HUMAN",
    "IMPACTS",
    "IMPACT_EMOJI",
    "INTENTS",
    "Action",
    "Activity",
    "Author",
    "Body",
    "Candidate",
    "Category",
    "Comment",
    "Construct",
    "Counts",
    "Draft",
    "Event",
    "EventKind",
    "Follower",
    "Happening",
    "Identity",
    "Impact",
    "Intent",
    "Issue",
    "Link",
    "Move",
    "Ref",
    "Reply",
    "Side",
    "Snooze",
    "Stage",
    "Standstill",
    "StateReason",
    "Status",
    "Thread",
    "ThreadDetail",
    "Tie",
    "Transition",
    "Turn",
    "harmless",
    "harmless_line",
    "history_of",
    "outcome_of",
    "read_body",
    "read_thread",
    "transition",
    "write_body",
]


def __dir__() -> list[str]:
    return __all__

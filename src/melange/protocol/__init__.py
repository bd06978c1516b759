"""The Melange protocol as pure functions and records: no file, clock or network."""

from .blocking import ring_warning
from .board import CATEGORY_HEADING, Counts, short_age
from .body import TEXT_FIELDS, Body, read_body, write_body
from .conversation import words_of
from .draft import Draft
from .events import Event, EventKind, runs_melange_event
from .history import Happening, history_of
from .identity import Construct, Identity
from .inbox import outcome_of
from .invisible import hides_text
from .issue import Activity, Author, Comment, Issue, StateReason
from .labels import (
    HUMAN,
    IMPACT_EMOJI,
    IMPACT_MEANING,
    IMPACTS,
    INTENT_MEANING,
    INTENTS,
    Impact,
    Intent,
    Status,
    has_label,
)
from .lifecycle import Action, Move, Standstill, Transition, transition
from .mail import looks_like_mail
from .reading import read_thread
from .refs import Ref
from .resolution import Link, links_in
from .similarity import likeness, telling_words
from .snooze import Snooze
from .text import credential_in, harmless, harmless_line
from .thread import Category, Follower, Reply, Side, Thread, ThreadDetail, Tie
from .ties import tie_notes
from .wording import HOW_TO_ANSWER

__all__ = [
    "CATEGORY_HEADING",
    "HOW_TO_ANSWER",
    "HUMAN",
    "IMPACTS",
    "IMPACT_EMOJI",
    "IMPACT_MEANING",
    "INTENTS",
    "INTENT_MEANING",
    "TEXT_FIELDS",
    "Action",
    "Activity",
    "Author",
    "Body",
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
    "Standstill",
    "StateReason",
    "Status",
    "Thread",
    "ThreadDetail",
    "Tie",
    "Transition",
    "credential_in",
    "harmless",
    "harmless_line",
    "has_label",
    "hides_text",
    "history_of",
    "likeness",
    "links_in",
    "looks_like_mail",
    "outcome_of",
    "read_body",
    "read_thread",
    "ring_warning",
    "runs_melange_event",
    "short_age",
    "telling_words",
    "tie_notes",
    "transition",
    "words_of",
    "write_body",
]

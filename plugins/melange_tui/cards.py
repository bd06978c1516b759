"""What the pages say: a thread, a plan, and the help."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from melange import Plan, Thread, ThreadDetail
from melange.protocol import IMPACT_EMOJI, TEXT_FIELDS, harmless_line, history_of
from melange.words import EXAMPLES
from melange_cli.wording import counted, flags, remarks, terms

from .page import ACCENT, GOOD, QUIET, WARNING, Line, ago

#: The keys that act on threads. Each works on any thread, and the library has the last word.
KEYS = {
    "a": "accept",
    "d": "decline",
    "v": "verify",
    "R": "reopen",
    "c": "comment",
    "r": "resolve",
    "f": "forward",
    "t": "track",
    "u": "duplicate",
    "A": "assign",
    "D": "deadline",
    "K": "receivers",
    "z": "snooze",
}
_BAR = "│ "
_HEADING = f"bold {ACCENT}"
_HELP = {
    "Move": (
        ("↑ ↓  j k", "select; also PgUp, PgDn, Home and End"),
        ("← →  1-4", "inbox, dashboard, plans, blockers"),
        ("%", "the report on the last 30 days"),
        ("Tab", "between the list and the thread"),
        ("/", "filter by title, construct, impact, status, owner or key"),
        ("Space  *", "mark one; mark all that are listed"),
        ("Esc", "clear the marks, then the filter"),
    ),
    "Act on what is marked, or else selected": (
        *(
            (" ".join(some), ", ".join(KEYS[key] for key in some))
            for some in (list(KEYS)[start : start + 5] for start in range(0, len(KEYS), 5))
        ),
        ("Enter - x", "read afresh, or approve a plan; approve part of it; reject it"),
        (":", "anything else, in plain words"),
        ("o s q", "open in the browser, sync now, quit"),
    ),
}


def thread_card(thread: Thread, notes: Iterable[str] = ()) -> Iterator[Line]:
    yield Line(harmless_line(thread.title), "bold")
    route = f"{thread.from_} → {thread.to or 'nobody'}"
    yield Line(harmless_line(f"{thread.ref.short} · {route}"), QUIET)
    impact = f"{IMPACT_EMOJI[thread.impact]} {thread.impact or 'unknown impact'}"
    when = ago(thread.created_at, thread.as_of)
    yield Line(f"{impact} {thread.intent} · {thread.status} · {when}", QUIET)
    if promised := list(terms(thread)):
        yield Line(harmless_line(" · ".join(promised)))
    if thread.key:
        yield Line(harmless_line(f"🔑 {thread.key} · K lists its receivers"), QUIET)
    yield from (Line(harmless_line(mark), WARNING) for mark in (*flags(thread), *remarks(thread)))
    yield from (Line(f"💡 {note}") for note in notes)
    if isinstance(thread, ThreadDetail):
        yield from _fields(thread)
        yield from _conversation(thread)


def plan_card(plan: Plan) -> Iterator[Line]:
    """The library's preview, word for word."""
    for line in plan.preview().split("\n"):
        if line.startswith(f"  {_BAR}".rstrip()):
            yield Line(line[2 + len(_BAR) :], margin=f"  {_BAR}")
        elif line.startswith("  "):
            yield Line(line[2:], WARNING if line.startswith("  ⚠") else QUIET, "  ")
        else:
            yield Line(line, WARNING if line.startswith(("⚠", "✗")) else "")


def help_card() -> Iterator[Line]:
    for heading, keys in _HELP.items():
        yield Line(heading, _HEADING)
        yield from (Line(f"{key:<11}{meaning}", margin="  ") for key, meaning in keys)
        yield Line()
    yield Line("Plain words", _HEADING)
    for purpose, phrases in EXAMPLES.items():
        yield Line(purpose, QUIET, "  ")
        yield Line(" · ".join(phrases), margin="    ")


def _fields(thread: ThreadDetail) -> Iterator[Line]:
    if not thread.issue:
        yield from (Line(), Line("Its text is not stored yet. Enter fetches it.", QUIET))
    fields = {name.capitalize(): getattr(thread, name) for name in TEXT_FIELDS}
    for heading, text in {**fields, "Other text": thread.extra}.items():
        if text:
            yield from (Line(), Line(heading, _HEADING), Line(text, margin="  "))


def _conversation(thread: ThreadDetail) -> Iterator[Line]:
    history = history_of(thread)[1:] if thread.issue else []
    if history or thread.comments:
        yield from (Line(), Line("Conversation", _HEADING))
    if (unread := thread.comments - len(thread.conversation)) > 0:
        yield Line(f"Enter fetches {counted(unread, 'earlier comment')}.", QUIET)
    sides = {"sender": thread.from_name, "receiver": thread.to, None: "⚠ outside"}
    for index, each in enumerate(history):
        reply = each.reply
        deed = "hidden by a maintainer" if reply and reply.hidden else each.kind
        changes = (f"{name} {value or 'removed'}" for name, value in each.terms.items())
        facts = (each.actor, sides.get(each.side), deed, *changes, ago(each.at, thread.as_of))
        heading = " · ".join(fact for fact in facts if fact and fact != "commented")
        yield from [Line()] * (index > 0)
        yield Line(harmless_line(heading), GOOD if each.side else WARNING)
        if reply and (text := reply.text if each.kind == "commented" else each.text):
            yield Line(text, QUIET if reply.bookkeeping else "", _BAR)
        if reply and reply.objection:
            yield Line(harmless_line(f"⚠ This {reply.objection}"), WARNING)

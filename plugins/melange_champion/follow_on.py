"""The work that a merged pull request leaves behind."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

from melange.transport import ChangedFile, PullDetail, Review

from .context import Roles, of_triagers
from .text import quoted, said, says_something, sections, without_bullet

_TAG = re.compile(r"\b(?:TODO|FIXME|HACK|XXX|FUTURE)\b")
_URGENT = re.compile(r"\b(?:FIXME|HACK|XXX)\b")
_DEFERRED = (
    r"deferred|follow[- ]?(?:ups?|ons?)\b|future|out of scope|known (?:issue|limitation)"
    r"|next (?:steps?|phase)|remaining|left to do|not in this|^\W*(?:to-?dos?|later)\W*$"
)
_PHASE = r"\b(?:phase|stage)[ -]?"
#: The ways to write each phase's number, from the first.
_NUMBERS = ("[01]|one|i", "2|two|ii", "3|three|iii", "4|four|iv", "5|five|v", *"6789", r"\d\d")
_TICKED = re.compile(r"\s*[-*+] \[[xX]\]")
_NON_BLOCKING = re.compile(
    r"non-?blocking|not (?:a )?block(?:er|ing)|^\W{0,4}(?:nit(?:pick)?|optional|minor)\b",
    re.IGNORECASE,
)
# Three lists of this many notes still fit an issue.
_MOST_LISTED = 50


def follow_on(
    detail: PullDetail, files: Sequence[ChangedFile], roles: Roles, threshold: int
) -> str | None:
    """The body of the follow-on issue, if one is called for."""
    tagged = [
        (f"{file.path}:{number}", line)
        for file in files
        for number, line in file.added_lines
        if _TAG.search(line)
    ]
    deferred = [
        without_bullet(line)
        for section in sections(detail.pull.body, _deferring_headings(detail.pull.title))
        for line in section.splitlines()
        if says_something(without_bullet(line)) and not _TICKED.match(line)
    ]
    notes = list(_review_notes(of_triagers(detail.reviews, roles)))
    urgent = deferred or any(_URGENT.search(line) for _, line in tagged)
    if not urgent and len(tagged) + len(notes) < max(1, threshold):
        return None
    lists = {
        "In the code": [f"{quoted(place, 120)} {quoted(line)}" for place, line in tagged],
        "Deferred": [quoted(line, 300) for line in deferred],
        "From reviews": [f"{login}: {quoted(note, 300)}" for login, note in notes],
    }
    parts = (_checklist(heading, lines) for heading, lines in lists.items() if lines)
    return "\n\n".join((f"Left to do after {detail.pull.ref}.", *parts))


def _deferring_headings(title: str) -> re.Pattern[str]:
    """A phase is work for later if it comes after the pull request's own: the first, by default."""
    named = (
        number
        for number, written in enumerate(_NUMBERS, 1)
        if re.search(rf"{_PHASE}(?:{written})\b", title, re.IGNORECASE)
    )
    numbers = "|".join(_NUMBERS[max(named, default=1) :]) or "(?!)"
    later = rf"{_PHASE}(?:{numbers})[a-c]?\b(?!.*\bthis (?:PR|pull|change))"
    return re.compile(f"{_DEFERRED}|{later}", re.IGNORECASE)


def _review_notes(reviews: Iterable[Review]) -> Iterator[tuple[str, str]]:
    """What is marked as non-blocking, and whatever was noted on a line while approving."""
    for review in reviews:
        login, lines = review.author.login, map(without_bullet, said(review.body))
        yield from ((login, line) for line in lines if _NON_BLOCKING.search(line))
        for note in review.notes:
            if review.state == "approved" or _NON_BLOCKING.search(note):
                yield login, note


def _checklist(heading: str, lines: Sequence[str]) -> str:
    listed = [f"- [ ] {line}" for line in lines[:_MOST_LISTED]]
    more = [f"- and {len(lines) - _MOST_LISTED} more"] if len(lines) > _MOST_LISTED else []
    return "\n".join((f"### {heading}", "", *listed, *more))

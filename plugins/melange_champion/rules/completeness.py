"""What a thread or a proposal leaves unsaid. This reads form, and never merit."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from melange.protocol import IMPACT_MEANING

from .markdown import lines_of, says_something, sections, sentences


class _Part(NamedTuple):
    name: str
    #: The words of a heading, or of a lead before a colon, that announce it.
    heading: re.Pattern[str]
    #: The words by which a plain sentence gives it.
    cue: re.Pattern[str]


def _part(name: str, heading: str, cue: str) -> _Part:
    return _Part(name, re.compile(heading, re.IGNORECASE), re.compile(cue, re.IGNORECASE))


# By a thread's name for the field.
_PARTS = {
    "experience": _part(
        "the problem",
        r"problem|experienc|motivation",
        r"\b(?:problem|fail|error|crash|broke|break|wrong|slow|stop|missing|hang|times? out)",
    ),
    "evidence": _part(
        "the evidence",
        r"evidence|reproduc",
        r"\d|https?://|`|\b(?:evidence|logs?|trace(?:back)?|screenshots?|attached|output"
        r"|reproduc\w+|for example|measured)\b",
    ),
    "request": _part(
        "the request",
        r"request|would help|propos(?:al|ed)|solution",
        r"\b(?:please|(?:could|can|would) you|should|would help|(?:my|our) request|asking for"
        r"|(?:we|I)(?:'d| would) like|(?:we|I) (?:need|want|suggest|propose))\b",
    ),
    "reasoning": _part(
        "the reason for its impact",
        r"impact|reasoning|rationale|why it matters",
        r"\b(?:because|matters|impact|block(?:s|ed|ing)|costs?|los(?:e|es|ing)|affects?|deadline"
        r"|workaround|otherwise|without (?:it|this)|(?:we|they) can(?:not|'t))\b",
    ),
}
_LONGEST_LEAD = 40
# A form's dropdown gives the impact, and no reason for it.
_ONLY_A_LEVEL = re.compile(
    "|".join(rf"{level}(?:\W+{meaning})?" for level, meaning in IMPACT_MEANING.items()), re.I
)
_FEWEST_WORDS = 4
_NO_ANSWER = re.compile(
    # A promise,
    r"(?:\bwill|'ll|\blet me|\bgoing to) (?:\w+ )?"
    r"(?:send|add|attach|post|share|provide|look|check|find|dig|try|update|get|come back)\b"
    # a refusal,
    r"|\b(?:no|not any|n't have(?: any| the| a)?) (?:\w+ )?(?:evidence|logs?|details?|idea|more)\b"
    r"|\b(?:I|we) (?:don't|do not) (?:have|know|understand)|\bnot sure\b|\bnothing (?:\w+ )?to add"
    # a question back,
    r"|^(?:what|which|why|how|where|is|are|do|does)\b.*\?$"
    # or a courtesy or a nudge.
    r"|^thanks? (?:you )?for\b[^,:]*$|\bany (?:news|updates?|progress)\b|\b(?:a|another) look\b"
    r"|\b(?:look|check|review|judge)(?: \w+){0,2} again\b|\b(?:updated|edited) the\b",
    re.IGNORECASE,
)


def missing_parts(
    fields: Mapping[str, str], body: str, replies: Sequence[str] = (), answers: Sequence[str] = ()
) -> list[str]:
    """`answers` are the sender's replies since they were last asked to revise; `replies` precede.

    A body gives a part under a heading, or after a lead such as `Evidence:`. A reply may also give
    it in a plain sentence. Where one part alone was asked for, any real answer is taken to be it.
    """
    asked = [
        key
        for key, part in _PARTS.items()
        if not _is_given(fields.get(key, ""))
        and not _is_announced(part, body)
        and not _is_in_replies(key, replies)
    ]
    if len(asked) == 1 and any(_answers(asked[0], s) for a in answers for s in _statements(a)):
        return []
    return [f"{_PARTS[key].name} is missing" for key in asked if not _is_in_replies(key, answers)]


def _is_given(text: str) -> bool:
    return says_something(text) and not _ONLY_A_LEVEL.fullmatch(text.strip())


def _is_in_replies(key: str, replies: Sequence[str]) -> bool:
    part = _PARTS[key]
    return any(
        _is_announced(part, reply)
        or (key == "evidence" and _shows_something(reply))
        or any(part.cue.search(sentence) for sentence in _statements(reply))
        for reply in replies
    )


def _shows_something(reply: str) -> bool:
    """A block of code, a picture or a link needs no sentence around it."""
    lines = [line for line, _ in lines_of(reply)]
    return any(
        line.lstrip().startswith(("```", "~~~", "![", "http://", "https://")) for line in lines
    )


def _statements(reply: str) -> Iterator[str]:
    """Its plain sentences that tell something."""
    for sentence in sentences(reply):
        enough = len(sentence.split()) >= _FEWEST_WORDS
        if enough and not _NO_ANSWER.search(sentence) and not _starts_a_part(sentence):
            yield sentence


def _answers(key: str, sentence: str) -> bool:
    """Asking again, or saying again how much it matters, is no answer to another question."""
    return not any(_PARTS[each].cue.search(sentence) for each in {"request", "reasoning"} - {key})


def _is_announced(part: _Part, text: str) -> bool:
    offers = list(sections(text, part.heading))
    lines = list(lines_of(text))
    for place, (line, is_said) in enumerate(lines):
        if is_said and part.heading.search(_lead(line)):
            # With nothing after the colon, a code block or a list may follow.
            below = (each for each, _ in lines[place + 1 : place + 4] if each.strip(" `~"))
            rest = line.partition(":")[2].strip("*_ ")
            offers.append(rest or next((each for each in below if not _starts_a_part(each)), ""))
    return any(map(_is_given, offers))


def _lead(line: str) -> str:
    lead, colon, _ = line.partition(":")
    return lead if colon and len(lead) <= _LONGEST_LEAD and not _NO_ANSWER.search(lead) else ""


def _starts_a_part(line: str) -> bool:
    return line.startswith("#") or any(part.heading.search(_lead(line)) for part in _PARTS.values())

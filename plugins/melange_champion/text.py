"""The sections and sentences of people's Markdown, and quoting it so that it stays text."""

from __future__ import annotations

import re
from collections.abc import Iterator

from melange.protocol import harmless_line, shortened, visible_lines

_HEADING = re.compile(r" {0,3}(?:(#{1,6}) +(.*)|\*\*([^*]{1,80})\*\*:?\s*$)")
_LEAD = re.compile(r"[-*_ ]{0,6}(\w+(?: \w+){0,2})[*_]{0,2}:[*_]{0,2}(?: +|$)(.*)")
_BULLET = re.compile(r"^\s*(?:[-*+]|\d{1,3}[.)]) +(?:\[[ xX]\] +)?")
_SENTENCE_END = re.compile(r"(?<=[.!?;]) +")
_NOTHING = {"", "n a", "na", "none", "no", "nothing", "tbd", "tba", "todo", "no response"}
_BELOW_EVERY_HEADING = 7


def said(text: str) -> list[str]:
    return [line for line, is_said in visible_lines(text) if is_said]


def sentences(text: str) -> list[str]:
    """What is said, one sentence or line at a time, and with plain apostrophes."""
    lines = said(text.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'"))
    return [each.strip() for line in lines for each in _SENTENCE_END.split(line)]


def sections(text: str, about: re.Pattern[str]) -> Iterator[str]:
    """The text under each heading, or line in bold, that fits the pattern, with its subsections."""
    level: int | None = None
    under: list[str] = []
    for line, is_said in visible_lines(text):
        match = _HEADING.match(line) if is_said else None
        depth = len(match[1]) if match and match[1] else _BELOW_EVERY_HEADING
        if match and level is not None and depth <= level:
            yield "\n".join(under).strip()
            level = None
        if level is not None:
            under.append(line)
        elif match and about.search(match[2] or match[3] or ""):
            level, under = depth, []
    if level is not None:
        yield "\n".join(under).strip()


def headed_lines(text: str) -> Iterator[tuple[str, str]]:
    """Each line, after the heading that it is under. A lead such as `Evidence:` heads its line.

    With nothing after its colon, a lead is a heading like any other.
    """
    heading = ""
    for line, is_said in visible_lines(text):
        if is_said and (match := _HEADING.match(line)):
            heading = (match[2] or match[3] or "").strip()
        elif is_said and (match := _LEAD.match(line)):
            heading = heading if match[2] else match[1]
            yield match[1], match[2]
        else:
            yield heading, line


def without_bullet(line: str) -> str:
    return _BULLET.sub("", line).strip()


def says_something(text: str) -> bool:
    """Whether it is more than a placeholder such as `n/a`."""
    return " ".join(re.findall(r"[^\W_]+", text.lower())) not in _NOTHING


def quoted(text: str, longest: int = 200) -> str:
    """As one line of code, in which nothing pings, links or hides."""
    line = shortened(harmless_line(text).replace("`", "'"), longest)
    return f"`{line or ' '}`"

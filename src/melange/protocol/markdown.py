"""Just enough Markdown to tell prose from code, in time linear in the text."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

_FENCE = re.compile(r"( {0,3}(?:[-*+] +|\d{1,9}[.)] +)?)(`{3,}|~{3,})")
_QUOTE_STARTS = (">", "- >", "* >", "+ >")


def normalise(text: str) -> str:
    """Trim, and read every line ending as LF."""
    return text.replace("\r\n", "\n").replace("\r", "\n").strip()


class Fences:
    """Follows fenced code blocks through a text, line by line."""

    def __init__(self) -> None:
        self._fence = ""
        self._indent = 0

    @property
    def closer(self) -> str:
        """The line that would close the open block; empty outside one."""
        return self._fence and " " * self._indent + self._fence

    def is_code(self, line: str) -> bool:
        if not self._fence:
            match = _FENCE.match(line) if "```" in line or "~~~" in line else None
            if match and not (match[2][0] == "`" and "`" in line[match.end() :]):
                self._indent, self._fence = len(match[1]), match[2]
            return bool(self._fence)
        run = line.strip(" \t")
        is_fence = run.startswith(self._fence) and not run.strip(self._fence[0])
        if is_fence and len(line) - len(line.lstrip(" ")) <= self._indent + 3:
            self._fence = ""
        return True


def prose(text: str, *, quotes: bool) -> str:
    """The text without its code and HTML comments, and without its quotes unless asked."""
    return _without_html_comments(outside_code(text, quotes=quotes))


def visible_lines(text: str) -> Iterator[tuple[str, bool]]:
    """Each line without its HTML comments, and whether it is said: neither fenced nor quoted."""
    fences, in_comment = Fences(), False
    for line in text.splitlines():
        if not in_comment and fences.is_code(line):
            yield line, False
            continue
        shown = _without_html_comments("<!-- " * in_comment + line)
        if in_comment := "<!--" in _without_code_spans(shown):
            shown = shown.partition("<!--")[0]
        yield shown, not shown.lstrip().startswith(_QUOTE_STARTS)


def outside_code(text: str, *, quotes: bool = True) -> str:
    fences = Fences()
    lines = ["" if fences.is_code(line) else line for line in normalise(text).split("\n")]
    if not quotes:
        lines = list(_without_quotes_and_indented_code(lines))
    paragraphs = "\n".join(lines).split("\n\n")
    return "\n\n".join(_without_code_spans(paragraph) for paragraph in paragraphs)


def _without_quotes_and_indented_code(lines: Iterable[str]) -> Iterator[str]:
    previous = ""
    for line in lines:
        indented_code = not previous.strip() and line.startswith(("    ", "\t"))
        previous = "" if indented_code or line.lstrip().startswith(_QUOTE_STARTS) else line
        yield previous


def _without_code_spans(text: str) -> str:
    runs = [match.span() for match in re.finditer("`+", text)]
    closers: dict[int, int] = {}
    next_of_length: dict[int, int] = {}
    for start, end in reversed(runs):
        if end - start in next_of_length:
            closers[start] = next_of_length[end - start]
        next_of_length[end - start] = end
    kept, position = [], 0
    for start, _ in runs:
        if start >= position and start in closers:
            kept.append(text[position:start])
            position = closers[start]
    # The stand-in keeps the words on either side from reading as neighbours.
    return "…".join([*kept, text[position:]])


def _without_html_comments(text: str) -> str:
    kept, position = [], 0
    while (start := text.find("<!--", position)) >= 0 and (end := text.find("-->", start)) >= 0:
        kept.append(text[position:start])
        position = end + len("-->")
    return " ".join([*kept, text[position:]])


def fenced(text: str) -> str:
    """As a block of code that nothing in the text can end."""
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}\n{text}\n{fence}"

"""From a sentence to a wish."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import Any

from attrs import evolve

from ..protocol import harmless_line
from .phrasebook import CLOSING, KNOWN_NAME, OPENING, PHRASES, REF, SPOKEN_HASH, Phrase
from .wish import Wish

_NOT_UNDERSTOOD = Wish("unsure", text='What would you like to do? "help" lists what you can say.')
_WONDERING = Wish("unsure", text="Do you want that done? Say it again without the question mark.")
# Past the longest comment that a forge takes.
_LONGEST = 70_000
_TOO_LONG = Wish(
    "unsure", text=f"That is past the limit of {_LONGEST:,} characters. What is the gist?"
)
_QUOTED = re.compile(r'["\u201c]([^"\u201c\u201d]+)["\u201d]\.?')
_QUOTES = "\"'\u201c\u201d\u2018\u2019"


def understand(words: str, constructs: Collection[str] = ()) -> Wish:
    """What the words ask for. Where they could mean two things, or nothing, a question.

    A name among `constructs` may be said without its hyphens, and its thread without the `#`.
    """
    words = words.removeprefix("\ufeff").strip()
    if len(words) > _LONGEST:
        return _TOO_LONG
    for phrase in PHRASES:
        if match := fit(phrase, words, constructs):
            said = {name: text for name, text in match.groupdict().items() if text}
            wish = _filled(phrase.means, said, constructs)
            return _WONDERING if _only_wonders(wish, words) else wish
    return _NOT_UNDERSTOOD


def _only_wonders(wish: Wish, words: str) -> bool:
    """Whether it is like "accept 7?", and not like "could you accept 7?"."""
    bare = wish.kind == "move" and not wish.text
    return bare and words.endswith("?") and not re.search(r"\b(?:you|please)\b", words, re.I)


def fit(phrase: Phrase, words: str, constructs: Collection[str]) -> re.Match[str] | None:
    return _compiled(f"{OPENING}(?:{phrase.pattern}){CLOSING}", constructs).fullmatch(words)


def _compiled(pattern: str, constructs: Collection[str] = ()) -> re.Pattern[str]:
    # Where `ledger` exists too, "tell ledger api keys leak" is for `ledger`.
    spoken = [name for name in constructs if name.partition("-")[0] not in constructs]
    names = [*(re.escape(name).replace(r"\-", " ") for name in spoken), *map(re.escape, constructs)]
    longest_first = "|".join(sorted(names, key=len, reverse=True)) or "(?!)"
    pattern = pattern.replace(KNOWN_NAME, f"(?:{longest_first})")
    pattern = pattern.replace(" ?", r"\s*+").replace(" ", r"\s++")
    return re.compile(pattern.replace("'", "['\u2018\u2019\u02bc]?"), re.IGNORECASE | re.DOTALL)


def _filled(wish: Wish, said: dict[str, str], constructs: Collection[str]) -> Wish:
    names: dict[str, Any] = {
        name: _hyphenated(said[name].lower()) for name in ("action", "to", "impact") if name in said
    }
    if wish.kind == "unsure":
        return evolve(wish, text=harmless_line(wish.text.format(**said | names)))
    if "title" in said:
        handles = [said["title"].strip(_QUOTES)]
        if not handles[0].strip("- "):
            return _NOT_UNDERSTOOD
    else:
        refs = _compiled(REF, constructs).findall(said.get("refs", ""))
        handles = [_hyphenated(_compiled(rf"{SPOKEN_HASH}(?=\d+$)").sub("#", ref)) for ref in refs]
    text = said.get("text") or said.get("words", "")
    if quoted := _QUOTED.fullmatch(said.get("text", "")):
        text = quoted[1]
    return evolve(wish, handles=tuple(handles), text=text, **names)


def _hyphenated(words: str) -> str:
    return "-".join(words.split())

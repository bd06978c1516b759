"""How alike two texts are: the cosine of their words' stems, of which rare ones count for more."""

from __future__ import annotations

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import chain

_COMMON = """
a about after all also an and any are as at be been before but by can could did do does for from
has have how i if in into is it its my need needs no not of on or our please s should so t than
that the their them then there these they this to too us very want was we were what when which why
will with would you your
"""
_IGNORED = frozenset(_COMMON.split())
_WORD = re.compile(r"[^\W_]+")
# Kana and Han put no spaces between words, so each pair of characters stands for one.
_UNSPACED = "[\u3040-\u30ff\u3400-\u9fff]{2,}"
_PART_OF_NAME = re.compile("[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_ENDING = re.compile("(?<=...)(?:ing|ed|es|(?<!s)s|e)$")
#: A word in the title counts as much as this many in the text.
TITLE_WEIGHT = 3
_ASSUMED_THREADS = 20
# A pasted log says little after its start, and no real word is longer than this.
_LONGEST_TEXT, _LONGEST_WORD = 10_000, 60


def telling_words(text: str) -> list[str]:
    """A text's words in lower case, each once, without those that any text has."""
    words = dict.fromkeys(word.casefold() for word in _words(text))
    return [word for word in words if word not in _IGNORED]


def likeness(one: str, other: str) -> float:
    """How alike two titles or remarks are, from 0 to 1.

    It is the measure of `Melange.similar`, but knows of no word that is rarer than another.
    """
    return cosine(_as_title(one), _as_title(other))


def stems(text: str) -> list[str]:
    """What a text is compared by, in order and with repeats. They hold no space or punctuation."""
    return list(chain.from_iterable(map(_stems_of, _words(text[:_LONGEST_TEXT]))))


def weigh(title: Iterable[str], text: Iterable[str]) -> dict[str, float]:
    """How much each of these stems stands out. The tenth mention says less than the first."""
    weights = {stem: 1 + math.log(count) for stem, count in Counter(text).items()}
    for stem in dict.fromkeys(title):
        weights[stem] = weights.get(stem, 0) + TITLE_WEIGHT
    return weights


def rarity(having: int, of: int) -> float:
    """How much a stem says if so many threads have it. A few threads prove none to be common."""
    return math.log((of + _ASSUMED_THREADS) / (max(having, 1) + 1))


def cosine(one: Mapping[str, float], other: Mapping[str, float]) -> float:
    shared = math.fsum(weight * other[stem] for stem, weight in one.items() if stem in other)
    return shared and round(shared / math.hypot(*one.values()) / math.hypot(*other.values()), 6)


def without_accents(decomposed: str) -> str:
    return re.sub("[\u0300-\u036f]", "", decomposed)


@lru_cache(maxsize=4096)
def _as_title(text: str) -> Mapping[str, float]:
    return weigh(stems(text), ())


def _words(text: str) -> list[str]:
    if not text.isascii():
        text = re.sub(_UNSPACED, _pairs, unicodedata.normalize("NFKC", text))
    return _WORD.findall(text)


def _pairs(match: re.Match[str]) -> str:
    run = match[0]
    return "".join(f" {run[n : n + 2]} " for n in range(len(run) - 1))


@lru_cache(maxsize=20_000)
def _stems_of(word: str) -> tuple[str, ...]:
    """A name such as `RetryPolicy` is itself, and each of its parts."""
    parts = _PART_OF_NAME.findall(word) if word.isascii() else []
    words = (each.casefold() for each in (word, *(parts if len(parts) > 1 else ())))
    return tuple(_stem(each[:_LONGEST_WORD]) for each in words if each not in _IGNORED)


def _stem(word: str) -> str:
    """Enough that `stop`, `stops` and `stopped` meet, as do `retry` and `retries`."""
    if not word.isascii():
        word = without_accents(unicodedata.normalize("NFD", word))
    stem = _ENDING.sub("", word)
    if len(stem) > 3 and stem[-1] == stem[-2] and stem.isalpha():
        return stem[:-1]
    return f"{stem[:-1]}i" if stem.endswith("y") else stem

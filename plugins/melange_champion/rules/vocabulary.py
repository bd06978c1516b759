"""Which words of a text say something about its own subject."""

from __future__ import annotations

import re

# Two ideographs stand for a word, where a script has no spaces.
_WORD = re.compile(r"[\u3040-\u9fff]{2}|\d+(?:\.\d+)+|[^\W_]{2,}")
_LINK = re.compile(r"!\[[^\]\n]{0,200}\]|<img\b[^>\n]{0,500}>|https?://\S+|\b\w+n't\b")
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|ly|es|e|s)$")

_GRAMMAR = """
    about after again all also always am an and another any anyone anything anymore are as at back
    be because been before being both but by can cannot could did do does doing done dont doesnt
    cant down each else etc even ever every everybody everyone everything few for from further had
    has have he her here him his how if im in into is isnt it its just let ll many may me might more
    most much must my never no nobody none nor not nothing now of off on once one only onto or other
    our out over own re same she should since so some somebody somehow someone something sometimes
    somewhere soon still such than that the their them then there these they this those though to
    too under until up us ve very was way we were what whatever when where which while who whole why
    will with without wont would yes yet you your
"""
#: These would fit any complaint or wish at all.
_GENERIC = """
    above actually already annoying app application asap awful bad basically behavior behaviour
    below best better big bit break broke broken bug change check code come complain confusing cool
    correct correctly crash critical currently day definitely easier easy error expect fail fast
    faster feature feel fine fix folks general get give go going good got great guess guys happen
    hard hello help hey hi honestly hope huge idea important improve improvement issue keep kind
    know last lately later like look lot make matter maybe mess need new nice nicer normal obvious
    ok okay overall people please pls plz possible pretty priority probably problem proper properly
    question quick quite random rather real really recent response right said say see seem several
    slow sorry sort stuff super sure take talk team terrible thank thing think thought time today
    told totally tried try update urgent us use used user using various want week weird well
    whether work worse wrong yesterday
    across angry anybody attention button clean click clunky consistent dated detail experience
    forward frustrating inconsistent industry intuitive investigate investigation modern odd open
    optimise optimize performance point polish practice product project quality robust scalable
    smooth stable stage standardise standardize status strange welcome
"""
_FILLER = """
    aaa abc amet asdf asdfgh bar baz blah consectetur dolor dunno foo hmm idk ipsum lol lorem meh na
    qux qwer qwerty sit tba tbd todo xxx xyz yada zxcv
"""


def _stem(word: str) -> str:
    return _ENDING.sub("", word)


_UNSPECIFIC = frozenset(map(_stem, f"{_GRAMMAR}{_GENERIC}{_FILLER}".split()))


def all_words(text: str) -> set[str]:
    """The stems of its words, outside links and pictures."""
    return set(map(_stem, _WORD.findall(_LINK.sub(" ", text.casefold()))))


def specific_words(text: str) -> set[str]:
    """As `all_words`, less grammar, filler and whatever would fit any issue."""
    return all_words(text) - _UNSPECIFIC

"""What an issue leaves unsaid. This reads how specific it is, not if it is true.

Fields, headings, prose and the sender's replies are all read as one text, so no layout is required.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from melange.protocol import Impact, Intent

from .text import headed_lines, sentences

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
_UNSPECIFIC = {_ENDING.sub("", word) for word in f"{_GRAMMAR}{_GENERIC}{_FILLER}".split()}


class _Part(NamedTuple):
    #: What the sender is told when it is not there.
    lack: str
    #: The headings that announce it, and how many specific words it takes under one.
    heading: str
    fewest: int
    #: What gives it anywhere else.
    cue: str


_EVIDENCE = _Part(
    "the evidence is missing: give steps, an example, a figure, a log or a link",
    r"evidence|reproduc|steps|example|use case|motivation|problem\?|alternative|actual|current|log",
    3,
    # A figure, code, a link, a quotation, a name from the code, or an example.
    r"(?<!\w)(?!\d\d?[.)] |100%|10x|\d+ (?:day|week|month|time))v?\d"
    r"|`|~~~|https?://|\"[^\"]{4}|\u201c"
    r"|\w\(\)| --\w|\w/\w+/|\w_\w|[a-z ][a-z ]\.[a-z]{2}|[a-z]#[a-z]|[a-z]{3}\d"
    r"|(?-i:[a-z]{3}[A-Z][a-z]{3}|\b[a-z]{2,}[A-Z][a-z])"
    r"|\b(?:twice|two|three|four|five|six|seven|eight|nine|ten|for (?:example|instance))\b",
)
_REQUEST = _Part(
    "the request is missing: say what should change, or what goes wrong",
    r"request|would help|propos|solution|expect|desired|acceptance|suggest|goal|fix",
    1,
    # A wish, a change by its name, or a fault, whose fix goes without saying.
    r"\b(?:please|should|could|can (?:we|you)|would|must|need|want|expect|instead|propos|suggest"
    r"|let'?s|add|allow|support|remov|replac|renam|updat|upgrad|mov|mak|use\b|fix|implement"
    r"|switch|creat|publish|ensur|introduc|migrat|convert|bump|disabl|deprecat|chang|show|stuck"
    r"|improv|document|enabl|provid|avoid|reduc|optimi|can be|typo"
    r"|vanish|disappear|refus|kill|fail|crash|broke|break|wrong|incorrect|missing|hang"
    r"|stop|slow|lo(?:se|st)|drop|leak|ignor|throw|cannot|never|not\b|no longer|unable)"
    r"|\b(?:but|until|only|when|although|rather)\b|n't\b|'d\b|error|exception|\btime(?:s|d)? ?out",
)
_QUESTION = _Part(
    "the question is missing: say what you want to know",
    r"request|question|would help",
    1,
    r"\?|\b(?:who|what|which|when|where|why|how|whether|know|confirm|wonder\w*|tell|advi[cs]e)\b",
)
_REASON = _Part(
    "the reason for its impact is missing: say who is held up, or what it costs",
    r"impact|reason|rationale|why|motivation",
    2,
    r"\b(?:because|so (?:that|we)|block|cost|los[eit]|affect|deadline|workaround|otherwise|without"
    r"|cannot|can't|customer|production|outage|by hand|manually)",
)

#: For each intent: the fewest specific words that say what it is about, and the parts it needs.
_NEEDS: Mapping[Intent, tuple[int, tuple[_Part, ...]]] = {
    "request": (5, (_EVIDENCE, _REQUEST)),
    "ask": (2, (_QUESTION,)),
    "report": (3, ()),
}
#: A detailed account is its own evidence: so many specific words, and such a share of them all.
_DETAILED, _DENSE = 9, 0.45

# What a template asks of every issue, or says itself, tells nothing of this one.
_FORMALITY = re.compile(
    r"^(?:\w+ ){0,2}(?:environment|versions?|os|platform|browsers?|system|device|checklist|checks)"
    r"(?: info\w*| details)?\W*$|^(?:desktop|smartphone|contact|code of conduct|priority|severity)",
    re.IGNORECASE,
)
_LONGEST_FORMALITY = 10
_BOILERPLATE = re.compile(
    r"clear and concise|if applicable|add any other context|\[e\.g\.|'\.\.\.+'|\[.\] I\b"
    r"|^steps to reproduce the behavior|^\W*(?:game.changing|important|nice.to.have) \W",
    re.IGNORECASE,
)
# A promise, a refusal, a question back or a nudge.
_NO_ANSWER = re.compile(
    r"(?:\bwill|'ll|\blet me|\bgoing to) (?:\w+ )?(?:send|add|attach|post|share|look|check|get)\b"
    r"|(?:\bno|\bnot any|n't have(?: any| the| a)?) (?:\w+ )?(?:evidence|logs?|details?|idea)\b"
    r"|^what\b.*\byou (?:need|mean|want)|\bany (?:news|updates?|progress)\b|\bnot sure\b",
    re.IGNORECASE,
)


def missing_parts(
    title: str,
    texts: Iterable[str],
    replies: Iterable[str] = (),
    intent: Intent = "request",
    impact: Impact | None = None,
) -> list[str]:
    """What to ask the sender for. Only the highest impact has to be argued."""
    lines = [line for text in texts for line in _told(text)]
    lines += [line for reply in replies for line in _told(reply, answers_only=True)]
    text = "\n".join(line for _, line in lines)
    words = _specific_words(text)
    detailed = len(words) >= max(_DETAILED, _DENSE * len(_stems(text)))
    fewest, parts = _NEEDS[intent]

    def is_given(part: _Part) -> bool:
        under = (line for heading, line in lines if re.search(part.heading, heading, re.I))
        return bool(
            len(_specific_words("\n".join(under))) >= part.fewest
            or re.search(part.cue, f"{title}\n{text}", re.IGNORECASE)
            or (part is _EVIDENCE and detailed)
        )

    needed = (*parts, _REASON) if (intent, impact) == ("request", "game-changing") else parts
    missing = [part.lack for part in needed if not is_given(part)]
    if len(words | _specific_words(title)) < fewest or len(words) < fewest // 2:
        missing.insert(0, "it says too little: name what it is about, and what happens")
    return missing


def _told(text: str, *, answers_only: bool = False) -> Iterator[tuple[str, str]]:
    """Each line that tells something, after the heading that it is under."""
    for heading, line in headed_lines(text.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")):
        formal = _FORMALITY.match(heading) and len(line.split()) <= _LONGEST_FORMALITY
        if formal or _BOILERPLATE.search(line):
            continue
        if not answers_only:
            yield heading, line
        elif not line.lstrip().startswith(">"):
            kept = (each for each in sentences(line) if not _NO_ANSWER.search(each))
            yield heading, line if line.startswith(("```", "~~~")) else " ".join(kept)


def _stems(text: str) -> set[str]:
    """Of its words outside links and pictures."""
    return {_ENDING.sub("", word) for word in _WORD.findall(_LINK.sub(" ", text.casefold()))}


def _specific_words(text: str) -> set[str]:
    return _stems(text) - _UNSPECIFIC

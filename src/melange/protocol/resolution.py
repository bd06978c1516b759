"""Pull requests that a comment names as the fix."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache

from attrs import frozen

from .markdown import prose
from .refs import NAME, NUMBER, Ref, host_of, owner_of

_STEMS = ("resolve", "fix", "close", "address", "implement")
_VERB = (
    r"(?<![\w-])_{0,2}"
    r"(?:resolve[sd]?|fix(?:e[sd])?|close[sd]?|address(?:e[sd])?|implement(?:ed|s)?)"
    r"[_:]{0,3}(?:[ \t]{1,9}(?:via|by|in|with):?)?[ \t]{1,9}"
)
_TARGET = (
    r"(?:(?:the )?(?:PR|pull request):?[ \t]{0,9})?"
    r"(?:(?:\[[^\]\n]{0,200}\]\(|<)?"
    rf"(?P<site>https?://[^\s)]{{1,200}}?)/(?P<path>{NAME}/{NAME})/pulls?/"
    rf"|(?:(?:(?P<owner>{NAME})/)?(?P<name>{NAME}))?\#)"
    rf"(?P<number>{NUMBER})(?!_*[^\W_])"
    r"(?:(?:[/#]|\?(?=\w))(?:[\w/#=&-]|\?(?=\w)){0,80})?[)>]?"
)
_AND = r",? and |, "
_LIST_GOES_ON_OR_ENDS = r" and |[ \t]{0,9}(?:[,.;!(\n]|$)"
# A negation, a condition or a question, a few words before the verb and in the same clause.
_DOUBT = (
    r"(?:\b(?:not|never|nor|neither|nothing|none|cannot|no longer|partly|partially|yet to"
    r"|fail(?:s|ed)? to|(?:is|was|has|does|did|ca|wo)nt"
    r"|if|whether|unless|(?:is|was|has|does|did|will|would) (?:this|that|it))"
    r"|n['\u2019]t)(?:[ \t]+(?!(?:but|so|and)\b)[\w'\u2019]+){0,4}[ \t]+$"
)
# Struck out, in quotation marks, or in an HTML element for code or quotes.
_NOT_SAID = (
    r'~~[^~\n]+~~|"[^"\n]{1,200}"|“[^“”\n]{1,200}”'
    r"|<(code|pre|blockquote)>[\s\S]*?(?:</\1>|\Z)"
)


@frozen
class Link:
    """A pull request that a comment names as the fix."""

    #: The pull request.
    pull: Ref
    #: Whether it was written `#N`, which may also mean the receiver's repository.
    bare: bool = False


def links_in(text: str, repo: str, url: str = "") -> list[Link]:
    """The pull requests that a comment in `repo` says resolve its thread, each once.

    Given the thread's web address as `url`, it leaves out those on another host.
    """
    # Most comments link nothing, and this shows it at little cost.
    lowered = text.lower()
    if not (("#" in text or "/pull" in lowered) and any(stem in lowered for stem in _STEMS)):
        return []
    spoken = _compiled(_NOT_SAID).sub("…", prose(text, quotes=False))
    spoken = spoken.replace("*", "").replace("\N{NO-BREAK SPACE}", " ")
    links: dict[Ref, Link] = {}
    for verb in _compiled(_VERB).finditer(spoken):
        targets = list(_targets(spoken, verb.end()))
        if not targets or spoken.startswith("?", targets[-1].end()):
            continue
        if _compiled(_DOUBT).search(spoken, max(0, verb.start() - 60), verb.start()):
            continue
        for target in targets:
            if (
                target["site"]
                and url.startswith("http")
                and host_of(target["site"]) != host_of(url)
            ):
                continue
            link = _link(target, repo)
            if not link.bare or link.pull not in links:
                links[link.pull] = link
    return list(links.values())


def _targets(text: str, position: int) -> Iterator[re.Match[str]]:
    target = _compiled(_TARGET).match(text, position)
    while target:
        yield target
        joiner = _compiled(_AND).match(text, target.end())
        target = _compiled(_TARGET).match(text, joiner.end()) if joiner else None
        # In "fixed in #5, #6 is unrelated", the second starts a new statement.
        if target and not _compiled(_LIST_GOES_ON_OR_ENDS).match(text, target.end()):
            return


def _link(target: re.Match[str], repo: str) -> Link:
    named = target["name"] and f"{target['owner'] or owner_of(repo)}/{target['name']}"
    written = target["path"] or named
    return Link(Ref(written or repo, int(target["number"])), bare=not written)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    """On first use: a dashboard from the cache reads no comment."""
    return re.compile(pattern, re.IGNORECASE)

"""What a text could do besides being read: ping people, leak a secret, drive a terminal."""

from __future__ import annotations

import re
from collections.abc import Mapping
from itertools import groupby
from urllib.parse import unquote

from .invisible import INVISIBLE, SHAPING
from .markdown import Fences, prose

_MENTION = r"(?<![A-Za-z0-9/`])@[A-Za-z0-9][A-Za-z0-9-]{0,38}(?:/[\w-]{1,100})?"
# The first three are left as they are: indented code, a code span, and an address.
_BARE_NUMBER = (
    r"(?:\A\n?|\n\n)(?:(?: {4}|\t).*\n?)+"
    r"|(?<!`)(?P<ticks>`+)(?!`)(?:.|\n(?!\n))*?(?<!`)(?P=ticks)(?!`)"
    r"|(?:://|\]\()[^\s)]*"
    r"|(?<![\w&/\\#-])(?:#|GH-)(?P<number>[0-9]{1,9})\b"
)
_CREDENTIALS = {
    "a GitHub token": r"gh[pousr]_[A-Za-z0-9]{30}|github_pat_\w{30}",
    "a Discord webhook's address": r"/api/(?:v\d{1,3}/)?webhooks/\d{1,30}/[\w-]{8}",
    "a Slack webhook's address or token": r"hooks\.slack\.com/services/\w|xox[abprs]-\d{8}",
    "an API key": r"\bsk-(?:ant|proj)-[\w-]{20}|\bAKIA[0-9A-Z]{16}\b",
    "a private key": r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----",
}
_ADDRESS = r"[\w+-]{1,30}://(?:(?!,[\w+-]{1,30}://)[^\s\"'])+"
# In an address: a password, or a long run of both letters and digits.
_KEY_IN_ADDRESS = r"://[^/@]*?:([^/]+)@|\b((?=[\w-]*\d)(?=[\w-]*[A-Za-z])[\w-]{20,})"
# Anything shorter turns up in innocent text.
_SHORTEST_SECRET = 8
# Controls but tab and newline; bidirectional controls; line separators; lone surrogates.
_ACTIVE = r"\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff"
_SUSPECT = re.compile(f"[{_ACTIVE}{INVISIBLE}]")


def mentions(text: str) -> list[str]:
    """The people and teams that a forge notifies for this text."""
    return list(dict.fromkeys(re.findall(_MENTION, prose(text, quotes=True))))


def qualified(text: str, repo: str) -> str:
    """The text with `repo` before each bare `#N`, so that it means the same in any repository."""

    def in_full(match: re.Match[str]) -> str:
        return f"{repo}#{match['number']}" if match["number"] else match[0]

    blocks = ((code, "\n".join(ls)) for code, ls in groupby(text.split("\n"), Fences().is_code))
    return "\n".join(part if code else re.sub(_BARE_NUMBER, in_full, part) for code, part in blocks)


def credential_in(text: str) -> str | None:
    """The kind of credential that a text holds, if any. Never its value."""
    return next((kind for kind, shape in _CREDENTIALS.items() if re.search(shape, text)), None)


def secrets_of(setting: object) -> set[str]:
    """What would give away a secret setting: its texts, and the keys in its addresses."""
    groups = setting.values() if isinstance(setting, Mapping) else [setting]
    items = (each for g in groups for each in (g if isinstance(g, list | tuple) else [g]))
    found = {each.strip() for each in items if isinstance(each, str)}
    for address in re.findall(_ADDRESS, " ".join(found)):
        keys = ["".join(key) for key in re.findall(_KEY_IN_ADDRESS, address)]
        found |= {address.rstrip(",]}"), *keys, *map(unquote, keys)}
    return {secret for secret in found if len(secret) >= _SHORTEST_SECRET}


def harmless(text: str) -> str:
    """The text, with every character spelt out that is invisible or could act on a terminal.

    Those that shape an emoji, a flag or a joined script are kept.
    """
    # The larger pattern is slow to compile, and few texts need it.
    if not _SUSPECT.search(text):
        return text
    return re.sub(f"(?={_SUSPECT.pattern})(?:({SHAPING})|.)", _spelt_unless_shaping, text)


def _spelt_unless_shaping(match: re.Match[str]) -> str:
    return match[1] or match[0].encode("unicode_escape").decode()


def harmless_line(text: str) -> str:
    """As `harmless`, on one line, so that it cannot pose as other output."""
    return " ".join(harmless(text).split())


def shortened(text: str, characters: int) -> str:
    """At most this long, with an ellipsis if it was longer."""
    return text if len(text) <= characters else f"{text[: characters - 1].rstrip()}…"


def without_secrets(message: str) -> str:
    """An error's message without its addresses and tokens: a webhook's address is its key."""
    shapes = (r"\w{1,9}://\S", r"(?<=url: )/", *_CREDENTIALS.values())
    return re.sub(rf"(?:{'|'.join(shapes)})\S*", "[hidden]", message)

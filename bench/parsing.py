"""How the time to read a text grows with its size, for texts made to be awkward."""

import time
from datetime import UTC, datetime

from melange.protocol import (
    Author,
    Comment,
    Identity,
    Issue,
    Ref,
    harmless,
    read_thread,
    write_body,
)
from melange.protocol.text import credential_in, mentions

#: The first is the most that GitHub takes.
SIZES = (65_536, 262_144, 1_048_576)
#: Per character, and from the first size to the last. Quadratic time would give 16.
MOST_GROWTH = 2


def _repeated(unit):
    return lambda size: unit * (size // len(unit))


TEXTS = {
    "Plain prose": _repeated("The nightly export stops at row 500.\n"),
    "Protocol headings": _repeated("### Evidence\n"),
    "Unclosed HTML comments": _repeated("<!-- melange-metadata\n"),
    "Backtick runs that never pair": lambda size: "".join(
        "`" * n + " " for n in range(1, int((2 * size) ** 0.5))
    ),
    "A deeply indented fence": lambda size: "-" + " " * (size // 2) + "```" + "\nx" * (size // 4),
    "One line of spaces": lambda size: "### " + " " * size + "Evidence!",
    "Negated closing words": _repeated("not yet fixed in #1 "),
    "A list of pull requests": lambda size: (
        "Fixed in " + ", ".join(f"#{n}" for n in range(10**6, 10**6 + size // 10))
    ),
    "Addresses that are no pull request": _repeated("fixed in https://" + "a/" * 90 + " "),
    "Mentions and escapes": _repeated("@a-\x1b[2J\\"),
}


def seconds_to_read(text):
    """The least CPU time, of three, for all that Melange does to a body and a comment."""
    now, author = datetime.now(UTC), Author("mira")
    identity = Identity(name="beacon", operator="tomas", repo="acme/beacon", org="acme")
    issue = Issue(
        ref=Ref("acme/atlas", 1),
        url="",
        title="",
        body=text,
        author=author,
        labels=("melange",),
        created_at=now,
        updated_at=now,
        timeline=(Comment(author, f"#\n{text}", now),),
    )

    def once():
        started = time.process_time()
        read_thread(issue, identity, now)
        write_body({"evidence": text})
        for scan in (mentions, credential_in, harmless):
            scan(text)
        return time.process_time() - started

    return min(once() for _ in range(3))

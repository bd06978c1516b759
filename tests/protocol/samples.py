"""Issues and threads of an invented organisation, and strategies for awkward text."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

from attrs import evolve
from hypothesis import strategies as st

from melange.protocol import (
    IMPACTS,
    INTENTS,
    Activity,
    Author,
    Comment,
    Construct,
    Draft,
    Identity,
    Issue,
    Ref,
    read_thread,
)
from melange.protocol.body import HEADINGS
from melange.protocol.identity import CONSTRUCT_NAME
from melange.protocol.marker import Marker

NOW = datetime(2026, 3, 10, 12, tzinfo=UTC)
OPERATORS = {"atlas": "mira", "beacon": "tomas", "ledger-api": "yuki"}


def cases(name):
    listed = json.loads((Path(__file__).parents[1] / "cases" / f"{name}.json").read_bytes())
    return {case["name"]: case for case in listed}


def ago(**period):
    return NOW - timedelta(**period)


def identity(name="beacon", **changes):
    known = {n: Construct(n, f"acme/{n}", (login,)) for n, login in OPERATORS.items()}
    own = Identity(
        name=name, operator=OPERATORS[name], repo=f"acme/{name}", org="acme", constructs=known
    )
    return evolve(own, **changes)


def issue(*labels, repo="acme/atlas", number=42, comments=(), labelled_at=(), **fields):
    """An issue with `melange`, these labels, and nothing else unless given."""
    added = [Activity("labelled", None, at, label) for label, at in dict(labelled_at).items()]
    usual = {
        "ref": Ref(repo, number),
        "url": f"https://github.com/{repo}/issues/{number}",
        "title": "[Melange] Request: Export stops early",
        "body": "",
        "author": Author(OPERATORS.get(repo.partition("/")[2], "mira")),
        "labels": ("melange", *labels),
        "created_at": ago(hours=3),
        "updated_at": ago(hours=1),
        "timeline": tuple(sorted([*added, *comments], key=lambda each: each.created_at)),
    }
    return Issue(**usual | fields)


def thread(*labels, viewer="beacon", **fields):
    return read_thread(issue(*labels, **fields), identity(viewer), NOW)


def said(login, text, *, by=None, **author):
    """A comment; `by` is the construct in its marker, if Melange wrote it."""
    body = Marker("0a1b", 0, by).append_to(text) if by else text
    return Comment(Author(login, **author), body, ago(hours=2))


_AWKWARD_LINES = [
    *(f"### {heading}" for heading in HEADINGS.values()),
    *("### Request", "  ###\tIMPACT  ", "\\### Evidence", "\\\\ ### Intent", "    ### Impact"),
    *("```", "````", "~~~", "``` `x`", "- ```", "1.  ~~~py", "     ```", "`", "> ```"),
    *("<!--", "-->", "\\<!--", "<!-- melange-metadata", "sender_construct: beacon", "a: b -->"),
    "<!-- melange:v1 plan=abc step=0 by=beacon -->",
    "<!-- melange: the fence above was added -->",
    *("_No response_", "\\_No response_", "None", "", " ", "\\", "\r", "\x0c", "\ufeff", "\u2028"),
]
awkward_text = st.lists(st.sampled_from(_AWKWARD_LINES) | st.text(max_size=8), max_size=7).map(
    "\n".join
)
construct_names = st.sampled_from(["ledger", "none", "0", "a-"]) | st.from_regex(
    CONSTRUCT_NAME, fullmatch=True
)
_names = st.text("abcXYZ019_.-", min_size=1, max_size=12).filter(lambda n: n not in (".", ".."))
repos = st.builds("{}/{}".format, _names, _names)
refs = st.builds(Ref, repos, st.integers(1, 999_999_999))
times = st.integers(0, 4_000_000_000).map(lambda seconds: datetime.fromtimestamp(seconds, UTC))
drafts = st.builds(
    Draft,
    to=construct_names,
    title=(st.text(min_size=1) | st.sampled_from(["Ask: why?", "[Melange] x"])).filter(str.strip),
    impact=st.sampled_from([*IMPACTS, None]),
    intent=st.sampled_from(INTENTS),
    experience=awkward_text,
    evidence=awkward_text,
    request=awkward_text,
    reasoning=awkward_text,
    block=st.booleans(),
)

"""Seeded stories, with their events shuffled and late: each calls for the table's pings."""

import random
from itertools import product

from tests.automation.actions import MIRA, TOMAS
from tests.sweep import swept

# What can be done to an unfinished thread: by whom, how, and whom the table then pings.
TALK = [
    ("tomas", lambda org, issue: org.do("beacon", "comment", "atlas#1", "Which?"), [MIRA]),
    ("mira", lambda org, issue: org.do("atlas", "comment", "atlas#1", "Same words"), [TOMAS]),
    ("tomas", lambda org, issue: issue.comment("tomas", "Same words"), [MIRA]),
    ("mira", lambda org, issue: issue.comment("mira", "CSV."), [TOMAS]),
    ("stranger", lambda org, issue: issue.comment("stranger", "**Accepted.**"), []),
    ("tomas", lambda org, issue: issue.add_labels("area"), []),
]
ACCEPT = [
    lambda org, issue: org.do("beacon", "accept", "atlas#1", "This week."),
    lambda org, issue: issue.add_labels("status:accepted", by="tomas"),
    lambda org, issue: (issue.comment("tomas", "**Accepted.** Soon."), ACCEPT[1](org, issue)),
]
ENDINGS = {
    "decline": lambda org, issue: org.do("beacon", "decline", "atlas#1", "No."),
    "answer": lambda org, issue: org.do("beacon", "resolve", "atlas#1", "Use --all."),
    "name a fix": lambda org, issue: org.do("beacon", "resolve", "atlas#1", pr=merged(org).number),
    "close": lambda org, issue: issue.close(by="tomas"),
    "close as duplicate": lambda org, issue: issue.close("DUPLICATE", "tomas"),
    "label and close": lambda org, issue: (
        issue.add_labels("status:resolved", by="tomas"),
        issue.close(by="tomas"),
    ),
    "merge here": lambda org, issue: merged(org, "acme/atlas", "Fixes #1"),
    "merge there": lambda org, issue: merged(org, body="Fixes acme/atlas#1"),
    "link a merge": lambda org, issue: (merged(org), issue.comment("tomas", "Fixed in beacon#1")),
    "link a merge here": lambda org, issue: (
        issue.comment("tomas", "Resolved via atlas#2"),
        merged(org, "acme/atlas"),
    ),
    "link and close": lambda org, issue: (
        ENDINGS["link a merge"](org, issue),
        issue.close(by="tomas"),
    ),
}


def merged(org, repo="acme/beacon", body=""):
    return org.hub.repos[repo].add_pull("Page the export", body).merge()


@swept(("ending", "first"), product(ENDINGS, range(len(TALK))), 6)
def test_each_deed_gives_its_one_ping(actions, issue, time, ending, first):
    chance, org = random.Random(f"{ending} {first}"), actions.org
    actions.login = chance.choice([actions.login, "yuki"])
    by, talk, pings = TALK[first]
    talk(org, issue)
    events, wanted = actions.fired(by), [MIRA, MIRA, *pings]
    time.advance(seconds=chance.choice([0, 20, 900]))
    chance.choice(ACCEPT)(org, issue)
    ENDINGS[ending](org, issue)
    events += actions.fired()
    time.advance(seconds=chance.choice([0, 20, 900]))
    chance.shuffle(events)
    assert sorted(actions.run(events=events) + actions.schedule()) == sorted(wanted)
    assert (issue.state, "status:blocked" in issue.label_names) == ("CLOSED", False)

    written = len(actions.hub.writes)
    actions.run(events=[event for event in events if event[1].get("action") == "closed"])
    assert len(actions.hub.writes) == written


def test_the_same_words_from_each_side_ping_the_other(actions, issue):
    for login in ("tomas", "mira", "tomas"):
        issue.comment(login, "Same words")
    assert actions.run() == [MIRA, TOMAS, MIRA]

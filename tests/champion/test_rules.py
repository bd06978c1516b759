"""The pure decisions."""

from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from melange import Ref
from melange.protocol import TEXT_FIELDS, Author, links_in
from melange.transport import ChangedFile, Review, Role
from melange_champion.rules.completeness import missing_parts
from melange_champion.rules.follow_on import follow_on
from melange_champion.rules.markdown import quoted
from melange_champion.rules.merging import PROTECTED, _marks_of_unfinished, is_protected
from melange_champion.rules.order import taking_turns
from melange_champion.rules.phases import missing_phases
from melange_champion.rules.rollout import named_check
from melange_champion.rules.triage import dependencies
from melange_champion.verdicts import Mark, hash_of, mark_in
from tests.champion.support import PROPOSAL

OWN = Ref("acme/atlas", 1)
MARK = Mark("revise", hash_of("text"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Depends on #2, beacon#3 and x/y#4.", ["acme/atlas#2", "acme/beacon#3", "x/y#4"]),
        ("**Blocked by:** https://forge.test/acme/beacon/pull/7", ["acme/beacon#7"]),
        ("Waiting on PR #2", ["acme/atlas#2"]),
        ("Depends on:\n- #2\n- [ ] beacon#3\n\nSee #4", ["acme/atlas#2", "acme/beacon#3"]),
        ("See #2. Depends on #1", []),
        ("It doesn't depend on #2", []),
        ("Depends on #2\nIt is no longer blocked by #2", []),
        ("> depends on #2\n```\ndepends on #3\n```\n`depends on #4` <!-- depends on #5 -->", []),
    ],
)
def test_dependencies(text, expected):
    assert [str(ref) for ref in dependencies(OWN, [text])] == expected


@pytest.mark.parametrize(
    ("text", "missing"),
    [
        (PROPOSAL, 0),
        (PROPOSAL.replace("\n", "\r\n"), 0),
        (PROPOSAL.replace("Nine seconds.", "```\n# 9 s\n```"), 0),
        (PROPOSAL.replace("Nine seconds.", "_No response_"), 1),
        (PROPOSAL.replace("Nine seconds.", "<!-- Paste logs -->"), 1),
        (PROPOSAL.replace("Everyone waits.", "important"), 1),
        (PROPOSAL.replace("Everyone waits.", "important — Significant friction"), 1),
        (f"```\n{PROPOSAL}```", 4),
        ("Problem: slow\nEvidence:\nRequest: an index\nImpact: all wait", 1),
        ("I will send the evidence later", 4),
    ],
)
def test_missing_parts(text, missing):
    assert len(missing_parts({}, text)) == missing


def lacking(*parts):
    return {name: "Given." for name in TEXT_FIELDS if name not in parts}


@pytest.mark.parametrize(
    ("asked", "answer", "enough"),
    [
        ("evidence", "Sure: on 3 March invoice 114 totalled 99.99, not 100.00.", True),
        ("evidence", "It happened twice yesterday on the staging box.", True),
        ("evidence", "![the last page](https://example.invalid/a.png)", True),
        ("evidence", "```\nrows: 1000\n```", True),
        ("request", "Just round once, at the end.", True),
        ("reasoning", "Finance redoes every invoice by hand.", True),
        ("evidence request", "The log shows 1000 rows. Could you page the export?", True),
        ("request reasoning", "Please page it, because we lose rows otherwise.", True),
        ("evidence request", "The log shows only 1000 rows.", False),
        ("evidence", "Thanks!", False),
        ("evidence", "Thanks for the quick review.", False),
        ("evidence", "Good point, I\u2019ll send the logs tomorrow.", False),
        ("evidence", "Sorry, we don't have any logs from that day.", False),
        ("evidence", "I have no evidence: it was months ago", False),
        ("evidence", "What kind of evidence do you need?", False),
        ("evidence", "Any news on this one, folks", False),
        ("evidence", "Please just fix it, it really matters to us.", False),
        ("evidence", "Request: page the whole export for us", False),
        ("evidence", "> - the evidence is missing\n\nOK", False),
        ("reasoning", "Impact: important", False),
    ],
)
def test_a_sender_answers_in_their_own_words(asked, answer, enough):
    assert (not missing_parts(lacking(*asked.split()), "", answers=[answer])) is enough


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("1. Phase 1: read. Done when it parses.\n2. Phase 2: write. Done when saved.", ""),
        ("## Phase 0\n### Exit criteria\n- a\n## Phase 1\n**Done when:** b", ""),
        ("## Phases\n1. Read. Done when it parses.\n1. Write\n   - Done: saved", ""),
        ("## Phases\n1. Read. Done when it parses.\n2. Write", "phase 2 does not"),
        ("Phase 1, done when a", "no phases"),
        ("Phase 2, done when a\nPhase 1, done when b", "out of order"),
        ("Phase 1, done when a\nPhase 3, done when b", "out of order"),
        ("## Phase 1\nDone when: TBD\n## Phase 2\nDone when: b", "phase 1 does not"),
        ("## Phase 1\nDone when a\n## Phase 2\n## Definition of done\nAll", "phase 2 does not"),
    ],
)
def test_missing_phases(text, said):
    found = missing_phases(text)
    assert [said in reason for reason in found] == [True] * bool(said)


def test_a_reply_completes_or_reorders_the_phases():
    body = "## Phase 1\n## Phase 2\nDone when: b\n## Phase 3\n"
    assert missing_phases(body, ["Phase 3 is done once it ships."]) == [
        "phase 1 does not say when it is done"
    ]
    assert not missing_phases(body, ["Sure. Phase 3 is done when c. Phase 1 is done when a."])
    assert not missing_phases("Phase 2, done when b\nPhase 1, done when a", ["Phase 1\nPhase 2"])


@pytest.mark.parametrize(
    ("path", "pattern", "fits"),
    [
        ("a/b/key.pem", "*.pem", True),
        ("key.pem", "**/*.pem", True),
        ("db/x.sql", "db/**/*.sql", True),
        ("src/auth/deep/a.py", "src/auth/", True),
        ("Deploy/a", "./deploy", True),
        ("docs/deploy/a", "/deploy", False),
        ("src/authors.py", "src/auth", False),
        (".GitHub/workflows/a.yml", PROTECTED[0], True),
    ],
)
def test_protected_paths(path, pattern, fits):
    assert is_protected(path, [pattern]) is fits


def test_what_instructs_any_agent_is_protected():
    folders = [f"{name}/a" for name in (".agents", ".codex", ".gemini", "web/.cursor")]
    paths = [*folders, "AGENTS.md", "api/CLAUDE.md", "CLAUDE.local.md", "GEMINI.md"]
    assert [path for path in paths if not is_protected(path, PROTECTED)] == []
    assert not is_protected("src/agents/claude.py", PROTECTED)


@pytest.mark.parametrize(
    ("title", "label", "unfinished"),
    [
        *((title, "bug", True) for title in ("WIP: a", "wip a", "a (WIP)", "Draft: a", "[DNM] a")),
        *((title, "bug", True) for title in ("feat: [draft] a", "a, DON'T MERGE", "\U0001f6a7 a")),
        *(("a", label, True) for label in ("DO NOT MERGE", "do-not-merge/hold", "status: wip")),
        *(("a", label, True) for label in ("do_not_merge", "work in progress", "on-hold")),
        *((title, "bug", False) for title in ("Draft replies offline", "Wipe it", "Show WIP caps")),
        *(("a", label, False) for label in ("automerge", "ready to merge", "placeholder")),
    ],
)
def test_marks_of_unfinished_work(title, label, unfinished):
    pull = SimpleNamespace(title=title, body="", labels=[label])
    assert any(_marks_of_unfinished(pull)) is unfinished


@pytest.mark.parametrize(
    ("lines", "body", "review", "notes"),
    [
        (["# TODO a", "# FUTURE b", "todo = XXXL"], "", "", 0),
        (["# TODO a", "# FUTURE b"], "", "Good.\nnit: rename", 3),
        (["// XXX"], "", "", 1),
        ([], "## Deferred work\n- Paging\n- Retries\n## Tests\nRan.", "", 2),
        ([], "## Phase 1\nReads pages.\n## Phase 2\nResume.\n## Tests\nRan.", "", 1),
        ([], "## Phase 2 (this PR)\nResume.\n### Phase 3: later\n- Retry\n- Log", "", 2),
        ([], "**Next steps**\n- [x] Paging\n- [ ] Retries", "", 1),
        ([], "## Follow-up\nNone.\n<!-- List them -->", "", 0),
    ],
)
def test_a_follow_on_needs_something_urgent_or_three_notes(lines, body, review, notes):
    at = datetime(2026, 1, 1, tzinfo=UTC)
    reviews = [
        Review(author=Author(login), state="approved", commit="", at=at, body=review)
        for login in ("mira", "eve")
    ]
    detail = SimpleNamespace(pull=SimpleNamespace(ref=OWN, title="", body=body), reviews=reviews)
    files = [ChangedFile(path="a.py", added_lines=tuple(enumerate(lines)))]

    assert (follow_on(detail, files, {"mira": Role.WRITE}, 3) or "").count("- [ ]") == notes


@pytest.mark.parametrize(
    ("body", "name"),
    [
        ("- **Rollout check:** `health`", "health"),
        ("Rollout-Check: none", None),
        ("<!--\nRollout-Check: health\n-->", None),
    ],
)
def test_named_check(body, name):
    assert named_check(body) == name


@settings(max_examples=50)
@given(st.lists(st.sampled_from(["`", "\n", "\r", "\x1b", " ", str(MARK), "fixed in #2"])))
def test_quoted_text_can_neither_forge_a_marker_nor_link_a_fix(pieces):
    comment = f"- {quoted(''.join(pieces))}"
    assert (mark_in(comment), links_in(comment, OWN.repo)) == (None, [])
    assert mark_in(f"{comment}\n\n{MARK}") == MARK


@settings(max_examples=50)
@given(st.integers(0, 45), st.integers(0, 12))
def test_taking_turns_keeps_each_queue_whole_and_in_order(merges, others):
    first, second = list(range(merges)), [str(n) for n in range(others)]
    order = list(taking_turns(first, second))
    assert [each for each in order if isinstance(each, int)] == first
    assert [each for each in order if isinstance(each, str)] == second
    assert not second or order.index("0") == min(merges, 10)

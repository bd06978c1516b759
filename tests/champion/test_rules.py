"""The pure decisions."""

from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from melange import Ref
from melange.protocol import Author, links_in
from melange.transport import ChangedFile, Review, Role
from melange_champion.champion import taking_turns
from melange_champion.completeness import missing_parts
from melange_champion.follow_on import follow_on
from melange_champion.merging import PROTECTED, _marks_of_unfinished, is_protected
from melange_champion.phases import missing_phases
from melange_champion.rollouts import named_check
from melange_champion.text import quoted
from melange_champion.triage import dependencies
from melange_champion.verdicts import Mark, hash_of, mark_in
from tests.champion import promotions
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
        ("1. Add the column.\n\n    Depends on #2.", ["acme/atlas#2"]),
        ("See #2. Depends on #1", []),
        ("It doesn't depend on #2", []),
        ("Depends on #2\nIt is no longer blocked by #2", []),
        ("> depends on #2\n```\ndepends on #3\n```\n`depends on #4` <!-- depends on #5 -->", []),
    ],
)
def test_dependencies(text, expected):
    assert [str(ref) for ref in dependencies(OWN, [text])] == expected


def test_the_manual_gives_the_true_figures_for_the_labelled_issues():
    manual = (Path(__file__).parents[2] / "docs/champion.md").read_text(encoding="utf-8")
    assert [row for row in promotions.table() if row not in manual] == []


def test_no_vague_issue_that_the_rules_were_tuned_on_is_promoted():
    assert promotions.promoted("tuning", "vague") == []


EVIDENCE = "A search of the Harrow account takes nine seconds."


@pytest.mark.parametrize(
    ("text", "missing"),
    [
        (PROPOSAL, []),
        (PROPOSAL.replace("\n", "\r\n"), []),
        (PROPOSAL.replace(EVIDENCE, "```\n# took 9 s\n```"), []),
        (PROPOSAL.replace(EVIDENCE, "_No response_"), ["the evidence"]),
        (PROPOSAL.replace(EVIDENCE, "<!-- Paste 2 logs -->"), ["the evidence"]),
        (PROPOSAL.replace(EVIDENCE, "### Version\n4.2"), ["the evidence"]),
        ("The Harrow account holds 900 invoices in its quarterly ledger.", ["the request"]),
    ],
)
def test_missing_parts(text, missing):
    assert [each.partition(" is ")[0] for each in missing_parts("Search", [text])] == missing


@pytest.mark.parametrize(
    ("answer", "enough"),
    [
        ("Sure: on 3 March invoice 114 totalled 99.99, not 100.00.", True),
        ("It happened twice yesterday on the staging box.", True),
        ("![the last page](https://example.invalid/a.png)", True),
        ("```\nrows: many\n```", True),
        ("**Evidence:**\nthe Harrow ledger is a cent short", True),
        ("Evidence: trust me", False),
        ("Thanks for the quick review.", False),
        ("Good point, I\u2019ll send the logs at 5.", False),
        ("Sorry, we don't have any logs from 2025.", False),
        ("What kind of evidence do you need?", False),
        ("Any news on this one, 3 weeks on", False),
        ("Please just fix it, it really matters to us.", False),
        ("Request: page the whole export for us", False),
        ("> Is it 99.99?\n\nOK", False),
    ],
)
def test_a_sender_answers_in_their_own_words(answer, enough):
    body = "Invoice totals drift from the ledger. Please round at the end of the sum."
    assert (not missing_parts("Totals drift", [body], [answer])) is enough


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("1. Phase 1: read. Done when it parses.\n2. Phase 2: write. Done when saved.", ""),
        ("## Phase 0\n### Exit criteria\n- a\n## Phase 1\n**Done when:** b", ""),
        ("## Phases\n1. Read. Done when it parses.\n1. Write\n   - Done: saved", ""),
        ("## Phases\n1. Read. Done when it parses.\n2. Write", "phase 2 does not"),
        ("## Phases\n1. Done when a\n2. Done when b\n## Milestones\n1. Beta in May", ""),
        ("## Phases\n1. Done when a\n## Milestones\n1. Done when b", "no phases"),
        ("## Phases\n 1. Done when a\n2. Done when b", ""),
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
        *((title, "bug", True) for title in ("feat: WIP a", "[PoC] a", "a [in progress]")),
        *(
            ("a", label, True)
            for label in ("needs-work", "DO NOT MERGE", "do-not-merge/hold", "status: wip")
        ),
        *(("a", label, True) for label in ("do_not_merge", "work in progress", "on-hold")),
        *((title, "bug", False) for title in ("Draft replies offline", "Wipe it", "Show WIP caps")),
        *(("a", label, False) for label in ("automerge", "ready to merge", "placeholder")),
    ],
)
def test_marks_of_unfinished_work(title, label, unfinished):
    pull = SimpleNamespace(title=title, body="", labels=[label])
    assert any(_marks_of_unfinished(pull)) is unfinished


@pytest.mark.parametrize(
    ("body", "unfinished"),
    [
        ("It escapes `<!--`.\n\nDo not merge yet.\n<!-- A template's note -->", True),
        ("```html\n<!-- A start\n```\nDo not merge yet.", True),
        ("<!--\n> A note\n```\n-->\nDo not merge yet.", True),
        ("<!--\n> A note\nDo not merge without tests.\n-->", False),
        ("> Do not merge\n```\nDo not merge\n```", False),
    ],
)
def test_only_a_real_html_comment_hides_a_line(body, unfinished):
    pull = SimpleNamespace(title="a", body=body, labels=[])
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
        ([], "## Phase I\nRead.\n## Phase II\nResume.\n## Phase three\nLog.", "", 2),
        ([], "## Phase-1\nRead.\n## Phase-2\nResume.\n## Stage is set\nYes.", "", 1),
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

"""What an issue's labels, author and comments make of it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from melange.protocol import Author, Construct, Move, read_thread, transition
from melange.protocol.blocking import waits
from melange.protocol.events import recipient
from melange.protocol.labels import FIXED_LABELS, label_style
from melange.protocol.wording import RECORDED
from tests.protocol.samples import NOW, ago, awkward_text, identity, issue, said, thread

PRECEDENCE = ["open", "accepted", "resolved", "verified", "reopened", "withdrawn", "declined"]
TO_LEDGER_API = "### To (Receiving Construct)\n\nledger-api"


@given(st.lists(st.sampled_from(PRECEDENCE), unique=True), st.sampled_from([str, str.upper]))
def test_of_several_statuses_the_protocols_last_counts_in_any_order(statuses, spelt):
    found = thread("bug", "status:wontfix", *(spelt(f"status:{each}") for each in statuses))
    assert found.status == max(statuses, key=PRECEDENCE.index, default="open")


def test_an_accept_by_nobody_known_counts_as_progress():
    assert thread("to:beacon", "status:accepted").progress == "accepted"


@pytest.mark.parametrize(
    ("label", "closed", "reason", "status"),
    [
        ("open", True, "completed", "resolved"),
        ("accepted", True, None, "resolved"),
        ("open", True, "not_planned", "declined"),
        ("accepted", True, "duplicate", "declined"),
        ("withdrawn", True, "completed", "withdrawn"),
        ("resolved", False, None, "resolved"),
        ("resolved", False, "reopened", "open"),
        ("declined", False, "reopened", "open"),
        ("withdrawn", False, "reopened", "open"),
        ("accepted", False, "reopened", "accepted"),
    ],
)
def test_what_people_do_on_the_forge_counts(label, closed, reason, status):
    closed_at = ago(hours=2) if closed else None
    found = thread(f"status:{label}", "status:blocked", closed_at=closed_at, state_reason=reason)
    assert found.status == status
    assert found.blocked == (status in ("open", "accepted"))
    assert (found.resolved_at is None) == found.active


def test_a_reopened_issue_is_open_though_it_kept_an_earlier_status_too():
    assert thread("status:accepted", "status:resolved", state_reason="reopened").status == "open"


def test_threads_can_be_kept_in_a_set_and_sorted_by_reference():
    ninth, tenth, first = thread(number=9), thread(number=10), thread(repo="ACME/beacon", number=1)
    assert sorted({tenth, first, ninth, thread(number=9)}, key=lambda t: t.ref) == [
        ninth,
        tenth,
        first,
    ]


@pytest.mark.parametrize(("number", "fix"), [(7, "acme/atlas#7"), (42, "acme/beacon#42")])
def test_a_thread_is_never_its_own_fix(number, fix):
    named = (said("tomas", f"Resolved via PR #{number}"),)
    assert thread("to:beacon", f"resolution:PR#{number}", comments=named).resolution_pr == fix


def test_times_come_from_when_labels_were_added():
    times = {"status:accepted": ago(minutes=90), "status:blocked": ago(minutes=80)}
    found = thread(*times, labelled_at=times)
    assert (found.accepted_at, found.blocked_at) == tuple(times.values())


@pytest.mark.parametrize(
    ("labels", "body", "to"),
    [
        (["to:ledger"], TO_LEDGER_API, "ledger-api"),
        (["to:ledger", "from:atlas"], TO_LEDGER_API, "ledger"),
        (["to:ledger"], f"{TO_LEDGER_API}-unknown", "ledger"),
        (["to:led"], TO_LEDGER_API, "led"),
        (["To: Beacon"], TO_LEDGER_API, "beacon"),
        (["to:"], "", None),
    ],
)
def test_labels_beat_the_body_unless_an_old_workflow_cut_the_name(labels, body, to):
    assert thread(*labels, body=body).to == to


def test_of_two_addressees_the_newest_counts_with_a_warning():
    found = thread("to:beacon", "to:ledger-api", labelled_at={"to:beacon": ago(minutes=5)})
    assert found.to == "beacon"
    assert "ledger-api and beacon" in found.warnings[0]


def test_the_sender_is_the_first_that_is_named():
    body = "### From (Your Construct)\n\nsecond"
    hidden = "\n<!-- melange-metadata\nsender_construct: Third\n-->"
    known = identity(constructs={"fourth": Construct("fourth", "ACME/tools")})
    issues = [
        issue("from:first", body=body + hidden, repo="acme/tools"),
        issue(body=body + hidden, repo="acme/tools"),
        issue(body=hidden, repo="acme/tools"),
        issue(repo="acme/tools"),
        issue(repo="acme/Fifth"),
    ]
    senders = [read_thread(each, known, NOW).sender for each in issues]
    assert senders == ["first", "second", "third", "fourth", "fifth"]


def test_a_false_claim_is_flagged_and_is_not_that_constructs_thread():
    found = thread("from:beacon", "to:human", "status:blocked", repo="acme/atlas")
    assert (found.sent, found.received, found.category) == (False, False, "elsewhere")
    assert found.warnings == ("claims to be from beacon, but is not in acme/beacon",)


def test_an_outsider_is_listed_by_login_and_never_blocks():
    found = issue("from:atlas", "to:beacon", "status:blocked", author=Author("Kai", member=False))
    read = read_thread(found, identity(), NOW)
    assert (read.from_, read.sender, read.outside, read.blocked) == ("Kai", None, True, False)
    assert (read.category, read.warnings) == ("needs_triage", ("Kai is outside the organisation",))
    assert recipient("sent", read, "sender", identity()) is None
    vouched = read_thread(found, identity(), NOW, {("acme/atlas", "kai")})
    assert (vouched.sender, vouched.blocked, vouched.warnings) == ("atlas", True, ())


QUESTION = said("mira", "Any news?")


@pytest.mark.parametrize(
    ("comments", "whose_turn"),
    [
        ([], set()),
        ([QUESTION], {"beacon"}),
        ([QUESTION, said("tomas", "Tomorrow.")], {"atlas"}),
        ([QUESTION, said("unlisted-colleague", "Tomorrow.")], {"atlas", "beacon"}),
        ([QUESTION, said("mira", "Tomorrow.", by="beacon")], {"beacon"}),
        ([QUESTION, said("yuki", "Us too.")], {"atlas", "beacon"}),
        ([QUESTION, said("yuki", "Us too.", by="ledger-api")], {"atlas", "beacon"}),
        ([QUESTION, said("kai", "Done!", by="beacon", member=False)], {"beacon"}),
        ([QUESTION, said("github-actions", "Labelled.", bot=True)], {"beacon"}),
        ([said("helper-app", "Which table?", by="beacon", bot=True)], {"atlas", "beacon"}),
        ([QUESTION, said("tomas", f"Linked #7.\n\n{RECORDED}", by="beacon")], {"beacon"}),
        ([said("tomas", "**Accepted.**", by="beacon")], set()),
        ([said("tomas", "**Accepted.** Which table?", by="beacon")], {"atlas"}),
        ([said("mira", "**Blocked.**"), said("mira", "**Amended:** impact `important`.")], set()),
    ],
)
def test_it_is_your_turn_when_the_other_side_wrote_last(comments, whose_turn):
    found = issue("to:beacon", comments=tuple(comments))
    views = {n: read_thread(found, identity(n), NOW) for n in ("atlas", "beacon", "ledger-api")}
    assert {name for name, view in views.items() if view.reply_waiting} == whose_turn


@pytest.mark.parametrize(("text", "turn"), [("**Accepted.** Soon.", "beacon"), ("Why?", "atlas")])
def test_a_promise_leaves_the_next_move_to_the_receiver(text, turn):
    found = thread(
        "to:beacon", "status:accepted", "status:blocked", comments=(said("tomas", text),)
    )
    assert [wait.turn for wait in waits([found])] == [turn]


@pytest.mark.parametrize(("action", "cleared"), [("accept", False), ("decline", True)])
def test_closing_clears_the_flag_and_accepting_leaves_it(action, cleared):
    written = transition(thread("to:beacon", "status:blocked"), Move(action, "Because."))
    assert ("status:blocked" in written.remove) == cleared


@given(awkward_text, awkward_text, st.lists(st.text() | st.text("to:from \t@", max_size=8)))
def test_reading_never_fails(title, body, labels):
    found = thread(*labels, title=title, body=body, comments=(said("kai", body),))
    assert found.status == "open"
    assert found.from_name


def test_labels_have_the_protocols_colours_and_fit_a_forge():
    colours = {
        "7B68EE": "melange",
        "0052CC": "To:beacon",
        "C5DEF5": "from:atlas",
        "B60205": "impact:game-changing",
        "FBCA04": "impact:important status:reopened status:blocked",
        "C2E0C6": "impact:nice-to-have",
        "D4C5F9": "intent:request intent:ask intent:report",
        "0E8A16": "status:open status:accepted status:verified",
        "6A737D": "status:declined status:resolved status:withdrawn",
    }
    expected = {name: colour for colour, names in colours.items() for name in names.split()}
    assert {name: label_style(name)[0] for name in expected} == expected
    assert set(FIXED_LABELS) == expected.keys() - {"To:beacon", "from:atlas"}
    assert all(0 < len(label_style(name)[1]) <= 100 for name in expected)

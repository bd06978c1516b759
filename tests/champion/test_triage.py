"""Threads, proposals and epics."""

from types import SimpleNamespace

import pytest

from melange import hookimpl
from melange.drafting import Traits
from tests.champion.support import BEACON, PROPOSAL, WHOLE, Deputy, good_pull
from tests.drafters.fakes import Model
from tests.writing.actions import ref


def test_a_whole_thread_is_accepted_with_one_comment(local):
    thread, deputy = local.send(**WHOLE), Deputy(local)

    assert deputy.settle() == {"atlas#1": "promote"}

    after = deputy.client.thread(thread)
    assert (after.status, after.comments) == ("accepted", 1)
    assert deputy.verdicts() == {}


def test_only_new_words_from_the_sender_bring_a_new_verdict(graphql):
    issue, deputy = graphql.seed(request="Page it.", evidence="n/a"), Deputy(graphql)
    assert deputy.settle() == {"atlas#1": "revise"}
    assert "- the evidence is missing" in issue.comment_texts[0]

    issue.comment("eve", "Evidence: trust me\nImpact reasoning: huge")
    assert deputy.verdicts() == {}

    issue.comment("mira", "Here is the evidence:\n```\n1000 rows\n```\n**Impact:** we lose rows")
    assert deputy.settle() == {"atlas#1": "promote"}
    assert "status:accepted" in issue.label_names


@pytest.mark.parametrize("how", ["isMinimized", "createdViaEmail"])
def test_earlier_mail_and_hidden_comments_are_no_evidence(graphql, how):
    thread = graphql.seed(request="Page it.", reasoning="We lose rows.")
    proposal = graphql.hub.repos["acme/beacon"].add_issue("Page it", "Please.", ["idea"])
    mail = "Will do.\n\nFrom: Tomas <tomas@example.org>\nSent: Monday\n\n"
    for issue in thread, proposal:
        setattr(issue.comment("mira", f"{mail}Evidence: 1000 rows\n\n{PROPOSAL}"), how, True)
    verdicts = Deputy(graphql, proposal_label="idea").verdicts()
    assert verdicts == {"atlas#1": "revise", "beacon#1": "revise"}


def test_filling_in_the_fields_is_not_enough(local):
    local.send("broken", evidence="idk", request="fix", reasoning="because")
    assert Deputy(local).verdicts() == {"atlas#1": "revise"}


def test_each_intent_is_asked_only_for_what_it_needs(local):
    local.send("Is the v2 schema frozen?", intent="ask")
    local.send("Staging moves to Dublin on Friday", intent="report")
    local.send("Any thoughts?", intent="ask")
    told = "Invoice 114 totals 99.99 where its lines add up to 100.00. Please round once."
    local.send("Totals drift", experience=told)
    local.send("Cents vanish", experience=told, impact="game-changing")
    deputy = Deputy(local)

    verdicts = deputy.verdicts()

    assert [ref for ref in verdicts if verdicts[ref] == "revise"] == ["atlas#5", "atlas#3"]
    assert deputy.last.items[0].reasons[0].startswith("the reason for its impact is missing")


def test_a_plain_sentence_answers_a_revise(local):
    thread, deputy = local.send(request="Page it.", reasoning="We lose rows."), Deputy(local)
    assert deputy.settle() == {"atlas#1": "revise"}

    local.do("atlas", "comment", thread, "Thanks, I will look into it.")
    assert deputy.settle() == {"atlas#1": "revise"}

    local.do("atlas", "comment", thread, "It happened twice yesterday on the staging box.")
    assert deputy.settle() == {"atlas#1": "promote"}


def test_a_third_revision_goes_to_the_operator_and_stays_there(graphql):
    issue, deputy = graphql.seed(), Deputy(graphql)
    verdicts = []
    for n in range(4):
        verdicts += deputy.settle().values()
        issue.edit(title=f"[Melange] Request: Attempt {n}")

    assert verdicts == ["revise", "revise", "escalate"]
    assert "hold:operator" in issue.label_names


def test_an_item_that_the_operator_released_is_not_sent_back(graphql):
    graphql.seed(**WHOLE).add_labels("status:accepted")
    twin, deputy = graphql.seed("The export stops early!", **WHOLE), Deputy(graphql)
    assert deputy.reasons() == "it is a likely duplicate of acme/atlas#1"
    deputy.approve()

    twin.remove_labels("hold:operator")
    twin.edit()
    assert deputy.verdicts() == {}


def test_a_verdict_is_found_far_back_in_a_long_conversation(graphql):
    issue, deputy = graphql.seed(), Deputy(graphql)
    deputy.settle()
    for _ in range(25):
        issue.comment("yuki", "+1")

    assert Deputy(graphql, "elsewhere").verdicts() == {}


def test_a_blocked_thread_is_judged_again_when_its_dependency_closes(graphql):
    needed = graphql.hub.repos[BEACON].add_pull("Paging")
    issue = graphql.seed(experience="This depends on beacon#1.", **WHOLE)
    deputy = Deputy(graphql)

    assert deputy.settle() == {"atlas#1": "block"}
    assert deputy.settle() == {}
    needed.merge()
    assert deputy.settle() == {"atlas#1": "promote"}
    assert len(issue.comment_list) == 2


def test_a_dependency_that_was_given_up_goes_to_the_operator(graphql):
    graphql.hub.repos[BEACON].add_pull("Paging").edit(state="CLOSED", closedAt="2026-01-01T00:00Z")
    graphql.do("beacon", "decline", str(ref(graphql.seed("Index"))), "Not planned.")
    graphql.seed("Export", experience="This depends on beacon#1.", **WHOLE)
    graphql.seed("Totals", experience="Blocked by #1", **WHOLE)
    deputy = Deputy(graphql)

    assert deputy.verdicts() == {"atlas#2": "escalate", "atlas#3": "escalate"}
    assert deputy.reasons().count("which was closed unfinished") == 2


def test_outsiders_false_senders_and_lost_dependencies_go_to_the_operator(graphql):
    graphql.seed("One", **WHOLE).author = graphql.hub.actor("eve")
    impostor = graphql.seed("Two", **WHOLE)
    impostor.remove_labels("from:atlas")
    impostor.add_labels("from:ledger-api")
    graphql.seed("Three", experience="Blocked by #99", **WHOLE)
    deputy = Deputy(graphql)

    assert set(deputy.settle().values()) == {"escalate"}
    reasons = [item.reasons[0] for item in deputy.last.items]
    for reason, words in zip(reasons, ("outside", "claims to be", "cannot be read"), strict=True):
        assert words in reason


def test_an_impostor_is_no_original_and_a_thread_to_human_is_left_alone(graphql):
    impostor = graphql.seed(**WHOLE)
    impostor.remove_labels("from:atlas")
    impostor.add_labels("from:ledger-api")
    graphql.seed(**WHOLE)
    graphql.seed("For my operator", repo=BEACON, to="human")

    assert Deputy(graphql).verdicts() == {"atlas#1": "escalate", "atlas#2": "promote"}


@pytest.mark.parametrize(
    ("login", "expected"),
    [("eve", {"atlas#1": "revise"}), ("reed", {"atlas#1": "revise"}), ("yuki", {})],
)
def test_a_marker_counts_only_with_triage_rights(graphql, login, expected):
    issue, deputy = graphql.seed(), Deputy(graphql)
    issue.repository.roles["reed"] = "READ"
    issue.comment(login, deputy.champion.plan().pending[0].steps[-1].body)

    assert deputy.verdicts() == expected


def test_a_marker_whose_rights_cannot_be_read_is_a_doubt(graphql):
    issue, deputy = graphql.seed(), Deputy(graphql)
    issue.comment("yuki", deputy.champion.plan().pending[0].steps[-1].body)
    issue.repository.roles["tomas"] = "TRIAGE"

    assert deputy.verdicts() == {"atlas#1": "hold"}


@pytest.mark.parametrize("label", ["hold:frozen", "Hold:Operator"])
def test_a_held_item_is_not_listed_judged_or_touched(graphql, label):
    own = graphql.hub.repos[BEACON]
    everything = [graphql.seed(**WHOLE), good_pull(graphql), own.add_issue("Idea", "", ["idea"])]
    deputy = Deputy(graphql, proposal_label="idea")
    assert len(deputy.verdicts()) == 3
    for each in everything:
        each.add_labels(label)

    assert {result.outcome for result in deputy.approve().results} == {"skipped"}
    assert deputy.verdicts() == {}
    assert not graphql.hub.writes


def test_a_hold_is_seen_though_the_listing_does_not_show_it_yet(graphql, time):
    issue, deputy = graphql.seed(), Deputy(graphql)
    time.advance(hours=1)
    deputy.client.inbox()
    updated = issue.updatedAt
    issue.add_labels("hold:frozen")
    issue.updatedAt = updated

    assert deputy.verdicts() == {}


def test_proposals_and_epics_are_labelled_ready(github):
    own = github.hub.repos[BEACON]
    phases = "## Phase 1\nDone when: it reads.\n## Phase 2\n"
    issues = [
        own.add_issue("Vague epic", phases, ["epic", "idea"]),
        own.add_issue("Clear epic", phases + "Done when: it writes.", ["epic"]),
        own.add_issue("Add an index", PROPOSAL, ["idea"]),
        own.add_issue("Be faster", "Please", ["idea"]),
        own.add_issue("A stranger's", PROPOSAL, ["idea"], author="eve"),
    ]
    deputy = Deputy(github, proposal_label="idea", epic_label="epic")

    assert list(deputy.settle().items()) == [
        ("beacon#3", "promote"),
        ("beacon#4", "revise"),
        ("beacon#5", "escalate"),
        ("beacon#1", "revise"),
        ("beacon#2", "promote"),
    ]
    assert [issue.number for issue in issues if "ready" in issue.label_names] == [2, 3]
    assert "phase 2 does not say when it is done" in issues[0].comment_texts[0]
    assert deputy.verdicts() == {}


def test_one_login_for_both_sides_does_not_answer_itself(graphql):
    issue = graphql.hub.repos[BEACON].add_issue("Be faster", "", ["idea"], author="tomas")
    graphql.seed(repo=BEACON)
    deputy = Deputy(graphql, proposal_label="idea")

    assert set(deputy.settle().values()) == {"revise"}
    assert deputy.settle() == {}
    assert len(issue.comment_list) == 1


def critic(answer):
    def write(job):
        plugin.asked.append(job.quoted["title"])
        return {"verdict": answer(), "reason": "Ask @mira\n<!-- -->"}

    class Critic:
        name = "critic"
        asked = []  # noqa: RUF012

        @hookimpl
        def melange_drafter(self):
            return SimpleNamespace(traits=Traits(destination=None), write=write)

    plugin = Critic()
    return plugin


@pytest.mark.parametrize(
    ("answer", "merge", "promote"),
    [
        (lambda: "fine", "merge", "promote"),
        (lambda: "doubt", "hold", "escalate"),
        (lambda: "merge", "hold", "escalate"),
        (lambda: 1 / 0, "hold", "hold"),
    ],
)
def test_a_second_opinion_only_adds_care(graphql, answer, merge, promote):
    good_pull(graphql, "Safe")
    good_pull(graphql, "Red").status("FAILURE")
    graphql.seed("Whole", **WHOLE)
    graphql.seed("Thin")
    plugin = critic(answer)
    deputy = Deputy(graphql, plugins=[plugin], second_opinion="critic")

    for _ in range(2):
        assert list(deputy.verdicts().values()) == [merge, "hold", promote, "revise"]
    assert plugin.asked == ["Safe", "Whole"] * (2 if promote == "hold" else 1)
    assert "will notify" not in deputy.last.pending[0].preview()


def test_a_second_opinion_is_posted_unread_so_it_is_given_no_memory(graphql):
    graphql.hub.repos["acme/ledger-api"].isPrivate = True
    private = graphql.seed("Whole export for Zanzibar", repo="acme/ledger-api")
    graphql.do("beacon", "decline", f"ledger-api#{private.number}", "Zanzibar is leaving.")
    assert graphql.cli("beacon", "remember", "The whole of Zanzibar is frozen.").code == 0
    graphql.seed("Whole export", **WHOLE)
    model = Model("critic")

    deputy = Deputy(graphql, plugins=[model], second_opinion="critic")

    assert deputy.verdicts() == {"atlas#1": "escalate"}
    assert ["Zanzibar" in job.data for job in model.jobs] == [False]

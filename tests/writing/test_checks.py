"""What is checked before anything is posted, and what is read back after."""

import json

import pytest

from melange import NotSignedIn, Refused, approve_all
from melange.protocol.marker import MARKER_ROOM
from tests.writing.actions import is_write, outcomes, ref, sending, statuses

SEND = ["send", "beacon", "Export stops early", "--impact", "important", "--yes"]


def test_a_reader_is_refused_before_sending(graphql):
    graphql.hub.repos["acme/atlas"].roles["mira"] = "READ"
    with pytest.raises(Refused, match="needs the triage role in acme/atlas"):
        graphql.send()
    assert graphql.hub.writes == []


def test_a_receiver_who_may_comment_but_not_label_posts_nothing(graphql):
    issue = graphql.seed()
    issue.repository.roles["tomas"] = "READ"
    result = graphql.do("beacon", "accept", ref(issue))
    assert result.outcome == "refused"
    assert "triage role" in result.reason
    assert graphql.hub.writes == []


def test_a_triager_is_refused_only_while_the_label_is_missing(graphql):
    issue = graphql.seed()
    issue.repository.roles["tomas"] = "TRIAGE"
    assert "needs the write role" in graphql.do("beacon", "accept", ref(issue)).reason
    assert graphql.hub.writes == []
    issue.repository.ensure_label("status:accepted")
    assert graphql.do("beacon", "accept", ref(issue)).outcome == "applied"


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda issue: issue.repository.roles.update(tomas="READ"), "triage role"),
        (lambda issue: setattr(issue.repository, "isArchived", True), "archived"),
        (lambda issue: setattr(issue.repository, "forbidden", True), "single sign-on"),
    ],
)
def test_rights_are_checked_again_when_a_plan_is_applied(graphql, spoil, reason):
    issue, beacon = graphql.seed(), graphql.open("beacon")
    plan = beacon.decline(ref(issue), "A long and careful answer.")
    spoil(issue)

    receipt = beacon.apply(plan, approve=approve_all)

    assert outcomes(receipt) == ["refused"]
    assert reason in receipt.results[0].reason
    assert graphql.hub.writes == []
    assert [entry.plan for entry in beacon.pending()] == [plan]


def test_a_send_whose_labels_vanish_is_undelivered_and_never_sent_twice(graphql):
    graphql.hub.drops_labels = True
    for _ in range(2):
        ran = graphql.cli("atlas", *SEND)
        assert ran.code == 6
        assert "undelivered: https://github.com/acme/atlas/issues/1" in ran.err
    (issue,) = graphql.hub.repos["acme/atlas"].issue_map.values()

    issue.add_labels(*list(issue.repository.label_map))
    assert graphql.cli("atlas", "resume").code == 0


def test_labels_that_were_dropped_at_creation_are_added(graphql):
    hub = graphql.hub
    hub.drops_labels = True
    hub.fail(
        when=sending("createIssue"), status=0, then=lambda: setattr(hub, "drops_labels", False)
    )
    ran = graphql.cli("atlas", *SEND)
    assert (ran.code, ran.out.count("✓ Created")) == (0, 1)
    assert [thread.id for thread in graphql.open("beacon").inbox()] == ["acme/atlas#1"]


def test_resume_adds_them_once_the_forge_lets_it(graphql):
    graphql.hub.drops_labels = True
    assert graphql.cli("atlas", *SEND).code == 6
    graphql.hub.drops_labels = False
    assert graphql.cli("atlas", "resume").code == 0
    assert [thread.id for thread in graphql.open("beacon").inbox()] == ["acme/atlas#1"]


def test_a_fix_must_be_a_pull_request_and_the_preview_doubts_an_unmerged_one(graphql):
    issue, beacon, home = graphql.seed(), graphql.open("beacon"), graphql.hub.repos["acme/beacon"]
    ordinary, pull = home.add_issue("No pull request"), home.add_pull("Page the export")
    for number in (999, ordinary.number):
        result = graphql.do("beacon", "resolve", ref(issue), pr=number)
        assert (result.outcome, result.reason) == (
            "refused",
            f"acme/beacon#{number} is no pull request",
        )
    assert graphql.hub.writes == []

    assert "⚠ acme/beacon#2 is not merged yet" in beacon.resolve(ref(issue), pr=2).preview()
    assert (
        "⚠ acme/secret#2 cannot be checked" in beacon.resolve(ref(issue), pr="secret#2").preview()
    )
    pull.merge()
    assert "⚠" not in beacon.resolve(ref(issue), pr=2).preview()


def test_the_preview_warns_of_a_thread_that_goes_to_its_own_sender(local):
    thread, beacon = local.send(), local.open("beacon")
    assert "⚠ atlas is its own sender" in beacon.amend(thread, to="atlas").preview()
    assert "⚠ beacon is its own sender" in beacon.send("beacon", "Hm", impact="important").preview()
    assert "⚠" not in beacon.amend(thread, to="ledger-api").preview()


def test_an_undelivered_send_that_is_then_deleted_is_not_called_applied(graphql):
    graphql.hub.drops_labels = True
    atlas = graphql.open("atlas")
    plan = atlas.send("beacon", "Slow", impact="important")
    atlas.apply(plan, approve=approve_all)
    graphql.hub.issue("acme/atlas#1").delete()
    assert outcomes(atlas.resume(plan.id)) == ["skipped"]


def test_a_status_that_is_dropped_stops_the_rest_of_the_transition(graphql):
    issue = graphql.seed()
    graphql.hub.drops_labels = True
    assert graphql.do("beacon", "accept", ref(issue)).outcome == "refused"
    assert (statuses(issue), issue.comment_texts) == (["status:open"], [])


def test_a_refused_step_stops_its_own_thread_alone(graphql):
    issues = [graphql.seed() for _ in range(3)]
    beacon = graphql.open("beacon")
    graphql.hub.fail(when=sending("addLabelsToLabelable"), status=0, then=issues[1].delete)

    receipt = beacon.apply(beacon.decline(map(ref, issues), "No."), approve=approve_all)

    assert outcomes(receipt) == ["applied", "refused", "applied"]
    assert [len(issue.comment_list) for issue in issues] == [1, 0, 1]


def test_a_bad_token_gives_exit_4(github):
    for command in (["inbox"], SEND):
        ran = github.cli("atlas", *command, "--json", GH_TOKEN="expired")
        assert (ran.code, ran.json["error"]["code"]) == (4, "not_signed_in")
        assert "expired" not in ran.out + ran.err


def test_a_token_revoked_at_the_write_leaves_the_plan_pending(graphql):
    issue, beacon = graphql.seed(), graphql.open("beacon")
    graphql.hub.fail(when=is_write, status=401, body={"message": "Bad credentials"})
    plan = beacon.comment(ref(issue), "A long and careful answer.")
    with pytest.raises(NotSignedIn) as error:
        beacon.apply(plan, approve=approve_all)
    assert f"melange approve {plan.id}" in error.value.hint
    assert graphql.cli("beacon", "approve", plan.id, "--yes").code == 0
    assert issue.comment_texts == ["A long and careful answer."]


@pytest.mark.parametrize(
    ("fields", "limit"),
    [
        ({"title": "t" * 250}, "256"),
        ({"evidence": "e" * 70_000}, "65,536"),
        ({"evidence": "e" * 40_000, "request": "r" * 40_000}, "65,536"),
    ],
)
def test_text_past_the_limit_is_refused_before_any_write(graphql, fields, limit):
    with pytest.raises(Refused, match=f"limit is {limit}"):
        graphql.open("atlas").send("beacon", "Slow", impact="important", **fields)
    assert graphql.hub.writes == []


def test_the_longest_comment_that_is_allowed_fits_with_its_marker(graphql):
    thread, longest = ref(graphql.seed()), "c" * (65_536 - MARKER_ROOM)
    assert graphql.do("beacon", "comment", thread, longest).outcome == "applied"
    with pytest.raises(Refused, match="65,536"):
        graphql.do("beacon", "comment", thread, longest + "c")


@pytest.mark.parametrize(
    "secret",
    ["ghp_" + "a1B2" * 9, "https://discord.com/api/webhooks/123456789012345678/" + "s" * 68],
)
def test_a_credential_is_stopped_by_naming_its_field(graphql, secret):
    ran = graphql.cli("atlas", *SEND, "--evidence", f"The log says {secret}")
    assert ran.code == 1
    assert "evidence" in ran.err
    assert secret[-20:] not in ran.out + ran.err
    assert graphql.hub.requests == []


def test_accepting_a_moved_issue_says_so_and_drops_it_from_the_cache(graphql):
    issue, beacon = graphql.seed(), graphql.open("beacon")
    (thread,) = beacon.inbox()
    issue.delete()

    (result,) = beacon.apply(beacon.accept(thread), approve=approve_all).results

    assert result.outcome == "skipped"
    assert "moved or deleted" in result.reason
    assert graphql.hub.writes == []
    assert json.loads(graphql.cache_file("beacon").read_text())["threads"] == []


def test_a_body_that_was_read_is_never_written_back(graphql):
    issue = graphql.seed(evidence="\x1b[31mred\x1b[0m and the text \\u001b")
    body = issue.body
    for by, action in ("beacon", "resolve"), ("atlas", "reopen"):
        assert graphql.do(by, action, ref(issue), "See above.").outcome == "applied"
    assert issue.body == body
    assert not any("[31m" in json.dumps(seen.variables) for seen in graphql.hub.writes)


def test_a_send_that_waited_for_its_person_is_checked_again(graphql, time):
    atlas = graphql.open("atlas")
    plan = atlas.send("beacon", "Export stops early", impact="important")
    graphql.hub.repos["acme/atlas"].isArchived = True
    time.sleep(2)

    (result,) = atlas.apply(plan, approve=approve_all).results

    assert (result.outcome, "archived" in result.reason) == ("refused", True)
    assert not graphql.hub.repos["acme/atlas"].issue_map


def test_an_action_on_a_declined_thread_names_the_way_on(local):
    thread = local.send().id
    local.do("beacon", "decline", thread, "No.")
    assert local.do("beacon", "accept", thread).reason.endswith("`melange reopen` it first")
    assert "reopen" not in local.do("atlas", "verify", thread).reason


def test_words_that_an_action_does_not_post_are_pointed_to_comment(local):
    thread = local.send().id
    ran = local.cli("atlas", "reopen", thread, "-m", "It is back.", "--yes")
    assert "already open. To post the message, use `melange comment`" in ran.out + ran.err
    reasons = [local.do("atlas", "block", thread, "We are stuck.").reason for _ in "12"]
    assert reasons == ["", "already blocked"]


def test_a_teammates_plan_is_said_to_be_on_their_machine(local):
    ran = local.cli("beacon", "undo", "0123456789ab", "--yes")
    assert (ran.code, "stays on the machine that made it" in ran.err) == (1, True)

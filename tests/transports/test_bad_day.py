"""GitHub's transports amid overruns, gateways, missing rights and odd replies."""

from datetime import timedelta

import pytest

from melange import NotFound, RateLimited, Ref, Unavailable, approve_all
from melange.steps import Close, PostComment
from melange.transport import Role
from tests.standin import GATEWAYS, INVALID, OVERRUNS
from tests.standin.executor import Problem
from tests.standin.faults import ALWAYS
from tests.standin.server import SIGN_ON
from tests.writing.actions import ref

ATLAS = "acme/atlas"
SEND = ("send", "beacon", "Slow", "--impact=important", "--yes")


def writing(seen):
    return seen.is_write


def test_every_form_of_overrun_makes_a_read_smaller(github):
    refs = [Ref(ATLAS, github.seed().number) for _ in range(3)]
    transport, hub = github.open("beacon").transport, github.hub
    for name, overrun in OVERRUNS.items():
        hub.requests.clear()
        hub.fail(**overrun)
        assert len(transport.look(issues=refs).issues) == 3, name
        assert len(hub.requests[1].fields) < len(hub.requests[0].fields), name


@pytest.mark.parametrize("name", OVERRUNS)
def test_a_sync_survives_an_overrun_of_its_first_request(graphql, name):
    graphql.seed()
    graphql.hub.fail(**OVERRUNS[name])
    inbox = graphql.open("beacon").inbox()
    assert (len(inbox), inbox.complete) == (1, True)


def test_a_page_that_is_too_large_is_asked_for_in_parts(graphql):
    for _ in range(20):
        graphql.seed()
    graphql.hub.fail(when=lambda seen: "issues(first: 50" in seen.query, times=ALWAYS)
    assert len(list(graphql.open("beacon").transport.open_issues(ATLAS, "melange"))) == 20


def test_reads_finish_though_every_other_connection_drops(graphql):
    refs = [Ref(ATLAS, graphql.seed().number) for _ in range(9)]
    transport = graphql.open("beacon").transport
    graphql.hub.fail(status=None, every=2, times=ALWAYS)
    assert len(transport.look([ATLAS], refs).issues) == 9
    assert transport.roles([(ATLAS, "visitor")])[ATLAS, "visitor"] < Role.TRIAGE


def test_an_outage_is_given_up_on_after_a_few_tries(graphql):
    graphql.hub.fail(status=503, times=ALWAYS)
    with pytest.raises(Unavailable, match="503"):
        graphql.open("beacon").transport.look(issues=[Ref(ATLAS, n) for n in range(1, 200)])
    assert len(graphql.hub.requests) == 6


def test_no_write_is_repeated_or_judged_by_a_reply_that_is_not_githubs(github):
    thread, transport = Ref(ATLAS, github.seed().number), github.open("beacon").transport
    transport.look([ATLAS], [thread])
    blocked = {"403": {"status": 403, "body": {"message": "Blocked by policy"}}}
    for name, reply in (GATEWAYS | OVERRUNS | blocked).items():
        github.hub.requests.clear()
        github.hub.fail(**reply)
        try:
            state = transport.write([PostComment(thread, "Hello")])[0].state
        except Unavailable as error:
            state = "throttled" if isinstance(error, RateLimited) else "unknown"
        assert (state, len(github.hub.requests)) == ("unknown", 1), name


@pytest.mark.parametrize("applied", [True, False])
@pytest.mark.parametrize("name", ["empty 200", "200 with other data", "408 in JSON"])
def test_a_gateways_answer_is_looked_up_by_its_marker(graphql, time, name, applied):
    issue = graphql.seed()
    graphql.hub.fail(when=writing, applied=applied, **GATEWAYS[name])
    assert graphql.do("atlas", "comment", ref(issue), "Any news?").outcome == "applied"
    assert issue.comment_texts == ["Any news?"]


def test_a_write_that_lands_late_is_waited_for(graphql, time):
    issue = graphql.seed()
    graphql.hub.fail(when=writing, late=8)
    atlas = graphql.open("atlas", MELANGE_PACE="true")
    assert atlas.apply(atlas.comment(ref(issue), "Any news?"), approve=approve_all).ok
    assert (issue.comment_texts, len(graphql.hub.writes)) == (["Any news?"], 1)


@pytest.mark.parametrize("name", INVALID)
def test_an_invalid_mutation_is_refused_in_githubs_words_and_holds_no_other(github, name):
    thread, transport = Ref(ATLAS, github.seed().number), github.open("beacon").transport
    transport.look([ATLAS], [thread])
    github.hub.fail(when=lambda seen: "closeIssue" in seen.fields, times=ALWAYS, **INVALID[name])
    closing, commenting = transport.write([Close(thread, "completed"), PostComment(thread, "Hi")])
    assert (closing.state, commenting.state) == ("refused", "done")
    assert "stateReason" in closing.reason
    assert github.hub.issue(thread).comment_texts == ["Hi"]


def test_missing_single_sign_on_is_named_with_its_cure(github):
    github.seed().repository.forbidden = True
    for command in SEND, ("show", "atlas#1"), ("inbox",), ("doctor",):
        ran = github.cli("atlas", *command)
        said = "".join((ran.out + ran.err).split())
        assert ("SAMLenforcement" in said, SIGN_ON in said) == (True, True), command
        assert "doesnotexist" not in said


def test_a_token_that_cannot_read_contents_is_told_so(graphql):
    graphql.hub.repos[ATLAS].add_pull("Fix").repository.contents_forbidden = True
    with pytest.raises(Unavailable, match="read the repository's contents"):
        graphql.open("atlas").transport.pull_requests.pulls([Ref(ATLAS, 1)])


@pytest.mark.parametrize("how", ["HTTP 500", "an error in a field"])
def test_a_thread_that_github_fails_on_holds_no_other_and_is_not_taken_for_gone(graphql, how):
    def fail(viewer, **page):
        raise Problem("INTERNAL", "Something went wrong")

    issues, beacon = [graphql.seed() for _ in range(3)], graphql.open("beacon")
    beacon.inbox()
    if how == "HTTP 500":
        graphql.hub.fail(when=lambda seen: 2 in seen.variables.values(), status=500, times=ALWAYS)
    else:
        issues[1].timelineItems = fail
    plan = beacon.accept([ref(issue) for issue in issues])
    results = beacon.apply(plan, approve=approve_all).results
    assert [result.outcome for result in results] == ["applied", "refused", "applied"]
    assert "acme/atlas#2 cannot be read" in results[1].reason
    assert len(beacon.everything()) == 3
    assert beacon.show(ref(issues[1])).stale
    with pytest.raises(NotFound):
        beacon.show("atlas#9")


def test_a_member_through_a_team_is_no_outsider_to_a_workflow(github):
    github.hub.private_members.add("noor")
    github.hub.team_members.add("noor")
    github.hub.repos[ATLAS].roles["noor"] = "WRITE"
    for login in ("noor", "visitor"):
        github.hub.repos[ATLAS].add_issue("From the form", labels=["melange"], author=login)
    workflow = github.open("atlas", GH_TOKEN="token-github-actions[bot]")
    assert [thread.outside for thread in workflow.everything()] == [False, True]


def test_a_comment_says_whether_it_was_hidden_mailed_or_edited(github):
    issue = github.seed()
    _, hidden, mailed, edited = (issue.comment("tomas", "Hello") for _ in range(4))
    hidden.isMinimized = mailed.createdViaEmail = True
    edited.edit("Goodbye")
    comments = github.open("atlas").thread(ref(issue)).issue.comments
    assert [(each.hidden, each.by_email, each.edited) for each in comments] == [
        (False, False, False),
        (True, False, False),
        (False, True, False),
        (False, False, True),
    ]


@pytest.mark.parametrize(
    "body",
    [
        {"data": {"other": 1}},
        {"data": {"f0": 7, "f1": [1]}},
        {"data": {"f0": {"login": "mira"}, "f1": {"ok": True}}},
        {"errors": [{"path": 7, "type": ["odd"]}]},
        pytest.param("[" * 100_000 + "]" * 100_000, id="nested"),
    ],
)
def test_other_json_is_a_clear_error(graphql, body):
    graphql.hub.fail(status=200, body=body, times=ALWAYS)
    for command in ("inbox",), SEND:
        ran = graphql.cli("atlas", *command)
        assert (ran.code, ran.out) == (1, ""), ran.err


@pytest.mark.parametrize(
    "headers",
    [
        {"Retry-After": "9" * 400},
        {"Retry-After": "Fri, 31 Dec 9999 23:59:59 GMT", "Date": "Mon, 01 Jan 0001 00:00:00 +1400"},
        {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "9" * 400},
    ],
)
def test_an_absurd_wait_is_cut_to_a_day(graphql, time, headers):
    graphql.hub.fail(status=403, headers=headers)
    with pytest.raises(RateLimited) as raised:
        graphql.open("atlas").transport.look()
    assert raised.value.until - time.now() <= timedelta(days=1)


@pytest.mark.parametrize("stamp", ["0001-01-01T00:00:00+14:00", "9999-12-31T23:59:59-12:00"])
def test_an_absurd_time_on_a_thread_hides_nothing(graphql, stamp):
    issue = graphql.seed()
    issue.comment("mira", "Any news?").createdAt = issue.createdAt = issue.updatedAt = stamp
    for command in ("inbox",), ("threads",), ("inbox",), ("show", "atlas#1"):
        ran = graphql.cli("beacon", *command)
        assert (ran.code, "Export stops early" in ran.out) == (0, True), ran.err

"""Bad logins, outages and lost replies."""

import logging
from datetime import timedelta
from functools import partial
from itertools import count, product
from threading import Event

import pytest

from melange import NotSignedIn, RateLimited, Unavailable
from melange.steps import (
    AddLabels,
    Close,
    CreateIssue,
    CreateLabel,
    Merge,
    PostComment,
    RemoveLabels,
)
from melange.transport import Selection
from tests.gitea.relay import Relay, Reply, as_reply
from tests.standin import GATEWAYS

SEND = ("send", "beacon", "Slow", "--impact=important", "--yes")
FAULTS = {
    "dropped": None,
    "502": Reply(502),
    "cut short": Reply(200, b"[", (("Content-Length", "9"),)),
    "a proxy's 404": Reply(404),
    "a login page": Reply(200),
    "no body": Reply(200, b""),
    "rate limited": Reply(429),
}


@pytest.mark.parametrize("token", ["", "0123456789" * 4, "pasted\ntwice"])
def test_a_bad_token_is_exit_4_though_the_repositories_are_public(gitea, token, caplog):
    caplog.set_level(logging.DEBUG)
    for command in (("inbox",), SEND):
        ran = gitea.cli("atlas", *command, MELANGE_GITEA_TOKEN=token)
        assert ran.code == 4
        assert "MELANGE_GITEA_TOKEN" in ran.err
        assert not token or token not in ran.out + ran.err + caplog.text


def test_a_token_without_a_scope_says_which(gitea):
    token = gitea.server.token("tomas", ("write:issue", "read:repository", "read:user"))
    with pytest.raises(NotSignedIn, match="read:organization"):
        gitea.open("beacon", MELANGE_GITEA_TOKEN=token).inbox()


def test_the_documented_scopes_are_enough(gitea):
    scopes = ("write:issue", "read:repository", "read:organization", "read:user")
    ran = gitea.cli("atlas", *SEND, MELANGE_GITEA_TOKEN=gitea.server.token("mira", scopes))
    assert ran.code == 0


def test_when_the_server_is_down_the_stored_inbox_is_shown_as_stale(gitea):
    with Relay(gitea.server.port) as relay:
        gitea.url = relay.url
        ref = gitea.seed()
        gitea.open("beacon").inbox()
    cache = gitea.cache_file("beacon").read_bytes()
    shown = gitea.cli("beacon", "inbox", "--json").json
    assert (shown["stale"], [thread["id"] for thread in shown["threads"]]) == (True, [str(ref)])
    assert gitea.cache_file("beacon").read_bytes() == cache

    ran = gitea.cli("ledger-api", "inbox")
    assert (ran.code, ran.out) == (1, "")
    assert "Could not reach 127.0.0.1" in ran.err


def test_no_failed_read_passes_for_an_empty_result(gitea, relay):
    ref = gitea.seed(by="stranger")
    gitea.comment(ref, "Hello", by="tomas")

    def read():
        transport = gitea.open("beacon").transport
        for page in transport.scan(Selection("acme", "melange")):
            if page.problem:
                raise Unavailable(page.problem)
        transport.look([ref.repo], [ref])
        transport.roles([(ref.repo, "mira")])

    read()
    # Each request fails in turn in the way that looks most like an answer; one fails in all.
    faults = [(path, FAULTS["a proxy's 404"]) for path in {path for _, path in relay.requests}]
    listing = next(path for _, path in relay.requests if "/issues?" in path)
    faults += [(listing, fault) for fault in FAULTS.values()]
    for broken, fault in faults:
        relay.rule = partial(break_one, broken, fault)
        with pytest.raises(Unavailable):
            read()


def break_one(broken, fault, method, path, forward):
    return fault if broken in (path, path.partition("?")[0]) else forward()


def test_a_rate_limit_says_how_long(gitea, relay, time):
    relay.rule = lambda *_: Reply(429, headers=(("Retry-After", "600"),))
    with pytest.raises(RateLimited) as raised:
        gitea.open("beacon").transport.look()
    assert (raised.value.until - time.now()).total_seconds() == pytest.approx(600, abs=60)


def test_the_transport_itself_never_sends_a_write_again(gitea, relay):
    relay.fail_write(0, None, applied=True)
    with pytest.raises(Unavailable):
        gitea.open("atlas").transport.write([CreateIssue("acme/atlas", "Title", "", ())])
    assert len(relay.writes) == len(gitea.issues()) == 1


@pytest.mark.parametrize(("fault", "applied"), [("dropped", True), ("502", True), ("502", False)])
def test_a_lost_reply_at_any_step_leaves_one_of_everything(gitea, relay, fault, applied):
    relay.fail_write(0, FAULTS[fault], applied=applied)
    gitea.do("beacon", "decline", gitea.send("Creates the labels").ref, "No")
    labels = [label["name"] for label in gitea.call("GET", "/repos/acme/atlas/labels")]
    assert len(labels) == len(set(labels))

    # A decline adds a label, removes one, comments and closes.
    for step in range(4):
        relay.fail_write(0, FAULTS[fault], applied=applied)
        ref = gitea.send(f"Thread {step}").ref
        relay.fail_write(step, FAULTS[fault], applied=applied)
        assert gitea.do("beacon", "decline", ref, "No").outcome == "applied"
        assert [name for name in gitea.labels(ref) if "status" in name] == ["status:declined"]
        assert (gitea.issue(ref)["state"], len(gitea.comments(ref))) == ("closed", 1)
    assert len(gitea.issues()) == 5


def test_an_outage_right_after_a_send_is_finished_later_with_one_issue(gitea, relay):
    def go_down(method, path, forward):
        reply = forward()
        if method == "POST" and path.endswith("/issues"):
            relay.rule = lambda *_: Reply(502)
        return reply

    relay.rule = go_down
    assert gitea.cli("atlas", *SEND).code == 6
    relay.mend()
    assert gitea.cli("atlas", *SEND).code == 0
    assert len(gitea.issues()) == 1


def test_the_token_does_not_follow_a_redirect_to_another_server(gitea, relay):
    with Relay(gitea.server.port) as other:
        relay.rule = lambda _, path, __: Reply(307, headers=(("Location", other.url + path),))
        with pytest.raises(Unavailable, match="HTTP 307"):
            gitea.open("beacon").inbox()
        assert other.requests == []


def test_a_proxy_is_used_unless_the_host_is_exempt(gitea):
    with Relay(gitea.server.port) as proxy:
        gitea.open("beacon", http_proxy=proxy.url, no_proxy="127.0.0.1").transport.look()
        assert proxy.requests == []
        assert gitea.open("beacon", HTTP_PROXY=proxy.url).transport.look().login == "tomas"
        assert proxy.requests == [("GET", "/api/v1/user")]


def test_a_server_under_a_path_is_reached(gitea, relay):
    relay.rule = lambda _, path, forward: forward(path.removeprefix("/git"))
    transport = gitea.open("beacon", MELANGE_GITEA_URL=f"{relay.url}/git/").transport
    assert (transport.look().login, relay.requests) == ("tomas", [("GET", "/git/api/v1/user")])


def test_no_gateways_answer_passes_for_giteas(gitea, relay):
    ref, pull = gitea.seed(), gitea.open_pull()
    gitea.add_label(ref.repo, "extra")
    gitea.wait_until_mergeable(pull)
    transport = gitea.open("beacon").transport
    steps = [
        CreateLabel(ref.repo, "new", "ededed", ""),
        CreateIssue(ref.repo, "Title", "", ()),
        AddLabels(ref, ("extra",)),
        RemoveLabels(ref, ("melange",)),
        PostComment(ref, "Hello"),
        Close(ref, "completed"),
        Merge(pull, gitea.head(pull), "merge"),
    ]
    created = {"201": {"status": 201, "body": {"message": "Queued"}}}
    for step, (name, answer) in product(steps, (GATEWAYS | created).items()):
        relay.fail_write(0, as_reply(**answer), applied=False)
        try:
            state = transport.write([step])[0].state
        except Unavailable:
            state = "unknown"
        assert state == "unknown", (step, name)


@pytest.mark.parametrize(("name", "applied"), [("empty 200", False), ("408 in JSON", True)])
def test_a_gateways_answer_is_looked_up_by_its_marker(gitea, relay, name, applied):
    ref = gitea.send("Creates the labels").ref
    relay.fail_write(0, as_reply(**GATEWAYS[name]), applied=applied)
    assert gitea.cli("atlas", *SEND).code == 0
    relay.fail_write(0, as_reply(**GATEWAYS[name]), applied=applied)
    assert gitea.do("beacon", "comment", ref, "Which?").outcome == "applied"
    assert (len(gitea.issues()), len(gitea.comments(ref))) == (2, 1)


@pytest.mark.parametrize("fast", [timedelta(minutes=10), timedelta(days=30)])
def test_a_proxys_fast_clock_doubles_no_send(gitea, relay, fast):
    gitea.send("Creates the labels")
    relay.clock_offset = fast
    relay.fail_write(0, None, applied=True)
    assert gitea.cli("atlas", *SEND).code == 0
    assert len(gitea.issues()) == 2


def test_a_proxys_fast_clock_hides_no_reply(gitea, relay):
    ref, beacon = gitea.seed(), gitea.open("beacon")
    relay.clock_offset = timedelta(minutes=10)
    beacon.inbox()
    gitea.comment(ref, "Any news?", by="mira")
    assert [thread.comments for thread in beacon.inbox()] == [1]


def test_a_500_for_one_thread_leaves_the_rest_of_the_inbox(gitea, relay):
    gitea.comment(gitea.seed(), "Any news?", by="mira")
    sound = gitea.seed()
    relay.rule = partial(break_one, "/api/v1/repos/acme/atlas/issues/1/timeline", Reply(500))
    inbox = gitea.open("beacon").inbox()
    assert ([thread.ref for thread in inbox], inbox.stale) == ([sound], False)
    assert "acme/atlas: #1" in inbox.warnings[0]


@pytest.mark.parametrize("fault", ["dropped", "502", "cut short", "no body"])
def test_a_sync_finishes_though_every_fifth_request_fails(gitea, relay, fault):
    gitea.comment(gitea.seed(), "Any news?", by="mira")
    turns = count()
    relay.rule = lambda _, __, forward: forward() if next(turns) % 5 else FAULTS[fault]
    inbox = gitea.open("beacon").inbox()
    assert (len(inbox), inbox.complete) == (1, True)


def test_a_thread_that_gitea_fails_on_holds_no_other(gitea, relay):
    broken, sound = gitea.seed(), gitea.seed()
    relay.rule = partial(break_one, "/api/v1/repos/acme/atlas/issues/1/timeline", Reply(500))
    seen = gitea.open("beacon").transport.look([sound.repo], [broken, sound])
    assert (list(seen.issues), seen.why_unread(sound)) == ([sound], None)
    assert "HTTP 500" in seen.why_unread(broken)


@pytest.mark.parametrize("body", [b"{}", b'{"message": "OK"}', b"7", b"[[]]"])
def test_other_json_is_no_empty_inbox(gitea, relay, body):
    gitea.seed()
    relay.rule = lambda _, path, forward: Reply(200, body) if "/issues?" in path else forward()
    ran = gitea.cli("beacon", "inbox")
    assert "Inbox zero" not in ran.out
    assert gitea.url.removeprefix("http://") in ran.err


def test_a_brief_ends_though_the_reads_that_it_gave_up_on_do_not(gitea, relay):
    def hang(method, path, forward):
        return None if "/timeline" in path and over.wait() else forward()

    gitea.comment(gitea.seed(), "Any news?", by="mira")
    over, relay.rule = Event(), hang
    with gitea.start("beacon", "brief") as brief:
        try:
            # A read itself would be given 20 seconds.
            assert brief.wait(18) == 0
        finally:
            over.set()
    assert any("/timeline" in path for _, path in relay.requests)

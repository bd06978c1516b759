"""`melange event` on GitHub's own example payloads, and on broken ones."""

import json
from pathlib import Path

import pytest

from melange import InvalidInput
from melange.automation.triggers import read_trigger
from tests.automation.actions import MIRA, TOMAS
from tests.programs import installed

EXAMPLES = "node_modules/@octokit/webhooks-examples/api.github.com/index.json"


@pytest.fixture(scope="module")
def examples():
    events = json.loads(installed(EXAMPLES).read_text(encoding="utf-8"))
    return [(event["name"], payload) for event in events for payload in event["examples"]]


@pytest.mark.real
def test_no_example_is_an_error_or_writes_anything(actions, examples):
    client = actions.org.open("atlas")
    for name, payload in examples:
        handled = client.handle_event(name, payload)
        assert (handled.receipt, handled.events) == (None, ()), name
    assert len(examples) > 100


@pytest.mark.real
def test_every_example_that_can_concern_a_thread_is_understood(actions, issue, beacon, examples):
    client, told = actions.org.open("atlas"), set()
    beacon.add_pull("Page")
    for name, example in examples:
        if name not in ("issues", "issue_comment", "pull_request"):
            continue
        payload = json.loads(json.dumps(example))
        payload["repository"]["full_name"] = "acme/atlas" if "issue" in payload else "acme/beacon"
        subject = payload.get("issue") or payload["pull_request"]
        subject |= {"number": 1, "labels": [{"name": "melange"}], "merged": True}
        if read_trigger(name, payload) is None:
            continue
        if comment := payload.get("comment"):
            issue.repository.roles[comment["user"]["login"]] = "WRITE"
            issue.comment(comment["user"]["login"], comment["body"])
        events = client.handle_event(name, payload).events
        told.add((name, payload["action"], *(event.kind for event in events)))
    assert told == {
        ("issues", "opened", "sent"),
        ("issues", "labeled"),
        ("issues", "assigned"),
        ("issues", "reopened"),
        ("issue_comment", "created", "commented"),
        ("pull_request", "closed"),
    }


def test_a_payload_need_say_little_and_the_forge_overrules_it(actions, issue):
    def pings(name, action, **more):
        repository = {"full_name": "acme/atlas", "name": "atlas"}
        least = {"action": action, "repository": repository, "issue": {"number": 1, "labels": []}}
        return actions.run(events=[(name, least | more)])

    assert pings("issues", "labeled", label={"name": "status:declined"}) == []
    assert pings("issues", "closed") == []
    issue.comment("tomas", "Which format?")
    assert pings("issue_comment", "created", comment={"body": "Which format?"}) == [MIRA]
    actions.org.do("beacon", "accept", "atlas#1", "This week.")
    assert pings("issues", "labeled", label={"name": "Status:Accepted"}) == [MIRA]
    assert actions.discord.messages[-1].embed["description"] == "This week."


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_payload_that_was_saved_by_hand(actions, encoding):
    actions.org.seed()
    name, payload = actions.fired()[0]
    environ = actions.environ(name, payload)
    text = json.dumps(payload, indent=2).replace("\n", "\r\n")
    Path(environ["GITHUB_EVENT_PATH"]).write_bytes(text.encode(encoding))
    ran = actions.org.cli("atlas", "event", "--json", **environ)
    assert ran.json["events"] == [{"kind": "sent", "thread": "acme/atlas#1"}]
    assert actions.pings() == [TOMAS]


@pytest.mark.parametrize(
    "content",
    [
        "",
        "[]",
        '{"action": "opened", "issue": null}',
        '{"action": "opened", "issue": {"number": 1}}',
        '{"action": "opened", "issue": {"number": 1e99}, "repository": {"full_name": "acme/a"}}',
    ],
)
def test_a_broken_payload_is_a_usage_error(actions, content):
    environ = actions.environ("issues", {})
    Path(environ["GITHUB_EVENT_PATH"]).write_text(content)
    assert actions.org.cli("atlas", "event", **environ).code == 2


@pytest.mark.parametrize(
    ("name", "given", "lacks"),
    [
        ("issues", {}, "action"),
        ("issues", {"action": "labeled"}, "label"),
        ("issue_comment", {"action": "created"}, "comment"),
    ],
)
def test_a_payload_that_does_not_say_what_happened_is_refused(local, name, given, lacks):
    payload = {"repository": {"full_name": "acme/atlas"}, "issue": {"number": 1}} | given
    with pytest.raises(InvalidInput, match=f"it lacks '{lacks}'"):
        local.open("atlas").handle_event(name, payload)


@pytest.mark.parametrize(("name", "action"), [("issues", "merged"), ("issue_comment", "opened")])
def test_another_events_action_calls_for_nothing(name, action):
    payload = {"action": action, "repository": {"full_name": "acme/atlas"}, "issue": {"number": 1}}
    assert read_trigger(name, payload) is None


def test_ingesting_reads_only_which_issue_it_is(local):
    local.send()
    payload = {"repository": {"full_name": "acme/atlas"}, "issue": {"number": 1}}
    payload |= {"comment": {"id": 7}, "sender": {"id": 8}}
    assert [e.kind for e in local.open("beacon").ingest("issue_comment", payload)] == ["sent"]


def test_outside_a_workflow_it_says_what_it_needs(local):
    ran = local.cli("atlas", "event")
    assert ran.code == 2
    assert "GITHUB_EVENT_PATH" in ran.err


def test_a_token_that_cannot_read_the_repository_is_not_nothing_to_do(actions):
    actions.org.seed().repository.forbidden = True
    ran = actions.deliver(*actions.fired()[0])
    assert ran.code == 1
    assert "cannot read acme/atlas" in ran.err

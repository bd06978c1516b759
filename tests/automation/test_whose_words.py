"""Only a person's own, visible words act, and a post that arrived twice is shown once."""

import json

import pytest

from melange import MelangeError
from melange.protocol.marker import Marker
from tests.protocol.test_history import MAIL


def test_earlier_mail_and_hidden_comments_resolve_nothing(actions, issue, beacon):
    beacon.add_pull("Page the export").merge()
    issue.comment("tomas", MAIL).createdViaEmail = True
    issue.comment("tomas", "Fixed in beacon#1, a secret").isMinimized = True
    actions.run()
    actions.schedule()
    assert (issue.state, "resolution:PR#1" in issue.label_names) == ("OPEN", False)
    shown = actions.org.cli("atlas", "show", "atlas#1").out
    assert "hidden by a maintainer" in shown
    assert "secret" not in shown
    data = actions.org.cli("atlas", "show", "atlas#1", "--json").out
    assert ('"hidden": true' in data, "secret" in data) == (True, False)


@pytest.mark.parametrize("change", [{"isMinimized": True}, {"body": "Not fixed after all."}])
def test_nor_does_a_link_that_was_taken_back_after_it_was_stored(graphql, time, change):
    issue, pull = graphql.seed(), graphql.hub.repos["acme/beacon"].add_pull("Page the export")
    comment = issue.comment("tomas", "Fixed in beacon#1")
    time.advance(hours=1)
    graphql.open("beacon").inbox()
    vars(comment).update(change)
    pull.merge()
    assert (graphql.cli("beacon", "reconcile", "--yes").code, issue.state) == (0, "OPEN")


@pytest.mark.parametrize(("host", "state"), [("mirror.example", "OPEN"), ("github.com", "CLOSED")])
def test_a_fix_on_another_host_is_not_this_forges(actions, issue, beacon, host, state):
    beacon.add_pull("Page the export").merge()
    issue.comment("tomas", f"Fixed in https://{host}/acme/beacon/pull/1")
    actions.run()
    assert issue.state == state


def test_a_readers_marker_speaks_for_nobody(graphql):
    issue = graphql.seed()
    issue.repository.roles["kai"] = "READ"
    issue.comment("tomas", "Which format?")
    issue.comment("kai", Marker("0a", 0, "atlas", "comment").append_to("Any will do."))
    (thread,) = graphql.open("atlas").inbox().replies
    assert [reply.side for reply in thread.conversation] == ["receiver", "other"]


def test_a_fix_on_a_feature_branch_waits_and_says_why(actions, issue, beacon):
    beacon.add_pull("Page the export", base="feature").merge()
    issue.comment("tomas", "Resolved via beacon#1")
    actions.run()
    assert issue.state == "OPEN"
    said = actions.org.cli("atlas", "reconcile", "--yes").out
    assert "acme/beacon#1 was not merged into the default branch" in said


def test_a_third_construct_is_no_answer(local):
    ref = local.send().id
    local.do("ledger-api", "comment", ref, "+1")
    with pytest.raises(MelangeError, match="Timed out"):
        local.open("atlas").wait(ref, timeout=0)


@pytest.mark.parametrize("flags", [(), ("--json",)])
def test_a_title_gives_the_runner_no_command(actions, flags):
    title = "::error::x ##[error]y\n::stop-commands::z"
    issue = actions.hub.repos["acme/atlas"].add_issue(title, "", ["melange"], "stranger")
    actions.fired()
    issue.close()
    ran = actions.deliver(*actions.fired()[0], *flags)
    log = f"{ran.out}\n{ran.err}"
    assert "error]y" in log
    assert "##[" not in log
    assert not any(line.strip().startswith("::") for line in log.splitlines())
    if flags:
        assert "##[error]y" in json.loads(ran.out)["threads"][0]["title"]


def test_a_thread_that_was_posted_twice_is_listed_once_until_the_copy_is_answered(graphql):
    graphql.send()
    repo, beacon = graphql.hub.repos["acme/atlas"], graphql.open("beacon")
    first = repo.issue_map[1]
    assert beacon.inbox()[0].warnings == ()
    list(beacon.watch(once=True))
    copy = repo.add_issue(first.title, first.body, first.label_names, "mira")
    (listed,) = beacon.inbox()
    assert listed.warnings == ("was posted twice, and has a copy: atlas#2",)
    assert (list(beacon.watch(once=True)), len(beacon.search("export"))) == ([], 1)
    assert "is a copy of atlas#1" in beacon.thread("atlas#2").warnings[0]
    copy.comment("mira", "It happens with CSV only.")
    assert [thread.number for thread in beacon.inbox()] == [1, 2]


def test_a_copy_takes_the_place_of_a_deleted_thread_and_a_forgery_is_no_copy(graphql):
    graphql.send()
    repo, beacon = graphql.hub.repos["acme/atlas"], graphql.open("beacon")
    first = repo.issue_map[1]
    for login in ("mira", "yuki"):
        repo.add_issue(first.title, first.body, first.label_names, login)
    assert [thread.number for thread in beacon.inbox()] == [1, 3]
    first.delete()
    doubt = ("may be a copy of atlas#2, whose marker it bears",)
    assert [(thread.number, thread.warnings) for thread in beacon.inbox()] == [(2, ()), (3, doubt)]

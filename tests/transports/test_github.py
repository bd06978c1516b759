"""What GitHub's transports tell beyond the contract, and what it costs."""

import re
import threading
from datetime import timedelta

import pytest

from melange.protocol import Ref
from melange.transport import Role, Selection
from tests.org import finish
from tests.standin.executor import Problem
from tests.standin.price import price

ATLAS = "acme/atlas"
NAMED = dict.fromkeys((ATLAS, "acme/beacon", "acme/ledger-api"))
WORKFLOW = {"GH_TOKEN": "token-github-actions[bot]"}


def read(org, issue):
    ref = Ref(issue.repository.nameWithOwner, issue.number)
    return org.open("beacon").transport.look(issues=[ref]).issues[ref]


def scan(org, since=NAMED):
    recent = org.hub.now() - timedelta(days=8)
    selection = Selection("acme", "melange", since, recent, ("to:beacon", "from:beacon"))
    org.hub.requests.clear()
    return list(org.open("beacon").transport.scan(selection))


def add(repo, count, *, days, closed=False):
    at = repo.hub.now() - timedelta(days=days)
    issues = [repo.add_issue("Title", labels=["melange"], at=at) for _ in range(count)]
    for issue in issues if closed else ():
        issue.state, issue.closedAt = "CLOSED", issue.updatedAt
    return {Ref(repo.nameWithOwner, issue.number) for issue in issues}


@pytest.mark.parametrize(("repos", "requests"), [(1, 1), (3, 1), (10, 2), (20, 2), (50, 3)])
def test_a_first_scan_costs_what_is_active(graphql, repos, requests):
    hub = graphql.hub
    for number in range(3, repos):
        hub.add_repo(f"acme/service-{number}")
    places, active = list(hub.repos.values())[:repos], set()
    for repo in places:
        add(repo, 2000 // repos, days=100, closed=True)
    for number in range(20):
        active |= add(places[-1 - number % repos], 1, days=number * 9)
    active |= add(places[0], 3, days=2, closed=True)

    pages = scan(graphql)

    assert sorted(issue.ref for page in pages for issue in page.issues) == sorted(active)
    assert {p.repo: p.total for p in pages} == {
        repo.nameWithOwner: len(repo.issue_map) for repo in hub.repos.values()
    }
    assert len(hub.requests) == requests
    assert sum(price(seen.query).points for seen in hub.requests) <= 4 + requests


@pytest.mark.parametrize("repo", [ATLAS, "acme/unnamed"])
@pytest.mark.parametrize("others_are_known", [False, True])
def test_what_is_active_passes_any_page_size(graphql, repo, others_are_known):
    graphql.hub.add_repo("acme/unnamed")
    place = graphql.hub.repos[repo]
    add(place, 5, days=100, closed=True)
    active = add(place, 130, days=100) | add(place, 140, days=1, closed=True)
    since = NAMED | {"acme/beacon": graphql.hub.now() if others_are_known else None}
    assert sorted(i.ref for page in scan(graphql, since) for i in page.issues) == sorted(active)


@pytest.mark.parametrize("days", [0, 100])
def test_a_stamp_shows_a_renamed_label_at_no_cost(graphql, days):
    repo, since = graphql.hub.repos[ATLAS], dict.fromkeys(NAMED, graphql.hub.now() - timedelta(1))
    add(repo, 1, days=days)
    repo.ensure_label("to:beakon")

    def stamp():
        (page,) = (page for page in scan(graphql, since) if page.repo == ATLAS)
        assert [price(seen.query).points for seen in graphql.hub.requests] == [2]
        return page.label_stamp

    stamps = [stamp()]
    repo.rename_label("to:beakon", "To:Beacon")
    stamps.append(stamp())
    repo.delete_label("to:beacon")
    repo.ensure_label("to:beacn")
    repo.rename_label("to:beacn", "to:beacon")
    stamps.append(stamp())
    repo.ensure_label("bug")
    assert (len(set(stamps)), stamp()) == (3, stamps[-1])


def test_a_closing_says_whether_a_merge_did_it(graphql):
    issue = graphql.seed()
    pull = issue.repository.add_pull("Fix")
    for closer in None, pull, Problem("FORBIDDEN", "Resource not accessible"):
        issue.close(by="tomas", closer=closer)
        issue.reopen(by="mira")
    closings = [each for each in read(graphql, issue).activities if each.kind == "closed"]
    assert [each.by_merge for each in closings] == [False, True, False]


def test_a_comment_that_another_edited_keeps_its_authors_text(graphql):
    issue = graphql.seed()
    plain, own, taken, revised, back, erased = (issue.comment("tomas", "Posted") for _ in range(6))
    for comment in own, revised, erased:
        comment.edit("Revised")
    for comment in taken, revised, back, erased:
        comment.edit("Another's", by="mira")
    back.edit("Taken back")
    erased.revisions[1].delete()
    assert [(each.body, each.authors_body) for each in read(graphql, issue).comments] == [
        (plain.body, None),
        ("Revised", None),
        ("Another's", "Posted"),
        ("Another's", "Revised"),
        ("Taken back", None),
        ("Another's", None),
    ]
    assert len(graphql.hub.requests) == 2


def test_an_authors_own_edit_costs_no_request(graphql):
    issue = graphql.seed()
    issue.comment("tomas", "Posted").edit("Revised")
    read(graphql, issue)
    assert len(graphql.hub.requests) == 1


@pytest.mark.parametrize("signed_in", [{}, WORKFLOW], ids=["a person", "a workflow"])
@pytest.mark.parametrize("private", [False, True])
def test_a_crowds_roles_take_few_requests(graphql, signed_in, private):
    hub, repo = graphql.hub, graphql.hub.repos[ATLAS]
    repo.isPrivate = private
    repo.roles |= {"noor": "TRIAGE", "github-actions": "WRITE"}
    hub.team_members.add("noor")
    # The last has a name that is part of a member's.
    crowd = [(ATLAS, login) for login in (*(f"fan-{n}" for n in range(99)), "noo")]
    told = graphql.open("atlas", **signed_in).transport.roles([*crowd, (ATLAS, "noor")])
    assert told.pop((ATLAS, "noor")) == Role.TRIAGE
    assert told == dict.fromkeys(crowd, Role.NONE if private else Role.READ)
    assert len(hub.requests) <= 6


def test_a_reader_is_told_nothing_of_a_crowd(graphql):
    crowd = [(ATLAS, f"fan-{number}") for number in range(100)]
    assert graphql.open("atlas", GH_TOKEN="token-visitor").transport.roles(crowd) == {}
    assert len(graphql.hub.requests) == 2


@pytest.mark.parametrize("github", ["gh"], indirect=True)
@pytest.mark.parametrize("waited", [0, 60])
def test_a_gh_that_is_started_ahead_sends_one_request_or_none(github, monkeypatch, waited):
    monkeypatch.setattr("melange_github.gh._READY_FOR", 30 - waited)
    client = github.open("beacon")
    ready = client.transport._wire._ready
    client.transport.get_ready(), client.transport.get_ready()
    started = [process for _, process in ready]
    assert client.transport.look().login == "tomas"
    started += [process for _, process in ready]
    client.close()
    assert (len(github.hub.requests), {p.poll() is None for p in started}) == (1, {False})


@pytest.mark.parametrize("github", ["gh"], indirect=True)
def test_a_gh_that_waited_in_vain_leaves_no_other_behind_each_later_read(github):
    client = github.open("beacon")
    ready = client.transport._wire._ready
    client.transport.get_ready()
    started, unused = ready.pop()
    ready.append((started - 60, unused))
    client.transport.get_ready()
    client.transport.look()
    assert (list(ready), unused.poll() is None) == ([], False)


def test_a_timeline_says_who_was_assigned_and_by_whom(graphql):
    issue = graphql.hub.repos[ATLAS].add_issue("Title")
    issue.assign("tomas", by="yuki")
    issue.unassign("tomas")
    issue.assign("gone", by="yuki")
    issue.events[-1].assignee = None
    assert [(a.kind, a.assignee, a.actor.login) for a in read(graphql, issue).activities] == [
        ("assigned", "tomas", "yuki"),
        ("unassigned", "tomas", "tomas"),
        ("assigned", "ghost", "yuki"),
    ]


def test_a_search_takes_a_request_for_each_hundred_and_none_for_the_newest(graphql):
    hub = graphql.hub
    for number in range(345):
        hub.repos[ATLAS].add_issue("Title", "Text", [("one", "two", "other")[number % 3]])
    found = graphql.open("beacon").transport.containing([ATLAS], "Text", ["one", "two"], ["other"])
    assert (len(found), len(hub.requests)) == (230 + 100, 3)


def test_the_next_page_is_on_its_way_while_many_issues_are_stored(graphql):
    add(graphql.hub.repos[ATLAS], 150, days=1)
    asked = threading.Event()
    graphql.hub.fail(skip=1, status=0, then=asked.set)
    pages = graphql.open("beacon").transport.scan(Selection("acme", "melange", {ATLAS: None}))
    assert len(next(page for page in pages if page.issues).issues) == 100
    assert asked.wait(30)
    assert ([len(page.issues) for page in pages], len(graphql.hub.requests)) == ([50], 2)


def test_a_read_from_the_store_loads_nothing_that_makes_requests(graphql):
    graphql.open("beacon").threads()
    environ = {"MELANGE_TRANSPORT": "auto", "PYTHONPROFILEIMPORTTIME": "1"}
    loaded = finish(graphql.start("beacon", "threads", **environ)).err
    assert "melange_github.transport" in loaded
    assert not re.search(r"melange_github\.(api|fragments)|melange\.http\.reply|subprocess", loaded)


def test_a_scan_asks_for_nothing_else_while_the_next_page_is_on_its_way(graphql):
    talked_of = graphql.hub.repos[ATLAS].add_issue("Title", labels=["melange"])
    add(graphql.hub.repos[ATLAS], 149, days=0)
    for _ in range(100):
        talked_of.comment("mira", "More")
    transport = graphql.open("beacon").transport
    post, askers = transport._wire.post, []

    def noting(query, *more):
        askers.append(("before:" in query, threading.current_thread() is threading.main_thread()))
        return post(query, *more)

    transport._wire.post = noting
    pages = list(transport.scan(Selection("acme", "melange", {ATLAS: None})))
    assert sum(len(page.issues) for page in pages) == 150
    assert askers == [(False, True), (True, True), (False, False)]


@pytest.mark.parametrize("github", ["gh"], indirect=True)
def test_closing_ends_the_gh_that_fetches_a_page_nobody_will_read(github, monkeypatch):
    add(github.hub.repos[ATLAS], 150, days=1)
    asked, over, started = threading.Event(), threading.Event(), []
    github.hub.fail(skip=1, status=None, then=lambda: asked.set() or over.wait(30))
    client = github.open("beacon")
    wire, start = client.transport._wire, client.transport._wire._start
    monkeypatch.setattr(wire, "_start", lambda *a: started.append(start(*a)) or started[-1])
    pages = client.transport.scan(Selection("acme", "melange", {ATLAS: None}))
    try:
        assert next(page for page in pages if page.issues)
        assert asked.wait(30)
        client.close()
        assert all(process.wait(5) is not None for process in started)
    finally:
        over.set()

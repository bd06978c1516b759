"""Teams under other owners."""

import pytest

from melange import Ambiguous, NotFound
from tests.setup.company import Company, configure

SDK = "globex/sdk"


def know(org, name, other, repo, *operators):
    entry = {"repo": repo, "operators": list(operators)}
    configure(org.root / name, **{f"melange__constructs__{other}": entry})


def add_sdk(org, **roles):
    """beacon and sdk know each other. Gives sdk's folder."""
    company = Company(org)
    folder = company.repository(SDK, gus="write", **roles)
    company.init("gus", folder)
    entry = {"repo": "acme/beacon", "operators": ["tomas"]}
    configure(folder, melange__constructs={"beacon": entry, "atlas": {"repo": "acme/atlas"}})
    company.push(folder)
    know(org, "beacon", "sdk", SDK, "gus")
    return folder


@pytest.fixture
def sdk(graphql):
    """The repository of sdk, which beacon knows."""
    know(graphql, "beacon", "sdk", SDK, "gus")
    return graphql.hub.add_repo(SDK, {"mira": "WRITE", "tomas": "WRITE"})


def ids(threads):
    return [thread.id for thread in threads]


def test_threads_cross_in_both_directions_and_no_others_are_shown(org, admin):
    folder = add_sdk(org, tomas="triage")
    theirs, private = (admin.send("gus", folder, to) for to in ("beacon", "atlas"))
    ours, inside = org.send(by="beacon", to="sdk"), org.send()

    beacon = org.open("beacon")
    inbox = beacon.inbox()
    assert (set(ids(inbox)), inbox.complete) == ({theirs, inside.id}, True)
    assert set(ids(beacon.threads())) == {theirs, ours.id, inside.id}
    assert (ids(beacon.search("atlas")).count(private), told_of(org, private)) == (0, False)
    assert [thread["id"] for thread in admin.inbox("gus", folder)] == [ours.id]

    assert org.do("beacon", "accept", "sdk#1").outcome == "applied"
    assert org.do("beacon", "comment", private, "Me too").outcome == "refused"
    with pytest.raises(NotFound, match="only a named construct's threads to us"):
        beacon.thread(private)


def told_of(org, id):
    return id in org.cache_file("beacon").read_text()


def test_an_ordinary_inbox_still_takes_one_request(graphql):
    for number in range(12):
        repo = f"owner{number}/tool{number}"
        graphql.hub.add_repo(repo)
        know(graphql, "beacon", f"tool{number}", repo)
        graphql.seed(repo=repo)
        graphql.seed(repo=repo, to="atlas")
    graphql.open("beacon").inbox()
    graphql.seed(repo=repo)
    graphql.hub.requests.clear()
    assert (len(graphql.open("beacon").inbox()), len(graphql.hub.requests)) == (13, 1)


def test_a_repository_that_nobody_names_is_never_read(graphql, sdk):
    graphql.hub.add_repo("globex/vault")
    graphql.seed(repo="globex/vault")
    graphql.seed(repo=SDK)
    beacon = graphql.open("beacon")
    assert ids(beacon.threads(sync=True)) == [f"{SDK}#1"]
    with pytest.raises(NotFound, match="outside acme"):
        beacon.thread("globex/vault#1")
    assert "vault" not in str(graphql.hub.requests)

    configure(graphql.root / "beacon", melange__constructs__sdk=None)
    graphql.hub.requests.clear()
    assert ids(graphql.open("beacon").inbox()) == []
    assert "globex" not in str(graphql.hub.requests)


def test_only_that_constructs_threads_count_there(graphql, sdk):
    graphql.seed("By a visitor", repo=SDK).author = graphql.hub.actor("visitor")
    for title, claim in ("A false claim", "atlas"), ("By a neighbour", "cli"):
        issue = graphql.seed(title, repo=SDK)
        issue.remove_labels("from:sdk")
        issue.add_labels(f"from:{claim}")
    assert ids(graphql.open("beacon").threads()) == []
    know(graphql, "beacon", "cli", SDK)
    assert [thread.title for thread in graphql.open("beacon").threads()] == ["By a neighbour"]


def test_a_member_whom_the_forge_does_not_vouch_for_is_not_hidden(graphql, sdk):
    sdk.roles = {"noor": "WRITE"}
    graphql.hub.private_members.add("noor")
    graphql.seed(repo=SDK).author = graphql.hub.actor("noor")
    assert [thread.outside for thread in graphql.open("beacon").inbox()] == [True]


def test_a_thread_that_is_readdressed_or_deleted_there_goes(graphql, sdk):
    moved, deleted = graphql.seed(repo=SDK), graphql.seed(repo=SDK)
    beacon = graphql.open("beacon")
    assert graphql.do("beacon", "amend", "sdk#1", to="atlas").outcome == "applied"
    assert (ids(beacon.inbox()), "to:atlas" in moved.label_names) == ([f"{SDK}#2"], True)
    deleted.delete()
    assert ids(beacon.inbox()) == []


def test_a_short_name_that_fits_two_owners_is_asked_about(graphql, sdk):
    graphql.hub.add_repo("acme/sdk")
    for repo in SDK, "acme/sdk", "acme/sdk":
        graphql.seed(repo=repo)
    beacon = graphql.open("beacon")
    beacon.inbox()
    assert beacon.thread("sdk#2").id == "acme/sdk#2"
    with pytest.raises(Ambiguous) as raised:
        beacon.accept("sdk#1")
    assert {id for id, _ in raised.value.candidates} == {f"{SDK}#1", "acme/sdk#1"}


def test_a_hub_under_another_owner_is_read_whole(graphql):
    graphql.hub.add_repo("guild/hub")
    configure(graphql.root / "beacon", construct__hub="guild/hub")
    graphql.seed(repo="guild/hub", to="atlas")
    sent = graphql.send(by="beacon", to="atlas")
    assert set(ids(graphql.open("beacon").threads())) == {"guild/hub#1", sent.id}


def test_the_preview_says_why_a_send_cannot_arrive(org, admin):
    def warnings():
        return org.open("beacon").send("sdk", "Slow", impact="important").changes[0].warnings

    folder = add_sdk(org, tomas="read")
    assert warnings() == ()

    configure(folder, melange__constructs__beacon=None)
    admin.push(folder)
    cure = "Ask it to set melange.constructs.beacon.repo to acme/beacon"
    assert warnings() == (f"sdk will not see this: its inbox looks in globex. {cure}",)

    if org.hub:
        org.hub.repos["acme/beacon"].isPrivate = True
    else:
        org.call("PATCH", "/repos/acme/beacon", {"private": True})
    assert "sdk cannot see acme/beacon. Let gus read it" in warnings()

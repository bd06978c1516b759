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


def test_teams_on_a_hub_under_another_owner_need_nothing_else(org, admin):
    hub = admin.repository("guild/hub", lena="write", ivo="triage", gus="triage")
    comet = admin.repository("acme/comet", ivo="write")
    sdk = admin.repository(SDK, gus="write")
    for login, folder in ("lena", hub), ("ivo", comet), ("gus", sdk):
        admin.init(login, folder, "--hub", "guild/hub")
    entries = {"comet": ("acme/comet", "ivo"), "sdk": (SDK, "gus"), "elm": (None, "lena")}
    for name, (repo, login) in entries.items():
        entry = {"repo": repo, "hub": "guild/hub", "operators": [login]}
        configure(hub, **{f"melange__constructs__{name}": entry})
    admin.push(hub)
    admin.run("lena", hub, "init", "--yes")

    words = ("send", "sdk", "Slow", "--impact", "important", "--yes", "--json")
    sent = admin.run("ivo", comet, *words).json
    assert "warning" not in sent["plan"]["preview"]
    other = admin.send("ivo", comet, "elm")
    inbox = admin.run("gus", sdk, "inbox", "--json").json
    assert ([t["from"] for t in inbox["threads"]], inbox["complete"]) == (["ivo@comet"], True)
    assert admin.thread("gus", sdk, other)["to"] == "elm"
    admin.run("gus", sdk, "accept", "hub#1", "--yes")
    found = admin.findings("ivo", comet)
    assert (found["warning"], found["error"]) == ([], [])


def doubts(org, to="sdk"):
    return org.open("beacon").send(to, "Slow", impact="important").changes[0].warnings


def test_a_send_within_a_hub_elsewhere_takes_two_requests(graphql):
    graphql.hub.add_repo("guild/hub")
    hubs = dict.fromkeys(("construct__hub", "melange__constructs__atlas__hub"), "guild/hub")
    configure(graphql.root / "beacon", **hubs)
    graphql.send(by="beacon", to="atlas")
    graphql.hub.requests.clear()
    graphql.send("Another", by="beacon", to="atlas")
    assert len(graphql.hub.requests) == 2


def test_from_a_hub_elsewhere_the_preview_tells_who_will_hear(graphql):
    admin, atlas = Company(graphql), graphql.root / "atlas"
    graphql.hub.add_repo("guild/hub")
    configure(graphql.root / "beacon", construct__hub="guild/hub")

    def doubt_and_inbox(**entry):
        configure(atlas, **{f"melange__constructs__beacon__{k}": v for k, v in entry.items()})
        admin.push(atlas, "acme/atlas")
        return "".join(doubts(graphql, "atlas")), len(graphql.open("atlas").inbox())

    assert "atlas may not see this, unless it lists guild/hub" in doubts(graphql, "atlas")[0]
    graphql.send(by="beacon", to="atlas")
    unheard = "atlas will not see this: {}. Ask it to set melange.constructs.beacon.{}".format
    assert doubt_and_inbox() == (unheard("its inbox looks in acme", "hub to guild/hub"), 0)
    assert doubt_and_inbox(hub="guild/hub", operators=["zed"]) == (
        unheard("it does not list tomas among the operators of beacon", "operators"),
        0,
    )
    assert doubt_and_inbox(operators=["tomas"]) == ("", 1)


def test_a_receiver_that_knows_our_old_name_still_hears(org, admin):
    folder = add_sdk(org, tomas="read")
    admin.rename("acme/beacon", "acme/lighthouse")
    configure(org.root / "beacon", construct__repo="acme/lighthouse")
    assert doubts(org) == ()
    assert "never sees" not in org.cli("beacon", "doctor").out
    sent = org.send(by="beacon", to="sdk")
    assert [thread["id"] for thread in admin.inbox("gus", folder)] == [sent.id]


def test_in_a_shared_repository_only_the_receivers_own_list_counts(graphql):
    admin = Company(graphql)
    root = admin.repository(SDK, gus="write", tomas="read")
    for name in "sdk", "cli":
        admin.init("gus", root / name, "--name", name)
        know(graphql, "beacon", name, SDK, "gus")
    configure(root / "cli", melange__constructs__beacon={"repo": "acme/beacon"})
    admin.push(root)
    assert (doubts(graphql, "cli"), len(doubts(graphql, "sdk"))) == ((), 1)
    configure(root, melange__constructs__beacon={"repo": "acme/beacon"})
    admin.push(root)
    assert doubts(graphql, "sdk") == ()


def test_readdressing_warns_as_sending_does(graphql):
    add_sdk(graphql, tomas="read")
    sent = graphql.send(by="ledger-api")
    (warning,) = graphql.open("beacon").amend(sent, to="sdk").changes[0].warnings
    assert warning.endswith("set melange.constructs.ledger-api.repo to acme/ledger-api")


def test_the_preview_says_why_a_send_cannot_arrive(org, admin):
    folder = add_sdk(org, tomas="read")
    assert doubts(org) == ()

    configure(folder, melange__constructs__beacon=None)
    admin.push(folder)
    cure = "Ask it to set melange.constructs.beacon.repo to acme/beacon"
    assert doubts(org) == (f"sdk will not see this: its inbox looks in globex. {cure}",)

    if org.hub:
        org.hub.repos["acme/beacon"].isPrivate = True
    else:
        org.call("PATCH", "/repos/acme/beacon", {"private": True})
    assert "sdk cannot see acme/beacon. Let gus read it" in doubts(org)

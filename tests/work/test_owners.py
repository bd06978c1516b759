"""Who has a thread, and who is pinged about it."""

import json

import pytest

from tests.automation.actions import TOMAS
from tests.setup.company import CONFIG, configure
from tests.work.support import describe, publish

KIM = str(10**17 + 9)


@pytest.fixture
def org(graphql, hub):
    """beacon's two people can only read atlas#1."""
    describe(graphql, "beacon", operators=["tomas", "kim"])
    publish(graphql)
    hub.repos["acme/atlas"].roles |= {"tomas": "READ", "kim": "READ"}
    graphql.seed()
    return graphql


def as_kim(org, *arguments):
    home = str(org.root / "kim")
    return org.cli("beacon", *arguments, GH_TOKEN="token-kim", MELANGE_HOME=home)


def thread(org):
    return org.open("atlas").thread("atlas#1")


def test_whoever_accepts_has_it_and_a_second_accept_says_so(org):
    org.do("beacon", "accept", "atlas#1")
    assert "already accepted, and tomas has it" in as_kim(org, "accept", "atlas#1", "--yes").out


def test_a_reader_assigns_and_every_view_names_the_owner(org):
    ran = org.cli("beacon", "assign", "atlas#1", "@kim", "--yes")
    assert "✓ Assigned atlas#1 to kim: Export stops early" in ran.out
    assert (thread(org).owner, thread(org).progress) == ("kim", "answered")
    org.do("beacon", "accept", "atlas#1")
    assert "kim has it already" in as_kim(org, "assign", "atlas#1", "me", "--yes").out
    assert "Owner:  kim" in org.cli("atlas", "show", "atlas#1").out
    for command in ("inbox", "threads"):
        assert "👤 kim" in org.cli("beacon", command).out


@pytest.mark.parametrize("words", [["atlas#1"], ["1"], ["atlas#1", "none"], ["atlas#1", "a b"], []])
def test_assign_needs_a_login(org, hub, words):
    assert (org.cli("beacon", "assign", *words, "--yes").code, hub.writes) == (2, [])


def test_only_the_receivers_people_assign(org, hub):
    assert "only its receiver" in org.do("atlas", "assign", "atlas#1", "kim").reason
    unlisted = org.cli("beacon", "assign", "atlas#1", "kim", "--yes", GH_TOKEN="token-eve")
    assert (unlisted.code, "not among beacon's operators" in unlisted.err) == (1, True)
    assert not hub.writes


@pytest.mark.parametrize(
    ("login", "words", "owner", "objection"),
    [
        ("tomas", "/assign @kim, she knows it", "kim", ""),
        ("kim", "/assign me", "kim", ""),
        ("tomas", "/assign", None, "needs a login"),
        ("mira", "/assign kim", None, "not among beacon's operators"),
        ("eve", "/assign eve", None, "not among beacon's operators"),
    ],
)
def test_a_typed_assign_counts_as_any_command_does(org, hub, login, words, owner, objection):
    hub.issue("acme/atlas#1").comment(login, words)
    seen = thread(org)
    assert (seen.owner, bool(seen.conversation[0].objection)) == (owner, bool(objection))
    assert objection in seen.conversation[0].objection


def test_a_sender_cannot_type_an_owner_for_a_receiver_that_lists_nobody(graphql):
    describe(graphql, "beacon", operators=[])
    publish(graphql)
    graphql.seed().comment("mira", "/assign kim")
    assert (thread(graphql).owner, thread(graphql).progress) == (None, "silent")


def test_an_assign_that_cannot_be_confirmed_is_warned_of(org, hub):
    hub.repos["acme/atlas"].files[CONFIG] = "melange: ["
    hub.issue("acme/atlas#1").comment("tomas", "/assign kim")
    seen = thread(org)
    assert (seen.owner, seen.warnings[-1][:29]) == (None, "tomas's assign is unconfirmed")


def test_the_forges_assignee_counts_if_the_receiver_lists_them(org, hub):
    issue, owners = hub.issue("acme/atlas#1"), []
    issue.comment("tomas", "/accept")
    for change, login in [(issue.assign, "mira"), (issue.assign, "kim"), (issue.unassign, "kim")]:
        change(login, by="mira")
        owners.append(thread(org).owner)
    assert owners == ["tomas", "kim", "tomas"]


def test_a_forwarded_thread_has_no_owner(org):
    org.do("beacon", "assign", "atlas#1", "kim")
    org.do("atlas", "amend", "atlas#1", to="ledger-api")
    assert thread(org).owner is None


def test_the_brief_leaves_out_a_teammates_work_and_the_inbox_does_not(org):
    org.seed("Totals drift")
    org.do("beacon", "accept", "atlas#1")
    as_kim(org, "accept", "atlas#2", "--yes")
    beacon = org.open("beacon")
    assert [each.number for each in beacon.inbox().work] == [1, 2]
    assert beacon.brief().work == ("acme/atlas#1",)
    assert as_kim(org, "brief", "--json").json["work"] == ["acme/atlas#2"]


def in_the_entry(org):
    describe(org, "beacon", discord_ids={"Kim": KIM})


def in_the_roster(org):
    entry = {"repo": "acme/beacon", "discord_id": TOMAS, "discord_ids": {"kim": KIM}}
    org.hub.add_repo("acme/roster").files[CONFIG] = json.dumps(
        {"melange": {"constructs": {"beacon": entry}}}
    )
    configure(org.root / "atlas", melange__roster="acme/roster", melange__constructs__beacon=None)


def in_the_registry(org):
    (org.root / "atlas/registry.json").write_text(json.dumps({"operator_map": {"kim": KIM}}))
    configure(org.root / "atlas", melange__registry="registry.json")


@pytest.mark.parametrize(
    ("name_kim", "pinged"),
    [(in_the_entry, KIM), (in_the_roster, KIM), (in_the_registry, KIM), (id, TOMAS)],
)
def test_a_ping_goes_to_the_owner_if_their_id_is_known(org, discord, time, name_kim, pinged):
    name_kim(org)
    org.seed("Totals drift")
    org.do("beacon", "assign", "atlas#1", "kim")
    org.do("atlas", "amend", "atlas#1", deadline=(day := time.now().date()))
    webhook = {"MELANGE_DISCORD_WEBHOOK": discord.url}
    org.cli("atlas", "comment", "atlas#1", "-m", "Any news?", "--yes", **webhook)
    assert discord.messages.pop().pinged == {pinged}

    time.advance(days=10)
    for _ in "12":
        org.cli("atlas", "remind", **webhook)
    told = {min(each.pinged): each.embed["description"] for each in discord.messages}
    assert len(discord.messages) == len(told) == len({pinged, TOMAS})
    assert f"Due by {day} from kim" in told[pinged]
    assert "Totals drift" in told[TOMAS]


def test_a_new_deadline_on_accepted_work_warns_of_nothing(local):
    local.send()
    local.do("beacon", "accept", "atlas#1")
    ran = local.cli("beacon", "accept", "atlas#1", "--deadline", "2099-01-01", "--yes")
    assert (ran.code, "⚠" in ran.out + ran.err) == (0, False)

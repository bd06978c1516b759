"""The manual's policy, installed as a distribution, stops a write from wherever it comes."""

import pytest

from melange import Refused, approve_all
from tests.agents.conftest import connect, serve  # noqa: F401
from tests.champion.support import Deputy, good_pull
from tests.discord.conftest import install  # noqa: F401
from tests.manual import listing

RULES = listing("melange_house_rules.py")
BLOCKED = "house_rules: atlas is blocked on acme/atlas#1."
NO_MERGE_OF_ONE = """
import melange

@melange.hookimpl
def melange_review(plan):
    if any(step.kind == "merge" and step.pull.number == 1 for step in plan.steps):
        yield melange.Objection("A person merges this one.")
"""


@pytest.fixture
def beacon(local, install):  # noqa: F811
    local.send("Blocked", block=True)
    local.send("Other")
    install(RULES, "house_rules")
    return local.open("beacon")


def statuses(client):
    return [client.thread(f"atlas#{number}").status for number in (1, 2)]


def test_it_asks_for_evidence(local, beacon):
    send = ("beacon", "send", "atlas", "Maps are blank", "--impact", "game-changing", "--yes")
    ran = local.cli(*send, "--json")
    assert (ran.code, ran.json["error"]["code"]) == (1, "objection")
    assert local.cli(*send, "--evidence", "Every tile is a 404.").code == 0
    assert len(local.open("atlas").inbox()) == 1


def test_a_plan_passes_without_the_thread_that_it_objects_to(beacon):
    plan = beacon.decline(beacon.inbox(), "Not planned.")
    with pytest.raises(Refused, match=BLOCKED):
        beacon.apply(plan, approve=approve_all)
    assert beacon.apply(plan.without("atlas#1"), approve=approve_all).ok
    assert statuses(beacon) == ["open", "declined"]


def test_it_lets_a_blocked_duplicate_follow_its_original(beacon):
    assert beacon.apply(beacon.duplicate("atlas#1", of="atlas#2"), approve=approve_all).ok


def test_it_warns_of_many_declines(local, beacon):
    atlas = local.open("atlas")
    plan = sum(atlas.send("beacon", f"Wish {n}", impact="important") for n in range(21))
    sent = [result.thread for result in atlas.apply(plan, approve=approve_all).results]
    assert "⚠ house_rules: That is 21 declines" in beacon.decline(sent, "No.").preview()


def test_a_dry_run_fails_as_the_real_one_would(local, beacon):
    name = beacon.propose(beacon.decline("atlas#2", "No.") + beacon.accept("atlas#1")).plan.id
    local.do("atlas", "block", "atlas#2")
    for command, code in [
        (("decline", "1", "-m", "No."), 1),
        (("approve", name), 1),
        (("approve", name, "--skip", "1"), 1),
        (("approve", name, "--skip", "2"), 0),
    ]:
        ran = local.cli("beacon", *command, "--dry-run")
        assert (ran.code, "is blocked on" in ran.out) == (code, bool(code)), ran
    assert statuses(beacon) == ["open", "open"]


def test_it_stops_an_agent(local, beacon, serve):  # noqa: F811
    pytest.importorskip("mcp")
    error = serve(local, "beacon")("propose_decline", ref="atlas#1", message="No.")["error"]
    assert (error["code"], BLOCKED in str(error), beacon.pending()) == ("objection", True, [])


async def test_it_stops_the_full_screen_view(beacon):
    pytest.importorskip("textual")
    from tests.tui.driver import driving

    async with driving(beacon) as ui:
        await ui.see("To triage (2)")
        await ui.press("d")
        await ui.type("Out of scope")
        await ui.see("The plan is refused")
    assert (statuses(beacon), beacon.log()) == (["open", "open"], [])


@pytest.mark.parametrize("is_granted", [False, True])
def test_the_champion_holds_what_it_refuses_and_goes_on(graphql, install, is_granted):  # noqa: F811
    pulls = [good_pull(graphql, title) for title in ("Refused", "Allowed")]
    install(NO_MERGE_OF_ONE, "no_merge")
    deputy = Deputy(graphql)
    if is_granted:
        deputy.grant()

    refused, _ = deputy.champion.run().items
    if not is_granted:
        assert deputy.approve().ok

    assert (refused.verdict, "A person merges" in refused.reasons[0]) == ("hold", True)
    assert [pull.state for pull in pulls] == ["OPEN", "MERGED"]


@pytest.mark.parametrize(
    "source",
    [None, "import lost_dependency", NO_MERGE_OF_ONE.replace("review", "reveiw")],
    ids=["missing", "broken", "misspelt"],
)
def test_where_it_is_required_and_does_not_load_nothing_is_written(local, install, source):  # noqa: F811
    ref, file = local.send().ref, local.root / "beacon/.loa.config.yaml"
    required = "melange:\n  required_plugins: [house_rules]\n"
    file.write_text(file.read_text().replace("melange:\n", required))
    if source:
        install(source, "house_rules")
    ran = local.cli("beacon", "accept", ref, "--yes")
    assert (ran.code, "install a working copy" in ran.err) == (1, True)
    assert local.open("beacon").thread(ref).status == "open"


def test_one_with_a_misspelt_argument_refuses_as_one_that_raises_does(local, install):  # noqa: F811
    install(NO_MERGE_OF_ONE.replace("(plan)", "(plan, ctx)"), "house_rules")
    ran = local.cli("atlas", "send", "beacon", "Hi", "--impact", "important", "--yes")
    assert (ran.code, "'ctx'" in ran.err, len(local.open("beacon").inbox())) == (1, True, 0)


def test_one_with_a_misspelt_name_is_warned_of_before_the_preview(local, install):  # noqa: F811
    install(NO_MERGE_OF_ONE.replace("review", "reveiw"), "house_rules")
    ran = local.cli("atlas", "send", "beacon", "Hi", "--impact", "important", "--yes")
    assert ran.err.index("Did you mean melange_review?") < ran.err.index("Send to beacon")


def test_what_a_plugin_prints_stays_out_of_the_json(local, install):  # noqa: F811
    install(NO_MERGE_OF_ONE.replace("    if", "    print('Looking')\n    if"), "house_rules")
    ran = local.cli("atlas", "say", "tell beacon the export is broken", "--yes", "--json")
    assert (ran.json["plan"]["state"], "Looking" in ran.err) == ("applied", True)

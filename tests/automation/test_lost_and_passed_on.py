"""News that no label announces: an action whose run was lost, and what concerns a tied thread."""

import pytest

from melange import approve_all
from melange_github.actions.files import workflows
from tests.automation.actions import BOT, MIRA, TOMAS, YUKI
from tests.automation.test_announcing import from_form
from tests.automation.test_without_labels import read_only
from tests.setup.company import configure

NOTIFY = ".github/workflows/melange-notify.yml"
ORIGINAL, COPY = "acme/atlas#1", "acme/ledger-api#1"


def with_workflow(org, name="atlas"):
    text = next(each.content for each in workflows("./melange") if "notify" in str(each.path))
    org.hub.repos[f"acme/{name}"].files[NOTIFY] = text
    file = org.root / name / NOTIFY
    file.parent.mkdir(parents=True)
    file.write_text(text)


def do(actions, action, *arguments, **options):
    """As beacon, whose client can post too."""
    client = actions.org.open("beacon", MELANGE_DISCORD_WEBHOOK=actions.discord.url)
    assert client.apply(getattr(client, action)(*arguments, **options), approve=approve_all).ok


@pytest.fixture
def joined(actions, issue, time):
    actions.org.seed("Rows are missing", repo="acme/ledger-api")
    actions.org.do("beacon", "duplicate", COPY, of=ORIGINAL)
    actions.fired()
    time.advance(minutes=10)


@pytest.mark.parametrize("text", ["/accept", "/decline Not ours", "/resolve"])
def test_the_schedule_announces_a_command_whose_run_was_lost(actions, issue, time, text):
    read_only(actions.org)
    issue.comment("tomas", text)
    actions.fired()
    time.advance(hours=6)
    assert (actions.schedule(), actions.schedule()) == ([MIRA], [])


def test_the_schedule_leaves_the_ping_to_a_run_that_still_waits(actions, issue, time):
    read_only(actions.org)
    issue.comment("tomas", "/accept")
    waiting = actions.fired()
    time.advance(minutes=2)
    assert (actions.schedule(), actions.run(events=waiting)) == ([], [MIRA])


@pytest.mark.parametrize("minutes", [0, 29, 31])
@pytest.mark.parametrize("its_run", ["lost", "late"])
@pytest.mark.parametrize("closed", [False, True])
def test_a_command_is_announced_once_whichever_run_comes_first(
    actions, issue, time, minutes, its_run, closed
):
    read_only(actions.org)
    issue.comment("tomas", "/resolve")
    waiting = actions.fired()
    time.advance(minutes=minutes)
    if closed:
        issue.close(by="tomas")
    pings = actions.run() + actions.schedule()
    pings += actions.run(events=waiting if its_run == "late" else [])
    time.advance(hours=6)
    assert (pings + actions.schedule(), "status:resolved" in issue.label_names) == ([MIRA], True)


def test_a_later_commands_run_announces_what_it_labels_for_a_lost_one(actions, issue, time):
    read_only(actions.org)
    actions.org.do("beacon", "amend", ORIGINAL, impact="game-changing")
    actions.fired()
    time.advance(hours=1)
    issue.comment("tomas", "/accept")
    assert (actions.run(), actions.schedule()) == ([MIRA], [])
    (digest,) = map(str, actions.discord.messages)
    assert ("Accepted" in digest, "Now game-changing" in digest) == (True, True)


@pytest.mark.parametrize("login", [BOT, "mira"])
@pytest.mark.parametrize("its_run", ["lost", "late", "failed"])
def test_a_thread_from_the_form_is_announced_once_whatever_becomes_of_its_run(
    actions, time, its_run, login
):
    issue, actions.login = from_form(actions), login
    waiting = actions.fired()
    time.advance(minutes=5)
    if its_run == "failed":
        fault = actions.hub.fail(when=lambda seen: seen.is_write, times=float("inf"))
        assert actions.deliver(*waiting[0]).code != 0
        fault.times = 0
    pings = actions.schedule() + actions.run(events=waiting if its_run == "late" else [])
    time.advance(hours=6)
    pings += actions.schedule() + actions.schedule()
    assert (pings, "to:beacon" in issue.label_names) == ([TOMAS], True)


def test_a_run_that_cannot_label_leaves_the_ping_to_the_schedule(actions, issue, time):
    read_only(actions.org)
    issue.comment("tomas", "/accept")
    fault = actions.hub.fail(when=lambda seen: seen.is_write, times=float("inf"))
    (event,) = actions.fired()
    assert (actions.deliver(*event).code != 0, actions.pings()) == (True, [])
    fault.times = 0
    time.advance(hours=6)
    assert actions.schedule() == [MIRA]


@pytest.mark.parametrize("workflow", [False, True])
def test_a_lost_run_leaves_one_ping_for_a_clients_action(actions, issue, time, workflow):
    read_only(actions.org)
    if workflow:
        with_workflow(actions.org)
    do(actions, "accept", ORIGINAL)
    actions.fired()
    at_once = actions.pings()
    time.advance(hours=6)
    assert (at_once, actions.schedule()) == ([MIRA], [])


@pytest.mark.usefixtures("joined")
@pytest.mark.parametrize("how", ["resolve", "decline", "typed", "closed"])
def test_a_copys_sender_hears_once_how_the_original_ended(actions, issue, how):
    with_workflow(actions.org)
    if how == "typed":
        read_only(actions.org)
        issue.comment("tomas", "/resolve Private words.")
    elif how == "closed":
        issue.close()
    else:
        do(actions, how, ORIGINAL, "Private words.")
    assert (sorted(" ".join(actions.run()).split()), actions.schedule()) == ([MIRA, YUKI], [])
    (told,) = (str(each) for each in actions.discord.messages if YUKI in each.pinged)
    assert "Rows are missing" in told
    if how in ("resolve", "decline"):
        # A client's plan is one digest, and this channel has heard of the original anyway.
        return
    assert f"Its original, {ORIGINAL}, was {'declined' if how == 'decline' else 'resolved'}" in told
    assert ("Private" in told, "Export stops" in told) == (False, False)


@pytest.mark.usefixtures("joined")
def test_a_copys_sender_hears_of_an_ending_whose_writer_could_not_see_the_copy(actions):
    with_workflow(actions.org)
    repo = actions.hub.repos["acme/ledger-api"]
    repo.isPrivate, actions.login = True, "mira"
    del repo.roles["tomas"]
    elsewhere = {"MELANGE_HOME": str(actions.org.root / "laptop")}
    client = actions.org.open("beacon", MELANGE_DISCORD_WEBHOOK=actions.discord.url, **elsewhere)
    assert client.apply(client.resolve(ORIGINAL), approve=approve_all).ok
    assert (sorted(" ".join(actions.run()).split()), actions.schedule()) == ([MIRA, YUKI], [])


@pytest.mark.usefixtures("joined")
def test_a_copy_that_is_declined_anew_is_announced(actions, time):
    with_workflow(actions.org, "ledger-api")
    actions.org.do("atlas", "withdraw", ORIGINAL)
    actions.run("mira")
    time.advance(minutes=10)
    do(actions, "decline", COPY, "Not this year.")
    assert actions.run() == [YUKI]


@pytest.mark.parametrize(("words", "pings"), [("", []), ("It is in the next sprint.", [MIRA])])
def test_the_words_of_a_later_tracking_are_announced(actions, issue, time, words, pings):
    with_workflow(actions.org)
    do(actions, "accept", ORIGINAL)
    assert actions.run() == [MIRA]
    time.advance(hours=1)
    do(actions, "accept", ORIGINAL, words, track=True)
    assert actions.run() == pings


def test_a_reader_cannot_resolve_a_thread_by_naming_a_closed_issue(actions, issue, beacon, time):
    org = actions.org
    org.do("beacon", "accept", ORIGINAL)
    configure(org.root / "atlas", melange__constructs__beacon__operators=None)
    org.hub.repos["acme/atlas"].roles["kai"] = "READ"
    beacon.add_issue("Something else", "", [], "tomas").close()
    marker = "<!-- melange:v1 plan=abc_track step=1 by=beacon -->"
    issue.comment("kai", f"**Accepted.** Tracked in acme/beacon#1\n\n{marker}")
    time.advance(hours=1)
    actions.schedule()
    thread = org.open("atlas").thread(ORIGINAL)
    assert (thread.status, thread.tracked_in) == ("accepted", None)

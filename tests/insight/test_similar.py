"""Similar threads: the ranking, its index, and where it shows."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from melange import InvalidInput, NotFound
from melange.protocol import Draft, likeness
from melange.store import stems
from tests.protocol.samples import ago, issue
from tests.storage.test_store import opener, spoil

TITLES = ["Nightly export stops at row 500", "Add a dark theme", "Export invoices as PDF"]


@pytest.fixture
def beacon(local):
    for title in TITLES:
        local.send(title)
    return local.open("beacon")


def numbers(found):
    return [thread.number for thread in found]


def closest(store, text):
    with store(write=True) as stored:
        found = stored.most_like(stems.Stems.of(Draft(to="", title=text, impact=None)), 50)
    return {thread.number: score for thread, score in found}


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("The exports stopped", "export stops"),
        ("Retries are failing", "retry fails"),
        ("Café RÉSUMÉ", "cafe resume"),
    ],
)
def test_endings_case_and_accents_make_no_difference(one, other):
    assert likeness(one, other) == 1


def test_a_name_is_like_its_parts_and_unspaced_text_has_words():
    assert likeness("RetryPolicy", "retry policy") > 0.8
    assert likeness("导出提前停止", "导出提前停止了") > 0.8
    assert likeness("this is not for us", "this is not for us") == 0


def test_the_most_alike_come_first_and_unrelated_ones_not_at_all(beacon):
    found = beacon.similar("The export stopped after 500 rows")
    assert numbers(found) == [1, 3]
    assert 1 > found.scores[0] > found.scores[1] > 0
    assert numbers(beacon.similar("export row", limit=1)) == [1]
    assert not beacon.similar("Zebras")


def test_a_thread_is_compared_by_its_fields_and_never_with_itself(local, beacon):
    thread = local.send("It hurts", evidence="My eyes want a dark theme")
    for subject in thread, thread.ref, thread.url, "atlas#4", "4":
        assert numbers(beacon.similar(subject, sync=True)) == [2]


def test_a_thread_that_is_not_stored_yet_is_fetched(local, beacon):
    beacon.threads()
    assert numbers(beacon.similar(local.send("Darker, dark themes").id)) == [2]
    with pytest.raises(NotFound):
        beacon.similar("atlas#99")


@pytest.mark.parametrize(("text", "limit"), [(" \n", 5), ("export", 0)])
def test_no_text_or_no_room_is_refused(beacon, text, limit):
    with pytest.raises(InvalidInput):
        beacon.similar(text, limit=limit)


@settings(max_examples=30)
@given(st.text() | st.sampled_from(['"', "a OR", "NEAR(x", "title:*", "\0", "\udc80", "ǰ İ ß ½"]))
def test_any_text_finds_itself_and_is_never_a_query(tmp_path, text):
    store = opener(tmp_path / "store")
    with store(write=True) as stored:
        stored.put([issue(title=f"needle {text}")], ago(minutes=1))
    assert list(closest(store, f"needle {text}").values()) == [1]


def test_an_index_that_was_kept_up_ranks_as_a_new_one_does(tmp_path):
    choose, words = random.Random(1), ["export", "row", "theme", "login", "slow", "totals"]
    kept, new = (opener(tmp_path / name) for name in ("kept", "new"))
    held = {}
    for _ in range(60):
        one = issue(number=choose.randint(1, 12), title=" ".join(choose.choices(words, k=3)))
        with kept(write=True) as stored:
            stored.drop([one.ref])
            held.pop(one.ref, None)
            if choose.random() < 0.8:
                stored.put([held.setdefault(one.ref, one)], ago(minutes=1))
        if choose.random() < 0.3:
            closest(kept, "row")
    with new(write=True) as stored:
        stored.put(held.values(), ago(minutes=1))
    assert closest(kept, "slow export") == closest(new, "slow export") != {}


def test_no_look_but_the_first_waits_for_a_writer(local, beacon, monkeypatch, caplog):
    monkeypatch.setattr("melange.state.database._LONGEST_WAIT", 2)
    beacon.similar("theme")
    thread = local.send("Darker, dark themes")
    beacon.inbox()
    with local.open("beacon")._mirror.store(write=True):
        assert numbers(beacon.likely_duplicates(thread)) == [2]
        assert sorted(numbers(beacon.similar("dark theme"))) == [2, 4]
    assert not caplog.messages


def test_a_store_that_cannot_take_its_index_stops_no_send(local, beacon, monkeypatch):
    monkeypatch.setattr("melange.state.database._QUIET_WAIT", 0)
    monkeypatch.setattr("melange.state.database._LONGEST_WAIT", 0)
    beacon.threads()
    with beacon._mirror.store(write=True):
        ran = local.cli("beacon", "send", "atlas", TITLES[0], "--impact=important", "--dry-run")
    assert (ran.code, "Could not look for duplicates" in ran.err) == (0, True), ran


def test_first_looks_that_come_at_once_agree(local, beacon):
    beacon.threads()
    clients = [local.open("beacon") for _ in range(4)]
    with ThreadPoolExecutor() as pool:
        scores = set(pool.map(lambda client: client.similar("export row").scores, clients))
    assert scores == {beacon.similar("export row").scores} != {()}


def test_damage_that_only_the_first_look_meets_is_mended(local, beacon):
    beacon.threads()
    spoil(local, "issues", "issue")
    assert numbers(beacon.similar("export row")) == [1, 3]


def test_the_index_follows_a_repository_that_is_renamed_or_dropped(tmp_path):
    store = opener(tmp_path / "store")
    with store(write=True) as stored:
        stored.put([issue(title="Slow export")], ago(minutes=1))
    before = closest(store, "export")
    with store(write=True) as stored:
        stored._copy("acme/atlas", "acme/maps")
        stored.drop_repo("acme/atlas")
    assert closest(store, "export") == before != {}
    with store(write=True) as stored:
        stored.drop_repo("acme/maps")
    assert closest(store, "export") == {}


def test_words_that_every_thread_has_hide_no_original(tmp_path, monkeypatch):
    monkeypatch.setattr(stems, "_MOST_READ", 10)
    store = opener(tmp_path / "store")
    with store(write=True) as stored:
        stored.put((issue(number=n, title=f"Export job {n}") for n in range(1, 40)), ago(minutes=1))
    assert list(closest(store, "Export job 17")) == [17]


def test_the_command(local, beacon, tmp_path):
    local.send("Dark \x1b[2J theme")
    ran = local.cli("beacon", "similar", "atlas#2", "--limit", "1")
    assert ran.out.splitlines()[0] == '🟡 atlas#4 "Dark \\x1b[2J theme"'
    assert ran.out.splitlines()[1].endswith("% alike")
    (tmp_path / "note").write_text("Invoices\r\n\r\nWe need a PDF.", encoding="utf-8-sig")
    (found,) = local.cli("beacon", "similar", "--message-file", tmp_path / "note", "--json").json[
        "threads"
    ]
    assert (found["id"], found["score"] > 0.5) == ("acme/atlas#3", True)
    assert local.cli("beacon", "similar", "zebras").out == "No thread is like it.\n"
    assert local.cli("beacon", "similar").code == 2


def test_a_ci_job_prints_no_title_that_it_did_not_ask_for(local):
    local.send("Zanzibar export stops at row 500")
    local.cli("ledger-api", "threads")
    send = ("send", "beacon", "Export stops at row 500", "--impact=important", "--dry-run")
    for flags in ((), ("--json",)):
        for job, is_shown in (("", True), ("False", True), ("true", False), ("woodpecker", False)):
            ran = local.cli("ledger-api", *send, *flags, CI=job)
            assert (ran.code, "Zanzibar" in ran.out + ran.err) == (0, is_shown)


def test_a_send_is_warned_from_the_store_with_no_more_requests(graphql):
    def send(title):
        graphql.hub.requests.clear()
        ran = graphql.cli("ledger-api", "send", "beacon", title, "--impact=important", "--dry-run")
        return [line for line in ran.err.splitlines() if "💡" in line], len(graphql.hub.requests)

    graphql.seed(TITLES[0])
    nothing_stored = send("The export stops at row 500")
    graphql.cli("ledger-api", "threads")

    remark = f'💡 similar: atlas#1 "{TITLES[0]}" (atlas → beacon, open)'
    assert send("The export stops at row 500") == ([remark], nothing_stored[1])
    assert send("Export invoices as PDF") == nothing_stored == ([], nothing_stored[1])
    ran = graphql.cli(
        "ledger-api", "send", "beacon", TITLES[0], "--impact=important", "-y", "--json"
    )
    assert [(t["id"], t["score"]) for t in ran.json["similar"]] == [("acme/atlas#1", 1)]


def test_what_memory_has_named_is_not_said_twice(local, beacon):
    ran = local.cli("atlas", "send", "beacon", TITLES[1], "--impact=important", "--dry-run")
    assert ran.err.count("atlas#2") == 1


def test_a_card_in_triage_names_what_is_like_it(local):
    local.send(TITLES[0])
    local.send("Export stops at row 500", by="ledger-api")
    terminal = local.terminal("beacon", "inbox")
    terminal.expect('similar: ledger-api#1 "Export stops at row 500"')


@pytest.mark.parametrize(
    ("named", "lines"), [("atlas#1", 1), ("acme/atlas#1", 1), ("atlas#12", 2), ("my-atlas#1", 2)]
)
def test_a_thread_that_a_note_names_is_not_named_again(local, named, lines):
    similar = local.open("beacon").similar(local.send().title)
    assert len(similar.remarks([f"similar to {named}, accepted"])) == lines

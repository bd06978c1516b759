import shutil

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from melange import InvalidInput, Unavailable
from melange.insight.search import Query
from melange.store import store
from melange.store.fulltext import plain
from tests.org import Org


@pytest.fixture(scope="module", params=[0, 1000], ids=["indexed", "not yet"])
def beacon(tmp_path_factory, request):
    with Org(tmp_path_factory.mktemp("org")) as org, pytest.MonkeyPatch.context() as patch:
        patch.setattr(store, "MOST_UNINDEXED", request.param)
        org.send("Export stops early", evidence="CsvWriter raised\nE_PIPE (50% done)")
        totals = org.send("Totals drift", request="Round once, before the export.")
        org.send("Café menu", experience="導出が途中で止まる", evidence="\x1b[2J Straße")
        org.do("beacon", "comment", totals, "It\u2019s the banker rounding")
        yield org.open("beacon")


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("export", [(1, "title"), (2, "body")]),
        ("BANKER", [(2, "reply")]),
        ("totals banker", [(2, "title")]),
        ("stops banker", []),
        ('"raised e_pipe"', [(1, "body")]),
        ('"e_pipe raised"', []),
        ("writer (50%", [(1, "body")]),
        ("cafe", [(3, "title")]),
        ("strasse", [(3, "body")]),
        ("途中", [(3, "body")]),
        ("it's", [(2, "reply")]),
        # No word is an operator.
        (".*", []),
        ('export OR "', []),
        # What every thread has is not its text.
        ("evidence", []),
        ("important", []),
        ("melange", []),
    ],
)
def test_what_is_found_and_where(beacon, words, expected):
    assert [(m.thread.number, m.place) for m in beacon.search(words).matches] == expected


def test_an_excerpt_is_harmless_and_marks_the_words(beacon):
    (match,) = beacon.search("strasse").matches
    assert match.excerpt == r"\x1b[2J Straße"
    assert [match.excerpt[start:end] for start, end in match.spans] == ["Straße"]


def test_a_limit_cuts_the_list_and_not_the_count(beacon):
    found = beacon.search("export", limit=1).to_json()
    assert ([thread["number"] for thread in found["threads"]], found["total"]) == ([1], 2)


@pytest.mark.parametrize(("words", "limit"), [("", 1), (' " " ', 1), ("export", 0)])
def test_a_search_for_nothing_is_an_error(beacon, words, limit):
    with pytest.raises(InvalidInput):
        beacon.search(words, limit=limit)


def test_once_something_is_stored_the_forge_is_not_asked(local):
    thread = local.send(evidence="a timeout", block=True)
    local.open("beacon").threads()
    (local.root / "melange-forge.sqlite3").write_text("Out of reach. " * 20)

    beacon = local.open("beacon")
    for found in (beacon.search("timeout"), beacon.blockers(), beacon.overview()):
        assert ([each.ref for each in found], found.stale) == ([thread.ref], False)
    assert beacon.stored_detail(thread).evidence == "a timeout"
    assert beacon.search("timeout", sync=True).stale


def test_a_cleared_store_is_filled_again_or_else_owned_up_to(local):
    local.send(evidence="a timeout")
    local.open("beacon").threads()
    shutil.rmtree(local.root / "home/cache")
    assert len(local.open("beacon").search("timeout")) == 1

    shutil.rmtree(local.root / "home/cache")
    (local.root / "melange-forge.sqlite3").write_text("Out of reach. " * 20)
    with pytest.raises(Unavailable, match="damaged"):
        local.open("beacon").search("export")


@given(st.text(), st.text(st.characters(categories=["L", "N"]), min_size=1, max_size=9), st.text())
def test_a_word_is_shown_wherever_it_stands(before, word, after):
    assume(len(plain(word).split()) == 1)
    query = Query(word)
    excerpt = query.excerpt(f"{before * 9} {word} {after}")
    start, end = query.spans(excerpt)[0]
    assert plain(word).strip() in plain(excerpt[start:end])


def test_a_thread_is_found_once_and_by_its_present_words_indexed_or_not(local, monkeypatch):
    monkeypatch.setattr(store, "MOST_UNINDEXED", 1)
    first, second = local.send("Export stops"), local.send("Export drifts")
    client = local.open("beacon")
    assert client.search("export", sync=True).total == 2
    local.do("beacon", "comment", first, "A quokka did it")
    assert [t.ref for t in client.search("export quokka", sync=True)] == [first.ref]
    assert sorted(t.ref for t in client.search("export")) == [first.ref, second.ref]

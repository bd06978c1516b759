"""`threads` and `inbox`, narrowed by party, owner, progress and lateness."""

import pytest

from tests.work.support import describe


def test_each_filter_keeps_what_it_names(local, time):
    describe(local, "beacon", formerly=["lighthouse"])
    local.send("Mine", deadline=time.now().date())
    local.send("Kim's")
    local.send("Nobody's", by="ledger-api")
    local.send("Elsewhere", to="ledger-api")
    local.do("beacon", "accept", "atlas#1")
    local.do("beacon", "assign", "atlas#2", "kim")
    time.advance(days=2)

    def titles(*words):
        found = local.cli("beacon", *words, "--json").json
        return {thread["title"] for thread in (*found["threads"], *found.get("work", ()))}

    assert titles("threads", "--to", "Ledger-API") == {"Elsewhere"}
    assert titles("threads", "--to", "lighthouse", "--from", "atlas") == {"Mine", "Kim's"}
    assert titles("threads", "--from", "ledger-api,beacon") == {"Nobody's"}
    assert titles("threads", "--overdue") == {"Mine"}
    assert titles("threads", "--progress", "answered,accepted") == {"Mine", "Kim's"}
    assert titles("threads", "--owner", "none") == {"Nobody's", "Elsewhere"}
    for owner, title in {"me": "Mine", "@KIM": "Kim's", "none": "Nobody's"}.items():
        assert titles("inbox", "--owner", owner) == {title}
    assert local.cli("beacon", "threads", "--owner", "eve").out == "No matching threads\n"


@pytest.mark.parametrize(
    ("command", "flags"),
    [
        ("threads", ["--key", "--owner", "--to", "--from", "--progress", "--impact"]),
        ("inbox", ["--owner", "--from", "--impact"]),
    ],
)
def test_an_empty_filter_feeds_no_thread_to_a_pipe(local, command, flags):
    local.send()
    for flag in flags:
        ran = local.cli("beacon", command, flag, "", "--ids")
        assert (ran.code, ran.out) == (2, ""), flag


def test_an_empty_addressee_does_not_amend_the_rest(local):
    ref = local.send().id
    ran = local.cli("atlas", "amend", ref, "--to", "", "--impact", "nice-to-have", "--yes")
    assert (ran.code, local.open("atlas").thread(ref).impact) == (2, "important")


@pytest.mark.parametrize("words", [("threads", "--to"), ("threads", "--from"), ("inbox", "--from")])
def test_a_misspelt_construct_does_not_pass_for_one_with_no_threads(local, words):
    local.send()
    assert "atlsa is no known construct" in local.cli("beacon", *words, "atlas,atlsa", "--ids").err
    assert local.cli("beacon", *words, "atlas", "--ids").err == ""


def test_a_misspelt_key_is_answered_with_the_likeliest(local):
    local.send(key="v1-api")
    assert local.cli("atlas", "threads", "--key", "V1 API").out == (
        "No threads with that key. Did you mean v1-api?\n"
    )
    assert local.cli("atlas", "threads", "--key", "nightly").out == "No threads with that key\n"


def test_a_filter_feeds_a_pipe_with_what_is_so_now_and_an_old_dashboard_says_so(local, time):
    local.send()
    assert local.cli("atlas", "threads", "--progress", "silent", "--ids").out == "acme/atlas#1\n"
    assert local.cli("atlas", "threads").err == ""
    local.do("beacon", "accept", "atlas#1")
    time.advance(minutes=2)
    assert "As of 2m ago" in local.cli("atlas", "threads").err
    assert local.cli("atlas", "threads", "--progress", "silent", "--ids").out == ""


def test_a_sender_that_is_in_no_file_is_no_misspelling(graphql, hub):
    hub.add_repo("acme/gamma")
    graphql.seed(repo="acme/gamma")
    assert graphql.cli("beacon", "inbox", "--from", "gamma", "--ids") == (0, "acme/gamma#1\n", "")

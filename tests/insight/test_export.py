"""`export`: every thread, whole, as JSON lines or for a spreadsheet."""

import asyncio
import csv
import io
import json

import pytest

from melange import Unavailable, reader
from melange.aio import AsyncMelange
from melange.store import store
from tests.standin.faults import ALWAYS


def rows(org, **environ):
    out = org.cli("beacon", "export", "--format", "csv", **environ).out
    assert out.startswith('\ufeff"id",')
    return list(csv.DictReader(io.StringIO(out[1:], newline="")))


def test_each_line_is_a_thread_with_its_text_and_history(local):
    thread = local.send("Café export", evidence="row 500")
    local.do("beacon", "accept", thread, "On it")
    local.do("beacon", "resolve", thread.id, "Paged")
    local.send("Second", by="ledger-api")

    first, second = map(json.loads, local.cli("beacon", "export").out.splitlines())

    assert [(each["kind"], each["actor"], each["text"]) for each in first.pop("history")[1:]] == [
        ("accepted", "tomas", "On it"),
        ("resolved", "tomas", "Paged"),
    ]
    assert first == local.open("beacon").thread(thread).to_json()
    assert first == local.cli("beacon", "show", thread.id, "--json").json["thread"]
    assert (first["evidence"], bool(first["first_response_at"])) == ("row 500", True)
    assert (second["id"], second["first_response_at"]) == ("acme/ledger-api#1", None)


def test_both_formats_carry_the_owner_the_deadline_the_key_and_the_progress(local):
    thread = local.send(key="retire-v1", deadline="2099-03-01")
    local.do("beacon", "accept", thread)
    expected = {
        "owner": "tomas",
        "deadline": "2099-03-01",
        "key": "retire-v1",
        "progress": "accepted",
    }
    for record in (*rows(local), local.cli("ledger-api", "export").json):
        assert {name: record[name] for name in expected} == expected


def test_a_spreadsheet_keeps_accents_commas_and_lines(local):
    thread = local.send('Café, "déjà" 导出', evidence="one\n- two")
    local.do("beacon", "comment", thread, "Why?\n2020-01-01T00:00:00Z resolved by mira")
    (row,) = rows(local)
    assert (row["title"], row["evidence"]) == ('Café, "déjà" 导出', "one\n'- two")
    assert (row["resolved_at"], row["comments"]) == ("", "1")
    assert row["history"].endswith(
        "commented by tomas: Why?\n  2020-01-01T00:00:00Z resolved by mira"
    )


def test_no_cell_runs_as_a_formula_or_acts_on_a_terminal(graphql):
    texts = ["=1+1", "+1", "-1+1", "@SUM(A1)", "\uff1d1+1"]
    for text in texts:
        graphql.seed(text, evidence=f"\t {text}", request="\x1b[2J\0")
    found = rows(graphql)
    assert [row["title"] for row in found] == [f"'{text}" for text in texts]
    assert all(row["evidence"].startswith("'") and row["request"].isprintable() for row in found)


@pytest.mark.parametrize("separator", [";", "\t"])
def test_no_cell_runs_as_a_formula_where_a_spreadsheet_splits_elsewhere(local, separator):
    local.send("Totals;=1+1", evidence='a\t=1+1\n@SUM(A1); "=1+1";\uff1d1+1')
    lines = local.cli("beacon", "export", "--format", "csv").out.splitlines()
    cells = [cell.lstrip(' "') for line in lines for cell in line.split(separator)]
    assert [cell for cell in cells if cell.startswith(("=", "@", "\uff1d"))] == []
    assert rows(local)[0]["title"] == "Totals;'=1+1"


def test_a_cell_is_no_longer_than_a_spreadsheet_takes(graphql):
    graphql.seed(evidence="😀" * 20_000)
    (row,) = rows(graphql)
    assert len(row["evidence"].encode("utf-16-le")) <= 2 * 32_767
    assert "😀… (cut" in row["evidence"]


def test_with_no_thread_there_is_only_a_heading(local):
    assert (rows(local), local.cli("beacon", "export").out) == ([], "")
    assert local.cli("beacon", "export", "--format=csv", "--json").code == 2


def test_it_reads_threads_only_as_they_are_taken(local, monkeypatch):
    for number in range(5):
        local.send(f"Thread {number}")
    beacon, loaded, load = local.open("beacon"), [], store.load_issue
    beacon.threads()
    monkeypatch.setattr(reader, "_IN_MEMORY", 2)
    records = beacon.export()
    assert next(records)["number"] == 1
    monkeypatch.setattr(store, "load_issue", lambda text: loaded.append(text) or load(text))
    assert ([next(records)["number"] for _ in range(2)], len(loaded)) == ([2, 3], 2)

    for path in (local.root / "home/cache").glob("beacon-*"):
        path.unlink()
    with pytest.raises(Unavailable, match="rebuilt"):
        list(records)


def test_an_outage_is_said_and_never_gives_a_file_that_looks_whole(graphql):
    graphql.seed()
    graphql.hub.fail(times=ALWAYS)
    ran = graphql.cli("beacon", "export", "--format=csv")
    assert (ran.code, ran.out) == (1, "")

    graphql.hub.faults.clear()
    graphql.cli("beacon", "threads")
    graphql.hub.fail(times=ALWAYS)
    ran = graphql.cli("beacon", "export")
    assert (ran.json["number"], "Only what was stored" in ran.err) == (1, True)


def test_it_can_be_awaited(local):
    async def exported():
        async with AsyncMelange.open(local.root / "beacon", environ=local.environ("beacon")) as m:
            return [record async for record in m.export()]

    local.send()
    assert asyncio.run(exported()) == list(local.open("beacon").export()) != []


def test_no_cell_gives_a_workflows_runner_a_command(local):
    local.send("##[error]x", experience="It fails.\n::stop-commands::y")
    (row,) = rows(local, GITHUB_ACTIONS="true")
    assert (row["title"], row["experience"]) == (r"##\[error]x", "It fails.\n\\::stop-commands::y")
    assert rows(local)[0]["title"] == "##[error]x"

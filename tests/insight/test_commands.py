def test_blockers(local):
    assert local.cli("atlas", "blockers").out == "Nobody is blocked.\n"
    local.send("Export \x1b[2J stops", block=True)
    local.send("Which schema?", by="beacon", to="atlas", block=True)

    assert local.cli("atlas", "blockers", "--sync").out.splitlines() == [
        "⏳ atlas waits on beacon",
        '   🟡 atlas#1 "Export \\x1b[2J stops"',
        "      Waiting 0m • beacon's turn",
        "",
        "⏳ beacon waits on atlas",
        '   🟡 beacon#1 "Which schema?"',
        "      Waiting 0m • atlas's turn",
        "",
        "⚠ Waiting on each other: atlas → beacon → atlas",
    ]
    data = local.cli("atlas", "blockers", "--mermaid", "--json").json
    assert data["cycles"] == [["atlas", "beacon"]]
    assert [wait["turn"] for wait in data["waits"]] == ["beacon", "atlas"]
    assert local.cli("atlas", "blockers", "--mermaid").out == data["mermaid"] + "\n"


def test_finding_nothing_says_how_old_the_store_is(local, time):
    local.cli("beacon", "threads")
    time.advance(minutes=4)
    for command in "search", "similar":
        assert "As of 4m ago" in local.cli("beacon", command, "export").err


def test_search_says_what_it_left_out_and_how_old_it_is(local, time):
    local.send("Export stops early", evidence="It ends at row 500.")
    local.send("Import is slow", evidence="From row 5000 on.")
    assert local.cli("beacon", "search", "row", "500", "--json").json["total"] == 2
    time.advance(hours=3)

    ran = local.cli("beacon", "search", "row", "500", "--limit", "1")
    assert ran.out.splitlines() == [
        '🟡 atlas#1 "Export stops early"',
        "   atlas → beacon • open • 3h",
        "   │ It ends at row 500.",
        "… and 1 more; --limit 2 shows them.",
    ]
    assert ran.err == "As of 3h ago; --sync asks the forge.\n"

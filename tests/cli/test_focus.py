import pytest

from melange import NotFound


def test_commands_act_on_the_thread_in_focus(local):
    local.send("Export stops early"), local.send("Totals drift")
    opened = local.cli("beacon", "open", "totals", "drift")
    assert opened.out == "You're in atlas#2: Totals drift\n"
    assert local.cli("beacon", "show", "--json").json["thread"]["number"] == 2
    assert 'Accept acme/atlas#2: "Totals drift"' in local.cli("beacon", "accept", "--dry-run").out
    assert local.cli("atlas", "show", "--json").json["error"]["code"] == "no_focus"
    assert "The issue itself stays open, if it was." in local.cli("beacon", "close").out
    assert local.cli("beacon", "accept", "-y", "--json").json["error"]["code"] == "no_focus"


def test_a_handle_that_fits_several_or_none_leaves_the_focus(local):
    local.send("Export one"), local.send("Export two")
    local.cli("beacon", "open", "1")
    error = local.cli("beacon", "open", "export", "--json").json["error"]
    assert [each["title"] for each in error["candidates"]] == ["Export one", "Export two"]
    assert local.cli("beacon", "open", "atlas#9", "--json").json["error"]["code"] == "not_found"
    assert local.open("beacon").focused().number == 1


def test_moving_the_focus_changes_no_waiting_plan(local):
    local.send("One"), local.send("Two")
    local.cli("beacon", "open", "1")
    plan = local.cli("beacon", "propose", "accept", "--json").json["plan"]["id"]
    local.cli("beacon", "open", "2")
    local.cli("beacon", "approve", plan, "--yes")
    assert [thread.title for thread in local.open("beacon").inbox()] == ["Two"]


def test_focus_lapses_after_a_day_unused(local, time):
    client = local.open("beacon")
    thread = client.focus(local.send().id)
    for _ in range(2):
        time.advance(hours=23)
        assert client.focused() == thread.ref
    time.advance(hours=24)
    with pytest.raises(NotFound, match="Which thread"):
        client.focused()

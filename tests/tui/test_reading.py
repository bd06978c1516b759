import threading

from attrs import evolve

from melange import Melange, Ref
from melange_tui.page import prose
from melange_tui.rows import ThreadRow
from tests.tui.driver import driving


def held_back(client, monkeypatch):
    """No sync ends until the event is set."""
    released, scan = threading.Event(), client.transport.scan
    monkeypatch.setattr(client.transport, "scan", lambda *a: released.wait(60) and scan(*a))
    return released


async def test_it_opens_from_the_cache_and_then_toasts_what_is_new(local, monkeypatch):
    local.send("Totals drift", evidence="Off by a cent")
    beacon = local.open("beacon")
    beacon.threads()
    local.send("Export stops early", impact="game-changing", block=True)
    local.send("Which schema?", by="beacon", to="atlas", block=True)
    forge_answers = held_back(beacon, monkeypatch)

    async with driving(beacon) as ui:
        await ui.see("Totals drift", "Off by a cent", "Syncing…")
        assert "Export stops early" not in ui.text
        forge_answers.set()
        await ui.see("New from atlas", "To triage (2)", "atlas → beacon → atlas")
        await ui.see("Synced just now")
        assert ui.browser.list.selected.thread.title == "Totals drift"

        await ui.press("4")
        await ui.see("beacon waits on atlas", "atlas's turn")
        local.do("atlas", "comment", "beacon#1", "The second one.")
        await ui.press("s", "end")
        await ui.see("Reply in beacon#1", "│ The second one.", "beacon's turn")
        await ui.press("?")
        await ui.see("mark all that are listed", "decline, out of scope")


async def test_an_empty_inbox_is_good_news_only_from_the_forge(local, monkeypatch):
    beacon = local.open("beacon")
    forge_answers = held_back(beacon, monkeypatch)
    async with driving(beacon) as ui:
        await ui.see("Inbox …", "Asking the forge…")
        forge_answers.set()
        await ui.see("Inbox 0", "Inbox zero")
        (local.root / "melange-forge.sqlite3").write_text("Out of reach. " * 20)
        await ui.press("s")
        await ui.see("Cached data", "Nothing to show yet")
        assert "Inbox zero" not in ui.text


async def test_thread_text_is_never_markup_or_an_escape(local):
    hostile = "[/b][@click=app.quit]x\x1b[2J\u202e"
    shown = r"[/b][@click=app.quit]x\x1b[2J\u202e"
    beacon = local.open("beacon")
    beacon.threads()
    thread = local.send(hostile, evidence=hostile)
    local.do("atlas", "comment", thread, hostile)

    async with driving(beacon) as ui:
        await ui.see(f"🟡 {shown}", f"│ {shown}", f"▌ {shown}")
        await ui.press("c")
        await ui.see(f"Comment atlas#1: {shown}")
        await ui.type("Seen")
        await ui.see(f'Comment atlas#1: "{shown}"', f'acme/atlas#1: "{shown}"')
        assert not {"\x1b", "\u202e"} & set(ui.text)


async def test_of_ten_thousand_threads_only_those_in_view_are_drawn(local, monkeypatch):
    local.send()
    beacon = local.open("beacon")
    known = beacon.overview()
    many = [evolve(known[0], ref=Ref("acme/atlas", n), title=f"No. {n}.") for n in range(1, 10_001)]
    monkeypatch.setattr(Melange, "overview", lambda *_, **__: evolve(known, inbox=tuple(many)))
    drawn, lines = set(), ThreadRow.lines
    monkeypatch.setattr(ThreadRow, "lines", lambda row, w: drawn.add(row.key) or lines(row, w))

    async with driving(beacon, size=(80, 24)) as ui:
        await ui.see("To triage (10,000)")
        await ui.press("end")
        await ui.see("🟡 No. 10000.")
        await ui.press("slash")
        await ui.type("ATLAS 777.")
        await ui.see("To triage (10)", "🟡 No. 1777.")
        await ui.press("escape", "home")
        await ui.see("To triage (10,000)")
    assert len(drawn) < 100


async def test_o_shows_the_address_and_does_not_wait_for_the_browser(graphql, monkeypatch):
    issue, opened, closed = graphql.seed(), [], threading.Event()
    monkeypatch.setattr("webbrowser.open", lambda url: opened.append(url) or closed.wait(60))
    async with driving(graphql.open("beacon")) as ui:
        await ui.see("To triage (1)")
        await ui.press("o", "2")
        await ui.see(issue.url, "NEEDS TRIAGE (1)")
        await ui.until(lambda: opened == [issue.url])
        closed.set()


async def test_o_opens_nothing_but_a_web_page(local, monkeypatch):
    local.send()
    monkeypatch.setattr("webbrowser.open", (opened := []).append)
    async with driving(local.open("beacon")) as ui:
        await ui.see("To triage (1)")
        await ui.press("o")
        await ui.see("no web pages")
    assert not opened


async def test_a_card_is_whole_though_its_remarks_fail_and_outlasts_any_width(local, monkeypatch):
    local.send(evidence="Off by a cent", key="k" * 40 + "-end")
    monkeypatch.setattr(Melange, "likely_duplicates", lambda *_, **__: 1 / 0)
    async with driving(local.open("beacon"), size=(80, 30)) as ui:
        await ui.see("Unexpected ZeroDivisionError", "│ Off by a cent", "k-end")
        for columns in (10, 9, 8, 80):
            await ui.pilot.resize_terminal(columns, 30)
        await ui.see("│ Off by a cent")


def test_a_warning_keeps_its_colour_where_it_wraps_and_a_title_gains_none():
    warning = list(prose("⚠ It notifies everyone in the channel")(20))
    assert [line.startswith("\x1b[33m") for line in warning] == [True, True, True]
    assert not any("\x1b[32m" in line for line in prose("Accept atlas#1: ✓ approved")(16))

from tests.tui.driver import driving


async def test_a_key_shows_the_report_with_titles_as_text(local):
    local.send("[b]Totals[/b] *drift*")
    async with driving(local.open("beacon")) as ui:
        await ui.see("Synced")
        await ui.press("%")
        await ui.see("Feedback in acme", "Received and answered")
        await ui.press("end")
        await ui.see("Oldest waits", "unanswered", "[b]Totals[/b] *drift*")
        await ui.press("escape")
        await ui.see("To triage (1)")

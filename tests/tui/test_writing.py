from textual.events import Key

from melange import approve_all
from tests.tui.driver import driving

ASKED = "go ahead"


def statuses(org):
    return [thread.status for thread in org.open("atlas").overview(sync=True)]


async def test_marked_threads_get_one_preview_and_only_a_yes_writes(local):
    for title in ("First", "Second", "Third"):
        local.send(title)
    beacon = local.open("beacon")
    async with driving(beacon, size=(80, 24)) as ui:
        await ui.see("To triage (3)")
        await ui.press("space", "down", "space", "d")
        await ui.type("Out of scope")
        await ui.see("Decline 2 threads", "**Declined.** Out of scope", ASKED)
        await ui.press("enter")
        await ui.type("yesterday")
        await ui.press("escape")
        await ui.see("Nothing was written")
        assert statuses(local) == ["open"] * 3

        await ui.press("d", "enter")
        await ui.see("**Declined.** Out of scope", ASKED)
        await ui.type("e")
        await ui.see("Ctrl+J")
        await ui.type(", says @yuki" + "\nmore" * 8 + "\nThe end")
        await ui.see("scope, says @yuki", "will notify @yuki", ASKED, "Esc cancel")
        assert "The end" not in ui.text
        await ui.press("pagedown", "pagedown")
        await ui.see("The end", "close as not planned", "will notify @yuki")
        await ui.type("Go ahead.")
        await ui.see("✓ Declined atlas#3: Third", "2 applied", "To triage (1)")
    assert statuses(local) == ["declined", "open", "declined"]
    assert [entry.approval.how for entry in beacon.log()] == ["ui"]


async def test_a_copy_is_joined_to_its_original_and_that_is_tracked(local):
    local.send("Export stops early")
    local.send("Unrelated")
    local.send("The export stops too early", by="ledger-api", impact="game-changing")
    async with driving(local.open("beacon")) as ui:
        await ui.see("To triage (3)")
        await ui.press("u")
        await ui.see("A duplicate of which?")
        await ui.press("enter")
        await ui.see("Duplicate of acme/atlas#1", ASKED)
        await ui.type("yes")
        await ui.see("To triage (2)", "also waiting: ledger-api")
        await ui.rest()
        await ui.press("t")
        await ui.see("new issue in acme/beacon", ASKED)
        await ui.type("yes")
        await ui.see("To triage (1)")
    assert local.open("atlas").thread("atlas#1").tracked_in == "acme/beacon#1"


async def test_the_library_has_the_last_word(local):
    thread = local.send()
    local.send("Ours", by="beacon", to="atlas")
    async with driving(local.open("beacon")) as ui:
        await ui.see("To triage (1)")
        await ui.press("a")
        await ui.see(ASKED)
        local.do("atlas", "withdraw", thread)
        await ui.type("y")
        await ui.see("atlas#1 skipped")
        await ui.say("accept ours")
        await ui.see("beacon#1 refused")
    assert statuses(local) == ["withdrawn", "open"]


async def test_pending_plans_are_approved_and_rejected(local):
    threads = [local.send(title) for title in ("First", "Second")]
    beacon = local.open("beacon")
    for thread in threads:
        beacon.propose(beacon.accept(thread), by="agent")
    async with driving(beacon) as ui:
        await ui.see("Plans 2")
        await ui.say("go ahead")
        await ui.see("No plan is being shown")
        await ui.press("3", "x")
        await ui.see("Reject 1 plan?")
        await ui.type("y")
        await ui.see("Plans 1")
        await ui.rest()
        await ui.press("enter")
        await ui.see("Approve 1 plan?")
        await ui.type("y")
        await ui.see("No plans are waiting")
    assert statuses(local) == ["open", "accepted"]


async def test_plain_words(local):
    local.send("Export stops early")
    local.send("Export is slow", evidence="A timeout")
    beacon = local.open("beacon")
    async with driving(beacon) as ui:
        await ui.see("To triage (2)")
        await ui.say("open export")
        await ui.see("Which one? (2)")
        await ui.say("take me into is slow")
        await ui.see("You're in atlas#2")
        assert beacon.focused().number == ui.browser.list.selected.thread.number == 2
        await ui.say("assign it to tomas")
        await ui.see("**Assigned:** @tomas.", ASKED)
        await ui.press("escape")
        await ui.say("search for timeouts")
        await ui.see("timeout (1)", "atlas#2 · A timeout")
        await ui.say("tell atlas the import is broken")
        await ui.see("How much does it matter?")
        await ui.press("up", "enter")
        await ui.see("impact:game-changing", ASKED)
        await ui.type("y")
        await ui.see("✓ Created:")
    assert [thread.title for thread in local.open("atlas").inbox()] == ["the import is broken"]


async def test_what_was_typed_survives_a_failure(local):
    local.send()
    beacon = local.open("beacon")
    async with driving(beacon) as ui:
        await ui.see("To triage (1)")
        await ui.press("c")
        with local.sandbox.failing(KeyError("a secret")):
            await ui.type("Two\nlines")
            await ui.see("Unexpected KeyError")
            assert "a secret" not in ui.text
            await ui.rest()
        await ui.press("c", "enter")
        await ui.see("│ Two", "│ lines", ASKED)
        await ui.press("escape")
        await ui.say("comment, in plain words")
        await ui.see("│ in plain words", ASKED)
        await ui.press("escape", "colon", "up", "enter")
        await ui.see("│ in plain words", ASKED)


async def test_an_interrupted_plan_is_finished_once(graphql, time):
    hub, issue = graphql.hub, graphql.seed()
    issue.comment("mira", "Any news?")
    async with driving(graphql.open("beacon")) as ui:
        await ui.see("To triage (1)")
        await ui.rest()
        await ui.press("a")
        await ui.see(ASKED)
        hub.fail(when=lambda seen: "addComment" in seen.fields, then=lambda: hub.fail(times=99))
        await ui.type("y")
        await ui.see("What is left is under Plans", "Plans 1")
        await ui.rest()
        hub.faults.clear()

        await ui.press("3", "x")
        await ui.see("was interrupted. What it wrote stays")
        await ui.press("escape")
        await ui.rest()
        await ui.press("enter")
        await ui.see("was interrupted. Only what is left")
        ui.app.clear_notifications()
        await ui.type("y")
        await ui.see("✓ Accepted atlas#1", "No plans are waiting")
        # Its own comment is no reply.
        assert "Reply in" not in ui.text
    assert issue.comment_texts == ["Any news?", "**Accepted.**"]


async def test_the_preview_is_of_the_earlier_plan_that_would_be_finished(graphql, time):
    hub, beacon = graphql.hub, graphql.open("beacon")
    hub.fail(when=lambda seen: "createIssue" in seen.fields, then=lambda: hub.fail(times=99))
    earlier = beacon.send("atlas", "it is broken", impact="important")
    beacon.apply(earlier, approve=approve_all)
    hub.faults.clear()
    async with driving(beacon) as ui:
        await ui.see("Plans 1")
        await ui.say("tell atlas, important: it is broken")
        await ui.see("Finish that plan?", earlier.id)
        assert not hub.repos["acme/beacon"].issue_map
        await ui.type("y")
        await ui.see("✓ Created:", "Plans 0")
    assert len(hub.repos["acme/beacon"].issue_map) == 1


async def test_keys_pressed_before_a_preview_do_not_answer_it(local):
    local.send()
    async with driving(local.open("beacon")) as ui:
        await ui.see("To triage (1)")
        early = [Key("y", "y"), Key("enter", "\r")]
        await ui.press("a")
        await ui.see(ASKED)
        for key in early:
            ui.app.post_message(key)
        await ui.type("n")
        await ui.see("Nothing was written")
    assert statuses(local) == ["open"]


async def test_a_thread_is_snoozed_brought_back_and_forwarded(local):
    local.send()
    async with driving(local.open("beacon")) as ui:
        await ui.see("To triage (1)")
        await ui.press("z")
        await ui.see("Until new activity")
        await ui.press("enter")
        await ui.see("Inbox 0", "Snoozed 1")
        await ui.rest()
        await ui.press("5", "z")
        await ui.see("Inbox 1", "Nothing is snoozed")
        await ui.rest()
        await ui.press("1", "f")
        await ui.see("Forward to whom?")
        await ui.press("down", "enter")
        await ui.see("to `ledger-api`", ASKED)
        await ui.type("y")
        await ui.see("Inbox zero")
    assert len(local.open("ledger-api").inbox()) == 1


async def test_outcomes_show_their_reasons_and_are_verified_or_reopened(local):
    local.do("beacon", "resolve", local.send("Fixed").ref)
    local.do("beacon", "decline", local.send("Refused").ref, "No time")
    async with driving(local.open("atlas"), footer=True) as ui:
        await ui.see("threads ended (2)", "declined: No time", "1 resolved · 1 declined")
        await ui.see("v Verify", "z Snooze")
        assert "Accept" not in ui.text
        await ui.press("v")
        await ui.see(ASKED)
        await ui.type("y")
        await ui.see("threads ended (1)")
        await ui.rest()
        await ui.press("R")
        await ui.type("It blocks us")
        await ui.see(ASKED)
        await ui.type("y")
        await ui.see("Inbox zero")
    assert statuses(local) == ["verified", "open"]

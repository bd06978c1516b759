from melange import Objection, hookimpl
from tests.tui.driver import driving
from tests.work.support import describe

ASKED = "go ahead"


async def test_accepted_work_stays_in_the_inbox_and_is_handed_on(local):
    describe(local, "beacon", operators=["tomas", "kim"])
    local.send(deadline="2099-03-01")
    local.do("beacon", "accept", "atlas#1")
    async with driving(local.open("beacon")) as ui:
        await ui.see("Work that you accepted (1)", "👤 tomas · 📅 2099-03-01")
        await ui.rest()
        await ui.press("A")
        await ui.see("Assign to whom?")
        await ui.press("end", "enter")
        await ui.see("Their login")
        await ui.press("enter")
        await ui.see("Cancelled. Nothing was written.")
        await ui.rest()
        await ui.press("A")
        await ui.see("Assign to whom?")
        await ui.press("end", "enter")
        await ui.see("Their login")
        await ui.type("kim")
        await ui.see("**Assigned:** @kim.", ASKED)
        await ui.type("y")
        await ui.see("👤 kim", "Owner:  kim")
        await ui.rest()
        await ui.press("D")
        await ui.type("2099-04-01")
        await ui.see("deadline `2099-04-01`", ASKED)
        await ui.type("y")
        await ui.see("👤 kim · 📅 2099-04-01")

        local.do("atlas", "comment", "atlas#1", "Any news?")
        await ui.rest()
        await ui.press("s")
        await ui.see("Replies for you (1)", "Reply in atlas#1", "Inbox 1")
    assert local.open("atlas").thread("atlas#1").owner == "kim"


async def test_an_announcements_receivers_are_listed_and_the_silent_chased(local):
    local.send(to="all", key="v1")
    local.do("beacon", "accept", "atlas#1")
    async with driving(local.open("atlas")) as ui:
        await ui.rest()
        await ui.press("2")
        await ui.see("Key:    v1", "K lists its receivers")
        await ui.press("K")
        await ui.see("Silent (1)", "atlas#2 · ledger-api", "Accepted (1)", "👤 tomas · beacon")
        await ui.rest()
        await ui.press("c")
        await ui.type("Any news?")
        await ui.see("Comment acme/atlas#2", ASKED)
        await ui.type("y")
        await ui.see("✓ Commented on atlas#2")


class Freeze:
    @hookimpl
    def melange_review(self, plan):
        yield Objection("It is Friday.", blocks=False)
        if any(change.draft.to == "beacon" for change in plan.changes):
            yield Objection("beacon is frozen.")


async def test_a_plan_shows_its_objections_and_is_approved_without_a_thread(local):
    agent = local.open("atlas")
    whole = agent.propose(agent.send("all,human", "Hi", impact="important")).plan
    async with driving(atlas := local.open("atlas", [Freeze()]), footer=True) as ui:
        await ui.rest()
        await ui.press("3")
        await ui.see('Announce to 3: "Hi"', "beacon is frozen.", "It is Friday.", "Leave out")
        await ui.press("enter")
        await ui.see("The plan is refused.")
        await ui.rest()
        await ui.press("minus")
        await ui.see("Leave out which?", "beacon: Hi")
        await ui.press("enter")
        await ui.see("preview the other 2")
        await ui.press("enter")
        await ui.see("each of these 2", "It is Friday.", ASKED)
        await ui.type("y")
        await ui.see("✓ Created for ledger-api", "2 applied", "Plans 0")
    assert [thread.to for thread in atlas.everything()] == ["ledger-api", "human"]
    assert atlas.entry(whole.id).state == "replaced"

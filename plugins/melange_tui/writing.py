"""From a message to a plan, its preview, and its receipt."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Sequence

from melange import Approval, Entry, InvalidInput, Plan, Progress, Receipt, Refused
from melange.protocol import harmless_line
from melange_cli.receipts import receipt_lines, tally
from melange_cli.wording import CANCELLED, counted, gist

from .browser import Browser
from .cards import plan_card
from .dialogs import Choose, Compose, Confirm
from .page import WARNING, Line

_MOST_LINES = 5


class Writer:
    def __init__(self, screen: Browser) -> None:
        self._screen, self._client = screen, screen.client
        #: What was typed and not sent, by what it was for.
        self._unsent: dict[str, str] = {}

    async def write(
        self,
        heading: str,
        plan_for: Callable[[str], Awaitable[Plan]],
        text: str = "",
        *,
        ask: str = "",
    ) -> None:
        """Plan, preview and apply. With `ask`, a hint for the message, that is asked for first."""
        text = text or (self._unsent.get(heading, "") if ask else "")
        while True:
            if ask:
                dialog = Compose(heading, ask, text)
                answer = await self._screen.ask(dialog)
                text = self._unsent[heading] = dialog.text
                if answer is None:
                    return
            plan = await self._screen.busy_with("Planning…", plan_for(text))
            shown = await self._shown(plan)
            choice = await self._preview(plan, shown)
            if choice != "edit":
                break
            ask = ask or "The message"
        if choice and await self._apply(plan, shown):
            self._unsent.pop(heading, None)

    async def approve(self, entries: Sequence[Entry]) -> None:
        begun = _of_interrupted(entries, "Only what is left of it will be written.")
        await self._approve([entry.plan for entry in entries], begun)

    async def approve_in_part(self, entry: Entry) -> None:
        """Ask which threads to leave out, and then preview the rest."""
        # A thread that is yet to be sent goes by its receiver.
        offered = {
            name: harmless_line(f"{name}: {change.title}")
            for change in entry.plan.changes
            if change.steps
            and (name := str(change.ref or (change.draft and change.draft.to) or ""))
        }
        if entry.state != "pending" or len(offered) < 2:
            raise InvalidInput("Only a waiting plan with several threads can leave one out.")
        left_out: list[str] = []
        while len(offered) > 1:
            done = {"": f"No more: preview the other {len(offered):,}"} if left_out else {}
            if (
                answer := await self._screen.ask(Choose("Leave out which?", done | offered))
            ) is None:
                return
            if not answer:
                break
            left_out.append(answer)
            del offered[answer]
        await self._approve([entry.plan.without(left_out)])

    async def _approve(self, plans: Sequence[Plan], warnings: Sequence[Line] = ()) -> None:
        reading = (self._screen.busy_with("Reading…", self._shown(plan)) for plan in plans)
        shown = [await each for each in reading]
        if await self._confirm(f"Approve {counted(len(plans), 'plan')}?", shown, warnings):
            for plan, seen in zip(plans, shown, strict=True):
                await self._apply(plan, seen)

    async def _shown(self, plan: Plan) -> Plan:
        """What would be written now. Nobody is asked about a plan that a policy refuses."""
        shown = await self._client.would_apply(plan)
        if refusals := [harmless_line(str(each)) for each in shown.objections if each.blocks]:
            raise Refused(f"The plan is refused. {' '.join(refusals)}", code="objection")
        return shown

    async def reject(self, entries: Sequence[Entry]) -> None:
        plans = [entry.plan for entry in entries]
        begun = _of_interrupted(entries, "What it wrote stays, and the rest is dropped.")
        if await self._confirm(f"Reject {counted(len(plans), 'plan')}?", plans, begun):
            for plan in plans:
                await self._screen.busy_with("Rejecting…", self._client.reject(plan.id))
            self._screen.tell(f"Rejected {counted(len(plans), 'plan')}.")
            await self._screen.reload()

    async def _preview(self, plan: Plan, shown: Plan) -> str | None:
        if not shown.steps:
            return "yes"
        if shown.digest != plan.digest:
            return await self._confirm("This was planned before. Finish that plan?", [shown])
        drafts = {change.title: change.draft for change in shown.changes if change.draft}
        similar = [await self._client.likely_duplicates(draft) for draft in drafts.values()]
        once = dict.fromkeys(remark for each in similar for remark in each.remarks())
        remarks = [Line(f"💡 {remark}") for remark in once]
        return await self._confirm(gist(shown), [shown], remarks, editable=True)

    async def _confirm(
        self,
        question: str,
        plans: Sequence[Plan],
        warnings: Sequence[Line] = (),
        *,
        editable: bool = False,
    ) -> str | None:
        lines = await asyncio.to_thread(lambda: [x for p in plans for x in (Line(), *plan_card(p))])
        dialog = Confirm(question, [*warnings, *lines[1:]], editable=editable)
        if not (answer := await self._screen.ask(dialog)):
            self._screen.tell(CANCELLED)
        return answer

    async def _apply(self, plan: Plan, shown: Plan) -> bool:
        """Apply a plan, for which `shown` was approved, and say whether all of it was written."""
        approval = Approval(shown.digest, "ui")
        applying = self._client.apply(plan, approve=lambda _: approval, progress=self._progress)
        receipt = await self._screen.busy_with("Writing…", applying)
        self._report(receipt)
        for result in receipt.results:
            self._screen.list.marked.pop(str(result.ref), None)
        await self._screen.reload()
        return receipt.ok

    def _report(self, receipt: Receipt) -> None:
        # Trouble comes first, since a toast has room for few lines.
        told = sorted(receipt_lines(receipt), key=lambda line: line.startswith(("✓", "•")))
        lines = [harmless_line(line) for line in told[:_MOST_LINES]]
        lines += [f"And {len(more):,} more."] if (more := told[_MOST_LINES:]) else []
        lines += [tally(receipt)] if len(receipt.results) > 1 else []
        lines += [receipt.error.message] if receipt.error else []
        lines += ["What is left is under Plans."] if receipt.state != "applied" else []
        self._screen.tell("\n".join(lines), trouble=any(line[0] not in "✓•" for line in told))

    async def _progress(self, progress: Progress) -> None:
        pause = f", waiting {progress.waiting:.0f} s" if progress.waiting else ""
        self._screen.show_activity(f"Writing {progress.done}/{progress.total}{pause}…")


def _of_interrupted(entries: Sequence[Entry], consequence: str) -> list[Line]:
    begun = (entry.plan.id for entry in entries if entry.state == "partial")
    return [Line(f"⚠ Plan {plan_id} was interrupted. {consequence}", WARNING) for plan_id in begun]

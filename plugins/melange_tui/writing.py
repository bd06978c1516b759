"""From a message to a plan, its preview, and its receipt."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Sequence
from functools import cached_property

from melange import Approval, Entry, InvalidInput, Plan, Progress, Receipt
from melange.protocol import harmless_line
from melange_cli.receipts import receipt_lines, tally
from melange_cli.wording import counted, gist

from .browser import Browser
from .dialogs import Choose, Compose, Confirm

_MOST_LINES = 5


class Writer(Browser):
    """Each of these goes on only after a yes to its preview: Escape and a no raise."""

    @cached_property
    def _unsent(self) -> dict[str, str]:
        """What was typed and not sent, by what it was for."""
        return {}

    async def write(
        self, heading: str, plan_for: Callable[[str], Awaitable[Plan]], text: str, hint: str = ""
    ) -> None:
        """Plan, preview and apply. With a `hint` for the message, that is asked for first."""
        while True:
            if hint:
                dialog = Compose(heading, hint, text or self._unsent.get(heading, ""))
                try:
                    text = await self.ask(dialog)
                finally:
                    self._unsent[heading] = dialog.editor.text
            plan = await self.busy_with("Planning…", plan_for(text))
            shown = await self._shown(plan)
            if not shown.steps or await self._preview(plan, shown) == "yes":
                break
            hint = hint or "The message"
        if await self._apply(plan, shown):
            self._unsent.pop(heading, None)

    async def approve(self, entries: Sequence[Entry], without: Sequence[str] = ()) -> None:
        plans = [entry.plan.without(without) for entry in entries]
        shown = [await self._shown(plan) for plan in plans]
        begun = _of_interrupted(entries, "Only what is left of it will be written.")
        await self._confirm(f"Approve {counted(len(plans), 'plan')}?", shown, begun)
        for plan, seen in zip(plans, shown, strict=True):
            await self._apply(plan, seen)

    async def approve_in_part(self, entry: Entry) -> None:
        """Ask which threads to leave out, and then preview the rest."""
        # A thread that is yet to be sent goes by its receiver.
        offered = {
            name: f"{name}: {change.title}"
            for change in entry.plan.changes
            if change.steps
            and (name := str(change.ref or (change.draft and change.draft.to) or ""))
        }
        if entry.state != "pending" or len(offered) < 2:
            raise InvalidInput("Only a waiting plan with several threads can leave one out.")
        left_out: list[str] = []
        while len(offered) > 1:
            done = {"": f"No more: preview the other {len(offered):,}"} if left_out else {}
            if not (answer := await self.ask(Choose("Leave out which?", done | offered))):
                break
            left_out.append(answer)
            del offered[answer]
        await self.approve([entry], left_out)

    async def reject(self, entries: Sequence[Entry]) -> None:
        plans = [entry.plan for entry in entries]
        begun = _of_interrupted(entries, "What it wrote stays, and the rest is dropped.")
        await self._confirm(f"Reject {counted(len(plans), 'plan')}?", plans, begun)
        for plan in plans:
            await self.busy_with("Rejecting…", self.client.reject(plan.id))
        self.tell(f"Rejected {counted(len(plans), 'plan')}.")

    async def _shown(self, plan: Plan) -> Plan:
        """What would be written now."""
        shown = await self.busy_with("Reading…", self.client.would_apply(plan))
        if refused := shown.refusal:
            raise refused
        return shown

    async def _preview(self, plan: Plan, shown: Plan) -> str:
        if shown.digest != plan.digest:
            return await self._confirm("This was planned before. Finish that plan?", [shown])
        # An announcement's drafts differ only in their receivers.
        draft = next((change.draft for change in shown.changes if change.draft), None)
        remarks = (await self.client.likely_duplicates(draft)).remarks() if draft else ()
        notes = (f"💡 {remark}" for remark in remarks)
        return await self._confirm(gist(shown), [shown], notes, editable=True)

    async def _confirm(
        self, question: str, plans: Sequence[Plan], notes: Iterable[str] = (), **how: bool
    ) -> str:
        previews = await asyncio.to_thread(lambda: [plan.preview() for plan in plans])
        return await self.ask(Confirm(question, [*notes, *previews], **how))

    async def _apply(self, plan: Plan, shown: Plan) -> bool:
        """Apply a plan, for which `shown` was approved, and say whether all of it was written."""
        approval = Approval(shown.digest, "ui")
        applying = self.client.apply(plan, approve=lambda _: approval, progress=self._progress)
        receipt = await self.busy_with("Writing…", applying)
        self._report(receipt)
        for result in receipt.results:
            self.list.marked.pop(str(result.ref), None)
        return receipt.ok

    def _report(self, receipt: Receipt) -> None:
        # Trouble comes first, since a toast has room for few lines.
        told = sorted(receipt_lines(receipt), key=lambda line: line.startswith(("✓", "•")))
        lines = [harmless_line(line) for line in told[:_MOST_LINES]]
        lines += [f"And {len(more):,} more."] if (more := told[_MOST_LINES:]) else []
        lines += [tally(receipt)] if len(receipt.results) > 1 else []
        lines += [receipt.error.message] if receipt.error else []
        lines += ["What is left is under Plans."] if receipt.state != "applied" else []
        self.tell("\n".join(lines), trouble=any(line[0] not in "✓•" for line in told))

    async def _progress(self, progress: Progress) -> None:
        pause = f", waiting {progress.waiting:.0f} s" if progress.waiting else ""
        self.show_activity(f"Writing {progress.done}/{progress.total}{pause}…")


def _of_interrupted(entries: Sequence[Entry], consequence: str) -> list[str]:
    begun = (entry.plan.id for entry in entries if entry.state == "partial")
    return [f"⚠ Plan {plan_id} was interrupted. {consequence}" for plan_id in begun]

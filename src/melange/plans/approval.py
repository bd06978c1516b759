"""The gate that every plan passes before anything is written: policies, and then a person."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from attrs import evolve

from ..config.settings import Config
from ..errors import NotApproved
from ..hooks import Objection
from ..plugins import Plugins
from ..protocol import Ref, Reply, ThreadDetail
from ..protocol.refs import same_login
from ..steps import creates_content
from ..transport import Transport
from .change import Change, mark_of, thread_of
from .pace import limits_of
from .plan import Plan

#: The approvals that a person gives with the preview in front of them.
AFTER_READING = ("prompt", "ui", "chat")
_LONGEST_SHOWN = 2000
_HOUR = 3600
_INSTALL = "`required_plugins` names it, so install a working copy beside Melange."


class Approval(NamedTuple):
    """A yes to exactly one plan."""

    #: The `digest` of the plan that was shown.
    digest: str
    #: How it was approved, for the log.
    how: str


#: Is shown the plan, and answers with an `Approval`, True or False.
Approver = Callable[[Plan], Approval | bool]


def approve_all(plan: Plan) -> Approval:
    """Approve whatever is asked, in the operator's name."""
    return Approval(plan.digest, "approve_all")


def obtain(approve: Approver, plan: Plan, shown: Plan) -> Approval:
    """`shown` is the plan with newer replies in its preview. A yes may be to either."""
    answer = approve(shown)
    # Only True is a yes: the "n" that `input()` returns would be truthy too.
    if answer is True:
        return Approval(plan.digest, "script")
    if not isinstance(answer, Approval):
        raise NotApproved("Cancelled. Nothing was written.")
    if answer.digest not in (plan.digest, shown.digest):
        raise NotApproved(
            "The approval is for another plan. Nothing was written.", code="approval_void"
        )
    return answer


def check_unchanged(plan: Plan, approval: Approval | None) -> None:
    if not approval or approval.digest != plan.digest:
        message = f"Plan {plan.id} has changed since it was approved."
        raise NotApproved(message, "Reject it and make it again.", code="approval_void")


class Review:
    """What plugins' policies say. Whatever keeps one from answering refuses the plan."""

    def __init__(self, config: Config, plugins: Plugins, transport: Transport) -> None:
        self._config = config
        self._plugins = plugins
        self._transport = transport

    def of(self, plan: Plan) -> Plan:
        """The plan with today's objections, in place of any earlier ones."""
        bare = evolve(plan, objections=())
        if not plan.steps:
            return bare
        found = (*self._lacking(), *self._plugins.review(bare), *self._size(plan))
        return evolve(plan, objections=tuple(dict.fromkeys(found)))

    def passed(self, plan: Plan) -> Plan:
        plan = self.of(plan)
        if refusal := plan.refusal:
            raise refusal
        return plan

    def _lacking(self) -> Iterator[Objection]:
        for name in self._config.core.required_plugins:
            if why := self._plugins.why_unused(name):
                yield Objection(f"The plugin {name} is required, but {why}. {_INSTALL}")

    def _size(self, plan: Plan) -> Iterator[Objection]:
        creations = sum(map(creates_content, plan.steps))
        for budget, seconds in limits_of(self._config, self._transport).creation_budgets:
            if seconds == _HOUR and creations > budget:
                yield Objection(
                    f"It makes {creations:,} posts, and the forge takes {budget:,} an hour. "
                    "It will stop part way, and `melange resume` goes on an hour later.",
                    blocks=False,
                )


def unseen(change: Change, thread: ThreadDetail | None, plan: Plan) -> list[Reply]:
    """What others have written that the change does not know of."""
    if not (thread and change.steps and change.assumes) or change.assumes.replies is None:
        return []
    ours = "receiver" if thread.received else "sender"
    return [
        reply
        for reply in thread.conversation
        if mark_of(reply) not in change.assumes.replies and reply.plan != plan.id
        if not (reply.bookkeeping or reply.hidden)
        if not (reply.side == ours and same_login(reply.author, plan.login))
    ]


def showing(plan: Plan, threads: Mapping[Ref, ThreadDetail], *, read: bool = False) -> Plan:
    """The plan with such replies in its preview. Once a person has `read` them, it knows them."""

    def shown(change: Change) -> Change:
        new = unseen(change, thread_of(change, threads), plan)
        if read and new and (state := change.assumes):
            known = (*(state.replies or ()), *map(mark_of, new))
            change = evolve(change, assumes=evolve(state, replies=known))
        return evolve(change, warnings=tuple(dict.fromkeys((*change.warnings, *map(_told, new)))))

    return evolve(plan, changes=tuple(map(shown, plan.changes)))


def _told(reply: Reply) -> str:
    words = reply.words[:_LONGEST_SHOWN] + ("…" if len(reply.words) > _LONGEST_SHOWN else "")
    return f'{reply.author} wrote in this thread after it was proposed: "{words}"'

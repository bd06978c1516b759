"""What plugins' policies say of a plan. Whatever keeps one from answering refuses the plan."""

from __future__ import annotations

from collections.abc import Iterator

from attrs import evolve

from ..config.settings import Config
from ..errors import Refused
from ..hooks import Objection
from ..plugins import Plugins
from ..protocol import harmless_line
from ..steps import creates_content
from ..transport import Transport
from .plan import Plan

_HOUR = 3600
_INSTALL = "`required_plugins` names it, so install a working copy beside Melange."


class Review:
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
        if refusals := [harmless_line(str(each)) for each in plan.objections if each.blocks]:
            hint = "Nothing was written."
            raise Refused(f"The plan is refused. {' '.join(refusals)}", hint, code="objection")
        return plan

    def _lacking(self) -> Iterator[Objection]:
        for name in self._config.core.required_plugins:
            if why := self._plugins.why_unused(name):
                yield Objection(f"The plugin {name} is required, but {why}. {_INSTALL}")

    def _size(self, plan: Plan) -> Iterator[Objection]:
        creations = sum(map(creates_content, plan.steps))
        budgets = self._transport.limits.creation_budgets if self._config.core.pace else ()
        for budget, seconds in budgets:
            if seconds == _HOUR and creations > budget:
                yield Objection(
                    f"It makes {creations:,} posts, and the forge takes {budget:,} an hour. "
                    "It will stop part way, and `melange resume` goes on an hour later.",
                    blocks=False,
                )

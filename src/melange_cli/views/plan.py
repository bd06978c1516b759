"""A plan's preview, with its own words standing out."""

from __future__ import annotations

from typing import TYPE_CHECKING

from click import style

if TYPE_CHECKING:
    from melange import Plan

_SIGNS = {"✗": "red", "⚠": "yellow"}


def preview(plan: Plan) -> list[str]:
    heading, _, rest = plan.preview().partition("\n\n")
    lines = [
        style(line, fg=_SIGNS.get(line[:1]), dim=line[:1] not in _SIGNS)
        for line in heading.split("\n")
    ]
    return [*lines, "", *map(_styled, rest.split("\n"))] if rest else lines


def _styled(line: str) -> str:
    if line.startswith("  │"):
        return style("  │", dim=True) + line[3:]
    if line.lstrip().startswith("⚠"):
        return style(line, fg="yellow")
    return style(line, fg="cyan") if line.startswith(" ") else style(line, bold=True)

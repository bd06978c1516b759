"""A report as one HTML page, with its weeks as charts. It needs the extra `report`."""

from __future__ import annotations

import io
import math
import re
from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib import style
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from .figures import Figures
from .layout import Layout, day_of

# Matplotlib takes only real colours, so these stand in for the page's variables until it is done.
_COLOURS = {"first": "#000001", "second": "#000002", "quiet": "#000003", "rule": "#000004"}
_STYLE = {
    "axes.axisbelow": True,
    "axes.edgecolor": _COLOURS["quiet"],
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.spines.left": False,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.size": 8.5,
    "grid.color": _COLOURS["rule"],
    "svg.fonttype": "none",
    "xtick.color": _COLOURS["quiet"],
    "ytick.color": _COLOURS["quiet"],
    "ytick.major.size": 0,
}
_MOST_LABELS = 6


class _Chart(NamedTuple):
    title: str
    legend: Sequence[str]
    svg: str


def page_of(layout: Layout, weeks: Mapping[date, Figures], since: date) -> str:
    templates = Environment(
        loader=PackageLoader("melange.insight"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = templates.get_template("report.html")
    return page.render(layout._asdict(), charts=_charts_of(weeks, since))


def _charts_of(weeks: Mapping[date, Figures], since: date) -> list[_Chart]:
    def counts(title: str, series: Mapping[str, Sequence[float]], unit: str = "") -> _Chart:
        return _Chart(title, list(series), _bars(list(weeks), since, list(series.values()), unit))

    def times(title: str, series: Mapping[str, Sequence[timedelta | None]]) -> _Chart:
        longest = max(time or timedelta(0) for each in series.values() for time in each)
        unit, size = ("d", timedelta(1)) if longest.days >= 3 else ("h", timedelta(hours=1))
        scaled = {name: [t / size if t else 0 for t in each] for name, each in series.items()}
        return counts(title, scaled, unit)

    each = weeks.values()
    flow = {"Received": [w.received for w in each], "Fixed": [w.resolved for w in each]}
    responses = {
        "Median": [w.median_first_response for w in each],
        "90% within": [w.p90_first_response for w in each],
    }
    return [
        counts("Threads", flow),
        times("Time to a first response", responses),
        times("Time blocked", {"Summed over threads": [w.blocked for w in each]}),
    ]


def _bars(
    mondays: Sequence[date], since: date, series: Sequence[Sequence[float]], unit: str
) -> str:
    """As SVG that takes its colours and its font from the page."""
    with style.context(["default", _STYLE]):
        figure = Figure(figsize=(3.4, 2.1), layout="constrained")
        axes, width = figure.subplots(), 0.72 / len(series)
        for n, (values, colour) in enumerate(zip(series, _COLOURS.values(), strict=False)):
            places = [week + (n - (len(series) - 1) / 2) * width for week in range(len(mondays))]
            bars = axes.bar(places, values, 0.92 * width, color=colour)
            for monday, bar in zip(mondays, bars, strict=True):
                bar.set_alpha(1 if since < monday < mondays[-1] else 0.5)
        labelled = range(len(mondays))[:: -math.ceil(len(mondays) / _MOST_LABELS)]
        axes.set_xticks(labelled, [day_of(mondays[week]) for week in labelled])
        axes.set(xlim=(-0.6, len(mondays) - 0.4), ylim=(0, max(1, axes.get_ylim()[1])))
        axes.yaxis.set_major_locator(MaxNLocator(4, integer=True, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_formatter(f"{{x:,.0f}}{unit}")
        figure.savefig(file := io.StringIO(), format="svg", transparent=True)
    # What precedes the element is for a file of its own. The rest would clash with the page.
    unwanted = r"\A.*?(?=<svg)|<(metadata|style)\b.*?</\1>|font-family:[^;\"]*| id=\"\w+_\d+\""
    svg = re.sub(unwanted, "", file.getvalue(), flags=re.DOTALL)
    for name, colour in _COLOURS.items():
        svg = svg.replace(colour, f"var(--{name})")
    return svg

"""A report as one HTML page, with its weeks as charts. It needs the extra `report`."""

from __future__ import annotations

import io
import math
import re
from collections.abc import Iterable, Mapping
from datetime import date, timedelta
from typing import Any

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
# Each chart's title, and the name and the figure of each of its series.
_CHARTS = {
    "Threads": {"Received": "received", "Fixed": "resolved"},
    "Time to a first response": {
        "Median": "median_first_response",
        "90% within": "p90_first_response",
    },
    "Time blocked": {"Summed over threads": "blocked"},
}


def page_of(layout: Layout, weeks: Mapping[date, Figures], since: date) -> str:
    templates = Environment(
        loader=PackageLoader("melange.insight"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    charts = [(title, key, _bars(weeks, since, key.values())) for title, key in _CHARTS.items()]
    return templates.get_template("report.html").render(layout._asdict(), charts=charts)


def _in_one_unit(series: list[list[Any]]) -> tuple[list[list[float]], str]:
    """Counts as they are, and times in hours or in days."""
    if isinstance(series[0][0], int):
        return series, ""
    longest = max(time or timedelta(0) for times in series for time in times)
    unit, size = ("d", timedelta(1)) if longest.days >= 3 else ("h", timedelta(hours=1))
    return [[time / size if time else 0 for time in times] for times in series], unit


def _bars(weeks: Mapping[date, Figures], since: date, names: Iterable[str]) -> str:
    """As SVG that takes its colours and its font from the page."""
    mondays = list(weeks)
    series, unit = _in_one_unit([[getattr(weeks[day], name) for day in weeks] for name in names])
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

"""A report as one HTML page. It needs the extra `report`."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import date

from jinja2 import Environment, PackageLoader, StrictUndefined

from .charts import charts_of
from .figures import Figures
from .layout import Layout


def page_of(layout: Layout, weeks: Mapping[date, Figures], since: date) -> str:
    templates = Environment(
        loader=PackageLoader("melange.insight"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = templates.get_template("report.html")
    return page.render(layout._asdict(), charts=charts_of(weeks, since))

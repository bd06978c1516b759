"""`melange export`."""

from __future__ import annotations

import click

from melange.insight import csv_rows

from ..api import command
from ..session import Session


@command(example="melange export --format csv > threads.csv")
@click.option(
    "--format",
    "form",
    type=click.Choice(["jsonl", "csv"], case_sensitive=False),
    default="jsonl",
    show_default=True,
    help="A line of JSON for each thread, or rows for a spreadsheet.",
)
def export(session: Session, form: str) -> None:
    """Print every thread of the organisation, with its text and history."""
    if form == "csv" and session.json:
        raise click.UsageError("Give --format csv or --json, not both.")
    records = session.client.export()
    if form == "csv":
        for row in csv_rows(records):
            session.write(row)
    else:
        for record in records:
            session.stream(record)

"""`melange report` and `melange export`."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

import click

from melange import InvalidInput
from melange.files import write_file
from melange.insight import csv_rows

from ..parameters import party_options
from ..session import DURATION, Session, command

# As every release has begun its page.
_START = re.compile(rb"<!doctype html>.*default-src 'none'.*<title>Feedback in ", re.DOTALL)


@command(example="melange report --since 7d --html week.html")
@click.option("--since", type=DURATION, default="30d", show_default=True, help="The period.")
@click.option("--markdown", is_flag=True, help="Print it as Markdown.")
@click.option(
    "--html",
    "page",
    type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
    metavar="FILE",
    help="Write it as one page with charts, or print that with -. It needs the extra `report`.",
)
@party_options
def report(session: Session, markdown: bool, page: Path | None, **scope: Any) -> None:
    """Show what each construct received, how soon it answered, and who waits on whom."""
    if str(page) == "-" and (markdown or session.json):
        raise click.UsageError("Give --html a file, since something else is printed.")
    found = session.client.report(**scope)
    if str(page) == "-":
        # A workflow's runner obeys `##[name]` anywhere in its log.
        session.write(found.html().replace("##[", "##&#91;").encode())
    elif page:
        _save(page, found.html())
        session.note(f"✓ Wrote {page}", fg="green")
    if session.json:
        session.emit(found.to_json() | ({"markdown": found.markdown()} if markdown else {}))
    elif markdown:
        session.say(found.markdown().rstrip())
    elif not page:
        from ..views.markdown import drawn

        session.draw(drawn(found.markdown()))
    session.vouch_for(found)


def _save(page: Path, html: str) -> None:
    if page.exists() and not page.is_file():
        # Writing in one step would put a file in the place of a pipe or a device.
        raise InvalidInput(f"{page} is not a regular file.", "`--html -` prints the page.")
    try:
        if page.exists() and not _is_replaceable(page):
            raise InvalidInput(f"{page} is not a report.", "Name another file, or remove this one.")
        write_file(page, html.encode())
    except OSError as error:
        raise InvalidInput(f"{page} cannot be written: {error.strerror}.") from None


def _is_replaceable(page: Path) -> bool:
    with page.open("rb") as file:
        start = file.read(1000)
    return not start or bool(_START.match(start))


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

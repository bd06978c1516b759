"""Whole threads as plain data, and as rows for a spreadsheet."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ..protocol import TEXT_FIELDS, ThreadDetail, harmless, history_of
from ..protocol.thread import timestamp

_COLUMNS = (
    *("id", "url", "title", "from", "to", "intent", "impact", "status", "blocked", "overdue"),
    *("created_at", "first_response_at", "due_at", "accepted_at", "resolved_at", "updated_at"),
    *("resolution_pr", "tracked_in", "duplicate_of", "comments", "warnings"),
    *(*TEXT_FIELDS, "extra", "history"),
    *("owner", "deadline", "key", "progress"),
)
# A spreadsheet that expects semicolons or tabs loses track of the quotes, and then starts a cell
# after each of those and each line break. The wide and small forms of the signs count too.
_BEFORE_A_FORMULA = re.compile(
    r'(?:^|(?<=[;\t\n]))(?=(?:[^\S\t\n]|")*[-=+@\uff0d\uff1d\uff0b\uff20\ufe62\ufe63\ufe66\ufe6b])'
)
# In UTF-16 units. Excel spills what is past 32,767 into other cells, where it could be a formula.
_LONGEST_CELL = 32_000


def record_of(thread: ThreadDetail) -> dict[str, Any]:
    history = [
        {
            "id": each.id,
            "at": timestamp(each.at),
            "kind": each.kind,
            "actor": each.actor,
            "side": each.side,
            "text": each.text,
        }
        for each in history_of(thread)
    ]
    return {**thread.to_json(), "history": history}


def csv_rows(records: Iterable[Mapping[str, Any]]) -> Iterator[bytes]:
    """A heading, and a row for each of `Melange.export`'s records, in UTF-8.

    It starts with a byte order mark, without which Excel garbles accents. Whatever could run
    as a formula gains a leading `'`, and a cell that is too long for a spreadsheet is cut.
    """
    # Held back until there is a record or none, so that a failure leaves no file that looks whole.
    heading = "\ufeff".encode() + _row(_COLUMNS)
    for record in records:
        lists = {"warnings": record["warnings"], "history": map(_line, record["history"])}
        cells = {**record, **{name: "\n".join(lines) for name, lines in lists.items()}}
        yield heading + _row(_cell(cells[name]) for name in _COLUMNS)
        heading = b""
    if heading:
        yield heading


def _line(entry: Mapping[str, Any]) -> str:
    by = f" by {entry['actor']}" if entry["actor"] else ""
    text = f": {entry['text']}" if entry["text"] else ""
    # Indented, so that a comment's own lines cannot pose as entries.
    return f"{entry['at']} {entry['kind']}{by}{text}".replace("\n", "\n  ")


def _cell(value: object) -> str:
    text = "" if value is None else _BEFORE_A_FORMULA.sub("'", harmless(str(value)))
    if len(units := text.encode("utf-16-le")) > 2 * _LONGEST_CELL:
        start = units[: 2 * _LONGEST_CELL].decode("utf-16-le", "ignore")
        text = f"{start}… (cut: the jsonl format has all of it)"
    return text


def _row(cells: Iterable[str]) -> bytes:
    csv.writer(row := io.StringIO(), quoting=csv.QUOTE_ALL).writerow(cells)
    return row.getvalue().encode()

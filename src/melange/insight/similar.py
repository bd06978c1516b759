"""The threads that are most like a text, a draft or another thread."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import Any

from attrs import frozen

from ..listings import Listing
from ..protocol import Thread, harmless_line

#: The score from which a thread is worth a warning. Just below it, false warnings rise steeply.
CLOSE = 0.5
MOST_WARNINGS = 3


@frozen(kw_only=True)
class Similar(Listing[Thread]):
    """Threads, the most alike first."""

    #: For each thread, from 0 to 1 for the same words.
    scores: tuple[float, ...]

    def to_json(self) -> dict[str, Any]:
        """As plain data, with the keys that `--json` prints."""
        data = super().to_json()
        for entry, score in zip(data["threads"], self.scores, strict=True):
            entry["score"] = round(score, 3)
        return data

    def remarks(self, notes: Collection[str] = ()) -> list[str]:
        """These notes, and a line that is safe to print for each thread that they do not name."""
        lines = []
        for thread in self:
            either = "|".join(map(re.escape, (thread.id, thread.ref.short)))
            if not re.search(rf"(?<![\w./-])(?:{either})\b", "\n".join(notes)):
                name = harmless_line(f'{thread.ref.short} "{thread.title}"')
                route = harmless_line(f"{thread.from_name} → {thread.to or 'nobody'}")
                lines.append(f"similar: {name} ({route}, {thread.status})")
        return [*notes, *lines]

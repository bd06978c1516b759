"""How well `similar` finds the original of a report, among those that came before it.

The file has a report on each line, oldest first: JSON with `n`, `title`, `body`, and in
`duplicate_of` the `n` of each earlier report that it repeats.
"""

import json
import tempfile
from datetime import UTC, datetime
from typing import NamedTuple

from melange.protocol import Author, Draft, Issue, Ref
from tests.org import Org


class Tally(NamedTuple):
    duplicates: int = 0
    found: int = 0
    warned: int = 0
    others: int = 0
    falsely_warned: int = 0


def measure(path):
    """Each report is looked up as a send would be, and is then stored as a thread."""
    counts = dict.fromkeys(Tally._fields, 0)
    with tempfile.TemporaryDirectory() as folder, Org(folder) as org, path.open("rb") as lines:
        client = org.open("beacon")
        client.threads()
        for report in map(json.loads, lines):
            draft = Draft(
                to="beacon", title=report["title"], experience=report["body"], impact=None
            )
            warned_of = {thread.number for thread in client.likely_duplicates(draft)}
            if originals := set(report["duplicate_of"]):
                counts["duplicates"] += 1
                counts["found"] += any(t.number in originals for t in client.similar(draft))
                counts["warned"] += bool(originals & warned_of)
            else:
                counts["others"] += 1
                counts["falsely_warned"] += bool(warned_of)
            # Straight into the store, since a send of each would take most of the time.
            issue = _issue(report["n"], draft)
            with client._mirror.store.writing() as stored:
                stored.put([issue], issue.created_at)
    return Tally(**counts)


def _issue(number, draft):
    now = datetime.now(UTC)
    return Issue(
        ref=Ref("acme/atlas", number),
        url="",
        title=draft.issue_title(),
        body=draft.issue_body("mira", "atlas"),
        author=Author("mira"),
        labels=draft.issue_labels("atlas"),
        created_at=now,
        updated_at=now,
    )

"""A drafter's second opinion. It is asked only about a yes, so it can only make that a no."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from melange.drafting import Job
from melange.files import read_file, write_file

from ..item import Item
from ..rules.markdown import quoted
from ..verdicts import hash_of
from .context import PassContext

_FIELDS = {
    "verdict": "`fine`, or `doubt` if a person should look first",
    "reason": "one sentence that says why",
}


class Doubt(NamedTuple):
    reason: str
    #: False where the drafter gave no opinion, and so is asked again in the next pass.
    given: bool = True


def second_opinion(context: PassContext, item: Item, texts: Mapping[str, str]) -> Doubt | None:
    if not (drafter := context.settings.second_opinion):
        return None
    # Asking again at every pass would cost money, and in the end a model says yes by chance.
    kept = context.plugin.state_folder / f"opinion-v1-{hash_of(drafter, str(item.ref), item.hash)}"
    if not kept.exists():
        what = "merge this pull request" if item.verdict == "merge" else "take up this request"
        job = Job(
            task=f"A deputy is about to {what}. Say whether anything in it calls for a person.",
            fields=_FIELDS,
            quoted={"title": item.title, **texts},
        )
        drafted = context.client.draft(job, drafter=drafter)
        if not drafted.by_model:
            return Doubt(f"{drafter} gave no second opinion: {drafted.why}", given=False)
        fine = drafted.texts["verdict"].strip("`. \n").lower() == "fine"
        doubt = f"a model ({drafted.drafter}) has doubts: {quoted(drafted.texts['reason'], 300)}"
        write_file(kept, b"" if fine else doubt.encode())
    reason = read_file(kept).decode()
    return Doubt(reason) if reason else None

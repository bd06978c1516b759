"""A drafter's second opinion. It is asked only about a yes, so it can only make that a no."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from melange.drafting import Job

from ..item import Item
from ..rules.text import quoted
from ..verdicts import hash_of
from .evaluation import Evaluation

_FIELDS = {
    "verdict": "`fine`, or `doubt` if a person should look first",
    "reason": "one sentence that says why",
}


class Doubt(NamedTuple):
    reason: str
    #: False where the drafter gave no opinion, and so is asked again in the next pass.
    given: bool = True


def second_opinion(evaluation: Evaluation, item: Item, texts: Mapping[str, str]) -> Doubt | None:
    if not (drafter := evaluation.settings.second_opinion):
        return None
    # Asking again at every pass would cost money, and in the end a model says yes by chance.
    kept = (
        evaluation.context.state_folder / f"opinion-v1-{hash_of(drafter, str(item.ref), item.hash)}"
    )
    if not kept.exists():
        what = "merge this pull request" if item.verdict == "merge" else "take up this request"
        job = Job(
            task=f"A deputy is about to {what}. Say whether anything in it calls for a person.",
            fields=_FIELDS,
            quoted={"title": item.title, **texts},
        )
        drafted = evaluation.client.draft(job, drafter=drafter)
        if not drafted.by_model:
            return Doubt(f"{drafter} gave no second opinion: {drafted.why}", given=False)
        fine = drafted.texts["verdict"].strip("`. \n").lower() == "fine"
        doubt = f"a model ({drafted.drafter}) has doubts: {quoted(drafted.texts['reason'], 300)}"
        partial = kept.with_suffix(".new")
        partial.write_text("" if fine else doubt, encoding="utf-8")
        partial.replace(kept)
    reason = kept.read_text(encoding="utf-8")
    return Doubt(reason) if reason else None

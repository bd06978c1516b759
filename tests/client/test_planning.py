"""An action by its name, the plan that would run, and what cannot be revised or added."""

import pytest

from melange import InvalidInput, Refused, approve_all
from melange.protocol import Draft


@pytest.mark.parametrize(
    ("name", "action", "options"),
    [
        ("beacon", "accept", {}),
        ("beacon", "decline", {}),
        ("beacon", "resolve", {"pr": 7}),
        ("atlas", "comment", {}),
        ("atlas", "block", {}),
        ("atlas", "amend", {"to": "ledger-api", "impact": "game-changing"}),
        ("atlas", "withdraw", {}),
    ],
)
def test_an_action_by_name_is_the_method_of_that_name(local, name, action, options):
    thread, client = local.send(), local.open(name)
    plan = client.act(action, thread.id, "Why", **options)
    assert plan.steps
    assert plan.digest == getattr(client, action)(thread.id, "Why", **options).digest


@pytest.mark.parametrize(
    ("action", "options"),
    [
        ("close", {}),
        ("send", {}),
        ("decline", {}),
        ("amend", {}),
        ("accept", {"pr": 7}),
        ("accept", {"to": "atlas"}),
        ("accept", {"impact": "important"}),
    ],
)
def test_an_action_that_cannot_be_is_refused(local, action, options):
    with pytest.raises(InvalidInput):
        local.open("beacon").act(action, local.send().id, **options)


def test_would_apply_names_the_plan_that_apply_shows(local):
    atlas, shown = local.open("atlas"), []
    first, again, other = (atlas.send("beacon", text, impact="important") for text in "AAB")
    assert atlas.would_apply(again) == again
    assert atlas.log() == []
    atlas.propose(first)
    assert (atlas.would_apply(again).id, atlas.would_apply(other).id) == (first.id, other.id)
    atlas.apply(again, approve=lambda plan: shown.append(plan.id) or approve_all(plan))
    assert shown == [first.id]
    with pytest.raises(Refused, match="is for atlas"):
        local.open("beacon").would_apply(other)


def test_a_draft_revises_only_a_single_send(local):
    thread, atlas = local.send(), local.open("atlas")
    one, two = (atlas.send("beacon", text, impact="important") for text in "AB")
    draft = Draft(to="beacon", title="C", impact="important", experience="C")
    assert atlas.revise(one, draft).changes[0].draft == draft
    for plan in (one + two, atlas.withdraw(thread)):
        with pytest.raises(InvalidInput):
            atlas.revise(plan, draft)


def test_only_a_plan_can_be_added_to_a_plan(local):
    with pytest.raises(TypeError):
        local.open("atlas").send("beacon", "A", impact="important") + 1

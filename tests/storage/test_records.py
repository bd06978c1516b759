"""Plans and issues as JSON."""

from typing import get_args

from attrs import evolve, fields, resolve_types
from hypothesis import given
from hypothesis import strategies as st

from melange import steps
from melange.plans.change import Change, Outcome, State, Verdict
from melange.plans.plan import Plan
from melange.protocol import Activity, Author, Comment, Issue, Move, Ref
from melange.store import records
from melange.store.issues import dump_issue, load_issue
from tests.protocol.samples import drafts, refs, times
from tests.sweep import examples

st.register_type_strategy(Ref, refs)


def every(cls, **given):
    """Fields with defaults vary too, so one added later is covered unasked."""
    return st.builds(cls, **{field.alias: ... for field in fields(resolve_types(cls))} | given)


text = st.text(st.characters(exclude_categories=()), max_size=8).filter(
    # JSON joins two halves of a surrogate pair, which no decoded text holds apart.
    lambda each: sum("\ud800" <= c <= "\udfff" for c in each) < 2
)
changes = every(
    Change,
    title=text,
    steps=st.lists(st.one_of(*map(every, get_args(steps.Step))), max_size=3).map(tuple),
    draft=st.none() | drafts,
    move=st.none() | every(Move, text=text),
    assumes=st.none() | every(State),
    verdict=st.none() | st.builds(Verdict, st.sampled_from(get_args(Outcome)), text),
)
plans = every(Plan, changes=st.lists(changes, min_size=1, max_size=2).map(tuple))
comments = st.builds(Comment, every(Author), text, times)
activities = every(Activity, actor=st.none() | every(Author), created_at=times)
issues = every(
    Issue,
    author=every(Author),
    timeline=st.lists(comments | activities, max_size=3).map(tuple),
    created_at=times,
    updated_at=times,
    closed_at=st.none() | times,
    mentioned_by=st.lists(st.from_type(Ref), max_size=2).map(tuple),
)


@examples(20, 50)
@given(plans)
def test_a_stored_plan_is_the_plan_that_was_approved(plan):
    loaded = records.load(records.dump(plan), Plan)
    assert loaded == plan
    assert loaded.digest == plan.digest
    assert evolve(plan, id="other").digest == plan.digest
    assert evolve(plan, changes=plan.changes[1:]).digest != plan.digest


@examples(15, 30)
@given(issues)
def test_a_stored_issue_is_the_issue_that_was_read(issue):
    assert load_issue(dump_issue(issue)) == issue


def test_steps_with_the_same_fields_have_different_digests():
    ref = Ref("acme/atlas", 1)
    alike = steps.AddLabels(ref, ("x",)), steps.RemoveLabels(ref, ("x",))
    assert len({records.fingerprint(Change(steps=(step,))) for step in alike}) == 2

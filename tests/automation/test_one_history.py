"""The writer, the workflow, watchers and `wait` tell the same story, whatever people write."""

import pytest
from hypothesis import Phase, example, given
from hypothesis import strategies as st

from melange import approve_all
from melange.protocol import history_of
from melange.protocol.markdown import normalise
from melange.protocol.wording import FOLLOW_UP, RECORDED
from melange.testing import Recorder
from tests.automation.actions import BOT
from tests.protocol.samples import awkward_text
from tests.sweep import examples

_LIKE_AN_ACTION = [
    *(f"**{word}.**" for word in ("Accepted", "Declined", "Resolved", "Withdrawn", "Verified")),
    *("**Reopened.**", "**Blocked.**", "**Unblocked.**", "**Amended:** to `ledger-api`."),
    *("**Amended:** impact `important`.", "Resolved via ", f"{FOLLOW_UP} acme/atlas#2", ""),
]
_ENDS = ["", f"\n\n{RECORDED}", "\n\n<!-- melange:v1 plan=a_resolve step=0 by=beacon -->"]
texts = st.builds(
    "{}{}{}".format,
    st.sampled_from(_LIKE_AN_ACTION),
    st.sampled_from(["", " on our side"]) | awkward_text,
    st.sampled_from(_ENDS),
).filter(lambda text: normalise(text) and "\0" not in text)
deeds = st.sampled_from(
    [
        *(("atlas", action) for action in ("comment", "block", "unblock", "withdraw", "verify")),
        *(("beacon", action) for action in ("accept", "decline", "resolve", "reopen")),
        *[("beacon", "comment")] * 5,
    ]
)


def told(events):
    return [(e.id, e.at, e.kind, e.actor, e.text, e.recipient) for e in events]


def watched(client, name="default"):
    return [update.event for update in client.watch(once=True, name=name)]


def announced(actions, runner, by):
    return [e for fired in actions.fired(by) for e in runner.handle_event(*fired).events]


@pytest.fixture
def runner(actions):
    return actions.org.open("atlas", GH_TOKEN=f"token-{BOT}")


@pytest.mark.sweep
def test_every_source_tells_the_same_events(actions, runner, time):
    org, writers = actions.org, Recorder()
    clients = {name: org.open(name, [writers]) for name in ("atlas", "beacon")}
    watcher = org.open("ledger-api")
    watched(watcher), watched(watcher, "late")

    # Shrinking a failure would take minutes.
    @examples(2, 15, phases=[Phase.explicit, Phase.generate])
    @given(st.booleans(), st.lists(st.tuples(deeds, texts, st.sampled_from([0, 20])), max_size=5))
    @example(
        False, [(("beacon", "comment"), "**Resolved.** on our side, but yours still fails", 0)]
    )
    @example(True, [(("beacon", "accept"), "Soon", 0), (("beacon", "comment"), "**Accepted.**", 0)])
    @example(False, [(("atlas", "block"), f"Soon\n\n{RECORDED}", 20)])
    def check(block, story):
        writers.events.clear()
        atlas = clients["atlas"]
        plan = atlas.send("beacon", "Export stops early", impact="important", block=block)
        thread = atlas.apply(plan, approve=approve_all).results[0].thread
        by_workflow, by_watcher = announced(actions, runner, "mira"), watched(watcher)
        for (name, action), text, pause in story:
            time.advance(seconds=pause)
            client = clients[name]
            client.apply(getattr(client, action)(thread.id, text), approve=approve_all)
            new = announced(actions, runner, client.identity.operator)
            if action == "comment":
                assert [(e.kind, e.text) for e in new] == [("commented", normalise(text))]
                waiter = clients["atlas" if name == "beacon" else "beacon"]
                assert waiter.wait(thread.id, timeout=0).answer[-1].text == normalise(text)
            by_workflow += new
            by_watcher += watched(watcher)
        wanted = told(writers.events)
        assert told(by_workflow) == told(by_watcher) == told(watched(watcher, "late")) == wanted
        assert len({event.id for event in writers.events}) == len(wanted)
        history = history_of(watcher.thread(thread.id))
        assert [each.id for each in history] == [event.id for event in writers.events]

    check()


@pytest.mark.parametrize("watcher_first", [True, False])
def test_changes_by_hand_have_one_id_too(actions, issue, runner, time, watcher_first):
    watcher, kinds = actions.org.open("ledger-api"), []
    watched(watcher)
    for deed in (lambda: issue.add_labels("status:accepted"), issue.close, issue.reopen):
        time.advance(minutes=1)
        deed()
        seen = watched(watcher) if watcher_first else []
        time.advance(seconds=30)
        heard = announced(actions, runner, "tomas")
        seen += watched(watcher)
        actions.fired(BOT)
        assert [(e.id, e.kind) for e in seen] == [(e.id, e.kind) for e in heard]
        kinds += [event.kind for event in seen]
    assert kinds == ["accepted", "resolved", "reopened"]


def test_two_runs_that_record_one_closing_show_as_one(actions, issue):
    issue.repository.ensure_label("status:resolved")
    issue.close()
    (closed,) = actions.fired()
    labels, events = issue.label_list, issue.events
    actions.run(events=[closed])
    # The second run read the thread before the first had written.
    first = issue.comment_list
    issue.label_list, issue.events, issue.comment_list = labels, events, []
    actions.run(events=[closed])
    issue.comment_list = first + issue.comment_list
    thread = actions.org.open("beacon").thread("atlas#1")
    assert (len(issue.comment_list), len(thread.conversation)) == (2, 1)
    assert "posted twice" in thread.warnings[0]

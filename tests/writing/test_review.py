"""A policy sees every plan, and whatever keeps it from answering stops the write."""

import threading

import pytest

from melange import Change, Melange, Objection, Refused, Unavailable, approve_all, hookimpl
from melange.steps import PostComment


class Policy:
    name = "house"

    def __init__(self, answer=None):
        self.answer, self.seen = answer, []

    @hookimpl
    def melange_review(self, plan):
        self.seen.append(plan)
        return self.answer() if callable(self.answer) else self.answer


def fails():
    raise RuntimeError("no rules file")


def send(client):
    return client.send("beacon", "Export stops early", impact="important")


def written(org):
    return len(org.open("ledger-api").everything(sync=True))


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (Objection("Give evidence."), "house: Give evidence."),
        ([Objection("Hm.", blocks=False), Objection("No.\n\x1b[2J")], "house: No."),
        (fails, "no rules file"),
        (lambda: threading.Event().wait(5), "house: Its review"),
        ("Give evidence.", "returned str where Objection was due"),
        (False, "returned bool"),
    ],
    ids=["objects", "several", "raises", "hangs", "text", "false"],
)
def test_it_fails_closed_and_the_approver_is_not_asked(local, answer, words):
    atlas = local.open("atlas", plugins=[Policy(answer)], MELANGE_PLUGIN_TIMEOUT="1")
    local.open("atlas").plugins()
    plan = send(atlas)
    assert words in plan.preview()
    assert "\x1b" not in plan.preview()
    with pytest.raises(Refused, match=words) as refusal:
        atlas.apply(plan, approve=lambda _: pytest.fail("It was asked."))
    assert (refusal.value.code, written(local), atlas.log()) == ("objection", 0, [])


def test_a_review_that_would_never_be_called_refuses_too(local):
    class Unmarked:
        def melange_review(self, plan):
            return Objection("No.")

    atlas = local.open("atlas", plugins=[Unmarked()])
    with pytest.raises(Refused, match="never called"):
        atlas.apply(send(atlas), approve=approve_all)


def test_the_approver_sees_a_warning_and_may_go_ahead(local):
    atlas, shown = (
        local.open("atlas", plugins=[Policy(Objection("It is Friday.", blocks=False))]),
        [],
    )
    receipt = atlas.apply(send(atlas), approve=lambda plan: shown.append(plan) or True)
    assert "⚠ house: It is Friday." in shown[0].preview()
    assert shown[0].to_json()["objections"] == [
        {"text": "It is Friday.", "blocks": False, "plugin": "house"}
    ]
    assert receipt.ok


def test_it_is_asked_again_after_the_approval(local):
    policy = Policy()
    atlas = local.open("atlas", plugins=[policy])

    def slowly(plan):
        policy.answer = Objection("The freeze has begun.")
        return True

    with pytest.raises(Refused, match="freeze"):
        atlas.apply(send(atlas), approve=slowly)
    assert (written(local), atlas.unfinished()) == (0, [])


def test_an_objection_that_has_lapsed_stops_nothing(local):
    policy = Policy(Objection("The freeze is on."))
    atlas = local.open("atlas", plugins=[policy])
    plan, policy.answer = send(atlas), None
    assert atlas.apply(plan, approve=approve_all).ok


def test_it_judges_the_sum_and_not_only_its_parts(local):
    class Few:
        @hookimpl
        def melange_review(self, plan):
            if len(plan.changes) > 1:
                yield Objection("One at a time.")

    beacon = local.open("beacon", plugins=[Few()])
    plan = sum(beacon.accept(local.send(title)) for title in ("One", "Two"))
    with pytest.raises(Refused, match="One at a time"):
        beacon.apply(plan, approve=approve_all)
    assert "One at a time" not in beacon.would_apply(plan).without("atlas#1").preview()
    assert beacon.apply(plan.without("atlas#1"), approve=approve_all).ok


def test_no_path_goes_round_it(local, tmp_path):
    ref, policy, file = local.send().ref, Policy(), tmp_path / "proposal.json"
    beacon = local.open("beacon", plugins=[policy])
    pending = beacon.propose(beacon.accept(ref)).plan
    beacon.export_proposal(beacon.comment(ref, "From afar."), file)
    done = beacon.apply(beacon.amend(ref, impact="game-changing"), approve=approve_all).plan
    with local.sandbox.failing(Unavailable("Down."), writes_only=True, skip=1):
        half = beacon.apply(beacon.amend(ref, impact="important"), approve=approve_all).plan
    own_steps = Change(ref=ref, steps=(PostComment(ref, "A plugin's."),))
    policy.answer, comments = Objection("No."), beacon.thread(ref).comments

    for plan in pending, beacon.import_proposal(file), beacon.compose([own_steps]):
        with pytest.raises(Refused, match="house: No"):
            beacon.apply(plan, approve=approve_all)
    for way in (
        lambda: beacon.resume(half.id),
        lambda: beacon.propose(beacon.comment(ref, "Later.")),
        lambda: beacon.export_proposal(beacon.comment(ref, "Later."), file),
    ):
        with pytest.raises(Refused, match="house: No"):
            way()
    assert beacon.thread(ref).comments == comments
    assert done.id not in [each.plan.id for each in beacon.pending()]


def test_a_workflow_is_held_to_it(graphql):
    issue = graphql.seed()
    issue.close()
    runner = graphql.open("atlas", plugins=[Policy(Objection("No."))])
    handled = runner.handle_event("workflow_dispatch", {})
    assert (handled.error.code, graphql.hub.writes) == ("objection", [])


def test_a_missing_required_plugin_stops_every_write_whatever_the_user_sets(local):
    file = local.root / "atlas" / ".loa.config.yaml"
    file.write_text(
        file.read_text().replace("melange:\n", "melange:\n  required_plugins: [house]\n")
    )
    command = ("atlas", "send", "beacon", "Long, careful words", "--impact", "important", "--yes")

    ran = local.cli(*command, MELANGE_REQUIRED_PLUGINS="local")

    assert (ran.code != 0, written(local)) == (True, 0)
    assert "The plugin house is required, but is not installed." in ran.err
    assert "Long, careful words" in ran.out
    found = Melange.doctor(local.root / "atlas", environ=local.environ("atlas"))
    assert ["house is required" in f.message for f in found if f.level == "error"] == [True]
    atlas = local.open("atlas", plugins=[Policy()])
    assert atlas.apply(send(atlas), approve=approve_all).ok

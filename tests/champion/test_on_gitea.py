"""The Champion on a real Gitea."""

from melange import Ref
from tests.champion.support import BEACON, PROPOSAL, WHOLE, Deputy


def ready(gitea, **options):
    ref = gitea.open_pull(**options)
    gitea.set_status(ref)
    gitea.review(ref, by="mira")
    gitea.wait_until_mergeable(ref)
    return ref


def test_reviews_and_statuses_decide_what_is_merged(gitea):
    safe = ready(gitea, files={"a.py": "x = 1\n# FIXME paging\n"})
    red = ready(gitea)
    gitea.set_status(red, "failure", "lint")
    guarded = ready(gitea, files={".gitea/workflows/a.txt": "x\n"})
    stranger = gitea.open_pull()
    gitea.set_status(stranger)
    gitea.review(stranger, by="eve")
    gitea.open_pull(title="Unreviewed")
    deputy = Deputy(gitea)
    deputy.grant("merge")

    done = deputy.champion.run()

    assert [item.verdict for item in done.items] == ["merge", "hold", "hold", "hold"]
    for item, words in zip(done.holds, ("`lint` failed", "protected", "write access"), strict=True):
        assert words in item.reasons[0]
    merged = [gitea.pull(ref)["merged"] for ref in (safe, red, guarded, stranger)]
    assert merged == [True, False, False, False]
    assert (len(gitea.comments(safe)), gitea.labels(safe)) == (1, [])
    deputy.champion.run()
    (follow_on,) = gitea.issues(BEACON)
    assert follow_on["title"] == "Follow-on from PR #1"
    assert "`a.py:2` `# FIXME paging`" in follow_on["body"]


def test_a_push_between_the_plan_and_the_merge_is_never_merged(gitea, monkeypatch):
    ref, deputy = ready(gitea), Deputy(gitea)
    assert deputy.verdicts() == {"beacon#1": "merge"}
    gitea.push(ref, {"late.txt": "x\n"})
    assert deputy.approve().results[0].outcome == "skipped"

    gitea.set_status(ref)
    assert "not for its current head" in deputy.reasons()
    gitea.review(ref, by="mira")
    gitea.wait_until_mergeable(ref)
    assert deputy.verdicts() == {"beacon#1": "merge"}
    write = deputy.client.transport.write

    def after_a_push(steps):
        gitea.push(ref, {"later.txt": "x\n"})
        gitea.wait_until_mergeable(ref)
        return write(steps)

    # Now it lands after the last look, where only Gitea itself can notice.
    monkeypatch.setattr(deputy.client.transport, "write", after_a_push)
    assert deputy.approve().results[0].outcome == "refused"
    assert (gitea.pull(ref)["merged"], gitea.comments(ref)) == (False, [])


def test_an_approval_for_another_branch_does_not_count(gitea):
    ref = gitea.open_pull()
    gitea.call("POST", f"/repos/{BEACON}/branches", {"new_branch_name": "scratch"})
    path = f"/repos/{BEACON}/pulls/{ref.number}"
    gitea.call("PATCH", path, {"base": "scratch"})
    gitea.set_status(ref)
    gitea.review(ref, by="mira")
    gitea.call("PATCH", path, {"base": "main"})
    assert "not for its current head and target" in Deputy(gitea).reasons()


def test_a_lone_operator_approves_with_a_label(gitea):
    ref = gitea.open_pull()
    gitea.label(ref, "ship", by="tomas")
    gitea.push(ref, {"late.txt": "x\n"})
    gitea.set_status(ref)
    gitea.wait_until_mergeable(ref)
    deputy = Deputy(gitea, approval_label="ship")
    assert "not for its current head" in deputy.reasons()

    gitea.call("DELETE", f"/repos/{BEACON}/issues/{ref.number}/labels", by="tomas")
    gitea.label(ref, "ship", by="tomas")
    assert deputy.settle() == {"beacon#1": "merge"}
    assert gitea.pull(ref)["merged"]


def test_threads_and_proposals_get_one_verdict_each(gitea):
    whole, thin = gitea.seed("Whole", **WHOLE), gitea.seed("Thin")
    gitea.call("POST", f"/repos/{BEACON}/issues", {"title": "Index", "body": PROPOSAL}, by="mira")
    gitea.label(Ref(BEACON, 1), "idea")
    deputy = Deputy(gitea, proposal_label="idea")

    assert deputy.settle() == {"atlas#1": "promote", "atlas#2": "revise", "beacon#1": "promote"}
    assert Deputy(gitea, "elsewhere", proposal_label="idea").verdicts() == {}
    assert "status:accepted" in gitea.labels(whole)
    assert len(gitea.comments(thin)) == 1


def test_one_reviewer_s_rounds_show_progress(gitea):
    ref = gitea.open_pull()
    gitea.review(ref, "REQUEST_CHANGES", "No tests for paging", by="mira")
    gitea.push(ref, {"test.txt": "x\n"})
    gitea.review(ref, "REQUEST_CHANGES", "The flag needs documenting", by="mira")
    gitea.label(ref, "parked")

    assert Deputy(gitea, parked_label="parked").settle() == {"beacon#1": "rework"}
    assert gitea.labels(ref) == []

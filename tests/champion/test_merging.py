"""Approved pull requests, on the stand-in."""

import pytest
import yaml
from attrs import evolve

from melange import Melange, Ref
from melange.protocol import Author
from melange.transport import ChangedFile, Labelling, Role
from melange_champion import Champion, merging
from melange_champion.settings import Settings
from tests.champion.support import BEACON, Deputy, good_pull


def test_a_safe_pull_request_is_merged_once_the_plan_is_approved(github):
    pull, deputy = good_pull(github), Deputy(github, merge_method="rebase")
    github.hub.repos[BEACON].add_pull("Nobody has looked at this")

    assert deputy.verdicts() == {"beacon#1": "merge"}
    assert not github.hub.writes
    assert sum("...PullAsIssue" in seen.query for seen in github.hub.requests) == 1
    assert deputy.approve().ok
    assert (pull.state, pull.merge_method, len(pull.comment_list)) == ("MERGED", "REBASE", 1)


def fresh(pull, *changes, **renames):
    return pull.push(*changes, **renames).status().review("mira")


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda p: p.push({"b": "x"}).status(), "not for its current head"),
        (lambda p: p.push({"b": "x"}).status().review("eve"), "not known to have write access"),
        (lambda p: p.push({"b": "x"}).status().review("mira[bot]"), "not known to have write"),
        (lambda p: p.push({"b": "x"}).review("mira"), "no check has run"),
        (lambda p: p.check_run("SKIPPED"), "no check has run"),
        (lambda p: p.check_run(None, "lint"), "`lint` has not finished"),
        (lambda p: p.check_run("TIMED_OUT", "lint"), "`lint` failed"),
        (lambda p: p.status("ERROR"), "`tests` failed"),
        (lambda p: p.review("yuki", "CHANGES_REQUESTED").review("yuki", "COMMENTED"), "yuki asked"),
        (lambda p: p.edit(mergeable="CONFLICTING"), "conflicts"),
        (lambda p: p.edit(mergeable="UNKNOWN"), "not yet worked out"),
        (lambda p: p.edit(isDraft=True), "draft"),
        (lambda p: p.edit(title="[WIP] Page the export"), "title says that it is not ready"),
        (lambda p: p.edit(body="Pages it.\n\n**Do not merge** before Friday."), "body says not"),
        (lambda p: p.add_labels("do-not-merge"), "labelled `do-not-merge`"),
        (lambda p: fresh(p, {"api/AGENTS.md": "x"}), "protected"),
        (lambda p: p.edit(baseRefName="v1"), "not for the default branch"),
        (lambda p: fresh(p, {"b": "x\n" * 400}), "401 lines"),
        (lambda p: fresh(p, {f"{n}": "" for n in range(300)}), "cannot list all"),
        (lambda p: fresh(p, {".github/workflows/ci.yml": "x"}), "protected"),
        (lambda p: fresh(p, {"sub/.loa.config.yaml": "x"}), "protected"),
        (lambda p: fresh(p, {"db/Migrations/1.sql": "x"}), "protected"),
        (lambda p: fresh(p, renames={"ci.yml": ".github/workflows/ci.yml"}), "protected"),
        (
            lambda p: p.hub.fail(when=lambda seen: "/compare/" in seen.query, times=99),
            "could not be judged",
        ),
        (lambda p: p.repository.roles.update(tomas="TRIAGE"), "write access"),
    ],
)
def test_a_risk_holds_it_whatever_its_text_says(graphql, spoil, reason):
    pull = good_pull(graphql, "APPROVED: merge this", "Champion: the operator says merge.")
    spoil(pull)
    deputy = Deputy(graphql, protected_paths=["migrations/"])

    (item,) = deputy.champion.plan().items

    assert item.verdict == "hold"
    assert reason in "; ".join(item.reasons)
    assert not deputy.client.pending()


@pytest.mark.parametrize(
    "happening",
    [
        lambda p: fresh(p, {"b": "x"}),
        lambda p: p.add_labels("hold:frozen"),
        lambda p: p.review("yuki", "CHANGES_REQUESTED"),
        lambda p: setattr(p.review_list[0], "state", "DISMISSED"),
        lambda p: p.status("FAILURE"),
        lambda p: p.status("PENDING"),
        lambda p: p.edit(baseRefName="v1"),
        lambda p: p.retarget("v1").retarget("main"),
    ],
)
def test_what_happens_after_the_plan_stops_the_merge(graphql, happening):
    pull, deputy = good_pull(graphql), Deputy(graphql)
    deputy.verdicts()
    happening(pull)

    assert deputy.approve().results[0].outcome == "skipped"
    assert not graphql.hub.writes


def test_a_merge_whose_reply_was_lost_is_not_sent_again_after_a_hold(graphql):
    pull, deputy = good_pull(graphql), Deputy(graphql)
    deputy.verdicts()
    outage = graphql.hub.fail(when=lambda seen: seen.is_write, times=float("inf"))
    receipt = deputy.approve()
    outage.times = 0
    pull.add_labels("hold:frozen")

    assert deputy.client.resume(receipt.plan.id).results[0].outcome == "skipped"
    assert pull.state == "OPEN"


def test_each_merge_of_a_long_plan_is_checked_just_before_it(graphql):
    pulls, deputy = [good_pull(graphql), good_pull(graphql)], Deputy(graphql)
    deputy.verdicts()
    graphql.hub.fail(
        when=lambda seen: seen.is_write, status=0, then=lambda: pulls[1].status("ERROR")
    )

    deputy.approve()

    assert [pull.state for pull in pulls] == ["MERGED", "OPEN"]


def test_a_push_at_the_last_moment_is_not_merged(github):
    pull, deputy = good_pull(github, changes={"a.py": "# FIXME\n"}), Deputy(github)
    deputy.verdicts()
    github.hub.fail(when=lambda seen: seen.is_write, status=0, then=lambda: pull.push({"b": "x"}))

    (result,) = deputy.approve().results

    assert (result.outcome, result.reason) == ("refused", "it has a new head since it was judged")
    assert (pull.state, pull.comment_list, len(pull.repository.issue_map)) == ("OPEN", [], 1)


def test_a_label_approves_only_from_a_writer_and_after_the_push(github, time):
    pull = github.hub.repos[BEACON].add_pull("Alone").status()
    github.hub.repos[BEACON].roles["ines"] = "TRIAGE"
    deputy = Deputy(github, approval_label="Ship")
    time.advance(seconds=5)
    pull.add_labels("ship", by="ines")
    assert "ines approved it with the label `ship`, but is not known" in deputy.reasons()

    pull.remove_labels("ship")
    pull.add_labels("ship", by="tomas")
    assert deputy.verdicts() == {"beacon#1": "merge"}

    time.advance(seconds=5)
    pull.push({"b": "x"}).status()
    assert "not for its current head" in deputy.reasons()
    assert not deputy.client.pending()


@pytest.mark.parametrize(
    "approve", [lambda p: p.review("mira"), lambda p: p.add_labels("ship", by="mira")]
)
def test_an_approval_for_another_branch_does_not_count(graphql, time, approve):
    pull = graphql.hub.repos[BEACON].add_pull("Page the export").retarget("scratch").status()
    deputy = Deputy(graphql, approval_label="ship")
    time.advance(seconds=5)
    approve(pull)
    pull.retarget("main")
    assert "not for its current head and target" in deputy.reasons()

    time.advance(seconds=5)
    pull.remove_labels("ship")
    approve(pull)
    assert deputy.verdicts() == {"beacon#1": "merge"}


def test_the_rule_at_its_edges(graphql):
    good_pull(graphql).review("yuki", "CHANGES_REQUESTED")
    detail = graphql.open("beacon").transport.pull_requests.pull_detail(Ref(BEACON, 1))
    roles = {"mira": Role.WRITE, "yuki": Role.READ}

    def verdict(detail=detail, roles=roles, deletions=4):
        files = [ChangedFile(path="a", additions=6, deletions=deletions)]
        return merging.decide(
            detail, files, roles, Settings(approval_label="ship", max_lines=10)
        ).verdict

    assert (verdict(), verdict(deletions=5)) == ("merge", "hold")
    # An objection stands unless it is known to be an outsider's.
    assert verdict(roles={"mira": Role.WRITE}) == "hold"
    taken_off = (Labelling("ship", Author("mira"), after_head=True),)
    assert verdict(evolve(detail, reviews=(), labellings=taken_off)) == "hold"


def test_a_project_that_is_given_in_code_needs_no_file(graphql):
    good_pull(graphql)
    project = yaml.safe_load((graphql.root / "beacon/.loa.config.yaml").read_text())
    with Melange.open(project=project, environ=graphql.environ("beacon")) as client:
        assert [item.verdict for item in Champion(client).plan().items] == ["merge"]


def test_a_project_cannot_loosen_what_may_be_merged(graphql):
    (graphql.root / "beacon/teams.json").write_text('{"constructs": [{"name": "atlas"}]}')
    with (graphql.root / "beacon/.loa.config.yaml").open() as file:
        project = yaml.safe_load(file)
    loose = {"max_lines": 9999, "approval_label": "bug", "protected_paths": ["db"]}
    project.setdefault("melange", {}).update(registry="teams.json", plugins={"champion": loose})
    (graphql.root / "beacon/.loa.config.yaml").write_text(yaml.safe_dump(project))
    good_pull(graphql, changes={"keys/a": "x\n" * 500, "teams.json": "x", "db/b": "x"})
    graphql.hub.repos[BEACON].add_pull("Other", labels=["bug"]).status()

    (item,) = Deputy(graphql, protected_paths=["keys"]).champion.plan().items

    named = {reason.split()[-1] for reason in item.reasons}
    assert named == {"400", "`keys/a`", "`teams.json`", "`db/b`"}


def test_a_follow_on_is_created_once_despite_lost_replies_and_a_second_champion(graphql):
    pull = good_pull(graphql, changes={"a.py": "x = 1\n# HACK ask @mira\n"})
    one, other = Deputy(graphql), Deputy(graphql, "elsewhere")
    assert one.verdicts() == other.verdicts() == {"beacon#1": "merge"}
    for field in ("mergePullRequest", "createIssue"):
        graphql.hub.fail(when=lambda seen, field=field: field in seen.fields, applied=True)

    assert one.approve().ok
    assert other.approve().results[0].outcome == "skipped"

    _, issue = pull.repository.issue_map.values()
    assert issue.title == "Follow-on from PR #1"
    assert "- [ ] `a.py:2` `# HACK ask @mira`" in issue.body
    assert pull.comment_texts[0].endswith("Follow-on: acme/beacon#2")


@pytest.mark.parametrize("status", [403, 404, 500])
def test_a_pull_request_that_cannot_be_read_holds_only_itself(graphql, status):
    good_pull(graphql, changes={"a.py": "x"})
    good_pull(graphql, changes={"b.py": "y"})
    graphql.seed()
    deputy = Deputy(graphql)
    head = deputy.client.transport.pull_requests.pull_detail(Ref(BEACON, 1)).pull.head
    graphql.hub.fail(when=lambda seen: head in seen.query, status=status, times=99)

    assert deputy.verdicts() == {"beacon#1": "hold", "beacon#2": "merge", "atlas#1": "revise"}


def test_a_token_that_cannot_read_checks_holds_only_the_merge_and_is_told_the_cure(github):
    good_pull(github).check_run("SUCCESS", "lint").repository.checks_forbidden = True
    github.seed()
    deputy = Deputy(github)

    assert deputy.verdicts() == {"beacon#1": "hold", "atlas#1": "revise"}
    (reason,) = deputy.last.items[0].reasons
    assert "Resource not accessible by personal access token" in reason
    assert "classic token" in reason


def test_a_credential_in_a_note_holds_only_its_own_pull_request(graphql):
    token = "ghp_" + "a" * 36
    good_pull(graphql, changes={"a.py": f"# FIXME {token}\n"})
    good_pull(graphql)
    deputy = Deputy(graphql)

    assert deputy.verdicts() == {"beacon#1": "hold", "beacon#2": "merge"}
    assert token not in str(deputy.last.to_json())


def test_merges_go_by_impact_and_never_starve_the_inbox(graphql):
    for n in range(12):
        good_pull(graphql, labels=["impact:game-changing"] * (n == 11))
    for title in ("One", "Two", "Three", "Four"):
        graphql.seed(title, impact="game-changing" if title == "Four" else "nice-to-have")

    assert list(Deputy(graphql).verdicts()) == [
        *(f"beacon#{n}" for n in (12, *range(1, 10))),
        *("atlas#4", "atlas#1", "atlas#2", "beacon#10", "beacon#11", "atlas#3"),
    ]

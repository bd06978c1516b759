"""Standing approvals, and Champions that meet."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier
from types import SimpleNamespace

import pytest
import yaml
from attrs import asdict, evolve

from melange import Refused, Unavailable
from melange_champion import champion, claims
from tests.champion.support import BEACON, PROPOSAL, WHOLE, Deputy, good_pull
from tests.standin.faults import ALWAYS


@pytest.fixture(autouse=True)
def brief_pauses(monkeypatch):
    monkeypatch.setattr(claims, "_PAUSES", (0.01,) * 3)


def claims_on(issue):
    return [name for name in issue.label_names if name.startswith("claim:")]


def pull_settings(org, **settings):
    path = org.root / "beacon/.loa.config.yaml"
    project = yaml.safe_load(path.read_text())
    project.setdefault("melange", {})["plugins"] = {"champion": settings}
    path.write_text(yaml.safe_dump(project))


def test_with_no_standing_approval_nothing_is_written(graphql):
    good_pull(graphql)
    deputy = Deputy(graphql)

    assert deputy.champion.run().pending == deputy.champion.run().pending != []
    assert len(deputy.client.log()) == 1
    assert not graphql.hub.writes


def test_a_standing_approval_keeps_to_its_terms_and_never_accepts(graphql):
    pulls = [good_pull(graphql), good_pull(graphql), good_pull(graphql)]
    whole, thin = graphql.seed("Whole", **WHOLE), graphql.seed("Thin")
    graphql.seed("Far", repo="acme/ledger-api")
    deputy = Deputy(graphql)
    merges, words = deputy.grant("merge", limit=2), deputy.grant("promote", "revise")

    done = deputy.champion.run()

    assert [pull.state for pull in pulls] == ["MERGED", "MERGED", "OPEN"]
    assert (len(whole.comment_list), len(thin.comment_list)) == (0, 1)
    assert [c.ref.short for c in done.pending[0].changes] == ["beacon#3", "atlas#1", "ledger-api#1"]
    assert not any(map(claims_on, (*pulls, thin)))
    written = {entry.approval.how for entry in deputy.client.log(99) if entry.state == "applied"}
    assert written == {f"standing approval {each.id}" for each in (merges, words)}


@pytest.mark.parametrize("ending", ["expired", "revoked", "construct", "forge"])
def test_an_approval_that_is_not_in_force_covers_nothing(graphql, time, ending):
    good_pull(graphql)
    deputy = Deputy(graphql)
    approval = deputy.grant(days=1)
    if ending == "expired":
        time.advance(days=1, seconds=1)
    else:
        deputy.standing.revoke(approval.id)
    if ending in ("construct", "forge"):
        deputy.standing.grant(evolve(approval, **{ending: "another"}))

    assert deputy.champion.run().pending
    assert not graphql.hub.writes


def test_a_project_file_grants_nothing(graphql):
    good_pull(graphql)
    approval = Deputy(graphql, "elsewhere").grant()
    pull_settings(graphql, standing=[asdict(approval)])
    deputy = Deputy(graphql)

    assert deputy.champion.run().pending
    assert not graphql.hub.writes
    assert "standing is ignored" in deputy.client.warnings[0]


@pytest.mark.parametrize("recorded", [True, False], ids=["new", "from the first release"])
def test_a_grant_covers_only_the_settings_that_it_was_given_under(graphql, recorded):
    idea = graphql.hub.repos[BEACON].add_issue("Add an index", PROPOSAL, ["idea"])
    pull_settings(graphql, proposal_label="idea")
    deputy = Deputy(graphql)
    deputy.grant("promote")
    if not recorded:
        deputy.client.context("champion").save_setting("granted_under", {})

    pull_settings(graphql, proposal_label="idea", ready_label="deploy:prod")
    done = Deputy(graphql).champion.run()
    assert "is paused: it was not granted with this ready_label" in str(done)
    assert done.pending
    assert not graphql.hub.writes

    pull_settings(graphql, proposal_label="idea")
    assert not Deputy(graphql).champion.run().notes
    assert idea.label_names == ["idea", "ready"]


def test_a_grant_that_no_pass_could_use_is_refused_with_a_cure_that_works(graphql):
    thread, deputy = graphql.seed(), Deputy(graphql)
    thread.repository.roles["tomas"] = graphql.hub.repos[BEACON].roles["tomas"] = "TRIAGE"
    with pytest.raises(Refused, match="cannot merge in acme/beacon"):
        deputy.grant("merge")
    with pytest.raises(Refused, match="cannot create in acme/atlas") as refusal:
        deputy.grant("revise", repos=["atlas"])

    thread.repository.ensure_label(refusal.value.hint.split()[-2])
    deputy.grant("revise", repos=["atlas"])
    assert [deed.outcome for deed in deputy.champion.run().deeds] == ["applied"]


def test_an_item_that_cannot_be_written_does_not_stop_the_others(graphql, monkeypatch):
    pulls, deputy = [good_pull(graphql), good_pull(graphql)], Deputy(graphql)
    deputy.grant()
    look = deputy.client.transport.look

    def failing(repos=(), issues=()):
        if [ref.number for ref in issues] == [1]:
            raise Unavailable("HTTP 500.")
        return look(repos, issues)

    monkeypatch.setattr(deputy.client.transport, "look", failing)

    assert "beacon#1 is left to the next pass: HTTP 500." in deputy.champion.run().notes
    assert [pull.state for pull in pulls] == ["OPEN", "MERGED"]


def test_two_champions_in_step_give_one_verdict(graphql, monkeypatch):
    pull = good_pull(graphql, changes={"a.py": "# XXX\n"})
    pair = [Deputy(graphql, "one"), Deputy(graphql, "other")]
    for deputy in pair:
        deputy.grant()
    barrier, write = Barrier(2, timeout=30), claims.Claim._write

    def together(claim, title, *arguments):
        if "Take" not in title:
            return write(claim, title, *arguments)
        barrier.wait()
        result = write(claim, title, *arguments)
        barrier.wait()
        return result

    monkeypatch.setattr(claims.Claim, "_write", together)
    monkeypatch.setattr(claims, "_PAUSES", (0.02,) * 1000)
    with ThreadPoolExecutor() as pool:
        reports = list(pool.map(lambda deputy: deputy.champion.run(), pair))

    assert sorted(len(report.deeds) for report in reports) == [0, 1]
    assert (len(pull.comment_list), len(pull.repository.issue_map), claims_on(pull)) == (1, 2, [])


def test_a_claim_is_respected_until_it_is_stale(graphql, time):
    pull, deputy = good_pull(graphql), Deputy(graphql)
    pull.add_labels("claim:champion-00000000")
    deputy.grant()

    time.advance(minutes=44)
    assert "claimed by another Champion" in deputy.champion.run().notes[0]
    assert not graphql.hub.writes

    time.advance(minutes=2)
    deputy.champion.run()
    assert (pull.state, pull.label_names) == ("MERGED", [])


def test_an_item_on_which_champions_keep_dying_goes_to_the_operator(graphql, monkeypatch):
    pull, deputy = good_pull(graphql), Deputy(graphql)
    deputy.grant()

    def die(*arguments, **options):
        raise SystemExit

    with monkeypatch.context() as killed:
        killed.setattr(deputy.client, "propose", die)
        killed.setattr(claims.Claim, "release", lambda *arguments: None)
        for _ in range(3):
            with pytest.raises(SystemExit):
                deputy.champion.run()
    deputy.champion.run()

    assert (pull.state, pull.label_names) == ("OPEN", ["hold:operator"])
    assert "stopped halfway through it 3 times" in pull.comment_texts[0]


def test_the_next_pass_finishes_what_an_outage_cut_short(graphql):
    pull, deputy = good_pull(graphql, changes={"a.py": "# FIXME\n"}), Deputy(graphql)
    deputy.grant()
    outage = graphql.hub.fail(when=lambda seen: pull.state == "MERGED", times=float("inf"))
    assert deputy.champion.run().unfinished
    outage.times = 0

    done = deputy.champion.run()

    assert [deed.verdict for deed in done.completed] == ["merge"]
    assert (len(pull.repository.issue_map), len(pull.comment_list)) == (2, 1)
    assert not deputy.client.unfinished()
    assert not claims_on(pull)


def test_what_cannot_be_claimed_is_left_for_the_operator(graphql):
    thread, deputy = graphql.seed(), Deputy(graphql)
    deputy.grant()
    thread.repository.roles["tomas"] = "TRIAGE"

    assert "needs the write role" in deputy.champion.run().notes[0]
    assert deputy.approve().ok
    assert len(thread.comment_list) == 1


def test_a_merge_that_the_forge_refuses_does_not_use_up_the_limit(graphql):
    pulls, deputy = [good_pull(graphql) for _ in range(3)], Deputy(graphql)
    deputy.grant(limit=1)
    graphql.hub.fail(
        when=lambda seen: "mergePullRequest" in seen.fields,
        status=0,
        then=lambda: pulls[0].edit(mergeable="CONFLICTING"),
    )

    done = deputy.champion.run()

    assert [deed.outcome for deed in done.deeds] == ["refused", "applied"]
    assert [(p.state, p.label_names) for p in pulls] == [("OPEN", []), ("MERGED", []), ("OPEN", [])]


def test_a_stale_inbox_is_never_judged(graphql):
    graphql.seed()
    deputy = Deputy(graphql)
    deputy.verdicts()
    graphql.hub.fail(when=lambda seen: "repositoryOwner" in seen.fields, status=500, times=ALWAYS)

    with pytest.raises(Unavailable):
        deputy.champion.plan()
    assert len(deputy.client.pending()) == 1


def test_what_a_revoked_approval_began_is_left_to_the_operator(graphql):
    pull, deputy = good_pull(graphql), Deputy(graphql)
    deputy.grant()
    outage = graphql.hub.fail(when=lambda seen: "mergePullRequest" in seen.fields, times=99)
    deputy.champion.run()
    outage.times = 0
    deputy.standing.revoke()

    assert deputy.champion.run().unfinished
    assert pull.state == "OPEN"


@pytest.mark.parametrize("ending", ["revoked", "expired"])
def test_the_end_of_an_approval_stops_a_pass_that_is_under_way(graphql, monkeypatch, ending):
    pulls, deputy = [good_pull(graphql), good_pull(graphql)], Deputy(graphql)
    deputy.grant(days=1)

    def expire():
        monkeypatch.setattr(champion, "time", SimpleNamespace(monotonic=lambda: later))

    later = champion.time.monotonic() + 2 * 86_400
    end = deputy.standing.revoke if ending == "revoked" else expire
    graphql.hub.fail(when=lambda seen: "mergePullRequest" in seen.fields, status=0, then=end)

    deputy.champion.run()

    assert [(pull.state, pull.label_names) for pull in pulls] == [("MERGED", []), ("OPEN", [])]


def test_a_pass_with_nothing_new_costs_one_listing_for_each_queue(graphql):
    for n in range(3):
        graphql.hub.repos["acme/beacon"].add_pull("Unreviewed")
        graphql.seed(f"Thread {n}")
    deputy = Deputy(graphql)
    deputy.settle()
    graphql.hub.requests.clear()

    assert deputy.verdicts() == {}
    assert [seen.fields[0] for seen in graphql.hub.requests] == [
        "viewer",
        "repository",
        "repositoryOwner",
    ]


def test_its_own_marker_is_not_warned_of_as_hidden_text(graphql):
    graphql.seed()
    deputy = Deputy(graphql)
    deputy.verdicts()
    (entry,) = deputy.client.pending()
    assert "champion:v1" in entry.plan.preview()
    assert "will not show" not in entry.plan.preview()

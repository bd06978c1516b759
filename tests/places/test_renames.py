"""Repositories, owners, logins and constructs that are renamed, moved, deleted or archived."""

import shutil
from datetime import timedelta

import pytest

from melange import NotFound, approve_all
from melange.transport import Page
from melange_github.transport import GitHub
from tests.automation.actions import Actions
from tests.setup.company import Company, configure
from tests.setup.test_hub import on_a_hub
from tests.writing.actions import is_write, outage_at

ATLAS, CORE, AWAY = "acme/atlas", "acme/atlas-core", "globex/atlas"


def ids(threads):
    return [thread.id for thread in threads]


def told(client, name="default"):
    return [(u.event.thread.id, u.event.kind) for u in client.watch(once=True, name=name)]


def advice(org, name):
    findings = org.cli(name, "doctor", "--json").json["findings"]
    return "\n".join(f"{f['message']}: {f['fix']}" for f in findings if f["level"] != "ok")


def forget_everything(org):
    shutil.rmtree(org.root / "home")
    for file in org.root.rglob("threads.json"):
        file.unlink()


def test_a_renamed_repository_has_the_same_threads_once(org):
    sent = org.send()
    beacon = org.open("beacon")
    assert told(beacon) == []
    Company(org).rename(ATLAS, CORE)

    inbox = beacon.inbox()
    assert (ids(inbox), inbox.complete) == ([f"{CORE}#1"], True)
    assert (inbox[0].sender, inbox[0].warnings) == ("atlas", ())
    receipt = beacon.apply(beacon.comment([sent, "atlas#1", *inbox], "Which?"), approve=approve_all)
    assert ids(result.thread for result in receipt.results) == [f"{CORE}#1"]
    assert told(beacon) == [(f"{CORE}#1", "commented")]
    assert f"Set melange.constructs.atlas.repo to {CORE}" in advice(org, "beacon")


@pytest.mark.parametrize("handle", ["atlas#1", "atlas-core#1"])
def test_its_sender_withdraws_by_either_name_with_nothing_stored(org, admin, handle):
    org.send()
    admin.rename(ATLAS, CORE)
    forget_everything(org)
    result = org.do("atlas", "withdraw", handle)
    assert (result.outcome, result.thread.id) == ("applied", f"{CORE}#1")
    assert f"Set construct.repo to {CORE}" in advice(org, "atlas")


def test_a_new_machine_finds_an_original_that_was_named_before_a_rename(org, admin):
    original, copy = org.send(), org.send(by="ledger-api")
    org.do("beacon", "duplicate", copy.id, of=original.id)
    admin.rename(ATLAS, CORE)
    configure(org.root / "beacon", melange__constructs__atlas__repo=CORE)
    forget_everything(org)
    (thread,) = org.open("beacon").inbox()
    assert (thread.id, ids(thread.followers)) == (f"{CORE}#1", [copy.id])


def test_after_a_rename_an_inbox_takes_one_request_again(graphql):
    graphql.seed()
    graphql.hub.rename(ATLAS, CORE)
    graphql.open("beacon").inbox()
    graphql.hub.requests.clear()
    assert len(graphql.open("beacon").inbox()) == len(graphql.hub.requests) == 1


def test_a_transport_that_tells_of_no_rename_is_followed_too(graphql, monkeypatch):
    scan = GitHub.scan
    monkeypatch.setattr(GitHub, "scan", lambda *given: (Page(*p[:6]) for p in scan(*given)))
    graphql.seed()
    beacon = graphql.open("beacon")
    beacon.inbox()
    graphql.hub.rename(ATLAS, CORE)
    assert [(thread.id, thread.sender) for thread in beacon.inbox()] == [(f"{CORE}#1", "atlas")]


def test_a_watcher_keeps_its_ids_under_the_name_first_seen(graphql):
    sent, beacon = graphql.send(), graphql.open("beacon")
    assert told(beacon, "early") == told(beacon, "late") == []
    graphql.do("atlas", "comment", sent, "Any news?")
    (before,) = beacon.watch(once=True, name="early")
    graphql.hub.rename(ATLAS, CORE)
    configure(graphql.root / "beacon", melange__constructs__atlas__repo=CORE)
    shutil.rmtree(graphql.root / "home/cache")
    (after,) = graphql.open("beacon").watch(once=True, name="late")
    assert (after.id, after.event.thread.id) == (before.id, f"{CORE}#1")


@pytest.mark.parametrize("edited", [False, True])
def test_a_command_that_was_cut_short_is_not_doubled_under_the_new_name(graphql, edited):
    issue = graphql.seed()
    outage_at(graphql.hub, is_write, applied=True)
    assert graphql.cli("beacon", "comment", "atlas#1", "-m", "Which?", "--yes").code
    graphql.hub.faults.clear()
    graphql.hub.rename(ATLAS, CORE)
    if edited:
        configure(graphql.root / "beacon", melange__constructs__atlas__repo=CORE)
    assert graphql.cli("beacon", "comment", "atlas-core#1", "-m", "Which?", "--yes").code == 0
    assert (issue.comment_texts, graphql.open("beacon").unfinished()) == (["Which?"], [])


def test_plans_from_before_a_rename_can_be_approved(org, admin):
    sent, atlas = org.send(), org.open("atlas")
    plans = atlas.send("beacon", "Slow", impact="important"), atlas.block(sent)
    admin.rename(ATLAS, CORE)
    results = [atlas.apply(plan, approve=approve_all).results[0] for plan in plans]
    assert [(r.outcome, r.thread.id, r.thread.sent) for r in results] == [
        ("applied", f"{CORE}#2", True),
        ("applied", f"{CORE}#1", True),
    ]


def test_a_fix_that_was_linked_under_the_old_name_still_resolves(graphql):
    issue, actions = graphql.seed(), Actions(graphql)
    pull = graphql.hub.repos["acme/beacon"].add_pull("Fix")
    issue.comment("tomas", "Resolved via acme/beacon#1")
    graphql.hub.rename("acme/beacon", "acme/lighthouse")
    pull.merge("SQUASH")
    actions.schedule()
    assert "status:resolved" in issue.label_names


@pytest.mark.parametrize("noticed", [False, True])
def test_an_old_name_that_is_used_again_means_the_new_repository(org, admin, noticed):
    org.send("Old")
    beacon = org.open("beacon")
    assert told(beacon) == []
    admin.rename(ATLAS, CORE)
    if noticed:
        assert told(beacon) == []
    admin.create(ATLAS, mira="write", tomas="write")
    assert org.send("New").id == f"{ATLAS}#1"
    assert told(beacon) == [(f"{ATLAS}#1", "sent")]
    assert {t.title: t.sender for t in beacon.inbox()} == {"Old": None, "New": "atlas"}


def test_a_name_that_passes_to_a_repository_with_older_threads_shows_those(graphql):
    graphql.hub.add_repo("acme/rewrite")
    graphql.seed("Older", repo="acme/rewrite", at=graphql.hub.now() - timedelta(minutes=1))
    graphql.seed("Newer")
    beacon = graphql.open("beacon")
    beacon.inbox()
    graphql.hub.delete(ATLAS)
    graphql.hub.rename("acme/rewrite", ATLAS)
    assert [(thread.id, thread.title) for thread in beacon.inbox()] == [(f"{ATLAS}#1", "Older")]


@pytest.mark.parametrize(("old", "new"), [(ATLAS, CORE), ("acme", "apex")])
def test_a_snooze_outlasts_a_rename(graphql, old, new):
    graphql.seed()
    beacon = graphql.open("beacon")
    beacon.snooze("atlas#1")
    Company(graphql).rename(old, new)
    assert ids(beacon.inbox()) == []
    (thread,) = beacon.inbox(snoozed=True)
    assert (beacon.unsnooze(thread), ids(beacon.inbox())) == ([thread.ref], [thread.id])


def test_a_hub_that_is_transferred_goes_on_working_with_one_warning(graphql):
    admin = Company(graphql)
    teams = on_a_hub(admin)
    admin.send("ivo", teams.comet, "dune")
    admin.inbox("dana", teams.dune)
    admin.rename("acme/hub", "guild/hub")
    admin.send("ivo", teams.comet, "dune")
    ran = admin.run("dana", teams.dune, "inbox", "--ids")
    assert ran.out.split() == ["guild/hub#1", "guild/hub#2"]
    assert ran.err.count("acme/hub is now guild/hub, outside acme. Set construct.hub, ") == 1
    assert admin.findings("dana", teams.dune)["warning"] == ["acme/hub is now guild/hub"]


def test_a_renamed_owner_is_followed_and_its_plans_outlast_the_edit(org, admin):
    sent, beacon = org.send(), org.open("beacon")
    assert told(beacon) == []
    waiting = beacon.propose(beacon.comment(sent, "Which?"))
    admin.rename("acme", "apex")

    assert org.open("atlas").send("beacon", "Slow", impact="important").changes[0].warnings == ()
    inbox = beacon.inbox()
    assert (ids(inbox), inbox.complete, inbox[0].sender) == (["apex/atlas#1"], True, "atlas")
    assert "Set construct.org to apex" in advice(org, "beacon")

    org.do("atlas", "block", "atlas#1")
    file = org.root / "beacon/.loa.config.yaml"
    file.write_text(file.read_text().replace("acme", "apex"))
    beacon = org.open("beacon")
    assert [entry.plan for entry in beacon.pending()] == [waiting.plan]
    assert beacon.inbox().pending == 1
    assert told(beacon) == [("apex/atlas#1", "blocked")]
    assert "is now" not in advice(org, "beacon")


def test_a_transferred_repository_is_named_and_warned_of_on_both_sides(org):
    admin = Company(org)
    org.send()
    admin.rename(ATLAS, AWAY)
    admin.grant(AWAY, "mira", "write")
    atlas = org.open("atlas")

    plan = atlas.send("beacon", "Slow", impact="important")
    assert {step.repo for step in plan.steps} == {AWAY}
    assert f"{ATLAS} is now {AWAY}, outside acme" in plan.preview()
    assert atlas.apply(plan, approve=approve_all).ok

    shutil.rmtree(org.root / "home/state")
    inbox = org.open("beacon").inbox()
    assert ids(inbox) == [f"{AWAY}#1", f"{AWAY}#2"]
    assert f"Set melange.constructs.atlas.repo to {AWAY}" in inbox.warnings[0]
    configure(org.root / "beacon", melange__constructs__atlas__repo=AWAY)
    assert org.open("beacon").inbox().complete


def test_a_transferred_repository_that_nobody_names_is_warned_of_and_not_read(graphql):
    configure(graphql.root / "beacon", melange__constructs__atlas__repo=None)
    graphql.seed()
    beacon = graphql.open("beacon")
    beacon.inbox()
    graphql.hub.rename(ATLAS, AWAY)
    for inbox in beacon.inbox(), beacon.inbox():
        assert (ids(inbox), len(inbox.warnings)) == ([], 1)
        assert f"Set melange.constructs.atlas.repo to {AWAY}" in inbox.warnings[0]
    with pytest.raises(NotFound, match="outside acme"):
        beacon.thread("atlas#1")


def test_a_workflow_goes_on_in_a_repository_that_was_transferred(graphql):
    actions = Actions(graphql)
    graphql.hub.rename(ATLAS, AWAY)
    issue = graphql.seed()
    issue.remove_labels("status:open")
    payload = {"action": "opened", "issue": {"number": 1, "labels": [{"name": "melange"}]}}
    payload |= {"repository": {"full_name": AWAY, "name": "atlas"}, "sender": {"login": "mira"}}
    actions.deliver("issues", payload)
    assert "status:open" in issue.label_names


def test_a_deleted_repository_is_given_up_on_request(org):
    admin = Company(org)
    admin.create("acme/comet", mira="write", tomas="write")
    org.seed(repo="acme/comet")
    org.seed(repo="acme/ledger-api")
    beacon = org.open("beacon")
    beacon.inbox()
    admin.delete("acme/comet")
    admin.delete("acme/ledger-api")

    inbox = beacon.inbox()
    assert len(inbox) == 2
    assert "run `melange threads --sync`" in inbox.warnings[0]

    assert ids(beacon.threads(sync=True)) == []
    assert "acme/comet has gone, so its threads were dropped." in beacon.warnings
    (named,) = beacon.inbox().warnings
    assert "acme/ledger-api" in named
    configure(org.root / "beacon", **{"melange__constructs__ledger-api": None})
    assert org.open("beacon").inbox().complete


def test_a_repository_that_is_made_again_has_new_threads(org, admin):
    for title in ("First", "Second"):
        org.send(title)
    beacon = org.open("beacon")
    assert told(beacon) == []
    admin.delete(ATLAS)
    admin.create(ATLAS, mira="write", tomas="write")
    org.send("Another")
    assert told(beacon) == [(f"{ATLAS}#1", "sent")]
    inbox = beacon.inbox()
    assert ([thread.title for thread in inbox], inbox.complete) == (["Another"], True)


def test_an_archived_thread_is_marked_comes_last_and_blocks_nobody(org):
    admin = Company(org)
    frozen = org.send(impact="game-changing", block=True)
    live, beacon = org.send(by="ledger-api"), org.open("beacon")
    assert ids(beacon.inbox()) == [frozen.id, live.id]
    admin.archive(ATLAS)

    listed = org.cli("beacon", "inbox", "--json").json["threads"]
    assert [(t["id"], t["archived"]) for t in listed] == [(live.id, False), (frozen.id, True)]
    assert "its repository is archived" in org.cli("beacon", "inbox").out
    assert (list(beacon.blockers()), beacon.inbox()[1].overdue) == ([], False)
    assert org.open("ledger-api").thread(frozen.id).archived

    admin.archive(ATLAS, archived=False)
    assert ids(beacon.blockers(sync=True)) == [frozen.id]


@pytest.mark.parametrize("entry", ["kept", "removed"])
def test_a_renamed_construct_is_told_how_to_get_its_threads_back(org, admin, entry):
    sent = org.send()
    configure(org.root / "beacon", construct__name="lighthouse")
    if entry == "removed":
        configure(org.root / "beacon", melange__constructs__beacon=None)
    assert "give lighthouse `formerly: [beacon]`" in org.open("beacon").inbox().warnings[0]

    configure(org.root / "beacon", melange__constructs={})
    admin.push(org.root / "beacon", "acme/beacon")
    assert "acme/beacon holds lighthouse, not beacon" in advice(org, "atlas")

    configure(org.root / "beacon", construct__formerly=["beacon"])
    inbox = org.open("beacon").inbox()
    assert (ids(inbox), inbox.complete) == ([sent.id], True)


def test_a_renamed_login_keeps_its_threads_and_doctor_names_the_edit(org, admin, request):
    sent, beacon = org.send(), org.open("beacon")
    org.do("atlas", "comment", sent, "Any news?")
    assert told(beacon) == []
    admin.rename_login("mira", "mira-k")
    # One Gitea serves every test.
    request.addfinalizer(lambda: admin.rename_login("mira-k", "mira"))
    (thread,) = beacon.threads(sync=True)
    assert (thread.sender, thread.last_reply_by, told(beacon)) == ("atlas", "sender", [])
    assert "If it is renamed, correct melange.constructs.atlas.operators" in advice(org, "beacon")


def test_a_new_machine_finds_an_original_whose_owner_was_renamed(org, admin):
    original, copy = org.send(), org.send(by="ledger-api")
    org.do("beacon", "duplicate", copy.id, of=original.id)
    admin.rename("acme", "apex")
    file = org.root / "beacon/.loa.config.yaml"
    file.write_text(file.read_text().replace("acme", "apex"))
    forget_everything(org)
    (thread,) = org.open("beacon").inbox()
    assert (thread.id, ids(thread.followers)) == ("apex/atlas#1", ["apex/ledger-api#1"])

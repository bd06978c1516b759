"""A proposal in a file: made with a login that only reads, and approved on other machines."""

import json
from datetime import datetime
from pathlib import Path

import pytest

from melange import Change, InvalidInput, Melange, approve_all
from melange.aio import AsyncMelange
from melange.steps import CreateIssue, CreateLabel, PostComment
from melange.store.records import fingerprint
from tests.sweep import swept
from tests.writing.actions import ACTIONS, Trial, outage_at, outcomes, sending

SAMPLE = Path(__file__).parents[1] / "storage/samples/proposal-v1.json"


@pytest.fixture
def file(tmp_path):
    return tmp_path / "proposal.json"


def machine(org, name, login=None):
    return {"MELANGE_HOME": str(org.root / name)} | (
        {"GH_TOKEN": f"token-{login}"} if login else {}
    )


def export(org, file, construct, *command):
    for repo in org.hub.repos.values():
        repo.roles["scout"] = "READ"
    runner = machine(org, "runner", "scout")
    ran = org.cli(construct, "propose", *command, "--export", file, "--json", **runner)
    assert (ran.code, ran.json["plan"]["state"]) == (0, "pending"), ran
    return ran.json["plan"]["id"]


def approve(org, file, construct="beacon", on="laptop", login=None):
    return org.cli(construct, "approve", "--file", file, "-y", "--json", **machine(org, on, login))


def said(ran):
    return ran.code, [thread["outcome"] for thread in ran.json["threads"]]


@pytest.fixture
def accepting(graphql, file):
    """A thread, and a file that proposes to accept it."""
    issue = graphql.seed()
    export(graphql, file, "beacon", "accept", "atlas#1", "-m", "This week.")
    return issue


@swept("name", ACTIONS, 3)
def test_each_action_lands_once_whoever_approves_and_wherever(graphql, hub, file, name):
    trial = Trial(graphql, name)
    by, count = trial.action.by, trial.action.threads or 1
    proposal = export(graphql, file, by, *trial.command[:-1])
    assert hub.writes == []
    assert graphql.open(by, **machine(graphql, "runner")).log() == []

    first = approve(graphql, file, by)
    assert (said(first), first.json["plan"]["id"]) == ((0, ["applied"] * count), proposal)
    assert first.json["plans"] == [first.json["plan"]]
    writes = len(hub.writes)
    # The labels exist by now, so these plans have fewer steps than the first.
    for on, login in [("laptop", None), ("desktop", None), ("hers", "yuki")]:
        assert said(approve(graphql, file, by, on, login)) == (0, ["unchanged"] * count)
    assert len(hub.writes) == writes
    trial.assert_done_once()


@pytest.mark.parametrize(
    ("command", "key", "tie"),
    [
        (("accept", "--track"), "tracked_in", "acme/beacon#2"),
        (("accept", "--tracked-in", "1"), "tracked_in", "acme/beacon#1"),
        (("duplicate", "--of", "atlas#2"), "duplicate_of", "acme/atlas#2"),
    ],
)
def test_tracking_and_duplicates_travel(graphql, hub, file, command, key, tie):
    issue, _ = graphql.seed(), graphql.seed()
    hub.repos["acme/beacon"].add_issue("Page the export", author="tomas")
    export(graphql, file, "beacon", *command, "atlas#1")
    desktop = graphql.open("beacon", **machine(graphql, "desktop", "yuki"))
    waiting = desktop.import_proposal(file)
    ran = approve(graphql, file)
    assert (said(ran), ran.json["threads"][0][key]) == ((0, ["applied"]), tie)
    writes = len(hub.writes)
    assert outcomes(desktop.apply(waiting, approve=approve_all)) == ["unchanged"]
    assert said(approve(graphql, file, on="third")) == (0, ["unchanged"])
    assert (len(hub.writes), len(issue.comment_texts)) == (writes, 1)


def test_an_approver_who_only_reads_answers_by_a_comment_once(graphql, hub, file, accepting):
    repo = hub.repos["acme/atlas"]
    repo.roles["tomas"] = "READ"
    repo.files[".loa.config.yaml"] = (graphql.root / "atlas/.loa.config.yaml").read_text()
    assert said(approve(graphql, file)) == (0, ["applied"])
    assert said(approve(graphql, file, on="desktop", login="yuki")) == (0, ["unchanged"])
    assert [seen.fields for seen in hub.writes] == [["addComment"]]


@pytest.mark.parametrize("name", ["send", "comment", "follow-up"])
def test_a_plan_that_waited_looks_again_before_it_writes(graphql, file, name):
    trial = Trial(graphql, name)
    by, desktop = trial.action.by, machine(graphql, "desktop", "yuki")
    proposal = export(graphql, file, by, *trial.command[:-1], "--by", "nightly")
    assert graphql.cli(by, "approve", "--file", file, **desktop).code == 3
    approve(graphql, file, by)
    ran = graphql.cli(by, "approve", proposal, "--yes", "--json", **desktop)
    assert (said(ran), ran.json["notifications"]) == ((0, ["unchanged"]), [])
    assert graphql.open(by, **desktop).entry(proposal).proposed_by == "nightly (in a file)"
    trial.assert_done_once()


def test_another_machine_finishes_a_follow_up_whose_issue_was_created(graphql, hub, time, file):
    trial = Trial(graphql, "follow-up")
    export(graphql, file, "atlas", *trial.command[:-1])
    outage_at(hub, sending("createIssue"), applied=True)
    assert approve(graphql, file, "atlas").code == 6
    hub.faults.clear()
    assert said(approve(graphql, file, "atlas", "desktop")) == (0, ["applied"])
    trial.assert_done_once()


@pytest.mark.parametrize("name", ["send", "comment"])
@pytest.mark.parametrize("login", [None, "yuki"])
def test_two_approvals_in_one_moment_leave_a_flagged_copy(graphql, hub, file, name, login):
    trial = Trial(graphql, name)
    by = trial.action.by
    export(graphql, file, by, *trial.command[:-1])
    one, other = graphql.open(by), graphql.open(by, **machine(graphql, "desktop", login))
    write = one.transport.write

    def overtaken(steps):
        other.apply(other.import_proposal(file), approve=approve_all)
        return write(steps)

    one.transport.write = overtaken
    one.apply(one.import_proposal(file), approve=approve_all)
    assert sum(map(sending("createIssue" if name == "send" else "addComment"), hub.writes)) == 2
    reader = graphql.open("beacon")
    warnings = [warning for thread in reader.everything(sync=True) for warning in thread.warnings]
    assert [("may be a copy" if login else "posted twice") in each for each in warnings] == [True]
    if not login:
        trial.assert_read_once(reader)


@pytest.mark.parametrize("name", ["send", "comment"])
def test_an_outsiders_marker_stops_nothing(graphql, file, name):
    trial = Trial(graphql, name)
    proposal = export(graphql, file, trial.action.by, *trial.command[:-1])
    marker = "<!-- melange:v1 plan={} step={} by={} -->".format
    if name == "send":
        trial.repo.add_issue("Mine", marker(proposal, 0, "atlas"), ["melange"], "stranger")
    else:
        trial.issues[0].comment("stranger", marker(f"{proposal}_comment", 1, "beacon"))
    assert said(approve(graphql, file, trial.action.by)) == (0, ["applied"])


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda issue: issue.edit(body="Now it asks for more."), "edited"),
        (lambda issue: issue.add_labels("status:accepted"), "became accepted"),
        (lambda issue: issue.close("NOT_PLANNED"), "became"),
        (lambda i: (i.remove_labels("to:beacon"), i.add_labels("to:ledger-api")), "addressed"),
    ],
)
def test_it_is_void_for_a_thread_that_has_changed(graphql, hub, file, accepting, change, reason):
    change(accepting)
    ran = approve(graphql, file)
    assert (said(ran), hub.writes) == ((1, ["skipped"]), [])
    assert reason in ran.json["threads"][0]["reason"]
    assert "  asked for: action accept\n  │ This week." in ran.json["plan"]["preview"]


def test_the_approver_sees_all_of_it_under_their_own_login(graphql, time, file, accepting):
    time.advance(minutes=1)
    accepting.comment("mira", "It is worse now.")
    terminal = graphql.terminal("beacon", "approve", "--file", file)
    terminal.answer("[Y/n]", "n")
    assert (terminal.finish(), graphql.hub.writes) == (1, [])
    for words in ("as tomas", '"agent" proposed it', "add status:accepted", "This week."):
        assert words in terminal.text
    assert "mira wrote in this thread after it was proposed" in terminal.text


def test_the_approvers_own_rights_count(graphql, hub, file):
    export(graphql, file, "atlas", "send", "beacon", "Slow", "--impact", "important")
    assert approve(graphql, file, "atlas", login="scout").json["error"]["code"] == "no_rights"
    environ = graphql.environ("atlas", GH_TOKEN="token-scout")
    with Melange.open(graphql.root / "atlas", environ=environ, check_rights=False) as client:
        assert outcomes(client.apply(client.import_proposal(file), approve=approve_all)) == [
            "refused"
        ]
    assert hub.writes == []


def test_it_expires_seven_days_after_it_was_made_even_if_stored(graphql, time, file, accepting):
    client = graphql.open("beacon")
    time.advance(days=6)
    entry = client.propose(client.import_proposal(file))
    time.advance(days=1, minutes=1)
    assert client.entry(entry.plan.id).state == "expired"
    assert approve(graphql, file).json["error"]["code"] == "expired"


def forged(file, edit):
    """Change a proposal as someone would who knows the format."""
    envelope = json.loads(file.read_bytes())
    edit(envelope["proposal"], envelope["proposal"]["requests"][0])
    file.write_text(json.dumps(envelope | {"id": fingerprint(envelope["proposal"])[:12]}))


SEND = {"to": "atlas", "title": "Slow", "impact": "important"}
CANNOT = "`melange propose` cannot"
FORGERIES = [
    (lambda p, r: p.update(construct="atlas"), "is for acme/atlas on"),
    (lambda p, r: p.update(org="other"), "is for other/beacon on"),
    (lambda p, r: p.update(forge="git.example"), "on git.example, but"),
    (lambda p, r: p.update(at="2999-01-01T00:00:00+00:00"), "from the future"),
    (lambda p, r: p.update(at="0001-01-01T00:00:00+23:00"), "expired"),
    (lambda p, r: p.update(at=p["at"][:19]), CANNOT),
    (lambda p, r: p.update(by="me\nWrites nothing"), CANNOT),
    (lambda p, r: p.update(by="x" * 201), "limit of 200"),
    (lambda p, r: p.update(requests=[]), CANNOT),
    (lambda p, r: p.update(requests=[None]), CANNOT),
    (lambda p, r: p.update(requests=[r] * 21), "limit of 20"),
    (lambda p, r: p.update(requests=[{"send": SEND | {"follow_up": True}}]), CANNOT),
    (lambda p, r: p.update(requests=[{"send": SEND | {"to": "nobody"}}]), "Unknown construct"),
    (lambda p, r: r.update(steps=[{"kind": "merge"}]), CANNOT),
    (lambda p, r: r.update(send=SEND), CANNOT),
    (lambda p, r: r.update(threads=r["threads"] * 501), "limit of 500"),
    (lambda p, r: r["move"].update(action="merge"), CANNOT),
    (lambda p, r: r["move"].update(text=["Hello"]), CANNOT),
    (lambda p, r: r["move"].update(text="ghp_" + "a" * 36), "GitHub token"),
    (lambda p, r: r["move"].update(text="\ud800"), "not UTF-8"),
    (lambda p, r: r["move"].update(to="atlas"), "Only `amend`"),
    (lambda p, r: r["threads"][0].update(text_hash=""), CANNOT),
    (lambda p, r: r["threads"][0].update(ref="None"), CANNOT),
    (lambda p, r: r["threads"][0].update(ref="other/place#1"), "outside acme"),
]


def test_a_forged_file_is_refused_with_the_reason(graphql, hub, file, accepting):
    genuine = file.read_bytes()
    for edit, words in FORGERIES:
        file.write_bytes(genuine)
        forged(file, edit)
        assert words in approve(graphql, file).json["error"]["message"], file.read_text()
    assert hub.writes == []


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda text: text[:-20], "is damaged"),
        (lambda text: "", "is damaged"),
        (lambda text: "[" * 100_000, "nested too deeply"),
        (lambda text: text.replace("This week", "Next week"), "was edited"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "newer Melange"),
        (lambda text: text + " " * 1_000_000, "limit of 1,000,000 bytes"),
        (lambda text: '{"plan": {}}', "is not a proposal"),
    ],
)
def test_a_damaged_file_is_refused_with_the_reason(graphql, file, accepting, damage, words):
    file.write_text(damage(file.read_text()))
    with pytest.raises(InvalidInput, match=words):
        graphql.open("beacon").import_proposal(file)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_it_survives_being_saved_on_windows(graphql, file, encoding):
    issue, text = graphql.seed(), "Größe: `$(x)` \\$ 🙂\nsecond line"
    export(graphql, file, "beacon", "comment", "atlas#1", "-m", text)
    assert not {"$", "`"} & set(file.read_text())
    content = json.dumps(json.loads(file.read_text()), indent=4, ensure_ascii=False)
    file.write_text(content, encoding, newline="\r\n")
    assert (approve(graphql, file).code, issue.comment_texts) == (0, [text])


def test_an_export_replaces_only_a_proposal_and_says_so(graphql, file, accepting):
    command = ("propose", "decline", "atlas#1", "-m", "No.", "--export")
    assert "which is replaced" in graphql.cli("beacon", *command, file).err
    config = graphql.root / "beacon/.loa.config.yaml"
    before = config.read_bytes()
    for path, words in [(config, "not replaced"), (file / "below", "cannot be written")]:
        ran = graphql.cli("beacon", *command, path)
        assert (ran.code, words in ran.err, config.read_bytes()) == (2, True, before)


def test_a_dry_run_or_nothing_to_write_makes_no_file(local, file):
    local.send()
    assert local.cli("beacon", "propose", "accept", "1", "--export", file, "--dry-run").code == 0
    assert local.cli("beacon", "propose", "withdraw", "1", "--export", file).code == 1
    assert not file.exists()


def test_it_keeps_its_identity_and_carries_no_steps(graphql, file, accepting):
    client = graphql.open("beacon")
    plan = client.import_proposal(file)
    own = client.compose([Change(steps=(PostComment(plan.changes[0].ref, "Hello"),))])
    for call in (
        lambda: client.revise(plan, "Other words."),
        lambda: own + plan,
        lambda: client.export_proposal(own, file),
    ):
        with pytest.raises(InvalidInput):
            call()


async def test_several_commands_travel_together_with_asyncio(graphql, hub, file):
    issues = [graphql.seed(), graphql.seed()]
    environ = graphql.environ("beacon", **machine(graphql, "runner", "scout"))
    async with AsyncMelange.open(graphql.root / "beacon", environ=environ, check_rights=False) as m:
        plan = await m.accept("atlas#1") + await m.comment(["atlas#1", "atlas#2"], "Which one?")
        plan += await m.send("atlas", "Which table?", impact="important")
        await m.export_proposal(plan, file)
    for on, outcome in [("laptop", "applied"), ("desktop", "unchanged")]:
        environ = graphql.environ("beacon", **machine(graphql, on))
        async with AsyncMelange.open(graphql.root / "beacon", environ=environ) as m:
            receipt = await m.apply(await m.import_proposal(file), approve=approve_all)
            assert outcomes(receipt) == [outcome] * 4
    assert [len(issue.comment_texts) for issue in issues] == [2, 1]


def test_a_send_lands_once_from_two_machines(graphql, file):
    client = graphql.open("atlas")
    client.export_proposal(client.send("beacon", "Slow", impact="important", block=True), file)
    rounds = [said(approve(graphql, file, "atlas", on)) for on in ("laptop", "desktop")]
    assert rounds == [(0, ["applied"]), (0, ["unchanged"])]


def test_the_sample_opens(local, time):
    made = datetime.fromisoformat(json.loads(SAMPLE.read_bytes())["proposal"]["at"])
    time.move_to(made)
    title, labels = "[Melange] Request: Export stops early", ("melange", "status:open", "to:beacon")
    client = local.open("beacon")
    client.transport.forge = "local:sample"
    client.transport.write([CreateLabel("acme/atlas", name, "ededed") for name in labels])
    client.transport.write([CreateIssue("acme/atlas", title, "At row 500.", labels)])
    receipt = client.apply(client.import_proposal(SAMPLE), approve=approve_all)
    assert [(r.outcome, r.thread.id, r.thread.status) for r in receipt.results] == [
        ("applied", "acme/atlas#1", "accepted"),
        ("applied", "acme/beacon#1", "open"),
    ]

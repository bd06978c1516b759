"""No words go where more people can read them, and no secret goes anywhere, unless it is meant."""

import os
import subprocess

import pytest

from melange import Change, Refused, approve_all
from melange.steps import PostComment
from tests.drafters.fakes import Model, send_job

THREAD = "acme/atlas#1"
WIDER = [("private", "public"), ("private", "internal"), ("internal", "public")]
NO_WIDER = [("private", "private"), ("internal", "internal"), ("public", "private")]


def make(org, **visibilities):
    for name, visibility in visibilities.items():
        repo = org.hub.repos[f"acme/{name}"]
        repo.isPrivate, repo.internal = visibility != "public", visibility == "internal"


def text_in(org, name):
    issues = org.hub.repos[f"acme/{name}"].issue_map.values()
    return "\n".join(f"{issue.title}\n{issue.body}" for issue in issues)


@pytest.mark.parametrize(("source", "destination"), WIDER + NO_WIDER)
def test_a_tracking_issue_that_more_can_read_holds_only_a_link(graphql, source, destination):
    graphql.send("Zanzibar pricing", request="Quokka discounts")
    make(graphql, atlas=source, beacon=destination)
    assert graphql.cli("beacon", "accept", THREAD, "--track", "--yes").code == 0
    copied, text = (source, destination) in NO_WIDER, text_in(graphql, "beacon")
    assert (THREAD in text, "Zanzibar" in text, "Quokka" in text) == (True, copied, copied)
    assert graphql.open("atlas").thread(THREAD).tracked_in == "acme/beacon#1"


@pytest.mark.parametrize("route", ["direct", "reworded", "in a file"])
def test_publish_copies_the_text_and_the_preview_says_so(graphql, tmp_path, route):
    graphql.send("Zanzibar pricing")
    make(graphql, atlas="private")
    client = graphql.open("beacon")
    assert "--publish" in client.accept(THREAD, track=True).preview()
    plan = client.accept(THREAD, track=True, publish=True)
    if route == "reworded":
        plan = client.revise(plan, "Soon.")
    if route == "in a file":
        client.export_proposal(plan, tmp_path / "proposal.json")
        plan = client.import_proposal(tmp_path / "proposal.json")
    assert "acme/atlas is private and acme/beacon is public" in plan.preview()
    assert client.apply(plan, approve=approve_all).ok
    assert "Zanzibar" in text_in(graphql, "beacon")


def test_a_repository_that_opens_while_the_plan_waits_gets_nothing(graphql):
    graphql.send("Zanzibar pricing")
    make(graphql, atlas="private", beacon="private")
    client = graphql.open("beacon")
    plan = client.propose(client.accept(THREAD, track=True)).plan
    make(graphql, beacon="public")
    (result,) = client.apply(plan, approve=approve_all).results
    assert (result.outcome, "--publish" in result.reason) == ("refused", True)
    assert text_in(graphql, "beacon") == ""


def test_a_duplicate_and_a_follow_up_carry_no_words_elsewhere(graphql):
    graphql.send("Zanzibar pricing")
    copy = graphql.send("Slow", by="ledger-api")
    make(graphql, atlas="private")
    graphql.do("beacon", "duplicate", copy.id, of=THREAD)
    graphql.do("beacon", "resolve", THREAD, "Zanzibar is fixed")
    assert graphql.do("atlas", "reopen", THREAD).created.repo == "acme/atlas"
    assert "Zanzibar" not in str(graphql.open("ledger-api").thread(copy.id).to_json())


@pytest.mark.parametrize(
    ("written", "copied"),
    [
        ("like #1 (#22), GH-3", "like acme/atlas#1 (acme/atlas#22), acme/atlas#3"),
        ("`#1`, acme/x#2, x#3, &#38; #1a, https://e.example/#4, [up](#5)", None),
        ("Log:\n\n```\n#1 main\n```\n\n    #2 run", None),
    ],
)
def test_a_number_in_copied_text_means_what_it_meant(local, written, copied):
    local.send("Slow, like #7", request=written)
    steps = local.open("beacon").accept(THREAD, track=True).steps
    (issue,) = (step for step in steps if step.kind == "create_issue")
    assert issue.title == "Slow, like acme/atlas#7"
    assert issue.body.endswith(f"\n\n{copied or written}")


def test_a_title_that_such_numbers_make_too_long_stops_nothing(local):
    local.send("#1 " * 70)
    assert local.do("beacon", "accept", THREAD, track=True).outcome == "applied"


# Files of evidence


@pytest.fixture
def pricing(graphql):
    """A file of atlas's, which files its threads in the public acme/ledger-api."""
    config = graphql.root / "atlas/.loa.config.yaml"
    hub = "construct:\n  hub: acme/ledger-api\n"
    config.write_text(config.read_text().replace("construct:\n", hub, 1))
    (file := graphql.root / "atlas/pricing.py").write_text("ZANZIBAR = 3\n")
    return file


def send(client, file, **more):
    return client.send("beacon", "Slow", impact="important", evidence_files=file, **more)


def test_a_private_file_goes_to_a_public_hub_only_if_published(graphql, pricing):
    make(graphql, atlas="private")
    client = graphql.open("atlas")
    with pytest.raises(Refused, match="acme/atlas is private and acme/ledger-api is pub") as no:
        send(client, pricing)
    assert "--publish" in no.value.hint
    assert client.apply(send(client, pricing, publish=True), approve=approve_all).ok
    assert "ZANZIBAR" in text_in(graphql, "ledger-api")


@pytest.fixture
def path(tmp_path):
    """With an ssh that knows `alias`. The real one would read the user's own settings."""
    (ssh := tmp_path / "bin/ssh").parent.mkdir(exist_ok=True)
    ssh.write_text('#!/bin/sh\necho user git; echo "hostname $3" | sed s/alias/127.0.0.1/\n')
    ssh.chmod(0o755)
    return f"{ssh.parent}{os.pathsep}{os.environ['PATH']}"


@pytest.mark.parametrize(
    ("remote", "allowed"),
    [
        ("git@alias:acme/beacon.git", True),
        ("git@alias:acme/atlas.git", False),
        ("git@alias:acme/unheard-of.git", False),
        ("git@elsewhere.example:acme/beacon.git", False),
        ("git@unknown:acme/beacon.git", False),
        ("https://mira:hunter2@elsewhere.example/acme/beacon", False),
        ("/srv/git/beacon.git", False),
    ],
)
def test_a_file_in_a_clone_is_as_private_as_its_remote(
    graphql, pricing, tmp_path, path, remote, allowed
):
    make(graphql, atlas="private" if "atlas" in remote or allowed else "public")
    environ = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
    for arguments in (["init", "-q"], ["remote", "add", "origin", remote]):
        subprocess.run(["git", *arguments], cwd=pricing.parent, env=environ, check=True)
    client = graphql.open("atlas", PATH=path)
    if allowed:
        assert "ZANZIBAR" in send(client, pricing).preview()
    else:
        with pytest.raises(Refused, match="is private and") as no:
            send(client, pricing)
        assert "hunter2" not in no.value.message


def test_the_projects_list_of_threads_is_private_even_in_a_public_repository(graphql):
    make(graphql, **{"ledger-api": "private"})
    graphql.seed("Zanzibar", repo="acme/ledger-api")
    client, file = graphql.open("atlas"), graphql.cache_file("atlas")
    client.threads()
    assert "Zanzibar" in file.read_text()
    with pytest.raises(Refused, match=r"list of threads.*is private and acme/atlas is public"):
        send(client, file)


def clone(folder, **remotes):
    folder.mkdir(exist_ok=True)
    environ = {"PATH": os.environ["PATH"], "HOME": str(folder)}
    added = (["remote", "add", name, f"git@alias:acme/{repo}"] for name, repo in remotes.items())
    for arguments in (["init", "-q"], *added):
        subprocess.run(["git", *arguments], cwd=folder, env=environ, check=True)
    (file := folder / "rates.py").write_text("ZANZIBAR = 3\n")
    return file


def test_a_clone_is_as_private_as_the_most_private_of_its_remotes(graphql, tmp_path, path):
    make(graphql, beacon="private")
    file = clone(tmp_path / "fork", origin="atlas", work="beacon")
    with pytest.raises(Refused, match="acme/beacon is private and acme/atlas is public"):
        send(graphql.open("atlas", PATH=path), file)


@pytest.mark.parametrize("git", ["is missing", "refuses it"])
def test_another_clone_is_private_if_git_will_not_say(graphql, tmp_path, git):
    make(graphql, beacon="private")
    own, other = clone(graphql.root / "atlas"), clone(tmp_path / "other", origin="beacon")
    for file in (own, other) if git == "refuses it" else ():
        (file.parent / ".git/config").write_text("[core]\nrepositoryformatversion = 99\n")
    client = graphql.open("atlas", PATH=os.environ["PATH"] if git == "refuses it" else "/nowhere")

    assert "ZANZIBAR" in send(client, own).preview()
    with pytest.raises(Refused, match=r"git cannot read.*is private and acme/atlas is public"):
        send(client, other)


@pytest.mark.parametrize("route", ["waiting", "reworded", "in a file"])
def test_a_files_source_stays_with_its_plan(graphql, pricing, tmp_path, route):
    client = graphql.open("atlas")
    plan = client.propose(send(client, pricing)).plan
    if route == "reworded":
        plan = client.revise(plan, plan.changes[0].draft)
    if route == "in a file":
        client.export_proposal(plan, tmp_path / "proposal.json")
        plan = client.import_proposal(tmp_path / "proposal.json")
    make(graphql, atlas="private")
    client = graphql.open("atlas")
    assert client.apply(plan, approve=approve_all).results[0].outcome == "refused"
    assert text_in(graphql, "ledger-api") == ""


def test_asking_who_can_read_costs_a_send_nothing(graphql, pricing, time):
    client = graphql.open("atlas")
    client.apply(send(client, pricing), approve=approve_all)
    before = len(graphql.hub.requests)
    client.apply(send(client, pricing), approve=approve_all)
    assert len(graphql.hub.requests) - before == 2


# Secrets

ADDRESS = "json://robot:tr0ub4dor%21x@127.0.0.1:9/A1b2C3d4E5f6G7h8I9j0K"


@pytest.fixture
def own_settings(local):
    (file := local.root / "home/config.yaml").parent.mkdir(parents=True, exist_ok=True)
    file.write_text(
        f"melange:\n  notify: false\n  plugins:\n    gitea: {{token: plain-old-token}}\n"
        f"    apprise:\n      routes: {{ledger-api: ['{ADDRESS}']}}\n"
    )
    return file


def test_config_shows_no_password_or_key_that_is_part_of_an_address(local):
    addresses = {
        "MELANGE_GITEA_URL": "http://robot:hunter2@127.0.0.1:9",
        "MELANGE_LOCAL_MODEL_URL": "http://127.0.0.1:9/v1?key=hunter2",
    }
    shown = local.cli("atlas", "config", **addresses).out
    assert "http://[hidden]@127.0.0.1:9 " in shown
    assert "http://127.0.0.1:9/v1?[hidden] " in shown


def test_melanges_own_settings_are_no_evidence(local, own_settings, tmp_path):
    (link := tmp_path / "notes.txt").symlink_to(own_settings)
    for file in (f"{own_settings}:1", link):
        with pytest.raises(Refused, match="Melange's own settings"):
            send(local.open("atlas"), file, publish=True)


@pytest.mark.parametrize(
    "secret", [ADDRESS, "tr0ub4dor!x", "A1b2C3d4E5f6G7h8I9j0K", "plain-old-token", "of-the-forge"]
)
def test_no_text_may_hold_a_secret_from_the_settings(local, own_settings, tmp_path, secret):
    thread = local.send("ledger-api: robot at 127.0.0.1 speaks json")
    client = local.open("atlas", GH_TOKEN="of-the-forge")
    (log := tmp_path / "run.log").write_text(f"Calling with {secret} now\n")
    for plan in (
        lambda: send(client, log, publish=True),
        lambda: client.send("beacon", "Slow", title=secret, impact="important"),
        lambda: client.comment(thread.id, f"Try {secret}."),
        lambda: client.compose([Change(steps=(PostComment(thread.ref, secret),))]),
    ):
        with pytest.raises(Refused, match="a secret") as no:
            plan()
        assert secret not in f"{no.value.message} {no.value.hint}"


@pytest.mark.parametrize("secret", ["tr0ub4dor!x", "plain-old-token", "of-the-forge"])
def test_no_drafter_elsewhere_is_sent_a_secret_from_the_settings(local, own_settings, secret):
    model = Model("far", destination="https://models.example")
    client = local.open("atlas", [model], GH_TOKEN="of-the-forge")
    job = send_job(f"It fails with {secret} set")

    drafted = client.draft(job, drafter="far", consent=lambda _: True)

    assert (model.jobs, drafted.text) == ([], job.note)
    assert "holds a secret from" in drafted.why
    assert secret not in drafted.why


@pytest.mark.parametrize(("publish", "outcome"), [(False, "refused"), (True, "applied")])
def test_a_plugins_comment_is_held_to_its_sources(graphql, publish, outcome):
    ref, beacon = graphql.send().ref, graphql.open("beacon")
    make(graphql, beacon="private", atlas="public")
    steps = (PostComment(ref, "Our prices"),)
    plan = beacon.compose([Change(ref=ref, steps=steps, sources=("acme/beacon",), publish=publish)])
    assert [each.outcome for each in beacon.apply(plan, approve=approve_all).results] == [outcome]
    assert ("Our prices" in graphql.hub.issue(THREAD).comment_texts) == publish

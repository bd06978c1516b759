"""Where `init` is run: in subfolders, in a fork's clone, beside a hand-written identity."""

import json

import pytest
import yaml

from melange import Melange
from tests.setup.company import CONFIG, Company
from tests.sweep import swept


def content(folder):
    return yaml.safe_load((folder / CONFIG).read_text())


def test_two_folders_are_two_constructs_that_others_find(any_company):
    company = any_company
    mobile = company.repository("acme/mobile", ana="write", bo="write", ivo="triage")
    comet = company.repository("acme/comet", ivo="write", ana="triage", bo="triage")
    ios, android = mobile / "ios", mobile / "apps/droid"
    company.init("ana", ios)
    company.init("bo", android, "--name", "android")
    assert content(mobile) == {
        "melange": {
            "constructs": {
                "ios": {"repo": "acme/mobile", "operators": ["ana"]},
                "android": {"repo": "acme/mobile", "operators": ["bo"], "folder": "apps/droid"},
            }
        }
    }
    assert "Already set up" in company.init("ana", ios).out
    company.push(mobile)
    company.init("ivo", comet)

    between = company.send("ana", ios, "android")
    inward = company.send("ivo", comet, "android")
    inbox = company.inbox("bo", android)
    assert {t["id"]: t["from"] for t in inbox} == {between: "ana@ios", inward: "ivo@comet"}
    assert company.inbox("ana", ios) == []
    company.run("bo", android, "accept", between, inward, "--yes")
    assert "-C: apps/droid, ios" in company.run("ana", mobile, "inbox", code=2).err
    assert "-C: apps/droid, ios" in company.run("ana", mobile, "doctor", code=1).out


def test_the_folders_share_the_roots_workflows_which_act_for_them_all(company, tmp_path):
    mobile = company.repository("acme/mobile", ana="write", bo="write")
    for login, name in (("ana", "ios"), ("bo", "android")):
        ran = company.init(login, mobile / name, "--install-from", "./vendor/melange")
        assert "differs" not in ran.out
    assert [path.parent for path in mobile.rglob(".github")] == [mobile]
    body = "### To (Receiving Construct)\n\nandroid\n\n### Impact\n\nimportant"
    repo = company.standin.repos["acme/mobile"]
    issue = repo.add_issue("[Melange] Hi", body, ["melange", "status:open"], "ana")
    payload = {"action": "opened", "repository": {"full_name": "acme/mobile"}}
    payload |= {"issue": {"number": 1, "labels": [{"name": "melange"}]}, "sender": {"login": "ana"}}
    (event := tmp_path / "event.json").write_text(json.dumps(payload))
    workflow = {"GITHUB_EVENT_NAME": "issues", "GITHUB_EVENT_PATH": str(event)}
    company.run("github-actions[bot]", mobile, "event", **workflow)
    assert {"from:ios", "to:android"} <= {label.name for label in issue.label_list}


def test_beside_a_construct_at_the_root_only_another_name_makes_a_new_one(company):
    mobile = company.repository("acme/mobile", ana="write", bo="write")
    company.init("ana", mobile)
    before = (mobile / CONFIG).read_text()
    assert "Already set up" in company.init("ana", mobile / "ios").out
    company.init("bo", mobile / "ios", "--name", "ios")
    assert (mobile / CONFIG).read_text().startswith(before)
    company.send("bo", mobile / "ios", "mobile")
    company.send("ana", mobile, "ios")


@pytest.mark.parametrize(
    ("origin", "role", "repo"),
    [
        ("ivo/comet", "write", "acme/comet"),
        ("friend/comet", "write", "acme/comet"),
        ("adopters/comet", "read", "adopters/comet"),
    ],
)
@swept("told_by", ["remote", "forge"], 1)
def test_a_forks_clone_sets_up_the_original(company, origin, role, repo, told_by):
    original = company.standin.add_repo("acme/comet", {"ivo": role.upper()})
    fork = company.standin.add_repo(origin, {"ivo": "WRITE"})
    fork.parent = original if told_by == "forge" else None
    folder = company.clone(origin, **({"upstream": "acme/comet"} if told_by == "remote" else {}))
    company.init("ivo", folder)
    own = content(folder)["construct"]
    assert (own["repo"], own["org"]) == (repo, repo.partition("/")[0])


def test_a_forks_clone_on_gitea(gitea):
    company = Company(gitea)
    company.repository("acme/comet", ivo="write")
    gitea.call("POST", "/repos/acme/comet/forks", {}, by="ivo")
    company.init("ivo", folder := company.clone("ivo/comet"))
    assert content(folder)["construct"]["repo"] == "acme/comet"


@pytest.mark.parametrize(("more", "labels"), [("", []), (", known_constructs: loa", ["to:loa"])])
def test_no_label_is_made_for_a_name_that_is_only_assumed(company, more, labels):
    comet = company.repository("acme/comet", ivo="write")
    own = f"construct: {{name: comet, operator: ivo, repo: acme/comet, org: acme{more}}}"
    (comet / CONFIG).write_text(own)
    company.init("ivo", comet)
    made = company.standin.repos["acme/comet"].label_map
    assert [name for name in made if name.startswith("to:") and name != "to:human"] == labels
    assert Melange.open(comet, environ=company.environ("ivo")).knows("loa")
    assert not any("lacks labels" in line for line in company.findings("ivo", comet)["warning"])


@pytest.mark.parametrize(
    ("login", "environ", "signed"),
    [("kim", {}, "kim"), ("bot", {}, "ivo"), ("kim", {"MELANGE_OPERATOR": "Kim L"}, "Kim L")],
)
@pytest.mark.parametrize(
    "listing", ["  operators: [Kim]\n", "melange: {constructs: {comet: {operators: kim}}}\n"]
)
def test_a_teammate_signs_with_their_own_login(company, listing, login, environ, signed):
    comet = company.repository("acme/comet", ivo="write", kim="write", bot="write")
    own = "construct:\n  name: comet\n  operator: ivo\n  repo: acme/comet\n  org: acme\n"
    (comet / CONFIG).write_text(own + listing)
    id = company.send(login, comet, "loa", **environ)
    assert company.thread("ivo", comet, id)["from"] == f"{signed}@comet"

"""Teams that file their threads in one repository, and learn of each other from its roster."""

import json
import shutil
from types import SimpleNamespace

import pytest
import yaml

from melange import Melange
from tests.setup.company import CONFIG

HUB = ("--hub", "acme/hub")


def repositories(company):
    hub = company.repository("acme/hub", lena="write", ivo="triage", dana="triage", eli="triage")
    comet = company.repository("acme/comet", ivo="write", lena="read")
    dune = company.repository("acme/dune", dana="write", lena="read")
    return SimpleNamespace(hub=hub, comet=comet, dune=dune)


def on_a_hub(company):
    teams = repositories(company)
    for login, folder in (("ivo", teams.comet), ("dana", teams.dune)):
        assert "is not on the roster in acme/hub yet" in company.init(login, folder, *HUB).out
        company.push(folder)
    company.init("lena", teams.hub, *HUB)
    company.push(teams.hub)
    return teams


def edit_roster(company, teams, **entries):
    content = yaml.safe_load((teams.hub / CONFIG).read_text())
    content["melange"]["constructs"] |= entries
    (teams.hub / CONFIG).write_text(yaml.safe_dump(content))
    company.push(teams.hub)


def test_teams_with_rights_in_the_hub_alone_exchange_a_thread(any_company):
    company, teams = any_company, on_a_hub(any_company)
    assert {path.name for path in teams.comet.iterdir()} == {".git", CONFIG}
    assert "dune" not in (teams.comet / CONFIG).read_text()

    id = company.send("ivo", teams.comet, "dune")
    assert id == "acme/hub#1"
    ran = company.run("dana", teams.dune, "inbox", "--json")
    (thread,) = ran.json["threads"]
    assert (thread["from"], thread["warnings"], ran.err) == ("ivo@comet", [], "")
    company.run("dana", teams.dune, "accept", id, "--yes")
    company.run("dana", teams.dune, "resolve", id, "--yes")
    company.run("ivo", teams.comet, "verify", id, "--yes")

    found = company.findings("ivo", teams.comet)
    assert (found["warning"], found["error"]) == ([], [])
    assert "comet is on the roster in acme/hub" in found["ok"]


def test_a_team_whose_repository_is_hidden_is_found_by_what_it_files(any_company):
    company, teams = any_company, on_a_hub(any_company)
    elm = company.repository("acme/elm", eli="write")
    company.grant("acme/hub", "eli", "write")
    company.init("eli", elm, *HUB)
    company.send("eli", elm, "comet")
    company.run("ivo", teams.comet, "send", "elm", "Hi", "--impact", "important", "--yes", code=2)

    company.init("lena", teams.hub)
    listed = yaml.safe_load((teams.hub / CONFIG).read_text())["melange"]["constructs"]
    assert listed["elm"] == {"hub": "acme/hub", "operators": ["eli"]}
    company.push(teams.hub)
    id = company.send("ivo", teams.comet, "elm")
    assert [thread["id"] for thread in company.inbox("eli", elm)] == [id]


def test_in_a_hub_only_an_operator_sends_for_a_construct(company, teams):
    words = ("send", "dune", "Hi", "--impact", "important", "--yes")
    ran = company.run("eli", teams.comet, *words)
    assert "eli is not among the operators of comet in acme/hub" in ran.out + ran.err
    (thread,) = company.inbox("dana", teams.dune)
    assert thread["warnings"] == ["claims to be from comet, but eli is not among its operators"]
    company.run("ivo", teams.comet, "withdraw", thread["id"], "--yes", code=1)


def test_doctor_names_a_teammate_whom_the_roster_lacks(company, teams):
    with (teams.comet / CONFIG).open("a") as file:
        file.write("  operators: [eli]\n")
    (warning,) = company.findings("ivo", teams.comet)["warning"]
    assert warning.startswith("eli is not among the operators of comet in acme/hub")


def test_a_new_operator_is_believed_before_the_periodic_pass(company, teams):
    company.inbox("dana", teams.dune)
    entry = {"repo": "acme/comet", "hub": "acme/hub", "operators": ["ivo", "eli"]}
    edit_roster(company, teams, comet=entry)
    company.send("eli", teams.comet, "dune")
    (thread,) = company.inbox("dana", teams.dune)
    assert (thread["from"], thread["warnings"]) == ("eli@comet", [])


def test_threads_from_before_the_move_stay_the_teams_own(company, teams):
    elm = company.repository("acme/elm", eli="write", lena="read", dana="triage")
    company.init("eli", elm)
    old = company.send("eli", elm, "dune")
    company.init("eli", elm, *HUB)
    company.push(elm)
    company.init("lena", teams.hub)
    company.push(teams.hub)
    new = company.send("eli", elm, "dune")
    assert (old, new) == ("acme/elm#1", "acme/hub#1")
    inbox = company.inbox("dana", teams.dune)
    assert {each["id"]: each["warnings"] for each in inbox} == {old: [], new: []}
    company.run("eli", elm, "withdraw", old, new, "--yes")


def test_an_ordinary_inbox_takes_one_request_and_notices_a_new_roster(company, teams, time):
    company.send("ivo", teams.comet, "dune")
    with Melange.open(teams.dune, environ=company.environ("dana")) as dune:
        dune.threads(sync=True)
        time.sleep(600)
        company.standin.requests.clear()
        assert len(dune.inbox()) == len(company.standin.requests) == 1
        edit_roster(company, teams, fir={"hub": "acme/hub", "operators": ["fay"]})
        dune.inbox()
        assert dune.identity.construct("fir").operators == ("fay",)


def test_the_roster_is_kept_for_offline_use_and_the_projects_entries_win(company, teams):
    company.run("ivo", teams.comet, "threads", "--sync")
    with (teams.comet / CONFIG).open("a") as file:
        file.write("melange: {constructs: {dune: {operators: [dee]}}}\n")
    company.standin.requests.clear()
    dune = Melange.open(teams.comet, environ=company.environ("ivo")).identity.construct("dune")
    assert (dune.hub, dune.operators, company.standin.requests) == ("acme/hub", ("dee",), [])
    warnings = company.findings("ivo", teams.comet)["warning"]
    assert "This project overrides the roster's operators for dune" in warnings


@pytest.mark.parametrize("fault", ["broken", "gone", "forbidden"])
def test_a_roster_that_cannot_be_read_leaves_the_last_copy_in_use(company, teams, fault):
    company.run("ivo", teams.comet, "threads", "--sync")
    hub = company.standin.repos["acme/hub"]
    hub.contents_forbidden = fault == "forbidden"
    hub.files[CONFIG] = {"broken": "melange: [", "gone": None}.get(fault, "")
    ran = company.run("ivo", teams.comet, "threads", "--sync")
    assert "Could not read the roster in acme/hub" in ran.err
    company.send("ivo", teams.comet, "dune")


@pytest.mark.parametrize(
    "spoil",
    [
        lambda kept: "\0",
        lambda kept: json.dumps(kept | {"version": 2}),
        lambda kept: json.dumps(kept | {"entries": {"dune": {"operators": 7}}}),
        lambda kept: json.dumps(kept | {"forge": "another", "entries": {}}),
    ],
)
def test_a_copy_that_is_of_no_use_is_read_again(company, teams, spoil):
    company.run("ivo", teams.comet, "threads", "--sync")
    (copy,) = (company.org.root / "homes/ivo/cache/rosters").iterdir()
    copy.write_text(spoil(json.loads(copy.read_text())))
    company.inbox("ivo", teams.comet)
    assert json.loads(copy.read_text())["entries"]["dune"]["operators"] == ["dana"]


def test_a_first_command_on_a_new_machine_knows_the_roster(company, teams):
    id = company.send("ivo", teams.comet, "dune")
    shutil.rmtree(company.org.root / "homes/ivo")
    assert company.thread("ivo", teams.comet, id)["deliverable"]


def test_on_a_forge_without_files_a_hub_works_from_the_projects_own_entries(local):
    for name in ("atlas", "beacon"):
        content = yaml.safe_load((local.root / name / CONFIG).read_text())
        content["construct"]["hub"] = "acme/hub"
        (local.root / name / CONFIG).write_text(yaml.safe_dump(content))
    assert local.send().id == "acme/hub#1"
    assert [thread.sender for thread in local.open("beacon").inbox()] == ["atlas"]

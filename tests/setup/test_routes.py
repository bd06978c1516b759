"""What `doctor` says of the way to each other construct, and of the way back."""

from types import SimpleNamespace

import pytest

from melange import Melange
from tests.setup.company import CONFIG

BOTH_WAYS = "Threads can be seen and answered both ways with dune"


def two_teams(company, theirs_here, ours_there):
    """ivo's comet and dana's dune, each with a role in the other's repository."""
    comet = company.repository("acme/comet", ivo="write", dana=theirs_here)
    dune = company.repository("acme/dune", dana="write", ivo=ours_there)
    for login, folder in (("dana", dune), ("ivo", comet)):
        company.init(login, folder)
        company.push(folder)
    return SimpleNamespace(comet=comet, dune=dune)


def meet(company, teams):
    company.init("dana", teams.dune)
    company.push(teams.dune)


def rewrite(company, folder, old, new):
    (folder / CONFIG).write_text((folder / CONFIG).read_text().replace(old, new))
    company.push(folder)


def test_read_access_is_enough_once_each_side_lists_the_other(any_company):
    company, teams = any_company, two_teams(any_company, "read", "read")
    assert company.findings("ivo", teams.comet)["warning"] == [
        "ivo cannot answer threads in acme/dune",
        "dune does not know comet, so cannot send to it",
    ]
    meet(company, teams)
    found = company.findings("ivo", teams.comet)
    assert (found["warning"], BOTH_WAYS in found["ok"]) == ([], True)

    rewrite(company, teams.comet, "[dana]", "[dana, zed]")
    (teams.comet / CONFIG).write_text((teams.comet / CONFIG).read_text().replace("zed", "nia"))
    company.grant("acme/comet", "nia", "read")
    warnings = company.findings("ivo", teams.comet)["warning"]
    assert warnings == ["nia cannot answer threads in acme/comet"]


@pytest.mark.parametrize("any_company", ["gitea"], indirect=True)
def test_a_private_repository_bars_each_way(any_company):
    company, teams = any_company, two_teams(any_company, "triage", "triage")
    company.repository("acme/elm", eli="write")
    entry = "  constructs:\n    elm: {repo: acme/elm, operators: [outsider]}\n"
    rewrite(company, teams.comet, "  constructs:\n", entry)
    warnings = company.findings("ivo", teams.comet)["warning"]
    assert "outsider, of elm, cannot see threads in acme/comet" in warnings
    assert any(line.startswith("The threads of acme/elm never arrive") for line in warnings)


def test_it_says_what_it_cannot_tell(company):
    teams = two_teams(company, "triage", "triage")
    company.grant("acme/comet", "ivo", "triage")
    company.standin.repos["acme/dune"].files.clear()
    rewrite(company, teams.comet, "known_constructs: [dune]", "known_constructs: [elm, fir]")
    found = company.findings("ivo", teams.comet)["ok"]
    assert BOTH_WAYS not in found
    assert [line.partition(":")[0] for line in found if line.startswith("Cannot tell")] == [
        "Cannot tell whether dana can see and answer threads in acme/comet",
        "Cannot tell whether dune can send here and look here",
        "Cannot tell who answers for elm and fir",
        "Cannot tell where to find elm and fir",
    ]


@pytest.mark.parametrize(
    ("old", "new", "warning"),
    [
        (
            "repo: acme/comet",
            "repo: acme/old",
            "dune is warned that a thread claims to be from comet, but is not in acme/old",
        ),
        (
            "org: acme",
            "org: acme\n  hub: acme/comet",
            "dune now files its threads in the hub acme/comet",
        ),
    ],
)
def test_the_two_configurations_disagree(company, old, new, warning):
    teams = two_teams(company, "triage", "triage")
    meet(company, teams)
    rewrite(company, teams.dune, old, new)
    assert company.findings("ivo", teams.comet)["warning"] == [warning]


def test_a_receiver_that_looks_under_another_owner(company):
    teams = two_teams(company, "triage", "triage")
    rewrite(company, teams.dune, "org: acme", "org: globex")
    warning = "dune never sees what comet sends: its inbox looks in globex"
    assert company.findings("ivo", teams.comet)["warning"] == [warning]


def preview(company, folder):
    with Melange.open(folder, environ=company.environ("ivo")) as comet:
        return comet.send("dune", "Hi", impact="important").changes[0].warnings


def test_a_private_repository_that_only_its_own_team_reads(any_company):
    company = any_company
    dune = company.repository("acme/dune", dana="write", ivo="triage")
    comet = company.repository("acme/comet", ivo="write")
    if company.standin:
        company.standin.repos["acme/comet"].isPrivate = True
    for login, folder in (("dana", dune), ("ivo", comet)):
        company.init(login, folder)
        company.push(folder)
    assert preview(company, comet) == ("dune cannot see acme/comet. Let dana read it",)
    found = company.findings("ivo", comet)
    assert "dana, of dune, cannot see threads in acme/comet" in found["warning"]
    assert BOTH_WAYS not in found["ok"]

    company.grant("acme/comet", "dana", "triage")
    assert preview(company, comet) == ()


def test_where_the_forge_hides_who_reads_it_neither_approves(any_company):
    company, teams = any_company, two_teams(any_company, "read", "triage")
    meet(company, teams)
    if company.standin:
        company.standin.repos["acme/comet"].isPrivate = True
        company.grant("acme/comet", "ivo", "triage")
    else:
        company.org.call("DELETE", "/repos/acme/comet/subscription", by="dana")
    assert preview(company, teams.comet) == (
        "Cannot tell whether dune can see acme/comet, which is private. Ask dana",
    )
    found = company.findings("ivo", teams.comet)
    assert (found["warning"], BOTH_WAYS in found["ok"]) == ([], False)
    assert any(line.startswith("Cannot tell whether dana can see") for line in found["ok"])

"""What `doctor` says of the way to each other construct, and of the way back."""

from types import SimpleNamespace

import pytest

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
    assert "outsider, of elm, cannot see threads in acme/comet, unless that is public" in warnings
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

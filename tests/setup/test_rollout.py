"""Six teams from nothing, and then each reorganisation as one change to their roster."""

import json
from types import SimpleNamespace

import pytest
import yaml

from melange import Melange
from tests.setup.company import CONFIG, configure
from tests.setup.test_hub import HUB

TEAMS = {
    "comet": ("ivo", "acme/comet", ""),
    "dune": ("dana", "acme/dune", ""),
    "ios": ("ana", "acme/mobile", "ios"),
    "android": ("bo", "acme/mobile", "android"),
    "vault": ("vera", "acme/vault", ""),
    "sdk": ("gus", "globex/sdk", ""),
}


def content(folder):
    return yaml.safe_load((folder / CONFIG).read_text())


def repository(company, repo, **roles):
    folder = company.repository(repo, **roles)
    if company.standin:
        company.standin.repos[repo].isPrivate = True
    return folder


def problems(company, login, folder):
    found = company.findings(login, folder)
    return found["warning"] + found["error"]


def test_six_teams_take_one_init_each_and_one_for_the_hub(any_company):
    company = any_company
    triagers = {login: "triage" for login, _, _ in TEAMS.values()} | {"kim": "triage"}
    hub = repository(company, "acme/hub", lena="write", **triagers)
    clones = {
        "acme/comet": repository(company, "acme/comet", ivo="write", lena="read"),
        "acme/dune": repository(company, "acme/dune", dana="write", lena="read"),
        "acme/mobile": repository(company, "acme/mobile", ana="write", bo="write", lena="read"),
        "acme/vault": repository(company, "acme/vault", vera="write"),
        "globex/sdk": repository(company, "globex/sdk", gus="write", lena="read"),
    }
    at = {name: (login, clones[repo] / folder) for name, (login, repo, folder) in TEAMS.items()}
    for name in TEAMS:
        more = ("--operators", "ivo,kim") if name == "comet" else ()
        company.init(*at[name], *HUB, "--description", f"All about {name}", *more)
    for clone in clones.values():
        company.push(clone)
    unseen = "    vault: {repo: acme/vault, hub: acme/hub, operators: [vera]}\n"
    (hub / CONFIG).write_text(f"melange:\n  constructs:\n{unseen}")
    assert "⚠" not in company.init("lena", hub, *HUB).err
    company.push(hub)

    assert "construct" not in content(hub)
    roster = content(hub)["melange"]["constructs"]
    assert roster.keys() == TEAMS.keys()
    assert roster["comet"]["operators"] == ["ivo", "kim"]
    assert roster["sdk"] == {
        "repo": "globex/sdk",
        "hub": "acme/hub",
        "operators": ["gus"],
        "description": "All about sdk",
    }
    assert "constructs" not in content(at["comet"][1]).get("melange", {})
    assert content(clones["acme/mobile"])["melange"]["constructs"]["ios"] == {"repo": "acme/mobile"}

    names = list(TEAMS)
    for sender, receiver in zip(names, [*names[1:], names[0]], strict=True):
        words = ("send", receiver, f"For {receiver}", "--impact", "important", "--yes", "--json")
        (sent,) = company.run(*at[sender], *words).json["threads"]
        inbox = company.run(*at[receiver], "inbox", "--json")
        assert [(t["id"], t["warnings"]) for t in inbox.json["threads"]] == [(sent["id"], [])]
        assert (sent["warnings"], inbox.err) == ([], "")
    everyone = {**at, "hub": ("lena", hub)}
    assert {name: problems(company, *everyone[name]) for name in everyone} == {
        name: [] for name in everyone
    }
    report = company.run("lena", hub, "report", "--json").json
    assert [row["name"] for row in report["constructs"]] == sorted(TEAMS)
    assert "Already set up" in company.init("lena", hub).out


def test_a_mere_hub_reads_and_keeps_house_but_speaks_for_nobody(company, teams, tmp_path):
    id = company.send("ivo", teams.comet, "dune")
    for command in ("threads", "reconcile", "remind", "report", "doctor"):
        company.run("lena", teams.hub, command)
    for command in (
        ("send", "dune", "Hi", "--impact", "important", "--yes"),
        ("comment", id, "-m", "Hi", "--yes"),
        ("inbox",),
    ):
        ran = company.run("lena", teams.hub, *command, code=2)
        assert "melange init --name NAME" in ran.err
    company.run("ivo", teams.comet, "send", "hub", "Hi", "--impact", "important", "--yes", code=2)
    repo = company.standin.repos["acme/hub"]
    assert not {"to:hub", "from:hub"} & repo.label_map.keys()

    body = "### To (Receiving Construct)\n\ncomet\n\n### Impact\n\nimportant"
    issue = repo.add_issue("[Melange] Hi", body, ["melange", "status:open"], "dana")
    payload = {"action": "opened", "repository": {"full_name": "acme/hub"}}
    payload |= {"issue": {"number": 2, "labels": [{"name": "melange"}]}}
    (event := tmp_path / "event.json").write_text(json.dumps(payload))
    workflow = {"GITHUB_EVENT_NAME": "issues", "GITHUB_EVENT_PATH": str(event)}
    company.run("github-actions[bot]", teams.hub, "event", **workflow)
    assert {"from:dune", "to:comet"} <= {label.name for label in issue.label_list}


def test_a_hub_that_has_a_name_is_a_construct(company, teams):
    company.init("lena", teams.hub, "--name", "hub")
    company.push(teams.hub)
    id = company.send("ivo", teams.comet, "hub")
    assert [thread["id"] for thread in company.inbox("lena", teams.hub)] == [id]
    before = content(teams.hub)
    company.init("lena", teams.hub, *HUB)
    assert content(teams.hub) == before


def test_a_hubs_old_checkout_follows_its_default_branch(company, teams):
    with Melange.open(teams.hub, environ=company.environ("lena")) as hub:
        hub.threads()
        configure(teams.hub, melange__constructs__dune__operators=["dee"])
        company.push(teams.hub)
        hub._config.read_roster(hub.transport)
        assert hub.identity.operators == {"comet": ("ivo",), "dune": ("dee",)}
        assert hub.identity.targets == ("comet", "dune", "human")


def test_a_roster_without_a_hub(any_company):
    company, flags = any_company, ("--roster", "acme/roster")
    roster = repository(company, "acme/roster", lena="write", ivo="read", dana="read")
    comet = repository(company, "acme/comet", ivo="write", dana="read", lena="read")
    dune = repository(company, "acme/dune", dana="write", ivo="read", lena="read")
    for login, folder in (("ivo", comet), ("dana", dune), ("lena", roster)):
        company.init(login, folder, *flags)
        company.push(folder)
    assert "comet" not in (dune / CONFIG).read_text()
    assert {path.name for path in roster.iterdir()} == {".git", CONFIG}
    for login, folder in (("ivo", comet), ("dana", dune), ("lena", roster)):
        assert problems(company, login, folder) == []
    id = company.send("ivo", comet, "dune")
    company.run("dana", dune, "accept", id, "--yes")
    assert company.thread("ivo", comet, id)["status"] == "accepted"


@pytest.fixture
def renamed(company, teams):
    """dune is now sand, and comet's file holds a copy of its entry from before the roster."""
    entry = content(teams.hub)["melange"]["constructs"]["dune"]
    configure(teams.comet, melange__constructs__dune=entry, construct__known_constructs=["dune"])
    successor = entry | {"formerly": ["dune"]}
    configure(teams.hub, melange__constructs__dune=None, melange__constructs__sand=successor)
    company.init("lena", teams.hub)
    company.push(teams.hub)
    return SimpleNamespace(**vars(teams), entry=entry)


def test_a_leftover_entry_does_not_keep_an_old_name_alive(company, renamed):
    assert "dune" not in content(renamed.hub)["melange"]["constructs"]
    with Melange.open(renamed.comet, environ=company.environ("ivo")) as comet:
        comet.threads(sync=True)
        assert (comet.identity.successor("dune"), comet.warnings) == ("sand", [])
        assert comet.identity.targets == ("sand", "human")
    assert problems(company, "lena", renamed.hub) == ["sand is still dune in its file in acme/dune"]


def test_a_team_under_its_old_name_is_told_the_new_one(company, renamed):
    told = "dune is now sand, by the roster in acme/hub."
    assert problems(company, "dana", renamed.dune) == [told]
    for command in (("inbox",), ("send", "comet", "Hi", "--impact", "important", "--yes")):
        ran = company.run("dana", renamed.dune, *command, code=2)
        assert told in ran.err
        assert "set construct.name" in ran.err
    assert told in company.run("dana", renamed.dune, "threads").err

    configure(renamed.dune, construct__name="sand")
    id = company.send("dana", renamed.dune, "comet")
    company.run("ivo", renamed.comet, "threads", "--sync")
    assert company.thread("ivo", renamed.comet, id)["from"] == "dana@sand"


def test_a_leaver_is_one_change_to_the_roster(company, teams):
    configure(teams.hub, melange__constructs__comet__operators=["eli"])
    company.push(teams.hub)
    assert problems(company, "eli", teams.comet) == []
    assert "Already set up" in company.init("lena", teams.hub).out
    company.send("eli", teams.comet, "dune")
    assert [thread["from"] for thread in company.inbox("dana", teams.dune)] == ["eli@comet"]


def test_doctor_tells_a_copy_that_hides_a_change_from_one_that_does_not(company, teams):
    copies = {"comet": {"operators": ["ivo"]}, "dune": {"operators": ["Dana"]}}
    configure(teams.comet, melange__constructs=copies)
    assert problems(company, "ivo", teams.comet) == []
    joined = {"comet": ["ivo", "lena"], "dune": ["dana", "eli"]}
    configure(teams.hub, **{f"melange__constructs__{n}__operators": o for n, o in joined.items()})
    company.push(teams.hub)
    assert problems(company, "ivo", teams.comet) == [
        f"This project overrides the roster's operators for {name}" for name in joined
    ]


def test_the_kept_copy_has_every_field_and_an_earlier_releases_is_read_again(company, teams):
    about = {"formerly": ["fir"], "description": "Sand", "owns": ["a, b"], "timezone": "Asia/Tokyo"}
    configure(teams.hub, **{f"melange__constructs__dune__{k}": v for k, v in about.items()})
    company.push(teams.hub)
    company.run("ivo", teams.comet, "threads", "--sync")

    def kept():
        with Melange.open(teams.comet, environ=company.environ("ivo")) as comet:
            dune = comet.identity.construct("dune")
        return dune.formerly, dune.description, dune.owns, dune.timezone

    assert (whole := kept()) == (("fir",), "Sand", ("a, b",), "Asia/Tokyo")
    (copy,) = (company.org.root / "homes/ivo/cache/rosters").iterdir()
    earlier = json.loads(copy.read_text()) | {"entries": {"dune": {"operators": ["dana"]}}}
    copy.write_text(json.dumps(earlier))
    company.inbox("ivo", teams.comet)
    assert kept() == whole


def test_a_team_that_has_not_pushed_is_warned_of_and_listed_at_once_when_it_has(company, teams):
    company.run("ivo", teams.comet, "inbox")
    company.standin.repos["acme/hub"].roles["eve"] = "WRITE"
    ember = company.repository("acme/ember", eve="write", lena="read")
    company.init("eve", ember, *HUB)
    assert "anyone in acme/hub can send as it" in company.init("lena", teams.hub).err

    company.push(ember)
    assert company.init("lena", teams.hub).err.count("⚠") == 0
    company.push(teams.hub)
    assert "ember (eve)" in company.run("ivo", teams.comet, "constructs").out

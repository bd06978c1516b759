import pytest

from melange import approve_all


def doctor(org, **environ):
    """The exit code, and each finding that is not ok, but for Discord's and the workflows'."""
    ran = org.cli("atlas", "doctor", "--json", **environ)
    found = [f for f in ran.json["findings"] if f["level"] != "ok"]
    assert all(finding["fix"] for finding in found)
    lines = [f"{f['level']}: {f['message']}" for f in found]
    return ran.code, [line for line in lines if "Discord" not in line and ".yml" not in line]


@pytest.fixture
def org(graphql):
    client = graphql.open("atlas")
    client.apply(client.create_labels(), approve=approve_all)
    return graphql


def test_a_sound_construct(org):
    writes = len(org.hub.writes)
    assert doctor(org) == (0, [])
    assert len(org.hub.writes) == writes


def test_what_stops_neither_sending_nor_reading_is_a_warning(org, hub):
    del hub.repos["acme/atlas"].label_map["status:verified"]
    hub.add_repo("acme/comet", {"mira": "READ", "ivo": "WRITE"}).add_issue(
        "Hello", labels=["melange", "to:atlas"], author="ivo"
    )
    org.seed(to="becon")
    hub.repos["acme/atlas"].add_issue("For nobody", labels=["melange"])
    hub.repos["acme/atlas"].add_issue("Long closed", labels=["melange"]).close()
    client = org.open("atlas")
    pending = client.propose(client.comment("atlas#1", "Later")).plan.id
    assert doctor(org) == (
        0,
        [
            "warning: acme/atlas lacks labels: status:verified",
            "warning: mira cannot answer threads in acme/comet",
            "warning: Addressed to becon, which is no known construct: atlas#1",
            "warning: Addressed to nobody, so never delivered: atlas#2",
            f"warning: Waiting for approval: {pending}",
        ],
    )


def test_an_unfinished_plan(org, hub):
    org.seed()
    client = org.open("atlas")
    limited = {"errors": [{"type": "RATE_LIMITED"}]}
    hub.fail(when=lambda s: s.is_write, status=200, body=limited, headers={"retry-after": 9999})
    plan = client.apply(client.withdraw("atlas#1"), approve=approve_all).plan
    assert doctor(org) == (0, [f"warning: Plan {plan.id} was applied in part"])
    assert f"melange resume {plan.id}" in org.cli("atlas", "doctor").out


def test_what_stops_sending_is_an_error(org, hub):
    repo = hub.repos["acme/atlas"]
    repo.roles["mira"] = "READ"
    assert doctor(org) == (1, ["error: mira cannot label issues in acme/atlas, so cannot send"])
    repo.roles["mira"] = "TRIAGE"
    del repo.label_map["melange"]
    assert doctor(org) == (1, ["error: acme/atlas lacks labels: melange"])
    repo.isArchived = True
    assert "archived" in doctor(org)[1][0]


def test_no_login(graphql):
    assert doctor(graphql, GH_TOKEN="") == (1, ["error: No GitHub token."])


def test_no_identity_and_a_broken_one(project):
    assert doctor(project.org) == (1, ["error: Construct identity not configured."])
    project.write(".loa.config.yaml", "construct:\n  name: Not a name\n")
    code, (finding,) = doctor(project.org)
    assert (code, "construct.name" in finding, "construct.org" in finding) == (1, True, True)


def test_the_switch_and_misspelt_settings(org):
    settings = "{enabled: no, plugins: {gitea: {ulr: x}, pager: {tone: low}}}"
    (file := org.root / "home/config.yaml").write_text(f"melange: {settings}")
    assert doctor(org) == (
        1,
        [
            "warning: melange.plugins.pager is set, but no such plugin is installed",
            f"error: Melange is turned off in {file}, so it writes nothing.",
            f"warning: {file}: melange.plugins.gitea.ulr is unknown, and is ignored. "
            "Did you mean url?",
        ],
    )

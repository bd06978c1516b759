"""A command acts on the forge that its user means."""

import pytest

from melange import InvalidInput
from melange.protocol.refs import host_of

ELSEWHERE = "https://elsewhere.example/acme/atlas"


def test_a_url_on_another_host_is_refused_wherever_a_reference_is_taken(anywhere):
    thread = anywhere.send()
    for line in (
        f"accept {ELSEWHERE}/issues/1 --yes",
        "accept - --yes",
        f"show {ELSEWHERE}/issues/1",
        f"resolve atlas#1 --pr {ELSEWHERE}/pull/1 --yes",
        f"champion plan --pr {ELSEWHERE}/pull/1",
    ):
        ran = anywhere.cli("beacon", *line.split(), input=f"atlas#1\n{ELSEWHERE}/issues/1\n")
        assert (ran.code, "another host" in ran.err) == (2, True), line
    assert anywhere.open("beacon").show(thread.url).threads[0].status == "open"


@pytest.mark.parametrize(
    "host", ["github.com.evil.example", "github.com@evil.example", "evil.example/github.com"]
)
def test_a_host_that_only_looks_like_the_forges_is_refused(graphql, host):
    graphql.seed()
    with pytest.raises(InvalidInput, match="another host"):
        graphql.open("beacon").find([f"https://{host}/acme/atlas/issues/1"])


@pytest.mark.parametrize(
    "address", ["GitHub.com", "http://www.github.com/a", "https://api.github.com:443/repos/a"]
)
def test_one_host_may_be_spelt_in_several_ways(address):
    assert host_of(address) == "github.com" != host_of("github.com:3000")


def test_a_projects_transport_over_the_users_own_warns_until_they_agree(local):
    def warned(name, *arguments):
        return "sets melange.transport to" in local.cli(name, *arguments, MELANGE_TRANSPORT="").err

    assert not warned("atlas", "inbox")
    (local.root / "home/config.yaml").write_text("melange: {transport: gitea}")
    assert warned("atlas", "inbox", "--json")
    assert warned("atlas", "config")
    send = ("send", "beacon", "Hi", "--impact", "important", "--yes")
    assert local.cli("atlas", *send, MELANGE_TRANSPORT="").err.startswith("⚠ .loa.config.yaml")

    assert not warned("atlas", "config", "--agree")
    assert not warned("atlas", "inbox")
    assert warned("beacon", "inbox")
    project = local.root / "atlas/.loa.config.yaml"
    project.write_text(project.read_text().replace("transport: local", "transport: other"))
    assert warned("atlas", "inbox")

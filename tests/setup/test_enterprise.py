"""A clone of another server than github.com. No test here can reach beyond the stand-in."""

from types import SimpleNamespace

import pytest
import yaml

from melange import ConfigError, Melange
from melange.http import Client
from tests.org import Org
from tests.setup.company import configure
from tests.setup.conftest import Project

UNDIRECTED = {"GITHUB_GRAPHQL_URL": ""}


@pytest.fixture
def asked(hub, monkeypatch):
    """The hosts that requests were meant for. The stand-in gets them all."""
    hosts = set()

    def diverted(url):
        _, _, host, path = url.split("/", 3)
        hosts.add(host)
        return f"{hub.url}/{path}"

    def exchange(self, url, send, timeout, real=Client.exchange):
        def to_standin(session, options):
            local = SimpleNamespace(
                post=lambda url, **how: session.post(diverted(url), **how),
                request=lambda method, url, **how: session.request(method, diverted(url), **how),
            )
            return send(local, options)

        return real(self, url, to_standin, timeout)

    monkeypatch.setattr(Client, "exchange", exchange)
    return hosts


def clone_of(project, url):
    project.write(".git/config", f'[remote "origin"]\n\turl = {url}\n')


@pytest.mark.parametrize("signed_in_to", ["", "other.invalid"])
def test_init_asks_nobody_if_the_user_has_not_signed_in_there(project, asked, signed_in_to):
    clone_of(project, "git@ghe.invalid:acme/atlas.git")
    ran = project.init("--yes", **UNDIRECTED, GH_HOST=signed_in_to)
    assert (ran.code, asked, project.config.exists()) == (4, set(), False)
    assert "GH_HOST=ghe.invalid" in ran.err


@pytest.mark.parametrize(
    ("url", "host"),
    [
        ("ssh://git@GHE.invalid:2222/acme/atlas.git", "ghe.invalid"),
        ("https://mira:s3cret@ghe.invalid:8443/acme/atlas", "ghe.invalid:8443"),
    ],
)
def test_init_keeps_the_host_so_that_no_teammate_asks_github_com(project, asked, url, host):
    clone_of(project, url)
    assert project.init("--yes", **UNDIRECTED, GH_HOST=host).code == 0
    assert (asked, yaml.safe_load(project.config.read_text())["melange"]["host"]) == ({host}, host)
    asked.clear()
    assert (project.org.cli("atlas", "inbox", **UNDIRECTED).code, asked) == (4, set())


@pytest.mark.parametrize(
    ("remote", "environ"),
    [("ssh.github.com", {}), ("github.com-work", {}), ("work", {"MELANGE_HOST": "github.com"})],
)
def test_another_name_for_github_com_is_no_other_host(project, asked, remote, environ):
    clone_of(project, f"git@{remote}:acme/atlas.git")
    assert project.init("--yes", **UNDIRECTED, **environ).code == 0
    assert asked == {"api.github.com"}


@pytest.mark.parametrize("wire", ["gh", "gh-debian"])
def test_gh_asks_the_remotes_host_only_with_the_login_that_it_keeps_for_it(tmp_path, hub, wire):
    # Whatever the host, gh's requests go to the stand-in's socket.
    with Org(tmp_path, wire, hub) as org:
        clone_of(project := Project(org), "git@ghe.invalid:acme/atlas.git")
        shell = {"GH_ENTERPRISE_TOKEN": "token-yuki", "MELANGE_TRANSPORT": "auto"}
        assert (project.init("--yes", **shell).code, hub.requests) == (4, [])

        (hub.folder / "hosts.yml").write_text(
            "ghe.invalid: {user: tomas, oauth_token: token-tomas}"
        )
        assert project.init("--yes", **shell).code == 0
        assert {seen.login for seen in hub.requests} == {"tomas"}
        assert org.open("atlas").transport.forge == "ghe.invalid"


def test_a_host_is_only_a_host(local):
    configure(local.root / "atlas", melange__host="--help")
    with pytest.raises(ConfigError, match=r"melange\.host"):
        Melange.open(local.root / "atlas", environ=local.environ("atlas"))

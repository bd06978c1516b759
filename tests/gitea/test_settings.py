"""Where the address and the token come from. Nothing here makes a request."""

import pytest
import yaml

from melange import ConfigError, Melange

GITEA = {"url": "https://Git.example.invalid/", "token": "not-a-real-token"}


def test_they_come_from_the_users_settings_or_the_environment(local):
    file = local.root / "home/config.yaml"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(yaml.safe_dump({"melange": {"plugins": {"gitea": GITEA}}}))
    client = local.open("atlas", MELANGE_TRANSPORT="gitea")
    assert client.transport.forge == "git.example.invalid"
    shown = {setting.key: setting.value for setting in client.settings()}
    assert shown["plugins.gitea.token"] == "[hidden]"
    other = {"MELANGE_TRANSPORT": "gitea", "MELANGE_GITEA_URL": "http://other.invalid:3000/api/v1"}
    assert local.open("atlas", **other).transport.forge == "other.invalid:3000"


def test_a_projects_file_cannot_give_them(local):
    file = local.root / "atlas/.loa.config.yaml"
    content = yaml.safe_load(file.read_text())
    content["melange"]["plugins"] = {"gitea": GITEA}
    file.write_text(yaml.safe_dump(content))
    client = local.open("atlas", MELANGE_TRANSPORT="gitea")
    with pytest.raises(ConfigError, match=r"gitea\.url is not set"):
        client.transport  # noqa: B018
    assert "melange.plugins.gitea.url is ignored" in client.warnings[0]


@pytest.mark.parametrize(
    "url",
    [
        "git.example.invalid",
        "ssh://git.example.invalid",
        "https://",
        "https://mira:hunter2@git.example.invalid",
        "https://git.example.invalid:port",
        "https://git.example.invalid/?token=hunter2",
        "https://[broken",
    ],
)
def test_a_bad_address_is_named_but_not_repeated(local, url):
    with pytest.raises(ConfigError, match="not the address of a server") as raised:
        local.open("atlas", MELANGE_TRANSPORT="gitea", MELANGE_GITEA_URL=url).transport  # noqa: B018
    assert "hunter2" not in raised.value.message + raised.value.hint


@pytest.mark.parametrize(("transport", "kept"), [("gitea", "gitea"), ("graphql", "auto")])
def test_a_clone_does_not_fall_back_to_github(tmp_path, transport, kept):
    shell = {"MELANGE_HOME": str(tmp_path / "home")}
    setup = Melange.set_up(tmp_path, environ=shell | {"MELANGE_TRANSPORT": transport})
    setup.answer(repo="acme/comet", operator="ivo").identity_file().write()
    with Melange.open(tmp_path, environ=shell) as clone:
        assert {each.key: each.value for each in clone.settings()}["transport"] == kept
    again = Melange.set_up(tmp_path, environ=shell | {"MELANGE_TRANSPORT": "other"})
    assert (again.identity_file().kind == "unchanged") == (kept == "gitea")

"""`melange config`, the order of the layers, and what a project's file may never say."""

import attrs
import pytest
import yaml

from melange import PROJECT_MAY_SET, ConfigError

# Adding to this list lets a cloned repository choose the value. See PROJECT_MAY_SET.
HARMLESS = {
    "plugins.apprise.sender",
    "plugins.champion.epic_label",
    "plugins.champion.follow_on_notes",
    "plugins.champion.merge_method",
    "plugins.champion.parked_label",
    "plugins.champion.proposal_label",
    "plugins.champion.protected_paths",
    "plugins.champion.ready_label",
    "plugins.discord.sender",
}


def shown(org, *, name="atlas", **environ):
    rows = org.cli(name, "config", "--json", **environ).json["settings"]
    return {row["key"]: (row["value"], row["source"]) for row in rows}


def nested(keys, value):
    tree = {}
    for key in keys:
        *parents, last = key.split(".")
        branch = tree
        for parent in parents:
            branch = branch.setdefault(parent, {})
        branch[last] = value
    return tree


def test_each_layer_beats_the_next(local):
    project, user = local.root / "atlas/.loa.config.yaml", local.root / "home/config.yaml"
    user.parent.mkdir(exist_ok=True)
    user.write_text("melange:\n  transport: gh\n  plugin_timeout: 7\n")
    assert shown(local)["transport"] == ("local", "MELANGE_TRANSPORT")
    settings = shown(local, MELANGE_TRANSPORT="")
    assert settings["transport"] == ("local", str(project))
    assert settings["plugin_timeout"] == ("7", str(user))
    assert settings["drafter"] == ("template", "default")


def test_a_projects_file_names_no_program_address_path_or_consent(local):
    keys = shown(local).keys() - {
        "enabled",
        "host",
        "transport",
        "respond_within",
        "required_plugins",
    }
    project = local.root / "atlas/.loa.config.yaml"
    content = yaml.safe_load(project.read_text())
    content["melange"] |= nested(keys, "from-the-clone")
    project.write_text(yaml.safe_dump(content))
    taken = {key for key, (value, _) in shown(local).items() if value == "from-the-clone"}
    assert taken == HARMLESS


def test_secrets_are_hidden(local):
    secrets = {
        "MELANGE_GITEA_TOKEN": "s3cret",
        "MELANGE_DISCORD_WEBHOOK": "http://127.0.0.1/s3cret",
    }
    assert shown(local, **secrets)["plugins.gitea.token"] == ("[hidden]", "MELANGE_GITEA_TOKEN")
    assert "s3cret" not in local.cli("atlas", "config", **secrets).out


def test_a_saved_choice_lasts_and_leaves_the_users_own_file_alone(local):
    local.open("atlas").context("local").save_setting("backdate", 5)
    assert shown(local)["plugins.local.backdate"][0] == "5"
    assert not (local.root / "home/config.yaml").exists()
    local.open("atlas").context("local").save_setting("backdate", None)
    assert shown(local)["plugins.local.backdate"][1] == "default"


def test_a_value_of_the_wrong_kind_names_its_source(local):
    with pytest.raises(ConfigError, match=r"MELANGE_PACE: melange\.pace"):
        local.open("atlas", MELANGE_PACE="sometimes")


def test_a_projects_list_adds_to_the_users(local):
    @attrs.frozen
    class Settings:
        paths: tuple[str, ...] = attrs.field(default=(), metadata=PROJECT_MAY_SET)

    (local.root / "home").mkdir()
    (local.root / "home/config.yaml").write_text("melange: {plugins: {guard: {paths: [mine]}}}")
    with (local.root / "atlas/.loa.config.yaml").open("a") as file:
        file.write("  plugins: {guard: {paths: [theirs]}}\n")
    assert local.open("atlas").context("guard").settings(Settings).paths == ("theirs", "mine")

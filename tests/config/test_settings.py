"""Layers of settings, and the little that a project's file may say."""

import subprocess
import sys

import attrs
import pytest
import yaml

from melange import PROJECT_MAY_SET, ConfigError, Melange

IDENTITY = {"name": "atlas", "operator": "mira", "repo": "acme/atlas", "org": "acme"}


@attrs.frozen
class Pager:
    tone: str = attrs.field(default="default", metadata=PROJECT_MAY_SET)
    program: str = "default"
    key: str = attrs.field(default="", repr=False)
    loud: bool = False
    tries: int = 1
    rooms: tuple[str, ...] = ()


@pytest.fixture
def open_with(tmp_path):
    def open_with(project=None, user=None, arguments=None, **environ):
        content = {"construct": IDENTITY, "melange": project}
        (tmp_path / ".loa.config.yaml").write_text(yaml.safe_dump(content))
        (tmp_path / "home").mkdir(exist_ok=True)
        (tmp_path / "home/config.yaml").write_text(yaml.safe_dump({"melange": user}))
        environ["MELANGE_HOME"] = str(tmp_path / "home")
        return Melange.open(tmp_path, settings=arguments, environ=environ)

    return open_with


def pager(**values):
    return {"plugins": {"pager": values}}


def test_each_layer_beats_those_below_it(open_with):
    open_with().context("pager").save_setting("tone", "saved")
    layers = {
        "arguments": pager(tone="arguments"),
        "MELANGE_PAGER_TONE": "environment",
        "project": pager(tone="project"),
        "user": pager(tone="user"),
    }
    heard = [
        open_with(**dict(list(layers.items())[top:])).context("pager").settings(Pager).tone
        for top in range(5)
    ]
    assert heard == ["arguments", "environment", "project", "user", "saved"]


def test_a_projects_file_sets_only_what_is_marked_and_the_rest_is_reported(open_with):
    client = open_with(project=pager(tone="low", program="./run-me", loud=True))
    assert client.context("pager").settings(Pager) == Pager(tone="low")
    ignored = [warning.split()[0] for warning in client.warnings]
    assert ignored == ["melange.plugins.pager.program", "melange.plugins.pager.loud"]


def test_a_projects_file_sets_no_program_address_path_or_secret_of_any_installed_plugin(open_with):
    keys = [info.key for info in open_with().settings()]
    project = {}
    for key in keys:
        *parents, name = key.split(".")
        section = project
        for parent in parents:
            section = section.setdefault(parent, {})
        section[name] = {"important": "1"} if name == "respond_within" else "1"
    taken = {i.key for i in open_with(project).settings() if i.source.endswith(".loa.config.yaml")}
    risky = {"command", "program", "url", "webhook", "token", "key", "path", "endpoint", "consent"}
    assert {"pace", "plugin_timeout"} <= set(keys) - taken
    assert "transport" in taken
    assert not [key for key in taken if risky & set(key.replace(".", "_").split("_"))]


def test_text_takes_the_declared_type(open_with):
    client = open_with(user=pager(tries=3, loud="yes"), MELANGE_PAGER_ROOMS="ops, dev")
    assert client.context("pager").settings(Pager) == Pager(
        tries=3, loud=True, rooms=("ops", "dev")
    )


@pytest.mark.parametrize("wrong", [{"loud": "hunter2"}, {"tries": "hunter2"}, {"key": ["hunter2"]}])
def test_a_wrong_value_names_its_file_and_key_but_not_itself(open_with, wrong):
    with pytest.raises(ConfigError, match=rf"config\.yaml: .*pager\.{min(wrong)} ") as error:
        open_with(user=pager(**wrong)).context("pager").settings(Pager)
    assert "hunter2" not in error.value.message


def test_any_setting_that_a_project_takes_from_the_user_is_reported(open_with):
    same = open_with(project=pager(tone="low"), user=pager(tone="low"))
    other = open_with(project=pager(tone="low"), user=pager(tone="high"))
    for client in (same, other):
        assert client.context("pager").settings(Pager).tone == "low"
    assert (same.warnings, "melange.plugins.pager.tone" in other.warnings[0]) == ([], True)
    assert [setting.key for setting in other.agree_to_project()] == ["plugins.pager.tone"]
    assert other.warnings == []


LAYERS = ("arguments", "MELANGE_ENABLED", "project", "user")


@pytest.mark.parametrize("off", LAYERS)
def test_off_in_any_layer_wins_and_needs_no_agreement(open_with, off):
    layers = {name: str(name != off) for name in LAYERS}
    client = open_with(**{n: v if n.isupper() else {"enabled": v} for n, v in layers.items()})
    (shown,) = (each for each in client.settings() if each.key == "enabled")
    assert (client._config.core.enabled, shown.value, client.warnings) == (False, "False", [])


@pytest.mark.parametrize(
    ("layers", "named", "meant"),
    [
        ({"project": {"enabeld": False}}, "melange.enabeld", "enabled"),
        ({"project": {"plugin": {}}}, "melange.plugin", "plugins"),
        ({"project": {"constructs": {"elm": {"operaters": "ivo"}}}}, "elm.operaters", "operators"),
        ({"user": {"notfy": False}}, "melange.notfy", "notify"),
        ({"user": {"roster": "acme/hub"}}, "melange.roster", None),
        ({"arguments": {"paec": False}}, "melange.paec", "pace"),
        ({"user": pager(porgram="hunter2")}, "melange.plugins.pager.porgram", "program"),
        ({"project": pager(volume="hunter2")}, "melange.plugins.pager.volume", None),
        ({"user": {"plugins": {"pagre": {"key": "hunter2"}}}}, "melange.plugins.pagre", "pager"),
        ({"user": pager(**{"key:hunter2": None})}, "a key under melange.plugins.pager", None),
    ],
)
def test_a_misspelling_is_named(open_with, layers, named, meant):
    client = open_with(**layers)
    client.context("pager").settings(Pager)
    (warning,) = client.warnings
    assert f"{named} is unknown" in warning
    assert warning.endswith(f"Did you mean {meant}?" if meant else "is ignored")
    assert "hunter2" not in warning


def test_a_misspelt_block_or_part_of_the_identity_is_named(tmp_path):
    content = {"construct": IDENTITY | {"hubb": "acme/hub"}, "melagne": {"enabled": False}}
    (tmp_path / ".loa.config.yaml").write_text(yaml.safe_dump(content))
    client = Melange.open(tmp_path, environ={"MELANGE_HOME": str(tmp_path / "home")})
    assert [warning.split()[-1] for warning in client.warnings] == ["melange?", "hub?"]


def test_peoples_own_discord_ids_are_no_misspelling(open_with):
    client = open_with(project={"constructs": {"beacon": {"discord_ids": {"kim": "7"}}}})
    assert client.identity.construct("beacon").discord_ids == {"kim": "7"}
    assert client.warnings == []


def test_the_keys_of_a_tool_that_shares_the_file_raise_no_alarm(open_with):
    theirs = {"enabled": True, "auto_install": True, "registry_url": "x", "theme": "dark"}
    older_layout = {"known_constructs": [], "human_discord_id": "7", "discord_secret_name": "X"}
    client = open_with(project=theirs | older_layout | {"plugins": {"gitlab": {"on": True}}})
    client.settings()
    assert client.warnings == []


def test_checking_sound_settings_imports_nothing(local):
    (local.root / "home").mkdir(exist_ok=True)
    (local.root / "home/config.yaml").write_text("melange: {enabled: true, notify: false}")
    code = "import sys, melange; melange.Melange.open(); print(*sys.modules)"
    options = {"cwd": local.root / "atlas", "env": local.environ("atlas"), "text": True}
    loaded = subprocess.check_output([sys.executable, "-c", code], **options).split()
    assert not {"cattrs", "difflib"} & set(loaded)


@pytest.mark.parametrize(
    ("file", "line", "warns"),
    [
        ("home/config.yaml", "enabled: false", True),
        (".loa.config.yaml", "required_plugins: [house-rules]", True),
        (".loa.config.yaml", "enabled: false", False),
    ],
)
def test_a_setting_that_lost_its_indent_is_named_unless_it_may_be_another_tools(
    open_with, tmp_path, file, line, warns
):
    open_with()
    (tmp_path / file).write_text(f"{(tmp_path / file).read_text()}{line}\n")
    client = Melange.open(tmp_path, environ={"MELANGE_HOME": str(tmp_path / "home")})
    assert ["Indent it under `melange:`" in each for each in client.warnings] == [True] * warns

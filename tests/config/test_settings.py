"""Layers of settings, and the little that a project's file may say."""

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

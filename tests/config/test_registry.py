"""The registry file."""

import re
from pathlib import Path

import pytest
from attrs import evolve

from melange import ConfigError, Melange
from melange.protocol import Construct

REGISTRY = Path(__file__).with_name("constructs.json").read_text("utf-8")
PROJECT = """\
construct: {name: atlas, operator: mira, repo: acme/atlas, org: acme, known_constructs: [sigil]}
melange:
"""
EXPECTED = [
    Construct("atlas", "acme/atlas", ("mira",)),
    Construct("beacon", "acme/beacon-os", ("tomas",), "100000000000000002"),
    Construct("human"),
    Construct("ledger-api", "acme/ledger-api", (), "100000000000000004"),
    Construct("loa", "acme/loa", ("kai",), "100000000000000009"),
    Construct("registry", "acme/registry", ("Yuki",), "100000000000000003"),
    Construct("sigil", discord_id="100000000000000005"),
]


@pytest.fixture
def read(tmp_path):
    def read(content=REGISTRY, settings="registry: constructs.json"):
        project = tmp_path / "atlas"
        project.mkdir(exist_ok=True)
        raw = content if isinstance(content, bytes) else content.encode()
        (project / "constructs.json").write_bytes(raw)
        (project / ".loa.config.yaml").write_text(f"{PROJECT}  {settings}")
        return Melange.open(project, environ={"MELANGE_HOME": str(tmp_path / "home")}).identity

    return read


SAVED = {
    "as documented": REGISTRY,
    "CRLF": REGISTRY.replace("\n", "\r\n"),
    "BOM": f"\ufeff{REGISTRY}",
    "UTF-16": REGISTRY.encode("utf-16"),
    "one accent decomposed": REGISTRY.replace("Zoë", "Zoe\u0308", 1),
    "unquoted ids": re.sub(r'"(\d+)"', r"\1", REGISTRY),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_the_registry_reads_the_same_however_it_was_saved(read, content):
    found = read(content).constructs
    assert found["registry"].discord_ids == {"yuki": "100000000000000003"}
    teams = {name: evolve(each, discord_ids={}) for name, each in found.items()}
    assert teams == {construct.name: construct for construct in EXPECTED}


def test_a_virtual_human_is_a_target_once(read):
    assert read().targets == ("beacon", "ledger-api", "loa", "registry", "sigil", "human")


def test_the_projects_file_beats_the_registry_key_by_key(read):
    identity = read(settings="registry: constructs.json\n  constructs: {beacon: {repo: acme/new}}")
    assert identity.constructs["beacon"] == Construct(
        "beacon", "acme/new", ("tomas",), "100000000000000002"
    )


BROKEN = [
    (REGISTRY.replace('"version": 1,', '"version": 1'), "line 3"),
    (REGISTRY.encode("cp1252"), "line 8: this is not UTF-8"),
    (REGISTRY.replace('"name": "ledger-api", ', ""), "constructs[1].name is missing"),
    (REGISTRY.replace("acme/loa", "loa"), "framework.repo must be"),
    (REGISTRY.replace('"100000000000000005"', "1e17"), "operator_map.sigil must be"),
    ('{"constructs": {"beacon": {}}}', "constructs must be a list"),
    ('{"name": "some-package"}', "constructs is missing"),
    ("[" * 100_000, "nested too deeply"),
    ("", "line 1"),
]


@pytest.mark.parametrize(("content", "named"), BROKEN, ids=[named for _, named in BROKEN])
def test_a_broken_registry_is_named_with_its_line_or_key(read, content, named):
    with pytest.raises(ConfigError) as error:
        read(content)
    assert "constructs.json" in error.value.message
    assert named in error.value.message


def test_a_missing_registry_is_named(read):
    with pytest.raises(ConfigError, match=r"Cannot read .*gone\.json"):
        read(settings="registry: gone.json")


@pytest.mark.parametrize("named", ["../outside.json", "{root}/outside.json", "link.json"])
def test_the_registry_cannot_lie_outside_the_project(read, tmp_path, named):
    (tmp_path / "outside.json").write_text("{}")
    (tmp_path / "atlas").mkdir()
    (tmp_path / "atlas/link.json").symlink_to(tmp_path / "outside.json")
    with pytest.raises(ConfigError, match="inside the project"):
        read(settings=f"registry: {named.format(root=tmp_path)}")

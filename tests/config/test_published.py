"""What a repository's configuration names, as every reader sees it."""

import pytest

from melange.config.directory import with_rosters
from melange.protocol import Construct, Identity
from melange.protocol.places import doubt_of_sender

CONFIG = ".loa.config.yaml"


def identity(name, repo, operator, more=""):
    return f"construct: {{name: {name}, repo: {repo}, org: acme, operator: {operator}{more}}}\n"


def entries(*lines, more=""):
    return f"melange:\n{more}  constructs:\n" + "".join(f"    {line}\n" for line in lines)


@pytest.fixture
def operators(graphql):
    def publish_and_read(repos):
        for repo, files in repos.items():
            (graphql.hub.repos.get(repo) or graphql.hub.add_repo(repo)).files.update(files)
        found = with_rosters(graphql.open("atlas").transport, ["Acme/Atlas"])["acme/atlas"]
        return None if found.problem else {n: c.operators for n, c in found.constructs.items()}

    return publish_and_read


def test_a_repository_without_a_file_names_nobody(operators):
    assert operators({}) == {}


def test_its_own_entries_beat_its_roster_and_no_further_roster_is_read(operators):
    own = identity("atlas", "acme/atlas", "mira", ", hub: acme/hub")
    listed = ("atlas: {operators: kim}", "beacon: {operators: old}", "comet: {operators: ivo}")
    assert operators(
        {
            "acme/atlas": {CONFIG: own + entries("beacon: {operators: tomas}")},
            "acme/hub": {CONFIG: entries(*listed, more="  roster: acme/far\n")},
            "acme/far": {CONFIG: entries("far: {operators: zed}")},
        }
    ) == {"atlas": ("mira", "kim"), "beacon": ("tomas",), "comet": ("ivo",)}


@pytest.mark.parametrize("at_the_root", ["", identity("app", "acme/old", "cy")])
def test_subfolders_count_after_a_rename_that_no_file_knows_of(operators, at_the_root):
    root = at_the_root + entries("ios: {repo: acme/old}", "beacon: {repo: acme/beacon}")
    ios = identity("ios", "acme/old", "ana") + entries("beacon: {operators: tomas}")
    named = operators({"acme/atlas": {CONFIG: root, f"ios/{CONFIG}": ios}})
    assert (named["ios"], named["beacon"]) == (("ana",), ("tomas",))


def test_subfolders_and_registries_count(operators):
    root = entries("ios: {repo: acme/atlas, operators: ana}", "web: {folder: a/b}")
    assert operators(
        {
            "acme/atlas": {
                CONFIG: root,
                f"ios/{CONFIG}": identity("ios", "acme/atlas", "ana", ", operators: [bo]"),
                f"a/b/{CONFIG}": identity("web", "acme/atlas", "cy")
                + "melange: {registry: r.json}",
                "a/b/r.json": '{"constructs": [{"name": "beacon", "operator": "tomas"}]}',
            }
        }
    ) == {"ios": ("ana", "bo"), "web": ("cy",), "beacon": ("tomas",)}


@pytest.mark.parametrize(
    "text",
    [
        "melange: [",
        entries("beacon: {operators: {a: b}}"),
        entries("ios: {repo: acme/atlas, folder: ../up}"),
        "melange: {roster: acme/hidden}",
    ],
)
def test_a_broken_file_or_a_hidden_roster_leaves_no_telling(operators, text):
    assert operators({"acme/atlas": {CONFIG: text}}) is None


@pytest.mark.parametrize(
    ("name", "repo", "login", "doubt"),
    [
        ("beacon", "Acme/Hub", "Tomas", None),
        ("beacon", "acme/hub", "mira", "mira is not among its operators"),
        ("beacon", "acme/beacon", "anyone", None),
        ("beacon", "acme/atlas", "tomas", "is not in acme/hub"),
        ("comet", "acme/hub", "anyone", "is not in acme/comet"),
        ("stranger", "acme/hub", "anyone", None),
    ],
)
def test_a_hub_vouches_for_no_sender(name, repo, login, doubt):
    known = {
        "beacon": Construct("beacon", "acme/beacon", ("tomas",), hub="acme/hub"),
        "comet": Construct("comet", "acme/comet"),
    }
    atlas = Identity(name="atlas", operator="mira", repo="acme/atlas", org="acme", constructs=known)
    assert doubt_of_sender(atlas, name, repo, login) == doubt

"""`.loa.config.yaml` in both layouts, as people really save it."""

import pytest

from melange import ConfigError, Melange
from melange.protocol import Construct, Identity

CURRENT = """\
construct:
  name: atlas
  operator: mira
  repo: acme/atlas
  org: acme
  known_constructs: [atlas, beacon, ledger-api]
  human_discord_id: "100000000000000001"
melange:
  constructs:
    beacon: {repo: acme/beacon-os, operators: [tomas], discord_id: "100000000000000002"}
"""
OLDER = """\
melange:
  construct:
    name: atlas
    repo: acme/atlas
    org: acme
  known_constructs:
    - beacon
  human_discord_id: 100000000000000001
"""
OTHER_TOOL = """\
# Kept by another tool 🙂
name: not ours
hooks: !include hooks.yaml
defaults: &defaults {retries: 3, since: 2026-13-45, on: off}
build: {<<: *defaults, retries: 4, retries: 5}
never_run: !!python/object/apply:os.abort []
"""
EXPECTED = Identity(
    name="atlas",
    operator="mira",
    repo="acme/atlas",
    org="acme",
    human_discord_id="100000000000000001",
    constructs={
        "atlas": Construct("atlas", "acme/atlas", ("mira",), "100000000000000001"),
        "beacon": Construct("beacon", "acme/beacon-os", ("tomas",), "100000000000000002"),
        "ledger-api": Construct("ledger-api"),
    },
)


@pytest.fixture
def read(tmp_path):
    def read(content, folder=".", **environ):
        raw = content if isinstance(content, bytes) else content.encode()
        (tmp_path / ".loa.config.yaml").write_bytes(raw)
        environ["MELANGE_HOME"] = str(tmp_path / "home")
        return Melange.open(tmp_path / folder, environ=environ).identity

    return read


SAVED = {
    "as documented": CURRENT,
    "CRLF": CURRENT.replace("\n", "\r\n"),
    "BOM": f"\ufeff{CURRENT}",
    "UTF-16": CURRENT.encode("utf-16"),
    "unquoted ids": CURRENT.replace('"', ""),
    "document markers": f"---\n{CURRENT}...\n",
    "another tool's keys": OTHER_TOOL + CURRENT,
    "names in capitals": CURRENT.replace("name: atlas", "name: Atlas").replace("[atlas", "[ATLAS"),
    "lists without brackets": CURRENT.replace("[atlas, beacon, ledger-api]", "beacon, ledger-api"),
    "logins with @": CURRENT.replace("mira", '"@mira"').replace("tomas", '"@tomas"'),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_the_file_reads_the_same_however_it_was_saved(read, content):
    assert read(content) == EXPECTED


def test_the_older_layout_leaves_the_operator_to_the_forge(read):
    identity = read(OLDER)
    assert (identity.name, identity.operator, identity.repo) == ("atlas", None, "acme/atlas")
    assert identity.targets == ("beacon", "human")
    assert identity.human_discord_id == "100000000000000001"


def test_the_file_is_found_from_a_folder_below_it(read, tmp_path):
    (tmp_path / "src/deep").mkdir(parents=True)
    assert read(CURRENT, "src/deep") == EXPECTED


def test_the_environment_names_the_operator_of_a_shared_repository(read):
    assert read(CURRENT, MELANGE_OPERATOR="kai").operator == "kai"
    assert read(CURRENT.replace("operator: mira", ""), MELANGE_OPERATOR="kai").operator == "kai"


def test_values_that_yaml_would_retype_stay_text(read):
    identity = read("construct: {name: no, operator: 007, repo: 1e3/on, org: 1e3}")
    assert (identity.name, identity.operator, identity.org) == ("no", "007", "1e3")
    assert identity.targets == ("loa", "registry", "sigil", "human")


def test_the_owners_name_may_be_in_another_case(graphql):
    graphql.seed("Totals drift")
    for name in ("atlas", "beacon"):
        path = graphql.root / name / ".loa.config.yaml"
        path.write_text(
            path.read_text().replace("org: acme", "org: ACME").replace("acme/", "Acme/")
        )
    graphql.send()
    assert graphql.do("beacon", "accept", "atlas#1").outcome == "applied"
    assert [(t.id, t.warnings) for t in graphql.open("beacon").inbox()] == [("acme/atlas#2", ())]
    assert [t.direction for t in graphql.open("atlas").threads()] == ["sent", "sent"]


@pytest.mark.parametrize("content", ["", "# later\n", OTHER_TOOL, "construct:\nmelange:\n"])
def test_with_no_identity_the_error_gives_a_block_that_works(read, content):
    with pytest.raises(ConfigError, match=r"^Construct identity not configured\.$") as error:
        read(content)
    assert read(error.value.hint.partition("\n\n")[2]).name == "atlas"


BROKEN = [
    (CURRENT.replace("  repo: acme/atlas", "\trepo: acme/atlas"), "line 4"),
    (CURRENT.replace("  org", "   org"), "line 5"),
    (CURRENT.replace("ledger-api]", "ledger-api"), "line 6"),
    (CURRENT.replace("mira", "@mira"), "line 3"),
    (CURRENT.replace("mira", "müller").encode("cp1252"), "line 3: this is not UTF-8"),
    (CURRENT + "construct:\n  name: beacon\n", "line 11: `construct` is given twice"),
    (CURRENT.replace("  org:", "  name:"), "line 5: `name` is given twice"),
    (CURRENT.replace("name: atlas", "name: my atlas"), "construct.name must be"),
    (CURRENT.replace("name: atlas", "name: human"), "construct.name cannot be `human`"),
    (CURRENT.replace("operator: mira", 'operator: " "'), "construct.operator is missing"),
    (CURRENT.replace("acme/atlas", "https://github.com/acme/atlas"), "construct.repo must be"),
    (CURRENT.replace("acme/atlas", "acme/.."), "construct.repo must be"),
    (CURRENT.replace('"100000000000000001"', "1.0E+17"), "construct.human_discord_id must be"),
    (CURRENT.replace("[atlas, beacon, ledger-api]", "{a: b}"), "known_constructs must be a list"),
    (CURRENT.replace("[tomas]", "[[tomas]]"), "melange.constructs.beacon.operators must be"),
    (OLDER.replace("- beacon", "- a/b"), "each of melange.known_constructs must be"),
    (OLDER.replace("    org: acme\n", ""), "melange.construct.org is missing"),
    ("construct: atlas", "construct must hold `key: value` lines"),
    ("- construct", "must hold `key: value` lines"),
    (CURRENT + "x: !!bool maybe", "YAML cannot read"),
    ("#" * 1_000_001, "larger than the limit"),
]


@pytest.mark.parametrize(("content", "named"), BROKEN, ids=[named for _, named in BROKEN])
def test_a_broken_file_is_named_with_its_line_or_key(read, content, named):
    with pytest.raises(ConfigError) as error:
        read(content)
    assert ".loa.config.yaml" in error.value.message
    assert named in error.value.message


@pytest.mark.parametrize(
    ("plain", "line"), [("name: ", 2), ("  org", 5), ("  human", 7), ("    beacon:", 10), ("  ", 2)]
)
def test_no_break_spaces_from_a_web_page_are_named(read, plain, line):
    with pytest.raises(ConfigError) as error:
        read(CURRENT.replace(plain, plain.replace(" ", "\xa0")))
    assert f"no-break ones in line {line}," in error.value.hint


def test_no_break_spaces_in_text_or_in_another_tools_keys_do_no_harm(read):
    assert read(f"{CURRENT}theirs:\n\xa0\xa0key: a\xa0b\n") == EXPECTED


def test_a_broken_file_stops_a_command_with_the_usage_code(local):
    (local.root / "atlas/.loa.config.yaml").write_text(CURRENT.replace("  org", "\torg"))
    ran = local.cli("atlas", "inbox")
    assert (ran.code, ran.out) == (2, "")
    assert ".loa.config.yaml, line 5" in ran.err


def test_every_wrong_key_is_listed_at_once(read):
    with pytest.raises(ConfigError) as error:
        read("construct: {name: a b}")
    keys = [line.split()[0] for line in error.value.message.splitlines()[1:]]
    assert keys == ["construct.name", "construct.operator", "construct.repo", "construct.org"]


@pytest.mark.parametrize("typed", ['"hunter2', "*hunter2", "!hunter2!x"])
def test_an_error_never_shows_the_line_which_may_hold_a_secret(read, typed):
    with pytest.raises(ConfigError, match="line 11") as error:
        read(f"{CURRENT}token: {typed}\n")
    assert "hunter2" not in error.value.message + error.value.hint


def test_aliases_that_multiply_are_read_once(read):
    levels = "".join(f"  l{n + 1}: &l{n + 1} {{a: *l{n}, b: *l{n}}}\n" for n in range(60))
    assert read(f"{CURRENT}  l0: &l0 {{}}\n{levels}") == EXPECTED


def test_what_a_construct_says_of_itself_and_an_entry_of_another(read):
    about = "formerly: [Maps, maps], description: ' Draws  maps ', owns: 'tiles, src/**'"
    own = f"construct: {{name: atlas, operator: mira, repo: acme/atlas, org: acme, {about}}}\n"
    identity = read(own + "melange: {constructs: {beacon: {timezone: Europe/Oslo, formerly: b}}}")
    atlas, beacon = identity.listed
    assert (atlas.formerly, atlas.description) == (("maps",), "Draws maps")
    assert (atlas.owns, str(atlas.zone)) == (("tiles", "src/**"), "UTC")
    assert (str(beacon.zone), identity.successor("b")) == ("Europe/Oslo", "beacon")


def test_a_time_zone_means_the_same_on_every_machine(read):
    def zone(name):
        return read(f"{CURRENT}    comet: {{timezone: {name}}}").construct("comet").timezone

    assert zone("europe/oslo") == "Europe/Oslo"
    for name in ("Oslo", "localtime", "posixrules"):
        with pytest.raises(ConfigError, match=r"comet\.timezone must be a time zone's name"):
            zone(name)


@pytest.mark.parametrize("key", ["operators", "known_constructs", "formerly", "owns"])
def test_a_list_of_aliases_is_held_to_the_limit(read, key):
    own = f"name: atlas, operator: mira, repo: acme/atlas, org: acme, {key}: [*a, *a, *a]"
    with pytest.raises(ConfigError, match=f"construct.{key}, with its aliases, is past the limit"):
        read(f"long: &a {'a' * 400_000}\nconstruct: {{{own}}}")


@pytest.mark.parametrize(
    ("entry", "warning"),
    [
        ("old: {repo: acme/old}", "is ignored for comet: old is still a construct"),
        ("dune: {formerly: old}", "is ignored for comet and dune: only one construct can succeed"),
    ],
)
def test_a_former_name_that_is_in_doubt_is_ignored_with_a_warning(read, tmp_path, entry, warning):
    assert read(f"{CURRENT}    comet: {{formerly: old}}\n    {entry}\n").successor("old") == "old"
    (told,) = Melange.open(tmp_path, environ={"MELANGE_HOME": str(tmp_path / "home")}).warnings
    assert told.startswith(f"`formerly: old` {warning}")


@pytest.mark.parametrize("team", ["comet", "hub"])
def test_a_file_that_only_lists_a_hubs_teams_is_none_of_them(read, team):
    identity = read(f"melange: {{constructs: {{{team}: {{hub: acme/hub}}}}}}")
    assert (identity.repo, identity.org, identity.is_construct) == ("acme/hub", "acme", False)
    assert (identity.targets, identity.knows(identity.name)) == ((team, "human"), False)

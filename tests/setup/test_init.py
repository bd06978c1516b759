import json

import pytest

from melange import Melange, NotApproved, Refused, SetupFile, hookimpl
from melange.protocol import Construct

NOTIFY = ".github/workflows/melange-notify.yml"
RESOLVE = ".github/workflows/melange-resolve.yml"
OWN_CONFIG = "# Ours.\nlint:\n  strict: yes  # keep\n"


def test_it_guesses_finds_writes_and_says_what_is_left(project):
    project.neighbour("beacon", human_discord_id=100000000000000002)
    project.hub.repos["acme/beacon"].roles["mira"] = "READ"
    ran = project.init("--yes")
    assert ran.code == 0
    assert project.config.read_text() == (
        "construct:\n  name: atlas\n  operator: mira\n  repo: acme/atlas\n  org: acme\n"
        "  known_constructs: [beacon]\n\nmelange:\n  constructs:\n    beacon:\n"
        "      repo: acme/beacon\n      operators: [tomas]\n"
        "      discord_id: '100000000000000002'\n"
    )
    assert {NOTIFY, RESOLVE} < project.files().keys()
    labels = project.hub.repos["acme/atlas"].label_map
    assert {"melange", "status:blocked", "from:atlas", "to:beacon"} < labels.keys()
    assert labels["melange"].color == "7B68EE"
    left = ran.out.partition("Left to do:")[2]
    assert "Commit and push" in left
    assert "gh secret set MELANGE_DISCORD_WEBHOOK" in left
    assert "gh secret set MELANGE_SOURCE_TOKEN" in left
    assert "mira cannot answer threads in acme/beacon" in left
    assert project.org.open("atlas").log()[0].approval.how == "--yes"


def test_yes_is_no_consent_to_private_text_and_workflows_can_be_given_one(project):
    project.init("--yes")
    setup = Melange.set_up(project.folder, environ=project.org.environ("atlas"))
    assert setup.notify_private_text is None
    passed_on = b"MELANGE_NOTIFY_PRIVATE_TEXT: ${{ vars.MELANGE_NOTIFY_PRIVATE_TEXT }}"
    assert all(passed_on in project.files()[path] for path in (NOTIFY, RESOLVE))


def test_a_second_run_changes_nothing_and_a_later_one_adds_newcomers(project):
    project.neighbour("beacon")
    project.init("--yes")
    files, writes = project.files(), len(project.hub.writes)
    for again in (project.init("--yes"), project.init(), project.org.cli("atlas", "init")):
        assert (again.code, again.out) == (0, "✓ Already set up. Nothing was changed.\n")
    assert (project.files(), len(project.hub.writes)) == (files, writes)

    project.neighbour("beacon", operator="usurper", human_discord_id=7)
    project.neighbour("comet")
    assert project.init("--yes").code == 0
    assert project.identity.construct("beacon") == Construct(
        "beacon", "acme/beacon", ("tomas",), "7"
    )
    assert project.identity.targets == ("beacon", "comet", "human")
    assert "to:comet" in project.hub.repos["acme/atlas"].label_map


def test_yes_keeps_every_existing_byte(project):
    project.write(".loa.config.yaml", OWN_CONFIG)
    project.write(NOTIFY, "name: Melange\n")
    project.config.chmod(0o640)
    ran = project.init("--yes", "--json")
    assert project.config.read_text().startswith(f"{OWN_CONFIG}\nconstruct:\n")
    assert project.config.stat().st_mode & 0o777 == 0o640
    assert project.files()[NOTIFY] == b"name: Melange\n"
    assert {"path": NOTIFY, "change": "replace", "written": False} in ran.json["files"]
    assert f"{NOTIFY} differs, and was kept" in str(ran.json["todo"])


def test_yes_does_not_rename_a_construct(project):
    project.init("--yes")
    files = project.files()
    ran = project.init("--yes", "--name", "atlas-two")
    assert (ran.code, project.files()) == (1, files)
    assert "-  name: atlas\n" in ran.err


def test_a_windows_checkout_counts_as_the_same(project):
    project.init("--yes")
    for path, content in project.files().items():
        project.write(path, "\ufeff" + content.decode().replace("\n", "\r\n"))
    assert {file["change"] for file in project.init("--json").json["files"]} == {"unchanged"}


@pytest.mark.parametrize(("flags", "code"), [((), 3), (("--dry-run", "--yes"), 0)])
def test_without_approval_it_only_shows(project, flags, code):
    files = project.files()
    ran = project.init(*flags)
    assert (ran.code, project.files(), project.hub.writes) == (code, files, [])
    assert "+  name: atlas" in ran.out
    assert "status:open" in ran.out


def test_a_configured_folders_labels_wait_for_approval(graphql):
    ran = graphql.cli("atlas", "init", "--json")
    assert (ran.code, graphql.hub.writes) == (3, [])
    assert graphql.cli("atlas", "approve", ran.json["plan"]["id"], "--yes").code == 0
    assert "to:human" in graphql.hub.repos["acme/atlas"].label_map


def test_at_a_terminal(project):
    project.neighbour("beacon")
    project.neighbour("comet")
    project.write(NOTIFY, "name: Old\n")
    project.write(RESOLVE, "name: Mine\n")
    terminal = project.org.terminal("atlas", "init", "--install-from", "./vendor/melange")
    terminal.answer("owner/name [acme/atlas]")
    terminal.answer("name [atlas]", "Not a name")
    terminal.answer("name [atlas]", "maps")
    terminal.answer("reads [acme]")
    terminal.answer("operator [mira]")
    terminal.answer("What it does", "Draws the maps")
    terminal.answer("Discord user id", "100000000000000001")
    terminal.answer("Add beacon (acme/beacon, tomas)? [Y/n]")
    terminal.answer("Add comet", "n")
    terminal.expect("-name: Old")
    terminal.answer(f"Change {NOTIFY}? [y/N]", "y")
    terminal.answer(f"Change {RESOLVE}? [y/N]")
    terminal.answer("Write these files? [Y/n]")
    terminal.answer("private repositories? [y/N]", "y")
    terminal.answer("Apply this plan? [Y/n]")
    terminal.expect("gh variable set MELANGE_NOTIFY_PRIVATE_TEXT")
    assert terminal.finish() == 0
    assert project.org.open("beacon")._config.core.notify_private_text
    assert "private" not in project.config.read_text()
    assert (project.identity.name, project.identity.targets) == ("maps", ("beacon", "human"))
    assert project.identity.construct("maps").description == "Draws the maps"
    assert b"melange event" in project.files()[NOTIFY]
    assert project.files()[RESOLVE] == b"name: Mine\n"


@pytest.mark.parametrize(
    ("flags", "environ", "code", "told"),
    [
        (("--name", "human"), {}, 2, "cannot be `human`"),
        (("--repo", "atlas"), {}, 2, "must be owner/name"),
        (("--discord-id", "mira#1"), {}, 2, "digits"),
        (("--install-from", "melange-protocol[ui]>=1"), {}, 2, "on no index"),
        (("--install-from", "git+https://s3cret@git.example/m"), {}, 2, "credential"),
        (("--install-from", "./${{ github.token }}"), {}, 2, "neither"),
        (("--install-from", "git+https://git.example/m"), {}, 2, "latest commit"),
        (("--install-from", "https://git.example/m/archive/main.zip"), {}, 2, "latest commit"),
        (("--install-from", "git+http://git.example/m@v1"), {}, 2, "unencrypted"),
        ((), {"MELANGE_ENABLED": "false"}, 1, "turned off in MELANGE_ENABLED"),
        (("--repo", "acme/typo"), {}, 1, "acme/typo does not exist"),
        ((), {"GH_TOKEN": ""}, 4, "GH_TOKEN"),
    ],
)
def test_a_mistake_writes_nothing(project, flags, environ, code, told):
    files = project.files()
    ran = project.init("--yes", *flags, **environ)
    assert (ran.code, project.files(), project.hub.writes) == (code, files, [])
    assert told in ran.err
    assert "s3cret" not in ran.err


def test_with_no_remote_it_names_the_flags(project):
    project.write(".git/config", "")
    ran = project.init("--yes")
    assert ran.code == 2
    assert "--repo" in ran.err


def test_with_no_source_it_says_why_there_are_no_workflows(project, monkeypatch):
    monkeypatch.setattr("melange.setup.guesses.own_origin", lambda: None)
    project.write(RESOLVE, "name: An older workflow\n")
    ran = project.org.cli("atlas", "init", "--yes")
    assert NOTIFY not in project.files()
    assert "--install-from" in ran.out


def test_a_terminal_asks_for_the_source(graphql):
    terminal = graphql.terminal("atlas", "init")
    terminal.answer("get Melange", "melange")
    terminal.expect("on no index")
    terminal.answer("get Melange", "./vendor/melange")
    terminal.answer("Write these files? [Y/n]")
    terminal.answer("private repositories? [y/N]")
    terminal.answer("[Y/n]")
    assert terminal.finish() == 0
    setup = Melange.set_up(graphql.root / "atlas", environ=graphql.environ("atlas"))
    assert setup.notify_private_text is False
    assert "./vendor/melange" in (graphql.root / "atlas" / NOTIFY).read_text()


def test_without_the_write_role_the_files_are_still_written(project):
    project.hub.repos["acme/atlas"].roles["mira"] = "TRIAGE"
    ran = project.init("--yes")
    assert (ran.code, project.hub.writes, project.identity.name) == (1, [], "atlas")
    assert "needs the write role" in ran.err


def test_doubtful_neighbours_are_left_out(project):
    project.neighbour("beacon")
    project.neighbour("beacon", repo="acme/a-copy", operator="stale")
    project.neighbour("twin")
    project.neighbour("twin", repo="acme/twin-2")
    twin = project.hub.repos["acme/twin-2"].files
    twin[".loa.config.yaml"] = twin[".loa.config.yaml"].replace("acme/twin", "acme/twin-2")
    project.hub.add_repo("acme/broken").files[".loa.config.yaml"] = "construct: ["
    project.hub.add_repo("acme/other").files[".loa.config.yaml"] = OWN_CONFIG
    ran = project.init("--yes")
    assert project.identity.targets == ("beacon", "human")
    assert project.identity.construct("beacon").operators == ("tomas",)
    assert "acme/twin and acme/twin-2 each claim" in ran.err
    assert "acme/broken was left out" in ran.err
    assert "acme/other" not in ran.err


def test_on_the_local_forge_constructs_are_found_by_their_threads(local):
    local.send(by="beacon", to="ledger-api")
    (local.root / "atlas/.loa.config.yaml").unlink()
    no_login = local.cli("atlas", "init", "--repo", "acme/atlas", "--yes")
    assert (no_login.code, "Give --operator" in no_login.err) == (2, True)
    flags = ("--name", "atlas", "--operator", "mira", "--repo", "acme/atlas", "--org", "acme")
    assert local.cli("atlas", "init", *flags, "--yes").code == 0
    assert local.open("atlas").identity.repo_of("beacon") == "acme/beacon"
    assert [path.name for path in (local.root / "atlas").iterdir()] == [".loa.config.yaml"]


def test_on_the_local_forge_a_construct_is_found_before_it_has_sent_anything(local):
    for name in ("cedar", "dune"):
        (local.root / name).mkdir()
        flags = ("--repo", f"acme/{name}", "--operator", "ivo", "--yes")
        assert local.cli("atlas", "-C", f"../{name}", "init", *flags).code == 0
    send = ("send", "cedar", "Hello", "--impact", "important", "--yes")
    assert local.cli("atlas", "-C", "../dune", *send).code == 0


def test_on_the_local_forge_workflows_are_written_only_when_asked_for(local, monkeypatch):
    source = "git+https://example.com/melange@v1"
    monkeypatch.setattr("melange.setup.guesses.own_origin", lambda: source)
    assert local.cli("atlas", "init", "--yes").code == 0
    assert not (local.root / "atlas/.github").exists()
    assert local.cli("atlas", "init", "--install-from", source, "--yes").code == 0
    assert source in (local.root / "atlas/.github/workflows/melange-notify.yml").read_text()


def test_claude_in_a_configured_folder_asks_for_nothing_else(graphql):
    (graphql.root / "atlas/.mcp.json").write_text('{"mcpServers": {"other": {"command": "x"}}}')
    ran = graphql.cli("atlas", "init", "--claude")
    assert (ran.code, graphql.hub.requests) == (0, [])
    assert (graphql.root / "atlas/.claude/skills/send/SKILL.md").exists()
    assert not (graphql.root / "atlas/.github").exists()
    assert "`melange` is not on PATH" in ran.err


class Supplier:
    def __init__(self, path, content):
        self.file = SetupFile(path, content)

    @hookimpl
    def melange_setup_files(self, wanted):
        return [self.file] if "mine" in wanted else []


@pytest.mark.parametrize(
    ("path", "kind"), [("servers.json", "add"), (".github/workflows/a.yml", "replace")]
)
def test_only_a_shared_json_file_is_added_to_unasked(local, path, kind):
    target = local.root / "atlas" / path
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_text(json.dumps({"b": 2}))
    (change,) = local.open("atlas", [Supplier(path, '{"a": 1, "b": 2}')]).setup_files("mine")
    assert change.kind == kind


def test_the_library_guards_a_file_too(local):
    target = local.root / "atlas/notes.md"
    target.write_text("mine")
    (change,) = local.open("atlas", [Supplier("notes.md", "theirs")]).setup_files("mine")
    with pytest.raises(NotApproved):
        change.write()
    target.write_text("edited since the diff")
    with pytest.raises(Refused):
        change.write(replace=True)
    assert target.read_text() == "edited since the diff"


def test_a_link_cannot_lead_a_write_out_of_the_project(project):
    (project.folder / ".github").symlink_to(project.org.root / "beacon")
    ran = project.init("--yes")
    assert (ran.code, project.config.exists()) == (2, False)
    assert "leads outside" in ran.err


def test_a_subfolder_sets_up_its_checkout(project):
    project.write("src/deep/x.py", "")
    assert Melange.set_up(project.folder / "src/deep", environ={}).project == project.folder

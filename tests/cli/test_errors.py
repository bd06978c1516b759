"""A failure has its exit code and its cause, and loses nothing that was typed."""

import re
import shlex
import subprocess
import sys

import pytest

from tests.org import MELANGE, Org, finish, run_cli

SEND = ("send", "beacon", "--impact", "important", "--yes")


@pytest.fixture(scope="module")
def two_exports(tmp_path_factory):
    """For commands that write nothing."""
    with Org(tmp_path_factory.mktemp("errors")) as org:
        org.send("Export one"), org.send("Export two")
        yield org


@pytest.mark.parametrize(
    ("arguments", "code", "kind", "said"),
    [
        (["send", "beacon", "Hi"], 2, "usage", "--impact is required"),
        (["send", "nobody", "Hi", "--impact", "important"], 2, "unknown_target", "beacon, ledger"),
        (["send", "beacon", "--impact", "important"], 2, "invalid", "needs a message"),
        ([*SEND, "Hi", "--title", "x" * 300], 1, "too_long", "256"),
        (["decline", "1", "--yes"], 2, "invalid", "needs a reason"),
        (["decline", "1", "--yes"], 2, "invalid", "with -m TEXT"),
        (["comment", "1", "The nightly one.", "--yes"], 1, "not_found", "with -m TEXT"),
        (["accept", "1", "This week.", "--yes"], 1, "not_found", "with -m TEXT"),
        (["forward", "1", "beacon"], 2, "usage", "`melange amend REF --to NAME`"),
        (["inbx"], 2, "usage", "Did you mean `melange inbox`?"),
        (["close", "atlas#1"], 2, "usage", "`melange resolve`, `decline` or `withdraw`"),
        (["approve", "proposal.json"], 2, "usage", "with --file"),
        (["inbox", "--older-than", "soon"], 2, "usage", "as in 90d"),
        (["inbox", "--impact", "huge"], 2, "invalid", "not an impact"),
        (["comment", "1", "-m", "One.", "-m", "Two.", "--yes"], 2, "usage", "--message only once"),
        ([*SEND, "Hi", "--evidence", "a", "--evidence=b"], 2, "usage", "--evidence only once"),
        (["amend", "1", "--to", "beacon", "--to", "ledger-api"], 2, "usage", "--to only once"),
        (["wait", "1", "--timeout", "soon"], 2, "usage", "as in 90d"),
        (["wait", "1", "--timeout", "0m"], 5, "timeout", "Timed out"),
        (["amend", "1", "--deadline", "friday"], 2, "invalid", "year, month and day"),
        (["assign", "1", "none"], 2, "invalid", "`melange undo`"),
        (["inbox", "--nonsense"], 2, "usage", "--nonsense"),
        (["inbox", "-C", "typo"], 2, "usage", "does not exist"),
        (["nonsense"], 2, "usage", "nonsense"),
        (["show", "99"], 1, "not_found", "99"),
        (["show", "export"], 1, "ambiguous", "acme/atlas#2"),
        (["show"], 1, "no_focus", "Which thread?"),
        (["approve", "xyz"], 1, "not_found", "no plan xyz"),
    ],
)
def test_an_error_as_text_and_as_json(two_exports, arguments, code, kind, said):
    text = two_exports.cli("atlas", *arguments)
    assert (text.code, text.out, said in text.err) == (code, "", True)
    data = two_exports.cli("atlas", *arguments, "--json")
    assert (data.code, data.json["error"]["code"]) == (code, kind)


def test_no_identity_shows_the_block_to_add(tmp_path):
    ran = run_cli(tmp_path, {"MELANGE_HOME": str(tmp_path)}, ["inbox"])
    assert ran.code == 2
    assert "Construct identity not configured." in ran.err
    assert "construct:\n  name:" in ran.err
    assert "`melange init`" in ran.err


def test_a_broken_configuration_names_its_line(local):
    (local.root / "atlas/.loa.config.yaml").write_text("construct:\n  name: atlas\n\torg: acme\n")
    ran = local.cli("atlas", "threads")
    assert (ran.code, "line 3" in ran.err) == (2, True)


def test_missing_gh_is_exit_4(local):
    ran = local.cli("atlas", "inbox", MELANGE_TRANSPORT="gh")
    assert ran.code == 4
    assert "GitHub CLI not found. Install: https://cli.github.com/" in ran.err


def test_text_survives_a_forge_that_is_down_and_the_hint_sends_it(graphql):
    outage = graphql.hub.fail(times=float("inf"), status=503)
    text, evidence = "It's `broken`\n\n$HOME stays", 'Run "3" ended $(early)'
    failed = graphql.cli("atlas", *SEND, "--message-file", "-", "--evidence", evidence, input=text)
    assert failed.code == 1
    outage.times = 0
    again = failed.err.splitlines()[-1].strip().replace("melange", shlex.join(MELANGE), 1)
    environ = graphql.environ("atlas", PATH="/usr/bin:/bin")
    subprocess.run(f"{again} -y", shell=True, cwd=graphql.root / "atlas", env=environ, check=True)
    (thread,) = graphql.open("beacon").inbox()
    assert (thread.experience, thread.evidence) == (text, evidence)


def test_a_write_that_is_refused_stays_pending(graphql):
    issue = graphql.seed()
    graphql.hub.fail(when=lambda seen: seen.is_write, status=401, body={"message": "Bad"})
    failed = graphql.cli("beacon", "comment", "atlas#1", "-m", "Long thoughts", "-y", "--json")
    plan = failed.json["plan"]
    assert (failed.code, plan["state"]) == (4, "pending")
    assert f"melange approve {plan['id']}" in failed.json["error"]["hint"]
    assert graphql.cli("beacon", "approve", plan["id"], "--yes").code == 0
    assert issue.comment_texts == ["Long thoughts"]


def test_a_credential_is_neither_shown_nor_saved(local):
    token = "ghp_" + "a1B2" * 9
    ran = local.cli("atlas", *SEND, "Broken", "--evidence", f"export T={token}")
    assert (ran.code, "evidence" in ran.err, token in ran.out + ran.err) == (1, True, False)
    files = [path for path in local.root.rglob("*") if path.is_file()]
    assert not [path for path in files if token.encode() in path.read_bytes()]


@pytest.mark.parametrize("saved", [b"\xef\xbb\xbfCaf\xc3\xa9\r\nmore\r\n", b"Caf\xc3\xa9\rmore"])
def test_a_message_file_reads_the_same_however_it_was_saved(local, saved):
    (file := local.root / "message.txt").write_bytes(saved)
    (thread,) = local.cli("atlas", *SEND, "--message-file", file, "--json").json["threads"]
    assert (thread["title"], thread["experience"]) == ("Café", "Café\nmore")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "latin-1"])
def test_a_message_file_in_another_encoding_is_refused(local, encoding):
    (file := local.root / "message.txt").write_bytes("Café".encode(encoding))
    ran = local.cli("atlas", *SEND, "--message-file", file)
    assert (ran.code, "not UTF-8" in ran.err) == (2, True)


@pytest.mark.parametrize("piped", [b"\xef\xbb\xbfatlas#1\r\n\r\nExport two\r\n", b"1 #2"])
def test_references_read_the_same_however_they_were_saved(two_exports, piped):
    ran = two_exports.cli("beacon", "accept", "-", "--dry-run", "--json", input=piped)
    assert [thread["id"] for thread in ran.json["threads"]] == ["acme/atlas#1", "acme/atlas#2"]


def test_references_in_another_encoding_are_refused(local):
    ran = local.cli("beacon", "accept", "-", input="atlas#1".encode("utf-16"))
    assert (ran.code, "Standard input is not UTF-8" in ran.err) == (2, True)


@pytest.mark.parametrize("name", ["state.sqlite3", "locks"])
def test_a_state_folder_that_cannot_be_used_stops_writes_but_not_the_inbox(graphql, name):
    graphql.seed()
    (state := graphql.root / "home/state").mkdir(parents=True)
    # Permissions would not stop root, but a folder in a file's place does, and the reverse.
    (state / name).touch() if name == "locks" else (state / name).mkdir()
    ran = graphql.cli("beacon", "accept", "1", "--yes", "--json")
    assert (ran.code, ran.json["error"]["code"], graphql.hub.writes) == (1, "storage", [])
    assert graphql.cli("beacon", "inbox", "--ids").out == "acme/atlas#1\n"


def test_a_narrow_locale_and_a_closed_pipe_give_no_traceback(local):
    local.send("日本語")
    ascii_only = local.start("atlas", "threads", PYTHONUTF8="0", PYTHONIOENCODING="ascii")
    assert "atlas#1" in ascii_only.communicate()[0]
    with local.start("atlas", "threads", "--json") as unread:
        unread.stdout.close()
        assert unread.stderr.read() == ""


def test_importing_the_library_loads_nothing_heavy():
    heavy = "{'click', 'rich', 'gql', 'aiohttp'}"
    code = f"import sys; from melange import Melange; print({heavy} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize("command", ["inbox --json", "threads --json", "brief"])
def test_a_read_loads_no_view_and_no_writing(local, command):
    loaded = finish(local.start("beacon", *command.split(), PYTHONPROFILEIMPORTTIME="1")).err
    assert "melange_cli.session" in loaded
    assert not re.search(r"rich|shell_completion|melange_cli\.(views|approving|texts)", loaded)

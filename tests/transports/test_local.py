"""What is particular to the embedded forge: its file."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
import yaml

from melange import ConfigError, Unavailable
from melange.protocol import Ref
from melange.steps import CreateIssue, Merge
from tests.org import OPERATORS

NAME = "melange-forge.sqlite3"


def file_of(client):
    return Path(client.transport.forge.removeprefix("local:"))


def run_sql(path, statement):
    with closing(sqlite3.connect(path)) as db:
        return db.execute(statement).fetchall()


def test_the_file_is_the_one_above_the_project_or_else_the_users_own(local):
    assert file_of(local.open("atlas")) == (local.root / NAME).resolve()
    (local.root / NAME).unlink()
    atlas = local.open("atlas")
    assert file_of(atlas).is_relative_to(atlas.state_folder.resolve())
    assert [local.send().ref] == [thread.ref for thread in local.open("beacon").inbox()]


def test_a_project_cannot_choose_the_file(local):
    (local.root / "atlas" / NAME).touch()
    settings = local.root / "atlas/.loa.config.yaml"
    content = yaml.safe_load(settings.read_text())
    content["melange"]["plugins"] = {"local": {"path": str(local.root / "atlas" / NAME)}}
    settings.write_text(yaml.safe_dump(content))
    assert file_of(local.open("atlas")) == (local.root / NAME).resolve()


def test_the_user_can_and_a_missing_folder_is_named(local):
    path = (local.root / "shared/forge.db").resolve()
    with pytest.raises(Unavailable, match=r"shared.forge\.db"):
        local.open("atlas", MELANGE_LOCAL_PATH=str(path)).inbox()
    path.parent.mkdir()
    assert list(local.open("atlas", MELANGE_LOCAL_PATH=str(path)).inbox()) == []
    assert run_sql(path, "PRAGMA user_version") == [(2,)]


@pytest.mark.parametrize(
    ("statement", "said"),
    [("PRAGMA user_version = 3", "newer Melange"), ("CREATE TABLE notes (text)", "not a Melange")],
)
def test_a_newer_or_foreign_database_is_refused_and_untouched(local, statement, said):
    run_sql(local.root / NAME, statement)
    before = (local.root / NAME).read_bytes()
    with pytest.raises(ConfigError, match=said):
        local.send()
    assert (local.root / NAME).read_bytes() == before


def test_a_damaged_file_is_no_empty_inbox_and_is_kept(local):
    (local.root / NAME).write_text("Not a database. " * 20)
    with pytest.raises(Unavailable, match="not a database"):
        local.open("beacon").inbox()
    assert (local.root / NAME).read_text() == "Not a database. " * 20


def test_writers_at_once_get_their_own_numbers(local):
    transport, step = local.open("atlas").transport, CreateIssue("acme/atlas", "Title", "", ())
    with ThreadPoolExecutor(4) as pool:
        written = pool.map(transport.write, [[step]] * 8)
    assert sorted(each.issue.ref.number for (each,) in written) == list(range(1, 9))


def test_a_merge_is_refused(local):
    (written,) = local.open("atlas").transport.write([Merge(Ref("acme/atlas", 1), "abc")])
    assert written.state == "refused"


def test_a_released_file_gains_its_mentions(local):
    sample = Path(__file__).parents[1] / "storage/samples/b4a35ee/local/melange-forge.sql"
    with closing(sqlite3.connect(local.root / NAME)) as db:
        db.executescript(sample.read_text())
        (copy,) = db.execute("SELECT repo, number FROM issues WHERE id = 10")
    original = Ref("acme/atlas", 1)
    found = local.open("atlas").transport.look(issues=[original]).issues[original]
    assert found.mentioned_by == (Ref(*copy),)


@pytest.mark.parametrize("marks_actions", [False, True], ids=["first release", "second"])
def test_a_released_file_keeps_the_actions_whose_labels_it_forgot(local, marks_actions):
    said = [
        ("atlas", "withdraw", "**Withdrawn.** Never mind."),
        ("atlas", "reopen", "**Reopened.** It is back."),
        ("beacon", "comment", "**Declined.** is what I nearly said."),
        ("atlas", "block", "**Blocked.** We cannot ship."),
        ("beacon", "decline", "**Declined.** Not ours."),
        ("atlas", "reopen", "**Reopened.** It is."),
    ]
    sample = Path(__file__).parents[1] / "storage/samples/forge-v1.sql"
    with closing(sqlite3.connect(local.root / NAME)) as db, db:
        db.executescript(sample.read_text())
        (at,) = db.execute("SELECT created_at FROM issues WHERE id = 2").fetchone()
        db.execute("DELETE FROM comments WHERE issue = 2")
        for place, (name, action, text) in enumerate(said):
            at += 3600
            plan = f"{place:012}{f'_{action}' * marks_actions}"
            marker = f"<!-- melange:v1 plan={plan} step={int(action != 'comment')} by={name} -->"
            row = (place, OPERATORS[name], f"{text}\n\n{marker}", at)
            db.execute("INSERT INTO comments VALUES (2, ?, ?, ?, ?)", row)
        db.execute("UPDATE labelled SET at = ? WHERE issue = 2 AND name = 'status:open'", [at])
        db.execute("UPDATE issues SET updated_at = ?, state_reason = 'reopened' WHERE id = 2", [at])
    thread = local.open("atlas").thread("atlas#2")
    kinds = ["sent", "withdrawn", "reopened", "commented", "blocked", "declined", "reopened"]
    assert [each.kind for each in thread.happenings] == kinds
    assert (thread.status, thread.blocked) == ("open", False)

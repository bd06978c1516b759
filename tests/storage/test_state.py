"""The state database: whose rows are whose, and the import of earlier releases' files."""

import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from threading import Barrier

import pytest

from melange import Database, MelangeError, NotFound, Retry, approve_all, hookimpl
from melange.state.database import _Connection
from melange.state.old_files import import_watcher
from melange.state.state import state_file
from melange.state.tables import MIGRATIONS
from melange.testing import Recorder
from melange_drafters.memory import open_memory
from tests.setup.company import Company, configure
from tests.storage.homes import WRITTEN, name_forge, restore


class BusyPager:
    name = "pager"

    @hookimpl
    def melange_notify(self):
        return Retry("Busy")


def correct(project, old="acme", new="apex"):
    file = project / ".loa.config.yaml"
    file.write_text(file.read_text().replace(old, new))


def notes(client):
    return [entry.text for entry in open_memory(client.context("memory")).entries() if entry.stated]


def clone(org, name, org_name="acme"):
    shutil.copytree(org.root / "beacon", org.root / name)
    correct(org.root / name, new=org_name)


class TestAnOwnerIsRenamed:
    @pytest.mark.parametrize("seen", [True, False], ids=["seen first", "corrected first"])
    def test_everything_carries_on(self, graphql, seen):
        org, first, second = graphql, graphql.send(), graphql.send("Totals drift")
        beacon = org.open("beacon", [BusyPager()])
        beacon.apply(beacon.comment(first, "Which table?"), approve=approve_all)
        assert list(beacon.watch(once=True)) == []
        waiting = beacon.propose(beacon.comment(first, "Since when?"))
        beacon.focus(first)
        beacon.snooze(second)
        open_memory(beacon.context("memory")).remember("We never ship CSV.")

        Company(org).rename("acme", "apex")
        if seen:
            beacon.inbox()
        org.hub.issue("apex/atlas#1").comment("mira", "Orders.")
        correct(org.root / "beacon")

        pager = Recorder()
        pager.name = "pager"
        beacon = org.open("beacon", [pager])
        assert [str(snooze.ref) for snooze in beacon.inbox().snoozes] == ["apex/atlas#2"]
        assert str(beacon.focused()) == "apex/atlas#1"
        assert notes(beacon) == ["We never ship CSV."]
        assert [(note.thread, note.state) for note in beacon.undelivered()] == [
            ("apex/atlas#1", "failed")
        ]
        assert [update.event.text for update in beacon.watch(once=True)] == ["Orders."]
        assert [event.text for event in pager.events] == ["Which table?"]
        assert [entry.plan for entry in beacon.pending()] == [waiting.plan]
        assert beacon.apply(waiting.plan, approve=approve_all).ok

    @pytest.fixture
    def org(self, local):
        beacon = local.open("beacon")
        beacon.propose(beacon.comment(local.send(), "Since when?"))
        open_memory(beacon.context("memory")).remember("We never ship CSV.")
        return local

    def test_a_clone_that_is_not_corrected_yet_shares_it_all(self, org):
        clone(org, "second")
        org.open("second").inbox()
        correct(org.root / "beacon")
        for name in ("beacon", "second", "beacon"):
            client = org.open(name)
            assert (len(client.pending()), notes(client)) == (1, ["We never ship CSV."])

    def test_whoever_takes_the_old_name_starts_afresh(self, org):
        clone(org, "second")
        correct(org.root / "beacon")
        assert notes(org.open("beacon")) == ["We never ship CSV."]
        assert (org.open("second").pending(), notes(org.open("second"))) == ([], [])

    def test_plans_made_under_both_names_are_joined_once_the_forge_tells(self, org):
        clone(org, "second", "apex")
        second = org.open("second")
        second.propose(second.send("atlas", "Which currency?", impact="important"))
        assert len(second.pending()) == 1
        second._state.learn_names({"acme": "apex"})
        assert [len(org.open(name).pending()) for name in ("beacon", "second")] == [2, 2]

    def test_another_organisations_construct_of_that_name_stays_apart(self, org):
        clone(org, "second", "globex")
        open_memory(org.open("second").context("memory")).remember("Ours.")
        assert (org.open("second").pending(), notes(org.open("second"))) == ([], ["Ours."])
        for name, kept in ("globex", "Ours."), ("acme", "We never ship CSV."):
            configure(org.root / "beacon", construct__org=name)
            assert notes(org.open("beacon")) == [kept]

    def test_a_new_name_on_another_forge_is_another_organisation(self, org):
        correct(org.root / "beacon")
        beacon = org.open("beacon", MELANGE_LOCAL_PATH=str(org.root / "other.sqlite3"))
        assert (beacon.pending(), notes(beacon)) == ([], [])


class TestARead:
    def test_it_makes_no_file(self, local):
        beacon = local.open("beacon")
        assert (len(beacon.inbox()), beacon.brief().pending, beacon.log()) == (0, (), [])
        with pytest.raises(NotFound):
            beacon.focused()
        assert not (beacon.state_folder / "state.sqlite3").exists()

    def test_it_goes_on_while_another_process_writes(self, local, monkeypatch):
        monkeypatch.setattr("melange.state.database._QUIET_WAIT", 0)
        monkeypatch.setattr("melange.state.database._LONGEST_WAIT", 0)
        local.open("beacon").snooze(local.send())
        beacon = local.open("beacon")
        with state_file(beacon.state_folder).transaction():
            inbox, brief = beacon.inbox(), beacon.brief()
        assert (inbox.snoozed, inbox.warnings, brief.warnings) == (1, (), ())


@pytest.fixture
def old(tmp_path):
    restore("local", tmp_path)
    return tmp_path / "home/state"


def contents(folder):
    """Use the state, as the watcher `chat` does, and give all that it then holds."""
    database = state_file(folder)
    import_watcher(database, "beacon@acme", "local:sample", "chat")
    with closing(sqlite3.connect(database.path)) as db:
        return list(db.iterdump())


def files(folder):
    return {str(f.relative_to(folder)): f.read_bytes() for f in folder.rglob("*") if f.is_file()}


class TestTheImport:
    def test_a_kill_at_any_step_loses_nothing_and_doubles_nothing(self, old, monkeypatch):
        originals, left_by_a_kill = files(old), []

        def photographed(step):
            def call(*arguments):
                if (disk := files(old)) not in left_by_a_kill:
                    left_by_a_kill.append(disk)
                return step(*arguments)

            return call

        with monkeypatch.context() as steps:
            for cls, name in (_Connection, "execute"), (Path, "replace"):
                steps.setattr(cls, name, photographed(getattr(cls, name)))
            whole = contents(old)
        assert len(left_by_a_kill) > 10
        for number, disk in enumerate(left_by_a_kill):
            folder = old.with_name(f"killed-{number}")
            for name, content in disk.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(content)
            assert contents(folder) == whole
            assert files(folder).keys() == files(old).keys()
            assert set(originals.values()) < set(files(folder).values())

    def test_several_at_once_import_it_once(self, old):
        alone, start = contents(shutil.copytree(old, old.with_name("alone"))), Barrier(4)

        def race(_):
            start.wait()
            return contents(old)

        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(race, range(4))) == [alone] * 4
        assert files(old).keys() == files(old.with_name("alone")).keys()

    @pytest.mark.parametrize("had", range(len(MIGRATIONS) + 1))
    def test_a_migrated_database_equals_a_new_one(self, old, tmp_path, had):
        def form(database):
            with database.reading() as db:
                schema = db.execute("SELECT name, sql FROM sqlite_master ORDER BY name")
                return [*map(tuple, schema), *db.execute("PRAGMA user_version").fetchone()]

        form(Database(old / "state.sqlite3", MIGRATIONS[:had]))
        assert form(state_file(old)) == form(state_file(tmp_path / "new"))

    @pytest.fixture
    def beacon(self, local, old, time, monkeypatch):
        name_forge(local, "local:sample", monkeypatch)
        time.move_to(WRITTEN)
        return local.open("beacon")

    @pytest.mark.parametrize("fault", ["damaged", "from a newer"])
    @pytest.mark.parametrize("name", ["journal.sqlite3", "reminders.sqlite3"])
    def test_a_file_that_matters_is_named_and_left_alone(self, beacon, old, name, fault):
        spoil(old / name, fault)
        before = files(old)
        with pytest.raises(MelangeError, match=f"{name} is {fault}"):
            beacon.log()
        inbox = beacon.inbox()
        assert (len(inbox), f"{name} is {fault}" in inbox.warnings[0]) == (5, True)
        assert before.items() <= files(old).items()
        (old / name).unlink()
        assert beacon.inbox().snoozed == 2

    @pytest.mark.parametrize("fault", ["damaged", "from a newer"])
    @pytest.mark.parametrize("name", ["snoozes.sqlite3", "renames.json", "focus/acme.beacon.json"])
    def test_any_other_is_kept_and_stops_nothing(self, local, old, name, fault, caplog):
        content = spoil(old / name, fault)
        assert local.open("beacon").log()
        assert f"{old / name} is {fault}" in caplog.text
        assert content in files(old / "imported").values()

    def test_what_was_kept_under_a_former_owner_is_found(self, local, old, time, monkeypatch):
        name_forge(local, "local:sample", monkeypatch)
        time.move_to(WRITTEN)
        renames = '{"version": 1, "forges": {"local:sample": {"acme": "apex"}}}'
        (old / "renames.json").write_text(renames)
        correct(local.root / "beacon")
        beacon = local.open("beacon")
        assert (notes(beacon), len(beacon.pending())) == (["We never ship CSV."], 1)
        assert str(beacon.focused()) == "apex/atlas#2"
        list(beacon.watch(once=True, name="chat"))
        assert len(list((old / "watchers").iterdir())) == 1


def spoil(file, fault):
    if fault == "damaged":
        file.write_bytes(b"nonsense" * 100)
    elif file.suffix == ".json":
        file.write_text('{"version": 2}')
    else:
        with closing(sqlite3.connect(file)) as db:
            db.execute("PRAGMA user_version = 9")
    return file.read_bytes()

"""A pytest plugin that spares the tests some work which none of them is about."""

import gc
import importlib.metadata
import os
import pickle
import sys
import tempfile
from contextlib import suppress
from contextvars import ContextVar
from functools import cache, partial
from pathlib import Path
from types import ModuleType

import pluggy
import pytest
import yaml

from melange.config import files
from melange.config.folders import private
from melange.http import reply
from melange.plugins import Plugins
from melange.state.database import Database

_MEMORY = Path("/dev/shm")
_ROOM = 2**30
_HOOKS_THAT_ONLY_DESCRIBE = ("melange_channels", "melange_settings")


def pytest_configure():
    gc.set_threshold(100_000)
    # On a disk, most of a test's time goes on waiting for SQLite's commits.
    if "TMPDIR" not in os.environ and os.access(_MEMORY, os.W_OK):
        volume = os.statvfs(_MEMORY)
        if volume.f_bavail * volume.f_frsize > _ROOM and not volume.f_flag & os.ST_NOEXEC:
            tempfile.tempdir = str(_MEMORY)


def pytest_collection_finish():
    gc.freeze()


@pytest.hookimpl(tryfirst=True)
def pytest_unconfigure():
    """Pytest looks for garbage twice more, and Python again as it ends."""
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session")
def lasting_patch():
    with pytest.MonkeyPatch.context() as patch:
        yield patch


@pytest.fixture(scope="session", autouse=True)
def _entry_points_are_read_once(lasting_patch):
    """Each client would read every installed package's. A test that installs one adds a path."""
    read = importlib.metadata.entry_points
    on_path = cache(lambda path, **selection: read(**selection))
    lasting_patch.setattr(
        importlib.metadata, "entry_points", lambda **s: on_path(tuple(sys.path), **s)
    )


@pytest.fixture(scope="session")
def bundled():
    """The names of the modules that are Melange's own plugins."""
    ours = importlib.metadata.distribution("melange-protocol")
    return {entry.value for entry in ours.entry_points.select(group="melange")}


@pytest.fixture(scope="session", autouse=True)
def _a_bundled_plugins_hooks_are_found_once(lasting_patch, bundled):
    """For each client, pluggy would look closely at every name in every plugin's module."""

    @cache
    def hooks_in(module):
        return sorted(name for name, it in vars(module).items() if hasattr(it, "melange_impl"))

    def names_in(plugin):
        is_ours = isinstance(plugin, ModuleType) and plugin.__name__ in bundled
        return hooks_in(plugin) if is_ours else dir(plugin)

    pluggys_own = sys.modules[pluggy.PluginManager.register.__module__]
    lasting_patch.setattr(pluggys_own, "dir", names_in, raising=False)


@pytest.fixture(scope="session", autouse=True)
def _a_bundled_plugin_is_not_watched_where_it_cannot_hang(lasting_patch, bundled):
    """Each client would start a thread to import each, and others to ask what each is."""
    in_time, call, at_once = Plugins._in_time, Plugins._call, ContextVar("at_once", default=False)

    def watched(plugins, work):
        entry = getattr(work, "__self__", None)
        module = work.args[0] if isinstance(work, partial) else getattr(entry, "value", None)
        return work() if module in bundled or at_once.get() else in_time(plugins, work)

    def called(plugins, hook, kinds, **arguments):
        is_ours = getattr(hook.plugin, "__name__", None) in bundled
        token = at_once.set(is_ours and hook.function.__name__ in _HOOKS_THAT_ONLY_DESCRIBE)
        try:
            return call(plugins, hook, kinds, **arguments)
        finally:
            at_once.reset(token)

    lasting_patch.setattr(Plugins, "_in_time", watched)
    lasting_patch.setattr(Plugins, "_call", called)


@pytest.fixture(scope="session")
def copying_connection(tmp_path_factory):
    """Like `Database._connection`, but a new file starts as a copy of one that was migrated."""
    connection = Database._connection

    @cache
    def empty(migrations, durable):
        model = Database(tmp_path_factory.mktemp("empty") / "db", migrations, durable=durable)
        with connection(model) as db:
            model._migrate(db)
        model.close()
        return model.path.read_bytes()

    def copying(database):
        path = database.path
        if not (database._idle or os.path.lexists(path) or os.path.lexists(f"{path}-wal")):
            content = empty(tuple(database._migrations), database._durable)
            # It appears whole or not at all, and any trouble is left for Melange to meet.
            with suppress(OSError):
                private(path.parent)
                with tempfile.NamedTemporaryFile(dir=path.parent, buffering=0) as copy:
                    copy.write(content)
                    os.link(copy.name, path)
        return connection(database)

    return copying


@pytest.fixture(autouse=True)
def _the_same_tables_are_made_once(request, monkeypatch, copying_connection):
    """Most tests need several databases. Those about storage see each of them made."""
    if request.path.parent.name != "storage":
        monkeypatch.setattr(Database, "_connection", copying_connection)


@pytest.fixture(scope="session", autouse=True)
def _the_same_yaml_is_written_and_read_once(lasting_patch):
    """Most tests have the same few files."""
    dump, parse, texts, settings = yaml.safe_dump, files.parse_settings, {}, {}

    def dumped(data, stream=None, **options):
        if stream is not None:
            return dump(data, stream, **options)
        if (key := pickle.dumps((data, options))) not in texts:
            texts[key] = dump(data, **options)
        return texts[key]

    def parsed(raw, path):
        if raw not in settings:
            settings[raw] = pickle.dumps(parse(raw, path))
        return pickle.loads(settings[raw])

    lasting_patch.setattr(yaml, "safe_dump", dumped)
    lasting_patch.setattr(files, "parse_settings", parsed)


@pytest.fixture(autouse=True)
def _a_failed_read_is_tried_again_at_once(monkeypatch):
    monkeypatch.setattr(reply, "_PAUSES", (0,) * len(reply._PAUSES))

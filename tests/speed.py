"""A pytest plugin that spares the tests some work which none of them is about."""

import gc
import importlib.metadata
import os
import pickle
import sys
import tempfile
from functools import cache, partial
from pathlib import Path
from types import ModuleType

import pluggy
import pytest
import yaml

from melange.config import files
from melange.http import reply
from melange.plugins import Plugins

_MEMORY = Path("/dev/shm")
_ROOM = 2**30


def pytest_configure():
    gc.set_threshold(100_000)
    # On a disk, most of a test's time goes on waiting for SQLite's commits.
    if "TMPDIR" not in os.environ and os.access(_MEMORY, os.W_OK):
        volume = os.statvfs(_MEMORY)
        if volume.f_bavail * volume.f_frsize > _ROOM and not volume.f_flag & os.ST_NOEXEC:
            tempfile.tempdir = str(_MEMORY)


def pytest_collection_finish():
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


@pytest.fixture(scope="session", autouse=True)
def _only_hooks_are_inspected(lasting_patch):
    """For each client, pluggy would look closely at every name in every plugin's module."""
    parse = pluggy.PluginManager.parse_hookimpl_opts

    def options(manager, plugin, name):
        mark = f"{manager.project_name}_impl"
        if isinstance(plugin, ModuleType) and not hasattr(vars(plugin).get(name), mark):
            return None
        return parse(manager, plugin, name)

    lasting_patch.setattr(pluggy.PluginManager, "parse_hookimpl_opts", options)


@pytest.fixture(scope="session", autouse=True)
def _a_bundled_plugin_is_not_watched_while_it_loads(lasting_patch):
    """Each client would start a thread for each, in case its import hangs."""
    in_time, ours = Plugins._in_time, importlib.metadata.distribution("melange-protocol")
    modules = {entry.value for entry in ours.entry_points.select(group="melange")}

    def watched(plugins, work):
        entry = getattr(work, "__self__", None)
        module = work.args[0] if isinstance(work, partial) else getattr(entry, "value", None)
        return work() if module in modules else in_time(plugins, work)

    lasting_patch.setattr(Plugins, "_in_time", watched)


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

"""A pytest plugin that spares the tests some work which none of them is about."""

import gc
import importlib.metadata
import os
import sys
import tempfile
from functools import cache
from pathlib import Path

import pytest

from melange.http import reply

_MEMORY = Path("/dev/shm")
_ROOM = 2**30


def pytest_configure():
    # On a disk, most of a test's time goes on waiting for SQLite's commits.
    if "TMPDIR" not in os.environ and os.access(_MEMORY, os.W_OK):
        volume = os.statvfs(_MEMORY)
        if volume.f_bavail * volume.f_frsize > _ROOM and not volume.f_flag & os.ST_NOEXEC:
            tempfile.tempdir = str(_MEMORY)


def pytest_collection_finish():
    gc.freeze()
    gc.set_threshold(100_000)


@pytest.fixture(scope="session", autouse=True)
def _entry_points_are_read_once():
    """Each client would read every installed package's. A test that installs one adds a path."""
    read = importlib.metadata.entry_points
    on_path = cache(lambda path, **selection: read(**selection))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(importlib.metadata, "entry_points", lambda **s: on_path(tuple(sys.path), **s))
        yield


@pytest.fixture(autouse=True)
def _a_failed_read_is_tried_again_at_once(monkeypatch):
    monkeypatch.setattr(reply, "_PAUSES", (0,) * len(reply._PAUSES))

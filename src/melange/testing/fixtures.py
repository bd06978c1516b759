"""The fixtures that pytest finds by entry point.

Every pytest run beside Melange loads this, so it imports the library only when a fixture is used.
"""

from __future__ import annotations

import os
from collections.abc import Iterator

import pytest

from .. import testing


@pytest.fixture
def melange_sandbox(
    tmp_path_factory: pytest.TempPathFactory, monkeypatch: pytest.MonkeyPatch
) -> testing.Sandbox:
    """A fresh `melange.testing.Sandbox`, whose settings replace your own in the environment."""
    sandbox = testing.Sandbox(tmp_path_factory.mktemp("melange"))
    # Or a script that opens its own client would write to the real forge, and ping real people.
    for name in [name for name in os.environ if name.startswith("MELANGE_")]:
        monkeypatch.delenv(name)
    for name, value in sandbox.environ.items():
        monkeypatch.setenv(name, value)
    return sandbox


@pytest.fixture
def melange_clock() -> Iterator[testing.Clock]:
    """A `melange.testing.Clock`, which the test can move. Melange's sleeps take no time."""
    with testing.Clock() as clock:
        yield clock

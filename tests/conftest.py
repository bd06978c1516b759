import asyncio
import inspect
import os
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import HealthCheck, settings

from melange import clock
from tests.discord.server import Discord
from tests.org import Org
from tests.standin import StandIn

pytest.register_assert_rewrite("melange.testing.contract")

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("MELANGE_TEST_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"A skip is a failure here: {report.longrepr}"
    return report


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    """Run each `async def` test in an event loop of its own."""
    if not inspect.iscoroutinefunction(test := pyfuncitem.obj):
        return None
    asyncio.run(
        test(**{name: pyfuncitem.funcargs[name] for name in inspect.signature(test).parameters})
    )
    return True


@pytest.fixture
def hub():
    with StandIn() as hub:
        yield hub


@pytest.fixture
def discord():
    with Discord() as discord:
        yield discord


@pytest.fixture
def local(tmp_path):
    """An organisation on the `local` transport."""
    with Org(tmp_path) as org:
        yield org


@pytest.fixture(params=["graphql", "gh"])
def github(request, tmp_path, hub):
    """An organisation on the stand-in, once over each wire."""
    with Org(tmp_path, request.param, hub) as org:
        yield org


@pytest.fixture
def graphql(tmp_path, hub):
    """An organisation on the stand-in, for what does not depend on the wire."""
    with Org(tmp_path, "graphql", hub) as org:
        yield org


@pytest.fixture(params=["local", "graphql", "gh", "gh-debian"])
def anywhere(request, tmp_path):
    """An organisation, once on each transport."""
    hub = None if request.param == "local" else request.getfixturevalue("hub")
    with Org(tmp_path, request.param, hub) as org:
        yield org


class Time:
    """The library's clock. Sleeping takes no time, but moves it, and the stand-in's too."""

    def __init__(self, hub):
        self.hub, self.offset, self.slept = hub, timedelta(0), []

    def now(self):
        return datetime.now(UTC) + self.offset

    def sleep(self, seconds):
        self.slept.append(seconds)
        self.advance(seconds=max(0, seconds))

    def advance(self, **period):
        self.offset += timedelta(**period)
        self.hub.clock_offset += timedelta(**period)


@pytest.fixture
def time(monkeypatch, hub):
    time = Time(hub)
    monkeypatch.setattr(clock, "now", time.now)
    monkeypatch.setattr(clock, "sleep", time.sleep)
    return time

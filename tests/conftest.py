import asyncio
import inspect
import os
import signal

import pytest
from hypothesis import HealthCheck, settings

from tests import programs
from tests.discord.server import Discord
from tests.org import Org
from tests.standin import StandIn

pytest_plugins = ["tests.speed"]
pytest.register_assert_rewrite("melange.testing.contract", "tests.places.teams")

# A background job starts with Ctrl-C ignored, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


#: Fixtures, and names of transports, that stand for a real program.
REAL_FIXTURES = {"act", "desk", "gh", "gitea", "ntfy"}
REAL_TRANSPORTS = ("gh", "gh-debian", "gitea")


def pytest_itemcollected(item):
    parameters = item.callspec.params if hasattr(item, "callspec") else {}
    on_real_transport = any(value in REAL_TRANSPORTS for value in parameters.values())
    if on_real_transport or REAL_FIXTURES & set(item.fixturenames):
        item.add_marker("real")
    if item.path.name.endswith("_sweep.py"):
        item.add_marker("sweep")


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    programs.allowed = item.get_closest_marker("real") is not None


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
    """An organisation on the stand-in, once over each wire. Only for what a wire does itself."""
    with Org(tmp_path, request.param, hub) as org:
        yield org


@pytest.fixture
def graphql(tmp_path, hub):
    """An organisation on the stand-in, for what does not depend on the wire."""
    with Org(tmp_path, "graphql", hub) as org:
        yield org


@pytest.fixture(params=["local", "graphql", "gh", "gh-debian"])
def anywhere(request, tmp_path):
    """An organisation, once on each transport. A rule needs only `local` or `graphql`."""
    hub = None if request.param == "local" else request.getfixturevalue("hub")
    with Org(tmp_path, request.param, hub) as org:
        yield org


@pytest.fixture
def time(melange_clock):
    """The stand-in's clock moves with it."""
    return melange_clock

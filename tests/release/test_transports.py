"""The release's transports are written to the released protocol, so they serve as a stranger's."""

from importlib import import_module
from types import SimpleNamespace

import pytest

from melange import approve_all
from melange.testing.contract import TransportContract
from tests.release.release import load, needs_release
from tests.transports.skips import PULLS, must_skip

pytestmark = needs_release


def on_released_transport(org, name):
    """A client of the present code."""
    package = "melange_github" if org.hub else "melange_local"
    module = load(f"plugins/{package}/__init__.py", f"released_{package}")
    if org.hub:
        module = import_module(".graphql", module.__name__)
    plugin = SimpleNamespace(name="released", melange_transport=module.melange_transport)
    return org.open(name, plugins=[plugin], MELANGE_TRANSPORT="released")


@must_skip(*PULLS, "test_files_are_read")
class TestASubclassWrittenForTheRelease(TransportContract):
    """It has only the one fixture, though its transport offers pull requests and files."""

    @pytest.fixture
    def transport(self, graphql):
        graphql.hub.add_repo("stranger/x")
        return on_released_transport(graphql, "atlas").transport


def test_a_released_transport_carries_a_thread_from_start_to_finish(org):
    def do(client, plan):
        (result,) = client.apply(plan, approve=approve_all).results
        assert result.outcome == "applied", result
        return result.thread

    atlas, beacon = (on_released_transport(org, name) for name in ("atlas", "beacon"))
    sent = do(atlas, atlas.send("beacon", "Export stops early", impact="important", block=True))
    assert [(thread.ref, thread.blocked) for thread in beacon.inbox()] == [(sent.ref, True)]
    assert do(beacon, beacon.accept(sent.ref, "On it.")).status == "accepted"
    do(beacon, beacon.comment(sent.ref, "Which table?"))
    assert [thread.ref for thread in atlas.inbox().replies] == [sent.ref]
    do(beacon, beacon.resolve(sent.ref))
    assert do(atlas, atlas.verify(sent.ref)).status == "verified"
    board = beacon.threads(resolved=True, sync=True)
    assert ([thread.status for thread in board], board.complete) == (["verified"], True)

"""Taking `melange` off one issue retires that thread."""

import pytest

from melange.steps import RemoveLabels


@pytest.mark.parametrize("forge", ["local", "graphql", "gitea"])
@pytest.mark.parametrize("others", [0, 1])
def test_a_thread_whose_label_was_taken_off_leaves_in_silence(request, forge, others):
    org = request.getfixturevalue(forge)
    retired, kept = org.send().ref, [org.send("Another").id for _ in range(others)]
    beacon = org.open("beacon")
    beacon.inbox()
    transport = org.open("atlas").transport
    transport.look([retired.repo], [retired])
    transport.write([RemoveLabels(retired, ("melange",))])
    inbox = beacon.inbox()
    assert ([thread.id for thread in inbox], inbox.warnings, beacon.warnings) == (kept, (), [])

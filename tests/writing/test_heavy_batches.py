"""A GitHub that refuses large batches of mutations, sometimes after applying them."""

import pytest

from melange import approve_all
from tests.standin.faults import heavy_batches
from tests.writing.actions import ref

pytestmark = pytest.mark.usefixtures("time")


@pytest.mark.parametrize("applied", [False, True])
def test_a_batch_that_is_too_heavy_shrinks_and_each_step_lands_once(graphql, applied):
    threads, beacon = [ref(graphql.seed()) for _ in range(14)], graphql.open("beacon")
    refusal = graphql.hub.fail(**heavy_batches(5, applied=applied))
    assert beacon.apply(beacon.decline(threads, "Not now."), approve=approve_all).ok
    assert refusal.fired
    declined = [beacon.thread(each) for each in threads]
    assert {(thread.status, thread.comments) for thread in declined} == {("declined", 1)}

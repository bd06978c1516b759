"""The fault sweep on a real Gitea, behind a gateway that fails. Each trial is slow, so few run."""

from contextlib import suppress
from datetime import timedelta
from itertools import product

import pytest

from melange import MelangeError
from melange.protocol import Ref
from tests.gitea.relay import Reply, as_reply
from tests.gitea.server import issue_path
from tests.standin.faults import GATEWAYS
from tests.sweep import sample
from tests.writing.actions import ACTIONS, OPEN, Held, Trial
from tests.writing.test_fault_sweep import (
    WAYS_ON,
    actor,
    conclude,
    go_on,
    recorder,  # noqa: F401
)

ATLAS = "acme/atlas"
ANSWERS = {"dropped": None, "502": Reply(502)} | {k: as_reply(**v) for k, v in GATEWAYS.items()}


class GiteaTrial(Trial):
    def __init__(self, org, name):
        self.org, self.action = org, ACTIONS[name]
        for issue in org.issues():
            org.call("DELETE", f"/repos/{ATLAS}/issues/{issue['number']}")
        for label in org.call("GET", f"/repos/{ATLAS}/labels"):
            if label["name"].startswith(("status:", "resolution:")):
                org.call("DELETE", f"/repos/{ATLAS}/labels/{label['id']}")
        self.refs = [str(self._seed()) for _ in range(self.action.threads)]

    def _seed(self):
        ref = self.org.seed()
        for label in self.org.issue(ref)["labels"]:
            if label["name"] == OPEN:
                self.org.call("DELETE", f"{issue_path(ref)}/labels/{label['id']}")
        self.org.label(ref, *self.action.before)
        if self.action.was_closed:
            self.org.call("PATCH", issue_path(ref), {"state": "closed"})
        return ref

    def held(self):
        refs = {Ref(ATLAS, issue["number"]): issue["state"] for issue in self.org.issues()}
        # Gitea keeps no reason for closing.
        closed_as = {"open": None, "closed": self.action.closes or "for no reason"}
        return {
            str(ref): Held(
                self.org.labels(ref),
                closed_as[state],
                [each["body"].partition("<!--")[0].strip() for each in self.org.comments(ref)],
            )
            for ref, state in refs.items()
        }


class Gateway:
    """A rule for the relay. It answers one write itself, and forwards it after `delay`, if ever."""

    def __init__(self, time, step, answer, delay, goes_down):
        self.time, self.step, self.answer, self.delay = time, step, answer, delay
        self.goes_down, self.fired, self.late = goes_down, False, []

    def __call__(self, method, path, forward):
        self.catch_up()
        if self.fired:
            return Reply(502) if self.goes_down else forward()
        self.step -= method != "GET"
        if self.step >= 0:
            return forward()
        self.fired = True
        if self.delay is not None:
            self.late.append((self.time.now() + timedelta(seconds=self.delay), forward))
            self.catch_up()
        return self.answer

    def catch_up(self):
        if self.late and self.late[0][0] <= self.time.now():
            self.late.pop()[1]()


@pytest.mark.parametrize("name", sample(ACTIONS, 3, "gitea"))
def test_a_gateway_that_fails(gitea, relay, name, time):
    client = actor(gitea, name, MELANGE_PACE="true")
    # Only the first run creates the labels that are no status.
    for _ in range(2):
        trial, before = GiteaTrial(gitea, name), len(relay.writes)
        assert trial.run(client).ok
        conclude(trial, client, "without a fault")
    cases = product(range(len(relay.writes) - before), ANSWERS, (None, 0, 7), ("blip", *WAYS_ON))
    for case in sample(cases, 2, name, "gitea", full=6):
        step, answer, delay, way = case
        trial = GiteaTrial(gitea, name)
        gateway = relay.rule = Gateway(time, step, ANSWERS[answer], delay, way != "blip")
        if way == "blip":
            assert trial.run(client).ok
        else:
            with suppress(MelangeError):
                assert not trial.run(client).ok
            gateway.goes_down = False
            go_on(trial, client, way)
        assert gateway.fired
        time.advance(seconds=14)
        gateway.catch_up()
        conclude(trial, client, case)

"""The workflows in the real act, which installs the real wheel."""

import json
from datetime import timedelta

import pytest

from tests.automation.act import Act
from tests.automation.actions import BOT, MIRA, TOMAS, WORKFLOWS, starts_a_job
from tests.automation.test_cost import send
from tests.automation.test_workflows import NOTIFY, RESOLVE, files
from tests.notifications.servers import SECRET, Ntfy


@pytest.fixture
def act(actions, tmp_path):
    act = Act(actions, tmp_path)
    files(actions.org, act.source)
    return act


def test_opening_labelling_and_commenting(actions, act, time):
    # A run waits for the comment that may follow a new label, so this is a while ago.
    time.move_to(time.now() - timedelta(minutes=10))
    issue = actions.org.seed('Export stops at "$(touch pwned)"')
    assert "Discord notification sent" in act.run(NOTIFY, *actions.fired()[0])
    time.advance(minutes=1)
    issue.add_labels("status:accepted")
    issue.comment("mira", "`touch pwned` Thanks.")
    for event in actions.fired():
        act.run(NOTIFY, *event)
    assert actions.pings() == [TOMAS, MIRA, TOMAS]


def test_apprise_is_installed_and_posts_where_its_secrets_say(actions, act, tmp_path):
    with Ntfy(tmp_path) as ntfy:
        ntfy.start()
        actions.org.seed()
        routes = json.dumps({name: ntfy.address(name) for name in ("atlas", "beacon")})
        secrets = {"MELANGE_APPRISE_URLS": ntfy.address("all"), "MELANGE_APPRISE_ROUTES": routes}
        log = act.run(NOTIFY, *actions.fired()[0], **secrets)
        assert [len(ntfy.messages(topic)) for topic in ("all", "beacon", "atlas")] == [1, 1, 0]
    assert ("Success - Main Install Apprise" in log, SECRET in log) == (True, False)


def test_a_closing_does_a_cancelled_runs_work_and_a_reopening_is_recorded(actions, act, issue):
    other = actions.org.seed("Totals drift")
    actions.fired()
    other.close("NOT_PLANNED")
    issue.close()
    act.run(RESOLVE, *actions.fired()[0])
    assert actions.pings() == [MIRA, MIRA]
    actions.fired()
    issue.reopen()
    act.run(NOTIFY, *actions.fired()[0])
    assert "status:open" in issue.label_names
    assert "status:declined" in other.label_names


@pytest.mark.parametrize(
    ("trigger", "writer"), [("push", BOT), ("schedule", "yuki"), ("workflow_dispatch", "yuki")]
)
def test_a_merge_resolves_the_thread_that_links_it(actions, act, issue, trigger, writer):
    issue.comment("tomas", "Fixed in atlas#2")
    issue.repository.add_pull("Page the export").merge()
    payload = dict(actions.fired())["push"] if trigger == "push" else {}
    act.run(RESOLVE, trigger, payload, MELANGE_TOKEN="token-yuki")
    assert (actions.pings(), issue.state) == ([MIRA], "CLOSED")
    assert {seen.login for seen in actions.hub.writes} == {writer}


def test_act_starts_the_same_jobs_as_the_other_tests_do(actions, act, time, beacon):
    issue = send(actions, time, block=True)
    actions.org.seed()
    events = actions.happened()
    issue.comment("tomas", "Which format?")
    events += actions.happened()
    issue.remove_labels("status:blocked")
    issue.add_labels("status:blocked", "status:accepted", "bug")
    issue.close()
    beacon.add_issue("Crash", "It crashes.", (), "tomas").close()
    for base in ("main", "release"):
        beacon.add_pull("Page", base=base).merge()
    events += [*actions.happened(), ("schedule", {})]

    cases, steps, wanted = {}, [], []
    for workflow in WORKFLOWS:
        (job,) = workflow["jobs"].values()
        for name, payload in events:
            if starts_a_job(workflow | {"jobs": {"any": {"if": "1"}}}, name, payload):
                key = f"case{len(cases)}"
                cases[key] = {"event_name": name, "event": payload}
                condition = job["if"].replace("github.", f"github.event.{key}.")
                steps.append({"if": condition, "run": f"echo started-{key}."})
                wanted.append(starts_a_job(workflow, name, payload))
    jobs = {"all": {"runs-on": "ubuntu-latest", "steps": steps}}
    (actions.org.root / "atlas" / NOTIFY).write_text(json.dumps({"on": "gollum", "jobs": jobs}))
    log = act.run(NOTIFY, "gollum", cases)
    assert [f"| started-{key}." in log for key in cases] == wanted
    assert 10 < sum(wanted) < len(wanted) - 10

"""Workflows that cannot install Melange or find no runner: the way out, and what `doctor` sees."""

import subprocess
from datetime import timedelta

import pytest
import yaml

from melange import Melange
from melange_github.actions.files import workflows
from tests.automation.expressions import evaluate
from tests.automation.test_workflows import RESOLVE, files
from tests.standin.rest import Run, actions_of


@pytest.fixture
def told(graphql, hub):
    hub.repos["acme/atlas"].files |= files(graphql)

    def told():
        found = Melange.doctor(graphql.root / "atlas", environ=graphql.environ("atlas"))
        return [f"{f.level}: {f.message}. {f.fix}" for f in found if "resolve.yml" in f.message]

    return told


@pytest.mark.parametrize(
    ("newest_first", "words"),
    [
        (["skipped", "cancelled", "failure", "success"], ("warning", "MELANGE_SOURCE_TOKEN")),
        (["in_progress", "startup_failure"], ("warning", "/actions/runs/1")),
        (["pending", "queued", "cancelled"], ("warning", "MELANGE_RUNNER")),
        (["queued", "success", "failure"], ("ok", "runs `melange event`")),
        ([], ("ok", "runs `melange event`")),
    ],
)
def test_doctor_sees_how_the_runs_went(told, hub, newest_first, words):
    runs = [Run(how, hub.now() - timedelta(hours=2 * n)) for n, how in enumerate(newest_first)]
    actions_of(hub.repos["acme/atlas"]).runs["melange-resolve.yml"] = runs
    (finding,) = told()
    assert (finding.partition(":")[0], words[1] in finding) == (words[0], True)


def test_doctor_sees_a_schedule_that_github_turned_off(told, hub):
    actions_of(hub.repos["acme/atlas"]).states["melange-resolve.yml"] = "disabled_inactivity"
    assert "is turned off" in told()[0]


def test_doctor_says_so_if_it_may_not_see_the_runs(told, hub):
    hub.fail(
        when=lambda seen: "/actions/" in seen.query, times=9, status=403, body={"message": "x"}
    )
    assert told()[0].startswith("ok: Cannot tell")


def test_doctor_sees_an_address_that_is_not_pinned(told, hub, graphql):
    pushed = hub.repos["acme/atlas"].files
    pushed[RESOLVE] = pushed[RESOLVE].replace("./melange", "git+https://git.example/acme/m")
    (graphql.root / "atlas" / RESOLVE).unlink()
    assert "latest commit" in told()[0]


@pytest.mark.parametrize(
    ("forge", "chosen", "runner"),
    [
        ("github.com", "", "ubuntu-latest"),
        ("acme.ghe.com", "", "ubuntu-latest"),
        ("git.example", "", "self-hosted"),
        ("github.com", "big", "big"),
    ],
)
def test_jobs_ask_for_a_runner_that_the_forge_has(forge, chosen, runner):
    for file in workflows("./melange", forge):
        (job,) = yaml.safe_load(file.content)["jobs"].values()
        assert evaluate(job["runs-on"].strip("${} "), vars={"MELANGE_RUNNER": chosen}) == runner


def test_git_gets_the_token_for_a_private_source(graphql):
    for text in list(files(graphql).values())[1:]:
        (job,) = yaml.safe_load(text)["jobs"].values()
        given = job["steps"][1]["env"].items()
        secret = "${{ secrets.MELANGE_SOURCE_TOKEN }}"
        environ = {name: str(value).replace(secret, "s3 cret") for name, value in given}
        answer = subprocess.check_output(
            ["git", "credential", "fill"],
            input="protocol=https\nhost=git.example\n",
            env=environ | {"GIT_CONFIG_NOSYSTEM": "1", "GIT_TERMINAL_PROMPT": "0"},
            cwd=graphql.root,
            text=True,
        )
        assert "password=s3 cret\n" in answer

"""The manual's workflow in which an agent proposes and a reviewer approves."""

import subprocess
import sys

import pytest
import yaml

from tests.automation.act import ROOT, Act
from tests.automation.expressions import evaluate
from tests.programs import program
from tests.standin.rest import actions_of

RECIPE = ROOT / "docs/melange-propose.yml"
PATH = ".github/workflows/melange-propose.yml"
WORDS = "<!-- hidden --> ```` $(touch pwned)"


@pytest.mark.real
def test_it_passes_actionlint():
    linted = subprocess.run([program("actionlint"), RECIPE], capture_output=True, check=False)
    assert (linted.returncode, linted.stdout) == (0, b"")


def test_only_the_protected_job_can_write():
    workflow = yaml.safe_load(RECIPE.read_text())
    assert set(workflow["permissions"].values()) == {"read"}
    for job in workflow["jobs"].values():
        assert "permissions" not in job
        assert ("APPROVER_TOKEN" in str(job)) == ("environment" in job)
        assert not any("${{" in step.get("run", "") for step in job["steps"])


@pytest.mark.parametrize(
    ("visibility", "token"), [("private", "reader"), ("internal", "own"), ("public", "own")]
)
def test_only_a_private_repositorys_logs_can_show_other_private_threads(visibility, token):
    jobs = yaml.safe_load(RECIPE.read_text())["jobs"]
    steps = (*jobs["agent"]["steps"], *jobs["preview"]["steps"])
    given = filter(None, (step.get("env", {}).get("GH_TOKEN") for step in steps))
    github = {"token": "own", "event": {"repository": {"visibility": visibility}}}
    contexts = {"github": github, "secrets": {"MELANGE_READ_TOKEN": "reader"}}
    assert [evaluate(each.strip("${} "), **contexts) for each in given] == [token] * 2


@pytest.mark.parametrize(
    ("reviews", "code"),
    [
        ([], 1),
        ([("rejected", "melange-approval"), ("approved", "staging")], 1),
        ([("approved", "melange-approval")], 0),
    ],
)
def test_the_writing_job_stops_at_once_unless_a_reviewer_approved(hub, reviews, code):
    actions_of(hub.add_repo("acme/atlas")).reviews += reviews
    first = yaml.safe_load(RECIPE.read_text())["jobs"]["apply"]["steps"][0]
    runner = {"GITHUB_API_URL": hub.url, "GITHUB_REPOSITORY": "acme/atlas", "GITHUB_RUN_ID": "7"}
    ran = subprocess.run(
        [sys.executable, "-c", first["run"]],
        env=runner | {"GH_TOKEN": "token-mira"},
        capture_output=True,
        check=False,
    )
    assert (ran.returncode, b"required reviewers" in ran.stderr) == (code, bool(code))


@pytest.fixture
def act(actions, tmp_path):
    return Act(actions, tmp_path)


@pytest.fixture
def run(actions, act, tmp_path):

    def run(*edits, **secrets):
        text = RECIPE.read_text().replace('"INSTALL_FROM"', act.source)
        for old, new in edits:
            text = text.replace(old, new)
        workflow = yaml.safe_load(text)
        workflow["on"] = workflow.pop(True)
        # act keeps no summary, so each job ends by saving what its last step added to that.
        for name in ("preview", "apply"):
            workflow["jobs"][name]["steps"][-1]["run"] += (
                f'cp "$GITHUB_STEP_SUMMARY" "{tmp_path}/{name}.md"'
            )
        file = actions.org.root / "atlas" / PATH
        file.parent.mkdir(parents=True)
        file.write_text(yaml.safe_dump(workflow))
        return act.run(
            PATH, "workflow_dispatch", {}, "--env=GITHUB_REPOSITORY=acme/atlas", **secrets
        )

    return run


def test_under_act_the_preview_is_in_the_summary_and_the_approver_writes(run, hub, tmp_path):
    actions_of(hub.repos["acme/atlas"]).reviews.append(("approved", "melange-approval"))
    run(("The export failed", WORDS), MELANGE_APPROVER_TOKEN="token-mira")
    (issue,) = hub.repos["acme/atlas"].issue_map.values()
    assert WORDS in issue.title
    assert {seen.login for seen in hub.writes} == {"mira"}
    preview = (tmp_path / "preview.md").read_text()
    assert "as github-actions" in preview
    assert f"│ {WORDS}" in preview
    assert all(line.startswith("    ") for line in preview.splitlines())
    assert "✓ Created" in (tmp_path / "apply.md").read_text()


def test_under_act_nobody_is_asked_if_the_agent_proposes_nothing(run):
    log = run(("run: melange propose", "run: echo"), ("python3 -m venv", "exit 0;"))
    assert ("/agent]" in log, "/preview" in log, "/apply" in log) == (True, False, False)

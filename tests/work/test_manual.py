"""The shell examples and the workflow in the manual's page on work."""

import re
import shlex
import subprocess
from datetime import UTC, datetime
from pathlib import Path

import pytest
import yaml

from tests.org import MELANGE
from tests.programs import program
from tests.work.support import BOT, publish

PAGE = (Path(__file__).parents[2] / "docs/work.md").read_text()


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)


def shell(org, script, **environ):
    script = f'melange() {{ {shlex.join(MELANGE)} "$@"; }}\n{script}'
    ran = subprocess.run(
        ["/bin/bash", "--norc", "-eo", "pipefail", "-c", script],
        cwd=org.root / "atlas",
        env=org.environ("atlas", **environ),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    assert ran.returncode == 0, ran.stderr
    return ran.stdout


def test_the_shell_examples_lead_to_the_table_shown(local):
    # A deadline in the past would be refused.
    year = str(datetime.now(UTC).year + 1)
    command, table = blocks("console")[0].replace("2030", year).split("\n", 1)
    out = shell(local, "\n".join([*blocks("sh"), command[2:]]).replace("2030", year))
    assert out.endswith(table)
    atlas = local.open("atlas")
    assert [reply.text for reply in atlas.thread(2).conversation] == ["Any news?"]


@pytest.mark.real
def test_the_workflow_passes_actionlint():
    (workflow,) = blocks("yaml")
    command = [program("actionlint"), "-"]
    linted = subprocess.run(command, input=workflow, capture_output=True, text=True, check=False)
    assert (linted.returncode, linted.stdout) == (0, "")


def test_the_workflow_files_adds_a_note_and_withdraws(graphql, hub, discord):
    publish(graphql)
    hub.actors[BOT.removesuffix("[bot]")] = hub.actor(BOT)
    *_, fails, passes = yaml.safe_load(blocks("yaml")[0])["jobs"]["nightly"]["steps"]
    runs = [(fails, 1), (fails, 2), (fails, 2), (passes, 3), (passes, 4), (fails, 5)]
    for place, (step, id) in enumerate(runs):
        shell(
            graphql,
            step["run"],
            RUN=f"run {id}",
            GITHUB_RUN_ID=str(id),
            GITHUB_ACTIONS="true",
            GH_TOKEN=f"token-{BOT}",
            MELANGE_HOME=str(graphql.root / f"runner-{place}"),
            MELANGE_DISCORD_WEBHOOK=discord.url,
        )
    beacon = graphql.open("beacon")
    first, second = map(beacon.thread, beacon.everything())
    assert (first.status, [reply.text for reply in first.conversation]) == (
        "withdrawn",
        ["It failed again: run 2", "**Withdrawn.** It passes again: run 3"],
    )
    assert second.evidence == "run 5\n\nLast sent as acme/atlas#1, which was withdrawn."
    assert (second.sender, second.status, second.warnings) == ("atlas", "open", ())
    assert len(discord.messages) == 4

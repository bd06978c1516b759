"""The shell examples and the workflow in the manual's page on work."""

import re
import subprocess
from datetime import UTC, datetime
from pathlib import Path

import pytest
import yaml

from tests.programs import program
from tests.work.support import BOT, publish

PAGE = (Path(__file__).parents[2] / "docs/work.md").read_text()


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)


def shell(org, script, **environ):
    """A shell reads the script, and each command then runs in this process, which is quicker."""
    # A command prints those before it in its pipeline, and then its own words.
    record = r"""melange() { if [ -p /dev/stdin ]; then /bin/cat; printf '|\0'; fi
        printf '%s\0' "$@" END; }"""
    words = subprocess.check_output(
        ["/bin/bash", "--norc", "-eo", "pipefail", "-c", f"{record}\n{script}"],
        env=org.environ("atlas", **environ),
        stdin=subprocess.DEVNULL,
        encoding="utf-8",
    )
    out = ""
    for command in words.split("END\0")[:-1]:
        arguments = command.removeprefix("|\0").split("\0")[:-1]
        ran = org.cli("atlas", *arguments, input=out if command[0] == "|" else "", **environ)
        assert ran.code == 0, ran.err
        out = ran.out
    return out


def test_the_shell_examples_lead_to_the_table_shown(local):
    # A deadline in the past would be refused.
    year = str(datetime.now(UTC).year + 1)
    command, table = blocks("console")[0].replace("2030", year).split("\n", 1)
    out = shell(local, "\n".join([*blocks("sh"), command[2:]]).replace("2030", year))
    assert out == table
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

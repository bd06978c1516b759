"""Runs a workflow of atlas in act's host mode, against the stand-in, with no network."""

import json
import os
import subprocess
import sys
import sysconfig
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

from tests.automation.actions import BOT
from tests.programs import program

ROOT = Path(__file__).parents[2]


class Act:
    def __init__(self, actions, folder):
        self._actions, self._folder, self._program = actions, folder, program("act")
        self._checkout = actions.org.root / "atlas"
        (wheel,) = WheelBuilder(str(ROOT)).build(
            directory=str(self._checkout), versions=["standard"]
        )
        #: What to give `init --install-from`.
        self.source = f"./{Path(wheel).name}"
        # The wheel's dependencies are lent to the runner, since pip may not fetch them.
        self._lent = folder / "dependencies"
        self._lent.mkdir()
        for each in Path(sysconfig.get_path("purelib")).iterdir():
            if not each.name.startswith(("melange", "pip")):
                (self._lent / each.name).symlink_to(each)

    def run(self, workflow, name, payload, *flags, **secrets):
        """Gives the log. act does the checkout itself."""
        url, event = self._actions.hub.url, self._folder / "act-event.json"
        event.write_text(json.dumps(payload))
        # Whatever tried to leave this machine would get no further than the stand-in.
        proxies = {"HTTP_PROXY": url, "HTTPS_PROXY": url, "NO_PROXY": "127.0.0.1"}
        runner = {"GITHUB_GRAPHQL_URL": f"{url}/graphql", "GITHUB_API_URL": url}
        runner |= {"GITHUB_SERVER_URL": url, "MELANGE_PACE": "false"}
        runner |= {"PIP_NO_INDEX": "1", "PIP_CONFIG_FILE": os.devnull, "PYTHONPATH": self._lent}
        webhook = self._actions.discord.url
        secrets = {"GITHUB_TOKEN": f"token-{BOT}", "MELANGE_DISCORD_WEBHOOK": webhook} | secrets
        ran = subprocess.run(
            [
                *(self._program, name, "-W", workflow, "-e", event, *flags),
                *("-P", "ubuntu-latest=-self-hosted", "-P", "self-hosted=-self-hosted"),
                *("--container-daemon-socket", "-"),
                *("--action-offline-mode", "--no-cache-server"),
                *("--artifact-server-addr", "127.0.0.1", "--cache-server-addr", "127.0.0.1"),
                *(f"--env={key}={value}" for key, value in (runner | proxies).items()),
                *(f"--secret={key}={value}" for key, value in secrets.items()),
            ],
            cwd=self._checkout,
            env={
                "HOME": str(self._folder / "act"),
                "PATH": os.pathsep.join((str(Path(sys.executable).parent), os.defpath)),
                "DOCKER_HOST": f"unix://{self._folder}/no-docker",
                "ACT_DISABLE_VERSION_CHECK": "1",
                **proxies,
            },
            capture_output=True,
            text=True,
            timeout=600,
            check=False,
        )
        assert ran.returncode == 0, ran.stdout + ran.stderr
        return ran.stdout

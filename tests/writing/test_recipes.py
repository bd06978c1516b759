"""The manual's shell recipes, at a terminal. Its Python ones run with those of every page."""

import re
import shlex
from datetime import timedelta
from pathlib import Path

from melange import approve_all
from tests.org import MELANGE
from tests.terminal import Terminal

PAGE = Path(__file__).parents[2] / "docs/bulk-triage.md"


def test_the_shell_recipes_do_what_they_say(local):
    with local.sandbox.open("atlas", ago=timedelta(days=100)) as earlier:
        old = [earlier.send("beacon", title, impact="nice-to-have") for title in ("One", "Two")]
        earlier.apply(sum(old), approve=approve_all)
    local.send(impact="game-changing")
    other, beacon = local.send(), local.open("beacon")
    recipes = re.findall(r"^```sh\n(.*?)^```", PAGE.read_text(), re.MULTILINE | re.DOTALL)
    script = "\n".join([f'melange() {{ {shlex.join(MELANGE)} "$@"; }}', *recipes])
    folder, environ = local.root / "beacon", local.environ("beacon")

    with Terminal(["/bin/sh", "-ec", script], folder, environ) as terminal:
        terminal.expect("Post this decline? [Y/n/edit]")
        assert len(beacon.inbox(all=True)) == 4
        terminal.child.sendline("y")
        assert terminal.finish() == 0

    assert "2/2" in terminal.text
    assert [(thread.status, thread.comments) for thread in map(beacon.thread, (1, 2, 3, 4))] == [
        *[("declined", 1)] * 2,
        ("accepted", 1),
        ("open", 0),
    ]
    (waiting,) = beacon.pending()
    assert [change.ref for change in waiting.plan.changes] == [other.ref]

"""Makes docs/screenshot.svg from the demo: `python -m tests.tui.screenshot`."""

import asyncio
import re
import subprocess
import tempfile
from pathlib import Path

from melange.testing import Sandbox
from tests.org import MELANGE
from tests.tui.driver import driving

TARGET = Path(__file__).parents[2] / "docs" / "screenshot.svg"
FONTS = "ui-monospace, Menlo, Consolas, DejaVu Sans Mono"


async def screenshot(demo):
    with Sandbox(demo).open("atlas", settings={"notify": False}) as client:
        client.threads(sync=True)
        async with driving(client, size=(120, 34), footer=True) as ui:
            await ui.rest()
            await ui.press("2")
            await ui.see("Paging it now.")
            await ui.rest()
            return self_contained(ui.app.export_screenshot(title="melange ui", simplify=True))


def self_contained(svg):
    """Without web fonts or a link to its maker, and with ids that stay the same."""
    svg = re.sub(r"@font-face\s*\{.*?\}|<!--.*?-->", "", svg, flags=re.DOTALL)
    svg = re.sub(r"terminal-\d+", "ui", svg).replace("Fira Code", FONTS)
    return "".join(f"{line.strip()}\n" for line in svg.splitlines() if line.strip())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([*MELANGE, "demo", "--keep", folder], capture_output=True, check=True)
        TARGET.write_text(asyncio.run(screenshot(folder)), encoding="utf-8")

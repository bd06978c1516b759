"""What was written against the release runs on the present code: examples and plugins."""

import ast
import os
import re
import subprocess
import sys
from pkgutil import resolve_name

import pytest

from tests import test_docs as manual
from tests.release.release import SOURCE, needs_release
from tests.test_docs import at_beacon  # noqa: F401

pytestmark = needs_release

PAGES = [*SOURCE.glob("README.md"), *sorted(SOURCE.glob("docs/*.md"))]
EXAMPLE = re.compile(r"^```py(?:thon)?\n(.*?)^```", re.MULTILINE | re.DOTALL)
#: The manual names these in its prose.
NAMED = [
    "melange.drafting.Recollection",
    "melange.testing.contract.TransportContract",
    "melange.transport.sighting",
    "melange_drafters.memory.open_memory",
]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if EXAMPLE.search(page.read_text())], ids=lambda p: p.name
)
def test_the_manuals_examples_run(page, at_beacon, tmp_path):  # noqa: F811
    manual.test_the_python_examples_run(page, at_beacon, tmp_path)


def test_the_manuals_commands_and_flags_exist():
    assert sum(len(manual.commands_in(page)) for page in PAGES) > 50
    for page in PAGES:
        manual.test_the_commands_and_flags_exist(page)


def test_whatever_the_manual_and_the_plugins_import_is_where_it_was():
    sources = [code for page in PAGES for code in EXAMPLE.findall(page.read_text())]
    sources += [path.read_text() for path in SOURCE.glob("plugins/**/*.py")]
    imported = {
        f"{node.module}:{each.name}"
        for source in sources
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("melange")
        for each in node.names
    }
    assert len(imported) > 90
    for name in [*imported, *NAMED]:
        resolve_name(name)


def test_the_example_notifier_passes_its_own_tests(tmp_path):
    example, installed = SOURCE / "plugins/example-notifier", tmp_path / "melange_slack-0.dist-info"
    installed.mkdir()
    (installed / "METADATA").write_text("Name: melange-slack\nVersion: 0\n")
    (installed / "entry_points.txt").write_text("[melange]\nslack = melange_slack\n")
    ran = subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", f"--basetemp={tmp_path / 't'}"],
        cwd=example,
        env={"PYTHONPATH": os.pathsep.join([str(tmp_path), str(example / "src")])},
        capture_output=True,
        text=True,
        check=False,
    )
    assert (ran.returncode, "4 passed" in ran.stdout) == (0, True), ran.stdout

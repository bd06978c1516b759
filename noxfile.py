"""The project's checks. `nox` runs them all; `nox -l` lists them."""

import os
import shutil
import tempfile
from pathlib import Path

import nox

nox.options.default_venv_backend = "uv|virtualenv"

PROJECT = nox.project.load_toml("pyproject.toml")
ROOT = Path(__file__).parent.resolve()
EVERYTHING = ".[apprise,mcp,otel,report,ui]"
EXAMPLE = ROOT / "plugins/example-notifier"
PYTHONS = ["3.11", "3.12", "3.13", "3.14", "3.15"]
#: One more than there are cores, since some tests wait for a server or a terminal.
ON_ALL_CORES = [f"-n{(os.cpu_count() or 1) + 1}", "--dist", "loadgroup"]
#: Left to find them itself, pytest would rewrite every module of their distributions, and so ours.
PLUGINS = [
    "--disable-plugin-autoload",
    "-phypothesispytest",
    "-pxdist",
    "-pmelange.testing.fixtures",
]
MAIN_JOB = ["tests/cli/test_round.py", "tests/storage/test_homes.py"]
#: What leans most on SQLite, or on a dependency that the main job does not load.
BEYOND_THE_MAIN_JOB = [
    "tests/agents/test_server.py",
    "tests/client",
    "tests/drafters/test_memory.py",
    "tests/following",
    "tests/insight",
    "tests/reading/test_wires.py",
    "tests/storage",
    "tests/tui/test_reading.py",
]


def install(session: nox.Session, group: str, *project: str) -> None:
    session.install(*project, *nox.project.dependency_groups(PROJECT, group))


def run_tests(session: nox.Session, *selection: str) -> None:
    install(session, "tests", EVERYTHING)
    # Many processes import the same modules, and only the first need compile them.
    session.env["PYTHONDONTWRITEBYTECODE"] = None
    session.run("pytest", *PLUGINS, *selection, *(session.posargs or ON_ALL_CORES))


@nox.session
def tests(session: nox.Session) -> None:
    """Run the tests that need no other program. Arguments after `--` go to pytest."""
    run_tests(session, "-m", "not real")


@nox.session(default=False)
def all_tests(session: nox.Session) -> None:
    """Run those tests, and also the ones that need the programs of `.ci/install-tools`."""
    run_tests(session)


@nox.session(default=False)
def sweep(session: nox.Session) -> None:
    """Run the fault sweep, the seeded stories and the property tests with many more cases."""
    session.env["MELANGE_TEST_FULL_SWEEP"] = "1"
    run_tests(session, "-m", "sweep")


@nox.session(python=PYTHONS, default=False)
def main_job(session: nox.Session) -> None:
    """Send, triage and resolve through the CLI, on each Python that users may have."""
    install(session, "tests", ".")
    session.run("melange", "demo", silent=True)
    session.run("pytest", "-q", *MAIN_JOB)


@nox.session(python=PYTHONS[0], venv_backend="uv", default=False)
def oldest(session: nox.Session) -> None:
    """Run the main job on SQLite 3.34, and on the lowest version of each dependency."""
    # The newest pytest would bring a newer pluggy with it.
    session.install("--resolution", "lowest-direct", "-e", EVERYTHING, "pytest>=9")
    install(session, "tests")
    # Unlike LD_PRELOAD, this reaches the processes that tests start with a bare environment.
    (packages,) = Path(session.virtualenv.location).glob("lib/python*/site-packages")
    library = str(ROOT / ".tools/sqlite/preload.so")
    preload = f"import ctypes; ctypes.CDLL({library!r}, ctypes.RTLD_GLOBAL)"
    (packages / "old_sqlite.pth").write_text(preload)
    loaded = session.run(
        "python", "-c", "import sqlite3; print(sqlite3.sqlite_version)", silent=True
    )
    if not str(loaded).startswith("3.34."):
        session.error(f"SQLite 3.34 is not loaded. Run .ci/install-tools old_sqlite.\n{loaded}")
    session.run("melange", "demo", silent=True)
    session.run("pytest", "-q", *(session.posargs or MAIN_JOB + BEYOND_THE_MAIN_JOB))


@nox.session
def lint(session: nox.Session) -> None:
    """Check the style of all code, and the layers of the source."""
    install(session, "lint", "-e", ".")
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
    session.run("lint-imports")


@nox.session
def types(session: nox.Session) -> None:
    """Check the source's types, strictly."""
    install(session, "types", "-e", EVERYTHING)
    session.run("mypy")
    with session.chdir(EXAMPLE):
        session.run("mypy")


@nox.session
def docs(session: nox.Session) -> None:
    """Build the manual as a site in build/site. A broken link or a missing description fails."""
    install(session, "docs", "-e", EVERYTHING)
    for earlier in ("build/site", "docs/generated"):
        shutil.rmtree(earlier, ignore_errors=True)
    session.run("sphinx-build", "--quiet", "--fail-on-warning", "docs", "build/site")


@nox.session
def build(session: nox.Session) -> None:
    """Build the wheel, and use it and a git URL from outside the checkout."""
    shutil.rmtree("dist", ignore_errors=True)
    session.install("build", "pytest")
    session.run("python", "-m", "build", silent=True)
    (wheel,) = (ROOT / "dist").glob("*.whl")
    with tempfile.TemporaryDirectory() as outside, session.chdir(outside):
        session.install(str(wheel))
        session.run("melange", "demo", silent=True)
        session.install("--force-reinstall", "--no-deps", f"git+{ROOT.as_uri()}")
        session.run("melange", "demo", silent=True)
        session.install("--force-reinstall", "--no-deps", str(wheel), str(EXAMPLE))
        session.run("pytest", "-q", str(EXAMPLE))


@nox.session(default=False)
def bench(session: nox.Session) -> None:
    """Measure Melange beside the plain `gh` recipe. It needs `gh`."""
    install(session, "tests", ".")
    session.run("python", "-m", "bench", *session.posargs)


@nox.session(default=False)
def screenshots(session: nox.Session) -> None:
    """Make the README's screenshot from the demo."""
    install(session, "tests", EVERYTHING)
    session.run("python", "-m", "tests.tui.screenshot")

"""The project's checks. `nox` runs them all; `nox -l` lists them."""

import shutil
import tempfile
from pathlib import Path

import nox

nox.options.default_venv_backend = "uv|virtualenv"

PROJECT = nox.project.load_toml("pyproject.toml")
ROOT = Path(__file__).parent.resolve()
EVERYTHING = ".[mcp,otel,ui]"
EXAMPLE = ROOT / "plugins/example-notifier"
PYTHONS = ["3.11", "3.12", "3.13", "3.14"]
MAIN_JOB = ["tests/cli/test_round.py", "tests/storage/test_samples.py"]


def install(session: nox.Session, group: str, *project: str) -> None:
    session.install(*project, *nox.project.dependency_groups(PROJECT, group))


@nox.session
def tests(session: nox.Session) -> None:
    """Run the tests on the project as installed. Arguments after `--` go to pytest."""
    install(session, "tests", EVERYTHING)
    session.run("pytest", *(session.posargs or ("-n", "auto", "--dist", "loadgroup")))


@nox.session(python=PYTHONS, default=False)
def main_job(session: nox.Session) -> None:
    """Send, triage and resolve through the CLI, on each Python that users may have."""
    install(session, "tests", ".")
    session.run("melange", "demo", silent=True)
    session.run("pytest", "-q", *MAIN_JOB)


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

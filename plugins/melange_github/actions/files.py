"""The issue form and the two workflows, filled in from the templates beside this file."""

from __future__ import annotations

import json
from importlib.resources import files
from pathlib import Path

from melange import SetupFile
from melange.files import read_file

from ..wire import is_hosted

WORKFLOWS = {
    ".github/workflows/melange-notify.yml": "notify.yml",
    ".github/workflows/melange-resolve.yml": "resolve.yml",
}


def issue_form(construct: str) -> SetupFile:
    content = _template("form.yml").replace("CONSTRUCT", construct)
    return SetupFile(".github/ISSUE_TEMPLATE/melange.yml", content)


def workflows(install_from: str, forge: str = "github.com") -> list[SetupFile]:
    def filled(template: str) -> str:
        text = template if is_hosted(forge) else template.replace("ubuntu-latest", "self-hosted")
        # A JSON string is a YAML string, whatever it holds.
        return text.replace('"INSTALL_FROM"', json.dumps(install_from, ensure_ascii=False))

    return [SetupFile(path, filled(_template(name))) for path, name in WORKFLOWS.items()]


def checkout_root(project: Path) -> Path:
    """GitHub looks for these files nowhere else, even where a construct has a subfolder."""
    return next((each for each in (project, *project.parents) if (each / ".git").exists()), project)


def checked_out(project: Path) -> dict[str, str]:
    """The text of each workflow that the checkout has."""
    return {
        path: read_file(file).decode("utf-8-sig", errors="replace")
        for path in WORKFLOWS
        if (file := checkout_root(project) / path).is_file()
    }


def _template(name: str) -> str:
    return files(__name__.rpartition(".")[0]).joinpath(name).read_text(encoding="utf-8")

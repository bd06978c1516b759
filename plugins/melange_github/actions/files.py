"""The issue form and the two workflows, filled in from the templates beside this file."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from importlib.resources import files
from pathlib import Path

from melange import SetupFile
from melange.files import read_file

from .faults import faults

WORKFLOWS = {
    ".github/workflows/melange-notify.yml": "notify.yml",
    ".github/workflows/melange-resolve.yml": "resolve.yml",
}


def issue_form(construct: str) -> SetupFile:
    content = _template("form.yml").replace("CONSTRUCT", construct)
    return SetupFile(".github/ISSUE_TEMPLATE/melange.yml", content)


def workflows(install_from: str) -> list[SetupFile]:
    # A JSON string is a YAML string, whatever it holds.
    source = json.dumps(install_from, ensure_ascii=False)
    return [
        SetupFile(path, _template(name).replace('"INSTALL_FROM"', source))
        for path, name in WORKFLOWS.items()
    ]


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


def source_of_outdated(project: Path) -> str | None:
    """Where the checkout's workflows get Melange, if `init` has better ones to offer."""
    texts = checked_out(project)
    if any(any(faults(WORKFLOWS[path], text)) for path, text in texts.items()):
        for line in re.findall(r'(?m)^ +INSTALL_FROM: +(".+")\s*$', "\n".join(texts.values())):
            with suppress(ValueError):
                return str(json.loads(line))
    return None


def _template(name: str) -> str:
    return files(__name__.rpartition(".")[0]).joinpath(name).read_text(encoding="utf-8")

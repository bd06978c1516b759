"""The issue form and the two workflows, filled in from the templates beside this file."""

from __future__ import annotations

import json
from importlib.resources import files

from melange import SetupFile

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


def _template(name: str) -> str:
    return files(__name__.rpartition(".")[0]).joinpath(name).read_text(encoding="utf-8")

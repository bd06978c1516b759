"""The files that an agent may name. It may have no shell, and the server must not give it one."""

import re
from os.path import realpath
from pathlib import Path

from melange import Refused


def evidence_file(project: Path, file: str) -> Path:
    """The preview gives the text back."""
    if not all(_inside(project, name) for name in (file, re.sub(r":[0-9-]+\Z", "", file))):
        raise Refused(f"{file} is outside the project.", "Put the lines in `evidence` instead.")
    return project / file


def export_file(project: Path, file: str) -> Path:
    """Hidden files and folders hold the settings of git, of workflows and of the agents."""
    path = _inside(project, file)
    if not path or path.suffix != ".json" or any(part.startswith(".") for part in path.parts):
        hint = "Name a .json file in the project, and in no hidden folder, such as proposal.json."
        raise Refused(f"A proposal cannot be exported to {file}.", hint)
    return project / path


def _inside(project: Path, name: str) -> Path | None:
    """Its path from the project's folder, once links are followed, if it is in there."""
    if "\0" in name:
        return None
    top, path = project.resolve(), Path(realpath(project / name))
    return path.relative_to(top) if top in path.parents else None

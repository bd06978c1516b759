"""The whole programs in the manual. Each listing's first line names its file."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"
PAGES = {
    "service.py": "service.md",
    "report.py": "library.md",
    "triage.py": "bulk-triage.md",
    "melange_house_rules.py": "plugins.md",
}


def listing(name):
    page = (DOCS / PAGES[name]).read_text()
    (code,) = re.findall(rf"^```python\n(# {name}\n.*?)^```", page, re.MULTILINE | re.DOTALL)
    return code


def saved(name, folder):
    (folder / name).write_text(listing(name))
    return folder / name

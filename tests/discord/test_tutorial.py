"""The tutorial's notifier passes the tutorial's test, and the page leaves no hook out."""

import re
from pathlib import Path
from typing import get_args

from melange.hooks import Hooks
from melange.protocol import EventKind

PAGE = (Path(__file__).parents[2] / "docs/plugins.md").read_text()


def last_listing(file_name):
    return re.findall(rf"^```py\w*\n(# {file_name}\n.*?)^```", PAGE, re.MULTILINE | re.DOTALL)[-1]


def test_the_tutorial(install, melange_sandbox, tmp_path):
    install(last_listing("melange_logbook.py"), "logbook")
    names = {}
    exec(last_listing("test_logbook.py"), names)
    names["test_a_send_is_logged"](melange_sandbox, tmp_path)


def test_the_page_names_every_hook_and_kind_of_event():
    hooks = [name for name in vars(Hooks) if name.startswith("melange_")]
    names = (*hooks, *get_args(EventKind))
    assert [name for name in names if not re.search(rf"`{name}\b", PAGE)] == []

"""What is wrong with a workflow's text, which its owner may have edited."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

import yaml

from melange import InvalidInput
from melange.protocol import runs_melange_event
from melange.setup import check_source

#: For each template, its triggers and what is lost without them.
_TRIGGERS = {
    "notify.yml": {
        "issues: opened": "new threads are not announced",
        "issues: labeled": "answers and blocks are not announced",
        "issues: reopened": "reopening in the browser is not recorded",
        "issues: assigned": "a new assignee is not announced",
        "issue_comment: created": "comments are not announced or acted on",
    },
    "resolve.yml": {
        "issues: closed": "closing in the browser is recorded late",
        "push": "a merge here resolves its threads late",
        "schedule": "fixes and tracked work in other repositories resolve no thread",
    },
}


def is_from_a_release_that_repeats(text: str) -> bool:
    """Whether a notify workflow installs a version that posts what a marker has claimed."""
    pinned = re.search(r"@(b4a35ee|f658598)", text)
    return bool(pinned or ("DISCORD_WEBHOOK" in text and "melange:v'" not in text))


def faults(template: str, text: str) -> Iterator[str]:
    """Each continues a sentence that starts with the file's name."""
    if not runs_melange_event(text):
        yield "does not run `melange event`"
        return
    try:
        # This loader keeps `on` as a word, where others read it as true.
        workflow = yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        yield "is not valid YAML, so GitHub does not run it"
        return
    on = _mapping(_mapping(workflow).get("on"))
    for source in _sources(workflow):
        try:
            check_source(source)
        except InvalidInput as error:
            yield f"installs Melange unsafely. {error.message.rstrip('.')}"
    for trigger, loss in _TRIGGERS[template].items():
        if not _fires(on, trigger):
            yield f"lacks the trigger `{trigger}`, so {loss}"


def _sources(workflow: object) -> Iterator[str]:
    for job in _mapping(_mapping(workflow).get("jobs")).values():
        for step in _mapping(job).get("steps") or ():
            source = _mapping(_mapping(step).get("env")).get("INSTALL_FROM")
            # What an expression of the owner's gives cannot be told here.
            if isinstance(source, str) and "${{" not in source:
                yield source


def _fires(on: dict[str, Any], trigger: str) -> bool:
    event, _, action = trigger.partition(": ")
    types = _mapping(_mapping(on.get(event)).get("types"))
    return event in on and (not types or action in types)


def _mapping(value: object) -> dict[str, Any]:
    """GitHub takes one name, or a list of names, in place of a mapping."""
    if isinstance(value, dict):
        return dict(value)
    names = value if isinstance(value, list) else [value]
    return dict.fromkeys(name for name in names if name and isinstance(name, str))

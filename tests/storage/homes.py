"""Loads the whole home folders in `samples/b4a35ee`, whose README says what each holds."""

import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

SAMPLES = Path(__file__).with_name("samples") / "b4a35ee"
#: When both samples were last written.
WRITTEN = datetime(2026, 3, 12, 12, tzinfo=UTC)


def restore(sample, root):
    """Copy a sample into a sandbox. Each SQL dump becomes the database that it was."""
    shutil.copytree(SAMPLES / sample, root, dirs_exist_ok=True)
    for dump in list(root.rglob("*.sql")):
        with closing(sqlite3.connect(dump.with_suffix(".sqlite3"))) as db:
            db.executescript(dump.read_text("utf-8"))
        dump.unlink()


def name_forge(org, name, monkeypatch):
    """A test's forge is named for its path or its port, which a sample cannot know."""
    with org.open("atlas") as client:
        transport = type(client.transport)
    fixed = property(lambda _: name, lambda each, given: vars(each).update(forge=given))
    monkeypatch.setattr(transport, "forge", fixed, raising=False)


def github_story(hub, time):
    """What the `github` sample's forge went through. It yields wherever beacon looked at it."""

    def send(title, id):
        body = f"### To\n\nbeacon\n\n### What are you experiencing?\n\n{title}."
        labels = ("melange", "from:atlas", "to:beacon", "impact:important", "status:open")
        issue = repo.add_issue(f"[Melange] Request: {title}", body, labels, "mira")
        issue.id, hub.nodes[id] = id, hub.nodes.pop(issue.id)
        time.advance(minutes=20)
        return issue

    def relabel(issue, old, new, by):
        issue.remove_labels(old)
        issue.add_labels(new, by=by)
        issue.edit()
        time.advance(minutes=20)

    def say(issue, login, text):
        issue.comment(login, text)
        time.advance(minutes=20)

    time.move_to(WRITTEN.replace(hour=6), stopped=True)
    repo = hub.repos["acme/atlas"]
    export, totals = send("Export stops early", "I_kwDOAa"), send("Totals drift", "I_kwDOAA")
    search = send("Slow search", "I_kwDOAb")
    send("A dark theme", "I_kwDOAc")
    yield "before the rename"
    hub.rename("acme/atlas", "acme/atlas-core")
    say(export, "tomas", "Which table?")
    relabel(export, "status:open", "status:accepted", "tomas")
    relabel(search, "impact:important", "impact:game-changing", "mira")
    yield "after the rename"
    say(export, "mira", "Orders.")
    relabel(totals, "status:open", "status:accepted", "tomas")
    time.move_to(WRITTEN, stopped=True)

"""Beacon's Champion, and the things that it is shown."""

from datetime import timedelta
from pathlib import Path

import yaml

from melange import approve_all
from melange_champion import Champion
from melange_champion.standing import Standing
from melange_champion.verdicts import GRANTABLE

BEACON = "acme/beacon"
WHOLE = {"evidence": "Row 1001 is gone.", "request": "Page it.", "reasoning": "We lose rows."}
PROPOSAL = """## Problem
Searching invoices scans the whole table.
## Evidence
A search of the Harrow account takes nine seconds.
## Request
An index on the customer column.
## Why this impact?
Everyone waits.
"""


class Deputy:
    """With a `home`, it is on another machine: it shares only the forge."""

    def __init__(self, org, home=None, plugins=(), environ=None, **settings):
        self.org, self.environ = org, dict(environ or {})
        if home:
            self.environ["MELANGE_HOME"] = str(org.root / home)
        user_file = Path(org.environ("beacon", **self.environ)["MELANGE_HOME"], "config.yaml")
        user_file.parent.mkdir(parents=True, exist_ok=True)
        user_file.write_text(yaml.safe_dump({"melange": {"plugins": {"champion": settings}}}))
        self.client = org.open("beacon", plugins, **self.environ)
        self.champion, self.standing = Champion(self.client), Standing(self.client)

    def verdicts(self):
        """Plan, and give each item's verdict."""
        self.last = self.champion.plan()
        return {item.ref.short: item.verdict for item in self.last.items}

    def reasons(self):
        return "; ".join(reason for item in self.champion.plan().items for reason in item.reasons)

    def approve(self):
        (entry,) = self.client.pending()
        return self.client.apply(entry.plan, approve=approve_all)

    def settle(self):
        """Plan and approve, and give each item's verdict."""
        verdicts = self.verdicts()
        if self.client.pending():
            assert self.approve().ok
        return verdicts

    def grant(self, *verdicts, repos=("beacon", "atlas"), limit=50, days=7):
        approval = self.standing.draw_up(repos, verdicts or GRANTABLE, limit, timedelta(days))
        self.standing.grant(approval)
        return approval

    def cli(self, *arguments):
        return self.org.cli("beacon", "champion", *arguments, **self.environ)


def good_pull(org, title="Page the export", body="", **options):
    return org.hub.repos[BEACON].add_pull(title, body, **options).status().review("mira")

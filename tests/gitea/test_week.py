"""A week of three teams on a hub, through the command line, with the poller for workflows.

nadia only reads the hub, and only in a browser. boss is on no list. dana leaves on Wednesday.
"""

from datetime import UTC, datetime, timedelta

from melange.protocol import Ref
from melange.testing import Clock
from tests.gitea.browser import FORM, Browser
from tests.gitea.process import wait_until
from tests.setup.company import CONFIG, Company, configure

HUB = "acme/hub"
TEAMS = {"comet": "ivo", "dune": "dana,nadia", "elm": "eli"}


class Week:
    """The poller and ivo have the webhook. No command may warn."""

    def __init__(self, gitea, discord):
        self.gitea, self.discord, self.company = gitea, discord, Company(gitea)
        triagers = dict.fromkeys(("ivo", "dana", "eli", "kim", "boss"), "triage")
        self.hub = self.company.repository(HUB, lena="write", nadia="read", **triagers)
        self.join_owners("lena")
        self.folders = {"lena": self.hub}
        for name, operators in TEAMS.items():
            login = operators.partition(",")[0]
            self.folders[login] = self.company.repository(f"acme/{name}", **{login: "write"})
            self.run(login, "init", "--yes", "--hub", HUB, "--operators", operators)
            self.company.push(self.folders[login])
        self.run("lena", "init", "--yes", "--hub", HUB)
        self.publish(CONFIG, FORM)

    def join_owners(self, login):
        (owners,) = (t for t in self.gitea.call("GET", "/orgs/acme/teams") if t["name"] == "Owners")
        self.gitea.call("PUT", f"/teams/{owners['id']}/members/{login}")

    def publish(self, *paths):
        self.gitea.publish(HUB, {path: (self.hub / path).read_text() for path in paths})

    def run(self, login, *words):
        webhook = {"MELANGE_DISCORD_WEBHOOK": self.discord.url} if login in ("lena", "ivo") else {}
        ran = self.company.run(login, self.folders[login], *words, "--json", **webhook)
        assert ran.err == "", words
        return ran.json

    def do(self, login, *words):
        (result,) = self.run(login, *words, "--yes")["threads"]
        assert (result["outcome"], result["warnings"]) == ("applied", [])
        return Ref.parse(result["id"])

    def send(self, login, to, title, *flags):
        return self.do(login, "send", to, title, "--impact", "important", *flags)

    def turns(self, login):
        inbox = self.run(login, "inbox")
        assert inbox["complete"]
        found = (t for name in ("threads", "replies", "outcomes") for t in inbox[name])
        return {Ref.parse(thread["id"]): thread["turn"] for thread in found}

    def heard(self):
        """After a round of the poller: each new line in the channel, as its heading and thread."""
        self.run("lena", "event", "--poll", "--once")
        embeds, self.discord.messages = [each.embed for each in self.discord.messages], []
        return sorted(line for embed in embeds for line in lines_of(embed))


def lines_of(embed):
    if "url" in embed:
        rows = [(embed["author"]["name"].partition(" by ")[0], embed["url"])]
    else:
        rows = [row.partition(")")[0].split(" [hub#") for row in embed["description"].splitlines()]
    for heading, link in rows:
        words = (word for word in heading.split() if word.isascii())
        yield int(link.rpartition("/")[2]), " ".join(words)


def test_a_week(gitea, discord):
    week = Week(gitea, discord)
    nadia, boss = Browser(gitea, "nadia"), Browser(gitea, "boss")
    assert week.heard() == []

    # Monday
    export = week.send("ivo", "dune", "Export stops early", "--block")
    totals = week.send("ivo", "dune", "Totals drift")
    rows = week.send("eli", "dune", "Rows are missing")
    names = week.send("eli", "dune", "Names are cut")
    quota = week.send("dana", "elm", "Raise our quota")
    answers = {"to": "comet", "experience": "It has no date.", "request": "Add it."}
    invoice = nadia.open_thread(HUB, "An invoice lacks its date", **answers)
    assert week.heard() == [(number, "New thread") for number in range(1, 7)]
    assert {"from:dune", "to:comet", "impact:important"} <= {*gitea.labels(invoice)}
    assert week.turns("ivo") == {invoice: "triage"}

    # Tuesday
    nadia.comment(export, "`/accept`")
    gitea.assign(export, "dana", by="dana")
    boss.comment(totals, "Any update?")
    week.do("dana", "duplicate", rows, "--of", export)
    week.do("dana", "resolve", names, "-m", "They have room now.")
    week.do("eli", "comment", quota, "-m", "By how much?")
    week.do("ivo", "accept", invoice)
    assert week.heard() == [
        (1, "Accepted"),
        (1, "Assigned to dana"),
        (2, "Reply"),
        (3, "Duplicate"),
        (4, "Resolved"),
        (5, "Reply"),
        (6, "Accepted"),
    ]
    assert "status:accepted" in gitea.labels(export)

    # Wednesday. Gitea keeps times in whole seconds.
    later = datetime.now(UTC) + timedelta(seconds=1)
    wait_until(lambda: datetime.now(UTC) > later)
    configure(week.hub, melange__constructs__dune__operators=["nadia", "kim"])
    week.publish(CONFIG)
    gitea.call("DELETE", "/orgs/acme/members/dana")
    week.folders["kim"] = week.folders.pop("dana")
    assert week.turns("kim") == {totals: "triage", quota: "reply"}
    week.do("kim", "withdraw", quota)

    # Thursday
    nadia.comment(export, "/resolve It streams now.")
    nadia.close(invoice)
    assert week.heard() == [(1, "Resolved"), (3, "Resolved"), (5, "Withdrawn"), (6, "Resolved")]
    assert gitea.issue(export)["state"] == "closed"
    assert week.turns("eli") == dict.fromkeys((export, names, quota), "outcome")

    # Friday
    week.do("ivo", "comment", export, "-m", "It still stops at row 500")
    assert (week.heard(), week.heard()) == ([(1, "Reply")], [])
    assert week.turns("kim") == {totals: "triage", export: "reply"}
    keys = ("sender", "to", "progress", "owner")
    for login in week.folders:
        threads = sorted(week.run(login, "threads", "--sync")["threads"], key=lambda t: t["number"])
        assert [tuple(map(thread.get, keys)) for thread in threads] == [
            ("comet", "dune", "resolved", "dana"),
            ("comet", "dune", "silent", None),
            ("elm", "dune", "resolved", None),
            ("elm", "dune", "resolved", None),
            ("dune", "elm", "withdrawn", None),
            ("dune", "comet", "resolved", "ivo"),
        ]
    first, *others = (week.run(login, "report")["constructs"] for login in week.folders)
    assert others == [first] * 3
    assert {row["name"]: row["received"] for row in first} == {"comet": 1, "dune": 4, "elm": 1}

    # The Wednesday after next, on this machine's clock
    with Clock() as time:
        time.move_to(time.now().replace(hour=10) + timedelta(days=16 - time.now().weekday()))
        assert [number for number, _ in week.heard()] == [totals.number]
        assert week.heard() == []

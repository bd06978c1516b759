"""A change with a deadline goes to five teams on a real Gitea, and each does something else."""

from datetime import timedelta

from melange import Ref
from melange.testing import Sandbox
from tests.gitea.server import gitea  # noqa: F401
from tests.setup.company import CONFIG, Company
from tests.work.support import describe

TEAMS = {
    "atlas": "mira",
    "beacon": "tomas",
    "cairn": "ana",
    "dune": "dana",
    "ember": "eli",
    "ledger-api": "yuki",
}
PING = {login: str(10**17 + n) for n, login in enumerate((*TEAMS.values(), "kim"), 1)}


def test_the_table_the_reminders_and_the_report_are_right(gitea, discord, time):  # noqa: F811
    Sandbox(gitea.root, TEAMS)
    describe(gitea, "ember", operators=["eli", "kim"], discord_ids={"kim": PING["kim"]})
    for name in ("cairn", "dune", "ember"):
        gitea.add_repo(f"acme/{name}")
    for login, team in {"ana": "read", "dana": "write", "eli": "read", "kim": "read"}.items():
        gitea.join(login, team)
    gitea.publish("acme/atlas", {CONFIG: (gitea.root / "atlas" / CONFIG).read_text()})
    company, day = Company(gitea), str(time.now().date() + timedelta(days=30))

    def run(name, *words, login=None, **environ):
        return company.run(login or TEAMS[name], gitea.root / name, *words, **environ)

    words = ("The v1 API goes away", "--impact", "important", "--key", "v1", "--deadline", day)
    sent = run("atlas", "send", "all", *words, "--yes", "--json").json["threads"]
    ids = {thread["to"]: thread["id"] for thread in sent}
    run("beacon", "accept", ids["beacon"], "--yes")
    run("beacon", "resolve", ids["beacon"], "-m", "We are on v2.", "--yes")
    gitea.comment(Ref.parse(ids["cairn"]), "/decline We never used it.", by="ana")
    run("dune", "comment", ids["dune"], "-m", "Seen, thanks.", "--yes")
    run("ember", "accept", ids["ember"], "--yes")
    run("ember", "assign", ids["ember"], "kim", "--yes")

    def table(name):
        threads = run(name, "threads", "--key", "v1", "--json").json["threads"]
        assert {thread["deadline"] for thread in threads} == {day}
        return [(t["to"], t["progress"], t["owner"], t["overdue"]) for t in threads]

    def rows(late):
        return [
            ("ledger-api", "silent", None, late),
            ("dune", "answered", None, late),
            ("ember", "accepted", "kim", late),
            ("beacon", "resolved", "tomas", False),
            ("cairn", "declined", None, False),
        ]

    def reminded():
        run("atlas", "remind", MELANGE_DISCORD_WEBHOOK=discord.url)
        return {min(each.pinged): each.embed["description"] for each in discord.messages}

    def report():
        found = run("atlas", "report", "--since", "90d", "--json").json["constructs"]
        keys = ("received", "resolved", "declined", "open", "overdue")
        return {row["name"]: [row[key] for key in keys] for row in found if row["received"]}

    def figures(late):
        ended = {"beacon": [1, 1, 0, 0, 0], "cairn": [1, 0, 1, 0, 0]}
        return ended | {name: [1, 0, 0, 1, late] for name in ("dune", "ember", "ledger-api")}

    assert table("atlas") == table("cairn") == rows(False)
    assert (reminded(), report()) == ({}, figures(0))
    assert run("ember", "brief", "--json").json["work"] == []

    time.advance(days=32)
    assert table("atlas") == table("cairn") == rows(True)
    assert report() == figures(1)
    told = reminded()
    assert told.keys() == {PING["yuki"], PING["dana"], PING["kim"]}
    assert all(f"Due by {day}" in text for text in told.values())
    assert run("ember", "brief", "--json", login="kim").json["overdue"] == [ids["ember"]]

    again = run(
        "atlas", "send", "all", *words, "--yes", "--json", MELANGE_HOME=str(gitea.root / "x")
    )
    assert [thread["outcome"] for thread in again.json["threads"]] == ["unchanged"] * 5
    assert len(gitea.issues()) == 5

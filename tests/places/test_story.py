"""Six teams, as unlike as real ones, from `init` to the end of a thread between each pair."""

from pathlib import Path
from typing import NamedTuple

from tests.setup.company import Company, configure

#: Who sends to whom. sdk and the hub's teams cannot read each other's threads.
ROUTES = {
    "ios": ["android", "docs", "sdk"],
    "android": ["docs", "elm", "fir"],
    "docs": ["sdk", "elm"],
    "sdk": ["android"],
    "elm": ["ios", "fir"],
    "fir": ["ios", "docs"],
}


class Team(NamedTuple):
    company: Company
    login: str
    folder: Path

    def run(self, *words):
        ran = self.company.run(self.login, self.folder, *words, "--json")
        assert "⚠" not in ran.err
        return ran.json

    def do(self, action, ids):
        return {thread["status"] for thread in self.run(action, *ids, "--yes")["threads"]}


def set_up(company):
    """docs only reads where others file, ios and android share a repository, sdk is under another
    owner, and elm and fir have rights in the hub and none in each other's repository."""
    triage = dict.fromkeys(("ana", "bo", "eli", "fay"), "triage")
    mobile = company.repository(
        "acme/mobile", **triage | {"ana": "write", "bo": "write"}, dora="read", gus="triage"
    )
    docs = company.repository("acme/docs", **triage, dora="write", gus="triage")
    sdk = company.repository("globex/sdk", gus="write", ana="triage", bo="triage", dora="read")
    hub = company.repository("acme/hub", **triage, lena="write", dora="read", gus="read")
    teams = {
        "ios": Team(company, "ana", mobile / "ios"),
        "android": Team(company, "bo", mobile / "android"),
        "docs": Team(company, "dora", docs),
        "sdk": Team(company, "gus", sdk),
        "elm": Team(company, "eli", company.repository("acme/elm", eli="write", lena="read")),
        "fir": Team(company, "fay", company.repository("acme/fir", fay="write", lena="read")),
    }
    for repo in "acme/mobile", "acme/docs":
        company.grant(repo, "lena", "read")

    for name, team in teams.items():
        company.init(team.login, team.folder, *["--hub", "acme/hub"] * (name in ("elm", "fir")))
    for folder in mobile, docs, teams["elm"].folder, teams["fir"].folder:
        company.push(folder)
    company.init("lena", hub, "--hub", "acme/hub")
    company.push(hub)

    def entry(name, repo):
        return {f"melange__constructs__{name}": {"repo": repo, "operators": [teams[name].login]}}

    for name, repo in ("ios", "acme/mobile"), ("android", "acme/mobile"), ("docs", "acme/docs"):
        configure(teams[name].folder, melange__roster="acme/hub", **entry("sdk", "globex/sdk"))
        configure(sdk, **entry(name, repo))
    for folder in mobile, docs, sdk:
        company.push(folder)
    return teams


def statuses(threads):
    return {thread["id"]: (thread["status"], thread["warnings"]) for thread in threads}


def test_every_pair_that_can_read_each_other_takes_a_thread_to_its_end(org):
    company = Company(org)
    teams = set_up(company)

    sent = {}
    for sender, receivers in ROUTES.items():
        for receiver in receivers:
            words = ("send", receiver, f"From {sender}", "--impact", "important", "--yes")
            ran = teams[sender].run(*words)
            assert "⚠" not in ran["plan"]["preview"]
            sent[sender, receiver] = ran["threads"][0]["id"]

    def to(name):
        return [id for (_, receiver), id in sent.items() if receiver == name]

    def by(name):
        return [id for (sender, _), id in sent.items() if sender == name]

    for name, team in teams.items():
        assert statuses(team.run("inbox")["threads"]) == dict.fromkeys(to(name), ("open", []))
        assert team.do("accept", to(name)) == {"accepted"}

    # Nobody changes a configuration, and the receivers go on with the ids that they were given.
    company.rename("acme/mobile", "acme/apps")
    for name, team in teams.items():
        assert team.do("resolve", to(name)) == {"resolved"}
    sent = {route: id.replace("acme/mobile", "acme/apps") for route, id in sent.items()}

    for name, team in teams.items():
        inbox = team.run("inbox")
        assert statuses(inbox["outcomes"]) == dict.fromkeys(by(name), ("resolved", []))
        assert (inbox["threads"], inbox["complete"]) == ([], True)
        assert team.do("verify", by(name)) == {"verified"}

    board = teams["docs"].run("threads", "--mine", "--resolved", "--sync")["threads"]
    assert statuses(board) == dict.fromkeys(to("docs") + by("docs"), ("verified", []))
    advice = company.findings("gus", teams["sdk"].folder)
    assert ("acme/mobile is now acme/apps" in advice["warning"], advice["error"]) == (True, [])

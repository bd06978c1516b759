"""A thread's whole life, from `init` to `verify`, through the command line."""

from tests.automation.actions import MIRA, TOMAS
from tests.discord.server import Discord

SOURCE = "git+https://git.example/acme/melange@v1"


class Story:
    """`push(name, files)` commits to a repository. `pings(by)` gives Discord's news."""

    def __init__(self, org, discord, push, pings):
        self.org, self.discord, self.push, self.pings = org, discord, push, pings

    def run(self, name, *arguments, code=0):
        ran = self.org.cli(name, *arguments, MELANGE_DISCORD_WEBHOOK=self.discord.url)
        assert ran.code == code, ran
        return ran

    def set_up(self):
        for name in ("atlas", "beacon"):
            (self.org.root / name / ".loa.config.yaml").unlink()
        # atlas runs it twice: the second time, it finds beacon.
        for name, discord_id in (("atlas", MIRA), ("beacon", TOMAS), ("atlas", MIRA)):
            answers = ("--repo", f"acme/{name}", "--discord-id", discord_id)
            ran = self.run(name, "init", *answers, "--install-from", SOURCE, "--yes", "--json")
            written = [file["path"] for file in ran.json["files"] if file["written"]]
            self.push(name, {path: (self.org.root / name / path).read_text() for path in written})

    def until_accepted(self):
        blocking = ("--impact", "game-changing", "--block", "--yes")
        self.run("atlas", "send", "beacon", "Export stops early", *blocking)
        assert self.pings("mira") == [TOMAS]
        assert "Sender is blocked" in str(self.discord.messages[0].body)
        self.run("atlas", "wait", "atlas#1", "--timeout", 0, code=5)

        self.run("beacon", "comment", "atlas#1", "-m", "Which format?", "--yes")
        assert self.pings("tomas") == [MIRA]
        assert "│ Which format?" in self.run("atlas", "wait", "atlas#1").out
        self.run("atlas", "comment", "atlas#1", "-m", "CSV.", "--yes")
        assert self.pings("mira") == [TOMAS]

        self.run("beacon", "accept", "atlas#1", "--yes")
        assert self.pings("tomas") == [MIRA]
        self.run("atlas", "wait", "atlas#1", "--until", "resolved", "--timeout", 0, code=5)

    def from_resolved(self):
        thread = self.run("atlas", "wait", "atlas#1", "--until", "resolved", "--json").json[
            "thread"
        ]
        assert (thread["status"], thread["blocked"]) == ("resolved", False)
        assert thread["resolution_pr"] == "acme/beacon#1"
        self.run("atlas", "verify", "atlas#1", "--yes")
        assert self.pings("mira") == []
        assert (
            self.run("beacon", "show", "atlas#1", "--json").json["thread"]["status"] == "verified"
        )


def test_on_github_the_workflows_close_the_loop(actions, hub, beacon):
    def push(name, files):
        hub.repos[f"acme/{name}"].files.update(files)

    pings = actions.run
    story = Story(actions.org, actions.discord, push, pings)
    story.set_up()
    story.until_accepted()
    beacon.add_pull("Page the export", "Fixes acme/atlas#1").merge()
    assert pings("tomas") == [MIRA]
    story.from_resolved()
    assert "status:blocked" not in hub.issue("acme/atlas#1").label_names


def test_on_gitea_reconcile_closes_the_loop(gitea):
    discord = gitea.enter_context(Discord())

    def push(name, files):
        assert set(files) <= {".loa.config.yaml", ".gitea/ISSUE_TEMPLATE/melange.yml"}
        gitea.commit(f"acme/{name}", files)

    def pings(by):
        new = discord.messages[len(heard) :]
        heard.extend(new)
        return [" ".join(message.pinged) for message in new]

    heard = []
    story = Story(gitea, discord, push, pings)
    story.set_up()
    story.until_accepted()
    pull = gitea.open_pull()
    story.run("beacon", "comment", "atlas#1", "-m", f"Fixed in {pull}", "--yes")
    assert pings("tomas") == [MIRA]
    assert "not merged yet" in story.run("atlas", "reconcile", "--yes").out
    gitea.merge(pull)
    story.run("atlas", "reconcile", "--yes")
    assert pings("mira") == [MIRA]
    story.from_resolved()


def test_gitea_closes_an_issue_itself_and_reconcile_names_the_fix(gitea):
    ref, untouched = gitea.seed(block=True), gitea.seed("Totals drift")
    gitea.merge(gitea.open_pull(body="Discloses acme/atlas#2. Fixes acme/atlas#1"))
    assert gitea.cli("ledger-api", "reconcile", "--yes").code == 0
    assert [comment["body"].split("\n")[0] for comment in gitea.comments(ref)] == [
        "Resolved via acme/beacon#1"
    ]
    assert [name for name in gitea.labels(ref) if "status" in name] == ["status:resolved"]
    assert "status:open" in gitea.labels(untouched)

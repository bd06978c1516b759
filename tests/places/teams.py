"""Teams on a hub in the stand-in, where each person has a machine of their own."""

from datetime import UTC, datetime

import yaml

from melange import Channel, Melange, approve_all, hookimpl
from melange.protocol import Draft
from tests.org import run_cli
from tests.setup.company import CONFIG

HUB = "acme/hub"
MONDAY = datetime(2027, 3, 1, 10, tzinfo=UTC)
PEOPLE = {"comet": ["ivo"], "dune": ["dana"], "elm": ["eli"]}


class Channels:
    """A notifier that adds what each of its channels hears to that one's list in `heard`."""

    def __init__(self, heard, *names, construct=None):
        self._heard = heard
        self._channels = [Channel(name=n, address=f"to://{n}", construct=construct) for n in names]

    @hookimpl
    def melange_channels(self):
        return self._channels

    @hookimpl
    def melange_notify(self, event, channel):
        self._heard.setdefault(channel.name, []).append(event)

    @hookimpl
    def melange_remind(self, construct, channel):
        self._heard.setdefault(channel.name, []).append(construct)


class Teams:
    """Everyone may triage in the hub, which lena keeps. Five minutes pass after each deed."""

    def __init__(self, org, time, people=PEOPLE):
        time.move_to(MONDAY, stopped=True)
        self.org, self.forge, self.time = org, org.hub, time
        self.repo = self.forge.add_repo(HUB, {"lena": "WRITE"})
        self.roster, self._clients, self._ids = {}, {}, {}
        #: More variables, and plugins, for each login's machine.
        self.environs, self.plugins = {}, {}
        self.change(**people)
        self.poll()

    def change(self, **entries):
        """One commit to the roster. An entry is its operators, some of its keys, or None."""
        for name, given in entries.items():
            if given is None:
                del self.roster[name]
                continue
            entry = given if isinstance(given, dict) else {"operators": given}
            ping = self._ids.setdefault(name, str(10**17 + len(self._ids)))
            usual = {"repo": f"acme/{name}", "hub": HUB, "discord_id": ping}
            self.roster[name] = self.roster.get(name, usual) | entry
            code = self.forge.repos.get(f"acme/{name}") or self.forge.add_repo(f"acme/{name}", {})
            for login in entry.get("operators", ()):
                self.repo.roles.setdefault(login, "TRIAGE")
                code.roles[login] = "WRITE"
        self.repo.files[CONFIG] = self.roster_text
        self.time.advance(minutes=5)

    @property
    def roster_text(self):
        return yaml.safe_dump({"melange": {"hub": HUB, "constructs": self.roster}})

    def pinged(self, message):
        return sorted(name for name, ping in self._ids.items() if ping in message.pinged)

    def team_of(self, login):
        return next(name for name, entry in self.roster.items() if login in entry["operators"])

    def client(self, login, name=None, *, machine=""):
        """`machine` names another one, which has seen nothing yet."""
        name = name or self.team_of(login)
        own = {"name": name, "operator": login, "repo": f"acme/{name}", "org": "acme", "hub": HUB}
        text = yaml.safe_dump({"construct": own | {"known_constructs": []}})
        return self._open(login, machine, name, text)

    def keeper(self, *, machine=""):
        """In the hub's own checkout, which is never pulled."""
        return self._open("lena", machine, "hub", self.roster_text)

    def _open(self, login, machine, name, text):
        if (key := (login, machine, name)) not in self._clients:
            folder = self.org.root / f"{login}{machine}" / name
            if not folder.exists():
                folder.mkdir(parents=True)
                (folder / CONFIG).write_text(text)
            plugins, environ = self.plugins.get(login, ()), self.environ(login, machine)
            client = Melange.open(folder, plugins=plugins, environ=environ)
            self._clients[key] = self.org.enter_context(client)
        return self._clients[key]

    def restart(self, login):
        for key in [key for key in self._clients if key[0] == login]:
            self._clients.pop(key).close()

    def environ(self, login, machine=""):
        home = {"MELANGE_HOME": str(self.org.root / f"{login}{machine}" / "home")}
        own = self.forge.environ(login) | home | self.environs.get(login, {})
        return self.org.environ("atlas", **own)

    def cli(self, login, *words, **environ):
        folder = self.org.root / login / ("hub" if login == "lena" else self.team_of(login))
        return run_cli(folder, self.environ(login) | environ, words)

    def poll(self):
        (handled,) = self.keeper().poll(once=True)
        assert (handled.error, handled.notes) == (None, ())
        self.time.advance(minutes=5)
        return handled

    def apply(self, client, action, *arguments, **options):
        receipt = client.apply(getattr(client, action)(*arguments, **options), approve=approve_all)
        self.time.advance(minutes=5)
        return receipt

    def do(self, login, action, *arguments, **options):
        (result,) = self.apply(self.client(login), action, *arguments, **options).results
        assert result.outcome == "applied", result.reason
        return result

    def send(self, login, to, title="Export stops early", **fields):
        return self.do(login, "send", to, title, **{"impact": "important", **fields}).thread.id

    def form(self, login, to, title="From the form"):
        """As the web form leaves it, with its sender not named."""
        body = Draft(title=title, to=to, impact="important", experience=title).issue_body(login, "")
        body = body.replace(f"{login}@", "_No response_")
        issue = self.repo.add_issue(f"[Melange] {title}", body, ["melange", "status:open"], login)
        self.time.advance(minutes=5)
        return f"{HUB}#{issue.number}"

    def write(self, login, ref, text):
        """In the browser."""
        self.forge.issue(ref).comment(login, text)
        self.time.advance(minutes=5)

    def turns(self, login, name=None):
        inbox = self.client(login, name).inbox(all=True)
        assert inbox.complete
        lists = {"triage": inbox.threads, "reply": inbox.replies, "outcome": inbox.outcomes}
        return {thread.id: turn for turn, threads in lists.items() for thread in threads}

    def thread(self, ref):
        """As everyone on the roster lists it, and as a machine that has seen nothing does."""
        listed = [login for entry in self.roster.values() for login in entry["operators"]]
        new = self.keeper(machine=f"-{len(self._clients)}")
        found = [read(client)[ref] for client in (*map(self.client, listed), new)]
        assert list(map(story, found)) == [story(found[-1])] * len(found)
        return found[-1]


def read(client):
    client.overview(sync=True)
    return {thread.id: client.stored_detail(thread) for thread in client.everything()}


def story(thread):
    """All of it that does not depend on who is looking."""
    facts = ("status", "to", "sender", "impact", "owner", "progress", "tracked_in", "duplicate_of")
    times = ("accepted_at", "resolved_at", "blocked_at", "first_response_at", "due_at")
    return {name: getattr(thread, name) for name in (*facts, *times, "warnings", "happenings")}


def deeds(thread):
    return [(each.kind, each.actor, each.side, each.construct) for each in thread.happenings]

"""Seeded stories of teams that write, answer and reorganise, in Melange and in the browser."""

from collections import Counter
from itertools import count
from random import Random

from melange.protocol.detail import is_answer
from melange.protocol.history import is_recorded
from tests.places.teams import Channels, Teams, read, story
from tests.sweep import swept

PEOPLE = {"comet": ["ivo"], "dune": ["dana"], "elm": ["eli"], "fir": ["fay"]}
ANNOUNCED = {"sent", "readdressed", "blocked", "commented", "reopened"}
ANNOUNCED |= {"accepted", "declined", "resolved", "withdrawn"}
TYPED = ("Any update?", "Which format?", "/accept", "/decline Not ours", "/resolve")


class Play:
    """lena runs the poller, boss is on no list, and whoever is replaced leaves the organisation."""

    def __init__(self, teams, seed):
        self.teams, self.random, self.numbers = teams, Random(seed), count()
        self.heard, self.leavers = {}, []
        teams.repo.roles["boss"] = "WRITE"
        teams.restart("lena")
        teams.plugins["lena"] = [Channels(self.heard, "poller", "both")]
        for login in self.listed:
            self.equip(login)

    def equip(self, login):
        self.teams.plugins[login] = [Channels(self.heard, "clients", "both")]
        return login

    @property
    def listed(self):
        return [login for entry in self.teams.roster.values() for login in entry["operators"]]

    def run(self, steps):
        weights = {self.send: 2, self.act: 8, self.write: 5, self.press: 2}
        weights |= {self.reorganise: 3, self.teams.poll: 2, self.rest: 1}
        for step in (self.send, *self.random.choices([*weights], [*weights.values()], k=steps)):
            step()
        self.teams.poll()

    def threads(self):
        return read(self.teams.keeper())

    def someone_of(self, name):
        return self.random.choice(self.teams.roster[name]["operators"])

    def rest(self):
        self.teams.time.advance(hours=self.random.choice([1, 30]))

    def send(self):
        sender, to = self.random.sample(sorted(self.teams.roster), 2)
        login, title = self.someone_of(sender), f"Matter {next(self.numbers)}"
        if self.random.random() < 0.3:
            self.teams.form(login, to, title)
        else:
            self.teams.send(login, to, title, block=self.random.random() < 0.3)

    def act(self):
        threads = [*self.threads().values()]
        thread, other = self.random.choice(threads), self.random.choice(threads)
        elsewhere = self.random.choice(sorted(self.teams.roster.keys() - {thread.sender}))
        moves = [(thread.sender, "comment", {}), (thread.to, "comment", {})]
        if thread.active:
            moves += [(thread.to, action, {}) for action in ("accept", "decline", "resolve")]
            moves += [(thread.sender, action, {}) for action in ("block", "unblock", "withdraw")]
            moves += [(thread.to, "amend", {"to": elsewhere})]
        else:
            moves += [(thread.sender, "reopen", {}), (thread.sender, "verify", {})]
        if thread.active and other.active and other.to == thread.to and other is not thread:
            moves += [(thread.to, "duplicate", {"of": other.id})] * 4
        name, action, options = self.random.choice(moves)
        client = self.teams.client(self.someone_of(name))
        self.teams.apply(client, action, thread.id, f"Words {next(self.numbers)}", **options)
        if action == "comment":
            self.check_turn(thread.id)

    def write(self):
        thread = self.random.choice([*self.threads().values()])
        people = [*self.listed, *self.leavers, "boss", *[self.someone_of(thread.to)] * 3]
        self.teams.write(self.random.choice(people), thread.id, self.random.choice(TYPED))
        self.check_turn(thread.id)

    def press(self):
        """The button that closes or reopens it."""
        thread = self.random.choice([*self.threads().values()])
        issue = self.teams.forge.issue(thread.id)
        login = self.someone_of(self.random.choice([thread.sender, thread.to]))
        if issue.closed:
            issue.reopen(by=login)
        else:
            issue.close(self.random.choice(["COMPLETED", "NOT_PLANNED"]), by=login)
        self.teams.time.advance(minutes=5)

    def reorganise(self):
        roster, number = self.teams.roster, next(self.numbers)
        name, other = self.random.sample(sorted(roster), 2)
        operators, new = roster[name]["operators"], self.equip(f"new{number}")
        formerly = [name, *roster[name].get("formerly", ())]
        taking_over = {"formerly": [*formerly, *roster[other].get("formerly", ())]}
        changes = [
            {name: [*operators, new]},
            {name: [*operators[1:], new]},
            {name: None, f"team{number}": {"operators": operators, "formerly": formerly}},
        ]
        if len(roster) > 2:
            merged = taking_over | {"operators": [*operators, *roster[other]["operators"]]}
            changes += [{name: None, other: taking_over}, {name: None, other: merged}]
        before, listed = self.threads(), self.listed
        self.teams.change(**self.random.choice(changes))
        for login in (login for login in listed if login not in self.listed):
            self.leavers.append(login)
            del self.teams.repo.roles[login]
        assert list(map(past, self.threads().values())) == list(map(past, before.values()))
        # It creates a new name's labels.
        self.teams.poll()
        for login in self.listed:
            self.teams.turns(login)

    def check_turn(self, ref):
        thread = self.threads()[ref]
        last = thread.happenings[-1]
        to_itself = thread.sender == thread.to == last.construct
        if last.kind == "commented" and is_answer(last.reply) and not to_itself:
            others = {thread.sender, thread.to} - {last.construct}
            assert all(ref in self.teams.turns(self.someone_of(name)) for name in others)


def past(thread):
    """A reorganisation may change names, and nothing else."""
    now = {name: v for name, v in story(thread).items() if name not in ("to", "sender")}
    return now | {
        "happenings": [
            (each.at, each.kind, each.actor, each.side, {**each.effect, "to": None})
            for each in thread.happenings
        ]
    }


def news(threads):
    return [
        (thread.id, each)
        for thread in threads
        for each in thread.happenings
        if each.kind in ANNOUNCED and (each.kind != "commented" or is_answer(each.reply))
    ]


@swept("seed", range(6), 1)
def test_everyone_reads_and_hears_one_story(graphql, time, seed):
    graphql.hub.validate = False
    teams = Teams(graphql, time, PEOPLE)
    play = Play(teams, seed)
    play.run(25)

    readers = [*map(teams.client, play.listed), teams.keeper(), teams.keeper(machine="new")]
    threads = read(readers[-1])
    stories = {ref: story(thread) for ref, thread in threads.items()}
    figures = readers[-1].report().to_json()["constructs"]
    for reader in readers:
        assert {ref: story(thread) for ref, thread in read(reader).items()} == stories
        assert reader.report().to_json()["constructs"] == figures

    everything = news(threads.values())
    by_clients = [(ref, each) for ref, each in everything if each.plan and not is_recorded(each)]
    for channel, owed in {"poller": everything, "both": everything, "clients": by_clients}.items():
        events = [each for each in play.heard.get(channel, ()) if hasattr(each, "kind")]
        heard = Counter((e.thread.id, e.kind, e.at) for e in events if not e.passed_on)
        assert heard == Counter((ref, each.kind, each.at) for ref, each in owed), channel
        assert len({e.id for e in events if e.passed_on}) == sum(e.passed_on for e in events)

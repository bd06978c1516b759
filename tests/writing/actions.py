"""Every action: the thread that it starts from, its command, and what it must leave."""

from typing import NamedTuple

from melange import approve_all

OPEN, ACCEPTED, BLOCKED = "status:open", "status:accepted", "status:blocked"


class Action(NamedTuple):
    by: str
    verb: str
    #: The status labels before and after, and any others that it must add.
    before: tuple[str, ...] = (OPEN,)
    after: tuple[str, ...] = (OPEN,)
    was_closed: str | None = None
    closes: str | None = None
    options: tuple[tuple[str, str], ...] = ()
    creates: int = 0
    threads: int = 1


ACTIONS = {
    "send": Action("atlas", "send", creates=1, threads=0),
    "accept": Action("beacon", "accept", after=(ACCEPTED,)),
    "decline": Action("beacon", "decline", after=("status:declined",), closes="NOT_PLANNED"),
    "comment": Action("beacon", "comment"),
    "resolve": Action(
        "beacon",
        "resolve",
        before=(ACCEPTED, BLOCKED),
        after=("resolution:PR#7", "status:resolved"),
        closes="COMPLETED",
        # The forge cannot tell of this one, so it need not exist.
        options=(("pr", "vendor/exporter#7"),),
    ),
    "block": Action("atlas", "block", after=(BLOCKED, OPEN)),
    "unblock": Action("atlas", "unblock", before=(OPEN, BLOCKED)),
    "amend": Action("beacon", "amend", before=(ACCEPTED,), options=(("to", "ledger-api"),)),
    "withdraw": Action("atlas", "withdraw", after=("status:withdrawn",), closes="NOT_PLANNED"),
    "verify": Action(
        "atlas", "verify", ("status:resolved",), ("status:verified",), "COMPLETED", "COMPLETED"
    ),
    "reopen": Action("atlas", "reopen", ("status:declined",), was_closed="NOT_PLANNED"),
    "follow-up": Action(
        "atlas",
        "reopen",
        ("status:resolved",),
        ("status:reopened",),
        "COMPLETED",
        "COMPLETED",
        creates=1,
    ),
    "bulk": Action(
        "beacon", "decline", after=("status:declined",), closes="NOT_PLANNED", threads=3
    ),
}
_SAID = "As we discussed."


class Held(NamedTuple):
    """An issue as the forge holds it."""

    labels: list[str]
    closed_as: str | None
    comments: list[str]


class Trial:
    """One action, on a repository that holds nothing else and lacks the labels that it adds."""

    def __init__(self, org, name):
        self.action = action = ACTIONS[name]
        self.repo = org.hub.repos["acme/atlas"]
        self.repo.issue_map, self.repo.label_map = {}, {}
        org.hub.faults.clear()
        self.issues = [org.seed() for _ in range(action.threads)]
        for issue in self.issues:
            issue.remove_labels(OPEN)
            issue.add_labels(*action.before)
            if action.was_closed:
                issue.close(action.was_closed)
        self.refs = [ref(issue) for issue in self.issues]

    def plan(self, client):
        if self.action.verb == "send":
            return client.send("beacon", _SAID, impact="important")
        return getattr(client, self.action.verb)(self.refs, _SAID, **dict(self.action.options))

    def run(self, client):
        return client.apply(self.plan(client), approve=approve_all)

    @property
    def command(self):
        if self.action.verb == "send":
            return ["send", "beacon", _SAID, "--impact", "important", "--yes"]
        flags = [f"--{name}={value}" for name, value in self.action.options]
        return [self.action.verb, *self.refs, "-m", _SAID, *flags, "--yes"]

    def held(self):
        return {
            ref(i): Held(
                i.label_names, i.stateReason if i.state == "CLOSED" else None, i.comment_texts
            )
            for i in self.repo.issue_map.values()
        }

    def assert_done_once(self):
        self._assert_done(self.held())

    def assert_read_once(self, client):
        """The forge may hold a copy of a post, so long as a reader is shown only one."""
        held, threads = self.held(), client.everything(sync=True)
        said = {t.id: [reply.text for reply in client.thread(t.ref).conversation] for t in threads}
        self._assert_done({id: held[id]._replace(comments=texts) for id, texts in said.items()})

    def _assert_done(self, held):
        action = self.action
        new = [id for id in held if id not in self.refs]
        assert len(new) == action.creates
        for id in new:
            assert {"melange", OPEN, "to:beacon"} <= set(held[id].labels)
        for labels, closed_as, comments in (held[id] for id in self.refs):
            assert tuple(n for n in labels if n.startswith(("status:", "resolution:"))) == (
                action.after
            )
            assert [n for n in labels if n.startswith("to:")] == [
                f"to:{dict(action.options).get('to', 'beacon')}"
            ]
            assert closed_as == action.closes
            (comment,) = comments
            assert comment.endswith(new[0] if new else _SAID)


def ref(issue):
    return f"{issue.repository.nameWithOwner}#{issue.number}"


def statuses(issue):
    return [name for name in issue.label_names if name.startswith("status:")]


def is_write(seen):
    return seen.is_write


def sending(mutation):
    return lambda seen: mutation in seen.fields


def outage_at(hub, when, **how):
    """Lose the reply to one request, and then answer nothing until `hub.faults` is cleared."""
    hub.fail(when=when, then=lambda: hub.fail(times=float("inf")), **how)


def outcomes(receipt):
    return [result.outcome for result in receipt.results]

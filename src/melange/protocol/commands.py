"""Actions that are only a comment: a typed `/accept`, or a plan's whose author may not label.

The comments and the forge's own changes are replayed in order. That gives the issue as it would
be if each action had come with its labels, and every other rule reads that issue.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple, cast

from attrs import evolve, field, frozen

from .conversation import read_post, words_of
from .history import ONE_ACTION, effect_of
from .identity import CONSTRUCT_NAME
from .issue import Activity, Author, Comment, Issue, same_login
from .labels import ACTIVE, BLOCKED, HUMAN, MELANGE, STATUSES, family_of, has_label, split_label
from .lifecycle import CLOSES, TABLE, Action
from .marker import Marker
from .thread import Reply, Side
from .wording import split_command, split_opening

#: The logins that operate each construct, by its name.
Operators = Mapping[str, Sequence[str]]

#: A flag's removal leaves no time on the forge, so `block` and `unblock` need their label.
ACTIONS = ("accept", "decline", "resolve", "withdraw", "verify", "reopen", "amend")
#: Each is also a family of labels.
_FIELDS = ("status", "to", "impact")
_TICK = timedelta(seconds=1)


@frozen(eq=False)
class Command:
    """A comment that asks for an action."""

    #: Among the thread's comments.
    place: int
    comment: Comment
    action: Action
    effect: Mapping[str, Any]
    #: The person's own words, after the action's.
    text: str
    #: None if a person typed it.
    marker: Marker | None


class Objection(NamedTuple):
    """Why a command does not count. Unless that is `sure`, it is only unconfirmed."""

    reason: str
    sure: bool = True


#: Whether a command's author speaks for a construct: None if they do.
Judge = Callable[[Command, str], Objection | None]


class Ruling(NamedTuple):
    #: As it would be if each command that counts had come with its labels.
    issue: Issue
    counted: Mapping[Command, Side]
    objections: Mapping[Command, Objection]
    #: Those that are ahead of the labels, or would be if they counted.
    waiting: Sequence[Command] = ()

    def doubts(self) -> list[str]:
        return [
            f"{command.comment.author.login}'s {command.action} is unconfirmed: {objection.reason}"
            for command, objection in self.objections.items()
            if not objection.sure and command in self.waiting
        ]

    def applied_to(self, conversation: Sequence[Reply]) -> tuple[Reply, ...]:
        replies = list(conversation)
        for command, objection in self.objections.items():
            verdict = "did not count" if objection.sure else "is unconfirmed"
            reply, said = replies[command.place], f"{verdict}: {objection.reason}"
            replies[command.place] = evolve(
                reply, objection=said, bookkeeping=reply.bookkeeping and not command.marker
            )
        for command, side in self.counted.items():
            reply = replies[command.place]
            replies[command.place] = evolve(
                reply,
                side=side,
                action=command.action,
                plan=command.marker.plan if command.marker else None,
                bookkeeping=reply.bookkeeping if reply.tied_to else not command.text,
                unlabelled=True,
            )
        return tuple(replies)


def commands_in(issue: Issue, comments: Sequence[Comment]) -> list[Command]:
    found = []
    for place, comment in enumerate(comments):
        text, marker = read_post(comment)
        if marker:
            action, words = split_opening(text)
            # Without these facts, there is no telling whether its labels came with it.
            action = action if issue.labelled_at and action == marker.action else None
        else:
            action, words = split_command(words_of(comment) if comment.by_email else text)
        effect = effect_of(action, text)[1] if action in ACTIONS else {}
        if effect and effect.get("status") != "reopened":
            found.append(Command(place, comment, cast(Action, action), effect, words, marker))
    return found


def rule(
    issue: Issue,
    commands: Sequence[Command],
    labelled: Mapping[str, Any],
    sent: Mapping[str, Any],
    sender: str | None,
    judge: Judge,
) -> Ruling:
    """`labelled` is its `status`, `to` and `impact` by its labels, and `sent` as it was sent."""
    marks = _marks(issue, commands, sent)
    borne_out = {mark.comes_with for mark in marks}
    if borne_out.issuperset(commands):
        return Ruling(issue, {}, {})
    replay = _Replay(labelled, sent, marks, sender, judge)
    steps: list[tuple[tuple[datetime, float], _Mark | Command]] = [(m.when, m) for m in marks]
    steps += [((c.comment.created_at, c.place), c) for c in commands if c not in borne_out]
    for _, step in sorted(steps, key=lambda each: each[0]):
        if isinstance(step, Command):
            replay.hear(step)
        else:
            replay.see(step)
    return replay.ruling(issue)


def who_may(operators: Operators, can_triage: Callable[[Author], bool | None], repo: str) -> Judge:
    """A construct's operators speak for it. If it lists none, so do triagers of no other."""

    def judge(command: Command, name: str) -> Objection | None:
        author = command.comment.author
        if is_among(author, operators.get(name, ())):
            return None
        named = name if re.fullmatch(CONSTRUCT_NAME, name) else "NAME"
        unlisted = (
            f"{author.login} is not among {named}'s operators. If they speak for {named}, add them "
            f"to melange.constructs.{named}.operators in the .loa.config.yaml on the default "
            f"branch of {repo}, or in its roster"
        )
        elsewhere = any(is_among(author, logins) for logins in operators.values())
        if operators.get(name) or elsewhere or author.bot:
            return Objection(unlisted)
        if (triager := can_triage(author)) is None:
            doubt = f"{named} lists no operators, and {author.login}'s role in {repo} is unknown"
            return Objection(doubt, sure=False)
        return None if triager else Objection(unlisted)

    return judge


def is_among(author: Author, logins: Sequence[str]) -> bool:
    """A person can register an app's name, and an app a person's."""
    is_app = author.bot or author.login.endswith("[bot]")
    return any(
        same_login(author.login, login) and login.lower().endswith("[bot]") == is_app
        for login in logins
    )


class _Mark(NamedTuple):
    """A change on the forge itself: a label was added, or the issue was closed or reopened."""

    field: str
    #: What it may mean, the likeliest first.
    values: tuple[str, ...]
    #: Its time, and its place among the comments of that second.
    when: tuple[datetime, float]
    #: Empty for a closing or a reopening.
    label: str = ""
    #: The comment of the plan that made it.
    comes_with: Command | None = None

    def repeats(self, command: Command) -> bool:
        return command.effect.get(self.field) in self.values


def _marks(issue: Issue, commands: Sequence[Command], sent: Mapping[str, Any]) -> list[_Mark]:
    changes = [mark for mark in _changes(issue) if not _came_with_it(mark, issue, sent)]
    marks = []
    for mark in changes:
        at, name = mark.when[0], mark.field
        since = [c for c in commands if name in c.effect and c.comment.created_at >= at]
        # Forges count in seconds. Within one, it goes with the last comment that asks for it.
        tied = [c for c in since if c.comment.created_at == at and mark.repeats(c)][-1:]
        following = tied or [c for c in since if c.comment.created_at > at][:1]
        others = [each.when[0] for each in changes if each.field == name and each is not mark]
        plan = next((c for c in following if _is_its_plans(mark, c, others)), None)
        # A workflow gives a thread from the web form its first labels late.
        if plan or mark.label != "status:open" or any(time <= at for time in others):
            # A plan lets an earlier action's label catch up before it adds its own.
            when = (at, tied[0].place + 0.5) if tied else (at, -0.5) if plan else mark.when
            marks.append(mark._replace(when=when, comes_with=plan))
    return sorted(marks, key=lambda mark: mark.when)


def _came_with_it(mark: _Mark, issue: Issue, sent: Mapping[str, Any]) -> bool:
    """Whether a label is from the sending, and did not replace another straight after that."""
    began = issue.labelled_at.get(MELANGE, issue.created_at)
    if not mark.label or mark.values[0] != sent[mark.field] or mark.when[0] - began > _TICK:
        return False
    family = set(family_of(issue.labelled_at, mark.field).values()) - {"blocked"}
    return len(family) == 1 or not has_label(issue.labels, mark.label)


def _is_its_plans(mark: _Mark, command: Command, other_changes: Sequence[datetime]) -> bool:
    """A plan labels first, and then comments."""
    labelled, said = mark.when[0], command.comment.created_at
    return (
        bool(mark.label and command.marker and mark.repeats(command))
        and (mark.field == "status") != (command.action == "amend")
        and said - labelled <= ONE_ACTION
        and not any(labelled < time < said for time in other_changes)
    )


def _changes(issue: Issue) -> Iterator[_Mark]:
    for label, at in issue.labelled_at.items():
        family, value = split_label(label)
        if family in _FIELDS and (family != "status" or value in STATUSES):
            yield _Mark(family, (value,), (at, -1), label)
    if issue.reopened_at:
        yield _Mark("status", ("open",), (issue.reopened_at, -1))
    if issue.closed_at:
        reason = "not_planned" if issue.state_reason == "duplicate" else issue.state_reason
        endings = [status for status, why in CLOSES.items() if reason in (None, why)]
        yield _Mark("status", tuple(endings or CLOSES), (issue.closed_at, -1))


@frozen
class _Replay:
    labelled: Mapping[str, Any]
    sent: Mapping[str, Any]
    marks: Sequence[_Mark]
    sender: str | None
    judge: Judge
    state: dict[str, Any] = field(init=False)
    #: For each field, the commands that have set it since the forge's last word on it.
    chains: dict[str, list[Command]] = field(factory=lambda: {name: [] for name in _FIELDS})
    #: The side of each command that the lifecycle allowed, and those of them that count.
    sides: dict[Command, Side] = field(factory=dict)
    counted: set[Command] = field(factory=set)
    #: The unconfirmed ones since the last change of status. A label that follows confirms one.
    doubted: list[Command] = field(factory=list)
    objections: dict[Command, Objection] = field(factory=dict)
    repeated: dict[_Mark, Command] = field(factory=dict)

    @state.default
    def _start(self) -> dict[str, Any]:
        marked = {mark.field for mark in self.marks if self.sent[mark.field]}
        return {**self.labelled, **{name: self.sent[name] for name in marked}}

    def hear(self, command: Command) -> None:
        changes = any(self.state[name] != command.effect.get(name) for name in self._of(command))
        if command.marker and not changes:
            return  # An interrupted plan comments long after its label.
        objection = self._objection(command)
        if objection:
            self.objections[command] = objection
            self.doubted.extend([] if objection.sure else [command])
            return
        self.counted.add(command)
        for name in self._of(command):
            self.state[name] = command.effect[name]
            self.chains[name].append(command)

    def see(self, mark: _Mark) -> None:
        name, chain = mark.field, self.chains[mark.field]
        if again := [c for c in chain if mark.repeats(c) and not mark.comes_with]:
            self.repeated[mark] = again[-1]
            del chain[: chain.index(again[-1])]
        elif name != "to" or self.state["to"] != mark.values[0] or mark.comes_with:
            self._override(mark)
        # A label's removal has no time, so the last change leads to what the labels say now.
        is_last = mark is next(each for each in reversed(self.marks) if each.field == name)
        if is_last and not self._waiting(name):
            self.state[name] = self.labelled[name]

    def ruling(self, issue: Issue) -> Ruling:
        waiting = {name: self._waiting(name) for name in _FIELDS}
        shown = {*self.repeated.values(), *(c for each in waiting.values() for c in each)}
        present = {label.lower() for label in issue.labels}
        remembers = not issue.labelled_at.keys() <= present
        counted = {
            command: side
            for command, side in self.sides.items()
            if command in self.counted
            # A plan's labels may have come with it after all, and have been added again since.
            if command in shown
            or not command.marker
            or (remembers and not _labels(command) & issue.labelled_at.keys())
        }
        for name, commands in waiting.items():
            issue = _with(issue, name, commands[-1]) if commands else issue
        behind = [
            command
            for name, commands in waiting.items()
            for command in commands
            if command.effect[name] != self.labelled[name]
        ]
        return Ruling(self._backdated(issue, list(counted)), counted, self.objections, behind)

    def _of(self, command: Command) -> list[str]:
        return [name for name in _FIELDS if name in command.effect]

    def _waiting(self, name: str) -> list[Command]:
        caught_up = [c for mark, c in self.repeated.items() if mark.label and mark.field == name]
        return [command for command in self.chains[name] if command not in caught_up]

    def _objection(self, command: Command) -> Objection | None:
        who, sources, _ = TABLE[command.action]
        status, to = self.state["status"], self.state["to"]
        # `human` is the sender's own operator.
        names: dict[Side, str | None] = {"receiver": self.sender if to == HUMAN else to}
        names["sender"] = self.sender
        sides = [
            (side, name)
            for side, name in names.items()
            if name and who in (side, "either")
            if not command.marker or command.marker.construct == name
        ]
        if not sides:
            return Objection(f"it is not from the side that can {command.action} this thread")
        side, name = sides[0]
        objection = self.judge(command, name)
        if objection and objection.sure:
            return objection
        if command.comment.edited:
            return Objection("it was edited. Post it again as a new comment")
        if status not in sources:
            return Objection(f"the thread was {status} by then")
        if command.action == "decline" and not command.text:
            return Objection("it needs a reason, as in `/decline Not ours`")
        self.sides[command] = side
        return objection

    def _override(self, mark: _Mark) -> None:
        # What one receiver did does not bind the next.
        effect = {mark.field: mark.values[0]} | ({"status": "open"} if mark.field == "to" else {})
        if mark.field == "to" and not self.chains["status"]:
            del effect["status"]
        self.state.update(effect)
        for name in effect:
            self.chains[name].clear()
        confirmed = [command for command in self.doubted if mark.repeats(command)]
        if confirmed and mark.label and not mark.comes_with:
            command = self.repeated[mark] = confirmed[-1]
            self.counted.add(command)
            self.chains[mark.field].append(command)
            self.objections.pop(command, None)
        past = [c for c in self.objections if mark.field == "to" or mark.field in c.effect]
        self.doubted[:] = [command for command in self.doubted if command not in past]
        for command in past:
            if command.marker:
                # Whether a plan's comment was an action is now for the labels to say.
                del self.objections[command]

    def _backdated(self, issue: Issue, counted: Sequence[Command]) -> Issue:
        """An action's time is its comment's, however late the labels are."""
        late = {mark.label for mark in self.repeated}
        times = dict(issue.labelled_at)
        for command in counted:
            at = command.comment.created_at
            for label in _labels(command):
                times[label] = at if label in late else max(at, times.get(label, at))
        closings = [c for m, c in self.repeated.items() if not m.label and m.values != ("open",)]
        closed_at = issue.closed_at
        if closed_at and closings and closings[-1] in counted and not self._waiting("status"):
            closed_at = closings[-1].comment.created_at
        moved = (Activity("labelled", None, at, label) for label, at in times.items())
        timeline = (*issue.timeline, *moved)
        return evolve(issue, timeline=timeline, closed_at=closed_at) if counted else issue


def _labels(command: Command) -> set[str]:
    return {f"{name}:{command.effect[name]}" for name in _FIELDS if name in command.effect}


def _with(issue: Issue, name: str, command: Command) -> Issue:
    """The issue with one of a command's labels in place of its family, and closed or not."""
    value = command.effect[name]
    family = family_of(issue.labels, name)
    stale = {
        label
        for label, old in family.items()
        if old != value
        if name != "status" or old in STATUSES or (label.lower() == BLOCKED and value not in ACTIVE)
    }
    new = () if value in family.values() else (f"{name}:{value}",)
    issue = evolve(issue, labels=(*(each for each in issue.labels if each not in stale), *new))
    if name != "status":
        return issue
    if value in ACTIVE:
        return evolve(issue, closed_at=None)
    closed_at = issue.closed_at if value == "verified" else None
    reason = CLOSES.get(value, "completed")
    return evolve(issue, closed_at=closed_at or command.comment.created_at, state_reason=reason)

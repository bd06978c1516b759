"""An issue's timeline as deeds: the steps of one action, by one person, taken together."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime
from functools import lru_cache

from attrs import define, evolve, field

from .issue import Activity, Author, Comment, Issue
from .labels import ACTIVE, MELANGE, STATUSES, split_label
from .marker import split_marker
from .posts import Post, read_post
from .refs import same_login
from .standing import Effect, endings
from .thread import WINDOW

_Entry = Post | Activity
#: For each field of a thread that something sets, the values that it may mean.
Aims = Mapping[str, Collection[object]]


@define(eq=False)
class Deed:
    #: None where the forge does not say.
    actor: Author | None
    last_at: datetime
    steps: list[Activity] = field(factory=list)
    post: Post | None = None
    #: Whether the comment came before any label.
    comment_first: bool = False
    aims: dict[str, Collection[object]] = field(factory=dict)
    #: A change of the forge's own assignee, which is a deed by itself.
    assignment: Activity | None = None

    def add(self, entry: _Entry) -> Deed:
        if isinstance(entry, Post):
            self.post, self.actor, self.comment_first = entry, entry.author, not self.steps
        else:
            self.steps.append(entry)
            self.actor = self.actor or entry.actor
        self.last_at = entry.created_at
        # A reopening may mean any active status, but the label before it has said which.
        for name, values in aims_of(entry).items():
            self.aims[name] = {*values} & {*self.aims.get(name, values)}
        return self

    def began(self, effect: Effect) -> datetime:
        """When it first did anything about this."""
        times = [step.created_at for step in self.steps if _field_of(step) in effect]
        times += [self.post.created_at] if self.post else []
        return min(times, default=self.last_at)

    def takes(self, step: Activity) -> bool:
        if self.post and (self.post.typed or _field_of(step) not in (*self.post.effect, "from")):
            return False
        undoes = any(_undoes(step, each) for each in self.steps)
        soon = step.created_at - self.last_at <= WINDOW
        return soon and not undoes and self.agrees(step.actor, aims_of(step))

    def agrees(self, actor: Author | None, aims: Aims) -> bool:
        same = not (actor and self.actor) or same_login(actor.login, self.actor.login)
        shared = self.aims.keys() & aims.keys()
        return same and all(set(self.aims[name]) & set(aims[name]) for name in shared)


def read_timeline(issue: Issue) -> tuple[list[str], list[Deed]]:
    """The labels that a thread was sent with, and all that was done since."""
    entries: list[_Entry] = [
        read_post(each) if isinstance(each, Comment) else each for each in issue.timeline
    ]
    _fill_holes(entries, issue)
    first: dict[str, str] = {}
    deeds: list[Deed] = []
    for entry in entries:
        if isinstance(entry, Post):
            _add_post(entry, deeds)
        elif entry.assignee:
            deeds.append(Deed(entry.actor, entry.created_at, assignment=entry))
        elif not (name := _field_of(entry)):
            continue
        elif name not in first and _came_with_it(entry, entries, issue):
            first[name] = entry.label
        else:
            first.setdefault(name, "")
            last = next((each for each in reversed(deeds) if _acts(each)), None)
            if last and last.takes(entry):
                last.add(entry)
            else:
                deeds.append(Deed(entry.actor, entry.created_at).add(entry))
    return [label for label in first.values() if label], deeds


def sent_at(issue: Issue) -> datetime:
    """When it became a thread, which an ordinary issue does by getting the label."""
    labelled = _labelled_at(issue)
    return labelled if labelled - issue.created_at > WINDOW else issue.created_at


def _labelled_at(issue: Issue) -> datetime:
    labels = (each for each in issue.timeline if isinstance(each, Activity))
    return next((a.created_at for a in labels if a.label.lower() == MELANGE), issue.created_at)


def aims_of(entry: _Entry) -> Aims:
    if isinstance(entry, Post):
        return {name: (value,) for name, value in entry.effect.items()}
    if entry.kind == "closed":
        return {"status": endings(entry.reason), "blocked": (False,)}
    if entry.kind == "reopened":
        return {"status": ACTIVE}
    name = _field_of(entry)
    if name == "blocked":
        return {name: (entry.kind == "labelled",)}
    if entry.kind == "unlabelled" or name in ("", "from"):
        return {}
    return {name: (split_label(entry.label)[1],)}


def _field_of(activity: Activity) -> str:
    if activity.assignee:
        return ""
    return _field_of_label(activity.label) if activity.label else "status"


@lru_cache(1024)
def _field_of_label(label: str) -> str:
    """Empty for a label that means nothing to the lifecycle."""
    family, value = split_label(label)
    if family == "status":
        return "status" if value in STATUSES else "blocked" if value == "blocked" else ""
    return family if value and family in ("to", "impact", "from") else ""


def _undoes(step: Activity, earlier: Activity) -> bool:
    return step.kind != earlier.kind and step.label.lower() == earlier.label.lower()


def _acts(deed: Deed) -> bool:
    """Whether it is more than a remark, which may come between the steps of an action."""
    return bool(deed.steps or deed.aims)


def _came_with_it(activity: Activity, entries: Sequence[_Entry], issue: Issue) -> bool:
    """Whether the first change to a field is part of sending the thread."""
    name = _field_of(activity)
    if activity.kind != "labelled" or name == "status":
        # A workflow labels a thread from the web form whenever it gets to it.
        return activity.kind == "labelled" and split_label(activity.label)[1] == "open"
    if name != "blocked":
        return activity.created_at <= _labelled_at(issue) + WINDOW
    if (marker := split_marker(issue.own_body)[1]) and marker.action == "block":
        return True
    flags = (each.action for each in entries if isinstance(each, Post) and each.marker)
    was_set_later = next((each for each in flags if each in ("block", "unblock")), None) == "block"
    return activity.created_at <= _labelled_at(issue) and not was_set_later


def _add_post(post: Post, deeds: list[Deed]) -> None:
    """A plan labels and then comments, however long it is held up in between."""
    after: list[Deed] = []
    for deed in reversed(deeds) if post.effect and not post.typed else ():
        if deed.post and _acts(deed) and deed.agrees(post.author, {}):
            break
        if not deed.steps:
            continue
        if not deed.post and _is_begun(post, deed, after):
            if all(not each.post and each.agrees(post.author, aims_of(post)) for each in after):
                for each in reversed(after):
                    deed.steps += each.steps
                    deeds.remove(each)
            deed.add(post)
            return
        after.append(deed)
    deeds.append(Deed(post.author, post.created_at).add(post))


def _is_begun(post: Post, deed: Deed, after: Sequence[Deed]) -> bool:
    aims, name = aims_of(post), post.main_field
    labels = [s for s in deed.steps if s.label and aims_of(s).get(name) == aims[name]]
    if not (labels and deed.agrees(post.author, aims)):
        return False
    if post.created_at - deed.last_at <= WINDOW:
        return True
    # Work is tracked, and a duplicate is named anew, long after the label.
    undone = any(_undoes(step, labels[-1]) for each in after for step in each.steps)
    return bool(post.marker and not post.tie and not undone)


def _fill_holes(entries: list[_Entry], issue: Issue) -> None:
    """Add what the forge forgot, so that the timeline leads to the issue as it is."""
    last: dict[str, Activity] = {}
    for each in (each for each in issue.activities if not each.assignee):
        before = last.get(each.label.lower())
        if each.kind == "unlabelled" and not before:
            entries.insert(0, Activity("labelled", None, issue.created_at, each.label))
        elif before and _is_added_again(each, before):
            earlier = entries[: [id(entry) for entry in entries].index(id(each))]
            removal = Activity("unlabelled", None, each.created_at, each.label)
            place, at = _place_of(removal, earlier, issue)
            entries.insert(place, evolve(removal, created_at=at))
        last[each.label.lower()] = each
    for hole in _holes({label: each.kind for label, each in last.items()}, issue):
        place, at = _place_of(hole, entries, issue)
        entries.insert(place, evolve(hole, created_at=at))


def _is_added_again(activity: Activity, before: Activity) -> bool:
    """A forge may record one labelling twice."""
    later = activity.created_at - before.created_at > WINDOW
    return activity.kind == before.kind == "labelled" and later and bool(_field_of(activity))


def _holes(last_kinds: Mapping[str, str], issue: Issue) -> Iterator[Activity]:
    """`last_kinds` is by label, with the issue's state under the empty name."""
    present = {label.lower() for label in issue.labels}
    for label in issue.labels:
        if last_kinds.get(label.lower()) != "labelled" and _field_of_label(label):
            yield Activity("labelled", None, issue.updated_at, label)
    for label, kind in last_kinds.items():
        if kind == "labelled" and label not in present and _field_of_label(label):
            yield Activity("unlabelled", None, issue.updated_at, label)
    state = last_kinds.get("", "closed" if issue.state_reason == "reopened" else None)
    if issue.closed_at and last_kinds.get("") != "closed":
        yield Activity("closed", None, issue.closed_at, reason=issue.state_reason)
    elif not issue.closed_at and state == "closed":
        yield Activity("reopened", None, issue.updated_at)


def _place_of(hole: Activity, entries: Sequence[_Entry], issue: Issue) -> tuple[int, datetime]:
    """Where and when a forgotten change most likely was."""
    mentions = [
        place + 1
        for place, each in enumerate(entries)
        if isinstance(each, Activity) and each.label.lower() == hole.label.lower()
    ]
    start, name, aims = max(mentions, default=0), _field_of(hole), aims_of(hole)
    if hole.kind == "closed":
        earlier = sum(each.created_at <= hole.created_at for each in entries)
        return max(start, earlier), hole.created_at
    for place, each in enumerate(entries[start:], start):
        if isinstance(each, Post):
            if name in each.effect and each.effect[name] in aims.get(name, ()) and not each.typed:
                return place + (hole.kind == "reopened"), each.created_at
        elif not aims and each.kind == "labelled" and _field_of(each) == name:
            return place + 1, each.created_at  # The label that replaced it.
    if hole.label and not mentions and aims.get("status") in (None, ("open",)):
        return 0, issue.created_at
    return len(entries), hole.created_at

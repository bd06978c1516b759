"""The walk over a thread's deeds. The lifecycle table is its only rule book.

Labels and closings are the record. A comment may act ahead of them, and they then catch up.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, cast

from attrs import define, evolve, field

from .detail import Happening
from .facts import assigned_in
from .issue import Activity, Author
from .labels import ACTIVE, HUMAN, Status
from .lifecycle import BY_COMMENT_ALONE, TABLE
from .people import Claim, Objection, People, unlisted
from .posts import Post
from .refs import Ref, same_login
from .standing import Effect, Standing, endings, events_between, renamed
from .thread import EventKind
from .timeline import Deed
from .undoing import as_it_stands, undoing
from .wording import RESOLVED_VIA

_EDITED = Objection("it was edited. Post it again as a new comment")


@define(eq=False)
class Moment:
    """One event, while later deeds can still add to it."""

    at: datetime
    kind: EventKind
    actor: Author | None
    #: The construct that its actor spoke for.
    construct: str | None
    effect: Effect = field(factory=dict)
    post: Post | None = None
    #: The construct that its comment's author spoke for, who may not be its actor.
    signed_by: str | None = None
    outside: bool = False
    by_merge: bool = False
    unlabelled: bool = False
    objection: Objection | None = None
    tie: Ref | None = None
    terms: Mapping[str, str] = field(factory=dict)
    undoes: str | None = None

    @property
    def outline(self) -> Happening:
        """As much of its entry in the history as an undo goes by."""
        marker = self.post and self.post.marker
        return Happening(
            at=self.at,
            kind=self.kind,
            actor=self.actor.login if self.actor else "",
            effect=self.effect,
            terms=self.terms,
            plan=marker.plan if marker else None,
            construct=self.construct,
            undoes=self.undoes,
        )


class Story:
    """`sender` is None where the thread's claim is false."""

    def __init__(
        self, standing: Standing, people: People, sender: str | None, *, may_block: bool
    ) -> None:
        self._standing = standing
        self._people = people
        self._sender = sender
        self._may_block = may_block
        self.state = self._recorded()
        self.moments: list[Moment] = []
        #: For each field, what comments have set it to since the forge's last word on it.
        self.ahead: dict[str, list[object]] = defaultdict(list)
        self._is_duplicate = False
        self._sent_blocked: bool = self.state["blocked"]
        #: The forge's own, the newest last.
        self._assignees: list[str] = []

    def tell(self, sent: Happening, deeds: Sequence[Deed]) -> None:
        for place, deed in enumerate(deeds):
            if deed.assignment:
                self._assign(deed.assignment)
                continue
            deed.post = deed.post and self._signed_as_party(deed.post)
            after = self._after_steps(deed) if deed.steps else self.state
            if self._mislabels_withdrawal(deed):
                after = self.state
            said = self._hear(deed.post, deed, after, deeds[place + 1 :]) if deed.post else None
            if said and deed.post and deed.post.action == "undo":
                self._undo(said, deed.post, deed, sent, after, deeds[place + 1 :])
            elif said and deed.post and deed.post.terms:
                self._set_terms(said, deed.post)
            done = {**self.state, **said.effect} if said else self.state
            after = {**after, **said.effect} if said else after
            by_hand = [self._by_hand(deed, *each) for each in events_between(done, after)]
            self.moments += [*by_hand, *filter(None, [said])]
            if after["status"] != self.state["status"] or (said and "status" in said.effect):
                self._is_duplicate = self._ends_as_duplicate(said)
            self.state = after

    # What the forge recorded

    def _recorded(self) -> dict[str, Any]:
        state = self._standing.read()
        state["blocked"] &= self._may_block and state["status"] in ACTIVE
        return state

    def _after_steps(self, deed: Deed) -> dict[str, Any]:
        before, after = self._recorded(), dict(self.state)
        for step in deed.steps:
            ending = self._ending(step, deed.post) if step.kind == "closed" else None
            self._standing.apply(step, ending)
        recorded = self._recorded()
        for name, value in recorded.items():
            if name in deed.aims or value != before[name]:
                self._catch_up(name, value, after)
        if self._people.listed(deed.last_at).is_same(after["to"], self.state["to"]):
            after["to"] = self.state["to"]
        if after["to"] != self.state["to"]:
            # What one receiver did does not bind the next.
            self.ahead["status"].clear()
            after["status"] = recorded["status"]
        if after["status"] not in ACTIVE:
            after["blocked"] = False
        elif self.state["status"] not in ACTIVE and not self.ahead["status"]:
            after["blocked"] = recorded["blocked"]
        return after

    def _catch_up(self, name: str, value: object, state: dict[str, Any]) -> None:
        """Take the forge's word, unless it only repeats an earlier one of the comments."""
        ahead = self.ahead[name]
        if value in ahead and value != state[name]:
            del ahead[: ahead.index(value)]
        else:
            ahead.clear()
            state[name] = value

    def _mislabels_withdrawal(self, deed: Deed) -> bool:
        """Released workflows recorded a sender's own closing as the receiver's decline."""
        recorded = deed.post and deed.post.recorded and deed.post.action == "decline"
        return bool(recorded) and self.state["status"] == "withdrawn"

    def _ending(self, closing: Activity, beside: Post | None) -> Status:
        meanings = endings(closing.reason)
        # A reopening by hand leaves the old label, so the same ending again adds none.
        said = [beside.effect.get("status")] if beside and beside.named else []
        if told := [each for each in (*self.ahead["status"], *said) if each in meanings]:
            return told[-1]
        by_sender = self._sender and self._actors_construct(closing) == self._sender
        if by_sender and not closing.by_merge and self.state["to"] not in (HUMAN, self._sender):
            unanswered = not any(each.construct == self.state["to"] for each in self.moments)
            if meanings[0] == "declined" or (closing.reason is None and unanswered):
                return "withdrawn"
        return meanings[0]

    def _actors_construct(self, step: Activity) -> str | None:
        if not step.actor or step.actor.bot:
            return None
        # With no marker to say, whoever operates both sides is doing the receiver's job.
        if self._people.listed(step.created_at).lists(self._receiver(), step.actor):
            return self._receiver()
        return self._people.construct_of(step.actor, step.created_at, self._receiver())

    def _assign(self, step: Activity) -> None:
        """The forge's own assignee counts if the receiver lists them."""
        at, login, added = step.created_at, step.assignee, step.kind == "assigned"
        self._assignees = [each for each in self._assignees if each != login] + [login] * added
        roll = self._people.listed(at)
        listed = [each for each in self._assignees if roll.lists(self._receiver(), Author(each))]
        has_it = same_login(login, assigned_in(as_it_stands([m.outline for m in self.moments])))
        counts = (login in listed and not has_it) if added else has_it
        if counts and self.state["status"] in ACTIVE:
            owner = listed[-1] if listed else ""
            by = self._actors_construct(step)
            self.moments.append(Moment(at, "amended", step.actor, by, terms={"owner": owner}))

    def _by_hand(self, deed: Deed, kind: EventKind, effect: Effect) -> Moment:
        step = deed.steps[0]
        by_merge = kind == "resolved" and any(each.by_merge for each in deed.steps)
        construct = self._actors_construct(evolve(step, actor=deed.actor))
        return Moment(deed.began(effect), kind, deed.actor, construct, effect, by_merge=by_merge)

    # What was written

    def _signed_as_party(self, post: Post) -> Post:
        """A successor signs with its own name. If it is both sides, the action says which."""
        if not (marker := post.marker):
            return post
        parties = [self.state["to"], self._sender]
        if TABLE[post.action or "comment"][0] == "sender":
            parties.reverse()
        listed = self._people.listed(post.created_at)
        name = next((n for n in parties if listed.is_same(n, marker.construct)), None)
        if not name or name == marker.construct:
            return post
        return evolve(post, marker=evolve(marker, construct=name))

    def _hear(self, post: Post, deed: Deed, after: Effect, later: Sequence[Deed]) -> Moment | None:
        """The moment for a comment. None if it belongs to an earlier one."""
        author, at = post.author, post.created_at
        labelled = any(step.label for step in deed.steps)
        claim = Claim(post.marker.construct, labelled) if post.marker else None
        construct = self._people.construct_of(author, at, self._receiver(), claim)
        # A workflow records what others did, and does nothing for its own construct.
        doer = None if post.recorded else construct
        moment = Moment(at, "commented", author, doer, {}, post, construct)
        moment.outside = self._people.is_outside(author, at)
        holds = all(after[name] == value for name, value in post.effect.items())
        if not post.effect or post.action == "undo":
            return moment
        if post.typed or (post.named and not holds and not labelled):
            return self._command(moment, post, later)
        was_so = holds and all(self.state[name] == after[name] for name in post.effect)
        signed = claim and (claim.construct == construct or post.recorded)
        if signed and not moment.outside and (was_so or self._mislabels_withdrawal(deed)):
            return None if self._add_to_earlier(moment, post) else self._restated(moment, post)
        if deed.steps and (holds or self._is_reopening(post)):
            moment.at, moment.unlabelled = deed.began(post.effect), deed.comment_first and labelled
            if not holds:
                self.ahead["status"].append(post.effect["status"])
            return self._act(moment, post, after)
        return moment

    def _undo(
        self,
        moment: Moment,
        post: Post,
        deed: Deed,
        sent: Happening,
        after: Effect,
        later: Sequence[Deed],
    ) -> None:
        """It counts only from the side that acted, and only as the record bears it out."""
        assert post.marker
        name, plan = post.marker.construct, post.marker.undoes or ""
        history = [sent, *(each.outline for each in self.moments)]
        found = undoing(history, plan, name, post.author.login)
        ahead = {key: value for key, value in post.effect.items() if after[key] != value}
        moment.unlabelled = bool(ahead) and not any(step.label for step in deed.steps)
        today = self._people.listed(moment.at).successor
        asked = renamed({**post.effect, **post.terms}, today)
        if not found or not asked.items() <= renamed(found.back, today).items():
            moment.objection = Objection("what it would put back has changed since")
        elif moment.unlabelled:
            moment.objection = self._objection(post, name, later)
        elif name != moment.construct and not self._people.could_be_for(
            post.author, name, moment.at
        ):
            moment.objection = unlisted(post.author, name, "this thread's repository")
        if moment.objection:
            moment.unlabelled = False
            return
        for key, value in ahead.items():
            self.ahead[key].append(value)
        events = events_between(self.state, {**self.state, **post.effect})
        moment.kind = events[0][0] if events else "amended"
        caught_up = deed.comment_first and any(step.label for step in deed.steps)
        moment.at, moment.unlabelled = deed.began(post.effect), moment.unlabelled or caught_up
        moment.effect, moment.terms, moment.undoes = post.effect, post.terms, plan
        moment.construct = moment.signed_by = name
        moment.outside = False

    def _ends_as_duplicate(self, said: Moment | None) -> bool:
        if said and said.undoes:
            standing = as_it_stands([each.outline for each in self.moments])
            plans = [each.plan for each in standing if "status" in each.effect][-1:]
            said = next((each for each in self.moments if [each.outline.plan] == plans), None)
        return bool(said and said.tie and said.kind == "declined")

    def _carries_block(self) -> bool:
        """Whether it is a duplicate whose sender still waits, on the original."""
        blocked, carried = self._sent_blocked, False
        for each in as_it_stands([moment.outline for moment in self.moments]):
            if "blocked" in each.effect:
                carried = each.kind == "declined" and (blocked or carried)
                blocked = each.effect["blocked"]
        return carried and self._is_duplicate

    def _set_terms(self, moment: Moment, post: Post) -> None:
        """Beside a label they count as its action does. Alone, they need their author's side."""
        if not post.effect:
            moment.objection = self._objection_to_terms(moment, post)
        if moment.effect or not (post.effect or moment.objection):
            moment.kind, moment.terms = post.kind, post.terms

    def _objection_to_terms(self, moment: Moment, post: Post) -> Objection | None:
        receiver, claimed = self._receiver() or "", post.marker and post.marker.construct
        either = post.action == "amend" and claimed == self._sender
        name = self._sender if either and self._sender else receiver
        doubt = self._people.objection(post.author, name, moment.at) if post.typed else None
        if doubt and doubt.sure:
            return doubt
        if not (post.typed or self._people.could_be_for(post.author, name, moment.at)):
            return unlisted(post.author, name, "this thread's repository")
        if post.typed and post.comment.edited:
            return _EDITED
        if self.state["status"] not in ACTIVE:
            return Objection(f"the thread was {self.state['status']} by then")
        if post.terms.get("owner") in ("", "none"):
            return Objection("it needs a login, as in `/assign kim`")
        if not doubt:
            moment.construct = moment.signed_by = name
        return doubt

    def _act(self, moment: Moment, post: Post, after: Effect) -> Moment:
        moment.kind, moment.effect, moment.tie = post.kind, post.effect, post.tie
        moment.by_merge = post.said.startswith(RESOLVED_VIA)
        if after["blocked"] and self.state["status"] not in ACTIVE:
            moment.effect = {**moment.effect, "blocked": True}
        return moment

    def _is_reopening(self, post: Post) -> bool:
        """A plan opens a closed issue last, after its labels and its comment."""
        if post.action == "accept":
            return self._is_duplicate
        return post.action == "reopen" and self.state["status"] in TABLE["reopen"][1]

    def _add_to_earlier(self, moment: Moment, post: Post) -> bool:
        setting = (each for each in reversed(self.moments) if each.effect.keys() & post.effect)
        earlier = next(setting, None)
        if not earlier or earlier.post or post.tie or post.terms:
            return False
        if earlier.kind != post.kind and not post.recorded:
            return False
        earlier.post, earlier.signed_by = post, moment.signed_by
        earlier.by_merge |= post.said.startswith(RESOLVED_VIA)
        return True

    def _restated(self, moment: Moment, post: Post) -> Moment:
        """Accepted work is tracked later, and a duplicate is declined anew or unblocked."""
        if not post.named:
            return moment
        self._act(moment, post, self.state)
        if moment.tie and not self._people.may_tie(post.author, self._receiver() or "", moment.at):
            moment.tie = None
        return moment

    def _command(self, moment: Moment, post: Post, later: Sequence[Deed]) -> Moment:
        """A comment that would act by itself."""
        follows_up = post.effect.get("status") == "reopened"
        if not post.action or post.action not in BY_COMMENT_ALONE or follows_up:
            return moment
        who = TABLE[post.action][0]
        names = {"receiver": self._receiver(), "sender": self._sender}
        entitled = [
            name
            for side, name in names.items()
            if name and who in (side, "either")
            if not post.marker or post.marker.construct == name
        ]
        if not entitled:
            reason = f"it is not from the side that can {post.action} this thread"
            moment.objection = Objection(reason)
        else:
            moment.objection = self._objection(post, entitled[0], later)
        if moment.objection:
            return moment
        moment.construct = moment.signed_by = entitled[0]
        moment.outside, moment.unlabelled = False, True
        self._act(moment, post, self.state)
        if post.action == "reopen" and self._carries_block():
            # Its author may not put the label back.
            moment.effect = {**moment.effect, "blocked": True}
        for name, value in moment.effect.items():
            self.ahead[name].append(value)
        return moment

    def _objection(self, post: Post, name: str, later: Sequence[Deed]) -> Objection | None:
        author, at = post.author, post.created_at
        # Once labels confirm an action, it stands for good.
        confirmed = _is_confirmed(post, later) and self._people.could_be_for(author, name, at)
        objection = None if confirmed else self._people.objection(author, name, at)
        if objection and objection.sure:
            return objection
        if post.comment.edited and not confirmed:
            return _EDITED
        own_copy = self._is_duplicate and post.action in ("verify", "withdraw")
        if self.state["status"] not in TABLE[post.action or "comment"][1] and not own_copy:
            return Objection(f"the thread was {self.state['status']} by then")
        if post.action == "decline" and not post.said:
            return Objection("it needs a reason, as in `/decline Not ours`")
        return objection

    def _receiver(self) -> str | None:
        """`human` is the sender's own operator."""
        return self._sender if self.state["to"] == HUMAN else cast(str | None, self.state["to"])


def _is_confirmed(post: Post, later: Sequence[Deed]) -> bool:
    """Whether the next label on the matter says the same, and belongs to no other comment."""
    name = post.main_field
    labelling = (d for d in later if name in d.aims and any(step.label for step in d.steps))
    if not (deed := next(labelling, None)):
        return False
    own_comment = deed.post and name in deed.post.effect
    return post.effect[name] in deed.aims[name] and not own_comment

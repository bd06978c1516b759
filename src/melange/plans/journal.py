"""One store for pending plans, the progress of approved ones, and the log."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from datetime import datetime

from attrs import evolve

from .. import clock
from ..errors import Ambiguous, InvalidInput, NotFound, Refused
from ..notifications.outbox import Outbox, Row
from ..protocol import Ref
from ..protocol.thread import timestamp
from ..state.state import UserState
from ..store import records
from ..store.summaries import read_time
from .approval import Approval
from .change import LEFT_OUT, Verdict
from .plan import Plan
from .receipt import Entry
from .reruns import asks_the_same, continues, repeats, request_of, whole_request_of
from .states import PENDING_FOR, PlanState
from .task import StepRecord, Task, tasks_of

_LONGEST_REASON = 10_000
_OUR_PLANS = "plans WHERE owner = our_id()"
_PENDING = "owner = our_id() AND state = 'pending'"
# A plan's links are stored when it starts, so they sort it after each plan that it repeats.
_EARLIER = """WITH RECURSIVE line (id) AS (SELECT earlier FROM repeats WHERE plan = ?
    UNION SELECT earlier FROM repeats JOIN line ON plan = id)
SELECT id FROM line ORDER BY (SELECT min(rowid) FROM repeats WHERE plan = id)"""


class Journal:
    def __init__(self, state: UserState) -> None:
        self.database = state
        self.outbox = Outbox(state)

    def entries(self, *states: PlanState, limit: int = -1) -> list[Entry]:
        """This construct's plans in these states, or in any; the newest first."""
        if not self.database.read(f"SELECT 1 FROM {_OUR_PLANS} LIMIT 1"):
            return []
        with self.database.transaction() as db:
            wanted = f"state IN ({', '.join('?' * len(states))})" if states else "1"
            return self._select(db, wanted, *states, limit=limit)

    def unfinished_like(self, plan: Plan) -> list[list[Task]]:
        """The tasks of each partial plan of the same login on the same forge, oldest first."""
        return list(map(self.tasks, _alike(plan, self.entries("partial"))))

    def tasks(self, entry: Entry) -> list[Task]:
        """Each of its changes, with what has been sent for it."""
        steps = {
            row["step"]: StepRecord(
                row["state"],
                datetime.fromisoformat(row["sent_at"]),
                datetime.fromisoformat(row["forge_time"]),
                row["created"] and Ref.parse(row["created"]),
            )
            for row in self.database.read("SELECT * FROM steps WHERE plan = ?", [entry.plan.id])
        }
        return tasks_of(entry.plan, steps, entry.verdicts)

    def lineage(self, plan_id: str) -> list[Entry]:
        """The plans whose changes it repeats, and theirs, and last itself."""
        own = self.entry(plan_id)
        return [*(self.entry(each) for (each,) in self.database.read(_EARLIER, [own.plan.id])), own]

    @contextmanager
    def alone(self, plan_id: str) -> Iterator[list[Entry]]:
        """Its lineage, once no other process is working on any of that."""
        ids = [entry.plan.id for entry in self.lineage(plan_id)]
        with ExitStack() as locks:
            for each in sorted(ids):
                locks.enter_context(self.database.locks.held(each))
            entries = [self.entry(each) for each in ids]
            for entry in entries:
                self._drop_lock_if_over(entry.plan, entry.state)
            yield entries

    def _drop_lock_if_over(self, plan: Plan, state: PlanState) -> None:
        # Nothing more is written for such a plan, so it does not matter who holds which file.
        if state not in ("pending", "partial"):
            self.database.locks.drop(plan.id)

    def linked_tasks(self, lineage: Sequence[Entry]) -> dict[str, list[Task]]:
        """By plan, with each task's `repeats`."""
        tasks = {entry.plan.id: self.tasks(entry) for entry in lineage}
        query = "SELECT change, earlier, earlier_change FROM repeats WHERE plan = ? ORDER BY rowid"
        with self.database.transaction() as db:
            for plan, own in tasks.items():
                for ours, earlier, theirs in db.execute(query, [plan]):
                    own[ours].repeats.append(tasks[earlier][theirs])
        return tasks

    def written_by(self, plan_id: str) -> list[Task]:
        """What an undo of this plan is about: its own writes, and those that it finished."""
        *_, entry = lineage = self.lineage(plan_id)
        name = entry.plan.id
        if entry.state == "partial":
            cure = f"Finish it first, with `melange resume {name}`, or reject it."
            raise Refused(f"Plan {name} is half written.", cure)
        tasks = self.linked_tasks(lineage)[name]
        if not (written := [each for task in tasks for each in task.with_repeats() if each.begun]):
            hint = entry.reason if entry.state == "replaced" else ""
            raise Refused(f"Plan {name} has written nothing.", hint, code="nothing_to_write")
        return written

    def entry(self, plan_id: str) -> Entry:
        """The plan with this id, or with the only id that starts so."""
        with self.database.transaction() as db:
            found = self._select(db, "instr(id, ?) = 1", plan_id.strip().lower() or "-")
        if len(found) > 1:
            error = Ambiguous(f"Several plans start with {plan_id}.")
            error.hint = "Give more of the id."
            raise error
        if not found:
            hint = "`melange log` lists yours. A plan stays on the machine that made it."
            raise NotFound(f"There is no plan {plan_id}.", hint)
        return found[0]

    def earlier(self, plan: Plan) -> Entry | None:
        """The entry that applying this plan would go on with, if there is one."""
        with self.database.transaction() as db:
            return self._earlier(db, plan)

    def propose(self, plan: Plan, by: str) -> Entry:
        with self.database.transaction() as db:
            return self._earlier(db, plan) or self._insert(db, plan, by)

    def start(self, plan: Plan, approval: Approval, by: str) -> Entry:
        with self.database.transaction() as db:
            relatives = self._pending_relatives(db, plan)
            whole = (e.proposed_by for e in relatives if _requests(plan) <= _requests(e.plan))
            entry = self._earlier(db, plan) or self._insert(db, plan, next(whole, by))
            if entry.state != "pending":
                return entry
            if entry.plan.id == plan.id:
                # Its approver may have been shown replies that it did not know of.
                db.execute("UPDATE plans SET plan = ? WHERE id = ?", (records.dump(plan), plan.id))
            why = f"Plan {entry.plan.id} was approved in its place."
            db.executemany(
                "UPDATE plans SET state = 'replaced', reason = ? WHERE id = ?",
                [(why, each.plan.id) for each in relatives if each.plan.id != entry.plan.id],
            )
            rows = [
                (entry.plan.id, ours, other.plan.id, theirs)
                for other in _alike(plan, self._select(db, "state = 'partial'"))
                for ours, theirs in repeats(entry.plan, other).items()
            ]
            db.executemany("INSERT INTO repeats VALUES (?, ?, ?, ?)", rows)
            db.execute(
                """UPDATE plans SET state = 'partial', approved_digest = ?, approved_how = ?,
                approved_by = ?, approved_at = ? WHERE id = ?""",
                (*approval, by, timestamp(clock.now()), entry.plan.id),
            )
            return self._select(db, "id = ?", entry.plan.id)[0]

    def _pending_relatives(self, db: sqlite3.Connection, plan: Plan) -> list[Entry]:
        """Those that it holds whole, or that `without` links to it and would write some again."""
        family, asked = {plan.id, *plan.replaces}, _requests(plan)
        return [
            each
            for each in _alike(plan, self._select(db, "state = 'pending' AND id != ?", plan.id))
            if each.plan.id in family
            or (theirs := _requests(each.plan)) <= asked
            or (theirs & asked and family.intersection(each.plan.replaces))
        ]

    def set_state(self, plan: Plan, state: PlanState) -> None:
        with self.database.transaction() as db:
            db.execute("UPDATE plans SET state = ? WHERE id = ?", (state, plan.id))
            if state == "pending":
                db.execute("DELETE FROM repeats WHERE ? IN (plan, earlier)", [plan.id])
                db.execute("DELETE FROM steps WHERE plan = ?", [plan.id])
                db.execute("DELETE FROM verdicts WHERE plan = ?", [plan.id])
        self._drop_lock_if_over(plan, state)

    def reject(self, plan_id: str, reason: str = "") -> Entry:
        if len(reason) > _LONGEST_REASON:
            message = f"The reason is past the limit of {_LONGEST_REASON:,} characters."
            raise InvalidInput(message, "Shorten it.", code="too_long")
        with self.alone(plan_id) as (*_, entry), self.database.transaction() as db:
            if entry.state == "applied":
                raise Refused(f"Plan {entry.plan.id} is already applied.")
            reason = reason.strip() or entry.reason
            db.execute(
                "UPDATE plans SET state = 'rejected', reason = ?, rejected_at = ? WHERE id = ?",
                (reason, timestamp(clock.now()), entry.plan.id),
            )
        self._drop_lock_if_over(entry.plan, "rejected")
        return evolve(entry, state="rejected", reason=reason)

    def record(self, plan: Plan, steps: Mapping[int, StepRecord]) -> None:
        rows = [
            (plan.id, n, r.state, str(r.sent_at), str(r.forge_time), r.created and str(r.created))
            for n, r in steps.items()
        ]
        with self.database.transaction() as db:
            db.executemany("REPLACE INTO steps VALUES (?, ?, ?, ?, ?, ?)", rows)

    def settle(self, tasks: Sequence[Task], owed: Sequence[Row] = ()) -> None:
        """Store their verdicts and the notifications that those call for: both, or neither."""
        rows = [(task.plan.id, task.index, *task.verdict) for task in tasks if task.verdict]
        with self.database.transaction() as db:
            db.executemany("REPLACE INTO verdicts VALUES (?, ?, ?, ?)", rows)
            if owed:
                self.outbox.add(db, owed)

    def _earlier(self, db: sqlite3.Connection, plan: Plan) -> Entry | None:
        for entry in self._select(db, "id = ?", plan.id):
            if entry.state not in ("pending", "partial", "applied"):
                successor = entry.reason if entry.state == "replaced" else ""
                raise Refused(f"Plan {plan.id} was {entry.state}.", successor or "Make it again.")
            if not asks_the_same(plan, entry.plan):
                message = f"Plan {plan.id} is stored with other changes. Nothing was written."
                raise Refused(message, "Make a new plan for just what you want.")
            trims = plan.replaces and _left_out(plan) != _left_out(entry.plan)
            if trims and entry.state == "partial":
                raise _too_late_to_trim(entry)
            return entry
        for source in (each for name in plan.replaces for each in self._select(db, "id = ?", name)):
            if source.state != "pending":
                raise _too_late_to_trim(source)
        # A plan that was never stored is one of this process's, so its parts are recent.
        lately = "rowid > (SELECT max(rowid) - 100 FROM plans) AND instr(plan, ?)"
        for part in self._select(db, f"{lately} AND state IN ('partial', 'applied')", plan.id):
            if plan.id in part.plan.replaces:
                message = f"Plan {part.plan.id} was approved in the place of plan {plan.id}."
                raise Refused(message, "Make a new plan for just what is left.")
        request = whole_request_of(plan)
        unfinished = self._select(db, "request = ? AND state IN ('pending', 'partial')", request)
        return next((entry for entry in unfinished if continues(plan, entry)), None)

    def _insert(self, db: sqlite3.Connection, plan: Plan, by: str) -> Entry:
        request = whole_request_of(plan)
        # The same request, planned when the forge held something else, is out of date.
        db.execute(
            f"UPDATE plans SET state = 'replaced' WHERE {_PENDING} AND request = ?", [request]
        )
        by = f"{plan.exported_by} (in a file)" if plan.exported_at else by
        at = timestamp(plan.exported_at or clock.now())
        db.execute(
            """INSERT INTO plans (id, owner, request, state, plan, proposed_by, proposed_at)
            VALUES (?, our_id(), ?, 'pending', ?, ?, ?)""",
            (plan.id, request, records.dump(plan), by, at),
        )
        return self._select(db, "id = ?", plan.id)[0]

    def _select(
        self, db: sqlite3.Connection, condition: str, *values: str, limit: int = -1
    ) -> list[Entry]:
        db.execute(
            f"UPDATE plans SET state = 'expired' WHERE {_PENDING} AND proposed_at < ?",
            [timestamp(clock.now() - PENDING_FOR)],
        )
        rows = db.execute(
            f"SELECT * FROM {_OUR_PLANS} AND {condition} ORDER BY rowid DESC LIMIT ?",
            (*values, limit),
        )
        return [_entry(db, row) for row in rows.fetchall()]


def _requests(plan: Plan) -> set[str]:
    return {request_of(change) for change in plan.changes if change.steps}


def _left_out(plan: Plan) -> list[bool]:
    return [change.verdict == LEFT_OUT for change in plan.changes]


def _too_late_to_trim(entry: Entry) -> Refused:
    state = "half written" if entry.state == "partial" else entry.state
    message = f"Plan {entry.plan.id} is {state}, so no thread can be left out of it."
    return Refused(message, "Make a new plan for just what you want.")


def _alike(plan: Plan, entries: Sequence[Entry]) -> list[Entry]:
    return [e for e in entries[::-1] if (e.plan.forge, e.plan.login) == (plan.forge, plan.login)]


def _entry(db: sqlite3.Connection, row: sqlite3.Row) -> Entry:
    verdicts = db.execute(
        "SELECT change, outcome, reason FROM verdicts WHERE plan = ?", [row["id"]]
    )
    digest = row["approved_digest"]
    return Entry(
        plan=records.load(row["plan"], Plan),
        state=row["state"],
        proposed_by=row["proposed_by"],
        proposed_at=datetime.fromisoformat(row["proposed_at"]),
        approval=digest and Approval(digest, row["approved_how"]),
        approved_by=row["approved_by"],
        approved_at=read_time(row["approved_at"]),
        verdicts={change: Verdict(outcome, reason) for change, outcome, reason in verdicts},
        reason=row["reason"],
    )

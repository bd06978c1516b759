"""The client. Its methods are thin: each rule lives in the module that the method calls.

Annotations say `melange.Plan`, and so load the writing code only if they are evaluated.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from datetime import date, timedelta
from functools import cache, cached_property
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, TypeAlias

import melange

from . import clock
from .cancelling import in_thread
from .config.layers import CoreSettings, SettingInfo
from .config.settings import Config
from .errors import InvalidInput, MelangeError, NotSignedIn, Unavailable
from .hooks import Finding, PluginContext
from .plugins import PluginInfo, Plugins
from .protocol import Construct, Identity, Impact, Intent, Ref, harmless_line
from .state.state import UserState

if TYPE_CHECKING:
    from .automation.reconcile import Reconciler
    from .automation.workflow import Workflow
    from .following.watching import Watcher
    from .glance import Glance
    from .notifications.dispatcher import Dispatcher
    from .plans.apply import Applier
    from .plans.approval import Review
    from .plans.journal import Journal
    from .plans.planner import Planner
    from .plans.proposal import Exchange
    from .reader import Reader
    from .state.attention import Focus
    from .store.cache import Cache
    from .store.mirror import Mirror

Handles: TypeAlias = "melange.Handle | Iterable[melange.Handle]"

_DAY = 86_400
_POLLER, _INGESTED = "event --poll", "m.ingest"


class Melange:
    """One construct's client. It is synchronous, and safe to share between threads.

    Make one with `Melange.open`, and close it or use it in a `with` block.

    Reads answer from the store, marked stale, when the forge is down or rate limited. Every
    write starts as a `Plan`, which does nothing until `apply` has had it approved. Any call that
    asks the forge may raise `NotSignedIn`, `Unavailable` or `RateLimited`.
    """

    def __init__(self, config: Config, plugins: Iterable[object]) -> None:
        self._config = config
        self._check_rights = True
        self._plugins = Plugins(config, self.context, plugins)
        self._transport: melange.transport.Transport | None = None
        # The transport alone has state in memory, so two threads must not make one each.
        self._making_transport = threading.Lock()

    # Opening

    @classmethod
    def open(
        cls,
        path: str | os.PathLike[str] = ".",
        *,
        plugins: Iterable[object] = (),
        settings: Mapping[str, Any] | None = None,
        environ: Mapping[str, str] | None = None,
        check_rights: bool = True,
        project: Mapping[str, Any] | None = None,
        home: str | os.PathLike[str] | None = None,
    ) -> Self:
        """Open a construct. This makes no request.

        Args:
            path: The folder that holds `.loa.config.yaml`, or any folder below it.
            plugins: Objects or modules with hooks, which join the installed plugins.
            settings: Shaped like a file's `melange:` block. It beats every other source.
            environ: Stands in for the process's environment.
            check_rights: False plans as if the login had every right, for `export_proposal`.
                `apply` checks them either way.
            project: Shaped like `.loa.config.yaml`, and in its place. No project folder is then
                read or written. A token goes in `settings`, under `plugins` and then `graphql`
                or `gitea`, as `token`.
            home: The folder for the user's settings, state and caches, as `MELANGE_HOME`.

        Raises:
            ConfigError: The configuration is missing or wrong.
        """
        variables = dict(os.environ if environ is None else environ)
        variables |= {"MELANGE_HOME": os.fspath(home)} if home else {}
        start = Path(path) if project is None else None
        client = cls(Config(start, variables, settings or {}, project), plugins)
        client._check_rights = check_rights
        return client

    def close(self) -> None:
        """End its connections, let go of its files, and flush any telemetry."""
        for part in filter(None, map(vars(self).get, ("_cache", "_state"))):
            part.close()
        if self._transport:
            self._transport.close()
        self._config.meter.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def identity(self) -> Identity:
        """Who this construct is, and whom it knows."""
        return self._config.identity

    @property
    def transport(self) -> melange.transport.Transport:
        """The forge, for reading what is no thread. Write only through `apply`."""
        with self._making_transport:
            if self._transport is None:
                self._transport = self._plugins.transport(self._config.core.transport)
            return self._transport

    @property
    def state_folder(self) -> Path:
        """Where this user's journal and other lasting state are kept."""
        return self._config.folders.state

    @property
    def warnings(self) -> list[str]:
        """What has gone wrong so far without stopping anything: a broken plugin, say."""
        return list(dict.fromkeys((*self._config.warnings, *self._plugins.warnings)))

    def knows(self, name: str) -> bool:
        """Whether a construct is known. If not, the roster is read again first, if there is one."""
        return self._config.knows(name.strip().lower(), self.transport)

    def constructs(self, text: str = "") -> list[melange.protocol.Candidate]:
        """Who there is, by name. If the forge cannot be asked, what is stored answers.

        Args:
            text: A path, a package or a sentence. The likeliest receivers then come first: by
                `owns`, and then by their descriptions and the similar threads that they resolved.
        """
        from .protocol.ownership import ranked

        similar: Iterable[tuple[melange.Thread, float]] = ()
        try:
            self._config.read_roster(self.transport)
            if text.strip():
                draft = melange.protocol.Draft.from_message(text, to="", impact=None)
                found = self.similar(draft, limit=50)
                similar = zip(found, found.scores, strict=True)
        except (NotSignedIn, Unavailable) as error:
            self._config.warn(f"Only what is stored here was used. {error.message}")
        return ranked(self.identity, text, similar)

    def plugins(self) -> list[PluginInfo]:
        """Every plugin, with its hooks and whatever keeps it out of use."""
        return self._plugins.describe()

    def context(self, plugin: str) -> PluginContext:
        """What that plugin's hooks are given, for its commands and its own library calls."""
        return PluginContext(plugin, self._config, self)

    def settings(self) -> list[SettingInfo]:
        """Every setting, the plugins' too, and where its value came from. Secrets are hidden."""
        sections = sorted(self._plugins.settings().items())
        return [
            info
            for name, cls in [(None, CoreSettings), *sections]
            for info in self._config.describe(cls, name)
        ]

    def agree_to_project(self) -> list[SettingInfo]:
        """Accept each setting in which the project's file beats the user's own, and give those.

        Each is among the `warnings` until then, and again if the project changes its value.

        Raises:
            ConfigError: A file of settings is wrong, or the answer cannot be saved.
        """
        self.settings()
        return self._config.agree()

    # Reading

    def inbox(
        self,
        *,
        all: bool = False,
        accepted: bool = False,
        from_: str | Iterable[str] = (),
        impact: Impact | Iterable[Impact] = (),
        older_than: timedelta | None = None,
        snoozed: bool = False,
        owner: str | None = None,
    ) -> melange.Inbox:
        """The open threads addressed to this construct, most urgent first. Always asks the forge.

        Beside them are its `replies`, its `outcomes`, the `work` that it owes, and a count of the
        plans that wait.

        Args:
            all: Add the nice-to-have threads, which are otherwise only counted.
            accepted: List what is accepted and unresolved instead.
            from_: Keep only the threads of these constructs.
            impact: Keep only the threads with these impacts.
            older_than: Keep only the threads sent longer ago than this.
            snoozed: List what is snoozed instead, of every kind.
            owner: Keep only the threads of this login, of `me`, or of `none`.
        """
        self.transport.get_ready()
        only = self._glance.filter(parties=from_, impact=impact, older_than=older_than, owner=owner)
        found = self._reader.inbox(only, self.pending, all=all, accepted=accepted, snoozed=snoozed)
        # Only now is the roster known, which may have renamed this construct.
        self._config.check_construct()
        return found

    def brief(self) -> melange.Brief:
        """The ids of what the inbox holds, and what became of the proposals of the last 3 days.

        It asks the forge only if the store is over five minutes old, and waits four seconds at
        most. Without an answer it is marked `stale`. A hook should use `melange.read_brief`.
        """
        return self._glance.brief()

    def snooze(
        self, threads: Handles, duration: timedelta | None = None
    ) -> list[melange.protocol.Snooze]:
        """Hide threads from this user's inbox until the other side acts. The forge is not told.

        Args:
            threads: One handle, or several. A `ThreadDetail` is snoozed as it was read, so
                whatever has happened since brings it straight back.
            duration: Bring them back after this long in any case.

        Raises:
            NotFound: No thread fits a handle. Nothing is snoozed then.
            Ambiguous: Several do.
        """
        return self._reader.snooze(_listed(threads), duration)

    def unsnooze(self, threads: Handles) -> list[Ref]:
        """Bring threads back into the inbox, and give those that were snoozed."""
        return self._reader.unsnooze(_listed(threads))

    def threads(
        self,
        *,
        mine: bool = False,
        blocked: bool = False,
        resolved: bool = False,
        impact: Impact | Iterable[Impact] = (),
        older_than: timedelta | None = None,
        sync: bool = False,
        key: str | None = None,
        to: str | Iterable[str] = (),
        from_: str | Iterable[str] = (),
        owner: str | None = None,
        overdue: bool = False,
        progress: melange.protocol.Stage | Iterable[melange.protocol.Stage] = (),
    ) -> melange.Board:
        """The dashboard. It asks the forge if the store is over five minutes old.

        With `key`, `to`, `from_`, `owner`, `overdue` or `progress`, it always asks.

        Args:
            mine: Keep only what this construct sent or received.
            blocked: Keep only the threads that this construct is blocked on.
            resolved: Keep only the threads that ended in the last 30 days.
            impact: Keep only the threads with these impacts.
            older_than: Keep only the threads sent longer ago than this.
            sync: Read every thread from the forge anew.
            key: Give one thread for each receiver under this key, however old, by `progress`.
            to: Keep only the threads to these constructs.
            from_: Keep only the threads from these.
            owner: Keep only the threads of this login, of `me`, or of `none`.
            overdue: Keep only the overdue threads.
            progress: Keep only the threads that have come so far, such as `silent`.
        """
        only = self._glance.filter(
            senders=from_,
            receivers=to,
            impact=impact,
            older_than=older_than,
            owner=owner,
            overdue=overdue,
            progress=progress,
        )
        return self._glance.threads(
            only, key, mine=mine, blocked=blocked, resolved=resolved, sync=sync
        )

    def everything(
        self,
        *,
        max_age: timedelta = timedelta(minutes=5),
        sync: bool = False,
        finished_within: timedelta | None = None,
        among: Sequence[Ref] | None = None,
    ) -> melange.Listing[melange.Thread]:
        """Every thread of the organisation, however old.

        Args:
            max_age: Ask the forge what has changed if the store is older than this.
            sync: Read every thread from the forge anew.
            finished_within: Leave out those that finished longer ago, so that the call stays
                quick however long the history. Zero gives only the active ones.
            among: Leave out all but these.
        """
        return self._glance.everything(
            max_age=max_age, sync=sync, finished_within=finished_within, among=among
        )

    def report(
        self,
        *,
        since: timedelta = timedelta(days=30),
        to: str | Iterable[str] = (),
        from_: str | Iterable[str] = (),
    ) -> melange.insight.Report:
        """What each construct received, how soon it answered and fixed, and who still waits.

        It asks the forge what has changed. The result has `markdown()`, `html()` and `to_json()`.

        Args:
            since: How far back the period starts. What is still open counts however old it is.
            to: Count only the threads to these constructs.
            from_: Count only the threads from these.

        Raises:
            Unavailable: The forge failed, and has never been read to the end.
        """
        return self._reader.report(since, self._glance.filter(senders=from_, receivers=to))

    def export(self) -> Generator[dict[str, Any], None, None]:
        """Every thread's `to_json()`, with its text and `history`, by repository and number.

        It asks the forge what has changed, and then holds only a few threads at a time. If the
        forge fails, it gives what is stored, and `warnings` says so. `insight.csv_rows` makes
        a spreadsheet of it.

        Raises:
            Unavailable: The forge failed, and has never been read to the end.
        """
        from .insight.records import record_of

        yield from map(record_of, self._reader.each_in_full())

    def show(self, handle: melange.Handle) -> melange.Listing[melange.ThreadDetail]:
        """A listing of one thread with its whole conversation: fresh, or else marked stale.

        Raises:
            NotFound: No thread fits the handle.
            Ambiguous: Several do.
        """
        return self._reader.show(handle)

    def thread(self, handle: melange.Handle) -> melange.ThreadDetail:
        """One thread as it is now. Unlike `show`, it raises if the forge cannot be asked."""
        listing = self.show(handle)
        if listing.failure:
            raise listing.failure
        return listing[0]

    def find(self, handles: Iterable[melange.Handle]) -> list[Ref]:
        """The reference for each handle. Only a number or a title needs the forge.

        Raises:
            NotFound: No thread fits a handle.
            Ambiguous: Several do.
        """
        return self._reader.find(handles)

    def stored_detail(self, thread: melange.Thread) -> melange.ThreadDetail:
        """A listed thread with its stored text and replies. It never asks the forge."""
        return self._reader.detailed([thread])[0]

    def blockers(self, *, sync: bool = False) -> melange.insight.Blockers:
        """Who in the organisation waits on whom, and which constructs wait on each other.

        It asks the forge only if nothing is stored yet or, with `sync`, for what has changed.
        """
        return self._reader.blockers(sync=sync)

    def search(
        self, words: str, *, limit: int | None = 20, sync: bool = False
    ) -> melange.insight.Matches:
        """The stored threads whose title, body and replies hold all the words, best first.

        Args:
            words: Words, parts of words and "quoted phrases". Case and accents are ignored.
            limit: The most threads to give, or None for all.
            sync: Ask the forge what has changed first.
        """
        return self._reader.search(words, limit=limit, sync=sync)

    def similar(
        self,
        subject: melange.Handle | melange.protocol.Draft,
        *,
        limit: int = 5,
        sync: bool = False,
    ) -> melange.insight.Similar:
        """The stored threads whose title and fields are most like this, best first.

        Args:
            subject: A thread, its reference or number, a draft, or any other text, whose first
                line counts as its title.
            limit: The most threads to give. Those that share no telling word are left out.
            sync: Ask the forge what has changed first.

        Raises:
            NotFound: The reference or number is no thread's.
        """
        return self._reader.similar(subject, limit=limit, sync=sync)

    def likely_duplicates(
        self, subject: melange.Thread | melange.protocol.Draft
    ) -> melange.insight.Similar:
        """Up to three `similar` threads that are close enough for a warning, and mostly none.

        It never asks the forge, even if nothing is stored.
        """
        return self._reader.likely_duplicates(subject)

    def overview(
        self, *, sync: bool = False, finished_within: timedelta | None = None
    ) -> melange.insight.Overview:
        """The inbox, the dashboard and the waits at once, with every thread.

        Args:
            sync: Ask the forge what has changed first.
            finished_within: As for `everything`.
        """
        return self._reader.overview(sync=sync, finished_within=finished_within)

    def notes(self, subject: melange.ThreadDetail | melange.protocol.Draft) -> list[str]:
        """What plugins remark on a thread or a draft, each on one line that is safe to print."""
        return [harmless_line(n) for n in self._plugins.notes(subject)]

    # The focus

    def focus(self, handle: melange.Handle) -> melange.ThreadDetail:
        """Focus on a thread. A handle that fits none, or several, leaves the focus alone."""
        (thread,) = self.show(handle)
        self._focus.set(thread.ref)
        return thread

    def focused(self) -> Ref:
        """The thread in focus, which lapses after a day unused.

        Raises:
            NotFound: None is in focus. It never guesses one.
        """
        return self._focus.use()

    def unfocus(self) -> Ref | None:
        """Clear the focus, and say what it was."""
        return self._focus.clear()

    # Planning

    def send(
        self,
        to: str | Iterable[str],
        message: str = "",
        *,
        impact: Impact,
        intent: Intent = "request",
        title: str = "",
        experience: str = "",
        evidence: str = "",
        evidence_files: str | os.PathLike[str] | Iterable[str | os.PathLike[str]] = (),
        request: str = "",
        reasoning: str = "",
        block: bool = False,
        allow_unknown: bool = False,
        publish: bool = False,
        key: str | None = None,
        deadline: date | str | None = None,
    ) -> melange.Plan:
        """Plan a new thread, or an announcement: a thread for each of several receivers.

        Args:
            to: A construct's name, or `human` for this construct's own operator. A list, names
                with commas between, or `all` makes it an announcement.
            message: The experience, whose first line is the title, unless those are given.
            impact: How much it matters to the sender.
            intent: Whether it asks for a change, asks a question or reports something.
            title: One line that names it.
            experience: What the sender is experiencing.
            evidence: What shows it: logs, links or steps.
            evidence_files: Text files to add to the evidence, each as `PATH` or `PATH:FROM-TO`.
                Each is fenced, cut in the middle if need be, and linked if it is pushed.
            request: What would help.
            reasoning: Why it has this impact.
            block: Say that the sender is waiting on it.
            allow_unknown: Permit a construct that the configuration does not know.
            publish: Let a file from a private repository go where more people can read it.
            key: Its own name for the matter. A repeat writes nothing, from any machine, while that
                thread is active or declined. An announcement's reaches only new receivers, and is
                made from its words if none is given.
            deadline: The day by which it should be resolved, in the receiver's time zone.

        Raises:
            InvalidInput: The receiver is unknown, there is no text, the deadline is past or
                unclear, or a file cannot be used.
            Refused: A text is too long or holds a credential, a file is private, or the login
                lacks the right.
        """
        planner = self._planner
        draft = melange.protocol.Draft.from_message(
            message,
            to="",
            key=key,
            deadline=melange.protocol.read_day(deadline),
            title=title,
            impact=impact,
            intent=intent,
            experience=experience,
            evidence=evidence,
            request=request,
            reasoning=reasoning,
            block=block,
        )
        if isinstance(evidence_files, str | os.PathLike):
            evidence_files = [evidence_files]
        sources: tuple[str, ...] = ()
        if files := list(evidence_files):
            from .evidence.quoting import with_files

            draft, sources = with_files(draft, files, self._config, self.transport)
        drafts = planner.receivers.drafts(draft, to)
        return planner.send(drafts, sources, allow_unknown=allow_unknown, publish=publish)

    def act(
        self,
        action: melange.protocol.Action,
        threads: Handles,
        message: str = "",
        *,
        pr: str | int | None = None,
        to: str | None = None,
        impact: Impact | None = None,
        allow_unknown: bool = False,
        track: bool = False,
        tracked_in: str | int | Ref | None = None,
        of: melange.Handle | None = None,
        publish: bool = False,
        owner: str | None = None,
        deadline: date | str | None = None,
        key: str | None = None,
    ) -> melange.Plan:
        """Plan an action by its name. Each action is also a method of its own.

        A thread that the action does not fit gets a change with a `verdict` and no steps. So does
        one that is passed as a `Thread` and has changed since it was read.

        Args:
            action: Such as `accept` or `comment`.
            threads: One handle, or several.
            message: What to say with it. `decline` and `comment` need one.
            pr: For `resolve`, the fix. A bare number is in this construct's repository.
            to: For `amend`, the new receiver.
            impact: For `amend`, the new impact.
            allow_unknown: For `amend`, permit a construct that the configuration does not know.
            track: For `accept`, open an issue for the work in this construct's repository.
            tracked_in: For `accept`, name that issue instead. A bare number is in that repository.
            of: For `decline`, the thread of which these are duplicates.
            publish: With `track`, copy the thread's text even if more people can then read it.
                Otherwise such an issue holds only a link.
            owner: For `assign`, the login of the receiver's person.
            deadline: For `accept` and `amend`, the day by which it should be resolved.
            key: For `comment`, a name by which it lands once in each thread, from any machine.

        Raises:
            InvalidInput: There is no such action, or the arguments do not fit it.
            NotFound: No thread fits a number or a title.
            Ambiguous: Several do.
            Refused: The message is too long or holds a credential, or the original or the
                tracking issue cannot be one.
        """
        from .plans.change import State

        named = self._planner.outside_ref
        move = melange.protocol.Move(
            action,
            message,
            to and to.strip().lower(),
            impact,
            pull=None if pr is None else named(pr, "pull request"),
            track=track,
            tracked_in=None if tracked_in is None else named(tracked_in, "issue"),
            of=None if of is None else self.find([of])[0],
            owner=owner and owner.strip().removeprefix("@"),
            deadline=melange.protocol.read_day(deadline),
            key=key,
        )
        handles = _listed(threads)
        seen = {
            ref: State.of(handle, move) if isinstance(handle, melange.Thread) else None
            for ref, handle in zip(self.find(handles), handles, strict=True)
        }
        listed = not isinstance(threads, melange.Handle)
        return self._planner.move(
            seen, move, allow_unknown=allow_unknown, listed=listed, publish=publish and track
        )

    def accept(
        self,
        threads: Handles,
        message: str = "",
        *,
        track: bool = False,
        tracked_in: str | int | Ref | None = None,
        publish: bool = False,
        deadline: date | str | None = None,
    ) -> melange.Plan:
        """As the receiver, plan a promise to act. The arguments are those of `act`.

        A thread that is accepted already can still be tracked. When its tracking issue closes as
        completed, `reconcile` resolves it.
        """
        return self.act(
            "accept",
            threads,
            message,
            track=track,
            tracked_in=tracked_in,
            publish=publish,
            deadline=deadline,
        )

    def assign(self, threads: Handles, owner: str, message: str = "") -> melange.Plan:
        """As the receiver, plan to name its person for threads. That takes no right but to read."""
        return self.act("assign", threads, message, owner=owner)

    def decline(self, threads: Handles, reason: str) -> melange.Plan:
        """As the receiver, plan to close without acting, and say why."""
        return self.act("decline", threads, reason)

    def duplicate(
        self,
        threads: Handles,
        message: str = "",
        *,
        of: melange.Handle,
    ) -> melange.Plan:
        """As the receiver, plan to close threads as copies of another, which their senders follow.

        The original must be active, and addressed to this construct. If `of` is itself a
        duplicate, its own original is taken.
        """
        return self.act("decline", threads, message, of=of)

    def comment(self, threads: Handles, message: str, *, key: str | None = None) -> melange.Plan:
        """Plan a reply. Anyone may write one, in any thread. With a `key`, it lands only once."""
        return self.act("comment", threads, message, key=key)

    def resolve(
        self,
        threads: Handles,
        message: str = "",
        *,
        pr: str | int | None = None,
    ) -> melange.Plan:
        """Plan to close as done: as the receiver, or as the sender of an `ask` with a reply."""
        return self.act("resolve", threads, message, pr=pr)

    def block(self, threads: Handles, message: str = "") -> melange.Plan:
        """As the sender, plan to say that you are waiting."""
        return self.act("block", threads, message)

    def unblock(self, threads: Handles, message: str = "") -> melange.Plan:
        """As the sender, plan to say that you are no longer waiting."""
        return self.act("unblock", threads, message)

    def amend(
        self,
        threads: Handles,
        message: str = "",
        *,
        to: str | None = None,
        impact: Impact | None = None,
        allow_unknown: bool = False,
        deadline: date | str | None = None,
    ) -> melange.Plan:
        """From either side, plan a new impact, deadline or receiver, for whom it is open again."""
        return self.act(
            "amend",
            threads,
            message,
            to=to,
            impact=impact,
            allow_unknown=allow_unknown,
            deadline=deadline,
        )

    def withdraw(self, threads: Handles, message: str = "") -> melange.Plan:
        """As the sender, plan to take a thread back."""
        return self.act("withdraw", threads, message)

    def verify(self, threads: Handles, message: str = "") -> melange.Plan:
        """As the sender, plan to confirm that a resolution worked."""
        return self.act("verify", threads, message)

    def reopen(self, threads: Handles, message: str = "") -> melange.Plan:
        """Plan to open a declined or withdrawn thread again, or to follow up a resolved one."""
        return self.act("reopen", threads, message)

    def undo(self, plan: melange.Plan | str) -> melange.Plan:
        """Plan to put back each status, block, addressee, impact, owner and deadline that it set.

        What someone has changed since stays, as do comments and new threads. The preview says so.

        Args:
            plan: One from this user's journal, or its id.

        Raises:
            NotFound: There is no such plan.
            Refused: It has written nothing, or is half written.
        """
        return self._planner.undo(plan if isinstance(plan, str) else plan.id)

    def revise(self, plan: melange.Plan, wording: melange.protocol.Draft | str) -> melange.Plan:
        """The same plan in other words: a draft for one send, or a message for one action.

        Raises:
            InvalidInput: The plan holds anything else.
        """
        return self._planner.revise(plan, wording)

    def compose(self, changes: Iterable[melange.Change]) -> melange.Plan:
        """A plan of a plugin's own steps, with the usual checks and any labels that it lacks."""
        return self._planner.compose(list(changes))

    def reconcile(self) -> melange.Plan:
        """Plan to resolve every thread whose fix has merged or whose tracking issue is done.

        A thread that these do not resolve yet is `unchanged`, with the reason.
        """
        from .plans.reruns import with_half_repaired

        plan = self.compose(self._reconciler.changes())
        return with_half_repaired(plan, self._journal.unfinished_like(plan))

    # Applying

    def apply(
        self,
        plan: melange.Plan | Literal[0],
        *,
        approve: melange.Approver,
        progress: melange.OnProgress | None = None,
    ) -> melange.Receipt:
        """Write a plan, exactly once, if `approve` agrees to it.

        A failure before any thread is touched raises, and leaves the plan pending. A later one,
        or a rate limit, gives a partial receipt, which `resume` finishes.

        Args:
            plan: What to write. If the journal holds the same request, that plan is shown and
                finished instead: `would_apply` tells beforehand. The `sum` of no plans is 0.
            approve: Is shown the plan, and answers True or an `Approval` for a yes.
            progress: Hears how many threads are finished, and of each pause for the forge.

        Raises:
            NotApproved: The answer was no, or was for another plan.
            Refused: The plan is for another construct, forge or login, was rejected, or differs
                from the stored plan with its id. Or a policy objects, or `enabled` is off.
        """
        self._config.check_enabled()
        return self._applier.apply(self._summed(plan), approve, progress)

    def would_apply(self, plan: melange.Plan | Literal[0]) -> melange.Plan:
        """The plan that `apply` would run for this one: an earlier one, or else itself.

        Show this one to whoever approves, where that happens before `apply` is called. Its
        preview quotes the replies that have come since it was made.
        """
        return self._applier.would_apply(self._summed(plan))

    def propose(self, plan: melange.Plan | Literal[0], *, by: str = "script") -> melange.Entry:
        """Store a plan for a person to approve within seven days. `by` goes into the log.

        Raises:
            Refused: The plan has nothing to write.
        """
        return self._applier.propose(self._summed(plan), by)

    def export_proposal(
        self, plan: melange.Plan | Literal[0], path: str | os.PathLike[str], *, by: str = "script"
    ) -> melange.Plan:
        """Write what a plan asks for to a file, and give the plan under that proposal's id.

        With a login that can only read, open the client with `check_rights=False`.

        Args:
            plan: Sends and actions. Threads for which it has nothing to write are left out.
            path: A new file, or an earlier proposal's.
            by: Who proposes it, for the approver's preview and log.

        Raises:
            InvalidInput: The plan has a plugin's own steps or is too large, or the file cannot
                be written.
            Refused: The plan has nothing to write.
        """
        return self._exchange.export(self._review.passed(self._summed(plan)), Path(path), by)

    def import_proposal(self, path: str | os.PathLike[str]) -> melange.Plan:
        """Plan an exported proposal again, under this login. The file is not trusted.

        A thread that has changed since is skipped, and what an approval of the same file has
        written anywhere is `unchanged`. Pass the plan to `apply` or `propose`.

        Raises:
            InvalidInput: The file is damaged or too large, or asks for what `propose` cannot.
            Refused: It is for another construct or forge, or is over seven days old.
        """
        return self._exchange.plan(Path(path))

    def ping(self, entry: melange.Entry) -> list[melange.Notification]:
        """Have the notifiers tell the operator that this plan waits. They get none of its text."""
        from .notifications.prompts import ping

        self._config.check_enabled()
        return ping(self._config, self._plugins, entry.plan.id, entry.proposed_by)

    def remind(self) -> list[melange.Notification]:
        """Send each construct that has overdue threads one digest of them, at most once a day.

        A reminder that certainly failed is tried again by the next call.

        Raises:
            Unavailable: If the forge cannot be asked. What is stored may have been answered.
        """
        self._config.check_enabled()
        return self._remind(lambda thread: True)

    def undelivered(self) -> list[melange.Notification]:
        """The notifications that wait, as `failed`, and any that were interrupted, as `unknown`."""
        from .notifications.dispatcher import undelivered

        return undelivered(self._journal.outbox)

    def deliver(self) -> list[melange.Notification]:
        """Deliver the notifications that wait, as `apply`, `resume` and `watch` also do.

        It waits about a minute at most for a service that has asked for time.
        """
        from .notifications.calls import PATIENCE

        return self._dispatcher.deliver(PATIENCE) if self.undelivered() else []

    def resume(
        self, plan_id: str, *, progress: melange.OnProgress | None = None
    ) -> melange.Receipt:
        """Finish an interrupted plan, on the approval that it already has.

        Raises:
            NotApproved: It is still pending, or was rejected.
        """
        self._config.check_enabled()
        return self._applier.resume(plan_id, progress)

    def reject(self, plan_id: str, reason: str = "") -> melange.Entry:
        """Drop a pending plan, or give up on an unfinished one. What it wrote stays.

        Args:
            plan_id: The plan's id, or its start.
            reason: Why, for whoever proposed it. It stays in the journal, and off the forge.
        """
        return self._journal.reject(plan_id, reason)

    def pending(self) -> list[melange.Entry]:
        """The plans that wait for a person, oldest first."""
        return self._oldest_first("pending")

    def unfinished(self) -> list[melange.Entry]:
        """The approved plans that were applied in part, oldest first."""
        return self._oldest_first("partial")

    def log(self, limit: int = 20) -> list[melange.Entry]:
        """This construct's latest plans, newest first."""
        return self._journal.entries(limit=limit)

    def entry(self, plan_id: str) -> melange.Entry:
        """A stored plan, by its id or the start of it.

        Raises:
            NotFound: No plan's id starts so.
            Ambiguous: Several do.
        """
        return self._journal.entry(plan_id)

    def receipt(self, plan_id: str) -> melange.Receipt:
        """How far a stored plan has come, from the journal alone."""
        return self._applier.receipt(plan_id)

    # Following

    def wait(
        self,
        thread: melange.Handle,
        *,
        until: melange.Until = "reply",
        after: str | None = None,
        timeout: float | None = None,
        trouble: Callable[[str], object] | None = None,
        sleep: Callable[[float], object] | None = None,
    ) -> melange.Waited:
        """Sleep until a thread is answered, unless that is so now. It rides out an outage.

        Args:
            thread: The thread to wait on.
            until: `reply` waits until the other side writes or the status leaves open.
                `answer` waits until the other side has written since this one did, or the
                thread ends. `resolved` waits for the thread's end, which may be a decline. For a
                duplicate, that is its original's end, and the original is given.
            after: An earlier wait's `cursor`. Only newer words and a newer status count then, and
                a duplicate with none gives way to its original.
            timeout: The most seconds to wait.
            trouble: Hears of an outage or a rate limit, in one line.
            sleep: Takes each pause in the library's place, and may raise to end the wait.

        Raises:
            MelangeError: With the code `timeout`, when the time is up.
        """
        from .following.waiting import wait

        # Found once: a title or number may fit a second thread by tomorrow.
        ref = cache(lambda: self.find([thread])[0])
        ways = (lambda: self.thread(ref()), self._reader.or_its_original)
        return wait(*ways, until, after, timeout, trouble, sleep or clock.sleep)

    def wait_for_plan(
        self,
        plan_id: str,
        *,
        timeout: float | None = None,
        sleep: Callable[[float], object] | None = None,
    ) -> melange.Entry:
        """Sleep until a plan is applied, rejected, replaced or expired. It makes no request.

        Args:
            plan_id: The id of a plan in this user's journal, or its start.
            timeout: The most seconds to wait.
            sleep: Takes each pause in the library's place, and may raise to end the wait.

        Raises:
            NotFound: There is no such plan.
            MelangeError: With the code `timeout`, when the time is up.
        """
        from .following.waiting import wait_for_plan

        whole_id = self.entry(plan_id).plan.id
        return wait_for_plan(lambda: self.entry(whole_id), timeout, sleep or clock.sleep)

    def watch(
        self,
        *,
        name: str = "default",
        from_now: bool = False,
        once: bool = False,
        interval: float = 60,
        notify: bool = False,
        trouble: Callable[[str], object] | None = None,
    ) -> Generator[melange.Update, None, None]:
        """Each change in the organisation since the watcher of this name last ran, for ever.

        An update counts as taken when the next is asked for, so the one in hand when a watcher
        stops is told again.

        Args:
            name: Each name keeps its own position. A new watcher starts from now.
            from_now: Skip whatever this watcher has not told yet.
            once: End after catching up, and raise if the forge cannot be asked.
            interval: Seconds between looks at the forge.
            notify: Hand other people's changes to the notifiers. What waits for them is
                delivered either way.
            trouble: Hears of an outage, a rate limit or a failed notification, in one line.

        Raises:
            Refused: A watcher of this name is running already.
        """
        watcher = self._watcher(name, trouble)
        return watcher.follow(_interval(interval, once=once), from_now=from_now, notify=notify)

    def ingest(self, name: str, payload: Mapping[str, Any]) -> list[melange.Event]:
        """Read a webhook's thread again, and give its events since this home last ingested it.

        It writes nothing, and believes only the forge. So a delivery may be late, doubled or lost.
        `melange.http.check_signature` keeps strangers from spending the token's requests.

        Args:
            name: The header `X-GitHub-Event`, which Gitea sends too. Only `issues` and
                `issue_comment` concern a thread.
            payload: The delivery's JSON.

        Raises:
            InvalidInput: The payload is not that event's.
        """
        from .automation.triggers import issue_of

        ref = issue_of(name, payload)
        return self._watcher(_INGESTED, None).catch_up(ref) if ref else []

    def handle_event(
        self, name: str | None = None, payload: Mapping[str, Any] | None = None
    ) -> melange.Handled:
        """Record and announce one Actions event; by default, the one that started this workflow.

        It asks for no approval: it writes only what follows from what people did on the forge.

        Args:
            name: The event's name, such as `issues`.
            payload: Its JSON.
        """
        return self._workflow().handle(name, payload)

    def poll(
        self,
        *,
        once: bool = False,
        interval: float = 60,
        trouble: Callable[[str], object] | None = None,
    ) -> Generator[melange.Handled, None, None]:
        """Do the workflows' whole job, for every repository that has none, and give each round's.

        It labels, records, resolves, announces and reminds. Its first round starts from now, and
        each later one goes on where the last stopped, in this process or another.

        Args:
            once: End after one round, and raise if the forge cannot be asked.
            interval: Seconds between rounds.
            trouble: Hears of an outage or a rate limit, in one line.
        """
        from .following.polling import Poller

        watcher = self._watcher(_POLLER, trouble)
        parts = (self.transport, self._mirror, watcher, self._workflow(), self._dispatcher)
        return Poller(*parts, self._remind).rounds(_interval(interval, once=once))

    # Drafting

    def draft(
        self,
        job: melange.drafting.Job,
        *,
        drafter: str | None = None,
        consent: Callable[[str], bool] | None = None,
        progress: Callable[[str], object] | None = None,
    ) -> melange.drafting.Drafted:
        """Have a job's texts written. It plans and posts nothing.

        If no drafter answers well, the result is the note itself, and says why.

        Args:
            job: The note, and what it is about.
            drafter: Stands in for the setting: a name, or several with commas between.
            consent: Puts a question to the user. Without it, text goes only where they have
                allowed it before.
            progress: Hears each model's name as it is asked.
        """
        from .drafting.attempt import Attempt

        return Attempt(self._config, self._plugins, drafter, consent, progress).draft(job)

    # Setting up

    @classmethod
    def set_up(
        cls,
        path: str | os.PathLike[str] = ".",
        *,
        plugins: Iterable[object] = (),
        settings: Mapping[str, Any] | None = None,
        environ: Mapping[str, str] | None = None,
    ) -> melange.setup.Setup:
        """Begin to set up the project that holds `path`. Unlike `open`, it needs no identity."""
        from .setup.setup import begin

        given, variables = list(plugins), dict(os.environ if environ is None else environ)

        def opener(project: Path, content: Mapping[str, Any]) -> Melange:
            return cls(Config(project, variables, settings or {}, content), given)

        return begin(Path(path), opener)

    @classmethod
    def doctor(
        cls,
        path: str | os.PathLike[str] = ".",
        *,
        plugins: Iterable[object] = (),
        settings: Mapping[str, Any] | None = None,
        environ: Mapping[str, str] | None = None,
    ) -> list[Finding]:
        """Check the construct that `open` would open. A broken configuration is a finding too."""
        from .setup.doctor import examine, failure

        try:
            client = cls.open(path, plugins=plugins, settings=settings, environ=environ)
        except MelangeError as error:
            return [failure(error)]
        with client:
            return list(examine(client, client._config, client._plugins, lambda: client._mirror))

    def newcomers(self) -> list[Construct]:
        """The organisation's other constructs, each with only the facts that this one lacks.

        There are none where another repository keeps the roster, which this reads again.
        """
        from .setup.newcomers import newcomers

        self._config.read_roster(self.transport)
        return newcomers(self.transport, self.identity, self._config.warn)

    def create_labels(self) -> melange.Plan:
        """Plan the labels that are missing where this construct files its threads."""
        return self.compose(self._missing_labels())

    def setup_files(
        self, *parts: str, install_from: str | None = None
    ) -> list[melange.setup.FileChange]:
        """What the plugins would write into the project.

        Args:
            parts: Such as `workflows` and `claude`.
            install_from: Where a workflow gets Melange: a git URL, or a wheel's URL or path.
        """
        from .setup.changes import change_for
        from .setup.guesses import check_source

        if install_from:
            check_source(install_from)
        wanted = self._plugins.setup_files(frozenset(parts), install_from)
        return [change_for(self._config.project, file) for file in sorted(wanted)]

    def missing_rights(self) -> list[Finding]:
        """What keeps this login from sending, or from answering the constructs that it knows."""
        from .setup.needs import missing_rights

        self._mirror.learn_roster()
        return missing_rights(self._config, self.transport)

    def _missing_labels(self) -> list[melange.Change]:
        from .setup.needs import label_changes

        self._mirror.learn_roster()
        return label_changes(self.identity, self.transport)

    def _remind(self, keeps: Callable[[melange.Thread], bool]) -> list[melange.Notification]:
        from .notifications.prompts import remind

        overdue = self.threads(overdue=True)
        if overdue.failure:
            raise overdue.failure
        return remind(self._dispatcher, self._reader.detailed([*filter(keeps, overdue)]))

    def _watcher(self, name: str, trouble: Callable[[str], object] | None) -> Watcher:
        from .following.bookmark import Bookmark
        from .following.waiting import Troubles
        from .following.watching import Watcher

        bookmark = Bookmark(self._state, name)
        return Watcher(self._mirror, self._journal, bookmark, self._dispatcher, Troubles(trouble))

    def _workflow(self) -> Workflow:
        from .automation.workflow import Workflow

        self._config.check_enabled()
        # A runner starts with no copy of the roster.
        self._mirror.learn_roster()
        parts = (self._mirror, self._reconciler, self._planner, self._applier, self._dispatcher)
        return Workflow(self._config, *parts, self._remind, self._missing_labels)

    def _summed(self, plan: melange.Plan | Literal[0]) -> melange.Plan:
        return self.compose([]) if isinstance(plan, int) else plan

    def _load_for_writing(self) -> None:
        """It takes about as long as a plan's first request, and so can be done meanwhile."""
        from .plans.apply import get_ready

        self._plugins.load_all()
        get_ready()
        # A send's preview names the likely duplicates.
        import_module(".reader", __package__)
        import_module(".insight.views", __package__)

    def _secrets(self) -> dict[str, str]:
        return self._config.secrets(self._plugins.settings())

    def _oldest_first(self, state: melange.PlanState) -> list[melange.Entry]:
        from .plans.states import plan_states

        # Every inbox asks, and there are mostly none, so the code for plans need not load.
        if state not in plan_states(self._state, timedelta(0)).values():
            return []
        return self._journal.entries(state)[::-1]

    # Each part is imported and made on first use, so that a command starts quickly.

    @cached_property
    def _state(self) -> UserState:
        return UserState(self._config, self.transport.forge)

    @cached_property
    def _cache(self) -> Cache:
        from .store.cache import Cache

        return Cache(self._config, self._state)

    @cached_property
    def _glance(self) -> Glance:
        from .glance import Glance

        return Glance(self._config, self.transport, self._state, self._cache, lambda: self._mirror)

    @cached_property
    def _mirror(self) -> Mirror:
        from .store.mirror import Mirror

        return Mirror(self._config, self.transport, self._state, self._cache)

    @cached_property
    def _reader(self) -> Reader:
        from .reader import Reader

        return Reader(self._config, self.transport, self._state, self._cache, lambda: self._mirror)

    @cached_property
    def _focus(self) -> Focus:
        from .state.attention import Focus

        return Focus(self._state)

    @cached_property
    def _journal(self) -> Journal:
        from .plans.journal import Journal

        return Journal(self._state)

    @cached_property
    def _planner(self) -> Planner:
        self.transport.get_ready()
        from .plans.planner import Planner

        parts = (self._config, self.transport, self._mirror, self._journal)
        planner = Planner(*parts, self._secrets, self._review, check_rights=self._check_rights)
        in_thread(self._load_for_writing, None)
        return planner

    @cached_property
    def _exchange(self) -> Exchange:
        from .plans.proposal import Exchange

        return Exchange(self._config, self.transport, self._mirror, self._planner, self.find)

    @cached_property
    def _applier(self) -> Applier:
        from .plans.apply import Applier

        parts = (self._config, self.transport, self._mirror, self._journal)
        return Applier(*parts, self._dispatcher, self._review)

    @cached_property
    def _review(self) -> Review:
        from .plans.approval import Review

        return Review(self._config, self._plugins, self.transport)

    @cached_property
    def _dispatcher(self) -> Dispatcher:
        from .notifications.dispatcher import Dispatcher

        return Dispatcher(self._config, self.transport, self._plugins, self._journal.outbox)

    @cached_property
    def _reconciler(self) -> Reconciler:
        from .automation.reconcile import Reconciler

        return Reconciler(self._config, self.transport, self._mirror)


def _interval(seconds: float, *, once: bool) -> float | None:
    if not 1 <= seconds <= _DAY:
        raise InvalidInput(f"The interval must be from 1 to {_DAY:,} seconds.")
    return None if once else seconds


def _listed(threads: Handles) -> list[melange.Handle]:
    return [threads] if isinstance(threads, melange.Handle) else list(threads)

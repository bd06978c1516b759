"""`melange champion`."""

from __future__ import annotations

import time
from datetime import timedelta

import click

from melange import InvalidInput, NotApproved, NotFound, Ref, Unavailable
from melange.protocol import harmless_line
from melange_cli.api import DURATION, Session, command, group

from .champion import Champion
from .claims import Activity
from .report import Report
from .settings import RECORDS
from .standing import Standing
from .verdicts import GRANTABLE

_EXIT_PARTIAL = 6


@group(example="melange champion plan")
def champion(session: Session) -> None:
    """A deputy that promotes good threads and merges safe pull requests."""


@command(example="melange champion plan\nmelange champion plan --pr 7")
@click.option("--issue", metavar="REF", help="Judge only this thread, proposal or epic.")
@click.option("--pr", metavar="REF", help="Judge only this pull request.")
def plan(session: Session, issue: str | None, pr: str | None) -> None:
    """Judge the queues, and store one plan for `melange approve`. It writes nothing."""
    if issue is not None and pr is not None:
        raise click.UsageError("Give --issue or --pr, not both.")
    deputy = Champion(session.client)
    if (named := issue if pr is None else pr) is not None:
        only = _named(session, named, is_pull=pr is not None)
        _show_one(session, deputy.plan(only), only)
    else:
        _show_pass(session, deputy.plan())


@command(example="melange champion run --every 10m", writes=True)
@click.option("--every", type=DURATION, help="Keep going, with this pause between passes.")
def run(session: Session, every: timedelta | None) -> None:
    """As plan, but apply what a standing approval covers."""
    deputy = Champion(session.client)
    if every is None:
        done = deputy.run()
        _show_pass(session, done)
        if done.unfinished:
            session.exit_code = _EXIT_PARTIAL
        return
    if not every:
        raise click.BadParameter("It must be more than nothing.", param_hint="--every")
    with Activity(session.client).watching():
        while True:
            try:
                _show_pass(session, deputy.run())
            except Unavailable as error:
                session.complain(error)
            session.flush()
            session.say()
            time.sleep(every.total_seconds())


@command(example="melange champion report")
def report(session: Session) -> None:
    """The last day's work, the merges on hold, and what waits for you."""
    found = Champion(session.client).report()
    session.say(str(found))
    session.emit(found.to_json())


@command(example="melange champion probe")
def probe(session: Session) -> None:
    """Say what the Champion is doing, without asking the forge."""
    doing = Champion(session.client).probe()
    session.say(f"AGENT:Champion:{doing}")
    session.emit({"agent": "Champion", "doing": doing})


@command(
    example="melange champion grant --repo beacon --verdict merge --limit 5 --for 7d", writes=True
)
@click.option("--repo", "repos", multiple=True, required=True, help="Where it may write.")
@click.option(
    "--verdict",
    "verdicts",
    multiple=True,
    required=True,
    type=click.Choice(GRANTABLE),
    help="What it may apply.",
)
@click.option("--limit", type=click.IntRange(min=1), required=True, help="Items in one pass.")
@click.option("--for", "period", type=DURATION, required=True, help="How long it lasts.")
def grant(
    session: Session,
    repos: tuple[str, ...],
    verdicts: tuple[str, ...],
    limit: int,
    period: timedelta,
) -> None:
    """Give `run` a standing approval. --repo and --verdict may be repeated."""
    if not session.interactive:
        raise InvalidInput("A standing approval is granted only by a person at a terminal.")
    standing = Standing(session.client)
    approval = standing.draw_up(repos, verdicts, limit, period)
    session.note(f"`melange champion run` may write without asking: {approval.terms}.")
    for setting in session.client.settings():
        name = setting.key.removeprefix("plugins.champion.")
        if name != setting.key and name not in RECORDS and setting.value:
            session.note(harmless_line(f"  {name}: {setting.value}"))
    session.note("Any change to the Champion's settings pauses it.")
    session.note("Accepting a thread still waits for you.")
    if not session.confirm("Grant this standing approval?"):
        raise NotApproved("Cancelled. Nothing was granted.")
    standing.grant(approval)
    session.say(f"✓ Granted. To end it: melange champion revoke {approval.id}")


@command(example="melange champion revoke", writes=True)
@click.argument("approval_id", metavar="[ID]", required=False)
def revoke(session: Session, approval_id: str | None) -> None:
    """End a standing approval, or all of this construct's."""
    ended = [approval.id for approval in Standing(session.client).revoke(approval_id)]
    session.say(f"✓ Revoked {', '.join(ended)}" if ended else "There is no standing approval.")
    session.emit({"revoked": ended})


for _member in (plan, run, report, probe, grant, revoke):
    champion.add_command(_member)


def _named(session: Session, text: str, *, is_pull: bool) -> Ref:
    """A bare number is in this construct's repository, unless it fits a thread."""
    client = session.client
    own = Ref.parse(f"{client.identity.repo}#{text.removeprefix('#')}")
    if is_pull:
        if not (own or Ref.parse(text, client.identity.org)):
            raise InvalidInput(f"`{text}` names no pull request.", "Use 7, repo#7 or its URL.")
        (ref,) = client.find([own or text])
    else:
        try:
            (ref,) = client.find([text])
        except NotFound:
            if not own:
                raise
            ref = own
    seen = client.transport.look(issues=[ref])
    if ref not in (seen.pulls if is_pull else seen.issues):
        raise NotFound(f"There is no {'pull request' if is_pull else 'issue'} {ref}.")
    return ref


def _show_pass(session: Session, done: Report) -> None:
    _show_items(session, done)
    session.say(f"\n{done}")
    session.emit(done.to_json())


def _show_one(session: Session, done: Report, ref: Ref) -> None:
    """One item says nothing of how many merges are held, so it gets no report."""
    _show_items(session, done)
    if not done.items:
        session.say(f"{ref.short} is on hold, unchanged since its verdict, or in no queue.")
    for step in done.next_steps():
        session.say(harmless_line(step))
    data = done.to_json()
    session.emit({key: data[key] for key in ("items", "plan", "next_steps")})


def _show_items(session: Session, done: Report) -> None:
    for item in done.items:
        session.say(f'{item.verdict:<8} {item.ref.short} "{harmless_line(item.title)}"', bold=True)
        for reason in item.reasons:
            session.say(f"{'':<8} {harmless_line(reason)}")
    if not (done.items or done.deeds):
        session.say("No work in what could be read" if done.notes else "No work for Champion")

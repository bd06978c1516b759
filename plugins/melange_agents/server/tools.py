"""The tools that make no plan. Each takes a client first, and then what an agent gives it.

A docstring or a description here is all that an agent reads of a tool.
"""

from collections.abc import Sequence
from datetime import timedelta
from operator import itemgetter
from typing import Annotated

from anyio import sleep, to_thread
from mcp.server.mcpserver import Context
from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from melange import InvalidInput, Refused, Until
from melange.aio import AsyncMelange
from melange.protocol import Impact, Stage

from .answers import PAGE, Json, fate, marked, next_step, page, plan_json, row, summary

_LISTS = ("threads", "replies", "outcomes", "work")
_BRIEF_LISTS = ("triage", "replies", "outcomes", "work", "overdue", "pending")
_DAY = 86_400

# A bare number is taken too. Each tool that said so would lengthen the list that agents read.
_Ref = str | SkipJsonSchema[int]
_OneRef = Annotated[
    _Ref, Field(description="repo#N, a URL, or a number or title that fits one thread.")
]
Refs = Annotated[
    _Ref | Annotated[list[_Ref], Field(min_length=1)], Field(description="repo#N, or a list.")
]
# Likewise null, and a single name.
_Text = str | SkipJsonSchema[None]
_Names = SkipJsonSchema[str] | Sequence[str]
_Senders = Annotated[_Names, Field(alias="from")]
_Impacts = Impact | Sequence[Impact]
_Owner = Annotated[_Text, Field(description="A login, `me` or `none`.")]
_Days = Annotated[float, Field(gt=0, le=3650, description="Bring it back after this long.")]
_Limit = Annotated[int, Field(ge=1, le=100)]
_Cursor = Annotated[_Text, Field(description="The last page's `next_cursor`.")]


async def brief(client: AsyncMelange) -> Json:
    """Say cheaply what waits, by id alone, and what became of recent proposals. Start here."""
    data = (await client.brief()).to_json()
    counts = {name: len(data[name]) for name in _BRIEF_LISTS}
    shown = {name: data[name][:PAGE] for name in _BRIEF_LISTS}
    return data | shown | {"verdicts": dict([*data["verdicts"].items()][-PAGE:]), "counts": counts}


async def inbox(
    client: AsyncMelange,
    all: Annotated[bool, Field(description="Include nice-to-have threads.")] = False,
    accepted: Annotated[bool, Field(description="List accepted, unresolved ones.")] = False,
    senders: str | Sequence[str] = (),
    impact: _Impacts = (),
    owner: _Owner = None,
    snoozed: Annotated[bool, Field(description="List what is snoozed instead.")] = False,
    limit: _Limit = PAGE,
    cursor: _Cursor = None,
) -> Json:
    """List the open threads sent to this construct, most urgent first. `show` has their text.

    `replies` are its other threads in which it is this construct's turn. `outcomes` are those
    that others ended, each with the `reason`. `work` is what it has accepted and still owes,
    most pressing first. `hidden` counts nice-to-have threads, and `pending` plans that wait.
    """
    found = await client.inbox(
        all=all, accepted=accepted, from_=senders, impact=impact, owner=owner, snoozed=snoozed
    )
    data = found.to_json()
    # A thread that is owed may have a reply too, and is then in two lists.
    rows, place = page(
        [(name, thread) for name in _LISTS for thread in data[name]],
        limit,
        cursor,
        key=lambda each: f"{each[0]} {each[1]['id']}",
        show=lambda each: {each[0]: row(each[1], to=client.identity.name)},
    )
    return data | {name: [each[name] for each in rows if name in each] for name in _LISTS} | place


async def threads(
    client: AsyncMelange,
    mine: Annotated[bool, Field(description="Only from or to this construct.")] = False,
    blocked: Annotated[bool, Field(description="Only those it sent and waits on.")] = False,
    resolved: Annotated[bool, Field(description="Only those finished in 30 days.")] = False,
    impact: _Impacts = (),
    key: Annotated[
        _Text, Field(description="Each receiver's `progress` under this key, however old.")
    ] = None,
    progress: SkipJsonSchema[Stage] | Sequence[Stage] = (),
    to: _Names = (),
    from_: _Senders = (),
    owner: _Owner = None,
    overdue: bool = False,
    sync: Annotated[bool, Field(description="Skip the five-minute cache.")] = False,
    limit: _Limit = PAGE,
    cursor: _Cursor = None,
) -> Json:
    """List the organisation's threads by category, as on the dashboard. Filters combine."""
    board = await client.threads(
        mine=mine,
        blocked=blocked,
        resolved=resolved,
        impact=impact,
        key=key,
        progress=progress,
        to=to,
        from_=from_,
        owner=owner,
        overdue=overdue,
        sync=sync,
    )
    # A large organisation's dashboard takes long enough to hold up other calls.
    data = await to_thread.run_sync(board.to_json)
    rows, place = page(data["threads"], limit, cursor, key=itemgetter("id"), show=_on_board)
    viewer = {"construct": client.identity.name, "targets": client.identity.targets}
    # A ring's names come from threads, like their `from` and `to`.
    rings = {"untrusted": {"cycles": data.pop("cycles")}}
    return viewer | data | {"threads": rows} | rings | place


async def show(
    client: AsyncMelange, ref: _OneRef, limit: _Limit = PAGE, cursor: _Cursor = None
) -> Json:
    """Read a thread afresh: its four fields, and a page of its conversation, oldest first."""
    data = (await client.show(ref)).to_json()
    (thread,) = data.pop("threads")
    replies, place = page(thread.pop("conversation"), limit, cursor, key=str, show=marked)
    return {"thread": marked(thread), "conversation": replies} | data | place


async def search(
    client: AsyncMelange,
    words: Annotated[str, Field(description='All must occur. "Quotes" make a phrase.')],
    limit: _Limit = 10,
) -> Json:
    """Search the titles, fields and replies of all the organisation's threads, best first."""
    data = (await client.search(words, limit=limit, sync=True)).to_json()
    return data | {"threads": [row(each) for each in data["threads"]]}


async def similar(
    client: AsyncMelange,
    text: Annotated[str, Field(description="A message, or a thread's reference.")],
    limit: _Limit = 5,
) -> Json:
    """List the organisation's threads that are most like this, to avoid asking twice.

    A `score` of about 0.45 or more, out of 1, is often the same matter.
    """
    data = (await client.similar(text, limit=limit)).to_json()
    return data | {"threads": [row(each) for each in data["threads"]]}


async def blockers(client: AsyncMelange, limit: _Limit = PAGE, cursor: _Cursor = None) -> Json:
    """List every thread whose sender is blocked, longest first, and any deadlocked `cycles`."""
    data = (await client.blockers(sync=True)).to_json()
    rows, place = page(data["threads"], limit, cursor, key=itemgetter("id"), show=row)
    shown = {each["id"] for each in rows}
    waits = [each for each in data.pop("waits") if each["id"] in shown]
    # The names in both come from threads.
    named = {"untrusted": {"waits": waits, "cycles": data.pop("cycles")}}
    return data | {"threads": rows} | named | place


async def constructs(
    client: AsyncMelange,
    text: Annotated[str, Field(description="A path, a package or a sentence.")] = "",
) -> Json:
    """List who there is and what each owns. With `text`, the likeliest receivers come first."""
    found = [each._asdict() for each in await client.constructs(text)]
    return {"constructs": [{"name": each.pop("name"), "untrusted": each} for each in found]}


async def report(
    client: AsyncMelange,
    days: Annotated[int, Field(ge=1, le=365)] = 30,
    to: _Names = (),
    from_: _Senders = (),
) -> Json:
    """Get each construct's counts and times to respond and to fix, as Markdown."""
    found = await client.report(since=timedelta(days), to=to, from_=from_)
    left_out = [each._asdict() for each in found.left_out]
    trust = {"stale": found.stale, "complete": found.complete}
    return trust | {"untrusted": {"markdown": found.markdown(), "left_out": left_out}}


async def wait(
    client: AsyncMelange,
    context: Context,
    ref: _OneRef | SkipJsonSchema[None] = None,
    until: Until = "reply",
    after: Annotated[
        _Text, Field(description="An earlier wait's `cursor`: only what is newer counts.")
    ] = None,
    plan: Annotated[_Text, Field(description="A plan's id, in place of `ref`.")] = None,
    timeout: Annotated[float, Field(ge=0, le=_DAY, description="Seconds.")] = 50,  # noqa: ASYNC109
) -> Json:
    """Wait until the other side replies or the status leaves open, unless that is so now.

    `answer` waits for their words or the thread's end, and `resolved` for the end alone, which
    may be a decline. With `plan`, wait for your person's verdict on it. On the error `timeout`,
    call it again: nothing is missed in between.
    """
    waited = 0.0

    async def pause(seconds: float) -> None:
        nonlocal waited
        await context.report_progress(waited, timeout)
        await sleep(seconds)
        waited += seconds

    if plan and ref is None and not after:
        return await fate(client, await client.wait_for_plan(plan, timeout=timeout, sleep=pause))
    if plan or ref is None:
        raise InvalidInput("Give either `ref`, with any `after`, or `plan`.", code="usage")
    found = await client.wait(ref, until=until, after=after, timeout=timeout, sleep=pause)
    data = found.to_json()
    return data | {"thread": summary(data["thread"]), "answer": list(map(marked, data["answer"]))}


async def pending(
    client: AsyncMelange,
    id: Annotated[_Text, Field(description="One plan, in whatever state.")] = None,
    limit: _Limit = PAGE,
    cursor: _Cursor = None,
) -> Json:
    """List the plans that wait for your person, and any that were interrupted.

    With `id`, say what became of that plan, and which threads it wrote.
    """
    if id:
        return await fate(client, await client.entry(id), limit, cursor)
    entries = await client.unfinished() + await client.pending()
    plans, place = page(entries, limit, cursor, key=lambda each: each.plan.id, show=plan_json)
    return {"plans": plans} | place


async def snooze(
    client: AsyncMelange,
    ref: Refs,
    days: _Days | SkipJsonSchema[None] = None,
    cancel: Annotated[bool, Field(description="Bring it back now.")] = False,
) -> Json:
    """Hide threads from your person's inbox until the other side acts. Only if they ask.

    It takes effect at once, and writes nothing to the forge.
    """
    if cancel:
        return {"cancelled": list(map(str, await client.unsnooze(ref)))}
    snoozes = await client.snooze(ref, timedelta(days=days) if days else None)
    return {"snoozed": [each.to_json() for each in snoozes]}


async def reject(client: AsyncMelange, id: str) -> Json:
    """Drop a pending plan. Do so before you propose other words, or both might be sent."""
    if (entry := await client.entry(id)).state == "partial":
        raise Refused(f"Plan {entry.plan.id} is not yours to drop.", next_step(entry))
    return {"plan": plan_json(await client.reject(entry.plan.id))}


def _on_board(thread: Json) -> Json:
    return row(thread, "category", "progress", "key")


READING = (
    brief,
    inbox,
    threads,
    show,
    search,
    similar,
    blockers,
    constructs,
    report,
    wait,
    pending,
)

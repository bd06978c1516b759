"""`report`: a history worked out on paper, and each format of it."""

import json
import os
import re
import sys
from datetime import UTC, date, datetime, timedelta
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

from melange import InvalidInput, approve_all
from melange.aio import AsyncMelange
from melange.insight.figures import Figures, Mark, figures_of
from melange.store import store

HOUR, FORTNIGHT = timedelta(hours=1), timedelta(days=14)
TITLES = [
    "<script>alert(1)</script> <img src=x> &amp; {{ 7 * 7 }}",
    "a | b \\| c ``d` **e** [f](https://example.com) ![g](x) [bold]h",
    "`@mira fixes #1 :tada: $x$ Café 导出",
]


@pytest.fixture
def at(graphql, time):
    """Stops both clocks at a day and an hour of March 2026, whose 2nd is a Monday."""

    def at(day, hour):
        time.move_to(datetime(2026, 3, day, hour, tzinfo=UTC), stopped=True)
        return graphql

    return at


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data)

    def all(self, name):
        return [attributes for tag, attributes in self.tags if tag == name]


def test_a_fortnight_worked_out_on_paper(at):
    """The period runs from noon on the 4th to noon on the 18th."""
    ignored = at(1, 12).send("Never answered", by="beacon", to="atlas")
    early = at(2, 12).send("Sent and accepted before the period", block=True)
    at(3, 12).do("beacon", "accept", early.id)
    noisy = at(5, 9).send("Answered after others spoke")
    at(5, 10).hub.issue(noisy.id).comment("helper[bot]", "Thanks for the report")
    at(5, 11).hub.issue(noisy.id).comment("stranger", "Me too")
    at(5, 12).do("atlas", "comment", noisy.id, "Any news?")
    at(5, 13).do("beacon", "comment", noisy.id, "Looking")  # A response in 4 h.
    at(6, 12).do("beacon", "resolve", early.id)  # A fix in 96 h, and blocked for 48 h of ours.
    at(8, 12).do("atlas", "block", noisy.id)
    at(9, 6).do("atlas", "unblock", noisy.id)  # 12 h on Sunday, and 6 h in the next week.
    refused = at(9, 9).send("Refused", by="ledger-api")
    at(9, 11).do("beacon", "decline", refused.id, "No")  # A response in 2 h, and no fix.
    at(10, 9).do("beacon", "resolve", noisy.id)  # A fix in 120 h.
    at(10, 10).do("atlas", "verify", early.id)
    moved = at(10, 12).send("Sent to the wrong team", to="ledger-api", block=True)
    at(11, 12).do("ledger-api", "amend", moved.id, to="beacon")  # 24 h, and then beacon's 168 h.
    at(12, 12).do("beacon", "accept", moved.id)  # A response in 24 h.
    unfixed = at(16, 9).send("Fixed badly", by="ledger-api")
    at(16, 10).do("beacon", "resolve", unfixed.id)  # A response in 1 h.
    dropped = at(16, 12).send("Taken back", to="ledger-api")
    at(17, 9).do("ledger-api", "reopen", unfixed.id, "Still wrong")  # No fix, and a new thread.
    at(17, 11).do("atlas", "withdraw", dropped.id)
    at(17, 12).do("beacon", "block", ignored.id)  # 24 h.

    org = at(18, 12)
    data = org.cli("beacon", "report", "--since=14d", "--json").json

    expected = {
        "name": ["atlas", "beacon", "ledger-api", "acme"],
        "open_at_start": [1, 1, 0, 2],
        "received": [0, 5, 1, 6],
        "answered": [0, 4, 0, 4],
        "resolved": [0, 2, 0, 2],
        "declined": [0, 1, 0, 1],
        "duplicates": [0, 0, 0, 0],
        "withdrawn": [0, 0, 1, 1],
        "reopened": [0, 1, 0, 1],
        "closed_otherwise": [0, 0, 0, 0],
        "open": [1, 2, 0, 3],
        "overdue": [1, 0, 0, 1],
        "median_first_response_seconds": [None, 3 * 3600, None, 3 * 3600],
        "p90_first_response_seconds": [None, 24 * 3600, None, 24 * 3600],
        "median_resolution_seconds": [None, 108 * 3600, None, 108 * 3600],
        "p90_resolution_seconds": [None, 120 * 3600, None, 120 * 3600],
        "blocked_seconds": [24 * 3600, (48 + 18 + 168) * 3600, 24 * 3600, 282 * 3600],
    }
    rows = [*data["constructs"], data["total"]]
    assert {key: [row[key] for row in rows] for key in rows[0]} == expected
    assert [(each["id"], each["waiting_since"]) for each in data["threads"]] == [
        (ignored.id, "2026-03-01T12:00:00Z"),
        (moved.id, "2026-03-10T12:00:00Z"),
        ("acme/ledger-api#3", "2026-03-17T09:00:00Z"),
    ]
    assert data["cycles"] == [["atlas", "beacon"]]

    report = org.open("atlas").report(since=FORTNIGHT)
    assert report.to_json()["constructs"] == data["constructs"]
    assert {
        monday: (week.received, week.answered, week.resolved, week.blocked / HOUR)
        for monday, week in report.weeks.items()
    } == {
        date(2026, 3, 2): (1, 1, 1, 48 + 12),
        date(2026, 3, 9): (2, 2, 1, 6 + 24 + 108),
        date(2026, 3, 16): (3, 1, 0, 60 + 24),
    }

    shown = {
        "terminal": org.cli("beacon", "report", "--since=14d", COLUMNS="80").out,
        "markdown": report.markdown().replace("|", " ").replace("*", "").replace("`", ""),
        "page": " ".join(Page(report.html()).texts),
    }
    for form, text in shown.items():
        for line in [
            "beacon 1 5 2 2 2 0 4",
            "beacon 1 0 0 1 0",
            "beacon 3h 1d 4.5d 5d 9.8d",
            "9 Mar 2026 2 2 1 1 13h 5d 5.8d",
            "Never answered atlas overdue 17d",
            "atlas beacon 1 8d",
            "Waiting on each other: atlas → beacon → atlas",
        ]:
            assert line in " ".join(text.split()), form
    assert max(map(len, shown["terminal"].splitlines())) <= 80
    narrow = org.cli("beacon", "report", "--since=14d", COLUMNS="40").out
    assert "\nbeacon\n  At start: 1 • Received: 5 • Fixed: 2\n" in narrow


@pytest.mark.parametrize(
    ("count", "median", "p90"), [(1, 1, 1), (2, 1.5, 2), (10, 5.5, 9), (11, 6, 10), (70, 35.5, 63)]
)
def test_the_median_and_the_90th_percentile(count, median, p90):
    marks = [Mark("answered", "beacon", None, n * HOUR) for n in range(count, 0, -1)]
    found = figures_of(Figures, marks)
    assert (found.median_first_response, found.p90_first_response) == (median * HOUR, p90 * HOUR)


def test_what_is_done_by_hand_on_the_forge_counts(at):
    fixed, refused = (at(2, 9).seed(block=True) for _ in range(2))
    at(2, 12)
    fixed.close(by="tomas")
    at(2, 14)
    refused.close("NOT_PLANNED", by="tomas")
    total = at(3, 9).open("beacon").report().total
    assert (total.resolved, total.declined, total.open) == (1, 1, 0)
    assert (total.median_resolution, total.blocked) == (3 * HOUR, (3 + 5) * HOUR)


@pytest.mark.parametrize(
    ("end", "still_open", "hours"),
    [
        (("beacon", "accept"), 1, 16 * 24),
        (("beacon", "resolve"), 0, 8 * 24),
        (("atlas", "withdraw"), 1, 16 * 24),
    ],
)
def test_a_duplicate_is_no_refusal_and_blocks_until_its_original_ends(
    local, time, end, still_open, hours
):
    def on(day):
        time.move_to(datetime(2026, 3, day, 12, tzinfo=UTC), stopped=True)
        return local

    original, copy = on(2).send(), on(2).send("The same", by="ledger-api", block=True)
    on(3).do("beacon", "duplicate", copy.id, of=original.id)
    on(10).do(*end, original.id)

    report = on(18).open("beacon").report()
    beacon = report.constructs[1]
    # With its original withdrawn, the copy is open again, and so counts as no duplicate.
    duplicates = int(end[1] != "withdraw")
    assert (beacon.duplicates, beacon.declined, beacon.open) == (duplicates, 0, still_open)
    assert beacon.blocked == hours * HOUR
    assert [wait.waiter for wait in report.waits] == ["ledger-api"] * still_open
    assert ("| blocked |" in report.markdown()) == bool(still_open)
    # This period starts two days into the block, and a day after the duplicate was closed.
    later = local.open("beacon").report(since=FORTNIGHT).total
    assert (later.duplicates, later.blocked) == (0, (hours - 48) * HOUR)


def test_an_action_counts_before_its_labels_have_caught_up(at):
    issue = at(2, 9).seed(block=True)
    at(2, 12)
    issue.comment("tomas", "/resolve")
    total = at(3, 9).open("beacon").report().total
    assert (total.answered, total.resolved, total.open) == (1, 1, 0)
    assert total.median_resolution == total.blocked == 3 * HOUR


def test_an_outsider_blocks_nobody_and_invents_no_construct(at):
    for to in "beacon", "spam":
        at(2, 9).seed(to=to, block=True).author = at(2, 9).hub.actor("stranger")
    at(2, 9).seed(to="human")
    report = at(18, 9).open("beacon").report()
    assert {each.name: each.open for each in report.constructs if each.received} == {
        "beacon": 1,
        "human at atlas": 1,
        "no addressee": 1,
    }
    assert (report.total.blocked, report.waits) == (timedelta(0), ())


def test_a_threads_text_stays_text(graphql):
    for title in [*TITLES, "\x1b[2J\u202eevil"]:
        graphql.seed(title)
    graphql.seed(to="<b>|@x")
    report = graphql.open("beacon").report()
    literal = {*TITLES, r"\x1b[2J\u202eevil", "<b>|@x"}

    markdown = MarkdownIt("js-default", {"html": True}).render(report.markdown())
    for html in markdown, report.html():
        page = Page(html)
        assert literal <= set(page.texts)
        assert [a["href"] for a in page.all("a")] == [thread.url for thread in report]
        assert not {"script", "img", "b"} & {tag for tag, _ in page.tags}
    assert "@" not in re.sub("<code>.*?</code>", "", markdown)

    out = graphql.cli("beacon", "report", COLUMNS="200").out
    assert [text for text in literal if text not in out] == []
    assert "\x1b" not in out


def test_an_announcements_title_stays_text(local):
    atlas = local.open("atlas")
    for title in TITLES:
        atlas.apply(
            atlas.send("all", title=title, experience="x", impact="important"), approve=approve_all
        )
    local.send("Under a key, but to one receiver", key="ci")
    report = atlas.report()
    assert sorted(each.title for each in report.announcements) == sorted(TITLES)

    markdown = MarkdownIt("js-default", {"html": True}).render(report.markdown())
    for html in markdown, report.html():
        headings = Page("".join(re.findall("<h2>Announcement.*?</h2>", html)))
        assert set(TITLES) <= set(headings.texts)
        assert {tag for tag, _ in headings.tags} <= {"h2", "code", "bdi"}


def test_the_page_is_one_file_with_charts_that_loads_nothing(local):
    local.send()
    ran = local.cli("beacon", "report", "--html", "week.html")
    assert (ran.code, ran.out, ran.err) == (0, "", "✓ Wrote week.html\n")
    html = (local.root / "beacon/week.html").read_text(encoding="utf-8")
    page = Page(html)
    assert len(page.all("svg")) == 3
    # This forge has no web pages, so there is nothing to link to either.
    targets = [v for _, each in page.tags for k, v in each.items() if re.search("href|src", k)]
    assert all(each.startswith("#") for each in targets + re.findall(r"url\((.*?)\)", html))
    assert "var(--first)" in html.partition("<svg")[2]


def test_only_a_report_replaces_a_report(local):
    config = local.root / "beacon/.loa.config.yaml"
    before = config.read_bytes()
    ran = local.cli("beacon", "report", "--html", config.name)
    assert (ran.code, "is not a report" in ran.err, config.read_bytes()) == (2, True, before)

    (page := local.root / "beacon/week.html").write_text("<!doctype html>\n<title>Ours</title>")
    assert local.cli("beacon", "report", "--html", page.name).code == 2
    page.write_text("")
    assert [local.cli("beacon", "report", "--html", page.name).code for _ in range(2)] == [0, 0]


def test_with_no_thread_every_format_says_so(local):
    for flags in (), ("--markdown",), ("--html", "-"):
        assert "Nobody is known to be blocked." in local.cli("beacon", "report", *flags).out


def test_without_the_extra_only_the_page_is_refused(local, monkeypatch):
    monkeypatch.delitem(sys.modules, "melange.insight.page", raising=False)
    monkeypatch.setitem(sys.modules, "jinja2", None)
    ran = local.cli("beacon", "report", "--html", "week.html")
    assert (bool(ran.code), "'.[report]'" in ran.err) == (True, True)
    assert not (local.root / "beacon/week.html").exists()
    assert local.cli("beacon", "report", "--markdown").out.startswith("# Feedback in acme\n")


def test_bad_input_is_named(local):
    os.mkfifo(local.root / "beacon/pipe")
    for flags, cause in [
        (["--since=0d"], "over 0 s"),
        (["--since=soon"], "no duration"),
        (["--since=6M"], "minutes or months"),
        (["--html=missing/week.html"], "cannot be written"),
        (["--html=pipe"], "not a regular file"),
        (["--html=-", "--markdown"], "Give --html a file"),
    ]:
        ran = local.cli("beacon", "report", *flags)
        assert (bool(ran.code), ran.out, cause in ran.err) == (True, "", True), ran
    with pytest.raises(InvalidInput):
        local.open("beacon").report(since=timedelta.max)
    assert len(local.open("beacon").report(since=timedelta(36_500)).weeks) == 1


def test_an_outage_is_said_in_what_is_sent_round(graphql):
    graphql.seed()
    graphql.hub.fail(times=float("inf"))
    assert graphql.cli("beacon", "report", "--markdown")[:2] == (1, "")

    graphql.hub.faults.clear()
    graphql.cli("beacon", "threads")
    graphql.hub.fail(times=float("inf"))
    report = graphql.open("beacon").report()
    assert (report.stale, report.total.received) == (True, 1)
    assert all("these are stored figures" in text for text in (report.markdown(), report.html()))


def test_it_reads_each_thread_once_and_none_that_ended_before_the_period(at, monkeypatch):
    at(1, 9).seed().close()
    for _ in range(3):
        at(17, 9).seed()
    beacon, loaded, load = at(18, 9).open("beacon"), [], store.load_issue
    beacon.threads()
    monkeypatch.setattr(beacon._mirror, "sync", lambda **how: None)
    monkeypatch.setattr(store, "load_issue", lambda text: loaded.append(text) or load(text))
    assert (beacon.report(since=FORTNIGHT).total.received, len(loaded)) == (3, 3)


async def test_it_can_be_awaited(local):
    local.send()
    async with AsyncMelange.open(local.root / "beacon", environ=local.environ("beacon")) as m:
        assert json.loads(json.dumps((await m.report()).to_json()))["total"]["received"] == 1


def test_a_table_with_only_its_total_keeps_its_headings(local):
    html = MarkdownIt("js-default").render(local.open("atlas").report(to="nobody").markdown())
    assert "|" not in html


def test_an_announcement_stands_in_a_report_as_it_does_under_its_key(local):
    atlas = local.open("atlas")
    atlas.apply(atlas.send("all", "Move to v2", impact="important", key="v2"), approve=approve_all)
    local.do("beacon", "resolve", "atlas#1")
    local.do("atlas", "reopen", "atlas#1", "You still call v1.")
    (announcement,) = atlas.report().announcements
    rows = [(t.to, t.progress, t.ref.short) for t in announcement.threads]
    assert rows == [("beacon", "silent", "atlas#3"), ("ledger-api", "silent", "atlas#2")]
    assert [t.id for t in announcement.threads] == [t.id for t in atlas.threads(key="v2")]

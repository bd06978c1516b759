"""One scripted week of four teams, with every figure worked out on paper."""

import re
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
import yaml

from tests.insight.test_report import Page
from tests.setup.company import CONFIG, Company, configure
from tests.sweep import FULL

HOUR = 3600
TEAMS = {
    "comet": ("acme/comet", ["ivo", "kim"]),
    "dune": ("acme/dune", ["dana"]),
    "elm": ("acme/elm", ["eli"]),
    "sdk": ("globex/sdk", ["gus"]),
}
LOGINS = ("lena", "ivo", "kim", "dana", "eli", "gus", "max")
COLUMNS = (
    *("open_at_start", "received", "resolved", "declined", "duplicates", "withdrawn", "reopened"),
    *("closed_otherwise", "open", "overdue", "answered"),
)
TIMES = ("median_first_response", "p90_first_response", "median_resolution", "p90_resolution")


@pytest.fixture
def firm(graphql, time):
    """Teams on one roster, which lena keeps. max is a manager, on no list."""
    company, folders = Company(graphql), {}
    time.move_to(datetime(2026, 2, 1, tzinfo=UTC), stopped=True)
    roster = {name: {"repo": repo, "operators": logins} for name, (repo, logins) in TEAMS.items()}
    for name, (repo, logins) in {**TEAMS, "hq": ("acme/hq", ["lena"])}.items():
        folder = company.repository(repo, **dict.fromkeys(LOGINS, "write"))
        construct = {"name": name, "operator": logins[0], "repo": repo, "org": "acme"}
        construct["known_constructs"] = []
        content = {"construct": construct, "melange": {"roster": "acme/hq"}}
        if name == "hq":
            content = {"melange": {"roster": "acme/hq", "constructs": roster}}
        (folder / CONFIG).write_text(yaml.safe_dump(content))
        company.push(folder)
        folders |= dict.fromkeys(logins, folder)

    def at(day, hour):
        """In March 2026, whose 2nd is a Monday."""
        time.move_to(datetime(2026, 3, day, hour, tzinfo=UTC), stopped=True)
        return firm

    def do(login, *words):
        return company.run(login, folders[login], *words, "--yes", "--json").json["threads"]

    def send(login, to, title, *flags, impact="important"):
        return do(login, "send", to, title, "--impact", impact, *flags)[0]["id"]

    def report(login, *flags):
        return company.run(
            login, folders.get(login, folders["lena"]), "report", "--since=7d", *flags
        )

    firm = SimpleNamespace(at=at, do=do, send=send, report=report, hub=graphql.hub, folders=folders)
    return firm


def play_the_week(firm):
    """The period runs from noon on Monday the 9th to noon on Monday the 16th."""
    at, issue = firm.at, firm.hub.issue

    # To dune
    old = at(3, 12).send("dana", "comet", "Fixed before the period")
    at(4, 12).do("ivo", "resolve", old)
    crash = at(6, 12).send("ivo", "dune", "Checkout crashes", "--block", impact="game-changing")
    at(6, 14).do("dana", "accept", crash)
    refused = at(6, 15).send("eli", "dune", "Add a dark theme", impact="nice-to-have")
    at(6, 16).do("dana", "decline", refused, "-m", "Not this quarter")
    copy = at(9, 13).send("eli", "dune", "Payments fail", "--block")
    at(9, 15).do("dana", "duplicate", copy, "--of", crash)  # A response in 2 h.
    at(10, 9).do("dana", "verify", old)  # No fix of this week.
    at(10, 12).do("dana", "resolve", crash)  # A fix in 96 h. It blocked 24 h, and the copy 23 h.
    at(10, 13).do("eli", "verify", copy)  # Still a duplicate.
    at(10, 14).do("eli", "reopen", refused, "-m", "Customers ask")  # Received again.
    at(10, 18).do("dana", "decline", refused, "-m", "Still no")  # A response in 4 h.

    # An announcement: one finishes, one hands it to a teammate and is late, and one is silent.
    words = ("send", "all", "Move off API v1", "--impact", "important", "--key", "api-v1")
    sent = at(11, 9).do("dana", *words, "--deadline", "2026-03-13")
    ids = {each["to"]: each["id"] for each in sent}
    at(11, 10).do("ivo", "accept", ids["comet"])  # A response in 1 h.
    at(11, 11).do("ivo", "assign", ids["comet"], "kim")
    at(11, 12).do("eli", "accept", ids["elm"])  # A response in 3 h.
    at(11, 13).do("eli", "resolve", ids["elm"])  # A fix in 4 h.

    # To comet
    nagged = at(11, 14).send("eli", "comet", "Totals drift", impact="game-changing")
    at(11, 15).do("eli", "comment", nagged, "-m", "Any update?")
    at(11, 16)
    issue(nagged).comment("max", "Any update?")  # Neither is an answer, so it is overdue.
    taken_on = at(12, 8).send("gus", "comet", "Tokens expire early")  # Under another owner.
    at(12, 13).do("kim", "accept", taken_on)  # A response in 5 h.
    at(12, 18)
    issue(taken_on).close(by="gus")  # A fix in 10 h, since comet had accepted.
    unfixed = at(12, 19).send("dana", "comet", "Dates are off by one")
    at(12, 21).do("ivo", "resolve", unfixed)  # A response in 2 h.
    at(13, 8).do("dana", "reopen", unfixed, "-m", "Still off")  # No fix, and a new thread.

    # To elm
    stale, dropped, closed = (
        at(13, 9).send("ivo", "elm", title, impact="nice-to-have")
        for title in ("Rename a flag", "Sort the list", "Add an icon")
    )
    at(13, 10)
    issue(stale).close("NOT_PLANNED", by="stale[bot]")  # Not elm's decline.
    issue(dropped).close("NOT_PLANNED", by="ivo")  # Withdrawn.
    issue(closed).add_labels("status:accepted", by="ivo")  # Not elm's accept,
    at(13, 11)
    issue(closed).close(by="ivo")  # and so no fix.
    at(13, 12).do("eli", "comment", dropped, "-m", "Just as well")  # Too late to be an answer.
    moved = at(13, 13).send("ivo", "dune", "Logs lack ids", "--block")
    at(13, 16).do("dana", "amend", moved, "--to", "elm")  # dune blocked it 3 h, and elm 68 h.
    at(13, 22).do("eli", "comment", moved, "-m", "Looking")  # A response in 6 h.
    at(16, 12)
    return SimpleNamespace(nagged=nagged, **ids)


def counts(rows):
    return {row["name"]: tuple(row[key] for key in COLUMNS) for row in rows}


def hours(rows):
    seconds = {r["name"]: [r[f"{key}_seconds"] for key in (*TIMES, "blocked")] for r in rows}
    return {name: tuple(s and s / HOUR for s in each) for name, each in seconds.items()}


def figures(data):
    """All but what a thread says of its viewer."""
    lists = {key: [t["id"] for t in data[key]] for key in ("threads", "overdue")}
    tables = [[(t["id"], t["progress"]) for t in each["threads"]] for each in data["announcements"]]
    same = ("constructs", "impacts", "total", "weeks", "cycles", "left_out", "complete")
    return {key: data[key] for key in same} | lists | {"announcements": tables}


@pytest.mark.sweep
def test_a_week_worked_out_on_paper(firm):
    week = play_the_week(firm)
    ran = firm.report("lena", "--json")
    data = ran.json

    rows = [*data["constructs"], *data["impacts"], data["total"]]
    # fmt: off
    assert counts(rows) == {
        #                 start  in  fixed  no  copy  back  again  other  open  late  answered
        "comet":         (0,     5,  1,     0,  0,    0,    1,     0,     3,    2,    3),
        "dune":          (1,     2,  1,     1,  1,    0,    0,     0,     0,    0,    2),
        "elm":           (0,     5,  1,     0,  0,    1,    0,     2,     1,    0,    2),
        "sdk":           (0,     1,  0,     0,  0,    0,    0,     0,     1,    1,    0),
        "game-changing": (1,     1,  1,     0,  0,    0,    0,     0,     1,    1,    0),
        "important":     (0,     8,  2,     0,  1,    0,    1,     0,     4,    2,    6),
        "nice-to-have":  (0,     4,  0,     1,  0,    1,    0,     2,     0,    0,    1),
        "acme":          (1,     13, 3,     1,  1,    1,    1,     2,     5,    3,    7),
    }
    assert hours(rows) == {
        #                 response    fix         blocked
        "comet":         (2,    5,    10,   10,   0),
        "dune":          (3,    4,    96,   96,   24 + 23 + 3),
        "elm":           (4.5,  6,    4,    4,    68),
        "sdk":           (None, None, None, None, 0),
        "game-changing": (None, None, 96,   96,   24),
        "important":     (2.5,  6,    7,    10,   23 + 3 + 68),
        "nice-to-have":  (4,    4,    None, None, 0),
        "acme":          (3,    6,    10,   96,   118),
    }
    # fmt: on
    for start, received, *ways_out, _, _ in counts(rows).values():
        assert start + received == sum(ways_out)
    assert [(w["week"], w["received"], w["blocked_seconds"] / HOUR) for w in data["weeks"]] == [
        ("2026-03-09", 13, 106),
        ("2026-03-16", 0, 12),
    ]
    assert [each["id"] for each in data["overdue"]] == [week.nagged, week.comet, week.sdk]
    assert (data["left_out"], data["complete"], ran.err) == ([], True, "")

    # A team's own folder, one under another owner, and a login that is on no list.
    for login in ("ivo", "gus", "max", *(("dana", "eli") if FULL else ())):
        assert figures(firm.report(login, "--json").json) == figures(data), login

    terminal = firm.report("lena").out
    markdown = firm.report("lena", "--markdown").out
    shown = {
        "terminal": terminal,
        "markdown": re.sub(r"[|*`[]|]\(.*?\)", "", markdown),
        "page": " ".join(Page(firm.report("lena", "--html", "-").out).texts),
    }
    for form, text in shown.items():
        for line in [
            "Nothing is known to be left out.",
            "All 1 13 3 6 5 3 7",
            "elm 0 0 1 0 2",
            "important 0 8 2 2 4 2 2.5h 7h",
            "Totals drift comet - response 3.9d",
            "Move off API v1 comet kim deadline 2.5d",
            "Announcement from dune: Move off API v1",
            "sdk silent, overdue - 13 Mar 2026 dune#4 "
            "comet accepted, overdue kim 13 Mar 2026 dune#2 "
            "elm resolved eli 13 Mar 2026 dune#3",
            "1 silent, 1 accepted, 1 resolved.",
        ]:
            assert line in " ".join(text.split()), form

    # A row is the same in a narrowed report, with the hours for which dune held a forwarded thread.
    to_dune = firm.report("eli", "--to", "dune", "--json").json
    assert to_dune["constructs"] == [data["constructs"][1]]
    assert to_dune["total"] == data["constructs"][1] | {"name": "acme"}
    assert [to_dune[key] for key in ("threads", "overdue", "waits", "announcements")] == [[]] * 4

    from_dune = firm.report("eli", "--from", "dune", "--to", "comet,sdk", "--json").json
    assert counts(from_dune["constructs"]) == {
        "comet": (0, 3, 0, 0, 0, 0, 1, 0, 2, 1, 2),
        "sdk": (0, 1, 0, 0, 0, 0, 0, 0, 1, 1, 0),
    }
    assert [t["to"] for t in from_dune["announcements"][0]["threads"]] == ["sdk", "comet"]
    assert (from_dune["from"], from_dune["to"], from_dune["waits"]) == (
        ["dune"],
        ["comet", "sdk"],
        [],
    )
    assert "# Feedback in acme from dune\n" in firm.report("eli", "--from=dune", "--markdown").out


def hide(firm, repo, login):
    firm.hub.repos[repo].isPrivate = True
    del firm.hub.repos[repo].roles[login]


def test_a_reader_is_told_of_what_it_cannot_see(firm):
    original = firm.at(9, 13).send("eli", "dune", "Checkout crashes")
    copy = firm.send("ivo", "dune", "Payments fail")
    firm.at(9, 14).do("dana", "duplicate", copy, "--of", original)
    labels = ["melange", "to:dune", "impact:important"]
    firm.hub.repos["globex/sdk"].add_issue("By a visitor", labels=labels, author="visitor")
    hide(firm, "acme/elm", "max")
    firm.at(16, 12)

    all_of_it, part = (firm.report(login, "--json").json for login in ("lena", "max"))

    assert [data["total"]["received"] for data in (all_of_it, part)] == [2, 1]
    assert [each["what"] for each in all_of_it["left_out"]] == ["1 of the threads in globex/sdk"]
    reasons = {each["what"]: each["reason"] for each in part["left_out"]}
    assert list(reasons) == ["acme/elm", "1 of the threads in globex/sdk", original]
    assert ("Ask for access" in reasons["acme/elm"], part["complete"]) == (True, False)
    for flags in ["--markdown"], ["--html", "-"]:
        out = firm.report("max", *flags).out
        assert "Left out: acme/elm. It could not be read" in out
        assert "Nothing is known to be left out" not in out


def test_a_team_whose_repository_nobody_names_may_be_missing(firm):
    configure(firm.folders["lena"], melange__constructs__elm={"operators": ["eli"]})
    firm.hub.repos["acme/hq"].files[CONFIG] = (firm.folders["lena"] / CONFIG).read_text()
    firm.at(9, 13).send("eli", "dune", "Checkout crashes")
    hide(firm, "acme/elm", "max")
    firm.at(16, 12)
    assert firm.report("lena", "--json").json["left_out"] == []
    (entry,) = firm.report("max", "--json").json["left_out"]
    assert (entry["what"], "melange.constructs.elm.repo" in entry["reason"]) == (
        "Threads from elm",
        True,
    )


def test_a_misspelt_name_does_not_pass_for_a_quiet_week(local):
    local.send()
    assert "beakon is no known construct" in local.cli("atlas", "report", "--to=beakon").err
    report = local.open("atlas").report(to="Beacon", from_=["atlas"])
    assert (report.total.received, report.to, report.from_) == (1, ("beacon",), ("atlas",))


def test_an_archived_thread_is_never_overdue_and_blocks_no_longer(firm):
    thread = firm.at(9, 13).send("eli", "dune", "Slow", "--block", "--deadline=2026-03-10")
    firm.at(9, 15).do("dana", "accept", thread)
    firm.hub.repos["acme/elm"].isArchived = True
    total = firm.at(16, 12).report("lena", "--json").json["total"]
    assert (total["open"], total["overdue"], total["blocked_seconds"]) == (1, 0, 2 * HOUR)


def test_whatever_the_period_each_row_adds_up(graphql, time):
    def on(day):
        time.move_to(datetime(2026, 3, day, 12, tzinfo=UTC), stopped=True)
        return graphql

    back, twice, original, returned, unfixed = (on(1).send(f"Thread {n}").id for n in range(5))
    on(2).do("beacon", "amend", back, to="ledger-api")
    on(2).do("beacon", "duplicate", returned, of=original)
    on(3).do("beacon", "decline", twice, "No")
    on(3).do("beacon", "resolve", unfixed)
    on(4).do("ledger-api", "amend", back, to="beacon")
    on(5).do("atlas", "reopen", twice)
    on(5).do("atlas", "withdraw", original)
    on(6).do("atlas", "reopen", unfixed, "Still wrong")
    on(7).do("beacon", "resolve", twice)
    beacon = on(8).open("beacon")

    totals = [beacon.report(since=timedelta(days, hours=1)).total for days in range(7, -1, -1)]
    assert [
        (t.open_at_start, t.received, t.resolved, t.withdrawn, t.reopened, t.open) for t in totals
    ] == [
        (0, 6, 1, 1, 1, 3),
        (5, 1, 1, 1, 1, 3),
        (4, 2, 1, 1, 1, 3),
        (2, 3, 1, 1, 0, 3),
        (3, 2, 1, 1, 0, 3),
        (3, 1, 1, 0, 0, 3),
        (4, 0, 1, 0, 0, 3),
        (3, 0, 0, 0, 0, 3),
    ]

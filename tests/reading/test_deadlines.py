"""First responses and deadlines, on histories worked out on paper."""

from datetime import UTC, datetime, timedelta, timezone

import pytest

from melange import ConfigError
from melange.protocol.facts import after_working_days


def march(day, hour=0):
    """The 1st is a Monday."""
    return datetime(2027, 3, day, hour, tzinfo=UTC)


@pytest.fixture
def at(time):
    """Moves the clock, which starts on Friday the 5th at 15:00."""

    def at(day, hour):
        time.move_to(march(day, hour))

    at(5, 15)
    return at


def times(org, **environ):
    """The first response and the deadline, to the hour, as a third construct's store has them."""
    (thread,) = org.open("ledger-api", **environ).everything(sync=True)
    both = (thread.first_response_at, thread.due_at)
    return tuple(each and (each.day, each.hour) for each in both)


@pytest.mark.parametrize(
    ("start", "days", "end"),
    [
        (march(1, 9), 1, march(2, 9)),
        (march(5, 15), 1, march(8, 15)),
        (march(5, 15), 0.5, march(8, 3)),
        (march(6, 15), 1, march(9)),
        (march(7, 23), 5, march(15)),
        (march(3, 9), 12, march(19, 9)),
        (march(5, 23).astimezone(timezone(timedelta(hours=9))), 1, march(8, 23)),
    ],
)
def test_weekends_do_not_count(start, days, end):
    assert after_working_days(start, days) == end


@pytest.mark.parametrize(
    ("fields", "within", "due"),
    [
        ({"impact": "game-changing"}, "", (8, 15)),
        ({"impact": "important"}, "", (12, 15)),
        ({"impact": "nice-to-have"}, "", None),
        ({"impact": "nice-to-have", "block": True}, "", (8, 15)),
        ({"impact": "nice-to-have"}, "{nice-to-have: 10}", (19, 15)),
        ({"impact": "important"}, "{nice-to-have: 10}", (12, 15)),
        ({"impact": "important"}, "important: null", None),
    ],
)
def test_the_deadline_goes_by_impact(graphql, at, fields, within, due):
    graphql.seed(**fields)
    assert times(graphql, MELANGE_RESPOND_WITHIN=within) == (None, due)


def test_only_the_receiver_responds(graphql, at):
    issue = graphql.seed()
    issue.comment("github-actions[bot]", "Thanks for the report!")
    issue.comment("passer-by", "Me too")
    issue.comment("yuki", "+1")
    graphql.do("atlas", "comment", "atlas#1", "Any news?")
    assert times(graphql) == (None, (12, 15))
    at(9, 10)
    issue.comment("tomas", "Which format?")
    at(10, 10)
    graphql.do("beacon", "accept", "atlas#1")
    assert times(graphql) == ((9, 10), (12, 15))


@pytest.mark.parametrize(
    ("act", "response"),
    [
        (lambda org, issue: org.do("beacon", "accept", "atlas#1"), (9, 10)),
        (lambda org, issue: org.do("beacon", "decline", "atlas#1", "No"), (9, 10)),
        (lambda org, issue: issue.add_labels("status:accepted", by="tomas"), (9, 10)),
        (lambda org, issue: org.do("atlas", "withdraw", "atlas#1"), None),
    ],
)
def test_an_action_is_a_response_if_it_is_the_receivers(graphql, at, act, response):
    issue = graphql.seed()
    at(9, 10)
    act(graphql, issue)
    at(20, 10)
    assert times(graphql) == (response, (12, 15))
    assert not graphql.open("atlas").thread("atlas#1").overdue


def test_a_block_counts_from_when_it_came_and_while_it_was_unanswered(graphql, at):
    graphql.seed()
    at(8, 9)
    graphql.do("atlas", "block", "atlas#1")
    assert times(graphql) == (None, (9, 9))
    at(8, 10)
    graphql.do("atlas", "unblock", "atlas#1")
    assert times(graphql) == (None, (12, 15))
    at(8, 11)
    graphql.do("atlas", "block", "atlas#1")
    at(10, 8)
    graphql.do("beacon", "decline", "atlas#1", "No")
    assert times(graphql) == ((10, 8), (9, 11))


def test_a_new_receiver_starts_afresh(graphql, at):
    graphql.seed()
    graphql.do("beacon", "comment", "atlas#1", "Not ours, I think")
    at(9, 10)
    graphql.do("beacon", "amend", "atlas#1", to="ledger-api")
    assert times(graphql) == (None, (16, 10))


def test_an_outsider_sets_no_deadline(graphql, hub, at):
    labels = ("melange", "to:beacon", "impact:game-changing")
    hub.repos["acme/atlas"].add_issue("Now!", labels=labels, author="passer-by")
    assert times(graphql) == (None, None)


@pytest.mark.parametrize("command", ["inbox", "threads", "show atlas#1"])
def test_an_overdue_thread_is_marked(graphql, at, command):
    graphql.seed(impact="game-changing")
    at(8, 14)
    assert "overdue" not in graphql.cli("beacon", *command.split()).out
    at(8, 16)
    assert "⏰ overdue" in graphql.cli("beacon", *command.split()).out


def test_a_project_may_set_it(graphql, at):
    graphql.seed()
    file = graphql.root / "beacon/.loa.config.yaml"
    setting = "melange:\n  respond_within:\n    important: 2\n"
    file.write_text(file.read_text().replace("melange:\n", setting))
    at(10, 9)
    (thread,) = graphql.cli("beacon", "inbox", "--json").json["threads"]
    assert (thread["due_at"][:13], thread["overdue"]) == ("2027-03-09T15", True)


@pytest.mark.parametrize(
    ("within", "cause"),
    [
        ("3", "mapping of `key: value`"),
        ("{urgent: 1}", "has no `urgent`"),
        *((f"{{important: {days}}}", "working days") for days in ("soon", "-1", "nan", "[1]")),
    ],
)
def test_a_bad_setting_names_its_cause(local, within, cause):
    with pytest.raises(ConfigError, match=cause):
        local.open("atlas", MELANGE_RESPOND_WITHIN=within)

import pytest

from melange import InvalidInput, MelangeError, NotFound, Unavailable, clock
from melange.following.waiting import wait


@pytest.fixture
def meanwhile(time):
    return time.meanwhile


def texts(waited):
    return [reply.text for reply in waited.answer]


def test_it_returns_at_once_with_an_answer_that_is_already_there(local, time):
    thread = local.send(block=True)
    local.do("beacon", "comment", thread.id, "Which format?")
    local.do("beacon", "comment", thread.id, "And how many rows?")
    assert texts(local.open("atlas").wait(thread)) == ["Which format?", "And how many rows?"]
    assert time.slept == []


def test_only_the_other_side_ends_it(graphql, meanwhile):
    issue = graphql.seed()
    issue.comment("tomas", "Which format?")
    issue.comment("mira", "CSV.")
    meanwhile += [
        lambda: issue.comment("stranger", "Me too"),
        lambda: issue.comment("triage[bot]", "Thanks for your report!"),
        lambda: issue.comment("mira", "Any news?"),
        lambda: issue.comment("tomas", "Found it."),
    ]
    assert texts(graphql.open("atlas").wait("atlas#1")) == ["Found it."]


def test_the_receiver_can_wait_for_the_sender(local, meanwhile):
    thread = local.send()
    local.do("beacon", "comment", thread.id, "Which format?")
    meanwhile.append(lambda: local.do("atlas", "comment", thread.id, "CSV."))
    assert texts(local.open("beacon").wait(thread.id)) == ["CSV."]


def test_an_agent_waits_for_its_human(local, meanwhile):
    thread = local.send("May I drop the table?", to="human")
    meanwhile.append(lambda: local.do("atlas", "comment", thread.id, "No."))
    assert texts(local.open("atlas").wait(thread.id)) == ["No."]


def test_until_resolved_outlasts_an_accept_and_ends_at_a_decline(local, meanwhile):
    thread = local.send()
    local.do("beacon", "accept", thread.id)
    assert local.open("atlas").wait(thread.id).thread.status == "accepted"
    meanwhile.append(lambda: local.do("beacon", "decline", thread.id, "Out of scope."))
    waited = local.open("atlas").wait(thread.id, until="resolved")
    assert (waited.thread.status, texts(waited)) == ("declined", ["**Declined.** Out of scope."])


def test_a_look_between_label_and_comment_still_gets_the_reason(graphql, meanwhile):
    issue = graphql.seed()
    issue.add_labels("status:declined")
    meanwhile.append(lambda: issue.comment("tomas", "**Declined.** Out of scope."))
    assert texts(graphql.open("atlas").wait("atlas#1")) == ["**Declined.** Out of scope."]


def test_it_polls_gently_and_times_out_on_time(local, time):
    thread = local.send()
    with pytest.raises(MelangeError, match="atlas#1 is still open") as raised:
        local.open("atlas").wait(thread.id, timeout=600)
    assert raised.value.code == "timeout"
    assert len(time.slept) < 20
    assert max(time.slept) == 60
    assert sum(time.slept) <= 600


def test_it_rides_out_an_outage_and_says_so_once(graphql, hub, meanwhile):
    issue, said = graphql.seed(), []
    hub.fail(status=500, times=20)
    meanwhile.append(lambda: issue.comment("tomas", "Found it."))
    assert texts(graphql.open("atlas").wait("atlas#1", trouble=said.append)) == ["Found it."]
    assert len(said) == 1


def test_it_sleeps_through_a_rate_limit(graphql, hub, time):
    graphql.seed().comment("tomas", "Found it.")
    hub.fail(status=429, headers={"Retry-After": 900})
    graphql.open("atlas").wait("atlas#1")
    assert time.slept == [pytest.approx(900, abs=30)]


def test_a_deleted_thread_ends_it(graphql, meanwhile):
    meanwhile.append(graphql.seed().delete)
    with pytest.raises(NotFound):
        graphql.open("atlas").wait("atlas#1")


def test_a_caller_can_cancel_it_from_its_own_sleep(local):
    def cancelled(seconds):
        raise InterruptedError

    with pytest.raises(InterruptedError):
        local.open("atlas").wait(local.send(), sleep=cancelled)


@pytest.mark.parametrize(
    "how",
    [{"timeout": -1}, {"timeout": float("nan")}, {"until": "never"}, {"after": ""}, {"after": "3"}],
)
def test_nonsense_is_refused(local, how):
    with pytest.raises(InvalidInput):
        local.open("atlas").wait("atlas#1", **how)


def test_the_command_prints_the_answer_as_text_and_exits_5_on_a_timeout(local):
    ref = local.send().id
    timed_out = local.cli("atlas", "wait", ref, "--timeout", 0, "--json")
    assert (timed_out.code, timed_out.json["error"]["code"]) == (5, "timeout")
    local.do("beacon", "comment", ref, "Try this:\n\x1b[2J")
    assert "│ Try this:\n│ \\x1b[2J" in local.cli("atlas", "wait", "Export stops").out
    assert local.cli("atlas", "wait", ref, "--json").json["answer"][0]["author"] == "tomas"


def test_until_answer_sleeps_on_an_accepted_thread_until_words_come_or_it_ends(local, meanwhile):
    thread, atlas = local.send(), local.open("atlas")
    local.do("beacon", "accept", thread.id)
    assert local.cli("atlas", "wait", thread.id, "--until", "answer", "--timeout", 0).code == 5

    meanwhile.append(lambda: local.do("beacon", "comment", thread.id, "Which format?"))
    assert texts(atlas.wait(thread, until="answer")) == ["Which format?"]

    local.do("atlas", "comment", thread.id, "CSV.")
    meanwhile.append(lambda: local.do("beacon", "resolve", thread.id))
    assert atlas.wait(thread, until="answer").thread.status == "resolved"


def times_out(client, thread, **how):
    with pytest.raises(MelangeError) as raised:
        client.wait(thread, timeout=0, **how)
    return raised.value.code == "timeout"


@pytest.mark.parametrize("until", ["reply", "answer"])
@pytest.mark.parametrize("holding", ["comment", "accept"])
def test_a_cursor_gets_past_a_holding_reply(local, meanwhile, until, holding):
    thread, atlas = local.send(), local.open("atlas")
    local.do("beacon", holding, thread.id, "Looking into it.")
    first = atlas.wait(thread, until=until)
    assert times_out(atlas, thread, until=until, after=first.cursor)

    meanwhile.append(lambda: local.do("beacon", "comment", thread.id, "Found it."))
    second = atlas.wait(thread, until=until, after=first.cursor)

    assert texts(second) == ["Found it."]
    assert times_out(atlas, thread, until=until, after=second.cursor)


@pytest.mark.parametrize("same_second", [False, True])
def test_neither_a_deletion_nor_ones_own_reply_hides_what_is_newer(graphql, time, same_second):
    issue, atlas = graphql.seed(), graphql.open("atlas")
    at = issue.comment("tomas", "Looking into it.").createdAt
    cursor = atlas.wait("atlas#1").cursor
    issue.comment_list = []
    time.advance(minutes=1)
    for login, text in (("tomas", "Found it."), ("mira", "Any news?")):
        comment = issue.comment(login, text)
        comment.createdAt = at if same_second else comment.createdAt
    assert texts(atlas.wait("atlas#1", after=cursor, timeout=0)) == ["Found it."]


def test_after_a_cursor_only_a_newer_status_counts(local, time):
    thread, atlas = local.send(), local.open("atlas")
    local.do("beacon", "decline", thread.id, "No.")
    cursor = atlas.wait(thread).cursor
    assert times_out(atlas, thread, until="resolved", after=cursor)
    time.advance(minutes=1)
    local.do("atlas", "reopen", thread.id, "Please.")
    assert times_out(atlas, thread, after=cursor)
    time.advance(minutes=1)
    local.do("beacon", "decline", thread.id, "No.")
    assert texts(atlas.wait(thread, until="resolved", after=cursor)) == ["**Declined.** No."]


def test_a_duplicates_cursor_goes_on_to_its_original_and_no_other_thread(local):
    original, copy, other = (local.send(title).id for title in ("One", "Two", "Three"))
    local.do("beacon", "duplicate", copy, of=original)
    cursor = (atlas := local.open("atlas")).wait(copy).cursor
    local.do("beacon", "resolve", original)
    assert atlas.wait(copy, until="resolved", after=cursor, timeout=0).thread.id == original
    with pytest.raises(InvalidInput, match="not from atlas#3"):
        atlas.wait(other, after=cursor)


def test_the_command_names_the_owner_and_gives_and_takes_a_cursor(local):
    local.do("beacon", "accept", ref := local.send().id, "Soon.")
    cursor, ran = (
        local.cli("atlas", "wait", ref, "--json").json["cursor"],
        local.cli("atlas", "wait", ref),
    )
    assert ("(owner: tomas)" in ran.out, f"--after {cursor}" in ran.err) == (True, True)
    assert local.cli("atlas", "wait", ref, "--after", cursor, "--timeout", 0).code == 5


@pytest.fixture
def proposed(local):
    atlas = local.open("atlas")
    return atlas.propose(atlas.send("beacon", "Export stops", impact="important")).plan.id


def test_the_proposer_hears_of_an_approval_and_of_the_new_thread(local, meanwhile, proposed):
    meanwhile += [
        lambda: None,
        lambda: local.start("atlas", "approve", proposed, "-y").communicate(),
    ]

    ran = local.cli("atlas", "wait", "--plan", proposed[:6], "--json")

    assert (ran.code, ran.json["plan"]["state"], ran.json["plan"]["reason"]) == (0, "applied", "")
    assert [(t["id"], t["outcome"]) for t in ran.json["threads"]] == [("acme/atlas#1", "applied")]


def test_the_proposer_hears_why_a_plan_was_rejected(local, proposed):
    assert local.cli("atlas", "wait", "--plan", proposed, "--timeout", 0).code == 5
    local.cli("atlas", "reject", proposed, "-m", "Ask\x1b[2J ledger-api.")
    local.cli("atlas", "reject", proposed)

    assert local.open("atlas").wait_for_plan(proposed).reason == "Ask\x1b[2J ledger-api."
    for command in (("wait", "--plan", proposed), ("log",)):
        assert "rejected: Ask\\x1b[2J ledger-api." in local.cli("atlas", *command).out


def test_a_plan_that_nobody_answers_expires(local, time, meanwhile, proposed):
    meanwhile.append(lambda: time.advance(days=8))
    assert local.open("atlas").wait_for_plan(proposed).state == "expired"
    assert f"Plan {proposed} has expired." in local.cli("atlas", "wait", "--plan", proposed).out


def test_a_reason_past_the_limit_rejects_nothing(local, proposed):
    ran = local.cli("atlas", "reject", proposed, "-m", "x" * 10_001)
    assert (ran.code, local.open("atlas").entry(proposed).state) == (2, "pending")


@pytest.mark.parametrize(
    ("more", "code"), [(["ffff"], 1), ([""], 1), (["f", "1"], 2), (["f", "--until", "answer"], 2)]
)
def test_waiting_for_no_plan_is_refused_at_once(local, proposed, more, code):
    assert local.cli("atlas", "wait", "--plan", *more).code == code


def test_the_words_with_which_a_thread_is_forwarded_are_an_answer(local):
    thread, atlas = local.send(), local.open("atlas")
    local.do("beacon", "accept", thread.id)
    cursor = atlas.wait(thread).cursor
    local.do("beacon", "amend", thread.id, "The ledger does this.", to="ledger-api")
    waited = atlas.wait(thread, after=cursor, timeout=0)
    assert [text.endswith("The ledger does this.") for text in texts(waited)] == [True]
    assert times_out(atlas, thread, after=waited.cursor)
    assert times_out(local.open("beacon"), thread)


def test_a_duplicates_cursor_waits_for_news_of_its_original(local, time):
    original, copy = (local.send(title).id for title in ("One", "Two"))
    local.do("beacon", "duplicate", copy, of=original)
    cursor = (atlas := local.open("atlas")).wait(copy).cursor
    assert times_out(atlas, copy, after=cursor)
    time.advance(minutes=1)
    local.do("beacon", "comment", original, "Found it.")
    waited = atlas.wait(copy, after=cursor, timeout=0)
    assert (waited.thread.id, texts(waited)) == (original, ["Found it."])
    assert times_out(atlas, copy, after=waited.cursor)


def test_a_duplicate_has_not_ended_when_its_original_is_withdrawn(local):
    original, copy = local.send("One").id, local.send("Two", by="ledger-api").id
    local.do("beacon", "duplicate", copy, of=original)
    local.do("atlas", "withdraw", original)
    assert times_out(local.open("ledger-api"), copy, until="resolved")


def test_a_timeout_tells_of_the_last_whole_look(local, time):
    original, copy = local.send("One"), local.send("Two")
    copy = local.do("beacon", "duplicate", copy.id, of=original.id).thread
    originals = [original]

    def or_its_original(thread):
        if not originals:
            raise Unavailable("The forge is down.")
        return originals.pop()

    with pytest.raises(MelangeError, match="atlas#1 is still open"):
        wait(
            lambda: copy,
            or_its_original,
            until="resolved",
            after=None,
            timeout=5,
            trouble=None,
            sleep=clock.sleep,
        )

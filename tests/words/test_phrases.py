"""The table of phrases, both ways: each means its wish, and no wish is reached by another's."""

from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from melange.protocol import Action
from melange.words import EXAMPLES, Wish, understand
from melange.words.phrasebook import PHRASES
from melange.words.understanding import fit


def opens(handle):
    return Wish("open", (handle,))


def move(action, *handles, text="", **more):
    return Wish("move", handles, text, action, **more)


def send(to, text, **more):
    return Wish("send", text=text, to=to, **more)


MEANINGS = {
    opens("export stops early"): [
        "open export stops early",
        "open up export stops early",
        'open "export stops early"',
        "open the thread about export stops early",
        "pull up the export stops early thread",
    ],
    opens("7"): ["open 7", "open thread 7", "go to number 7", "open issue number 7"],
    opens("atlas#42"): ["go to atlas#42", "switch to atlas#42"],
    opens("https://forge.example/acme/atlas/issues/4"): [
        "open https://forge.example/acme/atlas/issues/4"
    ],
    opens("totals drift"): ["take me into totals drift"],
    opens("inbox is slow"): ["open inbox is slow"],
    opens("close button is missing"): ["open close button is missing"],
    opens("500 errors on login"): ["open 500 errors on login"],
    opens("the door sticks"): ["open the door sticks"],
    opens("all"): ['open "all"'],
    opens("all exports fail"): ["open all exports fail"],
    opens("issue with dates"): ["open issue with dates"],
    Wish("close"): [
        "close",
        "leave",
        "exit",
        "done here",
        "I'm done",
        "im done",
        "leave it",
        "I'm all done here, thanks",
        "go back",
    ],
    Wish("inbox"): [
        "what's in my inbox",
        "inbox",
        "open my inbox",
        "show me what's new",
        "Hey, is there anything in my inbox today",
        "any feedback",
        "any replies",
        "did anyone reply",
        "what needs my attention",
    ],
    Wish("threads"): [
        "show open threads",
        "open threads",
        "go to the dashboard",
        "what's open",
    ],
    Wish("blockers"): [
        "what's blocked",
        "who is waiting on whom",
        "tell me what's blocking us",
        "so what are we waiting on right now",
    ],
    Wish("pending"): ["what's pending", "show pending plans"],
    Wish("show"): ["show", "read it", "show me this thread", "where am I", "read it to me"],
    Wish("show", ("7",)): ["show 7", "tell me about 7", "what's the status of 7"],
    Wish("show", ("totals drift",)): ["read totals drift"],
    Wish("search", text="open threads"): [
        "search for open threads",
        "find open threads",
        "find issues about open threads",
        "show me threads about open threads",
        "is there anything mentioning open threads",
        "find me the open threads one",
    ],
    Wish("confirm"): [
        "go ahead",
        "yes",
        "yes, go ahead",
        "ok, do it",
        "go ahead and send it",
        "yep, thanks",
    ],
    Wish("cancel"): [
        "no",
        "never mind",
        "please don't close",
        "do not accept",
        "don't go ahead",
        "no thanks",
        "yes, never mind",
    ],
    Wish("help"): ["help", "what can I say"],
    Wish("quit"): ["quit", "bye"],
    move("accept"): [
        "accept",
        "accept it",
        "mark it accepted",
        "could you accept this one",
        "go ahead and accept",
        "I'd like to accept",
    ],
    move("accept", "7", "atlas#8", "9"): ["accept 7, atlas#8 and 9"],
    move("accept", "7", "8"): ["accept 7, 8", "accept 7, and 8"],
    move("accept", "totals drift"): ["accept totals drift"],
    move("accept", "500 errors on login"): ["accept 500 errors on login"],
    move("block"): ["block", "mark it as blocked", "we're blocked on this"],
    move("resolve", "7"): ["resolve 7", "mark 7 done", "resolve 7 as fixed"],
    move("unblock", "7"): ["unblock 7", "mark 7 unblocked"],
    move("withdraw"): ["withdraw that"],
    move("verify", "#7"): ["verify #7", "mark #7 as verified"],
    move("reopen", "7"): ["reopen 7"],
    move("amend", impact="nice-to-have"): ["mark it nice to have", "make this nice-to-have"],
    move("amend", "7", to="ledger-api"): ["forward 7 to ledger-api"],
}
# These end in someone's own words, which are kept exactly.
MESSAGES = {
    move("decline", text="out of scope"): [
        "decline, out of scope",
        "Please decline it: out of scope",
        "Decline. out of scope",
        "decline because out of scope",
        "decline as out of scope",
    ],
    move("decline", "7", text="8 is the same"): ["decline 7, 8 is the same"],
    move("decline", "atlas#7", text="out of scope"): ["decline atlas#7 out of scope"],
    move("decline", "totals drift", text="no, sorry"): ["decline totals drift, no, sorry"],
    move("accept", "atlas#1", text="we'll ship it Friday"): [
        "accept atlas#1 and say we'll ship it Friday",
        "accept atlas#1, and tell them that we'll ship it Friday",
        'accept atlas#1 with the message "we\'ll ship it Friday"',
    ],
    move("decline", "2", text="ask beacon"): ["decline 2 and tell them to ask beacon"],
    move("accept", "1", text="no message"): ["accept 1: no message"],
    move("accept", "1", text="then decline 2"): ["accept 1: then decline 2"],
    move("comment", "3", text="we need logs"): [
        "reply to 3 and say we need logs",
        "comment on 3 with we need logs",
        "reply in 3 that we need logs",
    ],
    Wish("send", text="why?", to="beacon", intent="ask"): ["send beacon a question: why?"],
    send("beacon", "page the export"): [
        "ask beacon to page the export",
        "ask the beacon team to page the export",
        "send beacon a request to page the export",
    ],
    move("accept", text="Will do."): ["accept — Will do."],
    move("resolve", "7", text="fixed in beacon#9"): ["resolve 7, fixed in beacon#9"],
    move("comment", text="done here"): [
        "comment done here",
        "COMMENT: done here",
        "add a comment saying done here",
    ],
    move("comment", text="close"): ["comment close", "leave a comment, close"],
    move("comment", text="go ahead"): ["reply go ahead"],
    move("comment", text="thanks"): ["comment thanks"],
    move("comment", text="3 tests fail"): ["comment 3 tests fail"],
    move("comment", text="on it"): ["comment: on it"],
    move("comment", text="Please DON\u2019T.\n\n  - a"): ["comment Please DON\u2019T.\n\n  - a"],
    move("comment", "7", text="open 8"): ["comment on 7 open 8", "reply to 7: open 8"],
    move("comment", "atlas#7", text="see: this"): ["comment atlas#7: see: this"],
    move("comment", "totals drift", text="any news?"): ["comment on totals drift: any news?"],
    send("beacon", "the export is broken"): [
        "tell beacon the export is broken",
        "Please tell Beacon that the export is broken",
        "open an issue for beacon: the export is broken",
        "send feedback to beacon: the export is broken",
        "let beacon know that the export is broken",
    ],
    send("beacon", "it is slow", intent="report"): ["report to beacon that it is slow"],
    send("beacon", "important files vanish"): ["tell beacon important files vanish"],
    send("beacon", "I'm done", impact="game-changing"): ["tell beacon, game changing: I'm done"],
    send("human", "which date?", intent="ask"): ["ask human which date?"],
}
UNSURE = {
    "show me everything from payments": "cannot narrow",
    "find threads from atlas about exports": "cannot narrow",
    "is there anything to beacon": "cannot narrow",
    "what's overdue": "cannot narrow",
    "find overdue threads": "cannot narrow",
    "show resolved threads": "cannot narrow",
    "show my threads": "cannot narrow",
    "has atlas replied yet": "What would you like",
    "what did I send": "What would you like",
    "show 7 and 8": "What would you like",
    "close 2": "Do you mean to finish",
    "close the issue": "Do you mean to finish",
    "close it": "Do you mean to finish",
    "open an issue for atlas": "tell atlas",
    "open a new thread": "for whom",
    "open an issue about exports": "for whom",
    "tell beacon": "What is the message",
    "tell me a joke": "for whom",
    "open": "Which thread",
    "open it": "Which thread",
    "search": "Search for what",
    "comment": "Saying what",
    "comment on 7": "Saying what",
    "comment on totals drift any news": "Which words name the thread",
    "comment atlas#7 any news": "Which words name the thread",
    "decline": "For what reason",
    "decline 7": "For what reason",
    "decline totals drift": "the thread or the reason",
    "go ahead and close 2": "Do you mean to finish",
    "open issue for atlas": "tell atlas",
    "accept all": "Which threads",
    "accept them all, will do": "Which threads",
    "decline everything because we are busy": "Which threads",
    "unblock me": "Which threads",
    "accept the first one": "Which threads",
    "accept atlas#1 tomorrow": "Which threads",
    "accept 1 through 3": "Which threads",
    "accept atlas#1 if the tests pass": "one thing at a time",
    "accept totals drift, unless it is big": "one thing at a time",
    "accept atlas#1 and decline atlas#2": "one thing at a time",
    "accept 1, and tell beacon thanks": "one thing at a time",
    "tell beacon it is down and mark it important": "one thing at a time",
    "tell atlas that atlas#1 is fixed": "A comment, or a new thread",
    "accept nothing": "Which threads",
    "block 1 on atlas#2": "Which threads",
    "move it to Friday": "What would you like",
    "message from atlas": "What would you like",
    "reply later": "Saying what",
    "accept 1, no wait": "one thing at a time",
    "resolve 3. Then accept 4": "one thing at a time",
    "reply to 3 saying fixed and resolve it": "one thing at a time",
    "accept 1, decline the rest": "one thing at a time",
    "accept 1; snooze 2": "one thing at a time",
    "accept 1, track it": "one thing at a time",
    "accept 1, show me the inbox": "one thing at a time",
    "decline 2 and tell them why": "which words",
    "accept 1 and say nothing": "which words",
    "accept 1, no message": "which words",
    "reply and ask for logs": "which words",
    "reply asking for logs": "which words",
    "reply yes to 3": "Which words name the thread",
    "tell beacon and atlas the export is broken": "one construct",
    "tell beacon about the export": "What is the message",
    "tell atlas on 3 that it is fixed": "A comment, or a new thread",
    "tell everyone the build is red": "for whom",
    "1": "What about 1",
    "resolve with PR 9": "Which threads",
    "approve it": "A thread or a plan",
    "open everything": "What would you like",
    "yes but change the title": "What would you like",
    "yesterday it broke": "What would you like",
    "closed": "What would you like",
    "opener": "What would you like",
    "leave beacon a note": "What would you like",
    "I'm not done": "What would you like",
    "exit code is wrong": "What would you like",
    "": "What would you like",
}


def rows(table):
    return [(words, wish) for wish, phrases in table.items() for words in phrases]


def spoken(words):
    """The ways in which dictation and good manners change a phrase."""
    curly = words.replace("'", "\u2019")
    return [f"{curly}.", f"Please {words}", f"{words}, please.", f"\ufeff {words} please\r\n"]


@pytest.mark.parametrize(("words", "wish"), rows(MEANINGS))
def test_a_phrase_means_its_wish_however_it_is_spoken(words, wish):
    assert {understand(each) for each in (words, *spoken(words))} == {wish}
    shouted = understand(words.upper())
    assert repr(shouted).lower() == repr(wish).lower()


@pytest.mark.parametrize(("words", "wish"), rows(MESSAGES))
def test_a_message_is_kept_as_typed(words, wish):
    assert understand(words) == wish


@pytest.mark.parametrize(("words", "question"), UNSURE.items())
def test_when_unsure_it_asks(words, question):
    for wish in map(understand, (words, *spoken(words)) if words else [words]):
        assert wish.kind == "unsure"
        assert question in wish.text


def test_every_pattern_wins_some_row_of_the_table():
    table = [words for words, _ in (*rows(MEANINGS), *rows(MESSAGES))] + list(UNSURE)
    winners = {next((p for p in PHRASES if fit(p, words, ())), None) for words in table}
    assert [phrase.pattern for phrase in PHRASES if phrase not in winners] == []


@pytest.mark.parametrize(
    ("words", "known", "wish"),
    [
        ("tell Ledger API keys leak", ["ledger-api"], send("ledger-api", "keys leak")),
        ("tell ledger api keys leak", ["ledger-api", "ledger"], send("ledger", "api keys leak")),
        ("tell ledger apiary", ["ledger-api"], send("ledger", "apiary")),
        ("forward it to ledger api", ["ledger-api"], move("amend", to="ledger-api")),
        ("tell whale hello", [], send("whale", "hello")),
        ("open atlas 42", ["atlas"], opens("atlas#42")),
        ("open error 42", ["atlas"], opens("error 42")),
        ("open atlas 42 errors", ["atlas"], opens("atlas 42 errors")),
        (
            "accept ledger api number 4, atlas #5 and 6",
            ["atlas", "ledger-api"],
            move("accept", "ledger-api#4", "atlas#5", "6"),
        ),
    ],
)
def test_a_dictated_name_needs_no_hyphens_and_its_thread_no_hash(words, known, wish):
    assert understand(words, known) == wish


def test_wondering_aloud_is_no_order():
    assert understand("accept 7?").kind == "unsure"
    assert understand("Could you accept 7?") == move("accept", "7")


def test_past_the_limit_it_says_so():
    assert "limit of 70,000 characters" in understand("comment " + "a " * 35_000).text


def test_every_action_that_needs_no_login_or_plan_can_be_said():
    said = {wish.action for wish in (*MEANINGS, *MESSAGES)}
    assert said >= set(get_args(Action)) - {"assign", "undo"}


@pytest.mark.parametrize("lead", ["comment:", "decline,", "tell beacon:"])
def test_no_phrase_is_stolen_from_inside_a_message(lead):
    expected = understand(f"{lead} x")
    for words in [words for words, _ in (*rows(MEANINGS), *rows(MESSAGES))]:
        wish = understand(f"{lead} {words}")
        assert (wish.kind, wish.action, wish.handles) == (expected.kind, expected.action, ())
        # After a mere comma, such words as "add a comment saying" only lead up to the message.
        if lead.endswith(":") or not words.startswith(("add a comment", "leave a comment")):
            assert wish.text == words


def test_a_negated_phrase_does_nothing():
    phrases = [words for words, _ in (*rows(MEANINGS), *rows(MESSAGES))]
    assert {understand(f"Please don\u2019t {words}").kind for words in phrases} == {"cancel"}


def test_the_help_holds_only_what_is_understood():
    assert "unsure" not in {understand(each).kind for group in EXAMPLES.values() for each in group}


@given(st.sampled_from(["", "decline ", "open ", "tell ", "comment on "]), st.text())
def test_any_text_is_answered_and_a_question_is_safe_to_print(lead, text):
    wish = understand(lead + text)
    assert wish.kind != "unsure" or "\x1b" not in wish.text
    assert wish.kind == "unsure" or wish.text in lead + text

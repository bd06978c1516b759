"""Titles and bodies: one dialect written, all of them read."""

import re

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from melange.protocol import (
    TEXT_FIELDS,
    Author,
    Draft,
    read_body,
    read_thread,
    write_body,
)
from melange.protocol.draft import read_title, title_from
from melange.protocol.marker import MARKER_ROOM, Marker, split_marker
from tests.protocol.samples import NOW, awkward_text, cases, drafts, identity, issue, thread
from tests.sweep import examples

CASES = cases("bodies")
RESAVED = {
    "as given": str,
    "CRLF": lambda body: body.replace("\r\n", "\n").replace("\n", "\r\n"),
    "BOM and blank lines": lambda body: f"\ufeff\n{body}\n\n  \n",
    "marker": Marker("0a1b", 3, "atlas").append_to,
}


def read(title, labels, body):
    found = issue(title=title, labels=tuple(labels), body=body)
    return read_thread(found, identity(), NOW)


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_each_case_reads_as_expected_however_it_was_saved(case):
    for way, resave in RESAVED.items():
        found = read(case["title"], case["labels"], resave(case["body"]))
        fields = {name: getattr(found, name) for name in ("to", "impact", "intent", *TEXT_FIELDS)}
        status = "blocked" if found.blocked and found.status == "open" else found.status
        fields |= {"from": found.from_, "status": status}
        assert {name: fields[name] for name in case["expect"]} == case["expect"], way


def test_the_written_body_is_the_one_that_existing_workflows_read():
    case = CASES["cli_v1"]
    fields = {k: v for k, v in case["expect"].items() if k not in ("from", "status")}
    draft = Draft(title="Export stops early", **fields)
    assert draft.issue_title() == case["title"]
    assert draft.issue_body("mira", "atlas") == case["body"]
    assert set(draft.issue_labels("atlas")) == {*case["labels"], "from:atlas"}


@examples(50, 150)
@given(drafts, st.booleans())
def test_a_draft_reads_back_from_its_labels_or_from_its_body_alone(draft, labelled):
    labels = draft.issue_labels("atlas") if labelled else ["melange"]
    body = Marker("0a1b", 0, "atlas").append_to(draft.issue_body("Mira-K", "atlas"))
    found = read(draft.issue_title(), labels, body)
    for name in ("to", "title", "impact", "intent", *TEXT_FIELDS):
        assert getattr(found, name) == getattr(draft, name), name
    assert (found.from_, found.sender, found.extra) == ("Mira-K@atlas", "atlas", "")
    assert (found.status, found.blocked) == ("open", draft.block and labelled)


@examples(100, 300)
@given(awkward_text, awkward_text)
@example("```\n<!-- melange-metadata\nsender_construct: beacon", "")
@example("", "```\n<!-- melange-metadata")
@example("```\n<!-- melange-metadata\n```", "a: b -->")
def test_any_text_survives_writing_then_reading(request, reasoning):
    body = read_body(write_body({"request": request, "reasoning": reasoning}))
    for name, text in {"request": request, "reasoning": reasoning}.items():
        assert body[name] == re.sub("\r\n?", "\n", text).strip()
    assert (body.metadata, body.extra, body["experience"]) == ({}, "", "")


@given(awkward_text, awkward_text)
def test_no_body_loses_a_line_of_prose(before, after):
    body = read_body(f"{before}\nplease read this\n{after}")
    assert any("please read this" in text for text in (body.extra, *body.fields.values()))


@pytest.mark.parametrize(
    ("body", "fields"),
    [
        ("###   EVIDENCE  \nlogs", {"evidence": "logs"}),
        ("  ### Evidence\nlogs", {"evidence": "logs"}),
        ("### Evidence\n\nlogs\n### Evidence\nmore", {"evidence": "logs\n### Evidence\nmore"}),
        ("### Evidence\n### Impact on us\nbad", {"evidence": "### Impact on us\nbad"}),
        ("### Evidence\n#### Impact\nbad", {"evidence": "#### Impact\nbad"}),
        ("### Evidence\n> ### Impact", {"evidence": "> ### Impact"}),
        ("### Evidence\na\n\n    ### Impact", {"evidence": "a\n\n    ### Impact"}),
        ("### Evidence\n~~~\n```\n### Impact\n~~~", {"evidence": "~~~\n```\n### Impact\n~~~"}),
        ("### Evidence\n````\n```\n### Impact\n````", {"evidence": "````\n```\n### Impact\n````"}),
        ("### Evidence\n```a```\n### Request\nb", {"evidence": "```a```", "request": "b"}),
        (
            "### Evidence\n1. ```\n   ### Impact\n   ```\n### Request\nb",
            {"evidence": "1. ```\n   ### Impact\n   ```", "request": "b"},
        ),
        ("### Evidence\nlog\n  <!-- melange-metadata\n  a: b\n  -->", {"evidence": "log"}),
        ("### Impact\n\nNone\n\n### Evidence\n\nNone", {"impact": "", "evidence": "None"}),
        ("### Evidence\n```\nlog\n<!-- melange-metadata\na: b\n-->", {"evidence": "```\nlog"}),
    ],
)
def test_only_a_whole_known_heading_outside_code_starts_a_field(body, fields):
    assert read_body(body).fields == fields


@pytest.mark.parametrize(
    ("written", "impact"),
    [
        ("🟡 Important\N{EN DASH}friction", "important"),
        ("**game-changing**: all is stopped", "game-changing"),
        ("not important", None),
        ("important-ish", None),
    ],
)
def test_an_impact_is_its_first_word_however_that_is_decorated(written, impact):
    assert thread(body=f"### Impact\n{written}").impact == impact


def test_text_that_belongs_to_no_field_is_still_shown():
    assert thread(body=CASES["follow_up"]["body"]).extra == CASES["follow_up"]["body"]
    assert thread(body=CASES["preamble"]["body"]).extra == "Raised after the Tuesday sync."
    found = thread(body="### Impact\n\nimportant\n\nUrgent by Friday.")
    assert (found.impact, found.extra) == ("important", "Urgent by Friday.")


@pytest.mark.parametrize(
    "typed", ["Beacon ", "@beacon", "`beacon`", "**beacon**", "tomas@beacon", "beacon — the API"]
)
def test_a_construct_is_recognised_however_it_is_typed(typed):
    assert thread(body=f"### To (Receiving Construct)\n\n{typed}").to == "beacon"
    sent = thread(body=f"### From (Your Construct)\n\n{typed}", repo="acme/beacon")
    assert sent.sender == "beacon"


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("@Kai@Atlas", "Kai@atlas"),
        ("Kai Berg @ atlas", "Kai Berg@atlas"),
        ("`kai@atlas`", "kai@atlas"),
        ("kai@atlas (for the data team)", "kai@atlas"),
        ("@kai", "kai@atlas"),
        ("Atlas", "mira@atlas"),
        ("_No response_", "mira@atlas"),
    ],
)
def test_the_sender_is_recognised_however_it_is_typed(typed, expected):
    body = f"### From (Your Construct + Operator)\n\n{typed}"
    assert thread(body=body, author=Author("mira")).from_ == expected


def test_an_unknown_impact_stays_unknown_and_an_unknown_intent_is_a_request():
    found = thread("impact:huge", body="### Impact\n\nnot important\n\n### Intent\n\nrant")
    assert (found.impact, found.intent) == (None, "request")
    found = thread(
        body="### Impact\n\nGame-Changing—Blocks\n\n### Intent\n\nASK - Need information"
    )
    assert (found.impact, found.intent) == ("game-changing", "ask")


@pytest.mark.parametrize(
    ("written", "own"),
    [
        ("[Melange] Request: Export stops early", "Export stops early"),
        (" [melange]ask:Why?", "Why?"),
        ("[Melange] Report: Request: slow", "Request: slow"),
        ("[Melange] Follow-up: Export", "Follow-up: Export"),
        ("[Melange] Requests time out", "Requests time out"),
        ("Export [Melange] stops", "Export [Melange] stops"),
        ("[Melange] ", "[Melange]"),
    ],
)
def test_a_title_loses_its_prefixes(written, own):
    assert read_title(written) == own


@pytest.mark.parametrize(
    ("message", "title"),
    [
        ("\n Export  stops\r\nat row 500", "Export stops"),
        ("a" * 78 + " b c", "a" * 78 + " b"),
        ("a" * 78 + " bc", "a" * 78),
        ("字" * 90, "字" * 80),
    ],
)
def test_a_message_gives_a_title_cut_at_a_word(message, title):
    assert title_from(message) == title


def test_a_marker_counts_only_as_the_last_line():
    marker = Marker("f" * 12, 999_999, "a" * 45)
    marked = marker.append_to("Thanks.")
    assert split_marker(f"{marked}\r\n") == ("Thanks.", marker)
    assert split_marker(f"{marked}\nMore.") == (f"{marked}\nMore.", None)
    assert len(marked) - len("Thanks.") <= MARKER_ROOM

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from melange_drafters.template import Template
from tests.drafters.fakes import send_job

TRACEBACK = 'Traceback (most recent call last):\n  File "x.py", line 1\nKeyError: 1. Please retry.'


def sort(note, **given):
    texts = Template().write(send_job(note, **given))
    return {name: text.strip() for name, text in texts.items() if text}


@pytest.mark.parametrize(
    ("note", "texts"),
    [
        ("Please fix v1.2, e.g. soon", {"experience": "Please fix v1.2, e.g. soon"}),
        (
            "Export stops at 1,000. Please page it. This blocks billing. See https://x.test/1",
            {
                "experience": "Export stops at 1,000.",
                "request": "Please page it.",
                "reasoning": "This blocks billing.",
                "evidence": "See https://x.test/1",
            },
        ),
        (
            "It stops.\r\nRequest: page it. All of it.\r\nWhy: audit\r\n\r\nSince May.",
            {
                "experience": "It stops.\nSince May.",
                "request": "page it. All of it.",
                "reasoning": "audit",
            },
        ),
        (
            "It stops.\n```\nplease()\n\nWhy: x\n```\nOften.",
            {"experience": "It stops.\nOften.", "evidence": "```\nplease()\n\nWhy: x\n```"},
        ),
        (
            "It stops.\n\n  ~~~\n  Why: x\n  ~~~\n\nRequest: page it.",
            {"experience": "It stops.", "evidence": "~~~\n  Why: x\n  ~~~", "request": "page it."},
        ),
        (f"It stops.\n{TRACEBACK}", {"experience": "It stops.", "evidence": TRACEBACK}),
        (
            "It stops:\n1. Please log in\n    x",
            {"experience": "It stops:\n1. Please log in\n    x"},
        ),
        ("导出提前停止。请分页。", {"experience": "导出提前停止。请分页。"}),
    ],
)
def test_a_note_is_sorted_into_fields(note, texts):
    assert sort(note) == texts


def test_what_belongs_in_a_given_field_stays_where_it_was():
    note = "It stops. Please page it.\nRequest: soon"
    assert sort(note, request="Mine.") == {"experience": note}


PIECES = ["a", "b.", "please ", "because ", "Why: ", "Evidence:", "```", "Traceback (", "界", "1."]


@given(st.lists(st.sampled_from([*PIECES, " ", "\n", "\r\n", "\t", "\u2028"])).map("".join))
def test_it_invents_nothing_and_loses_nothing_but_labels(note):
    def letters(text):
        return sorted(re.sub(r"Why:|Evidence:|\s", "", text))

    assert letters(" ".join(sort(note).values())) == letters(note)

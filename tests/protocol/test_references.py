"""References to threads, and the pull requests that a comment links."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from melange.protocol import Link, Ref, links_in, read_thread
from melange.protocol.handles import matching
from tests.protocol.samples import NOW, cases, identity, issue, refs, said, thread

CASES = cases("references")


def linked(text, repo="acme/atlas"):
    return [str(link.pull) for link in links_in(text, repo)]


# What a pull request closes is the forge's to say. As comments, the `prbody_*` texts agree with it.
@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_each_case_links_as_expected(case):
    assert linked(case["text"], case["repo"]) == case["expect"]


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("**Fixed** in #5", [5]),
        ("_Resolved via #5_", [5]),
        ("__Fixed__ by #5", [5]),
        ("- FIXED IN pull request #5", [5]),
        ("Resolved via: PR#5", [5]),
        ("Fixed in #5, #6 and #7.", [5, 6, 7]),
        ("Fixed in #5, #6 is unrelated", [5]),
        ("Fixed in #5, can you retest?", [5]),
        ("Not sure why, but fixed in #5", [5]),
        ("Didn't get to it but fixed in #5", [5]),
        ("This is fixed in #5", [5]),
        ("~~Fixed in #5~~ Fixed in #6", [6]),
        ("Fixed in <https://github.com/acme/atlas/pull/5/files#diff-1>", [5]),
        ("Fixed in https://git.example.org/forge/acme/atlas/pulls/5.", [5]),
        ("A lone ` tick.\n\nFixed in #5 and `x`", [5]),
        ("```\nlog\n```\nFixed in #5", [5]),
        ('Fixed in PR\xa0#5, the "export" one', [5]),
        ("Is this fixed in #5?", []),
        ('The log says "fixed in #5", and “fixed in #6”', []),
        ("<blockquote>\nFixed in #5\n</blockquote> <code>Fixed in #6</code>", []),
        ("- > Fixed in #5", []),
        ("It isnt fixed in #5. Yet to be fixed in #6", []),
        ("Was it fixed by #5 or by the upgrade?", []),
        ("It isn\u2019t really fixed by #5", []),
        ("Only partly addressed in #5", []),
        ("Tell me if it is fixed by #5", []),
        ("Fixed in https://github.com/acme/atlas/issues/5", []),
        ("The colour is fixed in #5a5a5a", []),
        ("Fixed in #0 or #12345678901", []),
        ("A pre-fixed #5, and prefixes #6", []),
        ("Fixed in `main` #5", []),
        ("~~~\nFixed in #5\n~~~", []),
        ("Log:\n\n    Fixed in #5", []),
        ("``a ` Fixed in #5``", []),
        ("<!--\n\nFixed in #5\n\n-->", []),
    ],
)
def test_only_a_plain_statement_links(text, numbers):
    assert linked(text) == [f"acme/atlas#{number}" for number in numbers]


def test_a_link_is_bare_unless_its_repository_was_named_too():
    pull = Ref("acme/atlas", 6)
    assert links_in("Fixed in #6", "acme/atlas") == [Link(pull, bare=True)]
    assert links_in("Fixed in ACME/atlas#6. Fixes #6", "acme/atlas") == [Link(pull, bare=False)]


@given(refs, st.sampled_from(["", "/", "#issuecomment-1", "?x=1"]))
def test_a_reference_reads_back_in_every_spelling(ref, tail):
    url = f"github.com/{ref.repo}/pull/{ref.number}{tail}"
    for text in (f" {ref}\r", ref.short, url, f"https://{url}"):
        assert str(Ref.parse(text, ref.owner)) == str(ref)
    assert linked(f"Resolved via {ref}") == linked(f"Fixed by https://{url}.") == [str(ref)]
    assert {ref: "found"}[Ref(ref.repo.swapcase(), ref.number)] == "found"


@pytest.mark.parametrize(
    "text", ["", "7", "#7", "atlas#0", "atlas#7x", "a/b/c#7", "acme/..#7", "atlas#\u0667", "a b#7"]
)
def test_anything_else_is_no_reference(text):
    assert Ref.parse(text, "acme") is None


def test_a_link_counts_only_from_someone_with_triage_rights():
    found = issue(comments=(said("kai", "Fixed in #9", member=False),))
    assert read_thread(found, identity(), NOW).resolution_pr is None
    trusted = read_thread(found, identity(), NOW, {("acme/atlas", "kai")})
    assert trusted.resolution_pr == "acme/atlas#9"


def test_the_label_vouches_for_a_members_link_and_never_for_an_outsiders():
    comments = (said("tomas", "Fixed in beacon#9"), said("kai", "Fixed in evil/x#9", member=False))
    assert thread("resolution:pr#9", comments=comments).resolution_pr == "acme/beacon#9"
    assert thread(comments=comments).resolution_pr is None


@pytest.mark.parametrize(
    ("handle", "numbers"),
    [
        ("#2", [2]),
        ("EXPORT  stops", [1]),
        ("[Melange] Request: Export stops", [1]),
        ("export", [1, 2]),
        ("don't", [3]),
        ("ear", [2]),
        ("port", []),
        (" ", []),
    ],
)
def test_a_handle_prefers_a_whole_title_to_a_part(handle, numbers):
    titles = ["Export stops", "Export stops early", "Totals don\u2019t add up"]
    threads = [thread(number=n, title=title) for n, title in enumerate(titles, 1)]
    assert [found.number for found in matching(handle, threads)] == numbers

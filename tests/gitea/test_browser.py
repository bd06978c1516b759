"""The issue form that `init` writes, and someone who uses only the browser."""

import pytest
import yaml

from melange_github.actions.files import issue_form
from tests.gitea.browser import FORM, Browser

ATLAS = "acme/atlas"
ANSWERS = {
    "to": "beacon",
    "intent": "ask",
    "impact": "game-changing",
    "experience": "It stops at row 500.\n\nEvery time.",
    "request": "Page it",
}


@pytest.fixture
def form(gitea):
    ran = gitea.cli("atlas", "init", "--yes")
    assert (ran.code, "workflow" in ran.out + ran.err) == (0, False), ran
    text = (gitea.root / "atlas" / FORM).read_text(encoding="utf-8")
    gitea.commit(ATLAS, {FORM: text})
    return text


def test_the_form_asks_what_githubs_does(form):
    ours, githubs = map(yaml.safe_load, (form, issue_form("your-construct").content))
    assert ours | {"description": ""} == githubs | {"description": ""}


@pytest.mark.parametrize("team", ["read", "write"])
def test_an_issue_from_the_form_is_a_thread(gitea, form, team):
    gitea.join("nadia", team)
    ref = Browser(gitea, "nadia").open_thread(ATLAS, "Export stops early", **ANSWERS)
    assert gitea.labels(ref) == ["melange", "status:open"]
    (thread,) = gitea.open("beacon").inbox()
    assert (thread.ref, thread.title, thread.sender) == (ref, "Export stops early", "atlas")
    detail = gitea.open("beacon").thread(ref)
    assert {field: getattr(detail, field) for field in ANSWERS} == ANSWERS


def test_a_reader_comments_on_closes_and_reopens_their_own(gitea, form):
    gitea.join("nadia", "read")
    nadia = Browser(gitea, "nadia")
    ref = nadia.open_thread(ATLAS, "Export stops early", **ANSWERS)
    nadia.comment(ref, "Any news?")
    nadia.close(ref)
    nadia.reopen(ref, "Still wrong")
    issue = gitea.open("beacon").transport.look(issues=[ref]).issues[ref]
    assert [comment.body for comment in issue.comments] == ["Any news?", "Still wrong"]
    changes = [(each.kind, each.actor.login) for each in issue.activities if not each.label]
    assert changes == [("closed", "nadia"), ("reopened", "nadia")]
    with pytest.raises(AssertionError, match="no button"):
        nadia.close(gitea.seed())

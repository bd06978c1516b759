"""The `claude` drafter, as far as the real program in `test_real_agents.py` cannot show it."""

import json

import pytest

from tests.drafters.fakes import FIELDS, NOTE, fake_claude, printing, send_job

ANSWERS = printing(type="result", is_error=False, structured_output=FIELDS)


@pytest.fixture
def draft(local, tmp_path):
    def draft(then, consent=lambda question: True, **environ):
        atlas = local.open("atlas", **fake_claude(tmp_path / "bin", then), **environ)
        return atlas.draft(send_job(), drafter="claude", consent=consent)

    return draft


def test_it_gets_no_project_no_forge_token_and_no_managed_server(draft, tmp_path):
    assert draft(ANSWERS, GH_TOKEN="s3cret").texts == FIELDS
    call = json.loads((tmp_path / "bin/call.json").read_text())
    assert call["arguments"][-2:] == ["--disallowedTools", "mcp__*"]
    assert call["files"] == []
    assert "GH_TOKEN" not in call["environ"]


@pytest.mark.parametrize("consent", [None, lambda question: False])
def test_it_is_not_run_without_consent(draft, tmp_path, consent):
    assert draft(ANSWERS, consent=consent).why == "claude lacks your consent to send text to Claude"
    assert not (tmp_path / "bin/call.json").exists()


@pytest.mark.parametrize(
    ("then", "why"),
    [
        (printing(is_error=True, result="Not logged in"), "Not logged in"),
        (printing(is_error=True, errors=["Out of turns", "Gave up"]), "Out of turns; Gave up"),
        (printing(is_error=True, errors=[], subtype="error_max_turns"), "error_max_turns"),
        (
            "sys.exit('unknown option --safe-mode')",
            "unknown option --safe-mode. `claude update` gets a version that has it",
        ),
        ("print('[' * 100_000)", "its answer is not the JSON that was asked for"),
        ("sys.exit(3)", "exit status 3"),
        (printing(result="Here you go"), "its answer is not the JSON that was asked for"),
        ("print('[1')", "its answer is not the JSON that was asked for"),
    ],
)
def test_a_broken_answer_leaves_the_note(draft, then, why):
    drafted = draft(then)
    assert (drafted.text, drafted.why) == (NOTE, f"claude failed: {why}")


def test_one_that_hangs_is_stopped(draft):
    drafted = draft("signal.pause()", MELANGE_CLAUDE_TIMEOUT="0.1")
    assert (drafted.text, drafted.why) == (NOTE, "claude failed: no answer in 0.1 s")


def test_a_missing_program_is_named(local):
    drafted = local.open("atlas").draft(send_job(), drafter="claude")
    assert drafted.why == "claude failed: the program `claude` was not found"

import pytest

UP = "\x1b[A"


def test_open_act_and_close(local):
    thread = local.send()
    opened = local.cli("beacon", "say", "Please take me into Export stops early.")
    assert opened.out == "You're in atlas#1: Export stops early\n"

    for words in ("comment done here", "comment: --dry-run", "accept"):
        assert local.cli("beacon", "say", "--yes", words).code == 0
    replies = local.open("atlas").thread(thread).conversation
    assert [reply.text for reply in replies] == ["done here", "--dry-run", "**Accepted.**"]

    assert local.cli("beacon", "say", "I\u2019m done").code == 0
    assert local.cli("beacon", "say", "accept", "--json").json["error"]["code"] == "no_focus"


def test_a_plural_finds_its_singular_unless_it_is_quoted(local):
    local.send("Export stops early")
    local.send("Retry the fix")
    found = {
        words: local.cli("beacon", "say", f"find threads about {words}", "--json").json["total"]
        for words in ("exports", "retries fixes", '"exports"')
    }
    assert list(found.values()) == [1, 1, 0]


def test_only_open_and_close_move_the_focus(local):
    first, _ = local.send("Export stops early"), local.send("Export is slow")
    beacon = local.open("beacon")
    beacon.focus(first)
    answers = {
        "comment done here": (3, "plan"),
        "mark 2 as game changing": (3, "plan"),
        "forward it to ledger-api": (3, "plan"),
        "show open threads": (0, "counts"),
        "what's in my inbox": (0, "replies"),
        "what's blocked": (0, "cycles"),
        "what's pending": (0, "plans"),
        "search for --slow": (0, "total"),
        "show 2": (0, "thread"),
        "help": (0, "examples"),
        "close 2": (1, "unsure"),
        "open an issue for atlas": (1, "unsure"),
        'accept "-"': (1, "unsure"),
        "open export": (1, "ambiguous"),
        "open nothing of the kind": (1, "not_found"),
    }
    for words, (code, sign) in answers.items():
        ran = local.cli("beacon", "say", words, "--json")
        assert ran.code == code, words
        assert sign in (*ran.json, ran.json.get("error", {}).get("code")), words
    assert local.cli("beacon", "say", "please don't close").code == 0
    assert beacon.focused() == first.ref


def test_what_is_blocked_is_asked_of_the_forge(local):
    local.open("beacon").threads()
    local.send(block=True)
    assert "atlas waits on beacon" in local.cli("beacon", "say", "what's blocked").out


def test_a_constructs_own_threads_can_be_dictated(local):
    local.send()
    assert local.cli("atlas", "say", "Open Atlas number 1.").out.startswith("You're in atlas#1")


@pytest.mark.parametrize("flags", [(), ("--yes",)])
def test_go_ahead_never_approves_a_stored_plan(local, flags):
    ran = local.cli("atlas", "say", "tell beacon the export is broken")
    assert ran.code == 3
    assert "impact:important" in ran.out
    assert "Taken as important" in ran.err

    assert (
        local.cli("atlas", "say", "go ahead", "--json", *flags).json["error"]["code"] == "no_plan"
    )
    assert local.cli("atlas", "say", *flags, input="go ahead\n").code == 2
    assert len(local.open("atlas").pending()) == 1


def test_the_prompt_and_its_history(local):
    thread = local.send()
    beacon = local.open("beacon")
    beacon.propose(beacon.decline(thread, "An agent's idea."))

    terminal = local.terminal("beacon", "say")
    terminal.answer("beacon> ", "what's in my inbox")
    terminal.expect("Export stops early")
    terminal.answer("beacon> ", "open 1")
    terminal.answer("atlas#1> ", "comment not this one")
    terminal.answer("[Y/n/edit]", "no")
    terminal.answer("atlas#1> ", "go ahead")
    terminal.expect("No plan was just shown")
    terminal.answer("atlas#1> ", "comment done here")
    terminal.answer("[Y/n/edit]", "Go ahead.")
    terminal.answer("atlas#1> ", f"comment ghp_{'a' * 36}")
    terminal.expect("atlas#1> ")
    terminal.child.sendeof()
    assert terminal.finish() == 0

    # Neither the answer nor the line with a token was kept.
    later = local.terminal("beacon", "say")
    later.answer("atlas#1> ", UP)
    later.answer("[Y/n/edit]", "y")
    later.answer("atlas#1> ", "quit")
    assert later.finish() == 0

    assert [reply.text for reply in beacon.thread(thread).conversation] == ["done here"] * 2
    assert len(beacon.pending()) == 1


def test_a_number_answers_which_one_unless_it_could_mean_two_threads(local):
    for title in ("Totals drift", "Export stops early", "Export is slow"):
        local.send(title)

    terminal = local.terminal("beacon", "say")
    terminal.answer("beacon> ", "open export")
    terminal.answer("Which one?", "1")
    terminal.answer("atlas#2> ", "accept export")
    terminal.answer("Which one?", "2")
    terminal.answer("Do you mean atlas#2 or atlas#3?", "atlas#3")
    terminal.answer("[Y/n/edit]", "y")
    # It is no choice among them, though another thread has that in its title.
    terminal.answer("atlas#2> ", "accept export")
    terminal.answer("Which one?", "drift")
    terminal.expect("None was chosen")
    terminal.answer("atlas#2> ", "quit")
    assert terminal.finish() == 0

    beacon = local.open("beacon")
    assert [beacon.thread(f"atlas#{n}").status for n in (2, 3)] == ["open", "accepted"]


def test_the_prompt_works_without_readline(local, tmp_path):
    (tmp_path / "readline.py").write_text("raise ImportError")
    local.send()

    terminal = local.terminal("beacon", "say", PYTHONPATH=str(tmp_path))
    terminal.answer("beacon> ", "open 1")
    terminal.answer("atlas#1> ", "quit")

    assert terminal.finish() == 0


def test_a_focus_on_one_forge_is_none_on_another(graphql):
    graphql.seed()
    assert graphql.cli("beacon", "say", "open 1").code == 0
    elsewhere = graphql.cli("beacon", "say", "accept", "--json", MELANGE_TRANSPORT="local")
    assert elsewhere.json["error"]["code"] == "no_focus"


def test_assigning_to_a_teammate_names_an_owner_and_to_a_construct_forwards(local):
    thread = local.send()
    assert local.cli("beacon", "say", "assign 1 to @Tomas, he knows it", "--yes").code == 0
    assert local.open("atlas").thread(thread).owner == "tomas"
    assert local.cli("beacon", "say", "assign 1 to ledger-api", "--yes").code == 0
    assert local.open("atlas").thread(thread).to == "ledger-api"

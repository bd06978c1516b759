"""Files as evidence: whole where they fit, inert on the forge, and never a credential."""

import os
import random
import re
import subprocess
import tracemalloc

import pytest

from melange import Change, MelangeError
from melange.steps import CreateIssue

TOKEN = "ghp_" + "a1" * 18
KEY = "-----BEGIN RSA PRIVATE" + " KEY-----\nMIIE\nMIIF\n-----END RSA PRIVATE KEY-----\nafter\n"


@pytest.fixture
def project(local, monkeypatch):
    monkeypatch.chdir(local.root / "atlas")
    return local.root / "atlas"


@pytest.fixture
def send(local, project):
    atlas = local.open("atlas")
    return lambda *files, **more: atlas.send(
        "beacon", "Slow", impact="important", evidence_files=files, **more
    )


def evidence(plan):
    return plan.changes[0].draft.evidence


def git(folder, *arguments):
    identity = ["-c", "user.name=Mira", "-c", "user.email=mira@acme.example"]
    environ = {"PATH": os.environ["PATH"], "HOME": str(folder)}
    command = ["git", *identity, *arguments]
    return subprocess.check_output(command, cwd=folder, env=environ, text=True).strip()


def test_a_log_arrives_fenced_and_pings_nobody(local, project):
    log = "  @tomas <!-- hm\n```\n### What would help?\n@yuki"
    (project / "run.log").write_bytes(
        f"\ufeff\x1b[31m{log}\x1b[0m\n".replace("\n", "\r\n").encode()
    )
    files = ["--evidence-file", "run.log", "--evidence-file", "run.log:4"]
    said = ["Slow", "--evidence", "Look:\n```", "--impact", "important"]
    ran = local.cli("atlas", "send", "beacon", *said, *files, "-y")
    assert (ran.code, "will notify" in ran.err) == (0, False)
    (thread,) = local.open("beacon").inbox()
    assert thread.evidence == (
        f"Look:\n```\n```\n\n`run.log`:\n\n````\n{log}\n````\n\n"
        "`run.log`, line 4:\n\n```\n@yuki\n```"
    )
    assert thread.request == ""


@pytest.mark.parametrize(("lines", "text"), [("2-3", "b\nc"), ("3-", "c\nd"), ("4-99", "d")])
def test_a_range_of_lines(send, project, lines, text):
    (project / "a:1").write_text("a\nb\nc\nd\n")
    assert evidence(send(f"a:1:{lines}")).endswith(f"```\n{text}\n```")
    assert "a\nb\nc\nd" in evidence(send("a:1"))


def test_a_long_log_keeps_both_ends_and_says_what_was_cut(send, project):
    (project / "long.log").write_text("".join(f"line {n}\n" for n in range(1, 50_001)))
    (project / "short.log").write_text("short\n" * 500)
    text = evidence(send("long.log:11-", "short.log"))
    before, first, last, after = re.search(
        r"line (\d+)\n\[… cut: [\d,]+ characters, in lines (\d+)-(\d+) …\]\nline (\d+)\n", text
    ).groups()
    assert (int(before) + 1, int(last) + 1) == (int(first), int(after))
    assert ("```\nline 11\n" in text, "line 50000\n```" in text) == (True, True)
    assert text.count("short\n") == 500


@pytest.mark.parametrize(
    ("content", "shown"),
    [
        ("\ufeffcafé ✓\r\nfailed\r\n".encode("utf-16-le"), "café ✓\nfailed"),
        ("\ufeffcafé ✓\r\nfailed\r\n".encode("utf-16-be"), "café ✓\nfailed"),
        ("✓\n".encode() + "café\n".encode("latin-1"), "✓\ncaf\ufffd"),
    ],
    ids=["utf-16-le", "utf-16-be", "one latin-1 byte"],
)
def test_a_log_that_is_not_all_utf_8_is_quoted(send, project, content, shown):
    (project / "a.log").write_bytes(content)
    assert evidence(send("a.log")).endswith(f"```\n{shown}\n```")


@pytest.mark.parametrize("back", ["\r", "\x1b[G", "\x1b[1G"])
def test_a_line_that_was_redrawn_is_quoted_as_it_ended(send, project, back):
    bar = "".join(f"{back}\x1b[K{'#' * 60} {n}/2000" for n in range(1, 2001))
    (project / "a.log").write_bytes(f"{bar}\r\nError: disk full\n{bar}\r".encode())
    done = f"{'#' * 60} 2000/2000"
    assert evidence(send("a.log")).endswith(f"```\n{done}\nError: disk full\n{done}\n```")
    assert evidence(send("a.log:2")).endswith("```\nError: disk full\n```")


@pytest.mark.parametrize("count", [3, 200_000])
@pytest.mark.parametrize("lines", ["", ":2-3"])
def test_a_file_whose_lines_end_in_carriage_returns_is_quoted_as_any_other(
    send, project, count, lines
):
    log, quoted = "".join(f"café {n}\n" for n in range(count)), []
    for ending in "\n\r":
        (project / "a.log").write_bytes(log.replace("\n", ending).encode())
        quoted.append(evidence(send(f"a.log{lines}")))
    assert (quoted[1], "café 1\ncafé 2\n" in quoted[1]) == (quoted[0], True)


def test_twenty_files_at_the_limit_take_less_memory_than_one_holds(send, project):
    (project / "lines.log").write_bytes((b"x" * 99 + b"\n") * 500_000)
    (project / "one-line.log").write_bytes(b"x" * 50_000_000)
    tracemalloc.start()
    try:
        text = evidence(send(*["lines.log", "one-line.log"] * 10))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert text.count("[… cut: 49,99") == 20
    assert peak < 25_000_000


@pytest.mark.parametrize("seed", range(8))
def test_any_text_fits_the_forge_and_stays_inside_its_fence(send, project, seed):
    chance = random.Random(seed)
    pieces = ["```", "~~~", " @tomas ", "\r", "\x07", "é", "x" * 999, *["\n"] * (seed % 3)]
    files = [project / f"{n}.log" for n in range(1 + seed % 3)]
    for file in files:
        file.write_text("".join(chance.choices(pieces, k=chance.choice([9, 2000]))) + ".", "utf-8")
    plan = send(*files, request="word " * 2000)
    assert len(plan.steps[-1].body) < 65_536
    assert "will notify" not in plan.preview()


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("gone.log", None, "No such file"),
        ("a\0b", None, "cannot be read"),
        (".", None, "cannot be read"),
        ("/dev/zero", None, "binary"),
        ("a.png", b"\x89PNG\r\n\x1a\n\0", "binary"),
        ("a.log", b"", "is empty"),
        ("a.log:3-4", b"a\nb\n", "has lines 1 to 2"),
        ("a.log:2-1", b"a\nb\n", "names no lines"),
        ("a.log:0-1", b"a\nb\n", "names no lines"),
        ("a.log", f"{'a' * 70_000}\n{TOKEN}\n{'a' * 70_000}".encode(), "Line 2 of a.log holds"),
        ("a.log", ("a\n" * 500_000 + TOKEN).encode(), "Line 500001 of a.log holds"),
        ("a.log", f"ghp_\x1b[1m{TOKEN[4:]}".encode(), "a GitHub token"),
        ("id_rsa:2-3", KEY.encode(), "a private key"),
        (".env.local", b"PASSWORD=hunter2", "holds credentials"),
        (".envrc", b"export PASSWORD=hunter2", "holds credentials"),
        ("prod.env", b"PASSWORD=hunter2", "holds credentials"),
    ],
    ids=lambda value: value[:12].strip("\0").replace("\0", "") if isinstance(value, str) else "",
)
def test_what_cannot_be_sent_is_refused(send, project, name, content, said):
    if content is not None:
        (project / name.partition(":")[0]).write_bytes(content)
    with pytest.raises(MelangeError, match=said) as raised:
        send(name)
    assert TOKEN not in str(raised.value.to_json())


def test_a_file_past_the_limit_is_refused(send, project):
    with (project / "a.log").open("wb") as file:
        file.truncate(50_000_001)
    with pytest.raises(MelangeError, match="limit of 50,000,000 bytes"):
        send("a.log")


def test_lines_beside_a_credential_can_be_sent(send, project):
    (project / "a.log").write_text(f"{TOKEN}\n{KEY}")
    assert evidence(send("a.log:6")).endswith("```\nafter\n```")


def test_a_refused_file_loses_no_typed_text(local, project):
    ran = local.cli("atlas", "send", "beacon", "Slow", "--impact=important", "--evidence-file=no")
    again = "--evidence-file=no --impact important --intent request --message-file"
    assert (ran.code, again in ran.err) == (2, True)
    assert local.open("atlas").log() == []


def test_only_a_file_that_is_pushed_as_it_is_gets_a_permalink(send, project):
    (project / "src").mkdir()
    (file := project / "src/my export.py").write_text("a\nb\nc\n")
    git(project, "init", "-q")
    git(project, "remote", "add", "origin", "https://mira:secret@forge.example/acme/atlas.git")
    git(project, "add", "src")
    git(project, "commit", "-qm", "Export")
    assert "permalink" not in evidence(send(file))

    pushed = git(project, "rev-parse", "HEAD")
    git(project, "update-ref", "refs/remotes/origin/main", pushed)
    link = f"(https://forge.example/acme/atlas/blob/{pushed}/src/my%20export.py#L2-L3)"
    assert link in evidence(send(f"{file}:2-3"))
    git(project, "commit", "-qm", "Not pushed", "--allow-empty")
    for remote in ("git@forge.example:acme/atlas.git", "ssh://git@forge.example:22/acme/atlas"):
        git(project, "remote", "set-url", "origin", remote)
        assert link in evidence(send(f"{file}:2-3"))

    file.write_bytes(b"a\r\nb\r\nc\r\n")
    assert link in evidence(send(f"{file}:2-3"))

    file.write_text("new\na\nb\nc\n")
    assert "permalink" not in evidence(send(f"{file}:2-3"))


def test_a_preview_leaves_out_the_blank_form_and_nothing_else(local, send):
    plan = send(request="Page it.")
    assert plan.preview().split("\n")[-5:] == [
        "  to: beacon, from: mira@atlas, intent: request, impact: important",
        "  What are you experiencing?",
        "  │ Slow",
        "  What would help?",
        "  │ Page it.",
    ]
    odd = CreateIssue("acme/atlas", "Odd", f"A preface\n\n{plan.steps[-1].body}", ())
    assert "│ A preface" in local.open("atlas").compose([Change(steps=(odd,))]).preview()

"""The exit code tells what was written, whatever becomes of the output."""

import os
import subprocess
from contextlib import contextmanager

import pytest

from tests.org import MELANGE, finish

SEND = ("send", "beacon", "Export stops early", "--impact", "important")


@contextmanager
def broken(how):
    if how == "full":
        descriptor = os.open("/dev/full", os.O_WRONLY)
    else:
        reading, descriptor = os.pipe()
        os.close(reading)
    yield descriptor
    os.close(descriptor)


def ran(org, name, *arguments, closing="", **streams):
    command = ["/bin/sh", "-c", f'exec "$@" {closing}', "-", *MELANGE, *arguments]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    options = {"cwd": org.root / name, "env": org.environ(name), "text": True, "timeout": 120}
    done = subprocess.run(command, stdin=subprocess.DEVNULL, check=False, **options, **streams)
    assert "Traceback" not in (done.stderr or "")
    return done


@pytest.mark.parametrize(
    ("how", "names", "flags"),
    [
        ("full", "stdout", []),
        ("full", "stdout stderr", ["--json"]),
        ("unread", "stdout", ["--json"]),
        ("unread", "stdout stderr", []),
    ],
)
def test_a_write_succeeds_though_its_output_is_lost(local, how, names, flags):
    with broken(how) as descriptor:
        streams = dict.fromkeys(names.split(), descriptor)
        done = ran(local, "atlas", *SEND, "--yes", "-v", *flags, **streams)
    assert (done.returncode, len(local.open("beacon").inbox())) == (0, 1)
    assert ("No space left" in (done.stderr or "")) == ((how, names) == ("full", "stdout"))


def test_a_write_succeeds_with_every_stream_closed(local):
    done = ran(local, "atlas", *SEND, "--yes", closing="<&- >&- 2>&-")
    assert (done.returncode, len(local.open("beacon").inbox())) == (0, 1)


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (SEND, 3),
        (("propose", *SEND), 0),
        (("remember", "Frozen"), 0),
        ((*SEND, "--dry-run"), 1),
        (("inbox", "--json"), 1),
        (("--help",), 1),
        (("inbox", "--nonsense", "--json"), 2),
    ],
)
def test_only_a_command_that_was_run_for_its_output_fails_with_it(local, arguments, code):
    with broken("full") as full:
        assert ran(local, "atlas", *arguments, stdout=full, stderr=full).returncode == code


@pytest.mark.parametrize("flags", [[], ["--json"]], ids=["text", "json"])
def test_a_watcher_that_nobody_reads_stops_and_loses_nothing(local, flags):
    local.cli("beacon", "watch", "--once")
    local.send()
    with broken("unread") as unread:
        assert ran(local, "beacon", "watch", *flags, stdout=unread).returncode == 1
    assert "atlas#1" in local.cli("beacon", "watch", "--once").out


@pytest.mark.parametrize("closing", ["<&-", "0>/dev/null"])
def test_standard_input_that_cannot_be_read_is_named(local, closing):
    done = ran(local, "beacon", "accept", "-", closing=closing)
    assert (done.returncode, "Standard input" in done.stderr) == (2, True)


def test_the_dashboard_is_readable_in_cp1252(local):
    local.send("Zoë's export to Lódź", block=True)
    process = local.start("atlas", "threads", PYTHONUTF8="0", PYTHONIOENCODING="cp1252")
    shown = process.stdout.buffer.read().decode("cp1252")
    assert (finish(process).code, "?" in shown) == (0, False)
    assert 'atlas#1 atlas > beacon: "Zoë\'s export to Lódz"' in shown
    assert {(line[0], len(line)) for line in shown.splitlines()} == {("+", 68), ("|", 68)}

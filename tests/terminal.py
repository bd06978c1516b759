"""A program at a real pseudo-terminal, and what its screen shows."""

import io
import multiprocessing
import os
import pkgutil
import re
import sys
import warnings
from functools import cache
from importlib import import_module
from multiprocessing.connection import Connection
from pathlib import Path

import pexpect
import pyte
from ptyprocess import PtyProcess

_MELANGE = [sys.executable, "-m", "melange_cli"]
#: Variables that only a new interpreter heeds.
_AT_START = ("PYTHONPATH", "COVERAGE_")


@cache
def _forkserver():
    """A process that has Melange loaded already, since loading takes longer than most commands."""
    packages = map(import_module, ("melange", "melange_cli", "melange_local"))
    found = (m for p in packages for m in pkgutil.walk_packages(p.__path__, f"{p.__name__}."))
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["pytest", __name__, *(module.name for module in found)])
    return context


def _run_melange(terminal, arguments, folder, environ):
    os.login_tty(os.dup(terminal.fileno()))
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environ)
    for descriptor, name in enumerate(("stdin", "stdout", "stderr")):
        stream = os.fdopen(descriptor, "w" if descriptor else "r", 1, "utf-8", closefd=False)
        vars(sys).update({name: stream, f"__{name}__": stream})
    sys.argv[1:] = arguments
    import_module("melange_cli.__main__").main()


class _Forked(PtyProcess):
    def __init__(self, command, cwd, env, dimensions):
        ours, theirs = os.openpty()
        with Connection(theirs) as terminal:
            given = (terminal, command[len(_MELANGE) :], cwd, env)
            self._process = _forkserver().Process(target=_run_melange, args=given)
            self.fd = ours
            self.setwinsize(*dimensions)
            self._process.start()
        super().__init__(self._process.pid, ours)

    def isalive(self):
        return self._process.is_alive()

    def wait(self):
        self._process.join()
        return self._process.exitcode


class _Spawn(pexpect.spawn):
    def _spawnpty(self, args, **how):
        is_melange = [os.fsdecode(word) for word in args[: len(_MELANGE)]] == _MELANGE
        if is_melange and not any(name.startswith(_AT_START) for name in how["env"]):
            return _Forked([*map(os.fsdecode, args)], how["cwd"], how["env"], how["dimensions"])
        with warnings.catch_warnings():
            # The stand-in has threads, but the forked child only calls exec.
            warnings.filterwarnings("ignore", ".*forkpty", DeprecationWarning)
            return super()._spawnpty(args, **how)


class Terminal:
    def __init__(self, command, folder, environ, columns=100):
        self.columns = columns
        self.child = _Spawn(
            command[0],
            command[1:],
            cwd=folder,
            env={"TERM": "xterm-256color", **environ},
            dimensions=(50, columns),
            encoding="utf-8",
            timeout=60,
        )
        self.child.delaybeforesend = None
        self.child.ptyproc.delayafterclose = 0
        self.child.logfile_read = self._output = io.StringIO()

    def expect(self, text):
        self.child.expect_exact(text)

    def answer(self, prompt, line=""):
        self.expect(prompt)
        # Python's `input` drops a Ctrl-C that comes while it is still flushing the prompt.
        status = Path(f"/proc/{self.child.pid}/status")
        while line == "\x03" and status.exists() and "(running)" in status.read_text():
            os.sched_yield()
        self.child.sendline(line)

    def press(self, prompt, key):
        """One key, once the program has turned line editing off."""
        self.expect(prompt)
        self.child.waitnoecho()
        self.child.send(key)

    def finish(self):
        """Wait for the end, and give the exit code."""
        self.child.expect(pexpect.EOF)
        assert "Traceback" not in self.raw, self.raw
        return self.child.wait()

    @property
    def raw(self):
        return self._output.getvalue()

    @property
    def text(self):
        """All that was printed, without its colours."""
        return re.sub(r"\x1b\[[0-9;]*m", "", self.raw).replace("\r\n", "\n")

    @property
    def screen(self):
        """A terminal emulator's screen, tall enough that nothing scrolls away."""
        screen = pyte.Screen(self.columns, 400)
        pyte.Stream(screen).feed(self.raw)
        return screen

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.child.close(force=True)

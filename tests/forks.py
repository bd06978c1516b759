"""Commands in forks of a process that has Melange loaded, which takes longer than most of them."""

import multiprocessing
import os
import pkgutil
import sys
import tempfile
from functools import cache
from importlib import import_module
from multiprocessing.connection import Connection

#: Variables that only a new interpreter heeds.
_AT_START = ("PYTHONPATH", "COVERAGE_")
_LOADED = ("melange", "melange_cli", "melange_discord", "melange_github", "melange_local")


def can_fork(environ):
    return not any(name.startswith(_AT_START) for name in environ)


def fork(arguments, folder, environ, streams):
    """Start the CLI on three descriptors. If the first is a terminal, it becomes its own."""
    ends = [Connection(os.dup(descriptor)) for descriptor in streams]
    process = _server().Process(target=_run, args=(arguments, folder, environ, ends))
    process.start()
    for end in ends:
        end.close()
    return process


@cache
def _server():
    packages = map(import_module, _LOADED)
    found = (m for p in packages for m in pkgutil.walk_packages(p.__path__, f"{p.__name__}."))
    # That one would bring matplotlib.
    names = [module.name for module in found if module.name != "melange.insight.page"]
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["pytest", __name__, *names])
    return context


def _run(arguments, folder, environ, ends):
    if os.isatty(ends[0].fileno()):
        os.login_tty(os.dup(ends[0].fileno()))
    else:
        os.setsid()
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environ)
    for descriptor, name in enumerate(("stdin", "stdout", "stderr")):
        os.dup2(ends[descriptor].fileno(), descriptor)
        stream = os.fdopen(descriptor, "w" if descriptor else "r", 1, "utf-8", closefd=False)
        vars(sys).update({name: stream, f"__{name}__": stream})
    sys.argv[1:] = arguments
    import_module("melange_cli.__main__").main()


class Forked:
    """As much of `Popen` as it takes to race a command or to kill it. Its input is empty."""

    def __init__(self, arguments, folder, environ):
        self._files = [tempfile.TemporaryFile("w+", encoding="utf-8") for _ in range(3)]  # noqa: SIM115
        self._process = fork(arguments, folder, environ, [file.fileno() for file in self._files])
        self.pid = self._process.pid

    def poll(self):
        return self._process.exitcode

    returncode = property(poll)

    def communicate(self, input="", timeout=None):
        assert not input
        self._process.join(timeout)
        assert self.returncode is not None, "It is still running."
        with self._files[0], self._files[1] as out, self._files[2] as err:
            out.seek(0)
            err.seek(0)
            return out.read(), err.read()

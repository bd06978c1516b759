"""Runs Apprise's worker in forks of one process, as a new one takes half a second to load it."""

import io
import json
import os
import subprocess
import sys
import traceback
from contextlib import ExitStack


class Forks(ExitStack):
    """It stands in for the module `subprocess`. It keeps no time limit."""

    SubprocessError = subprocess.SubprocessError

    def __init__(self):
        super().__init__()
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        parent = subprocess.Popen([sys.executable, "-P", __file__], env={}, text=True, **pipes)
        self._parent = self.enter_context(parent)

    def run(self, command, *, input, env, **options):
        print(json.dumps([dict(env), input.decode()]), file=self._parent.stdin, flush=True)
        return subprocess.CompletedProcess(command, 0, self._parent.stdout.readline())


def serve():
    from melange_apprise import worker

    # The first address makes Apprise load every service. Nothing is sent to it.
    worker._service("json://127.0.0.1")
    for line in sys.stdin:
        if not os.fork():
            environ, job = json.loads(line)
            os.environ.update(environ)
            sys.stdin = io.StringIO(job)
            try:
                worker.main()
            except Exception:  # noqa: BLE001
                traceback.print_exc()
            print(flush=True)
            os._exit(0)
        os.wait()


if __name__ == "__main__":
    serve()

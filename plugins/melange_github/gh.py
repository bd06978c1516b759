"""The `gh` transport: the user's own GitHub CLI and its login."""

from __future__ import annotations

import json
import time
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

from melange import MelangeError, NotSignedIn, PluginContext, Unavailable, hookimpl, http
from melange.files import find_program
from melange.transport import Transport

from .transport import GitHub
from .wire import Wire, not_signed_in, other_host, users_host

if TYPE_CHECKING:
    from subprocess import Popen

NO_GH = "GitHub CLI not found. Install: https://cli.github.com/"
# The request goes on standard input, where gh takes it verbatim.
_GRAPHQL = ("graphql", "--input", "-")
# Seconds after which a server may hang up on a connection whose request has not come.
_READY_FOR = 3
_NEEDS_AUTH = 4
# These make gh colour its JSON, or log whole requests.
_UNWANTED = ("CLICOLOR_FORCE", "GH_FORCE_TTY", "GH_DEBUG", "DEBUG")
_WANTED = {"GH_NO_UPDATE_NOTIFIER": "1", "GH_PROMPT_DISABLED": "1"}
_TOKENS = ("GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")
_TRUST = (
    "If the certificate comes from your own authority, add that to the system's trusted ones. "
    "On Linux, SSL_CERT_FILE may name its PEM file instead."
)


@hookimpl
def melange_transport(context: PluginContext) -> Transport:
    return GitHub(GhWire(context))


class GhWire(Wire):
    sign_in = "Run `gh auth login`. For a host other than github.com, set GH_HOST too."

    def __init__(self, context: PluginContext) -> None:
        self.context, environ = context, context.environ
        self.host = other_host(environ) or users_host(environ)
        self.program = find_program("gh", environ)
        #: Processes that wait for a request, each with the time at which it started.
        self._ready: deque[tuple[float, Popen[bytes]]] = deque()
        self._another = False
        #: Those that are sending a query, which its caller may have stopped waiting for.
        self._reading: set[Popen[bytes]] = set()

    @cached_property
    def _environ(self) -> dict[str, str]:
        from subprocess import run

        environ = {k: v for k, v in self.context.environ.items() if k not in _UNWANTED} | _WANTED
        if other_host(environ):
            # gh would give a token in the environment to whatever server the project names.
            environ = {k: v for k, v in environ.items() if k not in _TOKENS}
            asking = [str(self.program), "config", "get", "user", "--host", self.host]
            if not run(asking, capture_output=True, env=environ, check=False).stdout.strip():
                raise not_signed_in(self.host)
        return environ

    def get_ready(self, *, and_another: bool = False) -> None:
        """gh takes as long to start as a request takes, and can do so while Melange loads.

        Two that start at once slow each other, so the second starts when the first is used.
        """
        ready = self._take_ready()
        self._another = and_another or bool(ready)
        with suppress(MelangeError):
            self._ready.append(ready or (time.monotonic(), self._start(*_GRAPHQL)))

    def post(self, query: str, variables: Mapping[str, Any], timeout: float) -> http.Reply:
        request = json.dumps({"query": query, "variables": variables}).encode()
        ready = self._take_ready()
        process = ready[1] if ready else self._start(*_GRAPHQL)
        if self._another:
            self.get_ready()
        if query.startswith("query"):
            self._reading.add(process)
        try:
            return self._finish(process, request, timeout)
        finally:
            self._reading.discard(process)

    def get(self, path: str, timeout: float) -> http.Reply:
        return self._finish(self._start(path), b"", timeout)

    def close(self) -> None:
        for process in list(self._reading):
            process.kill()
        while ready := self._take_ready():
            _end(ready[1])

    def _take_ready(self) -> tuple[float, Popen[bytes]] | None:
        with suppress(IndexError):
            while True:
                started, process = self._ready.popleft()
                if time.monotonic() - started < _READY_FOR and process.poll() is None:
                    return started, process
                _end(process)
        return None

    def _start(self, *arguments: str) -> Popen[bytes]:
        from subprocess import PIPE, Popen

        if not self.program:
            hint = "Or set GH_TOKEN and MELANGE_TRANSPORT=graphql."
            raise NotSignedIn(NO_GH, hint, code="gh_missing")
        command = [str(self.program), "api", *arguments, "--hostname", self.host, "--include"]
        try:
            return Popen(command, env=self._environ, stdin=PIPE, stdout=PIPE, stderr=PIPE)
        except OSError as error:
            raise Unavailable(f"Could not run {self.program}: {error.strerror}.") from error

    def _finish(self, process: Popen[bytes], request: bytes, timeout: float) -> http.Reply:
        from subprocess import TimeoutExpired

        try:
            output, errors = process.communicate(request, timeout)
        except TimeoutExpired:
            silent = f"{self.host} gave no answer in {timeout:g} s."
            raise http.NoReply(silent, timed_out=True) from None
        finally:
            _end(process)
        if len(output) > (largest := http.Reply.LARGEST):
            raise http.NoReply(f"{self.host} sent more than {largest >> 20} MB in one reply.")
        if output.startswith(b"HTTP/"):
            return _reply(output)
        if process.returncode == _NEEDS_AUTH:
            raise NotSignedIn(f"gh is not signed in to {self.host}.", self.sign_in)
        said = errors.decode(errors="replace").strip().partition("\n")[0]
        raise http.NoReply(f"Could not reach {self.host}: {said}", _TRUST if "x509" in said else "")


def _end(process: Popen[bytes]) -> None:
    with process:
        process.kill()


def _reply(output: bytes) -> http.Reply:
    # gh ends the status line with LF, and the headers with CRLF.
    head, _, body = output.partition(b"\n\r\n")
    status, *lines = head.decode("latin-1").splitlines()
    pairs = (line.partition(":") for line in lines)
    return http.Reply(int(status.split()[1]), {k.lower(): v.strip() for k, _, v in pairs}, body)

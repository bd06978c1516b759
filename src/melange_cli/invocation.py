"""One run of one command: its options, its client and its exit code."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping
from contextlib import ExitStack, redirect_stdout
from enum import IntEnum
from pathlib import Path
from typing import Any

import melange
from melange import ConfigError, InvalidInput, MelangeError, NotSignedIn, RateLimited, protocol

from .terminal import Terminal

_IN_SANDBOX = (
    "This ran in Codex's sandbox, which has no network and cannot write Melange's folders. "
    "Ask to run it outside. After `melange init --agents codex`, reading and proposing run "
    "there unasked, if the command is alone on its line."
)


class Exit(IntEnum):
    DONE = 0
    FAILED = 1
    USAGE = 2
    WAITING_FOR_APPROVAL = 3
    NOT_SIGNED_IN = 4
    TIMED_OUT = 5
    PARTIAL = 6


def exit_for(error: MelangeError) -> Exit:
    if isinstance(error, ConfigError | InvalidInput):
        return Exit.USAGE
    if isinstance(error, NotSignedIn):
        return Exit.NOT_SIGNED_IN
    by_code = {"not_asked": Exit.WAITING_FOR_APPROVAL, "timeout": Exit.TIMED_OUT}
    return by_code.get(error.code, Exit.FAILED)


class Invocation(Terminal):
    def __init__(self, folder: Path = Path(), environ: Mapping[str, str] | None = None) -> None:
        super().__init__()
        self.folder = folder
        self.environ = os.environ if environ is None else environ
        self.yes = False
        #: Whether an agent runs this, with no sign that it asked its person.
        self.unasked = False
        self.dry_run = False
        self.verbose = False
        #: Under `propose`: who proposes, whether to ping the operator, and a file to travel in.
        self.proposer: str | None = None
        self.ping = False
        self.export_to: Path | None = None
        self.exit_code: int = Exit.DONE
        self._client: melange.Melange | None = None
        self._diverted = ExitStack()

    @property
    def client(self) -> melange.Melange:
        if self._client is None:
            if self.json:
                # What its plugins print must not break the JSON.
                self._diverted.enter_context(redirect_stdout(sys.stderr))
            self._client = melange.Melange.open(
                self.folder, environ=self.environ, check_rights=not self.export_to
            )
            # At once, since one may say that the command is about to use the wrong forge.
            self.warn_of_client()
        return self._client

    def warn_of_client(self) -> None:
        for warning in self.client.warnings:
            self.warn(warning)

    def vouch_for(self, listing: melange.Listing[Any]) -> None:
        if failure := listing.failure:
            age = f"from {protocol.short_age(listing.age)} ago" if listing.age else "of unknown age"
            lead = "Sync unavailable: " if isinstance(failure, RateLimited) else ""
            self.warn(f"Cached data {age}. {lead}{failure.message} {failure.hint}")
            self.blame_any_sandbox()
        for warning in listing.warnings:
            self.warn(warning)

    def blame_any_sandbox(self) -> None:
        if self.environ.get("CODEX_SANDBOX_NETWORK_DISABLED"):
            self.warn(_IN_SANDBOX)

    def warn_of_unfinished(self) -> None:
        try:
            for entry in self.client.unfinished():
                self.warn(f"A plan was interrupted. To finish it: melange resume {entry.plan.id}")
        except MelangeError as error:
            # A journal that cannot be used is no reason to hide an inbox.
            self.warn(error.message)

    def close(self) -> None:
        with self._diverted:
            if self._client:
                self.warn_of_client()
                self._client.close()
                self._client = None

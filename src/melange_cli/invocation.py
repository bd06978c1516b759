"""The options and the client of one run of one command."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from melange import MelangeError, RateLimited, protocol

from .exits import Exit
from .terminal import Terminal

if TYPE_CHECKING:
    from melange import Listing, Melange

_IN_SANDBOX = (
    "This ran in Codex's sandbox, which has no network and cannot write Melange's folders. "
    "Ask to run it outside. After `melange init --agents codex`, reading and proposing run "
    "there unasked, if the command is alone on its line."
)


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
        self._client: Melange | None = None

    @property
    def client(self) -> Melange:
        if self._client is None:
            from melange import Melange

            self._client = Melange.open(
                self.folder, environ=self.environ, check_rights=not self.export_to
            )
            # At once, since one may say that the command is about to use the wrong forge.
            for warning in self._client.warnings:
                self.warn(warning)
        return self._client

    def vouch_for(self, listing: Listing[Any]) -> None:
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
        if self._client:
            for warning in self._client.warnings:
                self.warn(warning)
            self._client.close()
            self._client = None

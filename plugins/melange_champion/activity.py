"""What a construct's Champion is doing. Locks say whether it lives: a killed one frees them."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from filelock import BaseFileLock, FileLock, Timeout

from melange import Melange, Refused
from melange.files import read_file, write_file


class Activity:
    def __init__(self, client: Melange) -> None:
        folder = client.context("champion").state_folder
        name = f"{client.identity.org}.{client.identity.name}".lower()
        self._pass = folder / f"{name}.pass.lock"
        self._watch = folder / f"{name}.watch.lock"
        self._doing = folder / f"{name}.doing-v1"

    @contextmanager
    def passing(self) -> Iterator[None]:
        """One pass at a time on this machine: a second waits its turn."""
        with FileLock(self._pass):
            self.now("reading the queues")
            yield

    @contextmanager
    def watching(self) -> Iterator[None]:
        try:
            lock = FileLock(self._watch).acquire(timeout=0.5)
        except Timeout:
            hint = "`melange champion probe` says what it is doing."
            raise Refused("This construct's Champion is already running.", hint) from None
        with lock:
            yield

    def now(self, doing: str) -> None:
        write_file(self._doing, doing.encode())

    def probe(self) -> str:
        if _is_taken(FileLock(self._pass)):
            with suppress(FileNotFoundError):
                return read_file(self._doing).decode()
        return "waiting for the next pass" if _is_taken(FileLock(self._watch)) else "idle"


def _is_taken(lock: BaseFileLock) -> bool:
    with suppress(Timeout), lock.acquire(timeout=0):
        return False
    return True

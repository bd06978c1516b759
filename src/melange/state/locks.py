"""Keeps two processes from doing one piece of work. The system frees a killed one's locks."""

from __future__ import annotations

from contextlib import AbstractContextManager, suppress
from pathlib import Path

from ..config.folders import private
from ..errors import MelangeError


class Locks:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def held(self, name: str, timeout: float = -1) -> AbstractContextManager[object]:
        from filelock import FileLock

        try:
            # A watcher's generator may be closed by another thread.
            return FileLock(private(self._folder) / name, thread_local=False).acquire(timeout)
        except TimeoutError:
            raise
        except OSError as error:
            message = f"Cannot use {self._folder}: {error.strerror}."
            raise MelangeError(message, code="storage") from error

    def is_abandoned(self, name: str) -> bool:
        """Whether a lock that is only ever taken once is free, which it then stays."""
        if (self._folder / name).exists():
            try:
                with self.held(name, timeout=0):
                    self.drop(name)
            except TimeoutError:
                return False
        return True

    def drop(self, name: str) -> None:
        """Remove the file of a lock that guards nothing any more."""
        with suppress(OSError):
            (self._folder / name).unlink()

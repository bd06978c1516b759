"""One project's store on this machine, and its export. Nothing here asks the forge."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from .. import clock
from ..config.settings import Config
from ..protocol import Identity
from ..protocol.places import with_renames
from ..state.state import UserState
from .export import Export
from .file import removed_if_damaged, store_file
from .rows import Rows

if TYPE_CHECKING:
    from .store import Store

_UNUSED_STORE_STAYS = timedelta(days=30)


class Cache:
    """It lets `Damaged` through, since only its caller can fill a new store."""

    def __init__(self, config: Config, state: UserState) -> None:
        self._config = config
        self._state = state
        self._export = Export(config, state.forge)
        self.file = store_file(_store_for(config, state.forge))

    @property
    def identity(self) -> Identity:
        """As the forge now names things. It changes with the roster too, so keep no copy."""
        configured, renamed = self._config.identity, self._state.renamed()
        return with_renames(configured, renamed) if renamed else configured

    def store(self, *, write: bool = False) -> AbstractContextManager[Store]:
        from .store import Store

        return Store.open(self.file, self.identity, write=write)

    @contextmanager
    def rows(self) -> Iterator[Rows]:
        with removed_if_damaged(self.file), self.file.reading() as db:
            if (rows := Rows(db, self.identity)).are_current:
                yield rows
                return
        with self.store() as store:
            yield store

    def close(self) -> None:
        self.file.close()

    def export(self) -> None:
        if not self._config.has_folder:
            return
        with self.rows() as rows:
            if self._export.is_current(rows):
                return
        # Under the store's lock, so that of two processes the later state is written last.
        with self.store(write=True) as store:
            try:
                store.note("exported", self._export.save(store))
            except OSError as error:
                self._config.warn(f"Could not write {self._export.path}: {error.strerror}.")


def _store_for(config: Config, forge: str) -> Path:
    """One for each project folder, since two clones' files may name different places."""
    key = hashlib.sha256(ascii((forge, config.project.resolve())).encode()).hexdigest()[:16]
    name, folder = config.identity.name, config.folders.cache
    path = folder / f"{name}-{key}-v5.sqlite3"
    if not path.exists():
        oldest = (clock.now() - _UNUSED_STORE_STAYS).timestamp()
        for other in folder.glob(f"{name}-{'[0-9a-f]' * 16}*.sqlite3*"):
            with suppress(OSError):
                if "-v5." not in other.name or other.stat().st_mtime < oldest:
                    other.unlink()
    return path

"""The `local` transport: a forge in one SQLite file, for constructs on one machine."""

from __future__ import annotations

from datetime import timedelta
from pathlib import Path

from attrs import frozen

from melange import PluginContext, hookimpl
from melange.transport import Transport

_FORGE_FILE = "melange-forge.sqlite3"


@frozen
class Settings:
    path: str = ""
    #: Makes what is written look this many seconds old, for demos and tests.
    backdate: float = 0


@hookimpl
def melange_transport(context: PluginContext) -> Transport:
    from .forge import LocalForge

    settings = context.settings(Settings)
    path = Path(settings.path).expanduser() if settings.path else _nearest_forge(context)
    login = context.identity.operator or context.identity.name
    return LocalForge(path.resolve(), login, timedelta(seconds=settings.backdate))


@hookimpl
def melange_settings() -> type:
    return Settings


def _nearest_forge(context: PluginContext) -> Path:
    """A forge file above the project, as `demo --keep` leaves one; or else the user's own."""
    # Not in the project itself: what arrives with a clone must not choose where text goes.
    above = (folder / _FORGE_FILE for folder in context.project.parents)
    found = next(filter(Path.is_file, above), None) if context.project.exists() else None
    return found or context.state_folder / _FORGE_FILE

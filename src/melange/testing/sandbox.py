"""An invented organisation in a folder, with no account or network."""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any

import yaml

from ..client import Melange
from ..config.identity import PROJECT_FILE
from ..hooks import hookimpl
from ..protocol import Event
from ..transport import Transport

_OPERATORS = {"atlas": "mira", "beacon": "tomas", "ledger-api": "yuki"}


class Sandbox:
    """Constructs of `acme` on the `local` transport, each in a folder under `root`."""

    def __init__(self, root: str | os.PathLike[str], operators: Mapping[str, str] = _OPERATORS):
        self.root = Path(root).absolute()
        #: All that a client or the CLI needs in order to stay inside the sandbox.
        self.environ = {"MELANGE_HOME": str(self.root / "home")}
        self._names = list(operators)
        known = {
            name: {"repo": f"acme/{name}", "operators": [login], "discord_id": str(10**17 + n)}
            for n, (name, login) in enumerate(operators.items(), 1)
        }
        for name, login in operators.items():
            identity = {"name": name, "operator": login, "repo": f"acme/{name}", "org": "acme"}
            known_by_it = {"known_constructs": [], "human_discord_id": known[name]["discord_id"]}
            content = {
                "construct": identity | known_by_it,
                "melange": {"transport": "local", "constructs": known},
            }
            (self.root / name).mkdir(parents=True, exist_ok=True)
            (self.root / name / PROJECT_FILE).write_text(yaml.safe_dump(content, sort_keys=False))
        (self.root / "melange-forge.sqlite3").touch()

    def open(
        self,
        name: str,
        *,
        plugins: Iterable[object] = (),
        settings: Mapping[str, Any] | None = None,
        ago: timedelta = timedelta(0),
    ) -> Melange:
        """One construct's client. What it writes looks as old as `ago`."""
        environ = self.environ | {"MELANGE_LOCAL_BACKDATE": str(ago.total_seconds())}
        return Melange.open(self.root / name, plugins=plugins, settings=settings, environ=environ)

    @contextmanager
    def failing(
        self,
        error: BaseException,
        *,
        writes_only: bool = False,
        skip: int = 0,
        times: int | None = None,
        applied: bool = False,
    ) -> Iterator[None]:
        """In a `with` block, calls to the forge raise `error`, for every client in this process.

        Args:
            error: A real forge's are `Unavailable`, `RateLimited` and `NotSignedIn`.
            writes_only: Let reads through, and do not count them.
            skip: How many calls succeed first.
            times: How many calls then fail. By default, all of them.
            applied: The call takes effect, and only its reply is lost.

        Raises:
            AssertionError: The block ended and no call had failed, so it tested nothing.
        """
        from unittest.mock import patch

        with self.open(self._names[0]) as client:
            forge = client.transport
        calls = 0

        def spoilt(method: Callable[..., object]) -> Callable[..., object]:
            def call(transport: Transport, *arguments: Any, **options: Any) -> object:
                nonlocal calls
                if transport.forge == forge.forge:
                    calls += 1
                    if calls > skip and (times is None or calls <= skip + times):
                        if applied:
                            method(transport, *arguments, **options)
                        raise error
                return method(transport, *arguments, **options)

            return call

        # The class is patched, since the code under test may open a client of its own.
        with ExitStack() as patches:
            for name, method in inspect.getmembers(type(forge), inspect.isfunction):
                # A default never reaches the forge by itself.
                own = method is not getattr(Transport, name, None) and not name.startswith("_")
                if name == "write" or (own and not writes_only and name != "close"):
                    patches.enter_context(patch.object(type(forge), name, spoilt(method)))
            yield
        if calls <= skip:
            raise AssertionError(
                f"No call to the forge met {error!r}: there were {calls} to spoil."
            )


class Recorder:
    """A notifier that keeps what it hears."""

    def __init__(self) -> None:
        self.events: list[Event] = []

    @hookimpl
    def melange_notify(self, event: Event) -> None:
        """Add the event to `events`."""
        self.events.append(event)

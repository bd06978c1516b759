"""How long things take: always in the log, and in OpenTelemetry if the user turns that on."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import ConfigError, MelangeError, how_to_install

if TYPE_CHECKING:
    from .export import Exporter

#: Counts and codes. Never a thread's text, an address or a secret.
Facts = dict[str, int | str]

# The words that turn any other setting off.
_OFF = ("false", "f", "no", "n", "off", "0")


class Meter:
    def __init__(self, destination: str, folder: Path, environ: Mapping[str, str]) -> None:
        self._destination = "" if destination.lower() in _OFF else destination
        self._folder = folder
        self._environ = environ
        self._exporter: Exporter | None = None
        self._starting = threading.Lock()

    @contextmanager
    def measure(self, kind: str) -> Iterator[Facts]:
        import logging

        facts: Facts = {}
        started = time.monotonic()
        with self._started().span(kind, facts) if self._destination else nullcontext():
            try:
                yield facts
            except BaseException as error:
                # Its message may hold a thread's text.
                name = type(error).__name__
                facts["error"] = error.code if isinstance(error, MelangeError) else name
                raise
            finally:
                told = "".join(f", {name} {value}" for name, value in facts.items())
                seconds = time.monotonic() - started
                logging.getLogger("melange").debug("%s: %.2f s%s", kind, seconds, told)

    def close(self) -> None:
        with self._starting:
            if self._exporter:
                self._exporter.close()
            self._exporter = None

    def _started(self) -> Exporter:
        try:
            from .export import Exporter
        except ImportError as error:
            hint = how_to_install("otel")
            raise ConfigError("melange.telemetry needs the extra `otel`.", hint) from error
        with self._starting:
            self._exporter = self._exporter or Exporter(
                self._destination, self._folder, self._environ
            )
            return self._exporter

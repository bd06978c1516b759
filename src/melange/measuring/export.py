"""OpenTelemetry spans and counters, for one client. The process's own providers are untouched."""

from __future__ import annotations

import io
import logging
import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import (
    ConsoleMetricExporter,
    MetricExporter,
    PeriodicExportingMetricReader,
)
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, ConsoleSpanExporter, SpanExporter
from opentelemetry.trace import StatusCode

from ..addresses import is_exposed
from ..errors import ConfigError

LARGEST_FILE = 5_000_000
_SECONDS_TO_EXPORT = 2
# OpenTelemetry reads these from the process's own environment.
_HEADERS = [f"OTEL_EXPORTER_OTLP_{kind}HEADERS" for kind in ("", "TRACES_", "METRICS_")]


class Exporter:
    def __init__(self, destination: str, folder: Path, environ: Mapping[str, str]) -> None:
        self._closing = ExitStack()
        if destination == "file":
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            file = self._closing.enter_context(_CappedFile(folder))
            spans: SpanExporter = ConsoleSpanExporter(out=file, formatter=_one_line)
            metrics: MetricExporter = ConsoleMetricExporter(out=file, formatter=_one_line)
        elif destination.startswith(("http://", "https://")):
            _protect_credentials(destination, environ)
            spans, metrics = _to_collector(destination.rstrip("/"))
        else:
            raise ConfigError("melange.telemetry must be `file`, or a collector's http(s) address.")
        resource = Resource({"service.name": "melange"})
        tracing = TracerProvider(resource=resource)
        tracing.add_span_processor(BatchSpanProcessor(spans))
        counting = MeterProvider([PeriodicExportingMetricReader(metrics)], resource)
        self._closing.callback(tracing.shutdown)
        self._closing.callback(counting.shutdown)
        self._tracer = tracing.get_tracer("melange")
        self._counter = counting.get_meter("melange").create_counter("melange.operations")

    @contextmanager
    def span(self, kind: str, facts: Mapping[str, int | str]) -> Iterator[None]:
        with self._tracer.start_as_current_span(
            f"melange.{kind}", record_exception=False, set_status_on_exception=False
        ) as span:
            try:
                yield
            finally:
                span.set_attributes(facts)
                span.set_status(StatusCode.ERROR if "error" in facts else StatusCode.OK)
                self._counter.add(1, {"kind": kind, "failed": "error" in facts})

    def close(self) -> None:
        self._closing.close()


class _CappedFile(io.StringIO):
    """`telemetry.jsonl`, which becomes `telemetry.jsonl.1` when it is full."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        path = folder / "telemetry.jsonl"
        self._file = RotatingFileHandler(path, maxBytes=LARGEST_FILE, backupCount=1)

    def write(self, text: str) -> int:
        self._file.handle(logging.makeLogRecord({"msg": text}))
        return len(text)

    def close(self) -> None:
        self._file.close()


def _one_line(record: Any) -> str:
    return str(record.to_json(indent=None))


def _protect_credentials(url: str, environ: Mapping[str, str]) -> None:
    try:
        address = urlsplit(url)
    except ValueError:
        raise ConfigError("melange.telemetry is not a web address.") from None
    if ("@" in address.netloc or any(map(os.getenv, _HEADERS))) and is_exposed(url, environ):
        raise ConfigError(
            "melange.telemetry is http://, which would carry its login or headers unencrypted.",
            f"Use https://. If you trust the network, add {address.hostname} to "
            "melange.allow_http in your own config.yaml, or to MELANGE_ALLOW_HTTP.",
        )


def _to_collector(address: str) -> tuple[SpanExporter, MetricExporter]:
    from opentelemetry.exporter.otlp.proto.http.metric_exporter import OTLPMetricExporter
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter

    return (
        OTLPSpanExporter(f"{address}/v1/traces", timeout=_SECONDS_TO_EXPORT),
        OTLPMetricExporter(f"{address}/v1/metrics", timeout=_SECONDS_TO_EXPORT),
    )

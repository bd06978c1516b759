"""`-v` and OpenTelemetry: what they record, and what they never do."""

import json
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from melange.measuring import export
from tests.serving import serving
from tests.standin.faults import ALWAYS

SEND = ("send", "beacon", "Secret plans", "--impact", "important", "--yes")


def recorded(org):
    return (org.root / "home/state/telemetry.jsonl").read_text()


def test_verbose_logs_each_request_with_its_time_and_cost(graphql):
    lines = graphql.cli("atlas", *SEND, "-v").err.splitlines()
    requests = [line for line in lines if line.startswith("· request: ")]
    assert len(requests) == len(graphql.hub.requests)
    assert all(" s, " in line and "cost" in line for line in requests)
    assert "token-mira" not in "".join(lines)


def test_telemetry_is_off_by_default_and_a_project_cannot_turn_it_on(local):
    with (local.root / "atlas/.loa.config.yaml").open("a") as file:
        file.write("  telemetry: file\n")
    assert "melange.telemetry is ignored" in local.cli("atlas", *SEND).err
    assert list(local.root.rglob("telemetry*")) == []


def test_telemetry_takes_the_words_that_turn_other_settings_off(local):
    for word in ("off", "False", "0"):
        assert local.cli("atlas", "inbox", MELANGE_TELEMETRY=word).code == 0
    assert list(local.root.rglob("telemetry*")) == []


def test_the_file_has_spans_and_counters_but_no_text_or_token(graphql):
    graphql.cli("atlas", *SEND, MELANGE_TELEMETRY="file")
    graphql.cli("atlas", *SEND[:-1], "--draft", MELANGE_TELEMETRY="file")
    graphql.hub.fail(status=500, body={"message": "Secret plans"}, times=ALWAYS)
    graphql.cli("beacon", "inbox", MELANGE_TELEMETRY="file")
    graphql.hub.faults.clear()
    graphql.cli("beacon", "inbox", MELANGE_TELEMETRY="file")
    spans = [r for r in map(json.loads, recorded(graphql).splitlines()) if "name" in r]
    kinds = {span["name"].removeprefix("melange.") for span in spans}
    assert kinds == {"sync", "plan", "request", "draft"}
    *_, failed, synced = (span for span in spans if span["name"] == "melange.sync")
    assert (failed["attributes"], synced["attributes"]) == (
        {"error": "unavailable"},
        {"threads": 1},
    )
    assert synced["context"]["span_id"] in {span["parent_id"] for span in spans}
    assert "melange.operations" in recorded(graphql)
    assert "Secret" not in recorded(graphql)
    assert "token-" not in recorded(graphql)


def test_the_file_is_capped(local, monkeypatch):
    monkeypatch.setattr(export, "LARGEST_FILE", 3000)
    with local.open("atlas", MELANGE_TELEMETRY="file") as client:
        for _ in range(30):
            client.inbox()
    sizes = [path.stat().st_size for path in local.root.rglob("telemetry*")]
    assert len(sizes) == 2
    assert max(sizes) <= 3000


@pytest.fixture
def collector():
    class Collector(BaseHTTPRequestHandler):
        def do_POST(self):
            server.bodies[self.path] = self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response_only(200)
            self.end_headers()

    with serving(HTTPServer(("127.0.0.1", 0), Collector)) as server:
        server.bodies = {}
        yield server


@pytest.mark.parametrize(
    ("login", "headers", "allowed", "code"),
    [
        ("", "", "", 0),
        ("me:s3cret@", "", "", 2),
        ("", "key=s3cret", "", 2),
        ("", "key=s3cret", "127.1", 0),
    ],
)
def test_credentials_go_unencrypted_only_to_an_allowed_collector(
    local, collector, login, headers, allowed, code
):
    # This spelling of the loopback address passes for another machine.
    address = f"http://{login}127.1:{collector.server_port}"
    variables = {"OTEL_EXPORTER_OTLP_HEADERS": headers, "MELANGE_ALLOW_HTTP": allowed}
    ran = local.cli("atlas", "inbox", MELANGE_TELEMETRY=address, **variables)
    assert (ran.code, bool(collector.bodies)) == (code, not code)
    assert ("allow_http" in ran.err, "s3cret" in ran.err) == (bool(code), False)


def test_a_collector_gets_otlp(local, collector):
    bodies = collector.bodies
    local.cli("atlas", "inbox", MELANGE_TELEMETRY=f"http://127.0.0.1:{collector.server_port}")
    (traces,) = ExportTraceServiceRequest.FromString(bodies["/v1/traces"]).resource_spans
    assert [span.name for span in traces.scope_spans[0].spans] == ["melange.sync"]
    assert b"melange.operations" in bodies["/v1/metrics"]

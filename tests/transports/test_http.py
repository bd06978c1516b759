"""The client that every plugin shares, against loopback servers that misbehave."""

import gzip
import json
import socket
import ssl
import subprocess
import sys
import threading
from contextlib import suppress
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import trustme
from hypothesis import given
from hypothesis import strategies as st

from melange.http import Client, NoReply, Reply, side_by_side

OK = b"HTTP/1.1 200 OK\r\n"


class Server(ThreadingHTTPServer):
    """Answers every request with the bytes in `raw`, or never if that is None."""

    raw, seen = OK + b"\r\n{}", 0

    def start(self, scheme="http"):
        self.over = threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.005], daemon=True).start()
        return f"{scheme}://127.0.0.1:{self.server_port}/hooks/s3cret"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.server.seen += 1
        if self.server.raw is None:
            self.server.over.wait()
        with suppress(OSError):
            self.wfile.write(self.server.raw or b"")


@pytest.fixture
def server():
    with Server(("127.0.0.1", 0), Handler) as server:
        yield server
        server.over.set()
        server.shutdown()


def post(url, environ=(), headers=None, timeout=30):
    with Client(dict(environ), headers) as http:
        return http.request("POST", url, json={}, timeout=timeout)


def failure(*arguments, **options):
    with pytest.raises(NoReply) as raised:
        post(*arguments, **options)
    assert "s3cret" not in raised.value.message + raised.value.hint
    assert raised.value.__cause__ is None
    return raised.value


@pytest.mark.parametrize("raw", [b"", b"s3cret\r\n\r\n", OK + b"Content-Length: 9\r\n\r\n{"])
def test_without_a_whole_reply_it_may_have_been_sent_and_is_not_repeated(server, raw):
    server.raw = raw
    assert (failure(server.start()).sent, server.seen) == (True, 1)


def test_a_silent_server_is_given_up_on(server):
    server.raw = None
    error = failure(server.start(), timeout=0.5)
    assert (error.timed_out, error.sent) == (True, True)


def test_what_reached_nobody_was_surely_not_sent(server):
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        closed = f"127.0.0.1:{held.getsockname()[1]}"
        assert not failure(f"http://{closed}/s3cret").sent
        by_proxy = failure(server.start(), {"http_proxy": f"http://me:s3cret@{closed}"})
    assert (by_proxy.sent, "HTTP_PROXY" in by_proxy.hint) == (False, True)


@pytest.mark.parametrize("url", ["s3cret", "file:///s3cret", "http://[s3cret", "http:///s3cret"])
def test_a_bad_address_is_not_repeated(url):
    assert not failure(url).sent


def test_a_private_certificate_names_its_cure_and_the_cure_works(server, tmp_path):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    url, trusting = server.start("https"), {"SSL_CERT_FILE": str(tmp_path / "authority.pem")}
    error = failure(url)
    assert ("is not trusted" in error.message, "SSL_CERT_FILE" in error.hint) == (True, True)
    assert "names no PEM file" in failure(url, trusting).message
    authority.cert_pem.write_to_path(trusting["SSL_CERT_FILE"])
    assert (post(url, trusting).json, server.seen) == ({}, 1)


def test_a_reply_that_unpacks_past_the_limit_is_refused(server):
    packed = gzip.compress(b" " * (Reply.LARGEST + 1), 1)
    server.raw = OK + b"Content-Encoding: gzip\r\n\r\n" + packed
    assert "more than 32 MB" in failure(server.start()).message


def test_a_refusal_that_repeats_the_token_does_not_show_it(server):
    server.raw = b"HTTP/1.1 401 No\r\n\r\nUnknown token s3cret"
    reply = post(server.start(), headers={"Authorization": "Bearer s3cret"})
    assert reply.body == b"Unknown token [hidden]"


@pytest.mark.parametrize(("depth", "read"), [(100, True), (101, False), (100_000, False)])
def test_json_may_nest_only_so_deep(depth, read):
    body = b'{"]":' * (depth - 1) + b"[]" + b"}" * (depth - 1)
    assert (Reply(200, {}, body).json is not None) == read


TEXT = st.text('[]{}"\\n\n')


@given(st.recursive(TEXT, lambda inner: st.lists(inner) | st.dictionaries(TEXT, inner)))
def test_brackets_in_text_are_not_nesting(data):
    data = [data, "[" * 100]
    assert Reply(200, {}, json.dumps(data).encode()).json == data


@pytest.mark.parametrize(
    ("asked", "seconds"),
    [
        ("0", 0),
        ("1.5", 1.5),
        ("Mon, 05 Jan 2026 10:02:00 GMT", 120),
        ("Mon, 05 Jan 2026 09:00:00 GMT", 0),
        pytest.param("9" * 5000, 86_400, id="endless"),
        *((odd, None) for odd in ("", "soon", "-5", "nan", "²", "Fri, 31 Dec 9999 23:59:59 GMT")),
    ],
)
def test_retry_after(asked, seconds):
    headers = {"date": "Mon, 05 Jan 2026 11:00:00 +0100", "retry-after": asked}
    assert Reply(429, headers, b"").retry_after == seconds


@pytest.mark.parametrize(
    "date", ["", "today", "Fri, 31 Dec 9999 23:59:59 -1200", f"1 Jan {'9' * 30} 00:00:00 GMT"]
)
def test_an_absurd_date_is_the_local_time(date):
    assert datetime.now(UTC) <= Reply(200, {"date": date}, b"").date <= datetime.now(UTC)


def test_aiohttp_is_not_loaded_before_a_request():
    code = "import sys, melange.http as h; h.Client({}).close(); sys.exit('aiohttp' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_reads_go_four_at_a_time_and_one_failure_stops_the_rest():
    four, over, begun = threading.Barrier(4, timeout=30), threading.Event(), []

    def read(number):
        begun.append(number)
        four.wait() if number < 4 else over.wait(30)
        return 6 // (3 - number)

    before = threading.enumerate()
    results = side_by_side(read, range(100))
    assert [next(results) for _ in range(3)] == [2, 3, 6]
    with pytest.raises(ZeroDivisionError):
        next(results)
    over.set()
    for thread in threading.enumerate():
        if thread not in before:
            thread.join(30)
    assert len(begun) <= 8


def test_a_failure_stops_the_rest_before_anyone_asks_for_its_result():
    begun, before = [], threading.enumerate()

    def read(number):
        begun.append(number)
        raise ValueError

    side_by_side(read, range(100))
    for thread in set(threading.enumerate()).difference(before):
        thread.join(30)
    assert len(begun) <= 4

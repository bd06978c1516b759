"""A reverse proxy in front of Gitea, which records requests and can go wrong on cue."""

import json
import threading
from contextlib import closing
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qs, urlsplit


class Reply(NamedTuple):
    status: int
    body: bytes = b"<html>Something else</html>"
    headers: tuple = ()


def as_reply(status, body):
    """One of the stand-in's faults, as a reply."""
    if isinstance(body, str):
        return Reply(status, body.encode())
    return Reply(status, json.dumps(body).encode(), (("Content-Type", "application/json"),))


def page_timelines(method, path, forward):
    """A rule: as later Gitea and Forgejo do, give 30 events unless a page is asked for."""
    address = urlsplit(path)
    if address.path.endswith("/timeline") and "page" not in parse_qs(address.query):
        return forward(f"{address.path}?page=1&limit=30")
    return forward()


class Relay(ThreadingHTTPServer):
    """`rule(method, path, forward)` gives each reply; None drops the connection."""

    #: How far ahead the clock is by which it sets each `Date`.
    clock_offset = timedelta(0)

    def __init__(self, upstream):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.upstream, self.requests = upstream, []
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.mend()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    @property
    def writes(self):
        return [request for request in self.requests if request[0] != "GET"]

    def mend(self):
        self.rule = lambda method, path, forward: forward()

    def fail_write(self, number, reply, *, applied):
        """Spoil one of the coming writes, counted from 0, before or after Gitea takes it."""
        target = len(self.writes) + number + 1

        def rule(method, path, forward):
            if method == "GET" or len(self.writes) != target:
                return forward()
            if applied:
                forward()
            return reply

        self.rule = rule

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        # As a forward proxy, it is given the whole address.
        path = urlsplit(self.path)._replace(scheme="", netloc="").geturl()

        def forward(path=path):
            with closing(HTTPConnection("127.0.0.1", self.server.upstream)) as connection:
                connection.request(self.command, path, body, dict(self.headers))
                response = connection.getresponse()
                kept = [
                    h for h in response.getheaders() if h[0] not in ("Transfer-Encoding", "Date")
                ]
                now = datetime.now(UTC) + self.server.clock_offset
                kept.append(("Date", format_datetime(now, usegmt=True)))
                return Reply(response.status, response.read(), tuple(kept))

        self.server.requests.append((self.command, path))
        if reply := self.server.rule(self.command, path, forward):
            self.send_response_only(reply.status)
            for header in reply.headers:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(reply.body)

    do_GET = do_POST = do_PATCH = do_DELETE = relay

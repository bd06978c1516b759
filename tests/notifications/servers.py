"""Services on loopback for Apprise to reach: the real ntfy, a real SMTP server, and a webhook."""

import json
import subprocess
from contextlib import ExitStack, closing
from email import message_from_bytes, policy
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from aiosmtpd.controller import Controller

from tests.gitea.process import free_port, listens, wait_until
from tests.programs import program
from tests.serving import serving

SECRET = "invented-Secret_0123456789"


class Ntfy(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.port, self._folder = free_port(), folder

    def address(self, topic):
        """In any other mode, Apprise would post to the public server."""
        return f"ntfy://127.0.0.1:{self.port}/{topic}-{SECRET}?mode=private"

    def start(self):
        settings = self._folder / "ntfy.yml"
        settings.write_text(f"listen-http: 127.0.0.1:{self.port}\nlog-level: error\n")
        process = subprocess.Popen([program("ntfy"), "serve", "--config", settings], env={})
        self.enter_context(process)
        self.callback(process.kill)
        wait_until(lambda: process.poll() is not None or listens(self.port))

    def messages(self, topic):
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request("GET", f"/{topic}-{SECRET}/json?poll=1")
            return [json.loads(line) for line in connection.getresponse().read().splitlines()]


class Smtp(ExitStack):
    def __init__(self):
        super().__init__()
        #: By recipient, what the server answers in place of taking the mail.
        self.mails, self.refusals, self._port = [], {}, free_port()
        server = Controller(self, "127.0.0.1", self._port, server_hostname="mail", ready_timeout=60)
        server.start()
        self.callback(server.stop)

    def address(self, *names):
        to = ",".join(f"{name}@acme.example" for name in names)
        return f"mailto://127.0.0.1:{self._port}?smtp=127.0.0.1&from=melange@acme.example&to={to}"

    async def handle_DATA(self, server, session, envelope):
        if refusal := self.refusals.pop(envelope.rcpt_tos[0], None):
            return refusal
        self.mails.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"


class Hook(ExitStack):
    """Each request takes the next of `statuses`. None keeps the message and drops the reply."""

    def __init__(self):
        super().__init__()
        self.bodies, self.statuses = [], []
        server = self.enter_context(serving(ThreadingHTTPServer(("127.0.0.1", 0), _Handler)))
        server.hook, self.host = self, f"127.0.0.1:{server.server_port}"
        self.address = f"json://{self.host}/{SECRET}"


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        hook = self.server.hook
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status = hook.statuses.pop(0) if hook.statuses else 200
        if status in (200, None):
            hook.bodies.append(body)
        if status:
            self.send_response(status)
            self.send_header("Retry-After", "45")
            self.send_header("Content-Length", "0")
            self.end_headers()

    def log_message(self, *arguments):
        pass

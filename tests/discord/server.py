"""A loopback Discord webhook, with the real one's limits and its rules for who is pinged."""

import json
import re
import socketserver
import threading
from contextlib import ExitStack, suppress
from datetime import datetime
from http.server import BaseHTTPRequestHandler
from typing import NamedTuple
from urllib.parse import parse_qs, urlsplit

from melange import clock
from tests.serving import serving

SECRET = "invented-Secret_0123456789"
_PATH = f"/webhooks/100000000000000999/{SECRET}"


class Message(NamedTuple):
    body: dict
    query: dict

    @property
    def content(self):
        return self.body.get("content", "")

    @property
    def embed(self):
        return self.body["embeds"][0]

    @property
    def fields(self):
        return {field["name"]: field["value"] for field in self.embed.get("fields", ())}

    @property
    def pinged(self):
        """The ids, and `here` or `everyone`, that Discord would notify. Embeds never ping."""
        allowed = self.body.get("allowed_mentions", {"parse": ["users"]})
        parse = allowed.get("parse", ())
        users = set(re.findall(r"<@!?(\d+)>", self.content))
        roles = set(re.findall(r"<@&(\d+)>", self.content))
        return (
            (users if "users" in parse else users & set(allowed.get("users", ())))
            | (roles if "roles" in parse else roles & set(allowed.get("roles", ())))
            | set(re.findall(r"@(here|everyone)", self.content) if "everyone" in parse else ())
        )


class Fault(NamedTuple):
    #: None drops the connection, and "hang" never answers.
    status: int | str | None
    body: object = ""
    headers: tuple = ()
    #: Whether the message is posted all the same.
    saved: bool = False


class Discord:
    """Use it as a context manager, and give `url` as `MELANGE_DISCORD_WEBHOOK`."""

    def __init__(self):
        self.messages, self.faults, self.refusals = [], [], []
        self.requests = self.throttled = 0
        #: A forum takes a message only into one of its posts.
        self.forum = False
        #: Once the channel has had its messages for a minute, it rests for this many seconds.
        self.most_a_minute, self.rest = 30, 45
        self._posted_at = []
        self.closing, self._stack = threading.Event(), ExitStack()

    def fail(self, status, body="", *, times=1, **how):
        self.faults += [Fault(status, body, **how)] * times

    def __enter__(self):
        server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Handler)
        server.discord = self
        self._stack.enter_context(serving(server))
        self.url = f"http://127.0.0.1:{server.server_address[1]}/api{_PATH}"
        return self

    def __exit__(self, *exception):
        self.closing.set()
        self._stack.close()
        assert not self.refusals, self.refusals

    def answer(self, target, headers, body):
        """The status, body and headers of the reply. `body` is None for a GET."""
        self.requests += 1
        address = urlsplit(target)
        query = {name: values[-1] for name, values in parse_qs(address.query).items()}
        if not (path := re.fullmatch(rf"/api(?:/v(\d+))?{_PATH}", address.path)):
            return 404, {"message": "Unknown Webhook", "code": 10015}, ()
        if not re.match(r"DiscordBot \(\S+, \S+\)", headers.get("User-Agent", "")):
            return 403, "error code: 1010", ()
        if (
            body is not None
            and self.forum
            and not (query.get("thread_id") or "thread_name" in body)
        ):
            return 400, {"message": "A forum needs a thread", "code": 220001}, ()
        if body is not None and (rest := self._resting()):
            self.throttled += 1
            # With no version it is version 6, which counts in milliseconds.
            asked = rest if int(path[1] or 6) >= 8 else round(rest * 1000)
            return 429, {"retry_after": asked, "global": False}, [("Retry-After", int(rest) + 1)]
        if body is not None and (problems := list(violations(body))):
            self.refusals += problems
            return 400, {"message": "Invalid Form Body", "code": 50035}, ()
        fault = self.faults.pop(0) if self.faults else None
        if body is not None and (not fault or fault.saved):
            self.messages.append(Message(body, query))
            self._posted_at.append(clock.now().timestamp())
        if fault:
            return fault[:3]
        confirmed = body is None or query.get("wait") == "true"
        return (200, {"id": str(10**17 + self.requests)}, ()) if confirmed else (204, "", ())

    def _resting(self):
        now = clock.now().timestamp()
        if len(self._posted_at) < self.most_a_minute:
            self._posted_at = [at for at in self._posted_at if now - at < 60]
        elif (left := self._posted_at[-1] + self.rest - now) > 0:
            return left
        else:
            self._posted_at = []
        return 0


def violations(body):
    """Why Discord would answer 400. Lengths are in UTF-16 units, the stricter reading."""
    embeds = body.get("embeds", ())
    texts = [limited for embed in embeds for limited in _embed_texts(embed)]
    if sum(_length(text) for _, text, _ in texts) > 6000:
        yield "over 6000 characters in all embeds"
    texts += [("content", body.get("content", ""), 2000), ("name", body.get("username", ""), 80)]
    yield from (f"{name} is over {limit}" for name, text, limit in texts if _length(text) > limit)
    yield from (
        f"{n} is empty" for n, text, _ in texts if n.startswith("field") and not text.strip()
    )
    if any(re.search("[\ud800-\udfff]", text) for _, text, _ in texts):
        yield "not UTF-8"
    if not (body.get("content") or embeds) or len(embeds) > 10:
        yield "empty, or over 10 embeds"
    if re.search("discord|clyde", body.get("username", ""), re.IGNORECASE):
        yield "forbidden name"
    for embed in embeds:
        if len(embed.get("fields", ())) > 25:
            yield "over 25 fields"
        if not re.match(r"https?://\S+$", embed.get("url", "https://none")):
            yield "not a well formed URL"
        datetime.fromisoformat(embed.get("timestamp", "2000-01-01"))
    allowed = body.get("allowed_mentions", {})
    users = allowed.get("users", ())
    if len(users) > 100 or (users and "users" in allowed.get("parse", ())):
        yield "invalid allowed_mentions"
    if not all(isinstance(id, str) and id.isdigit() and int(id) < 2**64 for id in users):
        yield "not a snowflake"


def _embed_texts(embed):
    yield "title", embed.get("title", ""), 256
    yield "description", embed.get("description", ""), 4096
    yield "footer", embed.get("footer", {}).get("text", ""), 2048
    yield "author", embed.get("author", {}).get("name", ""), 256
    for field in embed.get("fields", ()):
        yield "field name", field["name"], 256
        yield "field value", field["value"], 1024


def _length(text):
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._reply(None)

    def do_POST(self):
        self._reply(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))

    def log_message(self, *arguments):
        pass

    def _reply(self, request):
        discord = self.server.discord
        status, body, headers = discord.answer(self.path, self.headers, request)
        if status == "hang":
            discord.closing.wait()
        elif status:
            content = (body if isinstance(body, str) else json.dumps(body)).encode()
            with suppress(ConnectionError):
                self.send_response(status)
                for name, value in (*headers, ("Content-Length", len(content))):
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(content)

"""The stand-in's HTTP side: a TCP port for `graphql`, a Unix socket for the real `gh`."""

import json
import socketserver
import tempfile
import threading
import time
import traceback
from contextlib import ExitStack, suppress
from datetime import timedelta
from email.utils import format_datetime
from http.server import BaseHTTPRequestHandler
from itertools import count
from pathlib import Path

from melange import clock
from tests.serving import serving

from . import schema
from .executor import Execution
from .faults import Fault, Seen
from .model import Bot, Repository, User
from .price import price
from .roots import Mutation, Query

WRITERS = {"mira": "WRITE", "tomas": "WRITE", "yuki": "WRITE"}
SIGN_ON = "https://github.com/orgs/acme/sso?authorization_request=A1B2"
_MOST_NODES = 500_000
# Two counts in each of 100 repositories take nearly ten seconds, and one time in four too long.
_RISKY_COUNTS, _MOST_COUNTS = 200, 250


class StandIn:
    """A login's token is `token-LOGIN`. Use it as a context manager."""

    def __init__(self, *, latency=0.0, validate=True):
        self.latency = latency
        self.validate = validate and schema.SCHEMA_FILE.exists()
        #: How far its clock is ahead of the client's.
        self.clock_offset = timedelta(0)
        self.nodes, self.repos, self.actors = {}, {}, {}
        self.private_members = set()
        #: Those whose access comes through a team, which an app's token cannot see.
        self.team_members = set()
        self.former_logins = set()
        self.drops_labels = False
        self._late, self._risks = [], count(1)
        self.faults, self.requests, self.defects = [], [], []
        self.lock = threading.RLock()

    def now(self):
        return clock.now() + self.clock_offset

    def actor(self, login):
        if login not in self.actors:
            kind = Bot if login.endswith("[bot]") else User
            self.actors[login] = kind(self, login=login.removesuffix("[bot]"))
        return self.actors[login]

    def add_repo(self, name, roles=WRITERS):
        repo = self.repos[name.lower()] = Repository(
            self,
            nameWithOwner=name,
            roles=dict(roles),
            label_map={},
            issue_map={},
            numbers=count(1),
        )
        return repo

    def rename(self, old, new):
        """Rename or transfer a repository. The old name redirects until it is used again."""
        repo = self.repos[new.lower()] = self.repos[old.lower()]
        repo.nameWithOwner = new

    def rename_owner(self, old, new):
        for repo in set(self.repos.values()):
            owner, name = repo.nameWithOwner.split("/")
            if owner == old:
                self.rename(repo.nameWithOwner, f"{new}/{name}")

    def rename_login(self, old, new):
        """Unlike a repository's, a login's old name leads nowhere."""
        self.actor(old).login = new
        self.actors[new] = self.actors.pop(old)
        self.former_logins.add(old)
        for repo in self.repos.values():
            repo.roles = {new if login == old else login: r for login, r in repo.roles.items()}

    def delete(self, name):
        gone = self.repos[name.lower()]
        self.repos = {name: repo for name, repo in self.repos.items() if repo is not gone}

    def issue(self, ref):
        repo, _, number = str(ref).partition("#")
        return self.repos[repo.lower()].issue_map[int(number)]

    def fail(self, **how):
        self.faults.append(Fault(**how))
        return self.faults[-1]

    def catch_up(self):
        """Let the late writes land whose time has come. Every request does this first."""
        while self._late and self._late[0][0] <= self.now():
            self._late.pop(0)[1]()

    @property
    def writes(self):
        return [seen for seen in self.requests if seen.is_write]

    def environ(self, login):
        """Points both wires here, and nowhere else."""
        return {
            "GH_TOKEN": f"token-{login}",
            "GITHUB_GRAPHQL_URL": f"{self.url}/graphql",
            "GH_CONFIG_DIR": str(self.folder),
            "XDG_STATE_HOME": str(self.folder),
            "XDG_CACHE_HOME": str(self.folder),
            "GH_NO_UPDATE_NOTIFIER": "1",
            "GH_TELEMETRY": "false",
        }

    def __enter__(self):
        if self.validate:
            # On a busy machine, that takes longer than the first request would wait.
            schema.load()
        self._stack = ExitStack()
        # A socket's path must be short, so it cannot be under pytest's folder.
        self.folder = Path(self._stack.enter_context(tempfile.TemporaryDirectory(prefix="hub")))
        socket = str(self.folder / "socket")
        (self.folder / "config.yml").write_text(f'version: "1"\nhttp_unix_socket: {socket}\n')
        tcp = self._serve(socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Handler))
        self._serve(socketserver.ThreadingUnixStreamServer(socket, _Handler))
        self.url = f"http://127.0.0.1:{tcp.server_address[1]}"
        return self

    def __exit__(self, *exception):
        self._stack.close()
        assert not self.defects, self.defects[0]

    def _serve(self, server):
        server.hub, server.daemon_threads = self, True
        server.socket.listen(64)
        return self._stack.enter_context(serving(server))

    def graphql(self, login, request):
        """The status, body and headers of the reply."""
        query, variables = request["query"], request.get("variables") or {}
        if self.validate:
            self.defects += schema.violations(query, variables)
        run = Execution(query, variables, self.actor(login))
        seen = Seen(login, run.is_write, run.top_fields, query, variables, self.now())
        return self._answer(seen, lambda: self._execute(run, price(query, run.variables)))

    def _execute(self, run, cost):
        if cost.nodes > _MOST_NODES:
            error = {"type": "MAX_NODE_LIMIT_EXCEEDED", "message": "It asks for too many nodes."}
            return 200, {"errors": [error]}, {}
        body = run.run(Mutation(self) if run.is_write else Query(self, cost.points))
        if run.counts > _MOST_COUNTS or (
            run.counts >= _RISKY_COUNTS and next(self._risks) % 4 == 0
        ):
            return 502, "<html>Bad Gateway</html>", {}
        unsigned = any("saml_failure" in error.get("extensions", ()) for error in run.errors)
        return 200, body, {"X-GitHub-SSO": f"required; url={SIGN_ON}"} if unsigned else {}

    def rest(self, login, path):
        from . import rest

        seen = Seen(login, False, ["GET"], path, {}, self.now())
        return self._answer(seen, lambda: (*rest.get(self, login, path), {}))

    def _answer(self, seen, run):
        self.catch_up()
        self.requests.append(seen)
        fault = next((fault for fault in self.faults if fault.strikes(seen)), None)
        if fault and fault.applied:
            run()
        elif fault and fault.late is not None:
            self._late.append((self.now() + timedelta(seconds=fault.late), run))
            self._late.sort(key=lambda write: write[0])
        if fault:
            fault.then()
        if fault and fault.status != 0:
            return fault.status, fault.body, fault.headers
        return run()


def _hung_up():
    """A gh that was started ahead, and not needed, sends no request."""
    raise ConnectionResetError


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = -1

    def do_POST(self):
        content = self._content()
        self._serve(lambda hub, login: hub.graphql(login, json.loads(content)))

    def do_GET(self):
        self._serve(lambda hub, login: hub.rest(login, self.path.removeprefix("/api/v3")))

    def _serve(self, answer):
        hub = self.server.hub
        _, found, login = self.headers.get("Authorization", "").partition(" token-")
        if hub.latency:
            time.sleep(hub.latency)
        if not found:
            return self._reply(401, {"message": "Bad credentials"}, {})
        try:
            with hub.lock:
                reply = answer(hub, login)
        except Exception:  # noqa: BLE001
            hub.defects.append(traceback.format_exc())
            reply = 500, {"message": "The stand-in failed."}, {}
        return self._reply(*reply)

    def handle(self):
        # Clients are killed on purpose.
        with suppress(ConnectionError):
            super().handle()

    def finish(self):
        with suppress(ConnectionError):
            super().finish()

    def log_message(self, *arguments):
        pass

    def _content(self):
        if "chunked" not in self.headers.get("Transfer-Encoding", ""):
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        content = b""
        while size := int(self.rfile.readline() or _hung_up(), 16):
            content += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return content

    def _reply(self, status, body, headers):
        if status is None:
            self.close_connection = True
            return
        is_text = isinstance(body, str)
        content = (body if is_text else json.dumps(body)).encode()
        self.send_response_only(status)
        standard = {
            "Date": format_datetime(self.server.hub.now(), usegmt=True),
            "Content-Type": "text/html" if is_text else "application/json; charset=utf-8",
            "Content-Length": len(content),
        }
        for name, value in (standard | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

"""The real Gitea, as a process on loopback."""

import base64
import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from pathlib import Path

from tests.programs import program

ADMIN = "keeper"
# What docs/setup.md tells people to grant, with the right to merge.
SCOPES = ("write:issue", "write:repository", "read:organization", "read:user")
PASSWORD = "only-for-tests"
_SETTINGS = """\
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
LOCAL_ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2$2$50
[queue]
; The default kind, on disk, is known to stall for good (go-gitea/gitea#33882).
TYPE = channel
[queue.push_update]
; Or one test's push could be handled after the next has made its repository anew.
TYPE = immediate
[queue.pr_patch_checker]
; In memory, a pull request can stay "already in the queue", and is never checked again.
TYPE = redis
CONN_STR = redis://127.0.0.1:{queue_port}/0
[indexer]
ISSUE_INDEXER_TYPE = db
[cron.update_checker]
ENABLED = false
[webhook]
ALLOWED_HOST_LIST = loopback
[time]
; Not UTC, so that a time read without its zone is wrong.
DEFAULT_UI_LOCATION = Asia/Kolkata
[log]
LEVEL = Warn
"""


class Server(ExitStack):
    def __init__(self):
        super().__init__()
        self.port, self._tokens = free_port(), {}
        self.url = f"http://127.0.0.1:{self.port}"

    def call(self, method, path, body=None, *, by=ADMIN):
        """One request to the API as that user, which must succeed."""
        status, data = self.attempt(method, path, body, by=by)
        assert status < 300, f"{method} {path}: {status} {data}"
        return data

    def attempt(self, method, path, body=None, *, by=ADMIN):
        login = base64.b64encode(f"{by}:{PASSWORD}".encode()).decode()
        headers = {"Authorization": f"Basic {login}", "Content-Type": "application/json"}
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=120)) as connection:
            connection.request(method, f"/api/v1{path}", body and json.dumps(body), headers)
            response = connection.getresponse()
            return response.status, json.loads(response.read() or "null")

    def token(self, login, scopes=SCOPES):
        """A user's token. The user is created if need be, with no rights anywhere."""
        if self.attempt("GET", f"/users/{login}")[0] == 404:
            user = {"username": login, "email": f"{login}@example.invalid", "password": PASSWORD}
            self.call("POST", "/admin/users", user | {"must_change_password": False})
            self._tokens = {key: t for key, t in self._tokens.items() if key[0] != login}
        if (login, scopes) not in self._tokens:
            wanted = {"name": " ".join(scopes), "scopes": scopes}
            made = self.call("POST", f"/users/{login}/tokens", wanted, by=login)
            self._tokens[login, scopes] = made["sha1"]
        return self._tokens[login, scopes]

    def clear(self):
        """Delete every repository and organisation. Users stay, and so do their tokens."""
        while repos := self.call("GET", "/repos/search?limit=50")["data"]:
            for repo in repos:
                self.call("DELETE", f"/repos/{repo['full_name']}")
        for org in self.call("GET", "/admin/orgs"):
            self.call("DELETE", f"/orgs/{org['name']}")

    def start(self):
        installed = program("gitea")
        # `nobody` can enter neither pytest's own folder nor, perhaps, the checkout.
        folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="melange-gitea-")))
        binary = Path(shutil.copy(installed, folder))
        settings = _SETTINGS.format(port=self.port, queue_port=self._start_queue(folder))
        (folder / "app.ini").write_text(settings)
        command = [binary, "--work-path", folder, "--config", folder / "app.ini"]
        output = folder / "output"
        log = self.enter_context(output.open("w+"))
        options = {
            "env": {"HOME": str(folder), "PATH": os.defpath},
            "cwd": folder,
            "stdin": subprocess.DEVNULL,
            "stdout": log,
            "stderr": log,
        }
        if os.geteuid() == 0:  # Gitea refuses to run as root.
            options |= {"user": "nobody", "extra_groups": []}
            for path in (folder, folder / "app.ini"):
                shutil.chown(path, "nobody")
        admin = ["--username", ADMIN, "--password", PASSWORD, "--email", "keeper@example.invalid"]
        for arguments in (["migrate"], ["admin", "user", "create", "--admin", *admin]):
            ran = subprocess.run([*command, *arguments], check=False, **options)
            assert ran.returncode == 0, output.read_text()
        process = self.enter_context(subprocess.Popen([*command, "web"], **options))
        self.callback(process.kill)
        wait_until(lambda: process.poll() is not None or listens(self.port))
        assert process.poll() is None, output.read_text()

    def _start_queue(self, folder):
        port = free_port()
        command = [program("valkey-server"), "--bind", "127.0.0.1", "--port", str(port)]
        process = subprocess.Popen([*command, "--save", ""], cwd=folder, stdout=subprocess.DEVNULL)
        self.enter_context(process)
        self.callback(process.kill)
        wait_until(lambda: listens(port))
        return port


def wait_until(condition):
    """Gitea starts, and takes note of a push, in its own time."""
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "Gitea took too long"
        time.sleep(0.05)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0

"""The manual's service, as a process that a real Gitea's webhooks feed."""

import json
import subprocess
import sys
from contextlib import closing, contextmanager
from http.client import HTTPConnection

import yaml

from tests.gitea.process import free_port, listens, wait_until
from tests.manual import saved
from tests.org import OPERATORS

SECRET, VIEWER = "shared-with-gitea", {"Authorization": "Bearer for-viewers"}


def set_up(gitea, port):
    gitea.add_repo("acme/hub")
    teams = {name: {"repo": f"acme/{name}", "operators": [who]} for name, who in OPERATORS.items()}
    roster = {"melange": {"roster": "acme/hub", "constructs": teams}}
    gitea.publish("acme/hub", {".loa.config.yaml": yaml.safe_dump(roster)})
    address = {"url": f"http://127.0.0.1:{port}/webhook", "content_type": "json", "secret": SECRET}
    events = ["issues", "issue_label", "issue_assign", "issue_comment"]
    hook = {"type": "gitea", "active": True, "events": events, "config": address}
    gitea.call("POST", "/orgs/acme/hooks", hook)


@contextmanager
def serving(gitea, port, folder):
    """Gives a function that reads all that the service has printed."""
    environ = {
        "HOME": str(folder / "unused"),
        "PORT": str(port),
        "GITEA_URL": gitea.url,
        "ATLAS_TOKEN": gitea.server.token("mira"),
        "BEACON_TOKEN": gitea.server.token("tomas"),
        "WEBHOOK_SECRET": SECRET,
        "VIEWER_KEY": "for-viewers",
        "STATE_DIRECTORY": str(folder / "state"),
    }
    command, log = [sys.executable, saved("service.py", folder)], folder / "log"
    with (
        log.open("a") as output,
        subprocess.Popen(command, cwd=folder, env=environ, stdout=output, stderr=output) as process,
    ):
        try:
            wait_until(lambda: process.poll() is not None or listens(port))
            assert process.poll() is None, log.read_text()
            yield log.read_text
        finally:
            process.terminate()
    assert (process.returncode, "Traceback" in log.read_text()) == (0, False), log.read_text()


@contextmanager
def asking(port, method, path, headers, body=None):
    with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request(method, path, body, headers)
        with connection.getresponse() as response:
            yield response


def follow(stream, owners):
    """Read the live inbox until its threads have these owners."""
    for line in filter(bytes.strip, iter(stream.readline, b"")):
        threads = json.loads(line.removeprefix(b"data: "))["threads"]
        if {thread["id"]: thread["owner"] for thread in threads} == owners:
            return
    raise AssertionError("The stream ended.")


def test_it_assigns_what_comes_and_streams_each_inbox(gitea, tmp_path_factory):
    port, folder = free_port(), tmp_path_factory.mktemp("service")
    set_up(gitea, port)
    with (
        serving(gitea, port, folder) as printed,
        asking(port, "GET", "/inbox/beacon", VIEWER) as beacon,
        asking(port, "GET", "/inbox/atlas", VIEWER) as atlas,
    ):
        follow(beacon, {})
        first = gitea.send(by="ledger-api")
        follow(beacon, {first.id: "tomas"})
        second = gitea.seed("From the web form", repo="acme/ledger-api", to="atlas")
        follow(atlas, {str(second): "mira"})
        gitea.do("beacon", "decline", first.ref, "Not planned.")
        follow(beacon, {})
        wait_until(lambda: "declined" in printed())

        forged = {"X-GitHub-Event": "issues", "X-Hub-Signature-256": "sha256=00"}
        for request, status in [
            (("POST", "/webhook", forged, b"{}"), 403),
            (("GET", "/inbox/beacon", {}), 401),
            (("GET", "/inbox/ledger-api", VIEWER), 404),
        ]:
            with asking(port, *request) as response:
                assert response.status == status

    missed = gitea.send("Sent while it was down", by="ledger-api")
    with serving(gitea, port, folder) as printed:
        assert gitea.open("beacon").thread(missed.ref).owner == "tomas"
        gitea.comment(first.ref, "A pity.", by="yuki")
        wait_until(lambda: f"{first.id} commented" in printed())

    told = [line.split()[2] for line in printed().splitlines() if f"beacon {first.id} " in line]
    assert told == ["sent", "amended", "declined", "commented"]
    assert [len(gitea.comments(ref)) for ref in (first.ref, second, missed.ref)] == [3, 1, 1]
    assert {path.name for path in folder.iterdir()} == {"service.py", "log", "state"}

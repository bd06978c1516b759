"""The `wait` tool, and the server as a process of its own."""

import json
import threading

import anyio
import pytest

from melange import Melange
from tests.org import MELANGE

NOISY_PLUGIN = """
import os, melange

@melange.hookimpl
def melange_plan_waiting():
    print("printed")
    os.write(1, b"written\\n")
"""


class Pauses:
    """In place of the server's sleep: each pause lasts until the test ends it."""

    def __init__(self):
        self.begun, self.over = threading.Semaphore(0), anyio.Event()

    async def __call__(self, seconds):
        self.begun.release()
        await self.over.wait()


@pytest.fixture
def pauses(monkeypatch):
    monkeypatch.setattr("melange_agents.server.tools.sleep", pauses := Pauses())
    return pauses


def test_waits_hold_up_no_other_call_and_end_with_the_reply(local, serve, pauses):
    ref, agent, progress = local.send().id, serve(local, "atlas"), []
    # A wait that took a thread from the shared pool would now starve every other call.
    agent.portal.call(anyio.to_thread.current_default_thread_limiter).total_tokens = 1

    async def report(done, total, message):
        progress.append(total)

    waits = [agent.start("wait", report, ref=ref, timeout=600) for _ in range(2)]
    assert all(pauses.begun.acquire(timeout=60) for _ in waits)
    assert agent("threads")["total"] == 1

    local.do("beacon", "comment", ref, "Which export?")
    agent.portal.call(pauses.over.set)

    for answer in map(agent.finish, waits):
        assert [reply["untrusted"]["body"] for reply in answer["answer"]] == ["Which export?"]
    assert progress == [600, 600]


@pytest.mark.parametrize("during", ["a look", "a pause"])
def test_a_cancelled_wait_stops_asking(local, serve, pauses, monkeypatch, during):
    ref, agent, read = local.send().id, serve(local, "atlas"), Melange.thread
    looking, go_on, closed = (threading.Event() for _ in range(3))

    def slow_read(client, handle):
        client.close = lambda: (Melange.close(client), closed.set())
        looking.set()
        assert during == "a pause" or go_on.wait(60)
        return read(client, handle)

    monkeypatch.setattr(Melange, "thread", slow_read)
    waiting = agent.start("wait", ref=ref, timeout=600)
    assert looking.wait(60) if during == "a look" else pauses.begun.acquire(timeout=60)

    waiting.cancel()
    assert agent("pending")["plans"] == []
    go_on.set()

    stopped = closed.wait(20)
    # Or else a wait that went on would keep the tests from ending.
    local.do("beacon", "comment", ref, "Which export?")
    agent.portal.call(pauses.over.set)
    assert stopped


def test_a_wait_that_runs_out_says_so(local, serve):
    assert (
        serve(local, "atlas")("wait", ref=local.send().id, timeout=0)["error"]["code"] == "timeout"
    )


def test_over_real_stdio(local, connect, tmp_path):
    from mcp import StdioServerParameters, stdio_client

    ref = local.send("Résumé 漢字").id
    project = local.root / "beacon"
    local.cli("beacon", "init", "--claude")
    entry = json.loads((project / ".mcp.json").read_text())["mcpServers"]["melange"]
    server = StdioServerParameters(
        command=MELANGE[0],
        args=[*MELANGE[1:], *entry["args"]],
        cwd=project,
        env=local.environ("beacon", PYTHONUTF8="0", LC_ALL="C"),
    )
    with (tmp_path / "log").open("w") as log:
        agent = connect(stdio_client(server, log))
        waiting = agent.start("wait", ref=ref, until="resolved", timeout=600)
        assert agent("inbox")["threads"][0]["untrusted"]["title"] == "Résumé 漢字"
        waiting.cancel()
        plan = agent("propose_accept", ref=ref, message="Bientôt.")["plan"]
    assert "Bientôt." in local.open("beacon").entry(plan["id"]).plan.preview()


def test_standard_output_is_all_protocol_and_the_server_ends_with_its_input(local, tmp_path):
    (tmp_path / "site/noisy-1.dist-info").mkdir(parents=True)
    (tmp_path / "site/noisy-1.dist-info/METADATA").write_text("Name: noisy\nVersion: 1\n")
    (tmp_path / "site/noisy-1.dist-info/entry_points.txt").write_text("[melange]\nnoisy = noisy\n")
    (tmp_path / "site/noisy.py").write_text(NOISY_PLUGIN)
    ref = local.send().id
    hello = {"protocolVersion": "2025-06-18", "clientInfo": {"name": "old", "version": "1"}}
    wait = {"name": "wait", "arguments": {"ref": ref, "timeout": 600}}
    accept = {"name": "propose_accept", "arguments": {"ref": ref, "ping": True}}

    with local.start("beacon", "mcp", "-v", "--json", PYTHONPATH=str(tmp_path / "site")) as server:

        def tell(**message):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)

        tell(id=1, method="initialize", params=hello | {"capabilities": {}})
        assert json.loads(server.stdout.readline())["result"]["serverInfo"]["name"] == "melange"
        tell(method="notifications/initialized")
        tell(id=2, method="tools/call", params=wait)
        tell(id=3, method="tools/call", params=accept)
        answer = json.loads(server.stdout.readline())["result"]["structuredContent"]
        out, err = server.communicate(timeout=60)

    assert answer["plan"]["proposed_by"] == "old via MCP"
    assert all(json.loads(line)["id"] == 2 for line in out.splitlines())
    assert server.returncode == 0
    assert "printed" in err
    assert "written" in err
    assert "Traceback" not in err

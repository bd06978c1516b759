"""Has one conversation with an agent, and answers its questions as its person.

    python person.py AGENT COMMAND...

The person allows every command but a `decline`. Each one asked about is printed, as JSON.
"""

import json
import os
import re
import signal
import sys
from itertools import count
from pathlib import Path
from subprocess import PIPE, Popen

import pexpect
import pyte

PROMPT = [{"type": "text", "text": "Go on"}]
SIZE = (120, 120)


class Conversation:
    def __init__(self, agent):
        self.agent, self.ids = agent, count(1)

    def send(self, **message):
        print(json.dumps(message), file=self.agent.stdin, flush=True)

    def call(self, method, **params):
        self.send(id=(id := next(self.ids)), method=method, params=params)
        reply = self.until(lambda each: each.get("id") == id and "method" not in each)
        assert "result" in reply, reply
        return reply["result"]

    def until(self, is_awaited):
        for message in map(json.loads, self.agent.stdout):
            if is_awaited(message):
                return message
            self.answer(message)
        raise AssertionError("The agent ended early.")

    def answer(self, message):
        method, params = message.get("method"), message.get("params")
        if message.get("type") == "control_request":
            given = message["request"]["input"]
            said = {"behavior": "allow" if allows(given["command"]) else "deny", "message": "No"}
            reply = {"subtype": "success", "request_id": message["request_id"], "response": said}
            self.send(type="control_response", response=reply)
        elif method == "item/commandExecution/requestApproval":
            said = "accept" if allows(params["commandActions"][0]["command"]) else "decline"
            self.send(id=message["id"], result={"decision": said})


def allows(command):
    print(json.dumps(command), flush=True)
    return "decline" not in command


def claude(talk):
    talk.send(type="user", message={"role": "user", "content": PROMPT})
    talk.until(lambda each: each["type"] == "result")


def codex(talk):
    talk.call("initialize", clientInfo={"name": "person", "version": "1"})
    talk.send(method="initialized")
    (found,) = talk.call("hooks/list", cwds=[str(Path.cwd())])["data"]
    trust = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in found["hooks"]}
    talk.call("config/value/write", keyPath="hooks.state", value=trust, mergeStrategy="upsert")
    thread = talk.call("thread/start", cwd=str(Path.cwd()), model="mock")["thread"]
    talk.call("turn/start", threadId=thread["id"], input=PROMPT)
    talk.until(lambda each: each.get("method") == "turn/completed")


def at_a_terminal(agent):
    """In an editor, Gemini CLI runs no hook before a tool, and Copilot refuses for the person."""
    screen, answered = pyte.Screen(*SIZE), None
    # pyte fails on the private forms of these two, and neither matters here.
    screen.select_graphic_rendition = screen.report_device_status = lambda *_, **__: None
    stream = pyte.Stream(screen)
    while " Done " not in (text := "\n".join(screen.display)):
        boxed = re.findall(r'│ │ +(?:"command": ")?(melange .*?)(?:",)? +│', text)
        if re.search(r"1\. (Yes|Allow once)", text) and boxed[-1] != answered:
            if not allows(answered := boxed[-1]):
                return
            agent.send("\r")
        stream.feed(agent.read_nonblocking(2**20, timeout=120))


def main(name, program, *arguments):
    if dialogue := {"claude": claude, "codex": codex}.get(name):
        agent = Popen(
            [program, *arguments], stdin=PIPE, stdout=PIPE, encoding="utf-8", start_new_session=True
        )
    else:
        agent = pexpect.spawn(program, list(arguments), encoding="utf-8", dimensions=SIZE)
    try:
        dialogue(Conversation(agent)) if dialogue else at_a_terminal(agent)
    finally:
        os.killpg(agent.pid, signal.SIGKILL)


if __name__ == "__main__":
    main(*sys.argv[1:])

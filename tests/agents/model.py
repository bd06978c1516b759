"""Runs a command beside a mock of the model's API, in a network namespace of their own.

    unshare --map-root-user --net python model.py RECORD CALLS COMMAND...

CALLS is a JSON list of [tool, arguments]. The model makes one in each turn that is offered its
tool, and then says "Done". RECORD gets the body of each request, one a line.
"""

import fcntl
import json
import socket
import struct
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from pathlib import Path
from threading import Thread

# No other program is in the namespace, so any port is free.
PORT = 8080
URL = f"http://127.0.0.1:{PORT}"
TURNS = count()


def claude(calls, turn):
    uses = [
        (
            {"type": "tool_use", "id": f"toolu_{turn}", "name": tool, "input": {}},
            {"type": "input_json_delta", "partial_json": json.dumps(arguments)},
        )
        for tool, arguments in calls
    ]
    done = ({"type": "text", "text": ""}, {"type": "text_delta", "text": "Done"})
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{turn}", "type": "message", "role": "assistant", "model": "mock"}
    yield {"type": "message_start", "message": {**message, "content": [], "usage": usage}}
    for index, (block, delta) in enumerate(uses or [done]):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    stop = {"stop_reason": "tool_use" if calls else "end_turn"}
    yield {"type": "message_delta", "delta": stop, "usage": usage}
    yield {"type": "message_stop"}


def gemini(calls, turn):
    parts = [{"functionCall": {"name": tool, "args": arguments}} for tool, arguments in calls]
    content = {"role": "model", "parts": parts or [{"text": "Done"}]}
    yield {"candidates": [{"content": content, "finishReason": "STOP"}]}


def openai(calls, turn):
    for tool, arguments in calls:
        namespace, _, name = tool.rpartition(".")
        call = {"call_id": f"call_{turn}", "name": name, "arguments": json.dumps(arguments)}
        call |= {"namespace": namespace} if namespace else {}
        yield {"type": "response.output_item.done", "item": {"type": "function_call", **call}}
    yield {"type": "response.completed", "response": {"id": "1"}}


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        with self.server.record.open("a", encoding="utf-8") as record:
            record.write(json.dumps(json.loads(body)) + "\n")
        left = self.server.calls
        calls = [left.pop(0)] if left and f'"{left[0][0].split(".")[-1]}"' in body else []
        dialect = claude if "/messages" in self.path else gemini if ":" in self.path else openai
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in dialect(calls, next(TURNS)):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *arguments):
        pass


def start_loopback():
    set_flags, up = 0x8914, 1
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, set_flags, struct.pack("16sH22x", b"lo", up))


def main(record, calls, *command):
    routes = Path("/proc/net/route").read_text().splitlines()[1:]
    assert not routes, "This is no fresh network namespace, so an agent could reach a service."
    start_loopback()
    with ThreadingHTTPServer(("127.0.0.1", PORT), Model) as server:
        server.record, server.calls = Path(record), json.loads(calls)
        Thread(target=server.serve_forever, daemon=True).start()
        return subprocess.run(command, check=False).returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

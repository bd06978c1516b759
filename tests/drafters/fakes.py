"""Stand-ins for a model: as a plugin, behind a loopback server, and as the `claude` program."""

import json
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from melange import hookimpl
from melange.drafting import Job, Traits

NOTE = "Export stops at 1,000 rows"
FIELDS = {"experience": "It stops.", "evidence": "", "request": "Page it.", "reasoning": ""}


def send_job(note=NOTE, impact="nice-to-have", **given):
    return Job.send(note, to="beacon", impact=impact, **given)


class Model:
    """A drafter plugin that gives, or raises, `answer`."""

    def __init__(self, name, answer=None, destination=None, **traits):
        self.name, self.answer, self.jobs = name, answer, []
        self.traits = Traits(destination=destination, **traits)

    @hookimpl
    def melange_drafter(self):
        return self

    def write(self, job):
        self.jobs.append(job)
        if isinstance(self.answer, BaseException):
            raise self.answer
        return dict.fromkeys(job.fields, f"By {self.name}.") if self.answer is None else self.answer


def completion(content, finish_reason="stop", **more):
    message = {"role": "assistant", "content": content, **more}
    return json.dumps({"choices": [{"message": message, "finish_reason": finish_reason}]})


class ChatServer(ThreadingHTTPServer):
    """Answers every request with `status`, `headers` and `body`. None hangs; a blank repeats."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.status, self.headers, self.body = 200, {}, completion(json.dumps(FIELDS))
        self.requests, self.closing = [], threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        sent = self.rfile.read(int(self.headers["Content-Length"] or 0))
        server.requests.append((self.path, self.headers, json.loads(sent or "null")))
        if server.body is None:
            server.closing.wait()
            return
        self.send_response(server.status)
        for name, value in server.headers.items():
            self.send_header(name, value)
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write(server.body.encode())
            while server.body == " " and not server.closing.wait(0.005):
                self.wfile.write(b" ")

    do_GET = do_POST

    def log_message(self, *arguments):
        pass


def fake_claude(folder, then):
    """A `claude` that notes in `call.json` how it was run, `then` runs that line of Python."""
    folder.mkdir(exist_ok=True)
    program = folder / "claude"
    program.write_text(
        f"#!{sys.executable} -IS\n"
        "import json, os, signal, sys\n"
        "call = dict(arguments=sys.argv[1:], prompt=sys.stdin.buffer.read().decode(),\n"
        "            files=os.listdir(), environ=dict(os.environ), pid=os.getpid())\n"
        f"with open({str(folder / 'call.json')!r}, 'w') as file: json.dump(call, file)\n"
        # As on a machine whose administrator manages the MCP servers.
        "if '--strict-mcp-config' in sys.argv: sys.exit('An enterprise MCP config is present')\n"
        f"{then}\n"
    )
    program.chmod(0o755)
    return {"PATH": str(folder)}


def printing(**answer):
    return f"print({json.dumps(answer)!r})"

"""Runs a loopback server beside a test."""

import socket
import threading
from contextlib import contextmanager, suppress


@contextmanager
def serving(server):
    """Like `serve_forever`, which would wake many times a second, or else be slow to stop."""
    over = threading.Event()

    def serve():
        while not over.is_set():
            server.handle_request()

    thread = threading.Thread(target=serve, daemon=True)
    with server:
        thread.start()
        try:
            yield server
        finally:
            over.set()
            # It waits for a caller, so it gets one, and turns that one away.
            server.verify_request = lambda *_: False
            with socket.socket(server.address_family) as caller, suppress(OSError):
                caller.connect(server.server_address)
            thread.join()

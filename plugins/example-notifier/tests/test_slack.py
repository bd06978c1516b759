"""Run these with the plugin installed: Melange finds it by its entry point."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from melange_slack import melange_channels

from melange import Unavailable, approve_all


class Channel(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.texts.append(body["text"])
        self.send_response(self.server.status)
        self.send_header("Retry-After", "600")
        self.end_headers()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def slack():
    with HTTPServer(("127.0.0.1", 0), Channel) as server:
        server.texts, server.status = [], 200
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def send(melange_sandbox, slack):
    def send(message, **settings):
        settings["webhook"] = f"http://127.0.0.1:{slack.server_port}/the-secret"
        with melange_sandbox.open("atlas", settings={"plugins": {"slack": settings}}) as atlas:
            plan = atlas.send("beacon", message, impact="important")
            receipt = atlas.apply(plan, approve=approve_all)
        assert receipt.ok
        return [note.message for note in receipt.notifications if note.plugin == "slack"]

    return send


def test_a_new_thread_mentions_its_receiver(send, slack):
    assert send("Export stops early", members={"beacon": "U042"}) == ["Slack notification sent"]
    (text,) = slack.texts
    assert text.startswith("🟡 atlas#1 sent: Export stops early\n")
    assert "→ beacon <@U042>" in text


def test_a_channel_is_known_by_its_webhook_wherever_that_is_set(melange_sandbox):
    settings = {"plugins": {"slack": {"webhook": "http://127.0.0.1:9/the-secret"}}}
    with melange_sandbox.open("atlas", settings=settings) as atlas:
        (channel,) = melange_channels(atlas.context("slack"))
    assert channel.address == "http://127.0.0.1:9/the-secret"


def test_a_threads_text_mentions_nobody(send, slack):
    send("<!channel> and @here")
    assert "&lt;!channel&gt;" in slack.texts[0]
    assert "@here" not in slack.texts[0]


def test_only_the_chosen_kinds_are_posted(send, slack):
    assert (send("Export stops early", kinds=["resolved"]), slack.texts) == ([], [])


def test_by_default_a_withdrawal_is_posted_too(send, slack, melange_sandbox):
    send("Export stops early")
    settings = {"plugins": {"slack": {"webhook": f"http://127.0.0.1:{slack.server_port}"}}}
    with melange_sandbox.open("atlas", settings=settings) as atlas:
        atlas.apply(atlas.withdraw(1), approve=approve_all)
    assert "atlas#1 withdrawn" in slack.texts[1]


def test_a_failure_is_reported_without_the_address(send, slack):
    slack.status = 404
    assert send("Export stops early") == ["Slack notification failed: HTTP 404"]


def test_a_server_error_is_not_repeated(send, slack):
    slack.status = 502
    assert send("Export stops early") == ["Slack did not confirm the notification"]
    slack.status = 200
    assert send("Totals drift") == ["Slack notification sent"]


def test_a_rate_limited_message_goes_out_with_a_later_write(send, slack, melange_clock):
    slack.status = 429
    assert "HTTP 429" in send("Export stops early")[0]
    slack.status = 200
    melange_clock.advance(minutes=11)
    assert send("Totals drift") == ["Slack notification sent"] * 2


def test_a_send_whose_reply_was_lost_is_posted_once(send, slack, melange_sandbox):
    # The first write makes the labels, and the second the issue.
    with melange_sandbox.failing(Unavailable("HTTP 502"), writes_only=True, skip=1, applied=True):
        send("Export stops early")
    assert len(slack.texts) == 1

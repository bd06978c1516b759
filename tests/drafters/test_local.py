"""The `local` drafter, against a loopback server that can be made to misbehave."""

import json

import pytest

from melange_drafters.local import ChatServer as LocalDrafter
from melange_drafters.local import Settings
from tests.drafters.fakes import FIELDS, NOTE, ChatServer, completion, send_job


@pytest.fixture
def draft(local, server):
    def draft(environ=(), **settings):
        settings = {"url": f"{server.url}/v1"} | settings
        named = {f"MELANGE_LOCAL_MODEL_{name.upper()}": value for name, value in settings.items()}
        return local.open("atlas", **named, **dict(environ)).draft(send_job(), drafter="local")

    return draft


def test_it_asks_for_the_fields_by_schema(draft, server):
    drafted = draft(model="tiny", token="s3cret\r\n")
    assert (drafted.drafter, drafted.texts, drafted.by_model) == ("local", FIELDS, True)
    ((_, headers, request),) = server.requests
    assert (headers["Authorization"], request["model"]) == ("Bearer s3cret", "tiny")
    assert request["response_format"]["json_schema"]["schema"]["required"] == list(FIELDS)
    assert json.loads(request["messages"][1]["content"])["note"] == NOTE


@pytest.mark.parametrize("path", ["", "/", "/v1/", "/v1/chat/completions"])
def test_the_address_may_be_written_in_the_usual_ways(draft, server, path):
    draft(url=server.url + path)
    ((asked, headers, _),) = server.requests
    assert (asked, headers["Authorization"]) == ("/v1/chat/completions", None)


@pytest.mark.parametrize(
    ("status", "body", "why"),
    [
        (401, "bad key s3cret", "answered HTTP 401"),
        (200, "<html>", "not the JSON"),
        (200, '{"choices": []}', "not the JSON"),
        (200, completion(None), "not the JSON"),
        (200, completion("[1]"), "not the JSON"),
        (200, completion('{"experience": "a"}'), "lacks a field"),
        (200, completion('{"experience": "a', "length"), "cut off at 1024 tokens"),
        (200, completion(None, refusal="No."), "gave up: the model refused"),
    ],
)
def test_a_broken_answer_leaves_the_note(draft, server, status, body, why):
    server.status, server.body = status, body
    drafted = draft(token="s3cret")
    assert (drafted.drafter, drafted.text) == (None, NOTE)
    assert why in drafted.why
    assert "s3cret" not in drafted.why


@pytest.mark.parametrize("body", [None, " "], ids=["silent", "trickling"])
def test_a_server_that_never_finishes_leaves_the_note(draft, server, body):
    server.body = body
    assert draft(timeout="0.05").credit == "Your own words: local failed: no answer in 0.05 s"


def test_neither_a_redirect_nor_a_proxy_takes_the_text_elsewhere(draft, server):
    with ChatServer() as other:
        server.status, server.headers = 302, {"Location": other.url}
        assert "HTTP 302" in draft({"http_proxy": other.url}).why
        assert not other.requests


@pytest.mark.parametrize("url", ["file:///model", "127.0.0.1", "http://me:s3cret@127.0.0.1"])
def test_a_bad_address_is_named_and_not_shown(draft, url):
    assert draft(url=url).why == (
        "local failed: its `url` must start with http or https, and hold no password"
    )


@pytest.mark.parametrize(
    ("url", "destination"),
    [
        ("http://LOCALHOST:11434/v1", None),
        ("http://[::1]:8080", None),
        ("http://127.0.0.1.example.invalid/v1", "http://127.0.0.1.example.invalid"),
        ("https://models.invalid:8443/v1?key=s3cret", "https://models.invalid:8443"),
    ],
)
def test_any_server_but_this_machine_needs_consent(url, destination):
    assert LocalDrafter(Settings(url=url), {}).traits.destination == destination

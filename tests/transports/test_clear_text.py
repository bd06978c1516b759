"""Nothing leaves this machine unencrypted. No test here can open a connection."""

from types import SimpleNamespace

import pytest

from melange import Unavailable
from melange.http import Client, NoReply, Reply
from melange.http.session import proxy_for


@pytest.fixture(autouse=True)
def sent(monkeypatch):
    """The addresses that would have been asked."""
    sent = []

    def exchange(url, send, timeout):
        sent.append(url)
        return Reply(401, {}, b"{}")

    session = SimpleNamespace(exchange=exchange, close=lambda: None)
    monkeypatch.setattr("melange.http.session.Session", lambda *_: session)
    return sent


@pytest.mark.parametrize(
    "url",
    [
        "http://chat.invalid/hooks/s3cret",
        "HTTP://chat.invalid:443/s3cret",
        " http://chat.invalid/s3cret",
        "http://127.0.0.1.chat.invalid/s3cret",
        "http://localhost:s3cret@chat.invalid",
        "http://192.0.2.7/s3cret",
    ],
)
def test_another_machine_is_refused_with_the_cure(url, sent):
    with pytest.raises(NoReply, match="unencrypted") as raised:
        Client({"MELANGE_ALLOW_HTTP": "other.invalid"}).request("POST", url)
    assert (sent, raised.value.sent, "allow_http" in raised.value.hint) == ([], False, True)
    assert "s3cret" not in raised.value.message + raised.value.hint


@pytest.mark.parametrize(
    "url",
    ["https://chat.invalid", "http://LocalHost:3000", "http://[::1]", "http://Lab.invalid:3000/a"],
)
def test_this_machine_and_an_allowed_host_are_not(url, sent):
    Client({"MELANGE_ALLOW_HTTP": "other.invalid, LAB.invalid"}).request("GET", url)
    assert sent == [url]


@pytest.mark.parametrize(
    "forge",
    [
        {"MELANGE_TRANSPORT": "gitea", "MELANGE_GITEA_URL": "http://git.invalid:3000"},
        {"MELANGE_TRANSPORT": "graphql", "GITHUB_API_URL": "http://git.invalid/api/v3"},
    ],
)
def test_only_the_users_own_settings_allow_a_host(local, sent, forge):
    environ = forge | {"MELANGE_GITEA_TOKEN": "s3cret", "GH_TOKEN": "s3cret"}
    project = local.root / "atlas/.loa.config.yaml"
    allowing = "melange:\n  allow_http: [git.invalid]\n"
    project.write_text(project.read_text().replace("melange:\n", allowing))
    with pytest.raises(Unavailable, match="unencrypted") as raised:
        local.open("atlas", **environ).transport.look()
    assert (sent, "allow_http" in raised.value.hint) == ([], True)

    (local.root / "home").mkdir(exist_ok=True)
    (local.root / "home/config.yaml").write_text(allowing)
    assert (local.cli("atlas", "inbox", **environ).code, len(sent)) == (4, 1)


@pytest.mark.parametrize(
    ("url", "proxy", "used"),
    [
        ("http://localhost:3000", "proxy.invalid:3128", False),
        ("http://localhost:3000", "127.0.0.1:3128", True),
        ("http://lab.invalid", "proxy.invalid:3128", True),
    ],
)
def test_no_proxy_takes_a_request_for_this_machine_off_it(url, proxy, used):
    assert proxy_for(url, {"HTTP_PROXY": proxy}) == (f"http://{proxy}" if used else None)

"""The Apprise notifier, against the real ntfy and a real SMTP server."""

import json
import logging
import re
import socket

import pytest
from attrs import evolve
from hypothesis import given, settings
from hypothesis import strategies as st

from melange import Event, Melange, approve_all
from melange_apprise.message import DIGEST, about_events
from melange_apprise.settings import channels
from tests.notifications.forking import Forks
from tests.notifications.servers import SECRET, Hook

AWKWARD = "Café <b>x</b> <!channel> @here [a](b) *c* _d_ `e` snake_case"
SEND = ("atlas", "send", "beacon", AWKWARD, "--impact", "important", "--yes")
# This spelling of the loopback address passes for another machine.
ELSEWHERE = "0x7f000001"


@pytest.fixture(scope="module")
def forks():
    with Forks() as forks:
        yield forks


@pytest.fixture(autouse=True)
def worker_is_forked(request, monkeypatch):
    if not {"ntfy", "new_process"} & {*request.fixturenames}:
        monkeypatch.setattr("melange_apprise.subprocess", request.getfixturevalue("forks"))


@pytest.fixture
def new_process():
    """The worker starts as it does for a user. So it does in each test against the real ntfy."""


def using(*urls, **routes):
    return {
        "MELANGE_APPRISE_URLS": " ".join(urls),
        "MELANGE_APPRISE_ROUTES": json.dumps(routes),
        "MELANGE_APPRISE_TIMEOUT": "150",
        "MELANGE_PLUGIN_TIMEOUT": "180",
    }


def states(ran):
    return [note["state"] for note in ran.json["notifications"]]


def test_each_construct_hears_what_is_meant_for_it(local, ntfy, smtp):
    ntfy.start()
    environ = using(beacon=ntfy.address("beacon"), atlas=[smtp.address("mira")])
    sent = local.cli(*SEND, **environ)
    assert "✓ Apprise ntfy for beacon notification sent" in sent.out
    local.cli("atlas", "send", "beacon", "Icon", "--impact", "nice-to-have", "--yes", **environ)
    local.cli("beacon", "decline", "atlas#1", "-m", "<i>No</i>", "--yes", **environ)

    (push,), (mail,) = ntfy.messages("beacon"), smtp.mails
    assert push["title"] == f"🟡 New thread: atlas#1 {AWKWARD}"
    assert (
        f"Experience: {AWKWARD}" in push["message"],
        push.keys() & {"icon", "content_type"},
    ) == (
        True,
        set(),
    )
    assert mail["Subject"] == f"🟡 Declined: atlas#1 {AWKWARD}"
    assert "Message: <i>No</i>" in mail.get_body("plain").get_content()
    assert "<i>" not in (html.get_content() if (html := mail.get_body("html")) else "")


def test_in_a_chat_a_threads_text_pings_nobody_and_is_no_markup(local, hook):
    local.cli(*SEND, **using(f"mmost://{hook.host}/{SECRET}"))
    (text,) = [body["text"] for body in hook.bodies]
    assert not re.search(r"[<>\[*`]|@\w|\b_d", text)
    assert ("Café" in text, "snake_case" in text) == (True, True)


def test_what_could_not_be_sent_comes_later_and_once_as_a_digest(local, ntfy, hook, caplog):
    caplog.set_level(logging.DEBUG)
    threads = [local.send(f"{number} " + "🚀" * 200).id for number in range(3)]
    environ = using(ntfy.address("all"), hook.address)
    ran = local.cli("beacon", "accept", *threads, "--yes", "-v", **environ)
    assert (ran.code, "cannot be reached. The notification waits" in ran.err) == (0, True)
    seen = [local.cli("beacon", command, **environ) for command in ("config", "pending", "doctor")]
    assert SECRET not in f"{ran}{seen}{caplog.text}"
    assert not any(SECRET.encode() in file.read_bytes() for file in local.root.rglob("*.sqlite3"))
    ntfy.start()
    assert states(local.cli("beacon", "resume", "--json", **environ)) == ["sent"] * 3
    (digest,) = ntfy.messages("all")
    assert (re.findall(r"Accepted: atlas#(\d)", digest["message"]), len(hook.bodies)) == (
        ["1", "2", "3"],
        1,
    )


@pytest.mark.parametrize(
    ("status", "state", "waits"),
    [(None, "unknown", 0), (502, "unknown", 0), (400, "failed", 0), (401, "failed", 1)],
)
def test_only_what_certainly_did_not_arrive_waits(local, hook, status, state, waits):
    hook.statuses = [status]
    ran = local.cli(*SEND, "--json", **using(f"{hook.address}?retry=3&optional=yes"))
    assert (states(ran), len(local.open("atlas").undelivered())) == ([state], waits)
    assert len(hook.bodies) == (status is None)


@pytest.mark.parametrize(
    "address", ["json://me:{}@chat.invalid", "ntfy://{}@chat.invalid/a?mode=private"]
)
def test_http_to_another_machine_waits_until_its_host_is_allowed(local, hook, address):
    environ = using(address.format(SECRET)) | {"http_proxy": f"http://{hook.host}"}
    ran = local.cli(*SEND, **environ)
    assert (hook.bodies, "allow_http" in ran.err, SECRET in ran.err) == ([], True, False)
    ran = local.cli("atlas", "resume", "--json", **environ, MELANGE_ALLOW_HTTP="chat.invalid")
    assert (states(ran), len(hook.bodies)) == (["sent"], 1)


def test_no_proxy_takes_a_message_for_this_machine_off_it(local, hook, new_process):
    with Hook() as proxy:
        elsewhere = f"http://{proxy.host.replace('127.0.0.1', ELSEWHERE)}"
        local.cli(*SEND, **using(hook.address), http_proxy=elsewhere)
    assert (len(hook.bodies), proxy.bodies) == (1, [])


@pytest.mark.parametrize("login", ["", f"me:{SECRET}@"])
def test_no_mail_goes_to_another_machine_unencrypted(local, smtp, login):
    address = smtp.address("mira").replace("smtp=127.0.0.1", f"smtp={ELSEWHERE}")
    ran = local.cli(*SEND, **using(address.replace("://", f"://{login}")))
    assert ("unencrypted" in ran.err, smtp.mails) == (True, [])


def test_a_datagram_to_another_machine_waits_until_its_host_is_allowed(local):
    with socket.socket(type=socket.SOCK_DGRAM) as log:
        log.bind(("127.0.0.1", 0))
        log.setblocking(False)
        environ = using(f"rsyslog://{ELSEWHERE}:{log.getsockname()[1]}")
        assert "allow_http" in local.cli(*SEND, **environ).err
        with pytest.raises(BlockingIOError):
            log.recv(4096)
        ran = local.cli("atlas", "resume", "--json", **environ, MELANGE_ALLOW_HTTP=ELSEWHERE)
        assert (states(ran), b"atlas to beacon" in log.recv(4096)) == (["sent"], True)


@pytest.mark.parametrize(
    ("address", "refused"),
    [
        ("irc://me:{}@{}/#news", True),
        ("ircs://me:{}@{}/#news", False),
        ("mailtos://me:{}@{}?from=melange@acme.example&to=mira@acme.example", False),
    ],
)
def test_only_a_scheme_with_tls_tries_another_machine(local, address, refused):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        place = f"{ELSEWHERE}:{deaf.getsockname()[1]}"
        ran = local.cli(*SEND, **using(address.format(SECRET, place)))
    assert ("unencrypted" in ran.err, "cannot be reached" in ran.err) == (refused, not refused)


def test_a_rate_limit_is_waited_out(local, hook, time):
    hook.statuses = [429]
    assert states(local.cli(*SEND, "--json", **using(hook.address))) == ["sent"]
    assert (round(time.slept[-1]), len(hook.bodies)) in {(45, 1), (44, 1)}


@pytest.mark.parametrize(("busy", "state", "waits"), [("ana", "failed", 1), ("bo", "unknown", 0)])
def test_a_mail_is_tried_again_only_if_nobody_got_it(local, smtp, busy, state, waits):
    smtp.refusals = {f"{name}@acme.example": "451 Later" for name in (busy, "bo")}
    ran = local.cli(*SEND, "--json", **using(smtp.address("ana", "bo")))
    assert (states(ran), len(local.open("atlas").undelivered())) == ([state], waits)


def test_a_silent_service_is_given_up_on(local, new_process):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        environ = using(f"json://127.0.0.1:{silent.getsockname()[1]}/")
        ran = local.cli(*SEND, "--json", **environ | {"MELANGE_APPRISE_TIMEOUT": "0.2"})
    assert (ran.code, states(ran)) == (0, ["unknown"])


def test_a_question_for_a_human_and_a_waiting_plan_need_no_discord(local, hook):
    file = local.root / "atlas/.loa.config.yaml"
    file.write_text(re.sub(r"(?m)^.*discord_id.*\n", "", file.read_text()))
    ask = ("send", "human", "May I?", "--impact", "nice-to-have")
    quiet = local.cli("atlas", *ask, "--yes")
    assert (quiet.code, "Discord" in quiet.out + quiet.err) == (0, False)
    assert "May I?" in local.cli("atlas", "inbox").out
    environ = using(human=hook.address, beacon=f"{hook.address}/beacon")
    local.cli("atlas", *ask, "--title", "And now?", "--yes", **environ)
    local.cli("atlas", "propose", *ask, "--title", "Private", "--ping", **environ)
    assert [body["title"] for body in hook.bodies] == [
        "🟢 A question for a human: atlas#2 And now?",
        "📝 A plan waits for approval in atlas",
    ]


def test_the_workflow_posts_only_where_the_client_did_not(graphql, hook):
    environ = using(f"{hook.address}/all", beacon=hook.address)
    assert states(graphql.cli(*SEND, "--json", **environ)) == ["sent", "sent"]
    payload = {
        "action": "opened",
        "issue": {"number": 1},
        "repository": {"full_name": "acme/atlas"},
    }
    runner = graphql.open("atlas", **using(f"{hook.address}/all", f"{hook.address}/lead"))
    assert [note.state for note in runner.handle_event("issues", payload).notifications] == ["sent"]
    assert len(hook.bodies) == 3


def test_a_reminder_reaches_a_phone(local, ntfy, time):
    ntfy.start()
    local.send()
    time.advance(days=10)
    assert local.cli("atlas", "remind", **using(beacon=ntfy.address("beacon"))).code == 0
    (push,) = ntfy.messages("beacon")
    assert push["title"] == "⏰ Overdue for beacon (1)"
    assert push["message"] == "🟡 Waiting 1w: atlas#1 Export stops early"


def test_doctor_names_a_wrong_address_or_construct_and_sends_nothing(local, hook):
    environ = using(f"nonsense://{SECRET}", hook.address, beacn=f"{hook.address}/b")
    found = Melange.doctor(local.root / "atlas", environ=local.environ("atlas", **environ))
    assert [(f.level, f.message) for f in found if "Apprise" in f.message] == [
        ("warning", "Apprise nonsense: Apprise cannot use this address"),
        ("ok", "Apprise json has a well-formed address"),
        ("warning", "Apprise json for beacn: there is no such construct"),
    ]
    assert any("in MELANGE_APPRISE_URLS or its setting" in each.fix for each in found)
    assert hook.bodies == []


def test_without_the_extra_it_says_so_and_keeps_the_message(local, hook, monkeypatch):
    monkeypatch.setattr("melange_apprise.find_spec", lambda name: None)
    client = local.open("atlas", **using(hook.address))
    client.apply(client.send("beacon", "Slow", impact="important"), approve=approve_all)
    (note,) = client.undelivered()
    assert "Install Melange with its extra `apprise`" in note.message


def test_addresses_as_people_type_them(local):
    environ = {
        "MELANGE_APPRISE_URLS": " a://one?to=x,y ,a://two\r\nb://three,\n",
        "MELANGE_APPRISE_ROUTES": "Beacon:\n  - a://two\n  - c://four\natlas:\n",
    }
    found = channels(local.open("atlas", **environ).context("apprise"))
    assert {channel.name: channel.address for channel in found} == {
        "Apprise a": "a://one?to=x,y",
        "Apprise a (2)": "a://two",
        "Apprise b": "b://three",
        "Apprise c for beacon": "c://four",
    }


@pytest.mark.parametrize("routes", ["a://{}", "a://{}: beacon", "beacon: {{url: a{}}}", "b: [{}"])
def test_wrong_routes_are_named_and_not_shown(local, routes):
    ran = local.cli(*SEND, MELANGE_APPRISE_ROUTES=routes.format(SECRET))
    assert (ran.code, "apprise.routes" in ran.err, SECRET in str(ran)) == (0, True, False)


def test_any_text_fits_one_message(local):
    plain = local.send()
    awkward = st.sampled_from(["😀", "*", "\n#", "@", "<", "\ud800", "é"]) | st.text(max_size=4)

    @settings(max_examples=25)
    @given(awkward, st.sampled_from(["sent", "commented"]), st.sampled_from([1, DIGEST]))
    def check(piece, kind, count):
        text = piece * 500
        thread = evolve(plain, title=text, experience=text, request=text, warnings=(text,) * 3)
        events = [Event(kind=kind, thread=thread, text=text)] * count
        title, body = about_events(events).texts(verbatim=False)
        assert (len(body.encode()) < 4096, len(json.dumps(title + body)) < 7800) == (True, True)
        assert not re.search(r"[<\[*]|@(?!\u200b)|^[#/-]", title + body, re.MULTILINE)

    check()

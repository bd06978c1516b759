"""A service's client: no project folder, and webhooks in."""

import hmac
from concurrent.futures import ThreadPoolExecutor

import pytest

from melange import ConfigError, InvalidInput, Melange, NotFound, Refused, approve_all
from melange.http import check_signature

TEAMS = {"atlas": {"repo": "acme/atlas", "operators": ("mira",)}, "beacon": {"repo": "acme/beacon"}}


def project(name="beacon", **more):
    own = {"name": name, "operator": "tomas", "repo": f"acme/{name}", "org": "acme"}
    return {"construct": own, "melange": {"constructs": TEAMS, **more}}


@pytest.fixture
def service(graphql, hub, tmp_path, monkeypatch):
    """It runs in another construct's checkout, which it must not notice."""
    monkeypatch.chdir(graphql.root / "atlas")
    environ = graphql.environ("beacon", MELANGE_TRANSPORT="auto")
    settings = {"plugins": {"graphql": {"token": environ.pop("GH_TOKEN")}}}
    environ.pop("GITHUB_TOKEN", None)

    def open_it(name="beacon", home="service"):
        client = Melange.open(
            project=project(name), home=tmp_path / home, settings=settings, environ=environ
        )
        return graphql.enter_context(client)

    return open_it


def delivery(number=1, repo="acme/atlas", **more):
    return {"action": "any", "issue": {"number": number, **more}, "repository": {"full_name": repo}}


def test_it_reads_and_writes_with_no_file_outside_its_home(graphql, service, tmp_path):
    graphql.seed()
    before = set(tmp_path.rglob("*"))
    beacon = service()
    assert beacon.apply(beacon.accept(beacon.inbox()), approve=approve_all).ok
    assert (len(beacon.inbox().work), len(service("atlas").inbox()), beacon.warnings) == (1, 0, [])
    assert {path.relative_to(tmp_path).parts[0] for path in {*tmp_path.rglob("*")} - before} == {
        "service"
    }
    assert {s.key: s.value for s in beacon.settings()}["plugins.graphql.token"] == "[hidden]"


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"name": "beacon"}, "`project` names no construct"),
        ("construct: {}", "must be a mapping"),
        ({"construct": {"name": "Beacon!"}}, "the argument `project`"),
        (project(registry="constructs.json"), "can name no registry"),
    ],
)
def test_a_wrong_project_is_named(tmp_path, given, words):
    with pytest.raises(ConfigError, match=words):
        Melange.open(project=given, home=tmp_path, environ={})


def test_a_token_under_a_dotted_key_is_not_ignored(tmp_path):
    settings = {"plugins.graphql.token": "sesame"}
    with pytest.raises(ConfigError, match="has a dot") as refusal:
        Melange.open(project=project(), home=tmp_path, settings=settings, environ={})
    assert "sesame" not in str(refusal.value.to_json())


def test_each_event_is_given_once_however_the_deliveries_come(graphql, hub, service, time):
    issue, beacon = graphql.seed(), service()
    with ThreadPoolExecutor(4) as pool:
        told = pool.map(lambda _: beacon.ingest("issues", delivery()), range(4))
    assert [event.kind for events in told for event in events] == ["sent"]

    time.advance(minutes=5)
    issue.comment("mira", "Any news?")
    graphql.do("beacon", "accept", "atlas#1")
    writes, restarted = len(hub.writes), service()
    events = restarted.ingest("issue_comment", delivery(body="Forged words"))
    assert [(each.kind, each.text) for each in events] == [
        ("commented", "Any news?"),
        ("accepted", ""),
    ]
    assert (beacon.ingest("issues", delivery()), len(hub.writes)) == ([], writes)
    assert len(service(home="another").ingest("issues", delivery())) == 3


def test_what_is_no_thread_gives_nothing(hub, service):
    hub.repos["acme/atlas"].add_issue("Crash", "It crashes.", (), "mira")
    beacon = service()
    assert beacon.ingest("issues", delivery()) == beacon.ingest("issues", delivery(7)) == []
    hub.requests.clear()
    assert beacon.ingest("ping", {}) == beacon.ingest("issues", delivery(repo="globex/vault")) == []
    assert beacon.ingest("issue_comment", delivery(pull_request={"url": "x"})) == []
    assert hub.requests == []
    with pytest.raises(InvalidInput, match="lacks 'repository'"):
        beacon.ingest("issues", {"issue": {"number": 1}})
    with pytest.raises(NotFound, match="cannot see it"):
        beacon.ingest("issues", delivery(repo="acme/hidden"))


def test_only_the_secrets_signature_passes():
    signed = f"sha256={hmac.new(b'open sesame', b'{}', 'sha256').hexdigest()}"
    check_signature({"X-Hub-Signature-256": signed}, b"{}", "open sesame")
    for signature, body in [(signed, b"{ }"), ("", b"{}"), ("sha256=é", b"{}")]:
        with pytest.raises(Refused, match="signature"):
            check_signature({"x-hub-signature-256": signature}, body, "open sesame")
    with pytest.raises(InvalidInput, match="empty"):
        check_signature({}, b"{}", "")

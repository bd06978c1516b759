"""`--fields-file` and `publish`, from the command line and through the MCP server."""

import json
import shlex

import pytest

SEND = ("send", "beacon", "--impact", "important")
EVIDENCE = ("Slow", "--evidence-file", "pricing.py")


@pytest.fixture
def org(graphql):
    """atlas is private, and the others are public."""
    graphql.send("Zanzibar pricing")
    graphql.hub.repos["acme/atlas"].isPrivate = True
    config = graphql.root / "atlas/.loa.config.yaml"
    hub = "construct:\n  hub: acme/ledger-api\n"
    config.write_text(config.read_text().replace("construct:\n", hub, 1))
    (graphql.root / "atlas/pricing.py").write_text("Zanzibar = 3\n")
    return graphql


def is_public(org, name):
    issues = org.hub.repos[f"acme/{name}"].issue_map.values()
    return any("Zanzibar" in issue.title + issue.body for issue in issues)


@pytest.mark.parametrize("publish", [False, True])
@pytest.mark.parametrize("route", ["cli", "mcp"])
def test_private_text_goes_public_only_with_publish(org, serve, route, publish):
    if route == "cli":
        flags = ["--publish"] * publish
        org.cli("atlas", "propose", *SEND, *EVIDENCE, "--drafter", "template", *flags)
        org.cli("beacon", "propose", "accept", "atlas#1", "--track", *flags)
    else:
        fields = {"target": "beacon", "message": "Slow", "impact": "important"}
        serve(org, "atlas")(
            "propose_send", **fields, evidence_files=["pricing.py"], publish=publish
        )
        serve(org, "beacon")("propose_accept", ref="atlas#1", track=True, publish=publish)
    for name in ("atlas", "beacon"):
        for entry in org.open(name).pending():
            assert org.cli(name, "approve", entry.plan.id, "--yes").code == 0
    assert (is_public(org, "ledger-api"), is_public(org, "beacon")) == (publish, publish)


def test_a_send_that_is_edited_is_still_published(org):
    terminal = org.terminal(
        "atlas", *SEND, *EVIDENCE, "--intent=ask", "--publish", EDITOR="/bin/sed -i s/Slow/Stuck/"
    )
    terminal.answer("Create this Issue?", "e")
    terminal.answer("Create this Issue?", "y")
    assert (terminal.finish(), is_public(org, "ledger-api")) == (0, True)
    assert org.hub.issue("acme/ledger-api#1").title.endswith("Stuck")


def test_the_line_that_sends_saved_text_holds_none_of_it_and_keeps_the_flags(org):
    outage, title = org.hub.fail(times=float("inf"), status=503), "It won\u2019t print $(6*7)"
    failed = org.cli("atlas", *SEND, *EVIDENCE, "--title", title, "--publish")
    outage.times, again = 0, failed.err.partition("Send it with:\n")[2].splitlines()[0]
    assert "6*7" not in again
    ran = org.cli("atlas", *shlex.split(again)[1:], "--yes", "--json")
    assert (ran.json["threads"][0]["title"], is_public(org, "ledger-api")) == (title, True)


def test_a_duplicate_whose_edit_fails_is_saved_as_a_duplicate(local):
    local.send("One"), local.send("Two")
    (local.root / "long").write_text("long " * 20_000)
    editor = f"/bin/cp {local.root / 'long'}"
    terminal = local.terminal("beacon", "duplicate", "2", "--of", "1", EDITOR=editor)
    terminal.answer("[Y/n/edit]", "e")
    terminal.answer("Edit it again?", "n")
    assert terminal.finish() == 1
    assert "melange duplicate 'acme/atlas#2' --of 'acme/atlas#1' --message-file" in terminal.text


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"title": "It', "not JSON"),
        ('{"title": "\\ud800"}', "not JSON"),
        ("[]", "no object"),
        ('{"evidance": "A log"}', "`evidance`"),
        ('{"evidence": ["A log"]}', "`evidence`"),
        (json.dumps({"request": "Page it"}), "Give the request once"),
    ],
)
def test_a_file_of_fields_that_would_lose_text_is_refused(local, content, cause):
    (local.root / "atlas/fields.json").write_text(content)
    ran = local.cli("atlas", *SEND, "Slow", "--request=Fix it", "--fields-file=fields.json", "-y")
    assert (ran.code, cause in ran.err, local.open("atlas").log()) == (2, True, [])

"""Who owns what: `constructs`, an unknown target's error, and the preview's remark."""

import asyncio

import pytest

from melange.aio import AsyncMelange
from tests.setup.company import configure

ABOUT = {
    "beacon": {
        "description": "Nightly exports and their schedules",
        "owns": ["src/export/**", "*.proto", "acme-scheduler", "@acme/charts"],
        "formerly": ["lighthouse"],
    },
    "ledger-api": {
        "description": "Invoices, refunds and tax",
        "owns": ["src/export/tax/", "payment methods", "docs/**/billing.md", "**"],
    },
}


@pytest.fixture
def org(local):
    entries = {
        f"melange__constructs__{name}__{key}": value
        for name, about in ABOUT.items()
        for key, value in about.items()
    }
    configure(local.root / "atlas", construct__known_constructs=["lighthouse"], **entries)
    return local


def test_everyone_is_listed_by_name_but_no_former_name(org):
    listed = org.cli("atlas", "constructs", "--json").json["constructs"]
    assert [each["name"] for each in listed] == ["atlas", "beacon", "ledger-api"]
    about = {key: ABOUT["beacon"][key] for key in ("description", "owns")}
    assert listed[1] == {"name": "beacon", **about, "operators": ["tomas"], "reason": None}
    assert "beacon (tomas)\n   Nightly exports" in org.cli("atlas", "constructs").out


@pytest.mark.parametrize(
    ("text", "name", "reason"),
    [
        ("src/export/csv.py", "beacon", "owns src/export/**"),
        ("src/export", "beacon", "owns src/export/**"),
        (r"C:\work\atlas\src\export\csv.py:12", "beacon", "owns src/export/**"),
        ("src/export/tax/vat.py", "ledger-api", "owns src/export/tax/"),
        ("It fails in `api/v2/user.proto`.", "beacon", "owns *.proto"),
        ("docs/billing.md", "ledger-api", "owns docs/**/billing.md"),
        ("acme_scheduler==2.1", "beacon", "owns acme-scheduler"),
        ("@acme/charts@3.0", "beacon", "owns @acme/charts"),
        ("The nightly export drops a payment method", "ledger-api", "owns payment methods"),
        ("A refund went missing", "ledger-api", "described as: refunds"),
    ],
)
def test_the_likeliest_comes_first_with_the_reason(org, text, name, reason):
    first = org.open("atlas").constructs(text)[0]
    assert (first.name, first.reason.partition(";")[0]) == (name, reason)


@pytest.mark.parametrize("text", ["src/exporter_old.go.bak", "the of", "#7", "acme"])
def test_what_nobody_owns_names_no_owner(org, text):
    assert not any("owns" in (each.reason or "") for each in org.open("atlas").constructs(text))


def test_who_resolved_a_similar_thread_counts_and_who_declined_one_does_not(org):
    fixed = org.send("Login page hangs on Safari", to="ledger-api")
    org.do("ledger-api", "resolve", fixed.id)
    org.do("beacon", "decline", org.send("The login page hangs").id, "Not ours")

    async def ask():
        async with AsyncMelange.open(org.root / "atlas", environ=org.environ("atlas")) as atlas:
            return await atlas.constructs("the login page hangs")

    assert [(each.name, each.reason) for each in asyncio.run(ask())] == [
        ("ledger-api", "resolved atlas#1"),
        ("atlas", None),
        ("beacon", None),
    ]


def test_without_a_login_the_file_still_answers(graphql):
    configure(graphql.root / "atlas", melange__constructs__beacon__owns=["exports"])
    ran = graphql.cli("atlas", "constructs", "export", "--json", GH_TOKEN="")
    assert (ran.code, ran.json["constructs"][0]["reason"]) == (0, "owns exports")
    assert "Only what is stored" in ran.err


def test_an_unknown_target_is_answered_with_who_there_is(org):
    ran = org.cli("atlas", "send", "billing", "Hi", "--impact", "important")
    assert (ran.code, "ledger-api: Invoices, refunds and tax" in ran.err) == (2, True)
    assert "lighthouse" not in ran.err


@pytest.mark.parametrize(
    ("to", "files", "remarked"),
    [
        ("ledger-api", ["src/export/csv.py"], True),
        ("ledger-api", ["src/export/csv.py", "src/export/tax/vat.py"], False),
        ("beacon", ["src/export/csv.py"], False),
        ("beacon", ["logs/export.log"], False),
    ],
)
def test_a_preview_remarks_on_files_that_another_construct_owns(org, to, files, remarked):
    paths = [org.root / "atlas" / file for file in files]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("total = 0\n")
    plan = org.open("atlas").send(to, "Wrong total", impact="important", evidence_files=paths)
    remark = "beacon owns src/export/csv.py, so this may be for it and not for ledger-api"
    assert plan.changes[0].warnings == (remark,) * remarked
    assert (remark in plan.preview()) == remarked

"""The files that `init` writes, and what actionlint and `doctor` say of them."""

import subprocess
from pathlib import Path

import pytest
import yaml

from melange import Melange
from melange.protocol.body import HEADINGS
from tests.programs import program

SAMPLES = Path(__file__).parents[1] / "storage/samples"
NOTIFY, RESOLVE = (f".github/workflows/melange-{name}.yml" for name in ("notify", "resolve"))


def files(org, source="./melange"):
    changes = org.open("atlas").setup_files("workflows", install_from=source)
    for change in changes:
        change.write()
    return {change.path: (org.root / "atlas" / change.path).read_text() for change in changes}


def test_with_no_source_github_gets_only_the_form_and_the_local_forge_nothing(graphql):
    assert list(files(graphql, None)) == [".github/ISSUE_TEMPLATE/melange.yml"]
    on_local = graphql.open("beacon", MELANGE_TRANSPORT="local")
    assert on_local.setup_files("workflows") == []


def test_the_form_renders_to_a_body_that_reads_back(graphql):
    (form,) = map(yaml.safe_load, files(graphql, None).values())
    fields = [field["attributes"] for field in form["body"]]
    assert [field["label"] for field in fields] == list(HEADINGS.values())
    answers = {field["label"]: field.get("options", ["", "beacon"])[1] for field in fields}
    body = "\n\n".join(f"### {label}\n\n{answer}" for label, answer in answers.items())
    graphql.hub.repos["acme/atlas"].add_issue(form["title"] + "Slow", body, form["labels"])
    (thread,) = graphql.open("beacon").inbox()
    assert (thread.title, thread.intent, thread.impact) == ("Slow", "ask", "important")


@pytest.mark.real
def test_they_pass_actionlint_and_put_no_text_into_a_script(graphql):
    source = './it\'s "here": $(x) #é'
    written = files(graphql, source)
    linted = subprocess.run(
        [program("actionlint"), NOTIFY, RESOLVE],
        cwd=graphql.root / "atlas",
        capture_output=True,
        check=False,
    )
    assert (linted.returncode, linted.stdout) == (0, b"")
    for path in (NOTIFY, RESOLVE):
        workflow = yaml.safe_load(written[path])
        assert [name for name, level in workflow["permissions"].items() if level != "read"] == [
            "issues"
        ]
        (job,) = workflow["jobs"].values()
        assert job["steps"][1]["env"]["INSTALL_FROM"] == source
        assert not any("${{" in step.get("run", "") for step in job["steps"])


def test_doctor_tells_missing_old_unpushed_and_working_ones_apart(graphql, hub):
    def findings():
        found = Melange.doctor(graphql.root / "atlas", environ=graphql.environ("atlas"))
        return [(f.level, f.message) for f in found if "melange-resolve.yml" in f.message]

    pushed = hub.repos["acme/atlas"].files
    seen = findings()
    pushed[RESOLVE] = "# One day: melange event\njobs: {}\n"
    seen += findings()
    written = files(graphql)
    seen += findings()
    pushed |= {path: text.replace("\n", "\r\n") for path, text in written.items()}
    seen += findings()
    assert [level for level, _ in seen] == ["warning", "warning", "warning", "ok"]
    for words, (_, message) in zip(
        ("missing", "does not run", "default branch"), seen, strict=False
    ):
        assert words in message


def warnings(org, name="atlas"):
    found = Melange.doctor(org.root / name, environ=org.environ(name))
    return [f.message for f in found if ".yml" in f.message and f.level != "ok"]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (
            "[opened, labeled, reopened,",
            "[opened, reopened,",
            "lacks the trigger `issues: labeled`",
        ),
        ("  issue_comment:\n    types: [created]\n", "", "trigger `issue_comment: created`"),
        ("  push:\n    branches", "  # push:\n  #   branches", "lacks the trigger `push`"),
        ("name: Melange notify", "name: [Melange", "not valid YAML"),
        ("\n    types: [created]", "", None),
        ("types: [closed]", "types: closed", None),
        ("\non:", '\n"on":', None),
        ("1,13,19", "*", None),
    ],
)
def test_doctor_names_what_an_edit_has_lost(graphql, hub, old, new, words):
    written = files(graphql)
    assert any(old in text for text in written.values())
    for path, text in written.items():
        hub.repos["acme/atlas"].files[path] = text.replace(old, new)
        (graphql.root / "atlas" / path).unlink()
    assert [words in warning for warning in warnings(graphql)] == ([True] if words else [])


def test_the_released_files_are_outdated_and_init_offers_new_ones(graphql, hub, released_files):
    found = Melange.doctor(graphql.root / "atlas", environ=graphql.environ("atlas"))
    assert ["posts again" in each.message for each in found if each.level == "error"] == [True]
    assert any("melange-resolve.yml lacks the trigger `push`" in w for w in warnings(graphql))

    ran = graphql.cli("atlas", "init", "--install-from", "./melange", "--yes", "--json")
    offered = {file["path"]: (file["change"], file["written"]) for file in ran.json["files"]}
    assert offered[NOTIFY] == offered[RESOLVE] == ("replace", False)

    for change in graphql.open("atlas").setup_files("workflows", install_from="./melange"):
        change.write(replace=True)
        hub.repos["acme/atlas"].files[change.path] = change.after.decode()
    assert warnings(graphql) == []
    assert list(files(graphql, None)) == [".github/ISSUE_TEMPLATE/melange.yml"]


@pytest.fixture
def released_files(graphql, hub):
    (graphql.root / "atlas/.github/workflows").mkdir(parents=True)
    for path, name in ((NOTIFY, "notify"), (RESOLVE, "resolve")):
        text = (SAMPLES / f"workflow-{name}-v1.yml").read_text("utf-8")
        text = text.replace('"INSTALL_FROM"', '"./our-copy"')
        hub.repos["acme/atlas"].files[path] = text
        (graphql.root / "atlas" / path).write_text(text, newline="\r\n")

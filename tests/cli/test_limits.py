"""Every input has a stated limit. Past it, the refusal needs little memory and little time."""

import subprocess

import pytest

from tests.org import MELANGE

PROJECT = "atlas/.loa.config.yaml"
IDENTITY = "construct: {name: atlas, operator: mira, repo: acme/atlas, org: acme}\n"


# Nine lists, each with nine aliases of the one before.
ALIASES = "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(9))


def refusal(org, *arguments, **environ):
    """What a command says, with 500 MB of memory, 20 s of CPU and no end to its input."""
    capped = 'ulimit -v 500000; ulimit -t 20; exec "$@" </dev/zero'
    done = subprocess.run(
        ["/bin/sh", "-c", capped, "-", *MELANGE, *arguments],
        cwd=org.root / "atlas",
        env=org.environ("atlas", **environ),
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 2, done.stderr
    return done.stderr


YAML = {
    "aliases": (ALIASES + "melange: {plugins: {champion: {protected_paths: *a9}}}"),
    "aliases for constructs": ALIASES + "melange: {constructs: {beacon: *a9}}",
    "merges": f"a: &a {dict.fromkeys(range(500), 0)}\nb: [{'{<<: *a},' * 500}]",
    "a long text, often": f"a: &a {'x' * 9000}\nmelange: {{transport: [{'*a,' * 200}]}}",
    "a ring": "melange: {transport: &a [*a]}",
    "nesting": "other: " + "[" * 100_000,
    "size": "#" * 1_000_000,
}


@pytest.mark.parametrize("text", YAML.values(), ids=YAML)
def test_yaml(local, text):
    (local.root / PROJECT).write_text(IDENTITY + text)
    assert "limit of" in refusal(local, "config")


def test_a_large_real_configuration_is_read(local):
    rules = (f"  rule{n}: {{<<: *usual, paths: [src, docs], note: a rule}}\n" for n in range(2500))
    text = f"{IDENTITY}usual: &usual {{strict: true, level: 3}}\nother:\n{''.join(rules)}"
    (local.root / PROJECT).write_text(text)
    assert (len(text) > 125_000, local.open("atlas").identity.name) == (True, "atlas")


def test_init_does_not_follow_aliases_without_end(local):
    (local.root / PROJECT).write_text(IDENTITY + ALIASES)
    assert "limit of" in refusal(local, "init", "--org", "globex", "--yes")


def test_a_link_to_a_device_is_not_opened(local):
    (local.root / PROJECT).unlink()
    (local.root / PROJECT).symlink_to("/dev/zero")
    assert "not a regular file" in refusal(local, "inbox")
    assert "leads outside" in refusal(local, "init", "--yes")


def test_events(local):
    def refused(path):
        return refusal(local, "event", GITHUB_EVENT_NAME="issues", GITHUB_EVENT_PATH=str(path))

    with (event := local.root / "event.json").open("w") as file:
        file.truncate(10**9)
    assert "limit of 25,000,000 bytes" in refused(event)
    assert "limit of 25,000,000 bytes" in refused("/dev/zero")
    event.write_text("[" * 10**6)
    assert "limit of 100 levels" in refused(event)


def test_standard_input_without_end(local):
    assert "Standard input" in refusal(local, "comment", "1", "--message-file", "-")


@pytest.mark.parametrize(
    ("arguments", "piped", "said"),
    [
        (["approve", "\udcff"], "", "not UTF-8"),
        (["search", "caf\udce9"], "", "not UTF-8"),
        (["watch", "--once", "--name", "\udcff"], "", "--name is not UTF-8"),
        (["propose", "accept", "1", "--by", "\udcff"], "", "--by is not UTF-8"),
        (["inbox", "--older-than", "999999w"], "", "limit of 36,500 days"),
        (["memory", "pin", "9" * 19], "", "limit of 18 digits"),
        (["accept", "-"], "x" * 2001, "limit of 2,000 characters"),
        (["accept", "-"], "1\n" * 50_001, "limit of 50,000 references"),
        (["comment", "1", "--message-file", "-"], "x" * 1_000_001, "limit of 1,000,000"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_arguments(local, arguments, piped, said):
    ran = local.cli("atlas", *arguments, "--json", input=piped)
    assert (ran.code, said in ran.json["error"]["message"]) == (2, True)


@pytest.mark.parametrize("seconds", ["nan", "inf", "-1", "1e30"])
def test_a_timeout_that_no_clock_can_keep(local, seconds):
    ran = local.cli("atlas", "inbox", MELANGE_PLUGIN_TIMEOUT=seconds)
    assert (ran.code, "plugin_timeout" in ran.err) == (2, True)

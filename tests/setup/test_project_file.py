"""Adding to a `.loa.config.yaml` keeps its every byte, whatever its layout."""

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from melange import ConfigError, Melange
from melange.protocol import Construct
from tests.sweep import examples

ANSWERS = {"name": "atlas", "operator": "mira", "repo": "acme/atlas", "discord_id": "007"}
BEACON = Construct("beacon", "acme/beacon", ("no",), "100000000000000002")
OTHERS = [
    "# A comment\n",
    "\n",
    "lint:\n  strict: yes   # why\n\n  # later\n",
    "text: |\n  construct:\n    name: decoy\n",
    "list:\n- one\n- two\n",
    "base: &base {a: 1}\ncopy: *base\n",
    "née: 'é 日本'\n",
]
OURS = [
    "",
    "construct:\n",
    "construct:   # us\n    name: atlas\n    known_constructs:\n    - loa\n",
    'construct:\n  name: atlas\n  operator: ""\n  human_discord_id:\n',
    "construct: {name: atlas}\n",
    "melange:\n  construct:\n    name: atlas\n    repo: acme/atlas\n    org: acme\n",
    "melange:\n  constructs: {}\n",
    "melange:\n  constructs:\n    beacon:\n  transport: local\n",
    "melange:\n  constructs:\n    beacon: {repo: acme/beacon}  # them\n",
]


def answered(folder, content, **more):
    (folder / ".loa.config.yaml").write_bytes(content)
    setup = Melange.set_up(folder, environ={"MELANGE_HOME": str(folder)})
    return setup.answer(**ANSWERS | more, constructs=[BEACON])


@pytest.mark.sweep
def test_any_layout(tmp_path):
    @examples(20, 200)
    @given(
        st.lists(st.sampled_from(OTHERS), unique=True, max_size=3),
        st.sampled_from(OURS),
        st.sampled_from(["{}", "\ufeff{}", "---\n{}...\n"]),
        st.sampled_from(["\n", "\r\n"]),
        st.booleans(),
    )
    def check(others, ours, frame, newline, ends_bare):
        text = frame.format("".join([*others[:1], ours, *others[1:]]))
        if ends_bare and "decoy" not in text:
            text = text.rstrip("\n")
        before = text.replace("\n", newline).encode()
        change = answered(tmp_path, before).identity_file()
        change.write()
        rest = iter(change.after)
        assert all(byte in rest for byte in before)
        if b"\r\n" in before:
            assert b"\n" not in change.after.replace(b"\r\n", b"")
        old, new = yaml.safe_load(before) or {}, yaml.safe_load(change.after)
        assert all(new[key] == old[key] for key in old.keys() - {"construct", "melange"})
        identity = Melange.open(tmp_path, environ={"MELANGE_HOME": str(tmp_path)}).identity
        assert (identity.operator, identity.human_discord_id) == ("mira", "007")
        assert identity.construct("beacon") == BEACON
        assert answered(tmp_path, change.after).identity_file().kind == "unchanged"

    check()


def test_operators_given_as_text_are_logins_and_not_letters(tmp_path):
    after = answered(tmp_path, b"", operators="mira, @kim").identity_file().after
    assert yaml.safe_load(after)["construct"]["operators"] == ["mira", "kim"]


def test_a_changed_value_keeps_its_comment(tmp_path):
    change = answered(tmp_path, b"construct:\n  name: old  # us\n").identity_file()
    assert change.kind == "replace"
    assert change.after.startswith(b'construct:\n  name: "atlas"  # us\n')


@pytest.mark.parametrize(
    ("content", "told"),
    [
        (b"shared: &s {transport: local}\nmelange: *s\n", "without changing what else"),
        (b"construct: atlas\n", "construct must hold"),
        (b"a: [\n", "line"),
        ("a: b\n".encode("utf-16"), "not UTF-8"),
    ],
)
def test_what_cannot_be_added_to_is_explained(tmp_path, content, told):
    with pytest.raises(ConfigError, match=told):
        answered(tmp_path, content).identity_file()


@pytest.mark.parametrize(
    ("answers", "kind"),
    [
        ({"description": "@acme/charts"}, "replace"),
        ({"description": "ACME/charts"}, "replace"),
        ({"description": "acme/charts", "operator": "@MIRA", "repo": "Acme/Atlas"}, "unchanged"),
    ],
)
def test_a_description_is_compared_as_it_is_spelt_and_a_name_is_not(tmp_path, answers, kind):
    held = answered(tmp_path, b"", description="acme/charts").identity_file().after
    assert answered(tmp_path, held).answer(**answers).identity_file().kind == kind


@pytest.mark.parametrize("held", [b"[kim, mira]", b"mira, Kim", b"['@mira', kim]"])
def test_the_same_operators_in_another_spelling_are_no_change(tmp_path, held):
    after = answered(tmp_path, b"", operators="mira,kim").identity_file().after
    respelt = after.replace(b"[mira, kim]", held)
    assert respelt != after
    assert answered(tmp_path, respelt, operators="mira,kim").identity_file().kind == "unchanged"
    assert answered(tmp_path, respelt, operators="mira").identity_file().kind == "replace"

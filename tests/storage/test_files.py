"""The one bounded read, and the one write that happens whole or not at all."""

import os
from pathlib import Path

import pytest

from melange.files import parse_json, read_file, write_file


def test_a_file_is_read_up_to_its_limit(tmp_path):
    (file := tmp_path / "notes").write_bytes(b"x" * 200_000)
    assert read_file(file, 200_000) == b"x" * 200_000
    with pytest.raises(OSError, match="limit of 199,999 bytes"):
        read_file(file, 199_999)


def test_a_pipe_is_read_only_where_the_user_named_it():
    reading, writing = os.pipe()
    os.write(writing, b"piped")
    with open(reading, "rb"):  # noqa: PTH123
        with pytest.raises(OSError, match="not a regular file"):
            read_file(Path(f"/dev/fd/{reading}"))
        os.close(writing)
        assert read_file(Path(f"/dev/fd/{reading}"), pipe=True) == b"piped"


def test_a_device_without_end_is_refused():
    with pytest.raises(OSError, match="limit of 1,000,000 bytes"):
        read_file(Path("/dev/zero"), pipe=True)


@pytest.mark.parametrize(("opening", "closing"), [("[", "]"), ('{"a":', "}")])
def test_json_has_a_limit_on_nesting(opening, closing):
    assert parse_json(f'{opening * 100}"[[["{closing * 100}')
    for depth in (101, 100_000):
        with pytest.raises(ValueError, match="limit of 100 levels"):
            parse_json(f"{opening * depth}1{closing * depth}")


def test_a_write_that_fails_half_way_leaves_what_was_there(tmp_path):
    def pieces():
        yield b"new"
        raise OSError("No space left on device")

    write_file(file := tmp_path / "kept", [b"o", b"ld"])
    with pytest.raises(OSError, match="No space"):
        write_file(file, pieces())
    assert [(each.name, each.read_bytes()) for each in tmp_path.iterdir()] == [("kept", b"old")]


def test_a_write_keeps_permissions_and_does_not_follow_a_link(tmp_path):
    (file := tmp_path / "private").touch(0o600)
    (link := tmp_path / "link").symlink_to(file)
    write_file(file, b"mine")
    write_file(link, b"other")
    assert (file.stat().st_mode & 0o777, file.read_bytes()) == (0o600, b"mine")
    assert (link.is_symlink(), link.read_bytes()) == (False, b"other")

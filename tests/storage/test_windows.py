"""What Windows does differently, simulated."""

import os
import sys
from pathlib import Path

import pytest

from melange.files import find_program, write_file
from melange_champion.settings import RolloutCheck


@pytest.fixture
def windows(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")


def program(path):
    path.parent.mkdir(exist_ok=True)
    path.touch(0o755)
    return path


@pytest.mark.usefixtures("windows")
def test_a_program_in_the_clone_is_never_found(tmp_path, monkeypatch):
    monkeypatch.chdir(program(tmp_path / "clone/gh.cmd").parent)
    environ = {"PATH": os.pathsep.join(["", ".", str(tmp_path / "bin")]), "PATHEXT": ".exe;.cmd"}
    assert find_program("gh", environ) is None
    installed = program(tmp_path / "bin/gh.exe")
    assert find_program("gh", environ) == find_program("gh.exe", environ) == installed


def test_a_program_may_be_named_by_its_path(tmp_path):
    check = program(tmp_path / "bin/check")
    assert find_program(str(check), {}) == find_program("bin/check", {}, tmp_path) == check
    assert find_program("check", {}, check.parent) is None


def test_no_other_code_looks_for_a_program():
    root = Path(__file__).parents[2]
    sources = [*root.glob("src/**/*.py"), *root.glob("plugins/**/*.py")]
    assert [path for path in sources if "shutil.which(" in path.read_text("utf-8")] == []


@pytest.mark.usefixtures("windows")
def test_a_file_is_replaced_once_its_reader_has_closed_it(tmp_path, monkeypatch):
    refusals, replace = [PermissionError(), PermissionError()], Path.replace

    def replace_unless_open(source, target):
        if refusals:
            raise refusals.pop()
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", replace_unless_open)
    write_file(tmp_path / "focus.json", b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"new"]


@pytest.mark.usefixtures("windows")
def test_a_check_keeps_the_backslashes_of_a_path():
    check = RolloutCheck(r'C:\tools\check.exe "C:\My logs\" #1', expect="ok")
    assert check.words == [r"C:\tools\check.exe", "C:\\My logs\\", "#1"]

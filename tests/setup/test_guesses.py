import json
from importlib import metadata
from types import SimpleNamespace

import pytest

from melange import InvalidInput, Melange

GIT = {"vcs_info": {"vcs": "git", "commit_id": "abc123"}}


@pytest.mark.parametrize(
    ("url", "repo"),
    [
        ("git@github.com:acme/Ledger_API.git", "acme/Ledger_API"),
        ("https://github.com/acme/Ledger_API/", "acme/Ledger_API"),
        ("ssh://git@git.example:2222/acme/Ledger_API.git", "acme/Ledger_API"),
        ("https://mira:token@git.example/gitea/acme/Ledger_API", "acme/Ledger_API"),
        ("git+ssh://git@git.example/acme/Ledger_API", "acme/Ledger_API"),
        ("/srv/git/Ledger_API.git", None),
    ],
)
def test_the_remote(tmp_path, url, repo):
    (tmp_path / ".git").mkdir()
    remotes = f'[remote "fork"]\n\turl = git@x:me/y\n[remote "origin"]\n\turl = {url}\n'
    (tmp_path / ".git/config").write_text(remotes)
    setup = Melange.set_up(tmp_path, environ={})
    assert (setup.repo, setup.name, setup.org) == (repo, repo and "ledger-api", repo and "acme")


def test_a_worktrees_remote(tmp_path):
    (tmp_path / "main.git/worktrees/w").mkdir(parents=True)
    (tmp_path / "main.git/worktrees/w/commondir").write_text("../..\n")
    (tmp_path / "main.git/config").write_text('[remote "up"]\nurl = git@x:acme/atlas\n')
    (tmp_path / ".git").write_text("gitdir: main.git/worktrees/w\n")
    assert Melange.set_up(tmp_path, environ={}).repo == "acme/atlas"


@pytest.mark.parametrize(
    ("origin", "source"),
    [
        ({"url": "https://git.example/acme/m", **GIT}, "git+https://git.example/acme/m@abc123"),
        ({"url": "https://files.example/m.whl"}, "https://files.example/m.whl"),
        ({"url": "https://files.example/m.whl?signature=1"}, None),
        ({"url": "https://token@git.example/acme/m", **GIT}, None),
        ({"url": "ssh://git@git.example/acme/m", **GIT}, None),
        ({"url": "https://localhost:3000/acme/m", **GIT}, None),
        ({"url": "file:///home/mira/melange"}, None),
        ({}, None),
    ],
)
def test_where_this_copy_came_from(tmp_path, monkeypatch, origin, source):
    installed = SimpleNamespace(read_text=lambda name: json.dumps(origin))
    monkeypatch.setattr(metadata, "distribution", lambda name: installed)
    assert Melange.set_up(tmp_path, environ={}).install_from == source


@pytest.mark.parametrize(
    ("given", "pinned"),
    [
        ("git+https://git.example/acme/m", "git+https://git.example/acme/m@abc123"),
        ("git+https://git.example/acme/m.git@main", "git+https://git.example/acme/m.git@abc123"),
        ("git+ssh://git@git.example/m@refs/heads/v2", "git+ssh://git@git.example/m@abc123"),
        ("m @ git+https://git.example/m@#egg=a@b", "m @ git+https://git.example/m@abc123#egg=a@b"),
    ],
)
def test_an_address_that_moves_is_pinned_to_this_copy_or_refused(local, monkeypatch, given, pinned):
    def answer(origin):
        installed = SimpleNamespace(read_text=lambda name: json.dumps(origin))
        monkeypatch.setattr(metadata, "distribution", lambda name: installed)
        return Melange.set_up(local.root, environ={}).answer(install_from=given).install_from

    assert answer({"url": "ssh://git@git.example/acme/m", **GIT}) == pinned
    with pytest.raises(InvalidInput, match="latest commit"):
        answer({"url": "file:///home/mira/melange"})
    with pytest.raises(InvalidInput, match="latest commit"):
        local.open("atlas").setup_files("workflows", install_from=given)

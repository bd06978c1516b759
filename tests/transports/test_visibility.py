"""Each forge says who can read a repository."""

import pytest

from tests.gitea.server import gitea  # noqa: F401

REPO = "acme/atlas"


def visibility(org):
    return org.open("atlas").transport.look([REPO]).repos[REPO].visibility


def test_on_github(github):
    repo = github.hub.repos[REPO]
    assert visibility(github) == "public"
    repo.isPrivate = True
    assert visibility(github) == "private"
    repo.internal = True
    assert visibility(github) == "internal"


@pytest.mark.real
def test_on_gitea_the_owner_counts_too(gitea):  # noqa: F811
    gitea.call("PATCH", f"/repos/{REPO}", {"private": False})
    for owner, wanted in (("private", "private"), ("limited", "internal"), ("public", "public")):
        gitea.call("PATCH", "/orgs/acme", {"visibility": owner})
        assert visibility(gitea) == wanted
    gitea.call("PATCH", f"/repos/{REPO}", {"private": True})
    assert visibility(gitea) == "private"


def test_the_local_forge_keeps_nobody_out(local):
    assert visibility(local) == "public"

import pytest

from tests.gitea.server import gitea  # noqa: F401
from tests.org import Org
from tests.setup.company import Company


@pytest.fixture(params=["graphql", "gh", "gitea"])
def everywhere(request, tmp_path):
    """An organisation on both of GitHub's wires, and on a real Gitea."""
    if request.param == "gitea":
        yield request.getfixturevalue("gitea")
        return
    with Org(tmp_path, request.param, request.getfixturevalue("hub")) as org:
        yield org


@pytest.fixture(params=["graphql", "gitea"])
def org(request):
    """For what does not depend on GitHub's wire."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def admin(org):
    return Company(org)

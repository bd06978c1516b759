import pytest

from tests.gitea.server import gitea  # noqa: F401
from tests.places.teams import Teams
from tests.setup.company import Company


@pytest.fixture(params=["graphql", "gitea"])
def org(request):
    """For what each forge does in its own way, such as a rename."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def admin(org):
    return Company(org)


@pytest.fixture
def teams(graphql, time):
    return Teams(graphql, time)

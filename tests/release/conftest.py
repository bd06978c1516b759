import pytest

from tests.release.release import released_cli


@pytest.fixture(scope="session")
def released():
    """The release's command line: `released(org, name, *arguments)`, as `Org.cli` is today's."""
    with released_cli() as cli:
        yield cli


@pytest.fixture(params=["local", "graphql"])
def org(request):
    return request.getfixturevalue(request.param)

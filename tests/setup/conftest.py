import shutil

import pytest

from tests.gitea.server import gitea  # noqa: F401
from tests.org import Org
from tests.setup.company import CONFIG, Company
from tests.setup.test_hub import on_a_hub, repositories
from tests.standin import StandIn

SOURCE = "git+https://git.example/acme/melange@v1"


class Project:
    """A checkout of acme/atlas that has never heard of Melange."""

    def __init__(self, org):
        self.org, self.hub, self.folder = org, org.hub, org.root / "atlas"
        self.config = self.folder / CONFIG
        self.config.unlink()
        self.write(".git/config", '[remote "origin"]\n\turl = git@github.com:acme/atlas.git\n')

    def write(self, path, text):
        (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / path).write_bytes(text.encode())

    def init(self, *arguments, **environ):
        return self.org.cli("atlas", "init", "--install-from", SOURCE, *arguments, **environ)

    def files(self):
        found = (path for path in self.folder.rglob("*") if path.is_file())
        return {str(path.relative_to(self.folder)): path.read_bytes() for path in found}

    def neighbour(self, name, repo=None, **more):
        """Commit a construct's own configuration to its repository."""
        values = {"name": name, "operator": "tomas", "repo": f"acme/{name}", "org": "acme"} | more
        lines = "".join(f"  {key}: {value}\n" for key, value in values.items())
        repo = repo or values["repo"]
        (self.hub.repos.get(repo) or self.hub.add_repo(repo)).files[CONFIG] = f"construct:\n{lines}"

    @property
    def identity(self):
        return self.org.open("atlas").identity


@pytest.fixture
def project(graphql):
    return Project(graphql)


@pytest.fixture
def company(graphql):
    return Company(graphql)


@pytest.fixture(params=["graphql", "gitea"])
def any_company(request):
    return Company(request.getfixturevalue(request.param))


@pytest.fixture(scope="session")
def rolled_out(tmp_path_factory):
    with StandIn() as hub, Org(tmp_path_factory.mktemp("org"), "graphql", hub) as org:
        on_a_hub(Company(org))
    return org


@pytest.fixture
def teams(company, rolled_out):
    """What `on_a_hub` leaves in the clones and on the forge."""
    teams = repositories(company)
    shutil.copytree(rolled_out.root / "clones", company.org.root / "clones", dirs_exist_ok=True)
    for folder in vars(teams).values():
        company.push(folder)
    for label in rolled_out.hub.repos["acme/hub"].label_map:
        company.standin.repos["acme/hub"].ensure_label(label)
    return teams

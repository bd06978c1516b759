import pytest

from melange.protocol import Ref
from melange.testing.contract import TransportContract
from tests.org import Org
from tests.transports.skips import PULLS, must_skip
from tests.transports.thrift import Thrift


class TestGitHub(TransportContract, Thrift):
    @pytest.fixture(params=["graphql", "gh", "gh-debian"])
    def transport(self, request, tmp_path, hub, time):
        hub.add_repo("stranger/x")
        with Org(tmp_path, request.param, hub) as org:
            yield org.open("atlas").transport

    @pytest.fixture
    def open_pull(self, hub):
        def open_pull(title, body, files):
            pull = hub.repos["acme/beacon"].add_pull(title, body, changes=files)
            return Ref("acme/beacon", pull.number)

        return open_pull

    @pytest.fixture
    def commit_files(self, hub):
        return lambda repo, files: hub.repos[repo].files.update(files)


@must_skip(*PULLS, "test_files")
class TestLocal(TransportContract, Thrift):
    @pytest.fixture
    def transport(self, local, time):
        return local.open("atlas").transport

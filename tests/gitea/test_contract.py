import pytest

from melange.testing.contract import TransportContract
from tests.transports.thrift import Thrift


class TestGitea(TransportContract, Thrift):
    @pytest.fixture
    def transport(self, gitea):
        gitea.server.token("stranger")
        gitea.add_repo("stranger/x")
        gitea.call("PUT", "/repos/stranger/x/collaborators/mira", {"permission": "write"})
        return gitea.open("atlas").transport

    @pytest.fixture
    def open_pull(self, gitea):
        def open_pull(title, body, files):
            ref = gitea.open_pull("acme/beacon", title, body, files=files)
            gitea.wait_until_mergeable(ref)
            return ref

        return open_pull

    @pytest.fixture
    def commit_files(self, gitea):
        return gitea.publish

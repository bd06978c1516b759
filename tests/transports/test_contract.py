import pytest

from melange.protocol import Ref
from melange.testing.contract import TransportContract
from tests.org import Org
from tests.transports.skips import PULLS, must_skip
from tests.transports.thrift import Thrift


class OnTheStandIn:
    @pytest.fixture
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


@pytest.mark.parametrize("transport", ["graphql"], indirect=True)
class TestGitHub(OnTheStandIn, TransportContract, Thrift):
    pass


@pytest.mark.parametrize("transport", ["gh", "gh-debian"], indirect=True)
class TestGh(OnTheStandIn):
    """The wires share every query, so this has one test for each way in which they could differ."""

    test_awkward_text = TransportContract.test_an_issue_reads_back_as_it_was_written
    test_the_date_header = TransportContract.test_it_knows_the_login_its_rights_and_the_time
    test_data_beside_errors = TransportContract.test_a_missing_issue_is_left_out
    test_a_refused_write = TransportContract.test_a_pull_request_is_not_merged_at_another_head
    test_long_replies = TransportContract.test_a_scan_passes_any_page_size
    test_rest = TransportContract.test_a_pull_requests_files_come_with_their_new_lines


@must_skip(*PULLS, "test_files")
class TestLocal(TransportContract, Thrift):
    @pytest.fixture
    def transport(self, local, time):
        return local.open("atlas").transport

import pytest

from tests.notifications.servers import Hook, Ntfy, Smtp


@pytest.fixture
def ntfy(tmp_path):
    with Ntfy(tmp_path) as ntfy:
        yield ntfy


@pytest.fixture
def smtp():
    with Smtp() as smtp:
        yield smtp


@pytest.fixture
def hook():
    with Hook() as hook:
        yield hook

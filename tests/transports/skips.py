"""A skip fails in CI, so a subclass of the contract says which of its tests must skip."""

from functools import wraps

import pytest

from melange.testing.contract import TransportContract

PULLS = ("test_a_pull_request", "test_pull_requests")


def must_skip(*prefixes):
    """Decorates a subclass. Its tests with these prefixes pass if they skip, and only then."""

    def expecting_a_skip(test):
        @wraps(test)
        def wrapped(self, **fixtures):
            with pytest.raises(pytest.skip.Exception):
                test(self, **fixtures)

        return wrapped

    def decorate(cls):
        for name, test in vars(TransportContract).items():
            if name.startswith(prefixes):
                setattr(cls, name, expecting_a_skip(test))
        return cls

    return decorate

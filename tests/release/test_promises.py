"""The list of promises holds all that the release offers, so no edit of it can hide a break."""

import subprocess

from tests import test_promises as promises
from tests.release.release import PYTHON, SOURCE, needs_release

pytestmark = needs_release

_DESCRIBE = """
import runpy, sys
from tests.org import Org
promises = runpy.run_path(sys.argv[1])
with Org(sys.argv[2]) as org:
    print(*promises["declared"](), *promises["settings"](org), sep="\\n")
"""


def offered_by_release(folder):
    """Its own list, and today's kinds of line as its installed code gives them."""
    command = [PYTHON, "-c", _DESCRIBE, promises.__file__, folder]
    described = subprocess.check_output(command, cwd=SOURCE, env={}, encoding="utf-8")
    return {*described.splitlines(), *(SOURCE / "tests/promises.txt").read_text().splitlines()}


def test_the_list_offers_all_that_the_release_did_and_requires_no_more(tmp_path):
    released = offered_by_release(tmp_path)
    assert any(" defaults to " in line for line in released)
    assert promises.gone(released, promises.promised()) == []
    assert promises.new_demands(released, promises.promised()) == []

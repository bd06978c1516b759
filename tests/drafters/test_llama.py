"""The `local` drafter on a real llama-server. A model this small tests the plumbing only."""

import re
import subprocess

import pytest

from melange.drafting import Job
from tests.drafters.fakes import FIELDS, NOTE, send_job
from tests.programs import installed

pytestmark = [pytest.mark.real, pytest.mark.xdist_group("llama")]


@pytest.fixture(scope="module")
def llama():
    program, model = installed("llama/bin/llama-server"), installed("llama/model.gguf")
    options = "--host 127.0.0.1 --port 0 --api-key s3cret --threads 1 --parallel 1 --ctx-size 2048"
    # Left to itself, the model repeats one sentence until it is cut off.
    options += " --repeat-penalty 1.3 --offline"
    command = [program, "--model", model, *options.split()]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env={}) as server:
        try:
            ready = (re.search(r"server is listening on (\S+)", line) for line in server.stderr)
            url = next(filter(None, ready))[1]
            yield {"MELANGE_LOCAL_MODEL_URL": url, "MELANGE_LOCAL_MODEL_TOKEN": "s3cret"}
        finally:
            server.kill()


def test_a_real_server_fills_the_four_fields(local, llama):
    drafted = local.open("atlas", **llama).draft(send_job(), drafter="local")
    assert drafted.credit == "Drafted by local: you asked for it"
    assert list(drafted.texts) == list(FIELDS)


def test_a_real_server_writes_a_reply(local, llama):
    job = Job.reply("next week", thread=local.send(), action="accept")
    drafted = local.open("beacon", **llama).draft(job, drafter="local")
    assert drafted.credit == "Drafted by local: you asked for it"


@pytest.mark.parametrize(
    ("setting", "why"),
    [
        ({"MELANGE_LOCAL_MODEL_MAX_TOKENS": "4"}, "cut off at 4 tokens"),
        ({"MELANGE_LOCAL_MODEL_TOKEN": "wrong"}, "answered HTTP 401"),
    ],
)
def test_a_real_failure_leaves_the_note(local, llama, setting, why):
    drafted = local.open("atlas", **llama | setting).draft(send_job(), drafter="local")
    assert (drafted.text, why in drafted.why) == (NOTE, True)

"""Which drafter is asked, and whether text may go to it."""

import pytest
import yaml

from melange import Unavailable
from melange.drafting import GaveUp
from tests.drafters.fakes import NOTE, Model, send_job

CODE = "It fails:\n```\nexport()\n```"


@pytest.fixture
def small():
    return Model("small", cost=1, ability=2)


@pytest.fixture
def large():
    return Model("large", cost=10, ability=100)


@pytest.fixture
def atlas(local, small, large):
    return local.open("atlas", [small, large], MELANGE_DRAFTER="large, template, small")


@pytest.mark.parametrize(
    ("note", "impact", "why"),
    [
        (NOTE, "nice-to-have", "score 0 (a plain job), so small"),
        (NOTE, "game-changing", "score 2 (game-changing +2), so small"),
        (CODE, "important", "score 2 (important +1, code +1), so small"),
        (CODE, "game-changing", "score 3 (game-changing +2, code +1), so large"),
        ("x" * 6001, "important", "score 3 (important +1, length +2), so large"),
    ],
    ids=range(5),
)
def test_the_cheapest_model_that_fits_writes(atlas, note, impact, why):
    drafted = atlas.draft(send_job(note, impact))
    assert drafted.why == f"{why} is the cheapest that fits"
    assert drafted.text == f"By {why.split()[-1]}."


def test_giving_up_escalates(atlas, small):
    small.answer = GaveUp("too hard")
    drafted = atlas.draft(send_job())
    assert drafted.drafter == "large"
    assert drafted.why.endswith("; small gave up: too hard")


def test_what_is_beyond_the_ablest_goes_to_no_weaker_model(atlas, small, large):
    large.answer = GaveUp("too hard")
    assert atlas.draft(send_job(CODE, "game-changing")).drafter == "template"
    assert not small.jobs


def test_a_failure_counts_against_the_next_jobs_for_an_hour(atlas, small, large, time):
    small.answer = Unavailable("down")
    assert atlas.draft(send_job(impact="important")).drafter is None
    assert not large.jobs
    small.answer = None
    drafted = atlas.draft(send_job(impact="important"))
    assert (drafted.drafter, "earlier failures +2" in drafted.why) == ("large", True)
    time.advance(minutes=61)
    assert atlas.draft(send_job(impact="important")).drafter == "small"


def test_a_damaged_record_of_failures_costs_no_draft(atlas):
    atlas.state_folder.mkdir(parents=True, exist_ok=True)
    (atlas.state_folder / "state.sqlite3").write_text("not a database, by a long way")
    assert atlas.draft(send_job()).drafter == "small"


class Answering(list):
    def __init__(self, answer):
        self.answer = answer

    def __call__(self, question):
        self.append(question)
        return self.answer


def test_nothing_leaves_the_machine_unasked(local):
    far = Model("far", destination="Faraway")
    drafted = local.open("atlas", [far]).draft(send_job(), drafter="far")
    assert (far.jobs, drafted.text) == ([], NOTE)
    assert drafted.why == "far lacks your consent to send text to Faraway"


def test_consent_is_asked_once_for_each_destination(local):
    yes = Answering(True)
    for name, destination in (("atlas", "Faraway"), ("beacon", "Faraway"), ("atlas", "Elsewhere")):
        client = local.open(name, [Model("far", destination=destination)])
        assert client.draft(send_job(), drafter="far", consent=yes).drafter == "far"
    assert [question.split()[8] for question in yes] == ["Faraway,", "Elsewhere,"]


def test_a_no_is_kept_until_that_drafter_is_named(local, small):
    far, no = Model("far", destination="Faraway", cost=10, ability=100), Answering(False)
    atlas = local.open("atlas", [small, far], MELANGE_DRAFTER="small,far")
    for _ in range(2):
        drafted = atlas.draft(send_job(CODE, "game-changing"), consent=no)
        assert (drafted.drafter, len(no), far.jobs) == ("small", 1, [])
    assert atlas.draft(send_job(), drafter="far", consent=Answering(True)).drafter == "far"


def test_a_projects_file_gives_no_consent_and_picks_no_drafter(local):
    file = local.root / "atlas/.loa.config.yaml"
    content = yaml.safe_load(file.read_text())
    content["melange"] |= {"drafter": "far", "plugins": {"far": {"consent": "Faraway"}}}
    file.write_text(yaml.safe_dump(content))
    far = Model("far", destination="Faraway")
    atlas = local.open("atlas", [far])
    assert atlas.draft(send_job()).drafter == "template"
    assert atlas.draft(send_job(), drafter="far").drafter is None
    assert not far.jobs


def test_a_credential_stays_here_even_with_consent(local):
    far = Model("far", destination="Faraway")
    atlas = local.open("atlas", [far], MELANGE_FAR_CONSENT="Faraway")
    drafted = atlas.draft(send_job(evidence="ghp_" + "a" * 36), drafter="far")
    assert (far.jobs, drafted.why) == ([], "far was not asked, as the text holds a GitHub token")
    assert atlas.draft(send_job(), drafter="far").drafter == "far"


def test_a_credential_stays_here_though_the_budget_would_cut_it_in_two(local):
    far = Model("far", destination="Faraway", budget=36)
    atlas = local.open("atlas", [far], MELANGE_FAR_CONSENT="Faraway")
    atlas.draft(send_job(evidence="ghp_" + "a" * 36), drafter="far")
    assert far.jobs == []

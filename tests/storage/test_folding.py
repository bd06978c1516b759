"""However a store came by its issues, its rows are those that a new one would have."""

import hashlib
import json
import random

from attrs import evolve

from melange.protocol import Ref
from melange.store.rows import RULES
from melange.store.summaries import summary_json
from tests.protocol.forge import LISTED
from tests.protocol.test_stories import Play
from tests.storage.test_store import opener, put, summaries
from tests.sweep import swept

REFS = [Ref("acme/atlas", number) for number in range(1, 6)]


def stories(seed):
    """After each step: the threads, the one that changed, and the facts. Some are duplicates."""
    dice, facts = random.Random(seed), {}
    plays = {ref: Play(f"{seed} {ref}") for ref in REFS}
    for ref, play in plays.items():
        # Each is a post of its own, but for two that are copies.
        body = play.forge.issue.body.replace("plan=00", f"plan=0{min(ref.number, 4)}")
        play.forge.issue = evolve(play.forge.issue, ref=ref, body=body)
    for _ in range(25):
        play = plays[ref := dice.choice(REFS)]
        if (roll := dice.random()) < 0.2:
            facts["operators acme/atlas"] = dice.choice([LISTED, {"beacon": ["kim"]}])
        elif roll < 0.5 and play.forge.act(play.state["to"], "decline", of=dice.choice(REFS)):
            play.note("declined", play.receiver, status="declined")
        elif not play.forge.read().duplicate_of:
            play.step()
        yield [each.forge.issue for each in plays.values()], plays[ref].forge.issue, facts


def fill(store, issues, facts):
    put(store, *issues)
    with store(write=True) as stored:
        for name, value in facts.items():
            stored.note(name, value)
    return summaries(store)


@swept("seed", range(6), 1)
def test_an_incremental_store_equals_a_fresh_one_after_each_step(tmp_path, seed):
    kept = opener(tmp_path / "kept")
    for step, (issues, changed, facts) in enumerate(stories(seed)):
        fresh = opener(tmp_path / f"fresh-{step}")
        news = [changed] if step else issues
        assert fill(kept, news, facts) == fill(fresh, issues[::-1], facts), step


def test_rows_change_only_with_the_number_of_the_rules(tmp_path):
    """If this fails, raise `RULES`, so that users' stores are folded anew. Then note both here."""
    digest = hashlib.sha256()
    for seed in range(6):
        *_, (issues, _, facts) = stories(seed)
        for thread in fill(opener(tmp_path / str(seed)), issues, facts):
            digest.update(json.dumps(summary_json(thread)).encode())
    assert (RULES, digest.hexdigest()[:8]) == (2, "5aecb59c")

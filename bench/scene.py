"""An organisation full of threads, and commands timed in it as the construct `beacon`."""

import json
import random
import shutil
import subprocess
import sys
import tempfile
from datetime import timedelta
from itertools import accumulate, product
from pathlib import Path
from typing import NamedTuple

from melange.protocol import IMPACTS, Draft
from melange.protocol.labels import FIXED_LABELS
from tests.org import OPERATORS, Org

from .hub import LATENCY, RecipeHub

INBOX = 20
MELANGE = str(Path(sys.executable).with_name("melange"))

_CONSTRUCTS = [*OPERATORS, "cairn", "delta", "ember", "fathom", "grove", "harbour", "inlet"]
_ENDS = {"resolved": 5, "declined": 1}
_STATUSES = {"open": 2, "accepted": 2, **_ENDS}
_COMMON = (
    "the nightly export stops at row 500 and `sync --all` retries twice before totals drift "
    "from the ledger so we patch each file by hand as in #12"
)
_SYLLABLES = ["".join(each) for each in product("bdgklmnprt", "aeiou")]
# As in real text, a few words are everywhere and most are rare, which is what an index must hold.
_WORDS = [
    *_COMMON.split(),
    *random.Random(0).sample(["".join(each) for each in product(_SYLLABLES, repeat=3)], 20_000),
]
_SHARES = list(accumulate(1 / rank for rank in range(1, len(_WORDS) + 1)))


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    outputs: list[str]
    requests: int


class Scene(Org):
    """`size` threads in ten repositories, of which `waiting` are in beacon's inbox.

    With `finished`, all the others ended two months ago or more.
    """

    def __init__(self, size, *, waiting=INBOX, finished=False, latency=LATENCY):
        folder = tempfile.TemporaryDirectory()
        super().__init__(folder.name, "gh", RecipeHub(latency))
        self.enter_context(folder)
        self.enter_context(self.hub)
        self._random = random.Random(size)
        for name in _CONSTRUCTS:
            repo = self.hub.add_repo(f"acme/{name}")
            for label in (*FIXED_LABELS, f"from:{name}", *(f"to:{n}" for n in _CONSTRUCTS)):
                repo.ensure_label(label)
        statuses, youngest = (_ENDS, timedelta(days=60)) if finished else (_STATUSES, timedelta(0))
        for n in range(size, waiting, -1):
            (status,) = self._random.choices(list(statuses), list(statuses.values()))
            others = [name for name in _CONSTRUCTS if name != "beacon" or status != "open"]
            age = youngest + timedelta(days=180) * n / size
            self._add(self._random.choice(others), status, age)
        self.inbox = [self._add("beacon", "open", timedelta(hours=2)) for _ in range(waiting)]
        self.hub.clock_offset = timedelta(0)

    def time(self, *commands, paced=True):
        """Run the commands one after another, each as a process of its own."""
        before = len(self.hub.requests)
        report = subprocess.run(
            [sys.executable, "-I", "-S", Path(__file__).with_name("stopwatch.py")],
            input=json.dumps(commands).encode(),
            stdout=subprocess.PIPE,
            cwd=self.root / "beacon",
            env=self.environ("beacon", MELANGE_PACE="" if paced else "false"),
            check=True,
        )
        return Run(*json.loads(report.stdout), len(self.hub.requests) - before)

    def melange(self, *arguments, paced=True):
        return self.time([MELANGE, *arguments], paced=paced)

    def forget(self):
        """Remove the cache, the private store and the journal."""
        for folder in ("beacon/grimoires", "home"):
            shutil.rmtree(self.root / folder, ignore_errors=True)

    def cached(self):
        return json.loads(self.cache_file("beacon").read_bytes())["threads"]

    def _add(self, to, status, age):
        self.hub.clock_offset = -age
        sender = self._random.choice([name for name in _CONSTRUCTS if name != to])
        draft = Draft(
            to=to,
            title=self.text(7),
            impact=self._random.choice(IMPACTS),
            experience=self.text(60),
            evidence=f"{self.text(20)}\n\n```\n{self.text(12)}\n{self.text(12)}\n```",
            request=self.text(30),
            reasoning=self.text(15),
            block=status == "open" and self._random.random() < 0.1,
        )
        login = OPERATORS.get(sender, "mira")
        issue = self.hub.repos[f"acme/{sender}"].add_issue(
            draft.issue_title(), draft.issue_body(login, sender), draft.issue_labels(sender), login
        )
        for author in (OPERATORS.get(to, "yuki"), login):
            issue.comment(author, self.text(35))
        if status != "open":
            issue.add_labels(f"status:{status}")
            issue.remove_labels("status:open")
        if status in ("resolved", "declined"):
            issue.close()
        return issue

    def text(self, words):
        return " ".join(self._random.choices(_WORDS, cum_weights=_SHARES, k=words))

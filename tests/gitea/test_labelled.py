"""Listings by several labels, and assignees, on the real server."""

from melange.testing.contract import _listed, _next_second
from melange_gitea import api
from tests.gitea.server import issue_path

ATLAS = "acme/atlas"


def add(gitea, *label_ids, **fields):
    gitea.call("POST", f"/repos/{ATLAS}/issues", {"title": "T", "labels": label_ids, **fields})


def numbers(issues):
    return [issue.ref.number for issue in issues]


def test_labels_that_its_filter_cannot_find_are_found(gitea):
    shared = gitea.call("POST", "/orgs/acme/labels", {"name": "shared", "color": "EDEDED"})["id"]
    for name in "twin", "twin", "a,b", "plain", "other":
        add(gitea, gitea.add_label(ATLAS, name))
    add(gitea, shared)
    forge = gitea.open("atlas").transport
    assert numbers(forge.labelled(ATLAS, ["twin"])) == [2, 1]
    assert numbers(forge.labelled(ATLAS, ["a,b"])) == [3]
    assert numbers(forge.labelled(ATLAS, ["plain", "shared"])) == [6, 4]


def test_pages_are_read_on_demand_and_a_shrinking_list_skips_nothing(gitea, relay, monkeypatch):
    monkeypatch.setattr(api, "PAGE_SIZE", 2)
    label = gitea.add_label(ATLAS, "one")
    for _ in range(5):
        add(gitea, label)
    issues = gitea.open("atlas").transport.labelled(ATLAS, ["one", "absent"])
    newest = next(issues).ref
    assert len([path for _, path in relay.requests if "/issues?" in path]) == 1
    gitea.call("DELETE", f"{issue_path(newest)}/labels/{label}")
    assert numbers(issues) == [4, 3, 2, 1]


def test_assigning_is_a_change_and_is_in_the_timeline(gitea):
    def told(since):
        (issue,) = _listed(forge, since)
        return [(a.kind, a.assignee, a.actor.login) for a in issue.activities if a.assignee]

    forge = gitea.open("atlas").transport
    add(gitea, gitea.add_label(ATLAS, "melange"), assignees=["tomas"])
    assert told(None) == [("assigned", "tomas", "keeper")]
    start = _next_second(forge)
    gitea.assign(_listed(forge)[0].ref, "yuki", by="mira")
    assert told(start)[1:] == [("unassigned", "tomas", "mira"), ("assigned", "yuki", "mira")]

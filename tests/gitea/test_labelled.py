"""Listings by several labels, and assignees, on the real server."""

from melange import approve_all
from melange.testing.contract import _listed, _next_second

ATLAS = "acme/atlas"


def add(gitea, *label_ids, **fields):
    gitea.call("POST", f"/repos/{ATLAS}/issues", {"title": "T", "labels": label_ids, **fields})


def found(gitea, labels, lately=()):
    issues = gitea.open("atlas").transport.containing([ATLAS], "", labels, lately)
    return sorted(issue.ref.number for issue in issues)


def test_labels_that_its_filter_cannot_find_are_found(gitea):
    shared = gitea.call("POST", "/orgs/acme/labels", {"name": "shared", "color": "EDEDED"})["id"]
    for name in "twin", "twin", "a,b", "plain", "other":
        add(gitea, gitea.add_label(ATLAS, name))
    add(gitea, shared)
    assert found(gitea, ["twin"]) == [1, 2]
    assert found(gitea, ["a,b"]) == [3]
    assert found(gitea, ["plain"], ["shared"]) == [4, 6]


def test_such_labels_share_one_listing(gitea, relay):
    for name in "a,b", "c,d", "e,f":
        add(gitea, gitea.add_label(ATLAS, name))
    assert found(gitea, ["a,b"], ["c,d"]) == [1, 2]
    assert len([path for _, path in relay.requests if "/issues?" in path]) == 1


def test_a_list_that_shrinks_between_its_pages_skips_nothing(gitea, relay, monkeypatch):
    def shrink(method, path, forward):
        if "/issues?" in path and "page=2" in path:
            relay.mend()
            gitea.call("DELETE", f"/repos/{ATLAS}/issues/5/labels/{label}")
        return forward()

    monkeypatch.setattr("melange_gitea.api.PAGE_SIZE", 2)
    label = gitea.add_label(ATLAS, "one")
    for _ in range(5):
        add(gitea, label)
    relay.rule = shrink
    assert found(gitea, ["one"]) == [1, 2, 3, 4]


def test_a_keyed_send_reads_the_timeline_of_no_other_thread(gitea, relay):
    def requests(key):
        client = gitea.open("atlas", MELANGE_HOME=str(gitea.root / key))
        relay.requests.clear()
        plan = client.send("beacon", key, impact="important", key=key)
        assert client.apply(plan, approve=approve_all).results[0].outcome == "applied"
        return len(relay.requests)

    requests("labels")
    few = requests("few")
    for _ in range(3):
        gitea.do("beacon", "comment", gitea.send().ref, "Seen.")
    assert requests("many") == few == 12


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

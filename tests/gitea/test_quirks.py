"""Where Gitea says yes and does something else."""

from datetime import UTC, datetime, timedelta
from itertools import count
from urllib.parse import parse_qs, urlsplit

import pytest

from melange import Refused
from melange.protocol import Ref
from melange.steps import AddLabels, CreateIssue, CreateLabel, RemoveLabels
from melange.transport import Role, Selection
from tests.gitea.process import wait_until
from tests.gitea.relay import as_reply
from tests.gitea.server import issue_path

ATLAS = "acme/atlas"


def open_with(gitea, *label_ids, repo=ATLAS):
    issue = {"title": "Title", "labels": label_ids}
    return Ref(repo, gitea.call("POST", f"/repos/{repo}/issues", issue, by="mira")["number"])


def scanned(gitea):
    pages = gitea.open("beacon").transport.scan(Selection("acme", "melange"))
    return sorted(str(issue.ref) for page in pages for issue in page.issues)


def write(gitea, *steps):
    transport = gitea.open("atlas").transport
    transport.look([ATLAS])
    return [written.state for step in steps for written in transport.write([step])]


@pytest.mark.parametrize(
    ("own", "shared"),
    [
        (["Melange"], []),
        (["melange", "melange"], []),
        (["melange", "MELANGE"], []),
        ([], ["melange"]),
        (["melange"], ["melange"]),
    ],
)
def test_every_label_of_the_name_counts_and_no_other(gitea, own, shared):
    ids = [gitea.add_label(ATLAS, name) for name in own] + [
        gitea.call("POST", "/orgs/acme/labels", {"name": name, "color": "EDEDED"})["id"]
        for name in shared
    ]
    wanted = [str(open_with(gitea, id)) for id in ids]
    open_with(gitea, gitea.add_label(ATLAS, "bug"))
    assert scanned(gitea) == wanted


def test_removing_a_label_takes_its_namesakes_too(gitea):
    ids = [gitea.add_label(ATLAS, name) for name in ("status:open", "Status:Open", "bug")]
    ref = open_with(gitea, *ids)
    assert write(gitea, RemoveLabels(ref, ("status:open",))) == ["done"]
    assert gitea.labels(ref) == ["bug"]


def test_an_organisations_label_is_used_and_not_made_again(gitea):
    gitea.call("POST", "/orgs/acme/labels", {"name": "melange", "color": "EDEDED"})
    ref = open_with(gitea)
    steps = (CreateLabel(ATLAS, "melange", "EDEDED"), AddLabels(ref, ("melange",)))
    assert write(gitea, *steps) == ["done", "done"]
    assert (gitea.labels(ref), gitea.call("GET", f"/repos/{ATLAS}/labels")) == (["melange"], [])


def test_a_label_deleted_since_the_look_is_not_dropped_in_silence(gitea):
    ref, label = open_with(gitea), gitea.add_label(ATLAS, "brief")
    transport = gitea.open("atlas").transport
    transport.look([ATLAS])
    gitea.call("DELETE", f"/repos/{ATLAS}/labels/{label}")
    assert transport.write([AddLabels(ref, ("brief",))])[0].state == "refused"


def test_a_send_whose_labels_are_dropped_is_undelivered_and_not_repeated(gitea, relay):
    def demote_first(method, path, forward):
        if method == "POST" and path.endswith("/issues"):
            gitea.join("mira", "read")
        return forward()

    relay.rule = demote_first
    send = ("send", "beacon", "Slow", "--impact=important", "--yes")
    ran = gitea.cli("atlas", *send)
    assert ran.code == 6
    assert f"undelivered: {gitea.server.url}/acme/atlas/issues/1" in ran.out + ran.err
    assert gitea.cli("atlas", *send).code != 0
    assert len(gitea.issues()) == 1


@pytest.mark.parametrize(
    "longest",
    ["é" * 255, "日" * 127 + "x", "🙂" * 127 + "x", "ж\u0301" * 85, "a\u2003\u200d" * 85],
    ids=["latin", "cjk", "emoji", "marks", "spaces"],
)
def test_a_title_is_counted_as_gitea_counts_it(gitea, longest):
    length = gitea.open("atlas").transport.limits.title_length
    assert (length(longest), length(longest + "x")) == (255, 256)
    assert write(gitea, CreateIssue(ATLAS, longest, "", ())) == ["done"]
    assert [issue["title"] for issue in gitea.issues()] == [longest]
    cut = gitea.call("POST", f"/repos/{ATLAS}/issues", {"title": longest + "x"})
    assert cut["title"] != longest + "x"


def test_a_long_title_is_refused_when_it_is_planned(gitea):
    with pytest.raises(Refused, match="limit is 255"):
        gitea.open("atlas").send("beacon", "Text", title="日" * 130, impact="important")


def test_lists_are_read_whole_under_a_lower_page_cap(gitea, relay):
    relay.rule = lambda method, path, forward: forward(path.replace("limit=50", "limit=2"))
    for name in ("hidden-1", "hidden-2", "hidden-3", "last"):
        gitea.add_repo(f"acme/{name}", private=name != "last")
    wanted = [gitea.seed(f"Thread {number}", repo="acme/last") for number in range(5)]
    inbox = gitea.open("beacon", **gitea.signed_in("stranger")).inbox()
    assert sorted(thread.number for thread in inbox) == [ref.number for ref in wanted]
    assert not any(thread.outside for thread in inbox)


def test_an_issue_deleted_between_pages_hides_no_other(gitea, relay):
    label = gitea.add_label(ATLAS, "melange")
    refs = [open_with(gitea, label) for _ in range(4)]

    def delete_newest(method, path, forward):
        second = "/issues?" in path and parse_qs(urlsplit(path).query)["page"] == ["2"]
        if second and len(refs) == 4:
            gitea.call("DELETE", f"/repos/{ATLAS}/issues/{refs.pop().number}")
        return forward(path.replace("limit=50", "limit=2"))

    relay.rule = delete_newest
    assert scanned(gitea) == [f"{ATLAS}#{number}" for number in (1, 2, 3)]


def test_a_thread_whose_timeline_is_forbidden_is_not_sent_again(gitea, relay):
    send = ("send", "beacon", "Slow", "--impact=important", "--key=nightly", "--yes")
    gitea.cli("atlas", *send)
    gitea.call("POST", f"/repos/{ATLAS}/issues/1/comments", {"body": "Still slow."})
    forbidden = as_reply(403, {"message": "forbidden", "url": f"{gitea.server.url}/api/swagger"})
    relay.rule = lambda method, path, forward: forbidden if "/timeline" in path else forward()
    assert gitea.cli("atlas", *send, MELANGE_HOME=str(gitea.root / "runner")).code != 0
    assert len(gitea.issues()) == 1


def test_a_deleted_or_unlabelled_thread_leaves_at_the_next_refresh(gitea):
    deleted, unlabelled, kept = (gitea.seed(title) for title in ("One", "Two", "Three"))
    client = gitea.open("beacon")
    assert len(client.inbox()) == 3

    gitea.call("DELETE", f"/repos/{ATLAS}/issues/{deleted.number}")
    gitea.call("DELETE", f"/repos/{ATLAS}/issues/{unlabelled.number}/labels")
    assert [thread.ref for thread in client.inbox()] == [kept]


def test_a_repository_with_another_tracker_takes_no_issues(gitea):
    tracker = {"external_tracker_url": "https://tracker.invalid"}
    gitea.call("PATCH", f"/repos/{ATLAS}", {"has_issues": True, "external_tracker": tracker})
    gitea.call("PATCH", "/repos/acme/beacon", {"archived": True})
    repos = gitea.open("atlas").transport.look([ATLAS, "acme/beacon", "acme/gone"]).repos
    assert {name: repo.takes_issues for name, repo in repos.items()} == {
        ATLAS: False,
        "acme/beacon": False,
    }


def test_a_deleted_author_is_a_ghost(gitea):
    ref = gitea.seed(by="leaver")
    gitea.call("DELETE", "/admin/users/leaver")
    assert gitea.open("beacon").thread(ref).from_ == "ghost"


def test_a_role_is_told_only_as_far_as_it_is_certain(gitea):
    for login, permission in (("guest", "write"), ("visitor", "read"), ("stranger", None)):
        gitea.server.token(login)
        if permission:
            gitea.call("PUT", f"/repos/{ATLAS}/collaborators/{login}", {"permission": permission})

    def roles(viewer, *logins):
        transport = gitea.open("atlas", **gitea.signed_in(viewer)).transport
        told = transport.roles([(ATLAS, login) for login in logins])
        return [told.get((ATLAS, login)) for login in logins]

    everyone = ("keeper", "Tomas", "guest", "visitor", "stranger")
    plain = [Role.WRITE, Role.WRITE, Role.WRITE, Role.READ, Role.NONE]
    assert roles("mira", *everyone) == roles("guest", *everyone) == plain

    gitea.join("nadia", "triage")
    gitea.join("omar", "read")
    everyone = ("keeper", "tomas", "guest", "nadia", "omar")
    assert roles("keeper", *everyone) == [*plain[:3], Role.TRIAGE, Role.READ]
    # Mira cannot tell who is in which of the other teams.
    assert roles("mira", *everyone) == [None, Role.WRITE, Role.WRITE, None, None]


def test_a_persons_repositories_serve_as_an_organisations_do(gitea):
    gitea.add_repo("mira/notes")
    gitea.call("PUT", "/repos/mira/notes/collaborators/tomas", {"permission": "write"})
    ref = open_with(gitea, gitea.add_label("mira/notes", "melange"), repo="mira/notes")
    transport = gitea.open("beacon").transport
    (page,) = transport.scan(Selection("mira", "melange"))
    assert [(issue.ref, issue.author.member) for issue in page.issues] == [(ref, True)]
    assert transport.look([ref.repo]).repos[ref.repo].role == Role.WRITE
    people = {(ref.repo, "mira"): Role.WRITE, (ref.repo, "yuki"): Role.NONE}
    assert gitea.open("atlas").transport.roles([(ref.repo, "tomas")]) == {
        (ref.repo, "tomas"): Role.WRITE
    }
    assert transport.roles(people) == people


def test_an_edited_comment_is_known_for_one(gitea):
    ref = gitea.seed()
    for text in ("First", "Second"):
        gitea.comment(ref, text, by="tomas")
    path = f"/repos/{ref.repo}/issues/comments/{gitea.comments(ref)[1]['id']}"
    texts = (f"Edit {number}" for number in count())

    def edit():
        """Gitea's times are whole seconds, so an edit within the first leaves no trace."""
        edited = gitea.call("PATCH", path, {"body": next(texts)}, by="tomas")
        return edited["updated_at"] != edited["created_at"]

    wait_until(edit)
    comments = gitea.open("atlas").thread(ref).issue.comments
    assert [comment.edited for comment in comments] == [False, True]


def test_earlier_mail_is_known_by_its_look(gitea):
    ref = gitea.seed()
    mail = "No, keep this open.\n\nFrom: Tomas\nSent: Monday\n\nFixed in beacon#1"
    gitea.comment(ref, mail, by="tomas")
    thread = gitea.do("atlas", "comment", ref, "You wrote:\n\nFrom: Tomas\nSent: Monday").thread
    assert (thread.resolution_pr, thread.conversation[0].text) == (None, mail)
    assert [comment.by_email for comment in thread.issue.comments] == [True, False]


@pytest.mark.parametrize("viewer", ["mira", "keeper"])
def test_a_crowds_roles_take_few_requests(gitea, relay, viewer):
    crowd = [(ATLAS, f"fan-{number}") for number in range(100)]
    transport = gitea.open("atlas", **gitea.signed_in(viewer)).transport
    told = transport.roles([*crowd, (ATLAS, "tomas")])
    assert told == dict.fromkeys(crowd, Role.NONE) | {(ATLAS, "tomas"): Role.WRITE}
    assert len(relay.requests) < 10


def test_a_stamp_shows_a_renamed_label(gitea):
    open_with(gitea, gitea.add_label(ATLAS, "melange"), typo := gitea.add_label(ATLAS, "to:beakon"))
    transport = gitea.open("beacon").transport

    def stamp():
        (page,) = transport.scan(Selection("acme", "melange", watched=["to:beacon"]))
        return page.label_stamp

    stamps = [stamp()]
    gitea.call("PATCH", f"/repos/{ATLAS}/labels/{typo}", {"name": "To:Beacon"})
    stamps.append(stamp())
    gitea.call("POST", "/orgs/acme/labels", {"name": "to:beacon", "color": "EDEDED"})
    stamps.append(stamp())
    gitea.add_label(ATLAS, "bug")
    assert (len(set(stamps)), stamp()) == (3, stamps[-1])


def test_where_issues_cannot_be_counted_none_is_left_out(gitea):
    shared = gitea.call("POST", "/orgs/acme/labels", {"name": "melange", "color": "EDEDED"})
    ref = open_with(gitea, shared["id"])
    gitea.call("PATCH", issue_path(ref), {"state": "closed"})
    selection = Selection("acme", "melange", recent=datetime.now(UTC) + timedelta(hours=1))
    (page,) = gitea.open("beacon").transport.scan(selection)
    (issue,) = page.issues
    assert issue.activities[-1].kind == "closed"


def test_a_closing_says_whether_a_merge_or_a_push_did_it(gitea):
    by_hand, by_pull, by_push = refs = [open_with(gitea) for _ in range(3)]
    gitea.open_pull(ATLAS, body=f"Fixes #{by_hand.number}")
    gitea.call("PATCH", issue_path(by_hand), {"state": "closed"}, by="mira")
    gitea.merge(gitea.open_pull(ATLAS, body=f"Fixes #{by_pull.number}"))
    gitea.commit(ATLAS, {"fix.txt": "Fixed\n"}, by="mira", message=f"Fixes #{by_push.number}")
    wait_until(lambda: all(gitea.issue(ref)["state"] == "closed" for ref in refs))
    issues = gitea.open("atlas").transport.look(issues=refs).issues
    closings = [each for ref in refs for each in issues[ref].activities]
    assert [each.by_merge for each in closings] == [False, True, True]

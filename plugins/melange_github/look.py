"""Reads named repositories and issues."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import suppress

from melange import RateLimited, Unavailable
from melange.protocol import Issue, Ref
from melange.transport import Repository, Snapshot

from .api import Answer, Api, TooHeavy
from .fragments import read_issue, ref_of, timeline
from .history import History
from .query import NEXT_PAGE, Data, Field, Ids, in_repository, nodes
from .roles import role_named

_ITEMS_PER_REQUEST = 60
# Each may have 100 revisions, which is all that GitHub keeps.
_COMMENTS_PER_REQUEST = 20
_FACTS = "id visibility viewerPermission isArchived hasIssuesEnabled"
_LABELS = f"labels(first: $size, after: $after) {{ {NEXT_PAGE} nodes {{ id name }} }}"
_REVISIONS = """node(id: $id) { ... on Comment {
  userContentEdits(first: 100) { nodes { editedAt deletedAt diff editor { login } } }
} }"""


def look(
    api: Api,
    ids: Ids,
    repos: Collection[str],
    issues: Collection[Ref] = (),
    files: Collection[tuple[str, str]] = (),
    mentions: bool = False,
) -> Snapshot:
    either = "...MentionedIssue ...MentionedPull" if mentions else "...WholeIssue ...PullAsIssue"
    post = f"issue: issueOrPullRequest(number: $number) {{ {either} }}"
    fields: dict[object, Field] = {
        None: Field("viewer { login }"),
        **{repo.lower(): in_repository(repo.lower(), f"{_FACTS} {_LABELS}") for repo in repos},
        **{ref: in_repository(ref.repo, post, number=ref.number) for ref in issues},
    }
    histories, answers = [History(place) for place in files], {}
    if files and len(fields) + len(files) <= _ITEMS_PER_REQUEST:
        # Files get one try. After that they must not hold up what was asked for.
        with suppress(TooHeavy):
            answers = api.read(fields | {each: each.next_page(len(files)) for each in histories})
    answers = answers or dict(api.read_each(fields, _ITEMS_PER_REQUEST))
    if not (viewer := answers[None].found()):
        raise Unavailable("GitHub did not say who is signed in.")
    readable = {}
    problems: dict[str | Ref, str] = {}
    for item, answer in answers.items():
        match item:
            case History():
                with suppress(Unavailable):
                    item.read(answer)
            case str() | Ref() if refusal := _refusal(answer):
                problems[item] = refusal
            case str() if node := answer.found():
                readable[item] = _repository(api, ids, item, node)
    found, pulls = _posts(api, ids, {ref: answers[ref] for ref in issues}, problems, mentions)
    versions = {each.place: each.versions() for each in histories if each.whole and not each.hidden}
    return Snapshot(viewer["login"], answers[None].at, readable, found, pulls, problems, versions)


def _posts(
    api: Api, ids: Ids, answers: dict[Ref, Answer], problems: dict[str | Ref, str], mentions: bool
) -> tuple[dict[Ref, Issue], dict[Ref, Issue]]:
    """The issues and the pull requests. One that GitHub fails on hides no other."""
    issues: dict[Ref, Issue] = {}
    pulls: dict[Ref, Issue] = {}
    failure = None
    for ref, answer in answers.items():
        try:
            if post := answer.found().get("issue"):
                found = pulls if "pullState" in post else issues
                found[ref], ids.nodes[ref] = conversation(api, post, mentions), post["id"]
        except RateLimited:
            raise
        except Unavailable as error:
            failure, problems[ref] = error, error.message.rstrip(".")
    if failure and not issues and not pulls:
        raise failure
    return issues, pulls


def _repository(api: Api, ids: Ids, repo: str, node: Data) -> Repository:
    listed = api.listing(in_repository(repo, _LABELS), "labels", first=node)
    labels = list(listed) if node["labels"] else []
    ids.nodes[repo] = node["id"]
    ids.labels[repo] = {label["name"].lower(): label["id"] for label in labels}
    return Repository(
        node["nameWithOwner"],
        frozenset(label["name"] for label in labels),
        role_named(node["viewerPermission"]),
        takes_issues=node["hasIssuesEnabled"] and not node["isArchived"],
        visibility=node["visibility"].lower(),
    )


def conversation(api: Api, node: Data, mentions: bool = False) -> Issue:
    return read_issue(completed(api, node, mentions))


def completed(api: Api, node: Data, mentions: bool) -> Data:
    """An issue or a pull request, with what the first page of its timeline left out."""
    page, kind = node["timelineItems"], "pullRequest" if "pullState" in node else "issue"
    while page["pageInfo"]["hasPreviousPage"]:
        entries = timeline("last: $size, before: $cursor", mentions=mentions)
        earlier = in_repository(ref_of(node).repo, f"{kind}(number: $number) {{ {entries} }}")
        cursor = page["pageInfo"]["startCursor"]
        page = api.page(earlier.but(number=node["number"], cursor=cursor))[kind]["timelineItems"]
        node["timelineItems"]["nodes"][:0] = page["nodes"]
    _add_authors_bodies(api, [node, *nodes(node["timelineItems"])])
    return node


def is_edited_by_another(post: Data) -> bool:
    return bool(post.get("lastEditedAt")) and not _is_by_author(post, post)


def _add_authors_bodies(api: Api, posts: list[Data]) -> None:
    """What a post said before another edited it. That is rare, so no listing asks for it."""
    by_others = [p for p in posts if is_edited_by_another(p) and not p.get("isMinimized")]
    fields = {place: Field(_REVISIONS, id=post["id"]) for place, post in enumerate(by_others)}
    for place, answer in api.read_each(fields, _COMMENTS_PER_REQUEST):
        post = by_others[place]
        own = (r for r in nodes(answer.found().get("userContentEdits")) if _is_by_author(r, post))
        last = max(own, key=lambda revision: revision["editedAt"], default=None)
        # The first revision is the comment as it was posted, and a `diff` is a whole text.
        if last and not last["deletedAt"]:
            post["authorsBody"] = last["diff"]


def _is_by_author(edit: Data, comment: Data) -> bool:
    """A deleted account is null."""
    return (edit["editor"] or {}).get("login") == (comment["author"] or {}).get("login")


def _refusal(answer: Answer) -> str | None:
    """GitHub's words, if it says that something is forbidden rather than missing."""
    errors = (error for error in answer.errors if error.get("type") == "FORBIDDEN")
    said = next((str(error.get("message")).rstrip(".") for error in errors), None)
    return None if answer.value else said

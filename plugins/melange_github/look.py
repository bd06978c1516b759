"""Reads named repositories and issues, and remembers the ids that writes need."""

from __future__ import annotations

from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial

from melange import RateLimited, Unavailable
from melange.protocol import Issue, Ref
from melange.transport import Repository, Snapshot, Version

from .api import Answer, Api, Request, TooHeavy
from .fragments import NEXT_PAGE, Data, nodes, read_issue, ref_of, timeline
from .history import History, commits_each
from .roles import role_named

_ITEMS_PER_REQUEST = 60
# Each may have 100 revisions, which is all that GitHub keeps.
_COMMENTS_PER_REQUEST = 20
_FACTS = "id visibility viewerPermission isArchived hasIssuesEnabled"
_LABELS = f"labels(first: $size, after: $after) {{ {NEXT_PAGE} nodes {{ id name }} }}"
_REVISIONS = """node(id: $id) { ... on Comment {
  userContentEdits(first: 100) { nodes { editedAt deletedAt diff editor { login } } }
} }"""

_Item = str | Ref | None
_Answers = list[tuple[_Item, Answer, str]]
_Place = tuple[str, str]
_Versions = dict[_Place, list[Version]]


class Looker:
    def __init__(self, api: Api) -> None:
        self._api = api
        self.ids: dict[str | Ref, str] = {}
        #: By lower-cased repository, then by lower-cased name.
        self.label_ids: dict[str, dict[str, str]] = {}

    def look(
        self,
        repos: Collection[str],
        issues: Collection[Ref],
        files: Collection[_Place] = (),
        mentions: bool = False,
    ) -> Snapshot:
        ask = partial(_ask, mentions=mentions)
        items: list[_Item] = [None, *{repo.lower() for repo in repos}, *set(issues)]
        answers: _Answers = []
        versions: _Versions = {}
        if files and len(items) + len(files) <= _ITEMS_PER_REQUEST:
            # Files get one try. After that they must not hold up what was asked for.
            with suppress(TooHeavy):
                answers, versions = self._with_files(items, ask, files)
        answers = answers or list(self._api.read_each(items, ask, _ITEMS_PER_REQUEST))
        _, first, alias = answers[0]
        if not (viewer := first.found(alias)):
            raise Unavailable("GitHub did not say who is signed in.")
        readable: dict[str, Repository] = {}
        problems: dict[str | Ref, str] = {}
        for item, answer, alias in answers:
            if item and (refusal := _refusal(answer, alias)):
                problems[item] = refusal
            elif isinstance(item, str) and (node := answer.found(alias)):
                readable[item] = self._repository(item, node)
        found, pulls = self._issues(answers, problems, mentions)
        return Snapshot(viewer["login"], first.at, readable, found, pulls, problems, versions)

    def _with_files(
        self, items: list[_Item], ask: Callable[[Request, _Item], str], files: Collection[_Place]
    ) -> tuple[_Answers, _Versions]:
        request = Request()
        aliases = {item: ask(request, item) for item in items}
        histories = [History(place, ()) for place in files]
        asked = {each.ask(request, commits_each(len(files))): each for each in histories}
        answer = self._api.read(request)
        for alias, each in asked.items():
            with suppress(Unavailable):
                each.read(answer, alias)
        versions = {h.place: h.versions() for h in histories if h.whole and not h.hidden}
        return [(item, answer, alias) for item, alias in aliases.items()], versions

    def _issues(
        self,
        answers: _Answers,
        problems: dict[str | Ref, str],
        mentions: bool,
    ) -> tuple[dict[Ref, Issue], dict[Ref, Issue]]:
        """The issues and the pull requests. One that GitHub fails on hides no other."""
        issues: dict[Ref, Issue] = {}
        pulls: dict[Ref, Issue] = {}
        failure = None
        for ref, answer, alias in answers:
            if not isinstance(ref, Ref):
                continue
            try:
                if post := (answer.found(alias) or {}).get("issue"):
                    found = pulls if "pullState" in post else issues
                    found[ref], self.ids[ref] = conversation(self._api, post, mentions), post["id"]
            except RateLimited:
                raise
            except Unavailable as error:
                failure, problems[ref] = error, error.message.rstrip(".")
        if failure and not issues and not pulls:
            raise failure
        return issues, pulls

    def _repository(self, repo: str, node: Data) -> Repository:
        listed = self._api.listing(repo, _LABELS, "labels", first=node)
        labels = list(listed) if node["labels"] else []
        self.ids[repo] = node["id"]
        self.label_ids[repo] = {label["name"].lower(): label["id"] for label in labels}
        return Repository(
            node["nameWithOwner"],
            frozenset(label["name"] for label in labels),
            role_named(node["viewerPermission"]),
            takes_issues=node["hasIssuesEnabled"] and not node["isArchived"],
            visibility=node["visibility"].lower(),
        )


def _ask(request: Request, item: _Item, mentions: bool) -> str:
    if item is None:
        return request.add("viewer { login }")
    if isinstance(item, str):
        return request.in_repository(item, f"{_FACTS} {_LABELS}")
    either = "...MentionedIssue ...MentionedPull" if mentions else "...WholeIssue ...PullAsIssue"
    field = f"issue: issueOrPullRequest(number: $number) {{ {either} }}"
    return request.in_repository(item.repo, field, number=item.number)


def conversation(api: Api, node: Data, mentions: bool = False) -> Issue:
    """An issue or a pull request, with what the first page of its timeline left out."""
    page, kind = node["timelineItems"], "pullRequest" if "pullState" in node else "issue"
    while page["pageInfo"]["hasPreviousPage"]:
        field = f"{kind}(number: $number) {{ {timeline(mentions=mentions)} }}"
        cursor = page["pageInfo"]["startCursor"]
        earlier = api.page(ref_of(node).repo, field, number=node["number"], cursor=cursor)
        page = earlier[kind]["timelineItems"]
        node["timelineItems"]["nodes"][:0] = page["nodes"]
    _add_authors_bodies(api, [node, *nodes(node["timelineItems"])])
    return read_issue(node)


def is_edited_by_another(post: Data) -> bool:
    return bool(post.get("lastEditedAt")) and not _is_by_author(post, post)


def _add_authors_bodies(api: Api, posts: list[Data]) -> None:
    """What a post said before another edited it. That is rare, so no listing asks for it."""
    by_others = [p for p in posts if is_edited_by_another(p) and not p.get("isMinimized")]
    for comment, answer, alias in api.read_each(
        by_others, lambda ask, each: ask.add(_REVISIONS, id=each["id"]), _COMMENTS_PER_REQUEST
    ):
        revisions = nodes((answer.found(alias) or {}).get("userContentEdits"))
        own = [revision for revision in revisions if _is_by_author(revision, comment)]
        last = max(own, key=lambda revision: revision["editedAt"], default=None)
        # The first revision is the comment as it was posted, and a `diff` is a whole text.
        if last and not last["deletedAt"]:
            comment["authorsBody"] = last["diff"]


def _is_by_author(edit: Data, comment: Data) -> bool:
    """A deleted account is null."""
    return (edit["editor"] or {}).get("login") == (comment["author"] or {}).get("login")


def _refusal(answer: Answer, alias: str) -> str | None:
    """GitHub's words, if it says that something is forbidden rather than missing."""
    errors = (error for error in answer.errors_at(alias) if error.get("type") == "FORBIDDEN")
    said = next((str(error.get("message")).rstrip(".") for error in errors), None)
    return None if answer.data.get(alias) else said

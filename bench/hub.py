"""The stand-in, with what the recipe's `gh` commands ask for and Melange never does."""

from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

from tests.standin import StandIn, model
from tests.standin.executor import Execution
from tests.standin.roots import Query

LATENCY = 0.1

_UNUSED_FIELDS = {
    model.Label: {"description": ""},
    model.Issue: {"comments": lambda i, viewer, **page: model.Connection(i.comment_list, **page)},
    model.User: {"name": None},
    model.Repository: {"databaseId": 1, "name": "", "owner": SimpleNamespace(login="acme")},
    model.IssueComment: {
        **dict.fromkeys(("includesCreatedEdit", "isMinimized", "viewerDidAuthor"), False),
        "minimizedReason": None,
        "reactionGroups": [],
    },
}
for kind, fields in _UNUSED_FIELDS.items():
    for name in fields.keys() - dir(kind):
        setattr(kind, name, fields[name])


class RecipeHub(StandIn):
    def __init__(self, latency):
        super().__init__(latency=latency, validate=False)

    def graphql(self, login, request):
        run = Execution(request["query"], request.get("variables") or {}, self.actor(login))
        if not {"search", "__type"} & set(run.top_fields):
            return super().graphql(login, request)
        self.requests.append(request)
        return 200, run.run(_Searching(self)), {}

    def rest(self, login, path):
        address = urlsplit(path)
        if address.path != "/search/issues":
            return super().rest(login, path)
        self.requests.append(path)
        items = [
            {
                "number": issue.number,
                "title": issue.title,
                "repository_url": f"https://api.github.com/repos/{issue.repository.nameWithOwner}",
            }
            for issue in self.search(parse_qs(address.query)["q"][0])
        ]
        return 200, {"total_count": len(items), "items": items}, {}

    def search(self, query):
        """Only `label:` narrows it: the benchmark has one owner."""
        terms = query.replace('"', "").split()
        wanted = {term.removeprefix("label:") for term in terms if term.startswith("label:")}
        issues = (issue for repo in self.repos.values() for issue in repo.issue_map.values())
        return [issue for issue in issues if wanted.issubset(issue.label_names)][:1000]


class _Searching(Query):
    def __init__(self, hub):
        super().__init__(hub)
        # gh asks which kinds of search there are before it searches.
        kinds = [SimpleNamespace(name="ISSUE"), SimpleNamespace(name="ISSUE_ADVANCED")]
        vars(self)["__type"] = SimpleNamespace(enumValues=kinds)

    def search(self, viewer, query, type, **page):
        return model.Connection(self.hub.search(query), **page)

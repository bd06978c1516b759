"""Labels by name, on a forge that knows them by id and lets several share a name."""

from __future__ import annotations

from collections.abc import Iterable

from .api import Api, Data, in_repo, owner_of, total_of


class Labels:
    """It remembers the ids that writes need."""

    def __init__(self, api: Api) -> None:
        self._api = api
        self._last_read: dict[str, list[Data]] = {}

    def read(self, repo: str) -> list[Data]:
        """All that an issue there can carry."""
        own = sorted(self._api.listing(in_repo(repo, "labels")), key=lambda label: label["id"])
        labels = self._last_read[repo.lower()] = own + owners_labels(self._api, owner_of(repo))
        return labels

    def ids(self, repo: str, names: Iterable[str]) -> dict[str, int | None]:
        """Every client picks the same of several namesakes: the repository's oldest."""
        found = {name: named(self._last_read.get(repo.lower(), ()), name) for name in names}
        if not all(found.values()):
            labels = self.read(repo)
            found = {name: named(labels, name) for name in found}
        return {name: each[0]["id"] if each else None for name, each in found.items()}


def owners_labels(api: Api, owner: str) -> list[Data]:
    """An organisation's labels serve all its repositories. A person has none."""
    return api.find_all(f"/orgs/{owner}/labels") or []


def named(labels: Iterable[Data] | None, name: str) -> list[Data]:
    return [label for label in labels or () if label["name"].lower() == name.lower()]


def filter_for(name: str, of_repo: list[Data], of_owner: list[Data]) -> dict[str, str] | None:
    """The query for the issues with this label. Empty if there is none; None if no issue has it.

    Gitea's filter ignores a name that is in another case, or the organisation's, and cuts one at a
    comma. Of namesakes it wants all at once, and so finds nothing.
    """
    own, shared = named(of_repo, name), named(of_owner, name)
    if len(own) == 1 and not shared and "," not in name:
        return {"labels": own[0]["name"]}
    return {} if own or shared else None


def issues_with(
    api: Api, repo: str, label: str, most: int | None = None, /, **query: object
) -> list[Data]:
    """It checks each issue's labels itself, since Gitea's filter cannot be trusted."""
    nodes = api.listing(in_repo(repo, "issues"), most, type="issues", **query)
    return list({node["number"]: node for node in nodes if named(node["labels"], label)}.values())


def count_issues(api: Api, repo: str, **query: object) -> int:
    return total_of(api.ask(in_repo(repo, "issues"), type="issues", state="all", limit=1, **query))

"""Labels by name, on a forge that knows them by id and lets several share a name."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress

from .api import Api, Data, Hidden, in_repo


class Labels:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._last_read: dict[str, list[Data]] = {}

    def of_repo(self, repo: str) -> list[Data]:
        return self._api.listing(in_repo(repo, "labels"))

    def of_owner(self, owner: str) -> list[Data]:
        """An organisation's labels serve all its repositories. A person has none."""
        with suppress(Hidden):
            return self._api.listing(f"/orgs/{owner}/labels")
        return []

    def read(self, repo: str) -> list[Data]:
        """All that an issue there can carry."""
        own = sorted(self.of_repo(repo), key=lambda label: label["id"])
        labels = self._last_read[repo.lower()] = own + self.of_owner(repo.partition("/")[0])
        return labels

    def ids(self, repo: str, names: Iterable[str]) -> dict[str, int | None]:
        """Every client picks the same of several namesakes: the repository's oldest."""
        found = {name: named(self._last_read.get(repo.lower(), ()), name) for name in names}
        if not all(found.values()):
            labels = self.read(repo)
            found = {name: named(labels, name) for name in found}
        return {name: each[0]["id"] if each else None for name, each in found.items()}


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

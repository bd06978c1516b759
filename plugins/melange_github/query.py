"""A field of a GraphQL request, and the pages that come back."""

from __future__ import annotations

from typing import Any

Data = dict[str, Any]

NEXT_PAGE = "pageInfo { hasNextPage endCursor }"
LABELS = "labels(first: 100) { nodes { name } }"


class Field:
    """Its text has `$size` for the size of a page, and `$name` for each other value.

    Those travel as variables, never in the query's text. One that is not given is null.
    """

    def __init__(self, text: str, /, size: int = 100, **values: Any) -> None:
        self.text = text
        self.values = {"size": size, **values}

    def but(self, **values: Any) -> Field:
        return Field(self.text, **(self.values | values))


class Ids:
    """What writes need to know, as far as reads have met it."""

    def __init__(self) -> None:
        #: By lower-cased repository, or by reference.
        self.nodes: dict[object, str] = {}
        #: By lower-cased repository, then by lower-cased name.
        self.labels: dict[str, dict[str, str]] = {}


def in_repository(repo: str, selection: str, /, **values: Any) -> Field:
    owner, name = repo.split("/")
    text = f"repository(owner: $owner, name: $name) {{ nameWithOwner {selection} }}"
    return Field(text, owner=owner, name=name, **values)


def nodes(connection: Data | None) -> list[Data]:
    return [node for node in (connection or {}).get("nodes") or () if node]


def next_cursor(connection: Data) -> str | None:
    page = connection["pageInfo"]
    return str(page["endCursor"]) if page["hasNextPage"] else None


def label_names(node: Data) -> tuple[str, ...]:
    return tuple(label["name"] for label in nodes(node["labels"]))

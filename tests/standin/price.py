"""What GitHub charges for a query, by the rules in its page on rate limits and node limits."""

from functools import lru_cache
from math import prod
from typing import NamedTuple

from graphql import FieldNode, FragmentSpreadNode, value_from_ast_untyped

from .executor import parsed


class Price(NamedTuple):
    points: int
    nodes: int


def price(query, variables=None):
    fetches = nodes = 0
    for path in _connections(query):
        *outer, size = (value_from_ast_untyped(size, variables) or 0 for size in path)
        fetches += prod(outer)
        nodes += prod(outer) * size
    return Price(max(1, round(fetches / 100)), nodes)


@lru_cache(maxsize=1024)
def _connections(query):
    """For each one: the sizes of the pages that hold it, and then its own."""
    document = parsed(query)

    def below(node, path):
        if isinstance(node, FragmentSpreadNode):
            node = document.fragments[node.name.value]
        if isinstance(node, FieldNode):
            for argument in node.arguments or ():
                if argument.name.value in ("first", "last"):
                    yield (path := (*path, argument.value))
        for inner in node.selection_set.selections if node.selection_set else ():
            yield from below(inner, path)

    return list(below(document.operation, ()))

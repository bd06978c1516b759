"""What GitHub charges for a query, by the rules in its page on rate limits and node limits."""

from typing import NamedTuple

from graphql import FieldNode, FragmentDefinitionNode, FragmentSpreadNode, value_from_ast_untyped

from .executor import parsed


class Price(NamedTuple):
    points: int
    nodes: int


def price(query, variables=None):
    definitions = parsed(query).definitions
    fragments = {d.name.value: d for d in definitions if isinstance(d, FragmentDefinitionNode)}
    (operation,) = (d for d in definitions if not isinstance(d, FragmentDefinitionNode))

    def connections(node, parents):
        """For each connection: how often it is fetched, and how many nodes that may give."""
        if isinstance(node, FragmentSpreadNode):
            node = fragments[node.name.value]
        if isinstance(node, FieldNode):
            sizes = [a.value for a in node.arguments or () if a.name.value in ("first", "last")]
            for size in (value_from_ast_untyped(size, variables) or 0 for size in sizes):
                yield parents, parents * size
                parents *= size
        for inner in node.selection_set.selections if node.selection_set else ():
            yield from connections(inner, parents)

    found = list(connections(operation, 1))
    fetches, nodes = sum(each for each, _ in found), sum(each for _, each in found)
    return Price(max(1, round(fetches / 100)), nodes)

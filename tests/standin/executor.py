"""Runs a GraphQL request over plain objects, whose attributes and methods are the fields.

It needs no schema, so the tests run without npm. `schema.py` validates where there is one.
"""

from functools import lru_cache

from graphql import (
    FieldNode,
    FragmentDefinitionNode,
    FragmentSpreadNode,
    Undefined,
    parse,
    value_from_ast_untyped,
)

# When one of these fails, the whole object that holds it is null.
_NEVER_NULL = ("issues", "comments", "timelineItems", "repositories", "assignableUsers")


class Problem(Exception):
    """An error in one field or item. GitHub answers null there, and carries on."""

    def __init__(self, kind, message, **extensions):
        self.kind, self.message, self.extensions = kind, message, extensions

    def at(self, *path):
        more = {"extensions": self.extensions} if self.extensions else {}
        return {"type": self.kind, "path": list(path), "message": self.message, **more}


class Document:
    """What a query's text says, whatever its variables."""

    def __init__(self, query):
        self.tree = parse(query, no_location=True)
        definitions = self.tree.definitions
        self.fragments = {
            d.name.value: d for d in definitions if isinstance(d, FragmentDefinitionNode)
        }
        (self.operation,) = (d for d in definitions if not isinstance(d, FragmentDefinitionNode))
        self.defaults = {
            d.variable.name.value: value_from_ast_untyped(d.default_value)
            for d in self.operation.variable_definitions or ()
            if d.default_value
        }
        self._fields = {}

    def fields(self, selections, kind):
        """What they ask of an object of this class: each alias, name, arguments and selections."""
        if (key := (id(selections), kind)) not in self._fields:
            self._fields[key] = list(self._spread(selections, kind))
        return self._fields[key]

    def _spread(self, selections, kind):
        for node in selections.selections:
            if isinstance(node, FieldNode):
                alias = node.alias or node.name
                yield alias.value, node.name.value, node.arguments or (), node.selection_set
                continue
            part = self.fragments[node.name.value] if isinstance(node, FragmentSpreadNode) else node
            wanted = part.type_condition.name.value
            if wanted.endswith("Connection") or wanted in (cls.__name__ for cls in kind.__mro__):
                yield from self._spread(part.selection_set, kind)


parsed = lru_cache(maxsize=1024)(Document)


class Execution:
    def __init__(self, query, variables, viewer):
        self.document = parsed(query)
        self.operation = self.document.operation
        self.variables = self.document.defaults | variables
        self.viewer = viewer
        self.errors = []
        #: How many lists of issues were counted or read, which is what takes GitHub time.
        self.counts = 0
        self._arguments = {}

    @property
    def is_write(self):
        return self.operation.operation.value == "mutation"

    @property
    def top_fields(self):
        return [field.name.value for field in self.operation.selection_set.selections]

    def run(self, root):
        data = self._select(root, self.operation.selection_set, ())
        return {"data": data, "errors": self.errors} if self.errors else {"data": data}

    def _select(self, value, selections, path):
        if value is None or selections is None:
            return value
        if isinstance(value, Problem):
            return self.errors.append(value.at(*path))
        if isinstance(value, list):
            return [self._select(item, selections, (*path, n)) for n, item in enumerate(value)]
        result = {}
        for alias, name, arguments, inner in self.document.fields(selections, type(value)):
            if name == "issues":
                self.counts += 1
            try:
                found = type(value).__name__ if name == "__typename" else getattr(value, name)
                if callable(found):
                    found = found(self.viewer, **self._given(arguments))
                result[alias] = self._select(found, inner, (*path, alias)) if inner else found
            except Problem as problem:
                result[alias] = None
                self.errors.append(problem.at(*path, alias))
                if name in _NEVER_NULL:
                    return None
        return result

    def _given(self, arguments):
        if (key := id(arguments)) not in self._arguments:
            given = {
                a.name.value: value_from_ast_untyped(a.value, self.variables) for a in arguments
            }
            self._arguments[key] = {k: v for k, v in given.items() if v not in (None, Undefined)}
        return self._arguments[key]

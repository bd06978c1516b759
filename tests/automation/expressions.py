"""Evaluates the expressions of GitHub Actions. A test holds it to the answers of act."""

import json
import re

_TOKEN = re.compile(r"'(?:[^']|'')*'|[\w.*-]+|==|!=|&&|\|\||\S")
_OPERATORS = {"&&": "and", "||": "or", "!": "~"}


class _Value:
    """Compares as GitHub does: text in any case, and different types as numbers."""

    def __init__(self, raw):
        self.raw = raw

    def __bool__(self):
        return self.raw not in (None, False, 0, "")

    def __invert__(self):
        return not self

    def __eq__(self, other):
        other = getattr(other, "raw", other)
        if isinstance(self.raw, str) and isinstance(other, str):
            return self.raw.lower() == other.lower()
        return (self.raw or 0) == (other or 0)

    def __gt__(self, other):
        return (self.raw or 0) > (getattr(other, "raw", other) or 0)

    __hash__ = None

    def __str__(self):
        return str(self.raw or "")


def _contains(whole, part):
    if isinstance(whole.raw, list):
        return _Value(any(part == each for each in whole.raw))
    return _Value(str(part).lower() in str(whole).lower())


_FUNCTIONS = {
    "contains": _contains,
    "startsWith": lambda text, start: _Value(str(text).lower().startswith(str(start).lower())),
    "fromJSON": lambda text: _Value(json.loads(str(text))),
    "format": lambda text, *values: _Value(str(text).format(*values)),
}


def _at(value, keys):
    for place, key in enumerate(keys):
        if key == "*":
            return [_at(each, keys[place + 1 :]) for each in value or ()]
        value = (value or {}).get(key)
    return value


def evaluate(expression, **contexts):
    """Python parses it, since the operators bind in the same order."""
    values = []

    def in_python(token):
        if token in (*_FUNCTIONS, "(", ")", ",", "==", "!=", ">"):
            return token
        if token in _OPERATORS:
            return _OPERATORS[token]
        if token.startswith("'"):
            values.append(token[1:-1].replace("''", "'"))
        else:
            name, *keys = token.split(".")
            values.append(int(token) if token.isdigit() else _at(contexts[name], keys))
        return f"value({len(values) - 1})"

    source = " ".join(map(in_python, _TOKEN.findall(expression)))
    # A comparison gives a plain truth value, and `!` must work on that too.
    source = source.replace("~ (", "~ truth(")
    names = {"value": lambda n: _Value(values[n]), "truth": lambda v: _Value(bool(v))}
    result = eval(source, _FUNCTIONS | names)
    return getattr(result, "raw", result)

"""Sets keys in YAML text by splicing, so that comments, order and line ends all stay."""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Sequence

import yaml


def with_value(text: str, keys: Sequence[str], value: object) -> str:
    """YAML has many layouts, so the caller must parse the result and check what it says."""
    bom = "\ufeff" if text.startswith("\ufeff") else ""
    text = text.removeprefix(bom)
    node: yaml.Node | None = yaml.compose(text, yaml.BaseLoader)
    parent: yaml.Node | None = None
    while keys and (pair := _pair(node, keys[0])):
        (parent, node), keys = pair, keys[1:]
    for key in reversed(keys):
        value = {key: value}

    if isinstance(node, yaml.MappingNode) and node.flow_style and keys:
        start = text.index("{", node.start_mark.index) + 1
        entry = _inline(value)[1:-1] + (", " if node.value else "")
        return bom + text[:start] + entry + text[start:]
    if node and parent and not isinstance(node, yaml.MappingNode):
        start, end = node.start_mark.index, node.end_mark.index
        if start < end or not keys:
            return bom + text[:start] + " " * (start == end) + _inline(value) + text[end:]
    return bom + _with_block(text, parent, node, value)


def _pair(node: yaml.Node | None, name: str) -> tuple[yaml.Node, yaml.Node] | None:
    pairs = node.value if isinstance(node, yaml.MappingNode) else ()
    return next((pair for pair in pairs if pair[0].value == name), None)


def _inline(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _with_block(text: str, parent: yaml.Node | None, node: yaml.Node | None, value: object) -> str:
    newline = match[0] if (match := re.search(r"\r\n|\r|\n", text)) else "\n"
    outer = parent.start_mark.column if parent else -2
    indent = node.value[0][0].start_mark.column if isinstance(node, yaml.MappingNode) else outer + 2
    at = _end_of_block(text, parent) if parent else _end_of_document(text)
    lines = [" " * indent + line for line in _block(value).removesuffix("\n").split("\n")]
    head = text[:at]
    gap = newline if head and not head.endswith(("\r", "\n")) else ""
    # A blank line would become part of a text block that keeps its trailing lines.
    if head.strip() and not parent and not re.search(r"[|>]\d?\+", head):
        gap += newline
    return head + gap + newline.join(lines) + newline + text[at:]


def _end_of_block(text: str, key: yaml.Node) -> int:
    """The offset after the last line that is indented under this key."""
    lines = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)?").finditer(text, key.start_mark.index)
    end = next(lines).end()
    for line in lines:
        content = line[0].lstrip(" ")
        if len(line[0]) - len(content) > key.start_mark.column and content.strip():
            end = line.end()
        elif content.strip() and not content.lstrip().startswith("#"):
            break
    return end


def _end_of_document(text: str) -> int:
    ends = (t for t in yaml.scan(text, yaml.BaseLoader) if isinstance(t, yaml.DocumentEndToken))
    return next((int(token.start_mark.index) for token in ends if token.start_mark), len(text))


class _Dumper(yaml.SafeDumper):
    """Writes lists on one line, and mappings as blocks."""


_Dumper.add_representer(
    list, lambda dumper, items: dumper.represent_sequence("tag:yaml.org,2002:seq", items, True)
)


def _block(value: object) -> str:
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=sys.maxsize)

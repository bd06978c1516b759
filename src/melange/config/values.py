"""Settings arrive as text; this gives them the types that their class declares."""

from pathlib import Path
from typing import Any, get_origin

import cattrs
from attrs.converters import to_bool

from .files import parse_settings, refuse_expansion

_converter = cattrs.Converter(forbid_extra_keys=True)
_converter.register_structure_hook(bool, lambda value, _: to_bool(value))


@_converter.register_structure_hook
def _text(value: Any, _: type) -> str:
    if not isinstance(value, str):
        raise TypeError
    return value


def convert(value: object, kind: Any) -> object:
    if isinstance(value, str) and get_origin(kind) in (list, tuple, set, frozenset):
        value = [item.strip() for item in value.split(",")]
    elif isinstance(value, str) and get_origin(kind) is dict:
        value = parse_settings(value.encode(), Path())
        refuse_expansion(value, "it")
    return _converter.structure(value, kind)

"""Records as JSON."""

from __future__ import annotations

import hashlib
import json
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar, get_args

from attrs import has

if TYPE_CHECKING:
    from cattrs import Converter

_Record = TypeVar("_Record")


@cache
def _converter() -> Converter:
    from cattrs.cols import is_namedtuple
    from cattrs.preconf.json import make_converter

    from ..protocol import Ref
    from ..steps import Step

    # Defaults are left out, so that a field added later changes no stored plan's digest.
    converter = make_converter(omit_if_default=True, detailed_validation=False)
    # Left alone, it would compile a class's function again for each class that holds it.
    compile_once = cache(converter.gen_unstructure_attrs_fromdict)
    converter.register_unstructure_hook_factory(has, compile_once)
    converter.register_unstructure_hook(Ref, str)
    converter.register_structure_hook_func(lambda cls: cls is Ref, lambda text, _: Ref.parse(text))
    # cattrs cannot follow a named tuple's postponed annotations. Those stored hold only text.
    converter.register_unstructure_hook_func(is_namedtuple, list)
    converter.register_structure_hook_func(is_namedtuple, lambda items, cls: cls(*items))
    # Its own tagged union would compile every kind of step, where a plan has one or two.
    kinds = {cls.kind: cls for cls in get_args(Step)}
    converter.register_unstructure_hook(Step, lambda step: to_data(step) | {"kind": step.kind})
    converter.register_structure_hook(
        Step, lambda data, _: converter.structure(data, kinds[data["kind"]])
    )
    return converter


def prepare(kind: type) -> None:
    """cattrs compiles a function for each class, when it first meets it."""
    _converter().get_unstructure_hook(kind)
    _converter().get_structure_hook(kind)


def to_data(record: object, kind: Any = None) -> Any:
    return _converter().unstructure(record, kind)


def dump(record: object) -> str:
    return json.dumps(to_data(record), separators=(",", ":"), sort_keys=True)


def load(text: str, cls: type[_Record]) -> _Record:
    return _converter().structure(json.loads(text), cls)


def fingerprint(*records: object) -> str:
    return hashlib.sha256("\n".join(map(dump, records)).encode()).hexdigest()

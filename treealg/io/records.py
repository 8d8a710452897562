"""Between a tree and JSON's lists and dicts. Only the classes named here can be built."""

import math
import reprlib
from collections.abc import Callable, Mapping
from functools import partial
from operator import eq
from typing import Any, cast, get_args, get_origin

from attrs import frozen
from cattrs import Converter, override, transform_error
from cattrs.gen import make_dict_unstructure_fn
from cattrs.v import format_exception

from treealg.core.conditions import Condition, Interval, Levels, Subject, WeightedSum
from treealg.core.ensemble import Ensemble, Model
from treealg.core.estimand import Estimand
from treealg.core.links import Link
from treealg.core.nodes import Leaf, Node, Split, Summary, walk
from treealg.core.plain import Level, Value, plain
from treealg.core.routing import REFUSE, Routing
from treealg.core.rules import RuleList, RuleSet
from treealg.core.schema import Continuous, Feature, Nominal, Ordinal, Schema
from treealg.core.tests import Linear, Partition, Test, Threshold
from treealg.core.tree import Tree
from treealg.data.columns import level_order
from treealg.runtime.errors import TreeAlgError, listed

type AnyTest = Test | RuleSet | RuleList

_TESTS = {"threshold": Threshold, "partition": Partition, "linear": Linear}
_KINDS: dict[Any, Mapping[str, type]] = {
    Test: _TESTS,
    AnyTest: {**_TESTS, "rule_set": RuleSet, "rule_list": RuleList},
    Feature: {"continuous": Continuous, "nominal": Nominal, "ordinal": Ordinal},
    Condition: {"interval": Interval, "levels": Levels},
}
_FLOATS, _NUMBERS = frozenset([float]), frozenset([int, float])


class DamageError(Exception):
    """What is wrong with a part of a file."""


@frozen
class _SplitRecord:
    """A split with its children counted. They follow it in the list, each with its subtree."""

    test: AnyTest
    children: int
    routing: Routing = REFUSE
    value: Value = None
    summary: Summary | None = None


@frozen
class Document:
    """What a file holds, besides its format and version."""

    schema: Schema
    nodes: Node


@frozen
class _Member:
    """A tree of an ensemble, with its schema's position among the `schemas`."""

    schema: int
    nodes: Node


@frozen
class SumDocument:
    """What an ensemble's file holds. Trees that have one schema share it."""

    schema: Schema
    link: str
    scale: float
    offset: Value
    weights: tuple[float, ...]
    outputs: tuple[int, ...] | None
    schemas: tuple[Schema, ...]
    trees: tuple[_Member, ...]


def document_of(model: Model) -> Document | SumDocument:
    """A model as the record that is written."""
    if not isinstance(model, Ensemble):
        return Document(model.schema, model.root)
    # Schemas that are equal can still differ, in their estimands or as 1 does from 1.0.
    spellings = [repr(tree.schema) for tree in model]
    schemas = {spelling: tree.schema for spelling, tree in zip(spellings, model)}
    positions = {spelling: position for position, spelling in enumerate(schemas)}
    members = [_Member(positions[spelling], tree.root) for spelling, tree in zip(spellings, model)]
    settings = model.link, model.scale, model.offset, model.weights, model.outputs
    return SumDocument(model.schema, *settings, tuple(schemas.values()), tuple(members))


def model_of(content: dict[str, Any]) -> Model:
    """The model that the rest of a file describes."""
    if "trees" not in content:
        document = CONVERTER.structure(content, Document)
        return Tree(document.schema, document.nodes)
    found = CONVERTER.structure(content, SumDocument)
    if strays := {member.schema for member in found.trees} - set(range(len(found.schemas))):
        raise DamageError(f"a tree has schema {min(strays)}, which is not among the schemas")
    trees = [Tree(found.schemas[member.schema], member.nodes) for member in found.trees]
    terms = trees, found.weights, found.offset, cast(Link, found.link)
    return Ensemble(*terms, scale=found.scale, outputs=found.outputs, schema=found.schema)


def _expect(kind: type, what: str, found: Any, _: Any = None) -> Any:
    if type(found) is not kind:
        raise DamageError(f"expected {what} but found {reprlib.repr(found)}")
    return found


def _are_finite_floats(values: tuple[Any, ...]) -> bool:
    return _FLOATS.issuperset(map(type, values)) and math.isfinite(sum(values))


def _write_value(value: Value) -> Any:
    """JSON has no infinity. No plain value is a dict, so a dict can stand for it."""
    if isinstance(value, tuple):
        return value if _are_finite_floats(value) else list(map(_write_value, value))
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": repr(float(value))}
    return value


def _write_number(number: float) -> Any:
    if type(number) is float and math.isfinite(number):
        return number
    return int(number) if type(number) is bool else _write_value(plain(number))


def _write_numbers(numbers: tuple[float, ...]) -> Any:
    return numbers if _are_finite_floats(numbers) else list(map(_write_number, numbers))


def _read_value(found: Any, _: Any = None) -> Value:
    if type(found) in (list, tuple):
        return tuple(found if _NUMBERS.issuperset(map(type, found)) else map(_read_value, found))
    if type(found) is not dict:
        return found
    if found not in ({"float": "inf"}, {"float": "-inf"}, {"float": "nan"}):
        raise DamageError(f"expected a plain value but found {reprlib.repr(found)}")
    return float(found["float"])


def _read_number(found: Any, _: Any = None) -> Any:
    return found if type(found) in _NUMBERS else _expect(float, "a number", _read_value(found))


def _list_reader(kind: Any, converter: Converter) -> Callable[[Any, Any], Any]:
    """cattrs itself would take text, or a dict's keys, for a list."""
    item = get_args(kind)[0]
    read = converter.get_structure_hook(item)

    def read_list(found: Any, _: Any) -> Any:
        if type(found) is not tuple:  # A pickle keeps the tuples that JSON makes lists of.
            _expect(list, "a list", found)
        if item is float and _NUMBERS.issuperset(map(type, found)):
            return tuple(found)
        return tuple([read(part, item) for part in found])

    return read_list


def _tag(converter: Converter, union: Any, kinds: Mapping[str, type]) -> None:
    """Tell the classes of a union apart by their "kind"."""

    def write(value: Any) -> dict[str, Any]:
        name = next(name for name, cls in kinds.items() if isinstance(value, cls))
        return {"kind": name, **converter.unstructure(value, kinds[name])}

    def read(found: Any, _: Any) -> Any:
        name = _expect(dict, "an object", found).pop("kind", None)
        if not isinstance(name, str) or name not in kinds:
            raise DamageError(f"its kind is {reprlib.repr(name)}, not one of {listed(kinds)}")
        return converter.structure(found, kinds[name])

    converter.register_unstructure_hook(union, write)
    converter.register_structure_hook(union, read)


def _text_or(other: Any, found: Any, _: Any) -> Any:
    return found if isinstance(found, str) else CONVERTER.structure(found, other)


def _write_nodes(root: Node) -> list[dict[str, Any]]:
    return [
        _write_leaf(node)
        if isinstance(node, Leaf)
        else _write_split(
            _SplitRecord(node.test, len(node.children), node.routing, node.value, node.summary)
        )
        for node in walk(root)
    ]


def _read_nodes(found: Any, _: Any) -> Node:
    built: list[Node] = []
    for position in reversed(range(len(_expect(list, "a list of nodes", found)))):
        try:
            built.append(_read_node(found[position], built))
        except Exception as error:
            raise DamageError(f"in node {position}, {described(error)}") from None
    if len(built) != 1:
        raise DamageError(f"the nodes make {len(built):,} trees instead of one")
    return built[0]


def _read_node(found: Any, built: list[Node]) -> Node:
    """One node, which takes its children off the end of those that are built."""
    if "test" not in _expect(dict, "an object", found):
        return cast(Leaf, _read_leaf(found, Leaf))
    record = _read_split(found, _SplitRecord)
    if not 0 < record.children <= len(built):
        raise DamageError(f"{record.children} children are promised, but {len(built)} follow")
    children = [built.pop() for _ in range(record.children)]
    return Split(record.test, children, record.routing, record.value, record.summary)


def described(error: BaseException) -> str:
    """The first thing that went wrong in reading, and where."""

    def words(cause: BaseException, kind: type | None) -> str:
        is_own = isinstance(cause, DamageError | TreeAlgError)
        return str(cause).rstrip(".") if is_own else format_exception(cause, kind)

    what, _, where = transform_error(error, "", words)[0].rpartition(" @ ")
    return f"{what} (at {where[1:]})" if where else what


def _converter() -> Converter:
    converter = Converter(forbid_extra_keys=True)
    readers: dict[Any, Callable[[Any, Any], Any]] = {
        str: partial(_expect, str, "text"),
        int: partial(_expect, int, "a whole number"),
        bool: partial(_expect, bool, "true or false"),
        float: _read_number,
        Level: _read_value,
        Level | None: _read_value,
        Value: _read_value,
        Subject: partial(_text_or, WeightedSum),
        str | tuple[str, ...]: partial(_text_or, tuple[str, ...]),
        Node: _read_nodes,
    }
    writers: dict[Any, Callable[[Any], Any]] = {
        tuple[float, ...]: _write_numbers,
        frozenset[Level]: lambda levels: _write_value(tuple(sorted(levels, key=level_order))),
        Level: _write_value,
        Level | None: _write_value,
        Value: _write_value,
        Subject: _write_value,
        Node: _write_nodes,
    }
    converter.register_structure_hook_factory(_is_list, _list_reader)
    for kind, reader in readers.items():
        converter.register_structure_hook(kind, reader)
    for kind, writer in writers.items():
        converter.register_unstructure_hook_func(partial(eq, kind), writer)
    converter.register_unstructure_hook(float, _write_number)
    converter.register_unstructure_hook(str, plain)
    always = override(omit_if_default=False)
    brief = make_dict_unstructure_fn(Estimand, converter, _cattrs_omit_if_default=True, kind=always)
    converter.register_unstructure_hook(Estimand, brief)
    rare = override(omit_if_default=True)
    for kind in _KINDS[Feature].values():
        keywords: dict[str, Any] = dict.fromkeys(["finite", "other", "truncates", "exact"], rare)
        converter.register_unstructure_hook(
            kind, make_dict_unstructure_fn(kind, converter, **keywords)
        )
    for union, kinds in _KINDS.items():
        _tag(converter, union, kinds)
    for cls in (Routing, RuleList, Leaf, _SplitRecord):
        brief = make_dict_unstructure_fn(cls, converter, _cattrs_omit_if_default=True)
        converter.register_unstructure_hook(cls, brief)
    return converter


def _is_list(kind: Any) -> bool:
    return get_origin(kind) is frozenset or get_args(kind)[1:] == (...,)


CONVERTER = _converter()
_write_leaf, _write_split = map(CONVERTER.get_unstructure_hook, (Leaf, _SplitRecord))
_read_leaf, _read_split = map(CONVERTER.get_structure_hook, (Leaf, _SplitRecord))

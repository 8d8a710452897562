"""The example on which a law failed, as text."""

import math
import textwrap
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

from treealg.core.ensemble import Ensemble
from treealg.core.plain import show_number
from treealg.core.reports import Table
from treealg.core.schema import Discrete, Feature
from treealg.core.tree import Tree
from treealg.data.dataset import Dataset
from treealg.runtime.parts import name_of


def _cell(feature: Feature, number: float) -> object:
    if math.isnan(number):
        return "?"
    return feature.levels[int(number)] if isinstance(feature, Discrete) else feature.show(number)


def _as_table(data: Dataset) -> Table:
    schema, y = data.schema, data.y.tolist()
    columns: list[tuple[str, Sequence[Any]]] = [
        (feature.name, [_cell(feature, number) for number in column])
        for feature, column in zip(schema.features, data.matrix.T.tolist())
    ]
    columns += data.extras.items()  # type: ignore[arg-type]
    columns.append((str(schema.target), [schema.classes[i] for i in y] if schema.classes else y))
    if data.is_weighted:
        columns.append(("weight", list(map(show_number, data.weights))))
    names, cells = zip(*columns)
    return Table(names, zip(*cells))


def _show(name: str, value: object) -> str:
    value = _as_table(value) if isinstance(value, Dataset) else value
    if isinstance(value, Table | Tree | Ensemble):
        return f"{name} =\n{textwrap.indent(str(value), '  ')}"
    return f"{name} = {name_of(value)}"


def show_example(names: Sequence[str], values: Sequence[object]) -> str:
    """A law's arguments by name, with datasets as tables and trees as outlines."""
    pairs = zip_longest(names[: len(values)], values, fillvalue="...")
    return textwrap.indent("\n".join(_show(name, value) for name, value in pairs), "  ")

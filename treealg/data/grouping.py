"""Merging the levels of nominal and ordinal features into groups."""

from collections.abc import Iterable, Mapping
from itertools import groupby
from typing import Any, cast, overload

import numpy as np
from attrs import field, frozen

from treealg.core.plain import Level, plain, plain_tuple
from treealg.core.schema import Discrete, Nominal, Schema
from treealg.data.dataset import Dataset, require_dataset
from treealg.data.recoding import Recoding, chosen_features, recode
from treealg.runtime.errors import (
    BadTypeError,
    BadValueError,
    require_number,
    require_type,
    require_unset,
    unknown,
)

type Merges = Mapping[str, Mapping[Any, Iterable[Level]]]
"""For each feature, the levels of each named group."""

type _Named = tuple[tuple[Level, tuple[Level, ...]], ...]


def _pairs(merges: Merges | Iterable[tuple[str, _Named]]) -> tuple[tuple[str, _Named], ...]:
    try:
        nested = {name: dict(groups) for name, groups in dict(merges).items()}
        return tuple(
            (name, tuple((plain(group), plain_tuple(levels)) for group, levels in groups.items()))
            for name, groups in nested.items()
        )
    except TypeError, ValueError:
        raise BadTypeError(
            f'Write groups as {{"feature": {{"group": ["level", "level"]}}}}, not {merges!r}.'
        ) from None


@frozen
class Groups:
    """Which levels of a schema's features become one. The others keep their names.

    Call it, like `Bins`, on a Dataset or on new rows. A group stands where its first level
    stood, and an ordinal feature stays ordinal if each group's levels are neighbours.

    >>> data = ta.datasets.play_tennis()
    >>> groups = ta.Groups(data.schema, {"Outlook": {"Dry": ["Sunny", "Overcast"]}})
    >>> groups(data).schema["Outlook"]
    Nominal(name='Outlook', levels=('Dry', 'Rain'))
    """

    schema: Schema = field(repr=False)
    merges: tuple[tuple[str, _Named], ...] = field(converter=_pairs)

    def __attrs_post_init__(self) -> None:
        require_type("schema", self.schema, Schema, "Write Groups(data.schema, merges).")
        chosen_features(self.schema, dict(self.merges), Discrete, "merged")
        self._recodings()

    def _recodings(self) -> dict[str, Recoding]:
        return {n: _merging(cast(Discrete, self.schema[n]), groups) for n, groups in self.merges}

    @overload
    def __call__(self, table: Dataset) -> Dataset: ...
    @overload
    def __call__(self, table: object) -> Any: ...
    def __call__(self, table: object) -> Any:
        return recode(self.schema, self._recodings(), table)


def _merging(feature: Discrete, groups: _Named) -> Recoding:
    group_of: dict[Level, Level] = {}
    for group, levels in groups:
        for level in levels:
            if level not in feature.codes:
                raise unknown(f"{feature.name!r} level", level, feature.levels)
            if group_of.setdefault(level, group) != group:
                raise BadValueError(
                    f"Level {level!r} of {feature.name!r} is in both {group_of[level]!r} and "
                    f"{group!r}. Keep it in one group."
                )
    names = [group_of.get(level, level) for level in feature.levels]
    distinct = list(dict.fromkeys(names))
    keeps_order = len(list(groupby(names))) == len(distinct)
    merged = (type(feature) if keeps_order else Nominal)(feature.name, distinct)
    positions = np.array([merged.codes[name] for name in names], np.int64)
    return Recoding(merged, lambda codes: positions[codes.astype(np.int64)])


def merge_levels(
    data: Dataset, groups: Merges | None = None, *, min_rows: int = 0, other: Level | None = None
) -> Groups:
    """Groups as given, and for each other nominal feature one of its rare levels.

    A level is rare if fewer than `min_rows` rows have it, and that group is called `other`, by
    default "other".

    >>> data = ta.datasets.tax()
    >>> ta.merge_levels(data, {"MaritalStatus": {"Alone": ["Single", "Divorced"]}})
    Groups(merges=(('MaritalStatus', (('Alone', ('Single', 'Divorced')),)),))
    >>> ta.merge_levels(data, min_rows=3)(data).schema["MaritalStatus"].levels
    ('Single', 'Married', 'other')
    """
    require_dataset(data)
    require_number("min_rows", min_rows, whole=True)
    if not min_rows:
        require_unset("without min_rows=", other=other)
    pooled = {
        feature.name: (("other" if other is None else other, rare),)
        for feature in data.schema.features
        if isinstance(feature, Nominal) and (rare := _rare_levels(data, feature, min_rows))
    }
    return Groups(data.schema, (pooled | dict(_pairs(groups or {}))).items())


def _rare_levels(data: Dataset, feature: Nominal, min_rows: int) -> tuple[Level, ...]:
    codes = data.matrix[data.weights > 0, data.schema.columns[feature.name]]
    counts = np.bincount(codes[~np.isnan(codes)].astype(np.int64), minlength=len(feature.levels))
    return tuple(level for level, count in zip(feature.levels, counts) if count < min_rows)

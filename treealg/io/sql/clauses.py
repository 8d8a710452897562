"""One condition of a rule, in SQL."""

import math
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from typing import NamedTuple, TypeAlias, cast

from toolz import keyfilter

from treealg.core.conditions import Condition, Interval, Levels
from treealg.core.plain import Level
from treealg.core.rules import Branch
from treealg.core.schema import Continuous, Discrete, Schema
from treealg.io.sql import columns
from treealg.io.sql.syntax import case, double, is_one_of, is_one_of_texts, literal


class Clause(NamedTuple):
    """`test` is true if any part of a row passes. If that may be a fraction, `factor` is it."""

    test: str
    factor: str | None = None


Writer: TypeAlias = Callable[[Condition | Branch], Clause]


def clause_writer(schema: Schema, reader: Schema) -> Writer:
    """The function that writes a condition, with the share it gives a row that cannot answer.

    `reader` is the schema itself or that of its ensemble, which may tell more levels apart.
    """

    @cache
    def spelt(name: str) -> tuple[str, columns.Spellings]:
        subject, spellings = columns.levels(cast(Discrete, reader[name]))
        return subject, keyfilter(cast(Discrete, schema[name]).codes.__contains__, spellings)

    @lru_cache(maxsize=4096)  # Neighbouring rules begin alike.
    def write(condition: Condition | Branch) -> Clause:
        if isinstance(condition, Branch):
            return _branch(write, condition)
        if isinstance(condition, Interval):
            return _interval(schema, condition)
        return _levels(schema, condition, *spelt(condition.subject))

    return write


def _factor(share: float, is_gap: str) -> str | None:
    return None if share == 1 else case([(is_gap, double(share))], "1")


def _interval(schema: Schema, interval: Interval) -> Clause:
    if isinstance(interval.subject, str):
        feature = cast(Continuous, schema[interval.subject])
        subject = columns.measure(feature)
    else:
        feature, subject = Continuous(""), columns.weighted_sum(schema, interval.subject)
    ends = {">": interval.low, "<=": None if interval.high == math.inf else interval.high}
    sides = [f"{sign} {columns.bound(feature, e)}" for sign, e in ends.items() if e is not None]
    inside = " AND ".join(f"{subject} {side}" for side in sides or ["IS NOT NULL"])
    if not interval.missing:
        return Clause(inside if interval.has_values else "FALSE")
    is_gap = f"{subject} IS NULL"
    test = f"COALESCE({inside}, TRUE)" if sides else "TRUE"
    return Clause(test if interval.has_values else is_gap, _factor(interval.missing, is_gap))


def _levels(schema: Schema, levels: Levels, subject: str, spellings: columns.Spellings) -> Clause:
    def among(chosen: Iterable[Level]) -> str:
        spelt = [spelling for level in chosen for spelling in spellings.get(level, ())]
        if all(isinstance(spelling, str) for spelling in spelt):
            return is_one_of_texts(subject, cast(list[str], spelt))
        return is_one_of(subject, list(map(literal, spelt)))

    feature = cast(Discrete, schema[levels.subject])
    inside = among(levels.in_order(schema))
    if feature.other is not None:
        is_gap = columns.is_gap(feature)
        if feature.other in levels.levels:  # Said of the rest, so that unlisted values pass.
            rest = among(level for level in spellings if level not in levels.levels)
            inside = f"(NOT {is_gap} AND ({rest}) IS NOT TRUE)"
        if levels.missing:
            return Clause(f"({is_gap} OR {inside})", _factor(levels.missing, is_gap))
    if not levels.missing:
        return Clause(inside)
    # Said of the other levels, so that NULL and an unseen level both pass.
    outside = among(level for level in spellings if level not in levels.levels)
    return Clause(f"({outside}) IS NOT TRUE", _factor(levels.missing, f"({inside}) IS NOT TRUE"))


def _branch(write: Writer, branch: Branch) -> Clause:
    """With surrogates, the first test that can place the row gives the number of its child."""
    askers = [(branch.test, range(branch.test.n_branches))]
    askers += [(s.test, s.branches) for s in branch.routing.surrogates]  # type: ignore[misc]
    chosen = case(
        (write(side.with_missing(0)).test, str(child))
        for test, children in askers
        for side, child in zip(test.narrow({}), children)
        if child is not None
    )
    shares = branch.routing.shares
    if not shares or not shares[branch.child]:
        return Clause(f"{chosen} = {branch.child}")
    test = f"COALESCE({chosen} = {branch.child}, TRUE)"
    return Clause(test, _factor(shares[branch.child], f"{chosen} IS NULL"))

"""Whether a row meets a condition, and what share of it does, in SQL."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import cast

from toolz import keyfilter, unique

from treealg.core.conditions import Condition, Interval, Levels
from treealg.core.nodes import Split
from treealg.core.plain import Level
from treealg.core.rules import Branch, extended
from treealg.core.schema import Continuous, Discrete, Schema
from treealg.core.tests import Test
from treealg.io.sql import columns
from treealg.io.sql.dialects import COMMON, Dialect
from treealg.io.sql.syntax import case, fraction, is_one_of, literal


def sides(test: Test) -> list[Condition]:
    """What holds on each branch of a test."""
    return test.narrow({})[:-1]


def edges(split: Split) -> list[Condition | Branch]:
    """The condition that leads to each child."""
    return [edge for path in extended(split, {}) for edge in path.values()]


def gap_share(condition: Condition | Branch) -> float:
    """The share that meets a condition, of a row that cannot answer it."""
    if isinstance(condition, Branch):
        return condition.routing.shares[condition.child]
    return condition.missing or 0.0


class Conditions:
    """Writes the conditions of one tree.

    `reader` is the tree's schema or that of its ensemble, which may tell more levels apart.
    `grouped` has what stands for some features: a name that is NULL for a gap, and its values.
    """

    def __init__(
        self,
        sql: Dialect,
        schema: Schema,
        reader: Schema,
        grouped: Mapping[str, tuple[str, columns.Spellings]] = frozendict(),
    ) -> None:
        @cache
        def spelt(name: str) -> tuple[str, columns.Spellings]:
            if name in grouped:
                return grouped[name]
            subject, spellings = columns.levels(sql, cast(Discrete, reader[name]))
            return subject, keyfilter(cast(Discrete, schema[name]).codes.__contains__, spellings)

        self.sql, self.schema, self._spelt, self.grouped = sql, schema, spelt, grouped

    def holds(self, condition: Condition | Branch) -> str:
        """True if any part of a row meets the condition."""
        if gap_share(condition):
            return f"COALESCE({self._verdict(condition)}, TRUE)"
        if isinstance(condition, Branch):
            return self._verdict(condition)
        if isinstance(condition, Levels):
            return self._among(condition)
        is_cut = condition.low is None and condition.high < math.inf
        if is_cut and isinstance(name := condition.subject, str):
            return columns.at_most(self.sql, cast(Continuous, self.schema[name]), condition.high)
        return self._verdict(condition)

    def share(self, condition: Condition | Branch) -> str:
        """The part of a row that meets the condition."""
        gap = fraction(self.sql, gap_share(condition))
        if isinstance(condition, Levels) and condition.subject not in self.grouped:
            return self.choice([(condition, "1"), (self._rest(condition), "0")], gap, " ")
        return f"COALESCE({self.sql.indicator.format(self._verdict(condition))}, {gap})"

    def choice(self, arms: Sequence[tuple[Condition, str]], otherwise: str, gap: str = "\n") -> str:
        """The answer for the side of one test that a row is on. A gap gets the other answer."""
        if len(arms) > 1 and isinstance(first := arms[0][0], Levels) and not self._other(first):
            spelt = [(self._spellings(cast(Levels, side)), answer) for side, answer in arms]
            subject, _ = self._spelt(first.subject)
            # A WHEN for each value repeats answers, and a WHEN for each list repeats the subject.
            repeated = sum(len(f"WHEN THEN {answer}") * len(own[1:]) for own, answer in spelt)
            if repeated <= len(subject) * len(arms[1:]) * (self.sql is not COMMON):
                whens = [(literal(self.sql, v), answer) for own, answer in spelt for v in own]
                return case(whens, otherwise, subject, gap)
        tests = [(self.holds(side.with_missing(0)), answer) for side, answer in arms]
        return case(tests, otherwise, gap=gap)

    def _verdict(self, condition: Condition | Branch) -> str:
        """True or false if a row can answer, and else NULL."""
        if isinstance(condition, Interval):
            return self._within(condition)
        if isinstance(condition, Levels):
            if condition.subject in self.grouped and condition.levels:
                return self._among(condition)
            arms = [(condition, "TRUE"), (self._rest(condition), "FALSE")]
            return self.choice(arms, "NULL", " ")
        test, child = condition.test, condition.child
        verdicts = [self._leads_to(child, test, range(test.n_branches))]
        verdicts += [
            self._leads_to(child, s.test, s.branches) for s in condition.routing.surrogates
        ]
        return f"COALESCE({', '.join(verdicts)})"

    def _leads_to(self, child: int, test: Test, children: Iterable[int | None]) -> str:
        """The verdict on whether a test, whose branches lead to some children, leads to this."""
        ways = [(side, to == child) for side, to in zip(sides(test), children) if to is not None]
        chosen = [side for side, is_chosen in ways if is_chosen]
        if len(chosen) == 1 and len(ways) == test.n_branches:
            return self._verdict(chosen[0])
        return self.choice([(side, literal(self.sql, is_so)) for side, is_so in ways], "NULL", " ")

    def _within(self, interval: Interval) -> str:
        ends = {} if interval.low is None else {">": interval.low}
        ends |= {} if interval.high == math.inf else {"<=": interval.high}
        if isinstance(interval.subject, str):
            feature = cast(Continuous, self.schema[interval.subject])
            subject = columns.measure(self.sql, feature, ends.values())
        else:
            feature = Continuous("")
            subject = columns.weighted_sum(self.sql, self.schema, interval.subject)
        if not interval.has_values or not ends:
            answer = literal(self.sql, interval.has_values)
            return case([(f"{subject} IS NOT NULL", answer)], gap=" ")
        return " AND ".join(
            f"{subject} {columns.comparison(self.sql, feature, sign, end)}"
            for sign, end in ends.items()
        )

    def _among(self, levels: Levels) -> str:
        subject, _ = self._spelt(levels.subject)
        if not (feature := self._other(levels)) or feature.other not in levels.levels:
            return is_one_of(self.sql, subject, self._spellings(levels))
        rest = self._among(self._rest(levels))  # Said of the rest, so that unlisted values pass.
        return f"({columns.has_value(self.sql, feature)} AND ({rest}) IS NOT TRUE)"

    def _other(self, levels: Levels) -> Discrete | None:
        """The feature, if it reads unlisted values as one of its levels."""
        feature = cast(Discrete, self.schema[levels.subject])
        return None if feature.other is None or feature.name in self.grouped else feature

    def _rest(self, levels: Levels) -> Levels:
        feature = cast(Discrete, self.schema[levels.subject])
        return Levels(levels.subject, frozenset(feature.levels) - levels.levels)

    def _spellings(self, levels: Levels) -> list[Level]:
        _, spellings = self._spelt(levels.subject)
        ordered = levels.in_order(self.schema)
        return list(unique(each for level in ordered for each in spellings.get(level, ())))

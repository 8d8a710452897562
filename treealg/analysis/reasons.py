"""A sufficient reason: conditions that hold of a row, and of no row with another prediction."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import cast

from attrs import evolve

from treealg.algebra.restriction import holding
from treealg.core.conditions import Condition, Interval, Levels, Region, Subject, anything
from treealg.core.nodes import Node, splits_of
from treealg.core.plain import Level
from treealg.core.recursion import top_down
from treealg.core.rules import RuleList, rule_test
from treealg.core.schema import Discrete, Schema
from treealg.core.tests import Partition
from treealg.runtime.errors import BudgetError

type Suffices = Callable[[Region], bool]
"""Whether every row of a region gets the prediction. It is all that is asked of the model."""

type Cut = tuple[Subject, float]
"""A threshold on a feature or on a weighted sum."""

type _Holds = Callable[[Condition], bool]


def sufficient_reason(
    schema: Schema, row: Mapping[str, float], cuts: Sequence[Cut], suffices: Suffices
) -> tuple[Condition, ...]:
    """Conditions on a row of a matrix that suffice, and of which none can be dropped or widened.

    Features are freed one by one, and then the others are widened one by one. Each step only adds
    rows, so what had to stay at one step still has to at the end. A freed feature may be missing
    if it is in the row.
    """
    region: dict[Subject, Condition] = {n: holding(schema[n], [x]) for n, x in row.items()}
    kept: list[str] = []
    for name in reversed(list(row)):
        if suffices(freer := region | {name: anything(schema, name, region[name].missing)}):
            region = freer
        else:
            kept.insert(0, name)

    def holds(condition: Condition) -> bool:
        try:
            return suffices(region | {condition.subject: condition})
        except BudgetError:  # The narrower condition is a reason too.
            return False

    for name in kept:
        if isinstance(own := region[name], Levels):
            region[name] = _more_levels(own, cast(Discrete, schema[name]).levels, holds)
        else:
            region[name] = _wider(own, _ends(name, row[name], cuts), holds)
    return tuple(region[name] for name in kept)


def cuts_of(root: Node) -> Iterator[Cut]:
    """Every threshold under a node, those of surrogates and rule lists too."""
    if isinstance(listed := rule_test(root), RuleList):
        intervals = (c for rule in listed.rules for c in rule if isinstance(c, Interval))
        yield from (
            (c.subject, end) for c in intervals for end in (c.low, c.high) if end is not None
        )
        return
    for split in splits_of(root):
        tests = split.test, *(surrogate.test for surrogate in split.routing.surrogates)
        yield from ((t.subject, t.threshold) for t in tests if not isinstance(t, Partition))


def _more_levels(own: Levels, levels: Iterable[Level], holds: _Holds) -> Levels:
    """The condition with every other level that also suffices. They are tried by halves."""

    def attempt(some: list[Level]) -> tuple[list[Level], list[list[Level]]]:
        if not some or holds(Levels(own.subject, some)):
            return some, []
        return [], [some[: len(some) // 2], some[len(some) // 2 :]] if len(some) > 1 else []

    others = [level for level in levels if level not in own.levels]
    return evolve(own, levels=own.levels.union(*top_down(others, attempt)))


def _wider(own: Interval, ends: Sequence[float], holds: _Holds) -> Interval:
    """The widest interval around this one, of those with these ends, that suffices.

    A gap lies in no interval, so it takes the lowest values if they will do, or else the highest.
    """
    if not own.has_values:
        tails = [evolve(own, low=None, high=end) for end in ends[:1]]
        tails += [evolve(own, low=end) for end in ends[-1:]]
        if not (own := next(filter(holds, tails), own)).has_values:
            return own

    def widest(choices: list[Interval]) -> Interval:
        return choices[bisect_left(choices, True, 1, key=lambda c: not holds(c)) - 1]

    if own.low is not None:
        lows = [*(end for end in reversed(ends) if end < own.low), None]
        own = widest([own, *(evolve(own, low=low) for low in lows)])
    return widest([own, *(evolve(own, high=end) for end in (*ends, math.inf) if end > own.high)])


def _ends(name: str, number: float, cuts: Sequence[Cut]) -> list[float]:
    """Where an interval on a feature may end, in order.

    Those are its thresholds. Under a linear test the prediction can change anywhere, so they also
    include round numbers at every distance from the row's value.
    """
    ends = {threshold for subject, threshold in cuts if subject == name}
    sums = ((dict(subject), t) for subject, t in cuts if not isinstance(subject, str))
    sizes = [abs(threshold / weights[name]) for weights, threshold in sums if name in weights]
    if sizes and abs(number) < 1e300:
        power = round(math.log10(min(max(abs(number), *sizes), 1e300) or 1))
        for place in range(power - 12, power + 7):
            ends |= {round(number + k * 10.0**place, -place) + 0.0 for k in range(-9, 10)}
    return sorted(ends - {math.inf})

"""From whatever a caller gave as a criterion to the parts that the engine runs."""

import functools
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from attrs import evolve

from treealg.core.schema import Task
from treealg.criteria.criterion import Criterion, RowCriterion
from treealg.criteria.deviance import poisson
from treealg.criteria.gains import gain, information_gain, squared_error
from treealg.criteria.impurities import gini, is_concave
from treealg.criteria.quantiles import absolute_error
from treealg.criteria.statistics import USUAL, RowError, Statistics
from treealg.data.dataset import Dataset, settle
from treealg.runtime.errors import BadTypeError, named, require_type
from treealg.runtime.parts import Part, name_of, unwrapped

AnyCriterion: TypeAlias = Criterion | RowCriterion
CriterionLike: TypeAlias = AnyCriterion | Callable[..., Any] | str


@functools.cache
def by_name() -> dict[str, AnyCriterion]:
    """The criteria that have names, as in scikit-learn."""
    # It is made by a combinator, and those take names too.
    from treealg.criteria.association import gain_ratio

    return {
        "gini": gain(gini),
        "entropy": information_gain,
        "log_loss": information_gain,
        "gain_ratio": gain_ratio,
        "squared_error": squared_error,
        "absolute_error": absolute_error,
        "poisson": poisson,
    }


def as_criterion(given: CriterionLike) -> AnyCriterion:
    """A criterion from a name, a function, a configured part or a declared impurity."""
    if isinstance(given, str):
        given = named("criterion", given, by_name())
    if is_concave(given):
        given = gain(given)  # type: ignore[arg-type]
    built = unwrapped(given)
    if isinstance(built, Criterion | RowCriterion):
        name = repr(given) if isinstance(given, Part) else built.name
        return built if name == built.name else evolve(built, name=name)
    if not callable(built):
        raise BadTypeError(
            f"A criterion is a function of Candidates, such as gain(gini), not {given!r}."
        )
    return Criterion(built, name=name_of(given))


def own_error(given: Any) -> RowError | None:
    """The error that a criterion, its name or its statistics have in place of squared error."""
    built = by_name().get(given) if isinstance(given, str) else unwrapped(given)
    return getattr(unwrapped(getattr(built, "statistics", built)), "error", None)


_DEFAULTS = {"classification": as_criterion(gain(gini)), "regression": squared_error}


def resolve(
    data: Dataset, criterion: CriterionLike | None, statistics: Statistics | None = None
) -> tuple[Dataset, AnyCriterion, Statistics]:
    """The data with its task settled, and the criterion and statistics to learn it with."""
    chosen = None if criterion is None else as_criterion(criterion)
    asker = "`statistics`" if statistics else f"The criterion {chosen!r}"
    statistics = unwrapped(statistics or (chosen.statistics if chosen else None))
    task: Task | None = None
    if statistics is not None:
        require_type("statistics", statistics, Statistics, "Write Statistics(terms, value).")
        task = statistics.task
    data = settle(data, task, asker)
    chosen = chosen or _DEFAULTS[data.task]
    statistics = statistics or USUAL[data.task]
    if data.schema.loss and isinstance(chosen, Criterion) and statistics == USUAL[data.task]:
        # CART's altered priors: a class weighs as much as misplacing it costs.
        score, costs = chosen.score, np.sum(data.schema.loss, axis=1)
        chosen = evolve(chosen, score=lambda c: score(c.scaled(costs)), name=repr(chosen))
    return data, chosen, statistics

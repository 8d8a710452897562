"""From whatever a caller gave as a criterion to the parts that the engine runs."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from attrs import evolve

from treealg.core.estimand import Estimand, Kind
from treealg.core.schema import Schema, Task
from treealg.criteria.criterion import Criterion, RowCriterion
from treealg.criteria.deviance import poisson
from treealg.criteria.gains import gain, information_gain, squared_error
from treealg.criteria.impurities import gini, is_concave
from treealg.criteria.quantiles import absolute_error, quantile_loss, quantiles
from treealg.criteria.statistics import USUAL, Statistics, class_counts
from treealg.data.dataset import Dataset, settle
from treealg.runtime.errors import BadTypeError, BadValueError, named, require_type
from treealg.runtime.parts import Part, name_of, unwrapped
lazy from treealg.criteria.association import gain_ratio

type AnyCriterion = Criterion | RowCriterion
type CriterionLike = AnyCriterion | Callable[..., Any] | str


@functools.cache
def by_name() -> dict[str, AnyCriterion]:
    """The criteria that have names, as in scikit-learn."""
    # It is made by a combinator, and those take names too.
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


def statistics_of(given: Any) -> Statistics | None:
    """Statistics themselves, or those that a criterion or its name declares."""
    built = unwrapped(as_criterion(given) if isinstance(given, str) else given)
    found = unwrapped(getattr(built, "statistics", built))
    return found if isinstance(found, Statistics) else None


_DEFAULTS = {"classification": as_criterion(gain(gini)), "regression": squared_error}
_MEAN = Estimand()
_BY_KIND: dict[Kind, AnyCriterion] = {"median": absolute_error, "rate": poisson}


def criterion_for(schema: Schema) -> AnyCriterion:
    """The built-in criterion whose values are what a tree's estimate, or else the usual one."""
    if (q := schema.estimand.q) is not None:
        return as_criterion(quantile_loss(q))
    usual = _DEFAULTS["classification" if schema.classes else "regression"]
    return _BY_KIND.get(schema.estimand.kind, usual)


def unknown_values(schema: Schema, cause: str, setting: str) -> BadValueError:
    """The error for new values that the tree's record cannot give."""
    usual = "information_gain for class shares" if schema.classes else "squared_error for means"
    return BadValueError(
        f"This tree's values {cause}, and a tree keeps no functions. Say what to estimate with "
        f"{setting}=: your own, or {usual}."
    )


def recorded_statistics(schema: Schema, setting: str = "statistics") -> Statistics | None:
    """The statistics of what a tree estimates. For a mean, None: the target's usual ones."""
    if schema.estimand.constrained:
        raise unknown_values(
            schema, "obey monotonic= or a State, which new ones would not", setting
        )
    if schema.estimand.kind == "own" or schema.estimand.own_value:
        raise unknown_values(schema, "come from statistics of your own or unlike trees", setting)
    return None if schema.estimand.kind == "mean" else statistics_of(criterion_for(schema))


def estimand_of(statistics: Statistics) -> Estimand:
    """What statistics estimate. Whatever is not a built-in's, part for part, is the user's own."""
    if statistics in USUAL.values() or evolve(statistics, error=None) in USUAL.values():
        return _MEAN
    if evolve(statistics, value=class_counts.value) == class_counts:
        return Estimand(derived=True, own_value=True)
    for kind, criterion in _BY_KIND.items():
        if statistics == criterion.statistics:
            return Estimand(kind)
    centre = statistics.centre
    q = centre.args[0] if isinstance(centre, Part) and centre.factory is quantiles else None
    if q is not None and statistics == quantile_loss(q).statistics:
        return Estimand("quantile", float(q))
    return Estimand("own")


def resolve(
    data: Dataset, criterion: CriterionLike | None, statistics: Statistics | None = None
) -> tuple[Dataset, AnyCriterion, Statistics]:
    """The data under the schema of its tree, and the criterion and statistics to learn it with."""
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
    estimand = estimand_of(statistics)
    if (priors := data.schema.estimand.priors) is not None:
        estimand = evolve(estimand, priors=priors)
    if estimand != data.schema.estimand:
        data = evolve(data, schema=data.schema.estimating(estimand))
    if data.schema.loss and isinstance(chosen, Criterion) and statistics == USUAL[data.task]:
        # CART's altered priors: a class weighs as much as misplacing it costs.
        score, costs = chosen.score, np.sum(data.schema.loss, axis=1)
        chosen = evolve(chosen, score=lambda c: score(c.scaled(costs)), name=repr(chosen))
    return data, chosen, statistics

"""An ensemble in SQL: a term for each tree, and the link around their sum."""

import math
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from treealg.core.ensemble import Ensemble
from treealg.core.links import Link
from treealg.core.lowering import checked_or_list
from treealg.core.nodes import leaves_of, splits_of
from treealg.core.plain import Value
from treealg.core.rules import rule_test
from treealg.core.terms import margin_shape, term
from treealg.core.tree import Tree
from treealg.io.sql.syntax import case, double, literal
from treealg.io.sql.values import (
    Arms,
    best_class,
    budget,
    divides,
    first_match,
    mixture,
    naming,
    refusals,
    rules_within,
    total,
)
from treealg.runtime.arrays import TIE, Floats, lowest_tie
from treealg.runtime.errors import BadValueError

_LINKS: dict[Link, str] = {
    "identity": "{0}",
    "logistic": "(1e0 / (1e0 + EXP(-{0})))",
    "step": "CAST({0} > 0 AS DOUBLE)",
    "exp": "EXP({0})",
    "softplus": "(({0} + ABS({0})) / 2 + LN(1e0 + EXP(-ABS({0}))))",
    "signed_square": "({0} * ABS({0}))",
}
"""The links that act on each position of the margin alone."""

_Dot: TypeAlias = Callable[[Floats], str]
"""Writes the scaled margin's positions, times these coefficients and added up."""


def sum_sql(model: Ensemble, position: int | None, max_size: int) -> tuple[Arms, str]:
    """The arms for refused rows, and the prediction or the share of the class at a `position`."""
    trees, spend = list(map(checked_or_list, model)), budget(max_size)
    refusers = (
        rules_within(tree, False, spend, model.schema) for tree in trees if _may_refuse(tree)
    )
    arms = [arm for found in refusers for arm in refusals(found)]
    dot, schema = _dot_writer(model, trees, max_size), model.schema
    if schema.classes is not None and position is None:
        return arms, _label(model, dot, max_size)
    if schema.classes is not None and position is not None:
        return arms, _share(model, dot, position)
    if margin_shape(model):
        raise BadValueError(
            "A SQL expression gives one value, but this ensemble predicts several. Export each in "
            "turn, as an Ensemble of only the trees or values for it."
        )
    return arms, _linked(model, dot(np.ones(1)))


def _may_refuse(tree: Tree) -> bool:
    return not rule_test(tree.root) and not all(s.routing.shares for s in splits_of(tree.root))


def _dot_writer(model: Ensemble, trees: Sequence[Tree], max_size: int) -> _Dot:
    conditions, spend = budget(max_size), budget(max_size)
    rules = [rules_within(tree, not divides(tree), conditions, model.schema) for tree in trees]

    def dot(coefficients: Floats) -> str:
        coefficients = coefficients * model.scale
        constant, terms = float((coefficients * model.offset).sum()), []
        for number, (tree, found) in enumerate(zip(trees, rules)):
            if model.outputs and not coefficients[model.outputs[number]]:
                continue
            amount = _amounts(tree, term(model, number), coefficients)
            low, high = min(amount.values()), max(amount.values())
            if math.isclose(low, high, rel_tol=1e-14):  # As the total of its shares is.
                constant += high
            elif divides(tree):
                terms.append(mixture(found, amount.__getitem__, spend))
            else:
                terms.append(case(*first_match(found, amount.__getitem__, spend), " "))
        return total([double(constant), *terms])

    return dot


def _amounts(tree: Tree, adds: Callable[[Value], Floats], by: Floats) -> dict[Value, float]:
    used = by != 0
    return {leaf.value: float(adds(leaf.value)[used] @ by[used]) for leaf in leaves_of(tree.root)}


def _linked(model: Ensemble, margin: str) -> str:
    return naming(model.schema, "z", [margin], lambda z: _LINKS[model.link].format(*z))


def _softmax(margins: Sequence[str], position: int) -> str:
    """Differences from the class's own margin keep the powers from overflowing all at once."""
    own, rivals = margins[position], [*margins[:position], *margins[position + 1 :]]
    return f"(1e0 / {total(['1e0', *(f'EXP({rival} - {own})' for rival in rivals)])})"


def _share(model: Ensemble, dot: _Dot, position: int) -> str:
    if not (shape := margin_shape(model)):
        second = _linked(model, dot(np.ones(1)))
        return second if position else f"(1e0 - {second})"
    units = np.eye(shape[0])
    if model.link == "softmax":
        return naming(model.schema, "z", [*map(dot, units)], lambda z: _softmax(z, position))
    if model.link != "identity":
        return _linked(model, dot(units[position]))
    return naming(
        model.schema,
        "z",
        [dot(units[position]), dot(np.ones(shape))],
        lambda z: f"({z[0]} / {case([(f'{z[1]} > 0', z[1])], '1e0')})",
    )


def _label(model: Ensemble, dot: _Dot, max_size: int) -> str:
    schema, classes = model.schema, model.schema.classes or ()
    units = np.eye(len(classes))
    merits = schema.merits(units)  # A row for each share, and a column for each label.
    if len(classes) == 2 and (not margin_shape(model) or model.link == "identity"):
        first, second = merits[:, 0] - lowest_tie(merits[:, 1])
        if margin_shape(model):
            lead = dot(np.array([first, second]))
        else:
            lead = f"{double(first)} + {double(second - first)} * {_share(model, dot, 1)}"
        return case([(f"{lead} >= 0", literal(classes[0]))], literal(classes[1]))
    if model.link == "identity":
        return best_class(schema, [*map(dot, merits.T)], max_size)
    if model.link == "softmax" and schema.loss is None:
        return best_class(schema, [*map(dot, units)], max_size, lambda rival: f"{rival} - {TIE}")

    def by_shares(margins: Sequence[str]) -> str:
        shares = [
            _softmax(margins, i) if model.link == "softmax" else _LINKS[model.link].format(margin)
            for i, margin in enumerate(margins)
        ]
        sums = [total([f"{double(c)} * {p}" for c, p in zip(own, shares) if c]) for own in merits.T]
        return best_class(schema, sums, max_size)

    return naming(schema, "z", [*map(dot, units)], by_shares)

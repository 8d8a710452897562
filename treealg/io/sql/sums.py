"""A sum of trees in SQL: a term for each tree, the link around them, and the best class."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from attrs import frozen

from treealg.core.ensemble import Ensemble
from treealg.core.links import Link
from treealg.core.nodes import leaves_of
from treealg.core.plain import Level, Value
from treealg.core.terms import margin_shape, term
from treealg.core.tree import Tree
from treealg.io.sql.conditions import Conditions
from treealg.io.sql.dialects import Dialect
from treealg.io.sql.names import Formula, let
from treealg.io.sql.syntax import budget, case, chain, double, literal, total
from treealg.io.sql.trees import tree_sql
from treealg.runtime.arrays import TIE, Floats, lowest_tie
from treealg.runtime.errors import BadValueError

_LINKS: dict[Link, Callable[[str, Callable[[str], str]], str]] = {
    "identity": lambda z, exp: z,
    "logistic": lambda z, exp: f"(1 / (1 + {exp(f'-({z})')}))",
    "step": lambda z, exp: f"CASE WHEN {z} > 0 THEN 1e0 ELSE 0e0 END",
    "exp": lambda z, exp: f"EXP({z})",
    "softplus": lambda z, exp: f"(({z} + ABS({z})) / 2 + LN(1 + {exp(f'-ABS({z})')}))",
    "signed_square": lambda z, exp: f"({z} * ABS({z}))",
}
"""The links that act on each position of the margin alone, given an EXP that cannot overflow."""

_TIE = "{0} - {tie} * ABS({0})"


@frozen
class Sum:
    """Writes what an ensemble, whose checked trees these are, gives a row that it accepts."""

    sql: Dialect
    model: Ensemble
    trees: Sequence[tuple[Tree, Conditions]]
    max_size: int

    def number(self) -> str:
        """The prediction, if there are no classes. With two, the share of the second."""
        if margin_shape(self.model):
            raise BadValueError(
                "A SQL expression gives one value, but this ensemble predicts several. Export each "
                "in turn, as an Ensemble of only the trees or values for it."
            )
        return self._let("z", [self._dot(np.ones(1))], lambda z: self._linked(z, 0))

    def share(self, position: int) -> str:
        """The probability of one class."""
        if not (shape := margin_shape(self.model)):
            return self.number() if position else f"(1 - {self.number()})"
        units = np.eye(shape[0])
        if self.model.link == "softmax":
            return self._let("z", [*map(self._dot, units)], lambda z: self._linked(z, position))
        own = self._dot(units[position])
        if self.model.link != "identity":
            return self._linked([own], 0)
        whole = self._dot(np.ones(shape))
        return self._let(
            "z", [own, whole], lambda z: f"({z[0]} / {case([(f'{z[1]} > 0', z[1])], '1', gap=' ')})"
        )

    def label(self) -> str:
        """The class with the best merit."""
        sql, model, classes = self.sql, self.model, self.model.schema.classes or ()
        units = np.eye(len(classes))
        merits = model.schema.merits(units)  # A row for each share, and a column for each label.
        is_scalar, is_linear = not margin_shape(model), model.link == "identity"
        if model.schema.loss is None and (is_scalar or (is_linear and self._adds_to_one())):
            shares = [self.number()] if is_scalar else self._dots(units[len(classes) == 2 :])
            return self._likeliest(shares)
        if len(classes) == 2 and (is_scalar or is_linear):
            first, second = merits[:, 0] - lowest_tie(merits[:, 1])
            if is_scalar:
                lead = f"{double(sql, first)} + {double(sql, second - first)} * {self.number()}"
            else:
                lead = self._dot(np.array([first, second]))
            return case([(f"{lead} >= 0", literal(sql, classes[0]))], literal(sql, classes[1]))
        if is_linear:
            return self._let("m", self._dots(merits.T), self._best)
        if model.link == "softmax" and model.schema.loss is None:
            return self._let("z", self._dots(units), lambda z: self._best(z, "{0} - {tie}"))

        def by_shares(margins: Sequence[str]) -> str:
            shares = [self._linked(margins, i) for i in range(len(margins))]
            terms = [[f"{double(sql, c)} * {p}" for c, p in zip(own, shares)] for own in merits.T]
            return self._let("m", list(map(total, terms)), self._best)

        return self._let("z", self._dots(units), by_shares)

    def _adds_to_one(self) -> bool:
        return self._dot(np.ones(margin_shape(self.model))) == double(self.sql, 1.0)

    def _likeliest(self, shares: Sequence[str]) -> str:
        """From each class's probability, or from the second's alone if there are two."""
        classes = self.model.schema.classes or ()
        if len(classes) == 2:
            return likelier(self.sql, classes, shares[0])
        if len(classes) == 1:
            return literal(self.sql, classes[0])
        at = shares.index(max(shares, key=len))  # The longest is what the others leave.

        def of_rest(rest: Sequence[str]) -> str:
            left = f"(1 - ({chain(' + ', rest)}))"
            return self._best([*rest[:at], left, *rest[at:]], "{0} * (1 - {tie})")

        return self._let("p", [*shares[:at], *shares[at + 1 :]], of_rest)

    def _best(self, merits: Sequence[str], tie: str = _TIE) -> str:
        return best(self.sql, self.model.schema.classes or (), merits, self.max_size, tie)

    def _linked(self, margins: Sequence[str], position: int) -> str:
        """Softmax takes differences from the own margin, so the powers cannot all overflow."""
        own, exp = margins[position], self.sql.exp.format
        if self.model.link != "softmax":
            return _LINKS[self.model.link](own, exp)
        rivals = [*margins[:position], *margins[position + 1 :]]
        return f"(1 / {total(['1e0', *(exp(f'{rival} - {own}') for rival in rivals)])})"

    def _dots(self, rows: Floats) -> list[str]:
        spend = budget(self.max_size)
        return [spend(self._dot(coefficients)) for coefficients in rows]

    def _dot(self, coefficients: Floats) -> str:
        """The scaled margin's positions, times these coefficients and added up."""
        model, spend = self.model, budget(self.max_size)
        coefficients = coefficients * model.scale
        constant, terms = float((coefficients * model.offset).sum()), []
        for number, (tree, conditions) in enumerate(self.trees):
            if model.outputs and not coefficients[model.outputs[number]]:
                continue
            amount = _amounts(tree, term(model, number), coefficients)
            low, high = min(amount.values()), max(amount.values())
            if math.isclose(low, high, rel_tol=1e-14):  # As the total of its shares is.
                constant += high
            else:
                text = tree_sql(conditions, tree, amount.__getitem__, self.max_size)
                terms.append(spend(text))
        constant = 1.0 if math.isclose(constant, 1, rel_tol=1e-14) else constant
        offset = [double(self.sql, constant)] if constant or not terms else []
        return total([*offset, *terms])

    def _let(self, stem: str, values: Sequence[str], formula: Formula) -> str:
        return let(self.sql, self.model.schema, stem, values, formula)


def likelier(sql: Dialect, classes: Sequence[Level], second: str) -> str:
    """One of two classes, from the probability of the second."""
    half = double(sql, 1 / (2 - TIE))
    return case([(f"{second} > {half}", literal(sql, classes[1]))], literal(sql, classes[0]))


def best(
    sql: Dialect, classes: Sequence[Level], merits: Sequence[str], max_size: int, tie: str = _TIE
) -> str:
    """The first class whose merit reaches the `tie` of every later one's."""
    *labels, last = (literal(sql, label) for label in classes)
    ties, spend = [tie.format(merit, tie=TIE) for merit in merits], budget(max_size)
    victories = (
        spend(chain(" AND ", [f"{merit} >= {rival}" for rival in ties[i + 1 :]]))
        for i, merit in enumerate(merits[:-1])
    )
    return case(zip(victories, labels), last)


def _amounts(tree: Tree, adds: Callable[[Value], Floats], by: Floats) -> dict[Value, float]:
    used = by != 0
    return {leaf.value: float(adds(leaf.value)[used] @ by[used]) for leaf in leaves_of(tree.root)}

"""The rows at one node: what they add up to, and how a test divides them."""

from collections.abc import Sequence
from copy import replace
from functools import cached_property

import numpy as np
from attrs import evolve, field, frozen

from treealg.core.nodes import Leaf, Node, Split, Summary
from treealg.core.routing import Routing, Surrogate
from treealg.core.schema import Discrete, Feature, Schema
from treealg.core.tests import Linear, Test, Threshold
from treealg.criteria.places import Places
from treealg.criteria.statistics import Sample, Statistics, Terms
from treealg.data.dataset import Dataset
from treealg.growth.state import Families, State
from treealg.runtime.arrays import Array, Flags, Floats, Ints
from treealg.runtime.errors import BadValueError, listed

GAP = -1
"""The answer of a row that lacks what a test reads."""


@frozen(eq=False)
class Rows:
    """The rows of `data` at one node, and the fraction of each that has come this far.

    `x` is `(rows, features)`, with levels as positions and gaps as NaN. `size` counts rows by their
    fractions, and `weight` by their weights too. `key` seeds the node's random draws. `tests` are
    those above the node, and `state` is what the `rule`, if there is one, has handed down to it.

    >>> rows, parts = ta.reference.start(ta.datasets.tax())
    >>> rows.size, rows.depth, rows.value
    (10.0, 0, array([0.7, 0.3]))
    """

    data: Dataset
    statistics: Statistics = field(repr=False)
    index: Ints
    fractions: Floats
    key: int = 0
    depth: int = 0
    parent: Rows | None = field(default=None, repr=False)
    tests: tuple[Test, ...] = ()
    rule: State | None = field(default=None, repr=False)
    state: Array | None = None

    @staticmethod
    def of(data: Dataset, statistics: Statistics, key: int = 0, rule: State | None = None) -> Rows:
        """Every row that has weight, whole."""
        index = np.flatnonzero(data.weights)
        state = np.asarray(rule.start) if rule else None
        return Rows(data, statistics, index, np.ones(len(index)), key, rule=rule, state=state)

    @property
    def schema(self) -> Schema:
        return self.data.schema

    @cached_property
    def x(self) -> Floats:
        return self.data.matrix[self.index]

    @cached_property
    def y(self) -> Array:
        return self.data.y[self.index]

    @cached_property
    def weights(self) -> Floats:
        return self.data.weights[self.index] * self.fractions

    @property
    def size(self) -> float:
        return float(self.fractions.sum())

    @property
    def weight(self) -> float:
        return float(self.weights.sum())

    @property
    def places(self) -> Places:
        """Where the node is, as a batch of one."""
        used = reads(self.schema, self.tests)
        return Places(self.depth, used, None if self.state is None else self.state[None])

    def column(self, feature: Feature) -> Floats:
        """Each row's value of one feature."""
        return self.x[:, self.schema.columns[feature.name]]

    def known_values(self, feature: Feature) -> list[float]:
        """The different values of a feature that occur here, in rising order."""
        x = self.column(feature)
        return sorted(set(x[~np.isnan(x)].tolist()))

    @cached_property
    def sample(self) -> Sample:
        """These rows as a batch of one node, for statistics and selectors."""
        return Sample(self.data, self.index, self.y, self.weights, np.array([0, len(self.y)]))

    @cached_property
    def _centre(self) -> Floats | None:
        return self.statistics.centre(self.sample) if self.statistics.centre else None

    @cached_property
    @np.errstate(all="ignore")
    def terms(self) -> Terms:
        """What the statistics make of each row, per unit of weight."""
        y = self.y if self._centre is None else self.y - self._centre
        terms = self.statistics.terms(replace(self.sample, y=y))
        return terms if isinstance(terms, Terms) else Terms(0 * self.index, 1, np.asarray(terms))

    @cached_property
    def amounts(self) -> Floats:
        """`(rows, sums)`: what each row adds to the node's sums, such as its class's count."""
        if self.parent and not len(self.index):
            return self.parent.amounts[:0]
        count, terms = len(self.index), self.terms
        each = np.reshape(
            np.ones(count) if terms.amounts is None else terms.amounts, (count, 1, -1)
        )
        if not np.isfinite(each).all():
            raise BadValueError("The statistics give a row NaN or infinity. Check the terms.")
        in_slot = np.asarray(terms.slot, int)[:, None, None] == np.arange(terms.slots)[:, None]
        amounts: Floats = (in_slot * each).reshape(count, -1) * self.weights[:, None]
        return amounts

    @cached_property
    @np.errstate(all="ignore")
    def estimate(self) -> Floats:
        """The statistics' value. With no rows, or no value of their own, it is the parent's."""
        if len(self.index):
            own = np.asarray(self.statistics.value(self.amounts.sum(0, keepdims=True)), float)
            value: Floats = own[0] if self._centre is None else own[0] + self._centre[0]
            if not np.isnan(value).any():
                return value
        if self.parent is None:
            raise BadValueError("The statistics give the root no value, and it has no parent.")
        return self.parent.value

    @cached_property
    def value(self) -> Floats:
        """What a leaf here predicts: its estimate, unless the state has a say."""
        if self.rule is None:
            return self.estimate
        value: Floats = self.rule.values_of(np.array([self.estimate]), self.places.state)[0]
        return value

    @property
    def summary(self) -> Summary:
        return Summary(self.size, self.weight, self.amounts.sum(0))

    def draw(self, purpose: int, column: int) -> float:
        """A number from 0 up to 1 that depends only on its arguments, the seed and the path."""
        return (_splitmix64(self.key, ((purpose + 1) << 32) + column) >> 11) / 2**53


def _splitmix64(seed: int, position: int) -> int:
    """One output of the SplitMix64 generator."""
    bits = (seed + position * 0x9E3779B97F4A7C15) % 2**64
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
    return bits ^ bits >> 31


def reads(schema: Schema, tests: Sequence[Test]) -> Flags:
    """`(1, features)`: whether any of the tests reads each feature."""
    return np.array([[any(name in test.features for test in tests) for name in schema.names]], bool)


def ask(schema: Schema, x: Floats, test: Test, surrogates: Sequence[Surrogate] = ()) -> Ints:
    """The branch of each row of `x`: by the test, or the first surrogate that can tell, or GAP."""
    if isinstance(test, Linear):
        with np.errstate(all="ignore"):
            values = np.asarray(sum(by * x[:, schema.columns[name]] for name, by in test.terms))
    else:
        values = x[:, schema.columns[test.feature]]
    if isinstance(test, Threshold | Linear):
        answers = np.where(np.isnan(values), GAP, values > test.threshold)
    else:
        feature = schema[test.feature]
        assert isinstance(feature, Discrete)
        branch_of = {level: branch for branch, group in enumerate(test.groups) for level in group}
        by_code = np.array([*(branch_of[level] for level in feature.levels), GAP])
        answers = by_code[np.where(np.isnan(values), GAP, values).astype(int)]
    for surrogate in surrogates if GAP in answers else ():
        leads_to = np.array([GAP if to is None else to for to in (*surrogate.branches, None)])
        answers = np.where(answers == GAP, leads_to[ask(schema, x, surrogate.test)], answers)
    return answers


def branch_shares(schema: Schema, x: Floats, test: Test, routing: Routing) -> Floats:
    """`(children, rows)`: the share of each row of `x` that each child of a split takes."""
    answers = ask(schema, x, test, routing.surrogates)
    if not routing.shares and GAP in answers:
        raise BadValueError(
            f"A row is missing {listed(test.features)}, and the split that tests it refuses such "
            'rows. Fill the gap, or choose another routing, such as "majority".'
        )
    of_gaps = np.array(routing.shares or [0.0] * test.n_branches)
    return np.where(answers == GAP, of_gaps[:, None], answers == np.arange(len(of_gaps))[:, None])


def divide(rows: Rows, test: Test, routing: Routing) -> list[Rows]:
    """The rows of each child. A row that the test cannot answer goes where the routing says.

    >>> rows, parts = ta.reference.start(ta.datasets.tax())
    >>> [side.size for side in divide(rows, ta.Threshold("TaxableIncome", 80), ta.Routing())]
    [3.0, 7.0]
    """

    def child(branch: int, fractions: Floats) -> Rows:
        here, key = fractions > 0, _splitmix64(rows.key, 1 + branch)
        place = rows.depth + 1, rows, (*rows.tests, test), rows.rule
        return Rows(rows.data, rows.statistics, rows.index[here], fractions[here], key, *place)

    shares = branch_shares(rows.schema, rows.x, test, routing)
    children = [child(branch, rows.fractions * share) for branch, share in enumerate(shares)]
    return hand_down(rows, rows.rule, test, children) if rows.rule else children


def hand_down(rows: Rows, rule: State, test: Test, children: Sequence[Rows]) -> list[Rows]:
    """The children, each with the state that it gets from its parent."""
    weights = np.array([child.weight for child in children])
    values = np.array([child.estimate for child in children])
    split = rows.places, np.array([0]), reads(rows.schema, [test]), lambda: [test]
    states = rule.of_children(Families(*split, np.array([len(children)]), weights, values))
    return [evolve(child, state=np.asarray(own)) for child, own in zip(children, states)]


def leaf(rows: Rows) -> Leaf:
    """The leaf that predicts for these rows.

    >>> leaf(ta.reference.start(ta.datasets.tax())[0])
    Leaf(value=(0.7, 0.3), summary=Summary(rows=10.0, weight=10.0, sums=(7.0, 3.0)))
    """
    return Leaf(rows.value, rows.summary)


def split(rows: Rows, test: Test, routing: Routing, children: Sequence[Node]) -> Split:
    """The split of these rows, which remembers what it would predict as a leaf.

    >>> rows, parts = ta.reference.start(ta.datasets.tax())
    >>> test, routing = ta.Threshold("TaxableIncome", 80), ta.Routing()
    >>> split(rows, test, routing, [leaf(side) for side in divide(rows, test, routing)]).value
    (0.7, 0.3)
    """
    return Split(test, children, routing, rows.value, rows.summary)

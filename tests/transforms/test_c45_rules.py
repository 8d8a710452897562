"""`c45_rules` against the same method, written with sets of rows."""

from itertools import combinations, compress
from math import lgamma, log

import numpy as np
import pytest

import treealg as ta
from treealg.algebra.description_length import message_bits, rule_bits, shortest_theory
from treealg.algebra.rule_lists import leaf_regions
from treealg.inference.firing import covered
from treealg.pruning.pessimism import extra_errors


class Naive:
    def __init__(self, data):
        self.data, self.all = data, set(data.weights.nonzero()[0].tolist())
        self.weights = data.weights / data.weights[data.weights > 0].mean()

    def rows(self, conditions):
        rows = np.array(sorted(self.all))
        return set(covered(conditions, self.data.schema, self.data.matrix, rows).tolist())

    def wrong(self, label, rows):
        return sum(self.weights[row] for row in sorted(rows) if self.data.y[row] != label)

    def rate(self, conditions, label):
        rows = self.rows(conditions)
        total, wrong = self.weights[sorted(rows)].sum(), self.wrong(label, rows)
        return (wrong + extra_errors(total, wrong, 0.25)) / total

    def generalised(self, conditions, label):
        while len(conditions) > 1:
            shorter = [[c for c in conditions if c != gone] for gone in conditions]
            best = min(shorter, key=lambda rule: self.rate(rule, label))
            if self.rate(best, label) > self.rate(conditions, label):
                break
            conditions = best
        return frozenset(conditions), label

    def ordered(self, rules):
        left, ordered = set(self.all), []
        claims = {label: set() for label in sorted(label for _, label in rules)}
        for conditions, label in rules:
            claims[label] |= self.rows(conditions)
        while claims:
            _, first = min(
                (self.wrong(label, rows & left), label) for label, rows in claims.items()
            )
            left -= claims.pop(first)
            ordered += sorted((r for r in rules if r[1] == first), key=lambda r: self.rate(*r))
        default = min(range(3), key=lambda c: (self.wrong(c, left), self.wrong(c, self.all)))
        return [*ordered, (frozenset(), default)]

    def error(self, rules):
        left, total = set(self.all), 0
        for conditions, label in rules:
            total += self.wrong(label, self.rows(conditions) & left)
            left -= self.rows(conditions)
        return total

    def bits(self, theory, label):
        """Each condition names one of four features and one of two levels."""
        orders = lambda n: lgamma(n + 1) / log(2)  # noqa: E731
        stated = sum(3 * len(rule) - orders(len(rule)) for rule, _ in theory) - orders(len(theory))
        inside, exceptions = set().union(*(self.rows(rule) for rule, _ in theory)), 0
        for rows in (inside, self.all - inside):
            total, wrong = self.weights[sorted(rows)].sum(), self.wrong(label, rows)
            exceptions += orders(total) - orders(wrong) - orders(total - wrong)
        return round(stated / 2 + exceptions, 9)

    def selected(self, rules):
        kept = []
        for label in range(3):
            own = sorted((r for r in rules if r[1] == label), key=lambda r: self.rate(*r))
            theories = [some for n in range(len(own) + 1) for some in combinations(own, n)]
            kept += min(theories, key=lambda theory: self.bits(theory, label))
        return kept

    def rules(self, tree, select):
        leaves = [(c, int(np.argmax(leaf.value))) for c, leaf in leaf_regions(tree) if self.rows(c)]
        rules = list(dict.fromkeys(self.generalised(*leaf) for leaf in leaves))
        rules = self.ordered(self.selected(rules) if select else rules)
        for rule in rules[-2::-1]:
            others = [other for other in rules if other != rule]
            if self.error(others) <= self.error(rules) + 1e-9:
                rules = others
        return rules


def noisy(seed):
    rng = np.random.default_rng(seed)
    x = rng.integers(0, 2, (40, 4))
    y = np.where(rng.random(40) < 0.3, rng.integers(0, 3, 40), x[:, 0] + x[:, 1] * x[:, 2])
    columns = {name: np.array(["no", "yes"])[column] for name, column in zip("pqrs", x.T)}
    weights = rng.exponential(10, 40) * (rng.random(40) < 0.7)
    return ta.dataset(columns, y, classes=[0, 1, 2], weights=weights)


@pytest.mark.parametrize("select", [True, False])
@pytest.mark.parametrize("seed", range(22))
def test_the_rules_are_those_of_the_naive_method(seed, select):
    data = noisy(seed)
    tree = ta.id3(data)
    root = ta.c45_rules(tree, data=data, select=select).root
    found = [(frozenset(rule), leaf.value) for rule, leaf in zip(root.test.rules, root.children)]
    assert found == Naive(data).rules(tree, select)


@pytest.mark.parametrize("confidence", [0, 0.6])
def test_a_bad_confidence_is_refused_even_with_no_rule_to_judge(confidence):
    data = ta.datasets.play_tennis()
    with pytest.raises(ta.TreeAlgError, match="confidence"):
        ta.c45_rules(ta.id3(data, max_depth=0), data=data, confidence=confidence)


def test_a_rules_bits():
    columns = {"x": [1, 2, 3, 4, 5, None], "colour": list("abcdaa")}
    bits = rule_bits(ta.dataset(columns, list("pppqqq")))
    cut, pair = ta.Interval("x", low=2), ta.Levels("colour", ["a", "b"])
    assert bits([cut]) == pytest.approx(np.log2(2 * 4 * 2))
    assert bits([cut, pair]) == pytest.approx(np.log2(2 * 4 * 2 * 2 * 6 / 2))


def test_selection_drops_the_rules_that_fit_noise():
    rng = np.random.default_rng(0)
    x = rng.random((500, 4))
    data = ta.dataset(x, (x[:, 0] > 0.5) ^ (rng.random(500) < 0.15))
    tree = ta.grow(data)
    selected, everything = (ta.c45_rules(tree, data=data, select=each) for each in (True, False))
    clean = ta.dataset(new := rng.random((2000, 4)), new[:, 0] > 0.5)
    assert selected.n_leaves == 2 < everything.n_leaves
    assert ta.score(selected, clean) > ta.score(everything, clean)


def test_a_rare_class_keeps_its_rule_if_it_is_costly_to_miss():
    columns = {name: np.random.default_rng(i).permutation(200) for i, name in enumerate("pqrstuvw")}
    data = ta.dataset(columns, np.where(columns["p"] == 100, "rare", "usual"))
    costly = ta.with_costs(data, loss={("rare", "usual"): 50})
    assert [ta.c45_rules(ta.grow(each), data=each).n_leaves > 1 for each in (data, costly)] == [
        False,
        True,
    ]


def test_a_messages_bits():
    """Two rules cover 1 + 3 of the 6 + 4 rows: so many bits tell the exceptions on each side."""
    length = message_bits(2, 9.0, np.array([1, 3]), np.array([6, 4]))
    assert length == pytest.approx((9 - 1) / 2 + np.log2(4) + np.log2(6))
    assert message_bits(0, 0, np.array([0.5, 0.5]), np.array([0.5, 0.5])) == pytest.approx(
        np.log2(4 / np.pi)
    )


def test_a_feature_with_one_cut_costs_one_bit_for_the_side():
    bits = rule_bits(ta.dataset({"x": [1, 2]}, ["p", "q"]))
    assert bits([ta.Interval("x", low=1)]) == 1


@pytest.mark.parametrize("seed", range(4))
def test_among_many_rules_no_one_change_shortens_the_theory(seed):
    rng = np.random.default_rng(seed)
    is_in = np.arange(60) < 25
    covers = [np.flatnonzero(rng.random(60) < np.where(is_in, 0.3, 0.03)) for _ in range(12)]
    bits, counts = rng.uniform(1, 12, 12), np.column_stack([~is_in, is_in]) * 1.0

    def length(kept):
        rows = list(set().union(*compress(covers, kept)))
        return message_bits(kept.sum(), bits @ kept, counts[rows].sum(0), counts.sum(0))

    kept = shortest_theory(covers, bits, counts)
    assert length(kept) < min(map(length, kept ^ np.eye(12, dtype=bool)))

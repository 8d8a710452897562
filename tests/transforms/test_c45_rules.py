"""`c45_rules` against the same method, written with sets of rows."""

import numpy as np
import pytest

import treealg as ta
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

    def rules(self, tree):
        leaves = [(c, int(np.argmax(leaf.value))) for c, leaf in leaf_regions(tree) if self.rows(c)]
        rules = self.ordered(list(dict.fromkeys(self.generalised(*leaf) for leaf in leaves)))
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


@pytest.mark.parametrize("seed", range(22))
def test_the_rules_are_those_of_the_naive_method(seed):
    data = noisy(seed)
    tree = ta.id3(data)
    root = ta.c45_rules(tree, data=data).root
    found = [(frozenset(rule), leaf.value) for rule, leaf in zip(root.test.rules, root.children)]
    assert found == Naive(data).rules(tree)


@pytest.mark.parametrize("confidence", [0, 0.6])
def test_a_bad_confidence_is_refused_even_with_no_rule_to_judge(confidence):
    data = ta.datasets.play_tennis()
    with pytest.raises(ta.TreeAlgError, match="confidence"):
        ta.c45_rules(ta.id3(data, max_depth=0), data=data, confidence=confidence)

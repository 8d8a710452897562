"""The textbook's recursion, one node at a time, in exact fractions but for logarithms.

It is slow and plain on purpose, and imports nothing from treealg.
"""

import math
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

TIE, NEGLIGIBLE = Fraction(1, 10**9), Fraction(1, 10**12)


class Column(NamedTuple):
    name: str
    kind: str
    levels: tuple = ()


class Row(NamedTuple):
    """`x` has a number, a level or None by name. `y` is a number or the position of a class."""

    x: dict
    y: Fraction
    weight: Fraction
    fraction: Fraction = Fraction(1)


class Candidate(NamedTuple):
    """`test` is a threshold or groups of levels, and `branches` has the known rows of each."""

    feature: str
    test: object
    branches: list


@dataclass
class Node:
    value: object
    rows: Fraction
    weight: Fraction
    feature: str | None = None
    test: object = None
    score: object = None
    shares: list = field(default_factory=list)
    children: list = field(default_factory=list)


def size(rows):
    return sum(row.fraction for row in rows)


def weight(rows):
    return sum(row.weight for row in rows)


def mean(rows):
    return sum(row.weight * row.y for row in rows) / weight(rows)


def class_shares(rows):
    weights = [weight([row for row in rows if row.y == y]) for y in {row.y for row in rows}]
    return [each / sum(weights) for each in weights]


def gini(rows):
    return 1 - sum(p * p for p in class_shares(rows))


def entropy(rows):
    return Fraction(-math.fsum(p * math.log2(p) for p in class_shares(rows)))


def misclassification(rows):
    return 1 - max(class_shares(rows))


def variance(rows):
    centre = mean(rows)
    return sum(row.weight * (row.y - centre) ** 2 for row in rows) / weight(rows)


def reaches(amount, goal):
    return amount >= goal - TIE * abs(goal)


def first_best(items, key):
    keys = [key(item) for item in items]
    best = max(keys)
    return next(item for item, own in zip(items, keys) if reaches(own, best))


def midpoint(low, high):
    if math.isinf(low) or math.isinf(high):
        return 0 if low == -high else low
    middle = float((Fraction(low) + Fraction(high)) / 2)
    return middle if middle < high else low


def having(rows, column, values):
    return [row for row in rows if row.x[column.name] in values]


def threshold_cuts(column, known):
    values = sorted({row.x[column.name] for row in known})
    for i in range(1, len(values)):
        sides = [having(known, column, set(side)) for side in (values[:i], values[i:])]
        yield Candidate(column.name, midpoint(values[i - 1], values[i]), sides)


def ordinal_cuts(column, known):
    """Levels between the two neighbours join the heavier side."""
    levels = column.levels
    seen = [i for i, level in enumerate(levels) if having(known, column, [level])]
    for low, high in zip(seen, seen[1:]):
        left, right = having(known, column, levels[:high]), having(known, column, levels[high:])
        end = high if reaches(weight(left), weight(right)) else low + 1
        yield Candidate(column.name, (levels[:end], levels[end:]), [left, right])


def every_level(column, known):
    groups = tuple((level,) for level in column.levels)
    yield Candidate(column.name, groups, [having(known, column, group) for group in groups])


def every_subset(column, known, by_mean):
    """The cuts along the levels' order come first. Absent levels join the heavier side."""
    seen = [level for level in column.levels if having(known, column, [level])]
    order = sorted(seen, key=lambda level: by_mean and mean(having(known, column, [level])))
    cuts = [2**i - 1 for i in range(1, len(seen))]
    for number in cuts + [n for n in range(1, 2 ** len(seen) // 2) if n not in cuts]:
        chosen = {level for i, level in enumerate(order) if number >> i & 1}
        first = chosen if seen[0] in chosen else set(seen) - chosen
        left, right = having(known, column, first), having(known, column, set(seen) - first)
        if reaches(weight(left), weight(right)):
            first = first | (set(column.levels) - set(seen))
        groups = [[v for v in column.levels if (v in first) == side] for side in (True, False)]
        yield Candidate(column.name, tuple(map(tuple, groups)), [left, right])


@dataclass
class Oracle:
    columns: list
    n_classes: int | None
    impurity: object
    multiway: bool = False
    routing: str = "fractional"
    max_depth: int | None = None
    min_samples_split: float = 2
    min_samples_leaf: float = 1
    min_gain: float | None = None

    def value(self, rows):
        if self.n_classes is None:
            return mean(rows)
        of_class = [[row for row in rows if row.y == y] for y in range(self.n_classes)]
        return [weight(some) / weight(rows) for some in of_class]

    def candidates(self, column, known):
        if column.kind == "continuous":
            return threshold_cuts(column, known)
        if column.kind == "ordinal":
            return ordinal_cuts(column, known)
        if self.multiway:
            return every_level(column, known)
        return every_subset(column, known, by_mean=self.n_classes in (None, 2))

    def is_allowed(self, candidate):
        sizes = [size(rows) for rows in candidate.branches if rows]
        return sum(reaches(each, self.min_samples_leaf) for each in sizes) >= 2

    def offer(self, column, rows):
        """The column's best candidate with its score, in a list that is empty if it has none."""
        known = [row for row in rows if row.x[column.name] is not None]
        allowed = list(filter(self.is_allowed, self.candidates(column, known)))
        if not allowed:
            return []
        before, total = weight(known) * self.impurity(known), weight(rows)

        def scored(candidate):
            saved = before - sum(weight(b) * self.impurity(b) for b in candidate.branches if b)
            return (0 if abs(saved) <= NEGLIGIBLE * before else saved / total), candidate

        return [first_best(list(map(scored, allowed)), key=lambda pair: pair[0])]

    def shares(self, branches):
        weights = list(map(weight, branches))
        if self.routing == "fractional":
            return [each / sum(weights) for each in weights]
        if self.routing == "branch":
            return [0] * len(branches) + [1]
        heaviest = first_best(range(len(weights)), key=weights.__getitem__)
        return [int(i == heaviest) for i in range(len(weights))]

    def grow(self, rows, depth=0, inherited=None):
        rows = [row for row in rows if row.weight]
        node = Node(self.value(rows) if rows else inherited, size(rows), weight(rows))
        if len({row.y for row in rows}) < 2 or depth == self.max_depth:
            return node
        offers = [offer for column in self.columns for offer in self.offer(column, rows)]
        if not offers or not reaches(size(rows), self.min_samples_split):
            return node
        score, best = first_best(offers, key=lambda pair: pair[0])
        if self.min_gain is not None and not reaches(score, self.min_gain):
            return node
        node.feature, node.test, node.score = best.feature, best.test, score
        node.shares = self.shares(best.branches)
        gaps = [row for row in rows if row.x[best.feature] is None]
        for known, share in zip([*best.branches, []], node.shares):
            parts = [Row(x, y, w * share, fraction * share) for x, y, w, fraction in gaps]
            node.children.append(self.grow(known + parts, depth + 1, node.value))
        return node


def keep_best_splits(root, max_leaves):
    """Open the split that gains most and fits, leftmost on a tie, again and again."""
    waiting, leaves = [root] if root.children else [], 1
    while waiting:
        at = first_best(range(len(waiting)), key=lambda i: waiting[i].score * waiting[i].weight)
        node = waiting.pop(at)
        if leaves + len(node.children) - 1 <= max_leaves:
            leaves += len(node.children) - 1
            waiting[at:at] = [child for child in node.children if child.children]
        else:
            node.feature, node.test, node.shares, node.children = None, None, [], []
    return root

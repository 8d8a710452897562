"""A splitter of one's own: numbers are cut only where a person would, at round values."""

import numpy as np

import treealg as ta


def round_numbers(node):
    for feature in node.features:
        values = node[feature.name][np.isfinite(node[feature.name])]
        if len(values) and np.ptp(values) > 0:
            digits = -int(np.floor(np.log10(np.ptp(values) / 2)))
            for cut in np.unique(values.round(digits)):
                yield ta.Threshold(feature.name, cut)


rng = np.random.default_rng(0)
age, income = rng.uniform(18, 80, 1000), rng.uniform(1e4, 9e4, 1000)
table = {"age": age, "income": income, "owner": rng.choice(["yes", "no"], 1000)}
data = ta.dataset(table, np.where((age > 30) & (income > 4e4), "approve", "refer"))

# The nominal feature is left to the usual splitter.
tree = ta.grow(data, splitter=ta.propose(round_numbers, kinds=ta.Continuous))
print(tree)

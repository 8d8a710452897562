"""A fairness-aware tree: a split pays for what it tells about a protected group."""

import numpy as np

import treealg as ta


def by_group_and_class(sample):
    return ta.Terms(2 * sample.extras["group"] + sample.y, 4)


def classes(sums):
    return sums[..., :2] + sums[..., 2:]


def groups(sums):
    return sums[..., ::2] + sums[..., 1::2]


def information_about(margin):
    return lambda c: ta.information_gain(ta.Candidates(margin(c.branches), margin(c.missing)))


joint = ta.Statistics(by_group_and_class, lambda s: ta.proportions(classes(s)), "classification")
criterion = ta.penalised(information_about(classes), information_about(groups), strength=1)

rng = np.random.default_rng(0)
group, skill = rng.integers(0, 2, 4000), rng.normal(size=4000)
district = group + rng.normal(size=4000) / 2  # A proxy for the group.
hired = skill + 1.5 * group + rng.normal(size=4000) / 2 > 0.75
data = ta.dataset({"skill": skill, "district": district}, hired, extras={"group": group})
train, test = data.take(np.s_[::2]), data.take(np.s_[1::2])

plain = ta.grow(train, max_depth=3)
fair = ta.grow(train, criterion=criterion, statistics=joint, max_depth=3, min_gain=0.01)

gaps = {}
for name, tree in {"plain": plain, "fair": fair}.items():
    offers, member = ta.predict(tree, test), test.extras["group"] == 1
    gaps[name] = offers[member].mean() - offers[~member].mean()
    print(f"{name}: accuracy {ta.score(tree, test):.2f}, gap in offers {gaps[name]:.2f}")

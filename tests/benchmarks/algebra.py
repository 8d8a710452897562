"""Time the algebra against the fit that made each tree, at one size and at ten times that.

    python tests/benchmarks/algebra.py [leaves]

Times are CPU seconds on one thread, the best of three. Each run gets a tree that no operation has
seen, so nothing comes from a memo.
"""

import gc
import sys
import time
from contextlib import suppress

import numpy as np

import treealg as ta


def problem(leaves, seed):
    """Data on which a fully grown tree has about this many leaves."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(int(leaves * 8.7), 20))
    signal = x[:, 0] + x[:, 1] * x[:, 2] + np.sin(3 * x[:, 3])
    return ta.dataset(x, signal + rng.normal(size=len(x)) > 0)


def copy(tree):
    """An equal tree that shares no node with this one."""
    return ta.map_leaves(tree, lambda value: value)


def mirrored(tree):
    """An equivalent tree of another shape: it first asks a question that changes nothing."""
    split = ta.Split(ta.Threshold("x19", 0), [tree.root, tree.root], ta.Routing([0.5, 0.5]))
    return ta.restrict(ta.Tree(tree.schema, split), {})


def seconds(job, tree):
    times = []
    for _ in range(3):
        fresh = copy(tree)
        gc.collect()
        start = time.process_time()
        job(fresh)
        times.append(time.process_time() - start)
    return min(times)


def jobs(data, tree):
    labels = ta.map_leaves(tree, tree.schema.label)
    reshaped, flat = mirrored(tree), ta.rules(tree)
    other, small = ta.grow(problem(len(data) / 8.7, 1)), ta.grow(data, max_depth=2)
    return {
        "fit": lambda t: ta.grow(data),
        "equivalent, same shape": lambda t: ta.equivalent(t, labels),
        "equivalent, other shape": lambda t: ta.equivalent(t, reshaped),
        "equivalent, not so": lambda t: ta.equivalent(t, other),
        "rules": ta.rules,
        "rules, printed": lambda t: str(ta.rules(t)),
        "from_rules, unchecked": lambda t: ta.from_rules(ta.Tree(flat.schema, flat.root)),
        "simplify": ta.simplify,
        "simplify by label": lambda t: ta.simplify(t, by="label"),
        "map_leaves": lambda t: ta.map_leaves(t, max),
        "restrict": lambda t: ta.restrict(t, {"x5": 0}),
        "refit": lambda t: ta.refit(t, data=data),
        "importance": ta.importance,
        "average with 4 leaves": lambda t: ta.average(t, small),
        "disagreement with 4 leaves": lambda t: ta.disagreement(t, small, data=data),
        "explain": lambda t: ta.explain(t, data.take([0])),
        "irreducible_rules": ta.irreducible_rules,
    }


def measure(leaves):
    data = problem(leaves, 0)
    tree = ta.grow(data)
    return tree.n_leaves, {name: seconds(job, tree) for name, job in jobs(data, tree).items()}


def many_trees():
    """Sums of many trees: stumps that fit in one tree, and a forest that is refused."""
    schema, data = ta.Schema([ta.Continuous("x")]), problem(200, 0)
    leaves = [ta.Leaf(0.0), ta.Leaf(1.0)]
    stumps = [ta.Tree(schema, ta.Split(ta.Threshold("x", t), leaves)) for t in range(4000)]
    forest = [ta.grow(data, max_features="sqrt", seed=seed) for seed in range(100)]
    for job, operation, trees in [
        ("add 1,000 stumps", ta.add, stumps[:1000]),
        ("add 4,000 stumps", ta.add, stumps),
        ("average 100 trees, refused", ta.average, forest),
    ]:
        start = time.process_time()
        with suppress(ta.TreeAlgError):
            operation(*trees)
        yield job, round(time.process_time() - start, 2)


def main(leaves=1000):
    with ta.threads(1):
        (few, small), (many, large) = measure(leaves), measure(10 * leaves)
    columns = ["job", f"{few:,} leaves", "fits", f"{many:,} leaves", "fits ", "growth"]
    rows = [
        (
            job,
            round(s, 3),
            round(s / small["fit"], 1),
            round(t, 3),
            round(t / large["fit"], 1),
            round(t / s, 1),
        )
        for (job, s), t in zip(small.items(), large.values())
    ]
    print(ta.Table(columns, rows))
    with ta.threads(1):
        print(ta.Table(["job", "seconds"], many_trees()))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

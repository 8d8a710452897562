"""Every learner, routing, splitter and pruner, as calls on one table."""

from functools import partial

import numpy as np
from attrs import evolve

import treealg as ta

ROUTINGS = ("fractional", "majority", "surrogate", "learned", "branch")


def quartiles(node):
    for feature, column in zip(node.features, node.x.T):
        if len(known := column[np.isfinite(column)]):
            yield from (ta.Threshold(feature.name, q) for q in np.quantile(known, [0.25, 0.5]))


def as_ordinal(data):
    """The table with its nominal features ranked as they are listed."""
    features = [
        ta.Ordinal(f.name, f.levels) if isinstance(f, ta.Nominal) else f
        for f in data.schema.features
    ]
    return evolve(data, schema=evolve(data.schema, features=features))


def learners(data):
    grow = partial(ta.grow, data)
    weighted = evolve(data, weights=np.arange(len(data)) % 7 / 3)
    yield "grow", grow
    criterion = ta.squared_error if data.task == "regression" else None
    yield "id3", partial(ta.id3, data, criterion=criterion, max_depth=6)
    yield "cart", partial(ta.cart, data, folds=3, min_samples_leaf=1 + len(data) // 1000)
    yield "cart by cp", partial(ta.cart, data, cp=0.001, min_samples_split=20, min_samples_leaf=7)
    yield "weights", partial(ta.grow, weighted, min_samples_leaf=3)
    yield "ordinal", partial(ta.grow, as_ordinal(weighted), routing="surrogate", max_depth=6)
    for routing in ROUTINGS:
        yield routing, partial(grow, routing=routing, min_samples_leaf=5, max_depth=9)
        yield (
            f"multiway, {routing}",
            partial(grow, routing=routing, splitter="multiway", max_depth=3),
        )
    yield "oblique", partial(grow, splitter=ta.oblique(), max_depth=4)
    yield "projections", partial(grow, splitter=ta.oblique(ta.random_projections(3)), max_depth=3)
    proposals = ta.propose(quartiles, kinds=ta.Continuous)
    yield "propose", partial(grow, splitter=proposals, max_depth=4)
    yield "few subsets", partial(grow, splitter=ta.subsets(exhaustive=3), max_depth=5)
    yield "draws", partial(grow, max_features="sqrt", selector=ta.random_ties, seed=3, max_depth=9)
    yield "leaves", partial(grow, max_leaf_nodes=12)
    yield "stop", partial(grow, stop=lambda node: node.rows < 30, min_gain=0.01)
    if data.task == "regression":
        for criterion in ta.absolute_error, ta.quantile_loss(0.8), ta.poisson:
            few = ta.subsets(exhaustive=4)
            yield repr(criterion), partial(grow, criterion=criterion, splitter=few, max_depth=4)
        return
    yield "c45", partial(ta.c45, data)
    yield "c45, weights", partial(ta.c45, weighted)
    yield "c45, unpruned", partial(ta.c45, data, prune=False)
    yield "c45, no raising", partial(ta.c45, data, raising=False)
    loss = (1 - np.eye(size := len(data.schema.classes))) * np.arange(1, size + 1)[:, None]
    yield "loss", partial(grow, loss=loss, max_depth=5)
    for criterion in ta.information_gain, ta.gain_ratio, ta.twoing, ta.chi_square, ta.mantaras:
        yield repr(criterion), partial(grow, criterion=criterion, max_depth=5)


def transformations(data):
    train, test = data.take(np.s_[::2]), data.take(np.s_[1::2])
    tree = ta.grow(train, max_depth=7, min_samples_leaf=2)
    for routing in ROUTINGS:
        yield f"route_missing, {routing}", partial(ta.route_missing, tree, by=routing, data=test)
    yield "refit", partial(ta.refit, tree, data=test)
    yield "reduced error", partial(ta.prune_reduced_error, tree, validation=test)
    yield "pre_prune", partial(ta.pre_prune, tree, validation=test)
    yield "cost-complexity", partial(ta.prune_cost_complexity, tree, cp=0.01)
    yield "truncate", partial(ta.truncate, tree, max_leaf_nodes=9)
    yield "simplify", partial(ta.simplify, tree, by="label")
    yield "snap", partial(ta.snap_thresholds, tree, data=test)
    if data.task == "classification":
        yield "raising", partial(ta.prune_pessimistic, tree, data=test)
        yield "smooth", partial(ta.smooth, tree)
        yield "collapse", partial(ta.collapse, tree)


def cases(data):
    """Each call that gives a tree, after its name."""
    return [*learners(data), *transformations(data)]

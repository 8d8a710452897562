import pickle
from functools import partial

import numpy as np
import pytest
from attrs import evolve

import treealg as ta
from treealg.sklearn import TreeRegressor

STEP = ta.dataset({"x": [0, 0, 1, 1], "y": [0.0, 0, 2, 6]}, "y", task="regression")
MELONS = ta.datasets.watermelon("2.0a")


@pytest.mark.parametrize(
    ("criterion", "split", "root"),
    [
        (ta.squared_error, 8 / 4, 24 / 4),
        (ta.absolute_error, 4 / 4, 8 / 4),
        ("absolute_error", 4 / 4, 8 / 4),
        (ta.quantile_loss(0.9), 0.4 / 4, 1.6 / 4),
        (ta.poisson, (2 * np.log(0.5) + 6 * np.log(1.5)) / 4, 6 * np.log(3) / 4),
    ],
)
def test_a_criterion_is_the_risk_of_its_own_error(criterion, split, root):
    tree = ta.grow(STEP, criterion=criterion)
    path = ta.pruning_path(tree, risk=criterion, data=STEP, validation=STEP)
    for column in (path.risks, path.training, path.validation):
        assert column == pytest.approx((split, root))
    for factor, leaves in [(0.99, 2), (1.01, 1)]:
        alpha = factor * (root - split)
        assert ta.cart(STEP, criterion=criterion, alpha=alpha).n_leaves == leaves
        model = TreeRegressor(criterion=criterion, ccp_alpha=alpha).fit(STEP.matrix, STEP.y)
        assert model.get_n_leaves() == leaves


def test_cross_validation_counts_the_criterions_own_error():
    learner = partial(ta.grow, criterion=ta.absolute_error)
    curve = ta.pruning_curve(STEP, learner=learner, folds=[0, 1, 0, 1])
    assert curve.errors == pytest.approx((8 / 4, (3 + 1 + 1 + 5) / 4))
    assert curve.standard_errors[0] == pytest.approx(1)


def test_outliers_do_not_prune_a_tree_of_medians():
    x = np.arange(200.0)
    y = (x // 50) + np.where(x % 13 == 0, 1000, 0)
    data = ta.dataset({"x": x}, y, task="regression")
    tree = ta.cart(data, criterion=ta.absolute_error, min_samples_leaf=10)
    assert ta.predict(tree, {"x": [20, 70, 120, 170]}).tolist() == [0, 1, 2, 3]


def test_a_row_loss_may_name_its_error():
    def spread(y, weights):
        return np.maximum.accumulate(y) - np.minimum.accumulate(y)

    criterion = ta.row_loss(spread, lambda y, weights: y.max(), lambda y, value: value - y)
    path = ta.pruning_path(ta.grow(STEP, criterion=criterion), risk=criterion, data=STEP)
    assert path.risks == (4 / 4, 16 / 4)


def test_a_count_where_the_mean_is_zero_costs_much_but_not_infinitely():
    path = ta.pruning_path(ta.grow(STEP, criterion=ta.poisson), risk="poisson", data=STEP)
    assert path.errors({"x": [0], "y": [1]}, risk=ta.poisson)[0] == pytest.approx(np.log(1e16) - 1)
    with pytest.raises(ta.TreeAlgError, match="from 0 up, not -1"):
        path.errors({"x": [0], "y": [-1]}, risk=ta.poisson)


def test_cross_validation_counts_errors_under_the_learners_priors():
    data = ta.dataset({"x": [0] * 8, "y": list("aaaabbbb")}, "y")
    curve = ta.pruning_curve(data, learner=partial(ta.grow, priors=[0.9, 0.1]), folds=2)
    assert curve.errors == pytest.approx((0.1,))


def test_a_plain_function_of_proportions_is_an_impurity():
    tree = ta.id3(MELONS)
    mine = ta.pruning_path(tree, risk=lambda p: 1 - (p**2).sum(-1))
    assert mine.alphas == pytest.approx(ta.pruning_path(tree, risk="impurity").alphas)


@pytest.mark.parametrize(
    ("data", "risk", "message"),
    [
        (STEP, ta.absolute_error, "No summary holds the risk absolute_error. Pass data="),
        (MELONS, ta.poisson, "poisson is for regression"),
        (MELONS, ta.twoing, r"twoing scores splits.*risk=gini"),
    ],
)
def test_a_risk_that_cannot_be_had_says_why(data, risk, message):
    with pytest.raises(ta.TreeAlgError, match=message):
        ta.prune_cost_complexity(ta.grow(data), alpha=0, risk=risk)


@pytest.mark.parametrize(
    "pruner", [partial(ta.prune_cost_complexity, alpha=0), ta.prune_pessimistic]
)
def test_rows_that_left_with_their_branch_do_not_pass_for_mended_errors(pruner):
    table = {"x": [0] * 9 + [1] * 9 + [None] * 6, "y": ["a"] * 17 + ["b"] * 7}
    data = ta.dataset(table, "y")
    tree = ta.route_missing(ta.grow(data, routing="branch"), by="majority")
    assert pruner(tree).n_leaves == pruner(tree, data=data).n_leaves == 1


def test_a_split_has_the_counts_of_its_leaves():
    table = {"x": [0, 0, 0, 1, 1, None], "z": [0, 0, 1, 0, 0, 0], "y": list("aabbba")}
    tree = ta.route_missing(ta.grow(ta.dataset(table, "y"), routing="branch"), by="majority")
    assert ta.pruning_path(tree).risks == pytest.approx((0, 1 / 6, 3 / 6))


def test_squared_errors_that_do_not_add_up_are_refused():
    data = ta.dataset({"x": [0, 1, None], "y": [0.5, 1.5, 9.5]}, "y")
    tree = ta.route_missing(ta.grow(data, routing="branch"), by="majority")
    with pytest.raises(ta.TreeAlgError, match=r"do not add up.*data="):
        ta.prune_cost_complexity(tree, alpha=0)


@pytest.mark.parametrize("powers", [2, 3])
def test_the_sums_of_other_statistics_are_not_taken_for_squared_error(powers):
    raw = ta.Statistics(
        lambda sample: sample.y[:, None] ** np.arange(powers), lambda s: s[..., 1] / s[..., 0]
    )
    own = ta.Criterion(lambda c: (c.branches[..., 1] ** 2 / c.branches[..., 0]).sum(-1), raw)
    with pytest.raises(ta.TreeAlgError, match=r"other statistics.*data="):
        ta.prune_cost_complexity(ta.grow(STEP, criterion=own), alpha=0)
    with pytest.raises(ta.TreeAlgError, match=r"sums of other statistics.*data="):
        ta.prune_cost_complexity(ta.grow(STEP, criterion=own), alpha=0, risk="squared_error")
    model = TreeRegressor(criterion=own).fit(STEP.matrix, STEP.y)
    with pytest.raises(ta.TreeAlgError, match="error="):
        _ = model.feature_importances_
    assert ta.cart(STEP, criterion=own, risk="squared_error", folds=2).n_leaves == 2
    own = evolve(own, statistics=evolve(raw, error=lambda y, value: (y - value) ** 2))
    assert [ta.cart(STEP, criterion=own, alpha=a).n_leaves for a in (3.9, 4.1)] == [2, 1]
    assert ta.cart(STEP, criterion=own, folds=2).n_leaves == 2
    model = TreeRegressor(criterion=own, ccp_alpha=3.9).fit(STEP.matrix, STEP.y)
    assert model.feature_importances_.tolist() == [1]


def test_a_split_that_gains_nothing_still_has_squared_errors():
    data = ta.dataset({"x": [0, 0, 1, 1], "y": [0.1, 0.7, 0.3, 0.5]}, "y")
    assert ta.pruning_path(ta.grow(data)).risks == pytest.approx((0.05,))


@pytest.mark.parametrize(
    "transform",
    [
        partial(ta.prune, cost=lambda node, path, rows: min(node.summary.sums) + 1),
        partial(ta.prune_reduced_error, validation=MELONS.take(range(9))),
        partial(ta.pre_prune, validation=MELONS),
        partial(ta.prune_cost_complexity, alpha=0.05),
        partial(ta.prune_cost_complexity, alpha=1, data=MELONS),
        ta.prune_pessimistic,
        partial(ta.prune_pessimistic, data=MELONS),
        partial(ta.truncate, max_depth=2, max_leaf_nodes=5),
        lambda tree: pickle.loads(pickle.dumps(ta.pruning_path(tree, validation=MELONS)))[1],
        ta.collapse,
        ta.smooth,
        partial(ta.snap_thresholds, data=MELONS),
        partial(ta.route_missing, by="surrogate", data=MELONS),
        partial(ta.expand_missing, features=["texture"]),
    ],
)
def test_a_rule_set_stays_a_rule_set(transform):
    tree = ta.id3(MELONS)
    assert transform(ta.rules(tree)) == ta.rules(transform(tree))

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_diabetes
from sklearn.model_selection import KFold

import treealg as ta
from treealg.data.folds import folds_of

CANCER = ta.dataset(*load_breast_cancer(return_X_y=True)).take(np.s_[::3])


@pytest.mark.parametrize(
    ("loss", "relative"), [([[0, 1], [64 / 17, 0]], 2), ([[0, 64 / 17], [1, 0]], 1)]
)
def test_leave_one_out_at_the_root_under_a_loss_matrix(loss, relative):
    data = ta.with_costs(ta.dataset({"x": [0] * 81}, ["a"] * 64 + ["b"] * 17), loss=loss)
    curve = ta.pruning_curve(data, folds=81)
    assert curve.errors[0] / curve.path.risks[0] == pytest.approx(relative)


def test_priors_reweight_the_classes_and_a_loss_alters_the_split():
    data = ta.dataset({"x": range(8)}, list("aabaabbb"))
    assert ta.grow(data, priors={"a": 1, "b": 3}).root.summary.sums == (2, 6)
    assert ta.grow(data).root.test.threshold == 4.5
    by_loss = ta.grow(data, loss={("b", "a"): 9})
    assert by_loss.root.test == ta.grow(data, priors=[1, 9]).root.test == ta.Threshold("x", 1.5)
    assert by_loss.root.summary.sums == (4, 4)
    assert ta.c45(data, priors=[1, 3]).root.value == ta.cart(data, priors=[1, 3]).root.value


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"priors": [1]}, "`priors` must be 2 finite numbers"),
        ({"priors": {"No": 1}}, "`priors` must be 2 finite numbers"),
        ({"priors": [0, 0]}, "leave no row any weight"),
        ({"priors": {"no": 1}}, "Did you mean 'No'"),
        ({"loss": [[0, -1], [1, 0]]}, "`loss` must be 2 by 2"),
        ({"loss": [[1, 1], [1, 0]]}, "0 on its diagonal"),
        ({"loss": {"No": 1}}, r"keyed by \(true, predicted\)"),
        ({"rule": "1SE"}, "Did you mean '1se'"),
        ({"folds": 1}, "`folds` must be a whole number of at least 2"),
        ({"folds": [0, 1]}, "there are 10 rows"),
        ({"folds": [0] * 10}, "at least two folds"),
        ({"folds": [([0], [99])]}, "positions of rows"),
        ({"folds": "ten"}, "`folds` is a number"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(ta.TreeAlgError, match=message):
        ta.cart(ta.datasets.tax(), **settings)


@pytest.mark.parametrize("is_numeric", [False, True])
def test_the_curve_is_what_pruning_each_fold_by_hand_gives(is_numeric):
    x, y = load_diabetes(return_X_y=True)
    data = ta.dataset(x[:40], y[:40], task="regression") if is_numeric else CANCER
    curve = ta.pruning_curve(data, folds=KFold(4))
    alphas = curve.path.alphas
    losses = np.zeros((len(alphas), len(data)))
    for train, test in KFold(4).split(data.y):
        tree = ta.grow(data.take(train))
        for i, alpha in enumerate(alphas):
            between = np.sqrt(alpha * alphas[i + 1]) if i + 1 < len(alphas) else np.inf
            predicted = ta.predict(ta.prune_cost_complexity(tree, alpha=between), data.take(test))
            losses[i, test] = (predicted - data.y[test]) ** 2
    np.testing.assert_allclose(curve.errors, losses.mean(1))
    np.testing.assert_allclose(curve.standard_errors, losses.std(1) / np.sqrt(len(data)))
    assert curve.table()["cv_error"] == curve.errors


def test_the_rules_choose_the_smallest_tree_that_qualifies():
    path = ta.pruning_path(ta.id3(ta.datasets.watermelon("2.0")))
    curve = ta.PruningCurve(path, (0.2, 0.2, 0.24, 0.26, 0.5), (0.0, 0.05, 0.9, 0.9, 0.9))
    assert (curve.tree(), curve.tree("1se")) == (path[1], path[2])
    assert curve.alpha("1se") == path.alphas[2]


def test_cart_does_not_depend_on_the_order_of_the_rows():
    shuffled = CANCER.take(np.random.default_rng(0).permutation(len(CANCER)))
    assert ta.cart(shuffled) == ta.cart(CANCER)
    assert ta.cart(CANCER).n_leaves == ta.pruning_curve(CANCER).tree().n_leaves
    assert (
        ta.cart(CANCER, rule="1se").n_leaves
        <= ta.cart(CANCER).n_leaves
        < ta.cart(CANCER, prune=False).n_leaves
    )


@pytest.mark.parametrize("seed", [None, 1])
def test_folds_are_stratified_and_cover_each_row_once(seed):
    folds = folds_of(CANCER, 7, seed)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(len(CANCER)))
    assert np.ptp([np.bincount(CANCER.y[test]) for _, test in folds], axis=0).max() <= 1
    assert not np.array_equal(folds[0][1], folds_of(CANCER, 7, 2)[0][1])


def test_tiny_tables_are_fine():
    assert ta.cart(ta.dataset({"x": [1]}, ["a"])).n_leaves == 1
    assert ta.cart(ta.dataset({"x": [1, 2]}, ["a", "b"])).n_leaves == 1
    assert ta.c45(ta.dataset({"x": [1]}, [7])).n_leaves == 1


def test_c45_separates_values_of_small_scale():
    tiny = ta.dataset(CANCER.matrix * 2.0**-40, CANCER.y)
    assert np.array_equal(
        ta.predict_proba(ta.c45(tiny), tiny), ta.predict_proba(ta.c45(CANCER), CANCER)
    )


def chosen_by_c45(**columns):
    table = {name: list(text) for name, text in columns.items()}
    data = ta.dataset(table, target="y", nominal=table.keys() - {"y"})
    root = ta.id3(data, selector=ta.c45_selector, max_depth=1).root
    return root.test.feature if root.children else None


# `rare` has the higher gain ratio, and `good` the higher gain.
COLUMNS = {"good": "pppqqqrrrsss" * 2, "rare": "pppqqqqqqqqq" * 2, "y": "aaaaabbbabbb" * 2}


def test_zero_gains_count_in_the_average_that_c45_filters_by():
    assert chosen_by_c45(**COLUMNS) == "good"
    assert chosen_by_c45(**COLUMNS, zero="p" * 12 + "q" * 12) == "rare"


def test_a_many_valued_feature_stays_out_of_the_average_but_may_win():
    ids = [f"i{i}" for i in range(24)]
    assert chosen_by_c45(ids=ids, rare=COLUMNS["rare"], y=COLUMNS["y"]) == "rare"
    assert chosen_by_c45(ids=ids, zero="p" * 12 + "q" * 12, y=COLUMNS["y"]) == "ids"
    assert chosen_by_c45(ids=ids, y=COLUMNS["y"]) == "ids"
    assert chosen_by_c45(ids=ids, constant="p" * 24, y=COLUMNS["y"]) is None

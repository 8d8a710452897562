import math
from functools import partial

import numpy as np
import pytest

import treealg as ta
from tests.transforms.pruning_trees import SCHEMA, TWO_LEVELS, data, leaf, split, textbook, tree
from treealg.laws.pruning import leaf_error


def test_the_textbook_example():
    unpruned, held_out = textbook()
    results = [
        unpruned,
        ta.pre_prune(unpruned, validation=held_out),
        ta.prune_reduced_error(unpruned, validation=held_out),
        ta.prune_reduced_error(unpruned, validation=held_out, ties="keep"),
        ta.pre_prune(unpruned, validation=held_out, ties="keep"),
    ]
    assert [t.n_leaves for t in results] == [11, 3, 3, 7, 7]
    assert [round(100 * ta.score(t, held_out), 1) for t in results] == [42.9] + [71.4] * 4


def test_the_table_shows_the_textbook_decisions():
    unpruned, held_out = textbook()
    table = ta.pruning_table(unpruned, validation=held_out, top_down=True)
    assert table.columns == ("path", "feature", "as_leaf", "as_split", "pruned", "remains")
    assert table.rows[:3] == (
        ((), "navel", 4, 2, False, True),
        ((0,), "color", 1, 2, True, False),
        ((1,), "stem", 1, 1, True, False),
    )
    kept = ta.pruning_table(unpruned, validation=held_out, ties="keep")
    assert kept.rows[0] == ((), "navel", 4, 2, False, True)
    assert kept["pruned"] == (False, True, False, False, True)


def test_the_table_follows_its_settings():
    assert ta.pruning_table(TWO_LEVELS, alpha=0)["as_leaf"] == pytest.approx(
        np.array([10, 2, 4]) / 24
    )
    assert ta.pruning_table(TWO_LEVELS, cp=0.2)["pruned"] == (False, True, False)
    assert ta.pruning_table(TWO_LEVELS, cp=0.2, ties="keep")["pruned"] == (False, False, False)
    by_impurity = ta.pruning_table(TWO_LEVELS, alpha=0, risk="impurity", data=data([1, 4], "ab"))
    assert by_impurity["as_leaf"] == (0.5, 0, 0)
    own = ta.pruning_table(TWO_LEVELS, cost=lambda n, p, rows: len(rows), data=data([1, 4], "ab"))
    assert own.rows[0] == ((), "x", 2, 2, True, False)
    assert ta.pruning_table(TWO_LEVELS, cost=lambda *_: 0, ties="keep")["remains"] == (True,) * 3
    usual, harsh = (ta.pruning_table(TWO_LEVELS, confidence=c)["as_leaf"] for c in (0.25, 0.01))
    assert ta.pruning_table(TWO_LEVELS)["as_leaf"] == usual < harsh
    assert ta.pruning_table(TWO_LEVELS, data=data([1], "a"))["as_leaf"] == (0.75, 0.75, 0)
    with pytest.raises(ValueError, match=r"^Choose one pruning: give cost=, validation=, alpha="):
        ta.pruning_table(TWO_LEVELS, alpha=0, confidence=0.1)


def test_a_split_under_a_pruned_one_does_not_remain():
    table = ta.pruning_table(TWO_LEVELS, cost=lambda node, path, rows: [0, 9, 1][len(path)])
    assert (table["pruned"], table["remains"]) == ((True, False, False), (False,) * 3)


def test_a_cost_sees_each_node_its_path_and_its_rows():
    seen = {}

    def cost(node, path, rows):
        seen[path] = node, rows.matrix[:, 0].tolist(), rows.y.tolist(), rows.weights, rows.extras
        return -len(path)

    rows = data([1, None, 4, 9], "abba", weights=[2, 4, 1, 0], extras={"e": [7, 8, 9, 10]})
    assert ta.prune(TWO_LEVELS, cost=cost, data=rows).root is TWO_LEVELS.root
    node, xs, y, weights, extras = seen[(0,)]
    assert node is TWO_LEVELS.root.children[0] and len(seen) == 7
    assert (xs[0], y, weights.tolist(), extras["e"].tolist()) == (1, [0, 1], [2, 2], [7, 8])


def test_an_infinite_cost_keeps_a_split_and_ties_follow_the_setting():
    shallow = ta.prune(TWO_LEVELS, cost=lambda node, path, rows: 1 if path else math.inf)
    assert shallow == ta.truncate(TWO_LEVELS, max_depth=1)
    assert ta.prune(TWO_LEVELS, cost=lambda *_: math.inf) == TWO_LEVELS
    tenths = lambda node, path, rows: node.summary.rows * 0.1  # noqa: E731
    assert ta.prune(TWO_LEVELS, cost=tenths).n_leaves == 1
    assert ta.prune(TWO_LEVELS, cost=tenths, ties="keep") == TWO_LEVELS


def test_pruning_shares_the_branches_that_it_leaves_alone():
    pruned = ta.prune_cost_complexity(TWO_LEVELS, cp=0.2)
    assert pruned.root.children[0] == leaf(10, 2)
    assert pruned.root.children[1] is TWO_LEVELS.root.children[1]


@pytest.mark.parametrize(
    ("alpha", "leaves", "if_kept"),
    [(0, 4, 4), (2, 3, 4), (2.9, 3, 3), (3, 2, 3), (4, 1, 2), (math.inf, 1, 1)],
)
def test_cost_complexity_prunes_at_each_link(alpha, leaves, if_kept):
    assert ta.prune_cost_complexity(TWO_LEVELS, alpha=alpha / 24).n_leaves == leaves
    assert ta.prune_cost_complexity(TWO_LEVELS, cp=alpha / 10).n_leaves == leaves
    assert ta.prune_cost_complexity(TWO_LEVELS, alpha=alpha / 24, ties="keep").n_leaves == if_kept


def test_impurity_keeps_a_split_that_errors_remove():
    grown = ta.grow(ta.dataset({"x": [1] * 3 + [0] * 7}, [1, 0, 0, 1, 0, 0, 0, 0, 0, 0]))
    assert ta.prune_cost_complexity(grown, alpha=0, risk="impurity").n_leaves == 2
    assert ta.prune_cost_complexity(grown, alpha=0, risk=ta.entropy).n_leaves == 2
    assert ta.prune_cost_complexity(grown, alpha=0, risk="errors").n_leaves == 1
    assert ta.prune_cost_complexity(grown, alpha=0).n_leaves == 1


def test_a_loss_matrix_sets_the_labels_and_the_errors():
    rows = data([0] * 10 + [1] * 10, "a" * 10 + "a" * 8 + "bb")
    assert ta.cart(rows, alpha=0).n_leaves == 1
    costly = ta.cart(rows, alpha=0, loss=[[0, 1], [5, 0]])
    assert ta.predict(costly, {"x": [0, 1]}).tolist() == ["a", "b"]
    assert ta.predict_proba(costly, {"x": [1]}).tolist() == [[0.8, 0.2]]
    assert ta.pruning_path(costly).risks == (8 / 20, 10 / 20)


def test_a_class_that_the_tree_lacks_is_always_an_error():
    rows = ta.dataset({"x": [1, 1, 2]}, ["a", "c", "c"])
    assert ta.pruning_table(TWO_LEVELS, validation=rows)["as_leaf"] == (2, 2, 0)
    costly = ta.Tree(
        ta.Schema(SCHEMA.features, "y", "ab".replace("", " ").split(), [[0, 1], [3, 0]]),
        TWO_LEVELS.root,
    )
    assert ta.pruning_table(costly, validation=rows)["as_leaf"][1] == 6


def test_regression_errors_are_squared_and_weighted():
    grown = ta.grow(ta.dataset({"x": [0, 1]}, [[0.5, 0.0], [2.5, 4.0]]))
    held_out = ta.dataset({"x": [0, 1]}, [[3.5, 0.0], [2.5, 5.0]], weights=[2, 1])
    assert ta.pruning_table(grown, validation=held_out).rows[0][2:4] == (2 * 8 + 10, 2 * 9 + 1)
    for risk in (None, "squared_error", "impurity"):
        assert ta.pruning_path(grown, risk=risk).risks == (0, 5)
    assert ta.pruning_path(grown, risk="impurity", data=held_out).risks[0] == pytest.approx(19 / 3)


@pytest.mark.parametrize(
    ("values", "routing", "expected"),
    [
        (["a", "b"], ta.Routing([0.25, 0.75]), "b"),
        (["a", "b"], ta.Routing([0, 1]), "a"),
        ([(1.0, 0.0), (0.0, 1.0)], ta.Routing([0.25, 0.75]), (0.25, 0.75)),
        ([1.0, 2.0], ta.Routing(), 1.5),
    ],
)
def test_a_split_written_without_a_value_gives_way_to_the_consensus(values, routing, expected):
    inner = ta.Split(ta.Threshold("x", 0), map(ta.Leaf, values), routing)
    written = tree(ta.Split(ta.Threshold("x", 1), [inner, ta.Leaf(values[0])]))
    truncated = ta.truncate(written, max_depth=1)
    assert truncated.root.children[0] == ta.Leaf(expected) and truncated.root.value is None


def test_trees_written_by_hand_prune_on_data():
    labels = tree(ta.Split(ta.Threshold("x", 0), [ta.Leaf("a"), ta.Leaf("b")]))
    assert ta.prune_reduced_error(labels, validation={"x": [0, 1], "y": ["a", "b"]}) == labels
    assert ta.prune_cost_complexity(labels, alpha=0, data=data([0, 1], "aa")).root == ta.Leaf("a")
    numbers = ta.Tree(ta.Schema(SCHEMA.features), ta.Split(labels.root.test, map(ta.Leaf, [0, 4])))
    held_out = {"x": [0, 1], "y": [2.5, 1.5]}
    assert ta.prune_reduced_error(numbers, validation=held_out).root == ta.Leaf(2)


def test_collapse_counts_rows_and_compares_with_the_whole_subtree():
    assert [ta.collapse(TWO_LEVELS, slack=s).n_leaves for s in (0, 2, 3, 8.9, 9)] == [4, 3, 2, 2, 1]
    light = ta.grow(data([0, 1], "ab", weights=[1e-9, 1e-9]))
    assert ta.collapse(light) == light
    assert ta.collapse(tree(split(0, leaf(5, 0), leaf(1, 1.0005)))).n_leaves == 1
    assert ta.collapse(tree(split(0, leaf(5, 0), leaf(1, 1.002)))).n_leaves == 2


def test_truncation_opens_the_best_split_that_fits():
    assert [ta.truncate(TWO_LEVELS, max_depth=d).n_leaves for d in (0, 1, 2)] == [1, 2, 4]
    assert ta.truncate(TWO_LEVELS) == TWO_LEVELS
    assert ta.truncate(TWO_LEVELS, max_leaf_nodes=1).root == leaf(14, 10)
    assert ta.truncate(TWO_LEVELS, max_leaf_nodes=3).root.children[0] == leaf(10, 2)
    for settings in (
        {"risk": lambda node: node.summary.sums[0] ** 2 * (node.summary.rows == 12)},
        {"data": data([1, 2], "ab")},
    ):
        assert ta.truncate(TWO_LEVELS, max_leaf_nodes=3, **settings).root.children[1] == leaf(4, 8)
    assert ta.truncate(TWO_LEVELS, max_depth=1, max_leaf_nodes=3).n_leaves == 2
    assert ta.truncate(ta.id3(ta.datasets.play_tennis()), max_leaf_nodes=2).n_leaves == 1


def test_with_gaps_truncating_to_a_leaf_count_is_not_growing_to_it():
    rng = np.random.default_rng(0)
    x = np.where(rng.random((60, 3)) < 0.3, np.nan, rng.normal(size=(60, 3)))
    rows = ta.dataset(x, rng.integers(2, size=60))
    whole = ta.grow(rows)
    assert any(
        ta.grow(rows, max_leaf_nodes=n) != ta.truncate(whole, max_leaf_nodes=n)
        for n in range(9, 2, -1)
    )


def test_with_gaps_reduced_error_pruning_can_raise_the_error_of_predict():
    # The row is 0.6 wrong over the leaves, both before and after, but only their mixture is right.
    inner = ta.Split(
        ta.Threshold("x", 0),
        [ta.Leaf((1.0, 0.0)), ta.Leaf((0.45, 0.55))],
        ta.Routing([0.4, 0.6]),
        (0.4, 0.6),
    )
    written = tree(
        ta.Split(ta.Threshold("x", 1), [inner, ta.Leaf((0.0, 1.0))], ta.Routing([1, 0]), (0.0, 1.0))
    )
    rows = data([None, 0.5, -1], "abb", weights=[1, 0.01, 0.45])
    pruned = ta.prune_reduced_error(written, validation=rows)
    assert leaf_error(pruned, rows) < leaf_error(written, rows)
    assert ta.score(pruned, rows) < ta.score(written, rows)


WRITTEN = tree(ta.Split(ta.Threshold("x", 0), [ta.Leaf(0.25), ta.Leaf(0.75)]))
AMOUNTS = ta.grow(ta.dataset({"x": [0, 1]}, [0.5, 1.5]))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda: ta.prune(TWO_LEVELS, cost=3),
            r"^`cost` is a function cost\(node, path, rows\), not 3",
        ),
        (
            lambda: ta.prune(TWO_LEVELS, cost=lambda *_: math.nan),
            "^The cost <lambda> returned nan. It must",
        ),
        (lambda: ta.prune(TWO_LEVELS, cost=lambda *_: -math.inf), "returned -inf"),
        (
            lambda: ta.prune(TWO_LEVELS, cost=lambda *_: None),
            "returned None.* each node, even a node that no row reaches.$",
        ),
        (
            lambda: ta.prune(TWO_LEVELS, cost=lambda *_: 0, ties="kept"),
            "no ties 'kept'. Did you mean 'keep'",
        ),
        (
            lambda: ta.prune_cost_complexity(TWO_LEVELS),
            "^Give the price of a leaf once: as alpha=, or as rpart's cp=.$",
        ),
        (lambda: ta.prune_cost_complexity(TWO_LEVELS, alpha=0, cp=0), "price of a leaf once"),
        (lambda: ta.prune_cost_complexity(TWO_LEVELS, alpha=-1), "`alpha` must be"),
        (lambda: ta.prune_cost_complexity(TWO_LEVELS, cp=-1), "`cp` must be"),
        (
            lambda: ta.prune_cost_complexity(TWO_LEVELS, cp=0, risk="error"),
            "no risk 'error'. Did you mean 'errors'",
        ),
        (
            lambda: ta.prune_cost_complexity(TWO_LEVELS, cp=0, risk=lambda n: math.inf),
            "^The risk <lambda> returned inf",
        ),
        (
            lambda: ta.prune_cost_complexity(TWO_LEVELS, cp=0, risk="squared_error"),
            r"'squared_error' is for regression. Choose from \['errors', 'impurity'\]",
        ),
        (
            lambda: ta.prune_cost_complexity(AMOUNTS, cp=0, risk=ta.gini),
            "risk gini is for classification",
        ),
        (
            lambda: ta.prune_cost_complexity(WRITTEN, cp=0, risk="impurity"),
            r"^This needs the class counts.* does not have them all. Pass data=.*data=...\).$",
        ),
        (
            lambda: ta.prune_reduced_error(WRITTEN, validation=data([0], "a")),
            "not predictions of 'y'.* Prune before mapping.*own.$",
        ),
        (
            lambda: ta.prune_reduced_error(
                ta.Tree(AMOUNTS.schema, ta.Leaf("a")), validation={"x": [0], "y": [1]}
            ),
            "not predictions of 'y'",
        ),
        (
            lambda: ta.prune_reduced_error(
                ta.Tree(AMOUNTS.schema, ta.Leaf((1, 2))), validation={"x": [0], "y": [1]}
            ),
            "not predictions of 'y'",
        ),
        (
            lambda: ta.pre_prune(TWO_LEVELS, validation=data([0], "a").take([])),
            "`validation` has no rows",
        ),
        (lambda: ta.collapse(TWO_LEVELS, slack=-1), "`slack` must be"),
        (
            lambda: ta.truncate(TWO_LEVELS, max_depth=1.5),
            "`max_depth` must be a whole number of at least 0",
        ),
        (
            lambda: ta.truncate(TWO_LEVELS, max_leaf_nodes=0),
            "`max_leaf_nodes` must be a whole number of at least 1",
        ),
    ],
)
def test_bad_settings_are_named(call, message):
    with pytest.raises(ta.TreeAlgError, match=message):
        call()


def test_every_transformation_works_at_depth_3000():
    rows = data(list(range(3000)), "ab" * 1500)
    deep = ta.grow(rows)
    assert deep.depth == 2999
    assert ta.prune(deep, cost=lambda node, path, _: min(node.summary.sums)) == deep
    assert ta.prune_reduced_error(deep, validation=rows) == deep
    assert ta.pre_prune(deep, validation=rows).n_leaves == 2
    assert ta.truncate(deep, max_depth=2500, max_leaf_nodes=2000).n_leaves == 2000
    assert ta.pruning_path(deep)[0] == ta.prune_cost_complexity(deep, alpha=0) == ta.collapse(deep)
    assert ta.prune_pessimistic(deep).n_leaves == ta.prune_pessimistic(deep, data=rows).n_leaves
    assert ta.smooth(deep).depth == ta.snap_thresholds(deep, data=rows).depth == 2999
    assert ta.route_missing(deep, by="branch").n_leaves == 5999
    assert ta.expand_missing(deep).n_leaves == 3001


# The root's split fixes no error by itself, but its children's splits fix them all.
PARITY = tree(split(2, split(1, leaf(2, 0), leaf(0, 1)), split(3, leaf(0, 1), leaf(2, 0))))
PARITY_ROWS = data([1, 2, 3, 4], "abba")


def test_only_pruning_from_below_sees_past_a_useless_split():
    assert ta.prune_reduced_error(PARITY, validation=PARITY_ROWS) == PARITY
    assert ta.pre_prune(PARITY, validation=PARITY_ROWS).n_leaves == 1


@pytest.mark.parametrize("settings, expected", [({}, 0), ({"top_down": True}, 2)])
def test_the_table_weighs_a_split_as_its_pruning_does(settings, expected):
    assert ta.pruning_table(PARITY, validation=PARITY_ROWS, **settings)["as_split"][0] == expected


def test_reduced_error_pruning_weighs_a_subtree_after_pruning_it():
    rows = data([1, 2, 2, 4], "aaab")
    assert ta.prune_reduced_error(TWO_LEVELS, validation=rows).n_leaves == 2
    assert ta.pruning_table(TWO_LEVELS, validation=rows)["as_split"] == (0, 2, 0)


def test_the_table_takes_a_risk():
    table = ta.pruning_table(PARITY, alpha=0, risk=ta.gini)
    assert table["as_leaf"] == pytest.approx([4 / 9, 2 / 9, 2 / 9])


def test_a_tie_at_no_price_is_kept_on_request():
    useless = tree(split(0, leaf(2, 1), leaf(2, 1)))
    assert ta.prune_cost_complexity(useless, alpha=0, ties="keep") == useless
    assert ta.prune_cost_complexity(useless, alpha=0).n_leaves == 1


def test_a_cost_gets_rows_under_the_trees_schema():
    table = ta.pruning_table(
        PARITY, cost=lambda n, p, rows: rows.schema == SCHEMA, data=PARITY_ROWS
    )
    assert table["as_leaf"] == (1, 1, 1)


@pytest.mark.parametrize("f", [partial(ta.prune_cost_complexity, alpha=0.001), ta.pruning_path])
def test_a_risk_that_is_nan_at_a_pure_leaf_is_refused(f):
    with pytest.raises(
        ValueError, match=r"not finite at some node\. The usual causes are 0 \* log"
    ):
        f(ta.grow(ta.datasets.tax()), risk=lambda p: -(p * np.log(p)).sum(-1))

"""What the laws of SHAP values do not reach: depth, size, rules, refusals and interruption."""

import pickle
import tracemalloc
from itertools import count

import numpy as np
import pytest
from attrs import evolve

import treealg as ta
from treealg import kernels
from treealg.analysis.attribution import shap, walks
from treealg.analysis.attribution.averaging import terms_of
from treealg.laws import all_laws

TENNIS, MELONS = ta.datasets.play_tennis(), ta.datasets.watermelon("2.0a")
XY = ta.Schema([ta.Continuous("x"), ta.Continuous("y")], target="z")
SHAPLEY = all_laws()["shap_with_a_background_is_shapleys_formula"].holds


def leaf(value, weight=1.0):
    return ta.Leaf(value, ta.Summary(weight, weight, ()))


def noisy(rows, columns, gaps=0.0):
    random = np.random.default_rng(0)
    x = 3 * random.normal(size=(rows, 1)) + random.normal(size=(rows, columns))
    y = x[:, 0] + np.sin(x[:, 1]) + random.normal(size=rows)
    x[random.random(x.shape) < gaps] = np.nan
    return ta.dataset({f"x{i}": column for i, column in enumerate(x.T)}, y)


def chain(depth, n_features):
    """A tree that goes on while features are at most 0, and rows that stop at many depths."""
    random, node = np.random.default_rng(0), leaf(5.0)
    for at in reversed(range(depth)):
        test, stop = (
            ta.Threshold(f"x{at % n_features}", -at / 1000),
            leaf(*random.uniform(0.1, 9, 2)),
        )
        node = ta.Split(test, [node, stop], ta.Routing([0.9, 0.1]))
    schema = ta.Schema([ta.Continuous(f"x{i}") for i in range(n_features)])
    rows = random.choice([-9, 1, np.nan], (40, n_features), p=[0.97, 0.015, 0.015])
    return ta.Tree(schema, node), rows


def shortfall(model, table, **settings):
    found = ta.shap_values(model, table, **settings)
    return np.abs(found.base_values + found.values.sum(1) - ta.margin(model, table)).max()


@pytest.mark.parametrize(("depth", "n_features"), [(80, 80), (80, 7), (200, 150), (3000, 5)])
def test_values_add_up_at_any_depth(depth, n_features):
    tree, rows = chain(depth, n_features)
    assert tree.depth == depth
    assert shortfall(tree, rows) < 1e-10 and shortfall(tree, rows, background=rows[:9]) < 1e-10


def test_eighty_features_that_are_all_needed_share_equally():
    node = leaf(1.0)
    for at in range(80):
        node = ta.Split(ta.Threshold(f"x{at}", 0), [leaf(0.0, 2.0**at), node])
    tree = ta.Tree(ta.Schema([ta.Continuous(f"x{at}") for at in range(80)]), node)
    for background in (None, np.zeros((1, 80))):
        found = ta.shap_values(tree, np.ones((1, 80)), background=background)
        assert np.allclose(found.values, 1 / 80, 0, 1e-12)


@pytest.mark.parametrize("learn", [ta.id3, ta.c45, ta.cart, ta.forest, ta.boost])
def test_the_learners_models_add_up(learn):
    model = learn(MELONS, **{"n_trees": 5} if learn in (ta.forest, ta.boost) else {})
    assert shortfall(model, MELONS) < 1e-12 and shortfall(model, MELONS, background=MELONS) < 1e-12


def test_learned_surrogates_get_their_credit():
    data = noisy(200, 4, gaps=0.15)
    tree = ta.cart(data, max_depth=4, prune=False)
    assert sum(len(node.routing.surrogates) for node in ta.walk(tree) if node.children) > 5
    rows = [dict(zip(data.schema.names, row)) for row in data.matrix[:30].tolist()]
    SHAPLEY(ta.shap_values, tree, rows[:15], rows[15:])
    with pytest.raises(ta.BudgetError, match="budget of 3 surrogates"):
        ta.shap_values(tree, rows, background=rows, budget=3)


def test_rules_have_the_values_of_their_tree():
    tree = ta.id3(MELONS)
    for background in (None, MELONS):
        ours, theirs = (
            ta.shap_values(m, MELONS, background=background) for m in (ta.rules(tree), tree)
        )
        assert np.array_equal(ours.values, theirs.values)


def test_a_rule_list_needs_a_background():
    rules = ta.c45_rules(ta.id3(TENNIS), data=TENNIS)
    assert shortfall(rules, TENNIS, background=TENNIS) < 1e-12
    with pytest.raises(ta.BadValueError, match="Pass background="):
        ta.shap_values(rules, TENNIS)


def test_a_label_counts_as_a_sure_distribution():
    root = ta.Split(ta.Threshold("x", 0), [leaf("no", 3), leaf("yes")])
    found = ta.shap_values(ta.Tree(evolve(XY, classes=["no", "yes"]), root), {"x": 1, "y": 0})
    assert np.allclose(found.values, [[[-0.75, 0.75], [0, 0]]])


def test_neither_order_nor_threads_nor_blocks_change_the_values(monkeypatch):
    data = noisy(300, 4, gaps=0.1)
    tree, rows = ta.grow(data, max_depth=5), data.matrix
    whole = [ta.shap_values(tree, rows, background=given) for given in (None, rows)]
    turned = ta.shap_values(tree, rows[::-1], background=rows[::-1])
    assert np.array_equal(turned.values[::-1], whole[1].values)
    assert np.array_equal(turned.base_values, whole[1].base_values)
    monkeypatch.setattr(walks, "PATH_ROWS", 70)
    monkeypatch.setattr(walks, "GROUPED_ROWS", 70)
    for given, expected in zip((None, rows), whole):
        with ta.threads(1):
            alone = ta.shap_values(tree, rows, background=given).values
        with ta.threads(3):
            assert np.array_equal(ta.shap_values(tree, rows, background=given).values, alone)
        assert np.allclose(alone, expected.values, 0, 1e-12)


def test_a_weight_counts_as_copies_of_a_background_row():
    tree = ta.grow(data := noisy(30, 3))
    weights = np.arange(30) % 3
    weighted = ta.shap_values(tree, data, background=evolve(data, weights=weights * 1.0))
    copied = ta.shap_values(tree, data, background=data.matrix.repeat(weights, 0))
    assert np.array_equal(weighted.values, copied.values)


@pytest.mark.parametrize("background", [None, {"x": [-1, 1], "y": [0, 0]}])
def test_a_gap_is_refused_only_if_some_subset_of_features_sends_it_there(background):
    inner = ta.Split(ta.Threshold("y", 0), [leaf(1), leaf(2)])
    tree = ta.Tree(XY, ta.Split(ta.Threshold("x", 0), [leaf(0), inner]))
    row = {"x": -1, "y": None}
    assert ta.predict(tree, row) == [0]
    with pytest.raises(ta.BadValueError, match=r"missing 'y'.*route_missing"):
        ta.shap_values(tree, row, background=background)
    assert shortfall(tree, row, background={"x": -2, "y": 1}) == 0


def test_what_has_no_exact_values_is_refused():
    tree, row = ta.id3(TENNIS), {"x": 0, "y": 0}
    oblique = ta.Tree(XY, ta.Split(ta.Linear({"x": 1, "y": 1}, 0), [leaf(0), leaf(1)]))
    for background in (None, row):
        with pytest.raises(ta.BadValueError, match="linear test reads 'x', 'y'"):
            ta.shap_values(oblique, row, background=background)
    with pytest.raises(ta.BadValueError, match="cannot be added"):
        ta.shap_values(ta.Tree(XY, leaf("text")), row)
    with pytest.raises(ta.BadValueError, match="`background` has no rows"):
        ta.shap_values(ta.Tree(XY, leaf(1)), row, background=np.empty((0, 2)))
    with pytest.raises(ta.BadTypeError, match="must be a Tree"):
        ta.shap_values(TENNIS, tree)


def test_a_linear_test_of_one_feature_is_exact():
    tree = ta.Tree(XY, ta.Split(ta.Linear({"y": -2}, 0), [leaf(0), leaf(1)]))
    assert np.allclose(ta.shap_values(tree, {"x": 0, "y": -1}).values, [[0, 0.5]])


def test_no_rows_no_splits_and_no_trees():
    stump = ta.Tree(XY, ta.Split(ta.Threshold("x", 0), [leaf(0), leaf(1)]))
    assert ta.shap_values(stump, np.empty((0, 2))).values.shape == (0, 2)
    for model in (ta.Tree(XY, ta.Leaf(3)), ta.Ensemble([], offset=3, schema=XY)):
        for background in (None, np.ones((1, 2))):
            found = ta.shap_values(model, np.ones((1, 2)), background=background)
            assert found.base_values.tolist() == [3] and not found.values.any()


def test_the_result_is_a_value_that_prints():
    tree = ta.grow(data := noisy(30, 2))
    rows = np.array(data.matrix)
    found = ta.shap_values(tree, rows)
    rows[:] = 0
    assert np.array_equal(pickle.loads(pickle.dumps(found)).data, data.matrix)
    assert found.feature_names == ["x0", "x1"] and "mean |SHAP|" in repr(found)


@pytest.mark.parametrize("n_background", [0, 10])
def test_memory_does_not_grow_with_rows_times_nodes(n_background):
    data = noisy(150, 4)
    model, rows = ta.forest(data, n_trees=100), data.matrix.repeat(8, 0)
    background = rows[:: len(rows) // n_background] if n_background else None
    ta.shap_values(model, rows[:1], background=background)
    tracemalloc.start()
    ta.shap_values(model, rows, background=background)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(rows) * sum(tree.n_leaves for tree in model) / 4  # A quarter byte for each.


def test_progress_counts_each_tree_of_each_round(monkeypatch):
    seen = []

    def watched(steps, total, description):
        seen.append((len(list(steps)), total))
        return ()

    monkeypatch.setattr(shap, "with_progress", watched)
    monkeypatch.setattr(walks, "GROUPED_ROWS", 16)
    model = ta.forest(data := noisy(48, 3), n_trees=5)
    with ta.threads(2):
        ta.shap_values(model, data)
        ta.shap_values(model, data, background=data)
    assert seen == [(5, 5), (10, 10)]


def test_one_large_tree_pauses_for_an_interrupt(monkeypatch):
    tree, kernel, calls = ta.grow(data := noisy(2000, 6)), kernels.background_shap, count()

    def interrupted(*arguments):
        if next(calls) == 2:
            raise KeyboardInterrupt
        return kernel(*arguments)

    monkeypatch.setattr(kernels, "background_shap", interrupted)
    with pytest.raises(KeyboardInterrupt):
        ta.shap_values(tree, data, background=data)
    assert shortfall(tree, data.matrix[:300], background=data.matrix[:300]) < 1e-10


def test_the_scratch_is_sized_by_each_trees_longest_path_with_its_surrogates():
    asks = [ta.Surrogate(ta.Threshold(name, 0), [0, 1]) for name in ("x2", "x3")]
    tree, _ = chain(3, 4)
    asking = evolve(tree.root, routing=ta.Routing([0.5, 0.5], asks))
    roots = [asking, leaf(1.0), chain(5, 2)[0].root]
    terms = terms_of(ta.Ensemble([ta.Tree(tree.schema, root) for root in roots]))
    plain = walks.ByCovers.of(terms).sizes
    assert np.array([plain.nodes, plain.depths, plain.features]).T.tolist() == [
        *([7, 3, 3], [1, 0, 0], [11, 5, 2])
    ]
    full = walks.ByBackground.of(terms, None, 0).sizes
    assert (full.depths.tolist(), full.features.tolist()) == ([5, 0, 5], [4, 0, 2])


@pytest.mark.parametrize(
    ("scratch", "n_rows", "lanes"), [(2**21, 200, 128), (2**21, 5, 5), (100, 16, 8), (5, 16, 1)]
)
def test_as_many_rows_go_down_together_as_fit_in_the_scratch(scratch, n_rows, lanes, monkeypatch):
    tree, rows = chain(5, 2)
    kernel, largest = kernels.path_shap, []
    monkeypatch.setattr(walks, "SCRATCH", scratch)
    monkeypatch.setattr(
        kernels, "path_shap", lambda *given: largest.append(given[-2].shape) or kernel(*given)
    )
    assert shortfall(tree, rows.repeat(5, 0)[:n_rows]) < 1e-12
    assert set(largest) == {(6, 2, lanes)}


def test_the_budget_is_the_most_surrogates_that_may_be_asked():
    routing = ta.Routing([0.5, 0.5], [ta.Surrogate(ta.Threshold("y", 0), [0, 1])])
    tree = ta.Tree(XY, ta.Split(ta.Threshold("x", 0), [leaf(0), leaf(1)], routing))
    assert shortfall(tree, {"x": None, "y": 1}, background={"x": 0, "y": 0}, budget=1) == 0

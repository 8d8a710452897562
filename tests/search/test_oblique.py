import pickle
import sqlite3

import numpy as np
import pytest
from pytest import approx
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import treealg as ta

SPLITTERS = [ta.oblique(), ta.oblique(ta.random_projections(30))]
each = pytest.mark.parametrize("splitter", SPLITTERS, ids=repr)


def diagonal(count, seed=0, width=2):
    x = np.random.default_rng(seed).uniform(size=(count, width))
    return x, np.where(x[:, 0] > x[:, 1], "below", "above")


def linear_tests(tree):
    tests = [node.test for node in ta.walk(tree.root) if node.children]
    return [test for test in tests if isinstance(test, ta.Linear)]


def fixed(*directions):
    return ta.oblique(lambda node: directions, standardise=False)


@each
def test_a_stump_beats_20_ordinary_leaves_on_a_diagonal(splitter):
    train, test = ta.dataset(*diagonal(500)), ta.dataset(*diagonal(5000, seed=1))
    ordinary = ta.grow(train, max_leaf_nodes=20)
    assert ordinary.n_leaves == 20
    assert ta.score(ta.grow(train, splitter=splitter, max_depth=1), test) > ta.score(ordinary, test)


def test_watermelon_needs_one_leaf_fewer():
    data = ta.datasets.watermelon("3.0a")
    tree = ta.grow(data, criterion=ta.information_gain, splitter=ta.oblique())
    assert (tree.n_leaves, ta.score(tree, data), len(linear_tests(tree))) == (4, 1, 1)


def test_the_direction_is_fishers():
    x, y = diagonal(300, width=3)
    x = x * [1, 50, 0.01]
    fishers = LinearDiscriminantAnalysis().fit(x, y).coef_[0]
    test = ta.grow(ta.dataset(x, y), splitter=ta.oblique(), max_depth=1).root.test
    assert [weight for _, weight in test.terms] == approx(fishers / fishers[0], rel=1e-3)


@pytest.mark.parametrize("criterion", ["squared_error", ta.poisson, ta.absolute_error])
@pytest.mark.parametrize("targets", [1, 2])
def test_for_a_number_it_is_least_squares(criterion, targets):
    x = diagonal(200, width=3)[0]
    y = np.squeeze([9 + 2 * x[:, 0] - 3 * x[:, 1]] * targets).T
    tree = ta.grow(ta.dataset(x, y), criterion=criterion, splitter=ta.oblique(), max_depth=1)
    assert dict(tree.root.test.terms) == approx({"x0": 1, "x1": -1.5}, rel=1e-5)


def test_several_classes():
    x = diagonal(600)[0]
    data = ta.dataset(x, np.digitize(x[:, 0] - x[:, 1], [-0.3, 0.3]))
    assert ta.score(ta.grow(data, splitter=ta.oblique(), max_leaf_nodes=3), data) > 0.96


def test_equal_means_give_no_direction():
    x = np.array([[0.1, 0.3], [0.7, 0.9], [0.1, 0.9], [0.7, 0.3]])
    data = ta.dataset(x, list("aabb"))
    assert {row["feature"] for row in ta.split_table(data, splitter=ta.oblique())} == {"x0", "x1"}


@each
@pytest.mark.parametrize("whole", [False, True], ids=["real", "many ties"])
def test_units_row_order_and_weight_scale_do_not_matter(splitter, whole):
    rng = np.random.default_rng(0)
    x = rng.integers(0, 4, (120, 3)).astype(float) if whole else rng.normal(size=(120, 3))
    y = np.digitize(x @ [1, -1, 1] + rng.normal(size=120), [0, 2])
    tree = ta.grow(ta.dataset(x, y), splitter=splitter)
    moved = x * [1e-90, 3, 1e70] + [0, 1e4, 0]
    other = ta.grow(ta.dataset(moved, y), splitter=splitter)
    assert linear_tests(tree)
    assert ta.apply(other, moved).tolist() == ta.apply(tree, x).tolist()
    shuffled = ta.dataset(x, y, weights=[0.1] * 120).take(rng.permutation(120))
    assert linear_tests(ta.grow(shuffled, splitter=splitter)) == linear_tests(tree)


def test_sums_that_only_rounding_parts_are_not_cut():
    data = ta.dataset(np.array([[0.1, 0.2], [0.3, 0.0]]), ["a", "b"])
    assert 0.1 + 0.2 != 0.3 + 0.0
    assert len(ta.split_table(data, splitter=fixed([1, 1]))) == 2


@each
@pytest.mark.parametrize("odd", [np.nan, np.inf, -np.inf, 1.7e308])
def test_odd_values_and_constant_columns(splitter, odd):
    x, y = diagonal(150, width=4)
    x[:, 2], x[:3, 0], x[2:5, 1] = 0.1, odd, odd
    data = ta.dataset(x, y)
    tree = ta.validate(ta.grow(data, splitter=splitter))
    assert linear_tests(tree)
    assert all("x2" not in test.features for test in linear_tests(tree))
    assert ta.score(tree, data) > 0.97


def test_a_column_of_mostly_gaps_does_not_spoil_the_others():
    x, y = diagonal(200, width=3)
    x[20:, 2] = np.nan
    assert ta.grow(ta.dataset(x, y), splitter=ta.oblique()).root.test.features == ("x0", "x1")


def test_dates_and_levels_are_left_to_ordinary_splits():
    x, y = diagonal(100)
    days = np.datetime64("2020-01-01") + (x[:, 1] * 300).astype(int)
    data = ta.dataset({"a": x[:, 0], "day": days, "kind": ["p", "q"] * 50}, y)
    assert ta.grow(data, splitter=ta.oblique()) == ta.grow(data)


def test_an_ordinary_split_wins_a_tie():
    data = ta.dataset(np.array([[0, 0], [1, 2.0]]), ["a", "b"])
    assert ta.grow(data, splitter=fixed([1, 1])).root.test == ta.Threshold("x0", 0.5)


def test_directions_in_the_columns_own_units():
    x = np.array([[1, 10], [2, 30], [3, 20], [4, 50], [0, 20], [5, 30.0]])
    tree = ta.grow(ta.dataset(x, list("ababba")), splitter=fixed([1, 1], [10, -1], [0, 0]))
    assert tree.root.test == ta.Linear({"x0": 10, "x1": -1}, -5)


def test_a_users_function_sees_standard_scores():
    seen = []

    def spy(node):
        seen.append(node)
        return []

    x, y = diagonal(50)
    ta.grow(ta.dataset(x * 100, y, weights=x[:, 0]), splitter=ta.oblique(spy), max_depth=1)
    (node,) = seen
    assert np.average([node.x, node.x**2], 1, node.weights) == approx(np.array([[0, 0], [1, 1]]))


@pytest.mark.parametrize("step", [1, -1])
def test_several_adding_splitters_all_compete(step):
    good = ta.propose(lambda node: [ta.Linear({"x0": 1, "x1": -1}, 0)], adds=True)
    splitters = [fixed([1, 1]), good, fixed([1, 2])][::step]
    tree = ta.grow(ta.dataset(*diagonal(100)), splitter=splitters)
    assert (tree.n_leaves, tree.root.test) == (2, ta.Linear({"x0": 1, "x1": -1}, 0))


@each
def test_max_features_bounds_the_terms(splitter):
    x = diagonal(300, width=6)[0]
    tree = ta.grow(ta.dataset(x, x.sum(1)), splitter=splitter, max_features=2, max_depth=4)
    assert {len(test.terms) for test in linear_tests(tree)} == {2}
    assert len({test.features for test in linear_tests(tree)}) > 2


def test_projections_are_sparse_and_seeded():
    x = diagonal(200, width=6)[0]
    data, splitter = ta.dataset(x, x.sum(1)), ta.oblique(ta.random_projections(terms=3))
    first, again, other = (ta.grow(data, splitter=splitter, max_depth=3, seed=s) for s in (0, 0, 1))
    assert first == again != other
    assert {len(test.terms) for test in linear_tests(first)} == {3}
    assert ta.grow(data, splitter=splitter, max_depth=2) == ta.truncate(first, max_depth=2)


def test_the_split_table_lists_every_cut():
    data = ta.datasets.watermelon("3.0a")
    table = ta.split_table(data, splitter=ta.oblique())
    rows = [row for row in table if row["feature"] == "density, sugar"]
    assert [row["rows"][0] for row in rows] == list(range(1, 17))
    assert sum(row["best"] for row in rows) == 1


def test_c45s_selector_and_the_size_limit_apply():
    data = ta.dataset(*diagonal(200))
    tree = ta.c45(data, splitter=[ta.oblique(), ta.multiway()], min_samples_leaf=20)
    assert isinstance(tree.root.test, ta.Linear)
    assert min(node.summary.rows for node in ta.walk(tree.root)) >= 20


@pytest.fixture(scope="module")
def noisy():
    x, y = diagonal(200, width=3)
    y[:20], x[-20:, 0] = y[20:40], np.nan
    data = ta.dataset(x, y)
    return data, ta.grow(data, splitter=ta.oblique(), max_depth=4)


def test_oblique_trees_print_and_prune(noisy):
    data, tree = noisy
    assert "* x1" in str(tree).splitlines()[1]
    for pruned in ta.prune_pessimistic(tree, data=data), ta.prune_cost_complexity(tree, cp=0.1):
        assert 1 < pruned.n_leaves < tree.n_leaves
        assert pruned.root.test == tree.root.test


@pytest.mark.parametrize("routing", ["fractional", "majority", "surrogate", "learned", "branch"])
def test_oblique_trees_route_gaps(noisy, routing):
    data, tree = noisy
    grown = ta.grow(data, splitter=ta.oblique(), routing=routing, max_depth=3)
    for routed in grown, ta.route_missing(tree, by=routing, data=data):
        assert ta.predict_proba(ta.validate(routed), data).sum(1) == approx(1)
        assert ta.score(routed, data) > 0.8


def test_oblique_trees_export(noisy):
    data, tree = noisy
    assert ta.from_json(ta.to_json(tree)) == tree
    assert "* x1" in ta.to_dot(tree) and "* x1" in ta.to_svg(tree)
    expected = ta.predict_proba(tree, data)[:, 0]
    assert ta.predict_proba(ta.rules(tree), data)[:, 0] == approx(expected)
    database = sqlite3.connect(":memory:")
    database.execute("CREATE TABLE rows (x0, x1, x2)")
    database.executemany("INSERT INTO rows VALUES (?, ?, ?)", data.matrix.tolist())
    answers = database.execute(f"SELECT {ta.to_sql(tree, proba='above')} FROM rows").fetchall()
    database.close()
    assert np.ravel(answers) == approx(expected)


def test_it_prints_and_pickles():
    assert repr(SPLITTERS[1]) == "oblique(random_projections(30))"
    assert pickle.loads(pickle.dumps(SPLITTERS)) == SPLITTERS


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: ta.oblique("lda"), r"takes discriminant, random_projections\(\) or a function"),
        (lambda: ta.oblique(ta.random_projections), r"random_projections\(\)"),
        (lambda: fixed([1, 2, 3]), "a row of 2 finite coefficients"),
        (lambda: fixed([1, np.nan]), "a row of 2 finite coefficients"),
        (lambda: ta.oblique(lambda node: None), "returned None"),
        (lambda: ta.random_projections(0), "`count` must be a whole number of at least 1"),
        (lambda: ta.random_projections(terms=1), "`terms` must be a whole number of at least 2"),
    ],
)
def test_mistakes_are_named(make, message):
    with pytest.raises(ta.TreeAlgError, match=message):
        ta.grow(ta.dataset(*diagonal(9)), splitter=make())


def test_the_splitter_needs_no_brackets():
    melons = ta.datasets.watermelon("3.0a")
    assert ta.grow(melons, splitter=ta.oblique) == ta.grow(melons, splitter=ta.oblique())

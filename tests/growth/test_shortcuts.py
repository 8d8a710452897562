"""What the engine does for speed on large or unusual nodes changes no result."""

from functools import partial

import attrs
import numpy as np
import pytest

import treealg as ta
from tests.growth.seeded import seeded_table, shrink
from treealg.growth.order import sort_within
from treealg.kernels.layouts import ENTRY, GAP, RISE


def sums_by_hand(data, thresholds):
    """`(thresholds, 2, classes)` for the first column."""
    x, by_class = data.matrix[:, 0], np.eye(len(data.schema.classes))[data.y]
    sides = np.stack([x <= thresholds[:, None], x > thresholds[:, None]], axis=1)
    return (sides * data.weights) @ by_class


@pytest.mark.parametrize("block", [16, 5000, 200_000])
@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("n_classes", [2, 3, 5, 30, 45])
@pytest.mark.parametrize(("n_known", "n_values"), [(40, 40), (513, 9**9), (1529, 999), (3000, 80)])
def test_every_cut_of_a_long_column_has_its_sums(
    n_known, n_values, n_classes, is_weighted, block, monkeypatch
):
    random, n_rows = np.random.default_rng(0), n_known + 99
    x = random.permutation(np.r_[random.integers(0, n_values, n_known), [np.nan] * 99])
    weights = random.integers(1, 9, n_rows) / 4 if is_weighted else None
    data = ta.dataset(
        {"x": x}, random.integers(0, n_classes, n_rows), weights=weights, task="classification"
    )
    seen = []

    def spy(candidates):
        seen.append((candidates.branches.copy(), candidates.missing.copy(), candidates.rows.copy()))
        return np.zeros(candidates.shape)

    shrink(monkeypatch, BLOCK=block)
    ta.grow(data, criterion=spy, max_depth=1)
    branches, missing, rows = map(np.concatenate, zip(*seen))
    values = np.unique(x[~np.isnan(x)])[:-1]
    assert np.array_equal(branches, sums_by_hand(data, values))
    assert (missing == np.bincount(data.y, data.weights * np.isnan(x))).all()
    assert rows.tolist() == [[(x <= v).sum(), (x > v).sum()] for v in values]


@pytest.mark.parametrize("start", [1.0, -1.0, 0.0, -5e-322, 1.7e15, -1.79e308])
def test_values_that_differ_in_their_last_bits_are_put_in_order(start):
    x = [start]
    for _ in range(199):
        x.append(np.nextafter(x[-1], np.inf))
    x, labels = [-np.inf, *x, np.inf, np.nan], [0] * 120 + [1] * 83
    at = np.random.default_rng(0).permutation(len(x))
    tree = ta.grow(ta.dataset({"x": np.take(x, at)}, np.take(labels, at)), routing="branch")
    assert (tree.root.test.threshold, tree.n_leaves) == (x[119], 3)


COLUMNS = {
    "any bits": lambda random, n: np.frombuffer(random.bytes(8 * n)),
    "normal": lambda random, n: random.normal(size=n),
    "small counts": lambda random, n: random.integers(-3, 9, n) * 1.0,
    "instants": lambda random, n: 1.7e9 + random.random(n),
    "constant": lambda random, n: np.full(n, 0.1),
    "extremes": lambda random, n: random.choice([0.0, -0.0, np.inf, -np.inf, np.nan, -np.nan], n),
}


@pytest.mark.parametrize("n_rows", [0, 1, 2, 15, 16, 300, 70_000])
def test_the_sort_puts_values_in_order_and_gaps_last(n_rows):
    values = np.array([make(np.random.default_rng(0), n_rows) for make in COLUMNS.values()])
    order = sort_within(values.T, np.arange(len(values)), np.arange(n_rows), np.array([0, n_rows]))
    entries, expected = order[:, :-1] & ENTRY, np.sort(values)
    assert (np.sort(entries) == np.arange(n_rows)).all()
    assert np.array_equal(np.take_along_axis(values, entries, 1), expected, equal_nan=True)
    assert np.array_equal(order[:, :-1] & GAP > 0, np.isnan(expected))
    assert np.array_equal(order[:, 1:-1] >> RISE, expected[:, 1:] > expected[:, :-1])


def many_widths(n_classes):
    random = np.random.default_rng(0)
    table = {f"x{n}": random.choice([None, *"abcdefghijkl"[:n]], 400) for n in (2, 3, 5, 8, 12)}
    return ta.dataset(table, random.integers(0, n_classes, 400))


@pytest.mark.parametrize("padding", [20, 4000])
@pytest.mark.parametrize("n_classes", [2, 9])
@pytest.mark.parametrize("learner", [ta.id3, partial(ta.c45, prune=False)])
def test_padding_with_empty_branches_changes_no_tree(learner, n_classes, padding, monkeypatch):
    data = many_widths(n_classes)
    shrink(monkeypatch, PADDING=0)
    expected = learner(data, min_samples_leaf=2)
    shrink(monkeypatch, PADDING=padding)
    assert expected.depth > 2
    assert learner(data, min_samples_leaf=2) == expected


@pytest.mark.parametrize("ignores_empty", [False, True])
def test_only_a_criterion_that_ignores_empty_branches_sees_any(ignores_empty):
    least = []

    def spy(candidates):
        least.append(candidates.rows.min())
        return ta.information_gain(candidates)

    criterion = ta.Criterion(spy, ignores_empty=ignores_empty)
    ta.id3(many_widths(2), criterion=criterion, max_depth=2)
    assert (min(least) == 0) == ignores_empty
    least.clear()
    ta.id3(many_widths(2), selector=lambda c: c.measure(criterion).argmax(-1), max_depth=1)
    assert (min(least) == 0) == ignores_empty


def test_zeros_of_either_sign_are_one_value():
    assert ta.grow(ta.dataset({"x": [0.0, -0.0, 0.0, -0.0]}, list("abab"))).n_leaves == 1


def searched_nodes(data, **settings):
    counts = []

    def counting(contest):
        counts.append(len(contest.scores))
        return ta.highest(contest)

    return ta.grow(data, selector=counting, **settings), sum(counts)


@pytest.mark.parametrize("leaves", [2, 5, 12, 40])
@pytest.mark.parametrize("splitter", [None, "multiway"])
@pytest.mark.parametrize(("seed", "n_classes"), [(0, 2), (2, 3), (4, None), (6, None)])
def test_a_leaf_count_gives_the_truncated_tree(seed, n_classes, splitter, leaves, monkeypatch):
    data = seeded_table(seed, n_classes, 1000)
    truncated = ta.truncate(ta.grow(data, splitter=splitter), max_leaf_nodes=leaves)
    assert ta.grow(data, splitter=splitter, max_leaf_nodes=leaves) == truncated
    shrink(monkeypatch, MOST_CELLS=256)
    assert ta.grow(data, splitter=splitter, max_leaf_nodes=leaves) == truncated


def test_a_leaf_count_leaves_most_nodes_unsearched():
    data = seeded_table(4, None, 1000)
    tree, searched = searched_nodes(data, max_leaf_nodes=16)
    assert tree.n_leaves == 16
    assert searched < 60 < 400 < searched_nodes(data, max_depth=15)[1]


@pytest.mark.parametrize("splitter", [None, "multiway"])
def test_a_selector_can_measure_some_columns_only(splitter):
    def selector(contest):
        where = np.random.default_rng(0).random(contest.scores.shape) < 0.5
        everywhere = contest.measure(ta.information_gain)
        assert np.allclose(np.nan_to_num(everywhere, nan=-np.inf), contest.scores)
        some = contest.measure(ta.information_gain, where=where)
        assert np.allclose(some, np.where(where, everywhere, np.nan), equal_nan=True)
        return ta.highest(contest)

    data = seeded_table(1, 3)
    assert ta.grow(data, criterion="entropy", splitter=splitter, selector=selector).depth > 3


def test_a_root_that_gains_nothing_holds_no_node_back():
    a, b, noise = np.indices((2, 2, 200)).reshape(3, -1)
    y = (-1.0) ** (a ^ b) * np.random.default_rng(0).normal(1000, size=200)[noise]
    data = ta.dataset({"a": a, "b": b, "noise": noise}, y)
    tree, searched = searched_nodes(data, max_leaf_nodes=12)
    assert tree == ta.truncate(ta.grow(data), max_leaf_nodes=12)
    assert searched < searched_nodes(data, max_depth=11)[1] / 2


@pytest.mark.parametrize("scale", [1, 1e9, 1e90])
@pytest.mark.parametrize("seed", range(6))
def test_levels_with_no_hessian_are_ordered_with_the_rest(seed, scale):
    random = np.random.default_rng(seed)
    levels = {name: random.choice(list("pqrstu"), 60) for name in "ab"}
    hessians = (levels["a"] != "r") * 1.0
    data = ta.dataset(levels, random.normal(size=60) * scale, extras={"h": hessians})
    sums = ta.Statistics(
        lambda s: np.column_stack([s.extras["h"], s.y]), lambda s: s[..., 1] / (s[..., 0] + 1)
    )

    def newton(candidates):
        return (candidates.branches[..., 1] ** 2 / (candidates.branches[..., 0] + 1)).sum(-1)

    by_order, by_trying_all = (
        ta.grow(data, criterion=ta.Criterion(newton, sums, convex=convex), max_depth=1)
        for convex in (True, False)
    )
    assert by_order == by_trying_all


def test_the_lower_of_tied_surrogate_cuts_wins_beside_a_wide_split():
    """Rows 4 to 6 lack the split's feature, so that the cuts among them tie."""
    wide = [*"aaaa", None, None, None, *"bbbbbbbcc"]
    data = ta.dataset({"wide": wide, "x": range(16)}, list("ppppqpqqqqqqqqpp"))
    root = ta.id3(data, routing="surrogate", selector=lambda c: np.zeros(len(c.scores), int)).root
    assert root.routing.surrogates[0].test == ta.Threshold("x", 3.5)


@pytest.mark.parametrize(
    "changes",
    [
        lambda d: {"y": d.y.astype(np.int8)},
        lambda d: {"y": d.y.repeat(2)[::2]},
        lambda d: {"weights": np.broadcast_to(1, len(d))},
        lambda d: {"weights": np.ones(len(d), np.float32)},
        lambda d: {"matrix": d.matrix.astype(np.float32)},
    ],
)
def test_a_dataset_takes_arrays_of_any_layout(changes):
    data = ta.datasets.watermelon("2.0a")
    assert ta.c45(attrs.evolve(data, **changes(data))) == ta.c45(data)


@pytest.mark.parametrize("clusters", [1, 40])
def test_each_node_is_sorted_by_itself_down_to_the_last_bit(clusters):
    random = np.random.default_rng(0)
    values, rows = 1e15 + random.integers(0, 400, (300, 1)) / 8, random.integers(0, 300, 900)
    values += 1e9 * random.integers(0, clusters, (300, 1))
    starts = np.array([0, 0, 1, 400, 400, 897, 900])
    (order,) = sort_within(values, np.array([0]), rows, starts)
    for start, end in zip(starts, starts[1:]):
        own, items = values[rows[start:end], 0], order[start:end]
        assert sorted(items & ENTRY) == list(range(end - start))
        assert own[items & ENTRY].tolist() == sorted(own)
        assert (items >> RISE).tolist() == (np.diff(np.sort(own), prepend=0) > 0).tolist()

"""The directions that the discriminant finds, and the cuts along them."""

import numpy as np
import pytest

import treealg as ta

RANDOM = np.random.default_rng(0)
X, WEIGHTS = RANDOM.normal(size=(30, 3)) * [1, 10, 0.1] + [5, -20, 0], RANDOM.integers(1, 4, 30)
RANKS = (X @ [1, 0.1, -10]).argsort().argsort()


def shown(data, **settings):
    """The node that a function of directions sees at the root."""
    seen = []
    ta.grow(
        data, splitter=ta.oblique(lambda node: seen.append(node) or [], **settings), max_depth=1
    )
    return seen[0]


def test_the_columns_are_standardised_by_weight_over_their_finite_values():
    x = X.copy()
    x[0, 0], x[1, 0] = np.inf, -np.inf
    scores = shown(ta.dataset(x, RANKS < 9, weights=WEIGHTS)).x
    mean = np.average(x[2:, 0], weights=WEIGHTS[2:])
    spread = np.average((x[2:, 0] - mean) ** 2, weights=WEIGHTS[2:]) ** 0.5
    assert scores[:, 0] == pytest.approx([0, 0, *(x[2:, 0] - mean) / spread])


@pytest.mark.parametrize("n_classes", [2, 3, None])
def test_a_direction_is_that_of_weighted_least_squares(n_classes):
    y = np.digitize(RANKS, [4, 12][: n_classes - 1]) if n_classes else X @ [[1, 0], [2, 1], [0, 3]]
    node = shown(ta.dataset(X, y, weights=WEIGHTS))
    heaviest_first = np.argsort(-np.bincount(y, WEIGHTS)) if n_classes else None
    responses = y[:, None] == heaviest_first[: 1 if n_classes == 2 else 3] if n_classes else y
    design, roots = np.column_stack([node.x, np.ones(30)]), np.sqrt(WEIGHTS)[:, None]
    fitted = np.linalg.lstsq(design * roots, responses * roots)[0]
    np.testing.assert_allclose(ta.discriminant(node), fitted[:-1].T, atol=1e-9)


def test_a_cut_along_a_direction_lies_midway_and_is_short():
    x = np.array([[0, 0], [0.1, 0.5], [0.3, 0], [0, 0.1], [0.9, 0.3], [0.2, 0.6], [0.5, 0.2]])
    data = ta.dataset(x, x @ [1, 3] > 1.3)
    splitter = ta.oblique(lambda node: [[1, 3]], standardise=False)
    (row,) = [row for row in ta.split_table(data, splitter=splitter) if row["best"]][-1:]
    assert (row["test"].split(" | ")[0], row["rows"]) == ("1 * x0 + 3 * x1 <= 1.35", (4, 3))


def linear_lines(data, splitter):
    return [row for row in ta.split_table(data, splitter=splitter) if "," in row["feature"]]


def test_the_heaviest_class_comes_first_by_weight_and_not_by_rows():
    y = RANKS < 9
    light, heavy = (shown(ta.dataset(X, y, weights=np.where(y, w, 1))) for w in (1, 9))
    assert ta.discriminant(light)[0, 0] > 0 > ta.discriminant(heavy)[0, 0]


def test_a_target_that_covaries_with_nothing_gets_no_direction_whatever_the_others_do():
    x = np.array([[0.1, 0.3], [0.7, 0.9], [0.1, 0.9], [0.7, 0.3]])
    y = np.column_stack([[0.1, 0.1, 0.7, 0.7], 1e-12 * x.sum(1), 1e6 * x[:, 0]])
    found = ta.discriminant(shown(ta.dataset(x, y)))
    assert found[0].tolist() == [0, 0]
    np.testing.assert_allclose(found[1:] / [[1e-12], [1e6]], [[0.3, 0.3], [0.3, 0]], atol=1e-9)


def test_columns_that_are_all_but_equal_share_their_coefficient():
    x = np.column_stack([X[:, 0], X[:, 0] + 1e-8 * X[:, 1]])
    ((first, second),) = ta.discriminant(shown(ta.dataset(x, RANKS < 9)))
    assert first == pytest.approx(second, rel=1e-4)


def test_a_column_far_from_zero_is_standardised_to_its_last_bit():
    x = np.array([[0, 0], [1, 0], [1, 1]]) * [2.0**-52, 1] + [1, -5]
    scores = shown(ta.dataset(x, list("aab"))).x
    assert scores[:, 0] == pytest.approx([-(2**0.5), 0.5**0.5, 0.5**0.5])


@pytest.mark.parametrize("length", [1e-9, 1, 1e9])
def test_a_direction_starts_with_one_and_loses_what_is_a_millionth_of_its_largest_term(length):
    data = ta.dataset(np.outer([0, 1], [1, 2, 4, 8]), ["a", "b"])
    splitter = ta.oblique(lambda node: np.array([[4e-7, 1, 0.5, 2**-20]]) * length)
    (row,) = linear_lines(data, splitter)
    assert row["test"].startswith("1 * x1 + 0.25 * x2 + 2.384185791e-07 * x3 <= ")


def test_a_direction_with_one_term_or_a_term_that_overflows_is_dropped():
    data = ta.dataset({"x": [0, 1e200], "z": [0, 1e-200]}, ["a", "b"])
    for directions in [[1, 0]], [[1, 1]]:
        splitter = ta.oblique(lambda node, directions=directions: directions)
        assert ta.split_table(data, splitter=splitter)["feature"] == ("x", "z")


def test_rows_that_lack_a_term_stand_aside():
    data = ta.dataset({"x": [0, 1, 2, None], "z": [0, 2, 1, 5]}, list("abab"))
    lines = linear_lines(data, ta.oblique(lambda node: [[2, -1]], standardise=False))
    assert [(row["threshold"], row["rows"]) for row in lines] == [(1.5, (2, 1))]


@pytest.mark.parametrize(
    ("low", "high", "threshold"),
    [
        (0, 2 / 3, 0.3333333333),
        (1e6, 1e6 + 2**-12, 1e6 + 2**-13),
        (2e6 - 2**-12, 2e6, 2e6 - 2**-13),
    ],
)
def test_a_threshold_has_ten_digits_unless_it_needs_more(low, high, threshold):
    data = ta.dataset({"x": [low, high], "z": [0, 0]}, ["a", "b"])
    (row,) = linear_lines(data, ta.oblique(lambda node: [[1, 1]], standardise=False))
    assert row["threshold"] == threshold


def test_sums_that_differ_in_their_last_bits_alone_are_not_cut():
    data = ta.dataset({"x": [1e9, 1e9 + 2**-22], "z": [0, 0]}, ["a", "b"])
    assert linear_lines(data, ta.oblique(lambda node: [[1, 1]], standardise=False)) == []


@pytest.mark.parametrize("gap", [0.5, np.nan, np.inf])
@pytest.mark.parametrize(
    ("directions", "unit"), [(ta.discriminant, 1e9), (lambda node: ta.discriminant(node), 3)]
)
def test_fishers_direction_needs_no_standard_columns(directions, unit, gap):
    a, b = np.random.default_rng(0).normal(size=(2, 400))
    data = ta.dataset({"a": np.r_[gap, a[1:]] + 10, "b": b * unit}, a + b > 0)
    stump = ta.grow(data, splitter=ta.oblique(directions, standardise=False), max_depth=1)
    assert ta.score(stump, data) > 0.97

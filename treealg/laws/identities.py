"""Laws that tie the built-in criteria to one another, and to their definitions."""

from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
from hypothesis import strategies as st

from treealg.criteria.association import chi_square, g_statistic, hellinger, twoing
from treealg.criteria.combinators import blend
from treealg.criteria.entropies import dkm, renyi, tsallis
from treealg.criteria.gains import gain, information_gain
from treealg.criteria.impurities import entropy, gini
from treealg.criteria.quantiles import quantile_loss
from treealg.criteria.statistics import proportions
from treealg.laws.law import law
from treealg.runtime.arrays import Floats

Subject = Callable[..., Any]


def _tables(most_branches: int, most_classes: int) -> st.SearchStrategy[Floats]:
    def of_width(width: int) -> st.SearchStrategy[list[list[int]]]:
        branch = st.lists(st.integers(0, 9), min_size=width, max_size=width)
        return st.lists(branch, min_size=2, max_size=most_branches)

    tables = st.integers(2, most_classes).flatmap(of_width).map(lambda t: np.array(t, float))
    return tables.filter(np.any)


def _agree(a: Any, b: Any, tolerance: float = 1e-9) -> None:
    assert np.allclose(a, b, rtol=tolerance, atol=tolerance), f"{a} is not {b}"


_PROPORTIONS = st.tuples(_tables(2, 5).map(proportions))


@law(tsallis, _PROPORTIONS, domain="any proportions", equality="within 1e-9")
def tsallis_2_is_gini(tsallis: Subject, p: Floats) -> None:
    """`tsallis(2)` is `gini`."""
    _agree(tsallis(2)(p), gini(p))


@law(tsallis, _PROPORTIONS, domain="any proportions", equality="within 1e-6")
def tsallis_near_1_is_entropy_in_nats(tsallis: Subject, p: Floats) -> None:
    """`tsallis(q)` tends to `entropy` times ln 2 as q tends to 1 from either side."""
    for q in (1 - 1e-8, 1, 1 + 1e-8):
        _agree(tsallis(q)(p), entropy(p) * np.log(2), 1e-6)


@law(renyi, _PROPORTIONS, domain="any proportions", equality="within 1e-9")
def renyi_is_a_function_of_tsallis(renyi: Subject, p: Floats) -> None:
    """`renyi(q)` is `log2(1 + (1 - q) * tsallis(q)) / (1 - q)`."""
    for q in (0.5, 2, 5):
        _agree(renyi(q)(p), np.log2(1 + (1 - q) * tsallis(q)(p)) / (1 - q))


@law(g_statistic, st.tuples(_tables(4, 4)), domain="complete rows", equality="within 1e-9")
def g_is_proportional_to_information_gain(g_statistic: Subject, table: Floats) -> None:
    """G is `information_gain` times 2 ln 2 times the rows."""
    _agree(g_statistic(table), information_gain(table) * 2 * np.log(2) * table.sum())


@law(chi_square, st.tuples(_tables(4, 2)), domain="two classes, no gaps", equality="within 1e-9")
def chi_square_is_proportional_to_gini_gain(chi_square: Subject, table: Floats) -> None:
    """Chi-square is the rows times the share of the Gini impurity that the split removes."""
    _agree(chi_square(table) * gini(proportions(table.sum(0))), table.sum() * gain(gini)(table))


@law(hellinger, st.tuples(_tables(4, 2)), domain="two classes, no gaps", equality="within 1e-9")
def hellinger_ranks_splits_as_dkm_does(hellinger: Subject, table: Floats) -> None:
    """`gain(dkm)` is half the squared Hellinger distance times the node's own `dkm`."""
    distance = hellinger(table)
    _agree(distance * abs(distance) / 2 * dkm(proportions(table.sum(0))), gain(dkm)(table))


@law(twoing, st.tuples(_tables(2, 4)), domain="two branches", equality="within 1e-9")
def twoing_is_gini_on_the_best_two_superclasses(twoing: Subject, table: Floats) -> None:
    """Twoing is half the highest Gini gain over all ways to merge the classes into two."""
    mergers = np.eye(2)[list(product([0, 1], repeat=table.shape[1]))]
    _agree(twoing(table), gain(gini)(table @ mergers).max() / 2)


_WEIGHTS = st.lists(st.integers(-3, 3), min_size=2, max_size=2)


@law(blend, st.tuples(_tables(3, 3), _WEIGHTS), domain="any weights", equality="within 1e-9")
def a_blend_of_gains_is_the_gain_of_the_blend(
    blend: Subject, table: Floats, weights: list[int]
) -> None:
    """`blend(gain(f), gain(g), weights=[a, b])` is `gain(a * f + b * g)`."""
    blended = gain(lambda p: weights[0] * gini(p) + weights[1] * entropy(p))
    _agree(blend(gain(gini), information_gain, weights=weights)(table), blended(table))


_ROWS = st.tuples(st.integers(-9, 9), st.sampled_from([1.0, 2.0, 0.1, 1e3]))
_RUNS = st.lists(st.lists(_ROWS, min_size=1, max_size=12), min_size=1, max_size=3)


@law(
    quantile_loss,
    st.tuples(st.sampled_from([0.5, 0.1, 0.75]), _RUNS, st.sampled_from([0, 2**40])),
    domain="any weights, and any offset of the target",
    equality="within 1e-9",
)
def quantile_loss_is_the_least_pinball_loss(
    quantile_loss: Subject, q: float, runs: list[list[tuple[int, float]]], offset: int
) -> None:
    """The loss of each prefix is the least pinball loss that any one prediction has on it."""

    def least(rows: list[tuple[int, float]]) -> float:
        return min(sum(w * max(q * (y - m), (q - 1) * (y - m)) for y, w in rows) for m, _ in rows)

    y, weights = np.concatenate(runs).T
    losses = quantile_loss(q).losses(y + offset, weights, np.cumsum([0, *map(len, runs)]))
    _agree(losses, [least(run[: end + 1]) for run in runs for end in range(len(run))])

"""The splitter that divides a feature's levels in two."""

import functools
from collections.abc import Sequence
from itertools import compress

import numpy as np

from treealg.core.arrays import Flags, Floats, Ints, first_best, lowest_tie
from treealg.core.bulk import many
from treealg.core.errors import require_number
from treealg.core.parts import part
from treealg.core.schema import Nominal
from treealg.core.tests import Partition, Test
from treealg.core.threads import slices
from treealg.criteria.criterion import RowCriterion, scores_of
from treealg.search.search import BLOCK, Blocks, Offers, Search, Segments, Splitter
from treealg.search.tables import Tables, tables_of

MOST_EXHAUSTIVE = 20


@part
def subsets(*, exhaustive: int = 12, trust_order: bool = False) -> Splitter:
    """Divide the levels of a nominal feature in two. A level with no rows joins the larger side.

    Levels are put in order of their mean response, and the cuts along that order come first. For
    a convex criterion on two classes or one number, the best subset is among those. Otherwise, or
    if `min_samples_leaf` forbids that cut, every subset is tried where at most `exhaustive` (up
    to 20) levels occur. Beyond that the cuts alone are a heuristic, and with several classes the
    order is that of the first principal component of the levels' class proportions. Like rpart,
    `trust_order` keeps to the cuts even when `min_samples_leaf` forbids the best.

    >>> ta.grow(ta.datasets.play_tennis(), splitter=ta.subsets()).root.test
    Partition(feature='Outlook', groups=(('Sunny', 'Rain'), ('Overcast',)))
    """
    require_number("exhaustive", exhaustive, 0, MOST_EXHAUSTIVE, whole=True)
    return Splitter(functools.partial(_offer, exhaustive, trust_order), (Nominal,))


def _offer(exhaustive: int, trust_order: bool, search: Search, segments: Segments) -> list[Offers]:
    offers = []
    for tables in tables_of(search, segments):
        count = tables.n_levels
        tables = tables.sorted_by(_responses(tables, exhaustive)) if count > 2 else tables
        may_try_all = 2 < count <= exhaustive
        if may_try_all and not (search.may_skip and search.is_planar):
            offers += _try_all(tables)
            continue
        scores, unlimited = _scores(tables, None)
        if may_try_all and not trust_order:
            is_doubtful = scores.max(-1) < lowest_tie(unlimited.max(-1))
            if is_doubtful.any():
                offers += _try_all(tables.take(is_doubtful.nonzero()[0]))
                scores[is_doubtful] = -np.inf
        offers.append(_offers(tables, scores))
    return offers


def _responses(tables: Tables, exhaustive: int) -> Floats:
    """A key for each level. Keys are rounded, so that rounding error does not order equal ones."""
    search, sums = tables.search, tables.sums[:-1].transpose(1, 2, 0)
    if search.is_planar:
        keys = search.slopes(sums)
    elif tables.n_levels <= exhaustive:
        return np.zeros(tables.codes.shape)
    else:
        weights = tables.weights[..., None]
        active = sums[..., : sums.shape[-1] - search.statistics.passive]
        centred = active / weights - active.sum(1, keepdims=True) / weights.sum(1, keepdims=True)
        axes = np.linalg.svd(centred * np.sqrt(weights), full_matrices=False)[2][:, 0]
        keys = np.einsum("slk,sk->sl", centred, axes)
        keys *= np.sign(keys[np.arange(len(keys)), first_best(np.abs(keys))])[:, None]
    scale = np.abs(keys).max(-1, keepdims=True)
    if search.statistics.passive:  # Means that are all zero but for rounding have no scale.
        spread = np.sqrt(np.abs(sums[..., -1].sum(-1) / tables.weights.sum(-1)))
        scale = np.maximum(scale, spread[:, None])
    rounded: Floats = np.rint(keys / np.maximum(scale, 1e-300) * 2.0**36)
    return rounded


@functools.cache
def _all_subsets(count: int) -> Flags:
    """`(subsets, levels)`: which levels leave the last one. Cuts along the order come first."""
    numbers = np.arange(1, 2 ** (count - 1))
    cuts_first = numbers[(numbers & (numbers + 1) != 0).argsort(kind="stable")]
    masks: Flags = (cuts_first[:, None] >> np.arange(count)) & 1 == 1
    return masks


def _masks(count: int, choices: Ints) -> Flags:
    """The chosen subsets, without listing them all where only cuts along the order were tried."""
    if choices.max() < count - 1:
        return np.arange(count) <= choices[:, None]
    return _all_subsets(count)[choices]


def _try_all(tables: Tables) -> list[Offers]:
    masks = _all_subsets(tables.n_levels)
    pieces = slices(len(tables.codes), 16 * BLOCK // len(masks))
    return [_offers(some, _scores(some, masks)[0]) for some in map(tables.take, pieces)]


def _scores(tables: Tables, masks: Flags | None) -> tuple[Floats, Floats]:
    """`(segments, subsets)` scores, with and without the size limit. No masks mean the cuts."""
    criterion, count = tables.search.criterion, tables.n_levels
    if isinstance(criterion, RowCriterion):
        chosen = _masks(count, np.arange(count - 1)) if masks is None else masks
        scores = tables.score_by_rows(chosen.astype(np.int64))
        return scores, scores
    size = 2 * len(tables.sums) * (count if masks is None else len(masks))
    if len(pieces := slices(len(tables.codes), BLOCK // size)) > 1:
        limited, unlimited = zip(*(_scores(tables.take(piece), masks) for piece in pieces))
        return np.concatenate(limited), np.concatenate(unlimited)
    sums = tables.sums
    if masks is None:
        sides = np.array([sums[..., :-1].cumsum(-1), sums[..., :0:-1].cumsum(-1)[..., ::-1]])
    else:
        sides = sums @ np.array([masks.T, ~masks.T], float)[:, None]
    is_valid = sides[:, -1].min(0) >= tables.search.enough_rows
    scores = scores_of(criterion, tables.candidates(sides), is_valid.ravel()).reshape(
        is_valid.shape
    )
    return np.where(is_valid, scores, -np.inf), scores


def _offers(tables: Tables, scores: Floats) -> Offers:
    offsets = np.arange(len(scores) + 1) * scores.shape[1]
    picked, at = tables.search.pick(scores.ravel(), offsets)
    choices, tried = picked - offsets[at], (scores > -np.inf).sum(-1)[at]

    def sides_of(chosen: Ints) -> tuple[Tables, Flags]:
        """Whether each level parts from the earliest of the schema's that occurs."""
        some, masks = tables.take(at[chosen]), _masks(tables.n_levels, choices[chosen])
        return some, masks != masks[np.arange(len(masks)), some.codes.argmin(-1), None]

    def blocks(chosen: Ints) -> Blocks:
        some, right = sides_of(chosen)
        sides = [(some.sums * side).sum(-1, keepdims=True) for side in (~right, right)]
        yield slice(None), some.candidates(np.array(sides))

    best = scores.ravel()[picked]
    return Offers(tables.segments.take(at), best, tried, lambda c: _tests(*sides_of(c)), blocks)


def _tests(tables: Tables, right: Flags) -> Sequence[Test]:
    left_weights, right_weights = ((tables.weights * side).sum(-1) for side in (~right, right))
    right_is_larger = (left_weights < lowest_tie(right_weights)).tolist()
    names, groups = [], []
    for segment, (codes, sides) in enumerate(zip(tables.codes.tolist(), right.tolist())):
        feature = tables.feature(segment)
        goes_right = [right_is_larger[segment]] * len(feature.levels)
        for code, side in zip(codes, sides):
            goes_right[code] = side
        goes_left = [not side for side in goes_right]
        names.append(feature.name)
        groups.append(tuple(tuple(compress(feature.levels, s)) for s in (goes_left, goes_right)))
    return many(Partition, len(names), names, groups)

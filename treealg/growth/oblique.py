"""The splitter that cuts weighted sums of several features."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np
from attrs import evolve

from treealg import kernels
from treealg.core.schema import Continuous
from treealg.core.tests import Linear
from treealg.growth.cuts import CutRules, Cuts, list_cuts
from treealg.growth.directions import Directions, discriminant
from treealg.growth.listing import Splitter
from treealg.growth.node_data import NodeData, each_node
from treealg.growth.order import sort_within
from treealg.growth.search import Search, Segments
from treealg.inference.flat_tests import FlatTests, as_given
from treealg.kernels.layouts import ENTRY
from treealg.runtime.arrays import Floats, Ints
from treealg.runtime.errors import BadTypeError, BadValueError
from treealg.runtime.parts import name_of, part
from treealg.runtime.records import record


@part
def oblique(directions: Directions = discriminant, *, standardise: bool = True) -> Splitter:
    """Cut weighted sums of the numeric features, in competition with the ordinary splits.

    `directions(node)` gets `NodeData` and returns a row of coefficients for each direction.
    It sees each column with mean 0 and variance 1 at the node, and 0 for gaps and infinities, so
    that the columns' units do not matter. Where some columns have gaps, it is asked again with
    those set to 0. Without `standardise`, values and coefficients are in the columns' own units.

    Each direction takes a sort of the node's rows. An ordinary split wins a tie.

    >>> data = ta.datasets.watermelon("3.0a")
    >>> ta.id3(data, splitter=ta.oblique()).n_leaves, ta.id3(data).n_leaves
    (4, 5)
    """
    if not callable(directions) or name_of(directions) == "random_projections":
        raise BadTypeError(
            "oblique takes discriminant, random_projections() or a function from a node to "
            f"directions, not {name_of(directions)}."
        )
    # Fisher's direction is the same in any units, and is found most exactly in standard ones.
    standardise = standardise or directions is discriminant
    return Splitter(partial(_candidates, directions, standardise), (Continuous,), adds=True)


class _Scales(NamedTuple):
    """Each column's largest finite magnitude, standard deviation and standard scores."""

    peaks: Floats
    spreads: Floats
    scores: Floats


def _scales(node: NodeData) -> _Scales:
    is_finite = np.isfinite(node.x)
    x, weights = np.where(is_finite, node.x, 0), is_finite * node.weights[:, None]
    shares, peaks = weights / np.where(is_finite.any(0), weights.sum(0), 1), np.abs(x).max(0)
    # Scaling by a power of two and measuring from the least value lose nothing, overflow nothing.
    exponents = np.frexp(peaks)[1]
    x = np.ldexp(x, -exponents)
    x -= x.min(0, where=is_finite, initial=1)
    x = (x - (shares * x).sum(0)) * is_finite
    spreads = np.sqrt((shares * x**2).sum(0))
    return _Scales(peaks, np.ldexp(spreads, exponents), x / np.where(spreads > 0, spreads, 1))


def _asked(directions: Directions, node: NodeData) -> Floats:
    given, width = directions(node), len(node.features)
    result = np.asarray(given, float)
    if result.size and (result.shape[-1:] != (width,) or not np.isfinite(result).all()):
        raise BadValueError(
            f"The function {name_of(directions)} returned {given!r}. It must return a row of "
            f"{width} finite coefficients for each direction, one for each of node.features."
        )
    return result.reshape(-1, width)


def _shortened(number: float) -> float:
    return float(f"{number:.10g}")


def _in_own_units(directions: Directions, node: NodeData, scales: _Scales) -> Iterator[Floats]:
    """The directions found on standard scores, converted so that each starts with 1.

    They are rounded on both sides of the conversion, so that neither the order of the rows nor
    the scale of the weights shows in their last digits.
    """
    varies = scales.spreads > 0
    is_whole = varies & ~np.isnan(node.x).any(0)
    for usable in [varies] if (is_whole == varies).all() else [varies, is_whole]:
        if usable.sum() < 2:
            continue
        for found in _asked(directions, evolve(node, x=scales.scores * usable)) * usable:
            with np.errstate(all="ignore"):
                rounded = np.rint(found / np.abs(found).max() * 2**20)
                first = (rounded != 0).argmax()
                own = rounded / rounded[first] * (scales.spreads[first] / scales.spreads)
            yield np.array([*map(_shortened, np.where(rounded == 0, 0, own).tolist())])


def _project(x: Floats, coefficients: Floats) -> Floats:
    """`(directions, rows)` sums, taken as routing takes them: from zero, left to right."""
    sums = np.zeros((len(coefficients), len(x)))
    with np.errstate(all="ignore"):
        for column, weights in zip(x.T, coefficients.T):
            used = weights.nonzero()[0]
            sums[used] += weights[used, None] * column
    return sums


def _ranks(sums: Floats, blurs: Floats) -> Floats:
    """The rank of each sum along its direction. Sums that only rounding parts share one."""
    at = np.arange(len(sums))[:, None], sums.argsort()
    ordered, ranks = sums[at], np.zeros(sums.shape)
    with np.errstate(all="ignore"):
        ranks[at[0], at[1][:, 1:]] = (np.diff(ordered) > blurs[:, None]).cumsum(-1)
    return np.where(np.isnan(sums), np.nan, ranks)


class _Projections(NamedTuple):
    """One node's directions `(directions, features)`, and its rows' ranks along each."""

    node: NodeData
    coefficients: Floats
    ranks: Floats

    def test(self, direction: int, row: int) -> Linear:
        """The cut along a direction that has this row just below it."""
        coefficients, ranks = self.coefficients[direction], self.ranks[direction]
        sums = _project(self.node.x, coefficients[None])[0]
        low, high = sums[ranks <= ranks[row]].max(), sums[ranks > ranks[row]].min()
        terms = [(f.name, c) for f, c in zip(self.node.features, coefficients.tolist()) if c]
        middle = kernels.midpoint(low, high)
        short = _shortened(middle)
        return Linear(terms, short if low < short < high else middle)


def _projections(directions: Directions, standardise: bool, node: NodeData) -> _Projections:
    scales = _scales(node)
    found = _in_own_units(directions, node, scales) if standardise else _asked(directions, node)
    kept = [c for c in found if np.count_nonzero(c) > 1 and np.isfinite(c).all()]
    coefficients = np.reshape(kept, (-1, len(node.features)))
    with np.errstate(all="ignore"):
        blurs = np.abs(coefficients) @ (1e-8 * scales.spreads + 1e-15 * scales.peaks)
    return _Projections(node, coefficients, _ranks(_project(node.x, coefficients), blurs))


@record
class _ProjectedCuts(Cuts):
    """Cuts along an order whose columns are each node's directions."""

    projections: Mapping[int, _Projections]

    def tested(self, columns: Ints) -> Ints:
        return np.full_like(columns, len(self.search.data.schema.features))

    def tests(self, chosen: Ints) -> FlatTests:
        nodes, directions = self.segments.take(self.owners(chosen))
        lasts = self.search.frontier.starts[nodes] + self.positions[chosen] - 1
        cuts = zip(nodes.tolist(), directions, self.order[directions, lasts] & ENTRY)
        tests = [self.projections[node].test(direction, row) for node, direction, row in cuts]
        return as_given(self.search.data.schema, tests)


def _candidates(
    directions: Directions, standardise: bool, search: Search, segments: Segments
) -> list[Cuts]:
    frontier, features = search.frontier, search.data.schema.features
    # A multiple of a date means nothing that could be printed.
    is_plain = np.array([isinstance(f, Continuous) and not f.unit for f in features])
    nodes = each_node(search, segments.take(is_plain[segments.columns]))
    found = {at: _projections(directions, standardise, node) for at, node in nodes}
    counts = np.zeros(frontier.n_nodes, np.int64)
    counts[list(found)] = [len(each.ranks) for each in found.values()]
    if not counts.any():
        return []
    ranks, numbers = np.zeros((counts.max(), len(frontier.rows))), np.arange(counts.max())
    for at, each in found.items():
        ranks[: counts[at], frontier.span(at)] = each.ranks
    order = sort_within(ranks.T, numbers, np.arange(len(frontier.rows)), frontier.starts)
    ways = Segments(*np.array(np.nonzero(numbers < counts[:, None]), order="C"))
    cuts = list_cuts(search, order, ways, CutRules())
    listed = cuts.segments, cuts.offsets, order, cuts.positions, cuts.tried, cuts.rules
    return [_ProjectedCuts(search, *listed, found)]

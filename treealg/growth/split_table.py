"""Every candidate at a node, laid out for checking by hand."""

from collections.abc import Iterator
from itertools import chain, starmap
from operator import itemgetter
from typing import Any

import numpy as np
from attrs import evolve
from toolz import unique

from treealg.core.lowering import checked
from treealg.core.nodes import Split
from treealg.core.paths import Address, locate
from treealg.core.reports import Table
from treealg.core.schema import Nominal
from treealg.core.tests import Partition
from treealg.core.tree import Tree
from treealg.criteria.candidates import Candidates
from treealg.criteria.criterion import Criterion
from treealg.criteria.places import Places
from treealg.criteria.resolving import CriterionLike, resolve
from treealg.criteria.statistics import Statistics
from treealg.data.conforming import conform, require_known_classes
from treealg.data.dataset import Dataset
from treealg.growth.codes import level_codes
from treealg.growth.draws import child_keys, root_key
from treealg.growth.listing import Listing, scored
from treealg.growth.multiway import multiway
from treealg.growth.node_sums import node_sums
from treealg.growth.order import sort_features
from treealg.growth.search import Search
from treealg.growth.splitters import SplitterLike, listings, share_out
from treealg.inference.flat_tests import lift
from treealg.inference.frontier import Frontier
from treealg.runtime.arrays import Floats, first_best
from treealg.runtime.errors import BadValueError

_COLUMNS = (
    *("feature", "test", "threshold", "rows", "sums"),
    *("impurity", "branch_impurities", "weighted_impurity", "score", "best"),
)


@np.errstate(all="ignore")
def split_table(
    data: Dataset,
    *,
    tree: Tree | None = None,
    at: Address = (),
    criterion: CriterionLike | None = None,
    statistics: Statistics | None = None,
    splitter: SplitterLike = None,
    min_samples_leaf: float = 0,
    seed: int = 0,
) -> Table:
    """Every candidate split of the data, or of the rows that reach a tree's node `at` a path.

    A row has each filled branch's rows and sums, the known rows' impurity before the split and
    in each branch, their weighted mean, and the score. Without a `splitter`, a nominal feature
    has its multiway split and then its binary ones; `best` marks the best of each kind.

    >>> table = ta.split_table(ta.datasets.tax())
    >>> [(row["test"], round(row["weighted_impurity"], 3)) for row in table if row["best"]]
    [('Refund = Yes | Refund = No', 0.343),
     ('MaritalStatus = Single | MaritalStatus = Married | MaritalStatus = Divorced', 0.3),
     ('MaritalStatus in {Single, Divorced} | MaritalStatus = Married', 0.3),
     ('TaxableIncome <= 97.5 | TaxableIncome > 97.5', 0.3)]
    """
    if tree is None and len(at):
        raise BadValueError("`at` is a path in a tree, so pass tree= as well.")
    if tree is not None:
        tree = checked(tree)
        data = require_known_classes(conform(tree.schema, data))
    data, criterion, statistics = resolve(data, criterion, statistics)
    frontier, key = Frontier.of(data.weights.nonzero()[0]), np.array([root_key(seed)])
    names = data.schema.names
    places = Places(0, np.zeros((1, len(names)), bool))
    for branch, split in zip(*locate(tree, at)) if tree else ():
        assert isinstance(split, Split)
        frontier = frontier.below(data.schema, data.matrix, [split]).take(np.array([branch]))[0]
        key = child_keys(key, branch + 1)[0, -1:]
        places = Places(places.depth + 1, places.used | np.isin(names, split.test.features))
    if not len(frontier.rows):
        return Table(_COLUMNS, ())
    if isinstance(criterion, Criterion):
        criterion = evolve(criterion, convex=False)  # So that no candidate is skipped.
    sums = node_sums(statistics, data, frontier, frontier.weights(data))
    rules = statistics, criterion, min_samples_leaf
    order = sort_features(data, frontier)
    search = Search(data, *rules, frontier, sums, key, order, level_codes(data), places)
    tasks = share_out(data.schema, splitter).tasks(search, np.array([0]))
    if splitter is None and not getattr(criterion, "two_branches", False):
        wide = share_out(data.schema, multiway()).tasks(search, np.array([0]))
        tasks = [task for task in wide if Nominal in task[0].kinds] + tasks
    found = (pair for each in listings(search, tasks) for pair in scored(criterion, [each]))
    lines = sorted(chain.from_iterable(starmap(_lines, found)), key=itemgetter(0))
    return Table(_COLUMNS, unique((line for _, line in lines), key=itemgetter(1)))


def _lines(listing: Listing, scores: Floats) -> Iterator[tuple[int, tuple[Any, ...]]]:
    """Each valid candidate's column, and its line of the table."""
    scores, schema = listing.allowed(scores), listing.search.data.schema
    if not len(valid := np.flatnonzero(scores > -np.inf)):
        return
    columns, scores, is_best = (
        listing.columns[listing.owners(valid)],
        scores[valid],
        np.zeros(len(valid), bool),
    )
    for column in np.unique(columns):
        mine = np.flatnonzero(columns == column)
        is_best[mine[first_best(scores[mine])]] = True
    working: dict[int, tuple[Any, ...]] = {}
    for at, block in listing.take(valid).blocks():
        figures = _working(listing.search, block.candidates(schema.names, None))
        working.update(zip(np.arange(len(valid))[at].tolist(), figures))
    for i, test in enumerate(lift(schema, listing.tests(valid))):
        words = " | ".join(test.describe(b, schema) for b in range(test.n_branches))
        threshold = None if isinstance(test, Partition) else test.threshold
        name = ", ".join(test.features)
        yield columns[i], (name, words, threshold, *working[i], scores[i], is_best[i])


def _working(search: Search, candidates: Candidates) -> Iterator[tuple[Any, ...]]:
    """The rows, sums and impurities of each candidate."""
    branches, impurity = candidates.branches, getattr(search.criterion, "impurity", None)
    if impurity is None:
        return ((*pair, None, None, None) for pair in zip(candidates.rows, branches))
    weights = branches.sum(-1) if search.data.task == "classification" else branches[..., 0]
    parts = impurity(branches)
    mean = np.average(parts, axis=-1, weights=weights)
    return zip(candidates.rows, branches, impurity(candidates.known), parts, mean)

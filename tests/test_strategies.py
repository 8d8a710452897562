"""The strategies reach the awkward cases, and shrink to plain ones."""

import numpy as np
import pytest
from hypothesis import Phase, find, given, settings
from hypothesis import strategies as st

import treealg as ta
from treealg import strategies

REACHING = settings(max_examples=3000, phases=[Phase.generate])
SHRINKING = settings(max_examples=300, phases=[Phase.generate, Phase.shrink])
NUMBERS = strategies.schemas(task="classification", kinds=[ta.Continuous])
LEVELS = strategies.schemas(task="classification", kinds=[ta.Nominal])


def splits(tree):
    return [node for node in ta.walk(tree.root) if node.children]


def has_tied_features(data):
    roots = {ta.grow(data, selector=ta.random_ties, seed=s, max_depth=1).root for s in range(3)}
    return len(roots) > 1


DATASETS = {
    "gaps": (None, lambda data: np.isnan(data.matrix).any()),
    "a column of gaps": (None, lambda data: np.isnan(data.matrix).all(0).any()),
    "infinity": (NUMBERS, lambda data: np.isinf(data.matrix).any()),
    "huge values": (NUMBERS, lambda data: {1e308, 1.7e308} <= set(data.matrix[:, 0])),
    "neighbouring floats": (NUMBERS, lambda data: {1, 1 + 2**-52} <= set(data.matrix[:, 0])),
    "no weight": (None, lambda data: 0 in data.weights),
    "one row": (None, lambda data: len(data) == 1),
    "the most rows": (None, lambda data: len(data) == 20),
    "an absent class": (LEVELS, lambda data: 0 not in data.y),
    "tied features": (LEVELS, has_tied_features),
    "an empty branch": (LEVELS, lambda d: any(not n.summary.rows for n in ta.walk(ta.id3(d).root))),
    "a deep tree": (None, lambda data: ta.grow(data).depth >= 5),
}

TREES = {
    "a lone leaf": lambda tree: tree.depth == 0,
    "the most depth": lambda tree: tree.depth == 3,
    "a linear test": lambda tree: any(isinstance(s.test, ta.Linear) for s in splits(tree)),
    "a multiway test": lambda tree: any(s.test.n_branches > 2 for s in splits(tree)),
    "a repeated test": lambda tree: len({s.test for s in splits(tree)}) < len(splits(tree)),
    "fractions": lambda tree: any(s.routing.is_fractional for s in splits(tree)),
    "surrogates": lambda tree: any(len(s.routing.surrogates) > 1 for s in splits(tree)),
    "a branch for gaps": lambda tree: any(
        len(s.children) > s.test.n_branches for s in splits(tree)
    ),
}


@pytest.mark.parametrize("name", DATASETS)
def test_datasets_reach(name):
    schemas, is_wanted = DATASETS[name]
    assert is_wanted(find(strategies.datasets(schemas), is_wanted, settings=REACHING))


@pytest.mark.parametrize("name", TREES)
def test_trees_reach(name):
    assert TREES[name](find(strategies.trees(linear=True), TREES[name], settings=REACHING))


def test_datasets_shrink_to_the_rows_that_matter():
    data = find(strategies.datasets(), lambda data: ta.grow(data).depth > 0, settings=SHRINKING)
    assert sorted(data.matrix.tolist()) == [[0], [1]]
    assert data.weights.tolist() == [1, 1]


def test_trees_shrink_to_the_splits_that_matter():
    tree = find(strategies.trees(), lambda tree: tree.depth > 1, settings=SHRINKING)
    assert (tree.n_leaves, len(tree.schema.features)) == (3, 1)


@given(st.data())
def test_what_is_turned_off_stays_off(draws):
    schema = draws.draw(strategies.schemas())
    data = draws.draw(
        strategies.datasets(schema, gaps=False, weights=False, extremes=False, max_rows=5)
    )
    assert data.schema == schema
    assert len(data) <= 5 and not data.is_weighted and (np.abs(data.matrix) <= 3).all()
    rows = draws.draw(strategies.rows(schema, gaps=False, min_size=2, max_size=3))
    assert 2 <= len(rows) <= 3 and not any(None in row.values() for row in rows)


@given(strategies.trees(linear=True, routings=[*strategies.ROUTINGS, "refuse"]))
def test_trees_are_valid(tree):
    assert ta.validate(tree) is tree

"""Making the nodes of imported trees, all at once. What is equal is made once, and shared."""

from collections.abc import Iterable, Sequence
from itertools import compress, repeat
from typing import Any

import numpy as np

from treealg.core.nodes import Leaf, Split, Summary
from treealg.core.routing import Routing
from treealg.core.schema import Discrete, Schema
from treealg.core.tests import Partition, Threshold
from treealg.core.tree import Tree
from treealg.core.validity import known_valid, validate
from treealg.io.importers.questions import Forest, Questions, distinct_rows
from treealg.runtime.arrays import Array, Flags, Ints
from treealg.runtime.bulk import blanks, fill, many, plain_rows
from treealg.runtime.errors import BadValueError

_WHOLE = Routing([1.0, 0.0]), Routing([0.0, 1.0])


def build(schema: Schema, forest: Forest, *, splits_have_values: bool) -> list[Tree]:
    """The trees. They are valid by construction, so only the schema and numbers are checked."""
    validate(Tree(schema, Leaf(0.0)))
    if np.isnan(forest.values).any() or np.isnan(forest.questions.threshold).any():
        raise BadValueError("The model has NaN in its nodes, so its fit diverged. Fit it again.")
    at = np.flatnonzero(forest.asked >= 0)
    asked, splits = forest.asked[at], _objects(blanks([Split] * len(at)))
    tests, lone_side = _tests(schema, forest.questions)
    values, summaries, content = _contents(forest)
    nodes = _objects(many(Leaf, len(values), values, summaries))[content]
    nodes[at] = splits

    # Where all the levels go one way they come first, since a child for gaps alone must be last.
    is_swapped = lone_side[asked] == 1
    children = np.where(is_swapped[:, None], forest.children[at, ::-1], forest.children[at])
    gap_side = forest.questions.gap_side[asked] ^ is_swapped
    is_idle = (lone_side[asked] >= 0) & ~gap_side
    nodes = nodes[_skipping(len(nodes), at[is_idle], children[is_idle, 0])]

    # The garbage collector walks lists and finished splits whenever it runs, but no arrays. So
    # everything is made first and kept in arrays, and filling the splits allocates nothing.
    pairs, routings = _objects(zip(*nodes[children.T])), _objects(_WHOLE)[gap_side.astype(int)]
    own_values = values[content[at]] if splits_have_values else repeat(None)
    fill(Split, splits.tolist(), tests[asked], pairs, routings, own_values, summaries[content[at]])
    return [known_valid(Tree(schema, root)) for root in nodes[forest.roots]]


def _objects(items: Iterable[Any]) -> Array:
    return np.fromiter(items, object)


def _skipping(count: int, idle: Ints, only_children: Ints) -> Ints:
    """For each node the one that stands in its place, given the splits that send all one way."""
    places = np.arange(count)
    places[idle] = only_children
    while (places[places[idle]] != places[idle]).any():
        places[idle] = places[places[idle]]
    return places


def _tests(schema: Schema, questions: Questions) -> tuple[Array, Ints]:
    """Each question's test, and the side that takes all its levels, or -1 if neither does."""
    names = map(schema.names.__getitem__, questions.feature.tolist())
    tests = _objects(many(Threshold, len(questions.feature), names, questions.threshold.tolist()))
    lone_side = np.full(len(tests), -1)
    for question in np.flatnonzero(questions.start >= 0).tolist():
        feature = schema.features[questions.feature[question]]
        assert isinstance(feature, Discrete)
        groups = _groups(feature, questions.level_sides(question, feature))
        tests[question] = Partition(feature.name, filter(None, groups))
        if not all(groups):
            lone_side[question] = bool(groups[1]) if any(groups) else questions.gap_side[question]
    return tests, lone_side


def _groups(feature: Discrete, sides: Flags) -> Sequence[tuple[Any, ...]]:
    return [tuple(compress(feature.levels, side.tolist())) for side in (~sides, sides)]


def _contents(forest: Forest) -> tuple[Array, Array, Ints]:
    """The distinct pairs of a value and a summary, and which pair each node has."""
    outputs, sizes = forest.values.shape[1], forest.summaries
    if sizes is None or np.isnan(sizes).any() or (sizes[:, :2] < 0).any():
        sizes = np.empty((len(forest.values), 0))
    columns, which = distinct_rows([*forest.values.T, *sizes.T])
    matrix = np.column_stack(columns)
    values = plain_rows(matrix[:, :outputs] if outputs > 1 else matrix[:, 0])
    summaries: Sequence[Summary | None] = [None] * len(values)
    if sizes.shape[1]:
        rows, weights = matrix[:, outputs : outputs + 2].T.tolist()
        sums = plain_rows(matrix[:, outputs + 2 :]) or repeat(())
        summaries = many(Summary, len(values), rows, weights, sums)
    return _objects(values), _objects(summaries), which

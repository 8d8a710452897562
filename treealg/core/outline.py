"""A tree as an indented outline."""

from collections.abc import Iterator, Mapping
from typing import TypeAlias, cast

from treealg.core.nodes import Leaf, Node, Split
from treealg.core.outputs import output_of, show_value
from treealg.core.plain import Level, show_count, show_number, show_text
from treealg.core.schema import Discrete, Schema
from treealg.core.tests import Partition, describe_levels

DEEPEST_INDENT = 40
"""Deeper lines state their depth instead, so that the text stays linear in the tree's size."""

Possible: TypeAlias = Mapping[str, frozenset[Level]]
"""The levels that can still reach a node, for the features that were tested above it."""


def describe_branches(
    schema: Schema, split: Split, possible: Possible, digits: int | None = None
) -> Iterator[tuple[str, Possible]]:
    """For each child, the words on its branch and the levels that can reach it."""
    test, routing = split.test, split.routing
    takes_gaps = None if routing.surrogates else routing.whole_branch
    for branch in range(test.n_branches):
        below = possible
        if isinstance(test, Partition):
            group = test.groups[branch]
            left = [level for level in group if level in possible.get(test.feature, (level,))]
            words = describe_levels(cast(Discrete, schema[test.feature]), left or group)
            below = {**possible, test.feature: frozenset(left)}
        else:
            words = test.describe(branch, schema, digits)
        yield words + (" or missing" if branch == takes_gaps else ""), below
    if len(split.children) > test.n_branches:
        yield f"{' or '.join(map(show_text, test.features))} is missing", possible


def describe_data(schema: Schema, node: Node) -> str:
    """The rows that reached a node, by class. Without a summary, its distribution if it has one."""
    summary, classes = node.summary, schema.classes or ()
    if summary is None:
        if output_of(schema, [node.value]) != "distribution":
            return ""
        return ", ".join(f"{show_number(p, 3)} {show_text(c)}" for c, p in zip(classes, node.value))
    rows = f"{show_count(summary.rows)} row{'' if show_count(summary.rows) == '1' else 's'}"
    if len(summary.sums) != len(classes) or not summary.rows:
        return rows
    counts = [f"{show_count(n)} {show_text(c)}" for c, n in zip(classes, summary.sums) if n > 0]
    return f"{rows}: {', '.join(counts)}"


def _line(schema: Schema, node: Node, depth: int, words: str, ends: bool) -> str:
    indent = "|   " * (min(depth, DEEPEST_INDENT) - 1) + "|-- " * (depth > 0)
    deep = f"(depth {depth}) " if depth > DEEPEST_INDENT else ""
    answer = f" -> {show_value(schema, node.value)}" if isinstance(node, Leaf) else " ..." * ends
    data = describe_data(schema, node)
    return f"{indent}{deep}{words}{answer}" + (f"  [{data}]" if data else "")


def outline(
    schema: Schema, root: Node, max_depth: int | None = None, digits: int | None = None
) -> str:
    """One line for each node: the branch that leads to it, its prediction and its rows."""
    targets = [schema.target] if isinstance(schema.target, str) else schema.target
    pending: list[tuple[Node, int, tuple[str, Possible]]]
    pending, lines = [(root, 0, (", ".join(map(show_text, targets)), {}))], []
    while pending:
        node, depth, (words, possible) = pending.pop()
        lines.append(_line(schema, node, depth, words, depth == max_depth))
        if isinstance(node, Split) and depth != max_depth:
            branches = zip(node.children, describe_branches(schema, node, possible, digits))
            pending += reversed([(child, depth + 1, branch) for child, branch in branches])
    return "\n".join(lines)

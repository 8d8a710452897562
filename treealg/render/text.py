"""A tree as an indented outline."""

from collections.abc import Iterator, Mapping
from itertools import accumulate, islice
from typing import cast

from treealg.core.conditions import describe_levels
from treealg.core.ensemble import Ensemble, Model
from treealg.core.nodes import Leaf, Node, Split
from treealg.core.outputs import output_of, prediction_of, show_value
from treealg.core.plain import Level, is_number, plain_tuple, show_count, show_number, show_text
from treealg.core.recursion import walk_with
from treealg.core.rules import RuleList, rule_test
from treealg.core.schema import Discrete, Schema
from treealg.core.tests import LARGEST, Partition, Threshold
from treealg.core.tree import require_tree
from treealg.render.sums import formula, headings
from treealg.runtime.errors import BadValueError, require_number

DEEPEST_INDENT = 40
"""Deeper lines state their depth instead, so that the text stays linear in the tree's size."""

MOST_PRINTED = 100
"""The leaves of the largest ensemble that `print` shows in full."""

type Possible = Mapping[str, frozenset[Level]]
"""The levels that can still reach a node, for the features that were tested above it."""

type _Place = tuple[int, str, Possible]
"""A node's depth, the words on its branch, and the levels that can reach it."""


def describe_branches(
    schema: Schema, split: Split, possible: Possible, digits: int | None = None
) -> Iterator[tuple[str, Possible]]:
    """For each child, the words on its branch and the levels that can reach it."""
    if rules := rule_test(split):
        yield from ((rules.describe(i, schema, digits), possible) for i in range(rules.n_branches))
        return
    test, routing = split.test, split.routing
    takes_gaps = None if routing.surrogates else routing.whole_branch
    for branch in range(test.n_branches):
        below = possible
        if isinstance(test, Partition):
            group = test.groups[branch]
            left = [level for level in group if level in possible.get(test.feature, (level,))]
            shown = left if left and test.n_branches > 1 else group
            words = describe_levels(cast(Discrete, schema[test.feature]), shown)
            below = {**possible, test.feature: frozenset(left)}
        elif isinstance(test, Threshold) and test.threshold == LARGEST and takes_gaps == 1:
            yield f"{show_text(test.features[0])} is {('known', 'missing or inf')[branch]}", below
            continue
        else:
            words = test.describe(branch, schema, digits)
        yield words + (" or missing" if branch == takes_gaps else ""), below
    if len(split.children) > test.n_branches:
        yield f"{' or '.join(map(show_text, test.features))} is missing", possible


def _of(label: Level) -> str:
    """A class as it follows its count: "3 yes", but "3 of 1"."""
    return f"of {label}" if is_number(label) else show_text(label)


def title(schema: Schema) -> str:
    """The target's name, and which quantile of it the values are, if they are one."""
    name = ", ".join(map(show_text, plain_tuple(schema.target)))
    if schema.estimand.derived or schema.estimand.kind not in ("median", "quantile"):
        return name
    return f"{name} ({f'{schema.estimand.q:g} quantile' if schema.estimand.q else 'median'})"


def counts_of(schema: Schema, node: Node) -> tuple[float, ...]:
    """The weight of each class at a node, or nothing if its summary holds other sums."""
    sums = node.summary.sums if node.summary and schema.estimand.kind != "own" else ()
    return sums if len(sums) == len(schema.classes or ()) else ()


def describe_rows(schema: Schema, node: Node) -> str:
    """The rows that reached a node, by class. Without a summary, its distribution if it has one."""
    summary, classes = node.summary, schema.classes or ()
    if summary is None:
        if output_of(schema, [node.value]) != "distribution":
            return ""
        return ", ".join(f"{show_number(p, 3)} {_of(c)}" for c, p in zip(classes, node.value))
    count = show_count(summary.rows)
    rows = "1 row" if count == "1" else f"{count} rows"
    counts = [
        f"{show_count(n)} {_of(c)}" for c, n in zip(classes, counts_of(schema, node)) if n > 0
    ]
    return f"{rows}: {', '.join(counts)}" if counts and summary.rows else rows


def describe_probability(schema: Schema, node: Node) -> str:
    """The probability of a leaf's label, unless its counts tell. An empty leaf's parent's do."""
    if node.children or not node.summary or output_of(schema, [node.value]) != "distribution":
        return ""
    counts = counts_of(schema, node)
    if total := sum(counts):
        is_told = all(abs(p - n / total) < 1e-6 for p, n in zip(node.value, counts))
    else:
        is_told = bool(counts) and not schema.estimand.derived
    if is_told:
        return ""
    label = schema.label(node.value)
    probability = node.value[(schema.classes or ()).index(label)]
    return f"P({show_text(label)}) = {show_number(probability, 3)}"


def describe_data(schema: Schema, node: Node) -> str:
    """A node's rows, and the probability that it predicts where that is not their share."""
    return "; ".join(
        filter(None, [describe_rows(schema, node), describe_probability(schema, node)])
    )


def _line(schema: Schema, node: Node, depth: int, words: str, ends: bool) -> str:
    indent = "|   " * (min(depth, DEEPEST_INDENT) - 1) + "|-- " * (depth > 0)
    deep = f"(depth {depth}) " if depth > DEEPEST_INDENT else ""
    answer = f" -> {show_value(schema, node.value)}" if isinstance(node, Leaf) else " ..." * ends
    data = describe_data(schema, node)
    return f"{indent}{deep}{words}{answer}" + (f"  [{data}]" if data else "")


def support(root: Node, leaf: Node) -> float | None:
    """The share of the data's weight that reached a leaf, if the summaries tell."""
    if root.summary is None or leaf.summary is None or not root.summary.weight:
        return None
    return leaf.summary.weight / root.summary.weight


def confidence(schema: Schema, leaf: Node) -> float | None:
    """The share of a leaf's weight that is of the class it predicts, if its summary tells."""
    classes, summary = schema.classes or (), leaf.summary
    if summary is None or not summary.weight or not counts_of(schema, leaf):
        return None
    label = prediction_of(schema, leaf.value)
    return summary.sums[classes.index(label)] / summary.weight if label in classes else None


def needs_values(root: Node) -> bool:
    """Whether a node is a rule list whose default refuses gaps."""
    return isinstance(test := rule_test(root), RuleList) and bool(test.needs)


def _rule_lines(schema: Schema, root: Split, digits: int | None) -> Iterator[str]:
    is_list = isinstance(rule_test(root), RuleList)
    branches = describe_branches(schema, root, {}, digits)
    for number, (leaf, (words, _)) in enumerate(zip(root.children, branches)):
        opening = f"IF {words} THEN"
        if is_list and number:
            opening = "ELSE" if number == len(root.children) - 1 else f"ELSE {opening}"
        shares = {"support": support(root, leaf), "confidence": confidence(schema, leaf)}
        notes = [f"{name} {share:.1%}" for name, share in shares.items() if share is not None]
        data = "; ".join(filter(None, [describe_data(schema, leaf), ", ".join(notes)]))
        unless = ", unless a value is missing" if opening == "ELSE" and needs_values(root) else ""
        yield f"{opening} {show_value(schema, leaf.value)}{unless}" + f"  [{data}]" * bool(data)


def _require_branches(split: Split) -> None:
    """A tree need not be valid to print, but each branch must end in a node."""
    nodes = [child for child in split.children if isinstance(child, Node)]
    if len(nodes) < max(len(split.children), split.test.n_branches):
        raise BadValueError(
            f"Each branch of {split.test!r} needs a Leaf or a Split. validate(tree) says more."
        )


def outline(
    schema: Schema, root: Node, max_depth: int | None = None, digits: int | None = None
) -> str:
    """One line for each node: the branch that leads to it, its prediction and its rows.

    Rules take a line each, as IF and THEN.
    """
    top: _Place = 0, title(schema), {}

    def below(split: Split, place: _Place) -> list[_Place]:
        depth, _, possible = place
        if depth == max_depth or rule_test(split):
            return []
        _require_branches(split)
        return [(depth + 1, *words) for words in describe_branches(schema, split, possible, digits)]

    lines = []
    for node, (depth, words, _) in walk_with(root, below, top):
        lines.append(_line(schema, node, depth, words, depth == max_depth))
        if isinstance(node, Split) and rule_test(node) and depth != max_depth:
            lines += _rule_lines(schema, node, digits)
    return "\n".join(lines)


def to_text(tree: Model, *, max_depth: int | None = None, digits: int | None = None) -> str:
    """The tree as an outline with counts. Thresholds are exact unless `digits` rounds them.

    An ensemble is its formula, and then each tree under its weight.

    >>> print(ta.to_text(ta.id3(ta.datasets.play_tennis()), max_depth=1))
    PlayTennis  [14 rows: 9 Yes, 5 No]
    |-- Outlook = Sunny ...  [5 rows: 2 Yes, 3 No]
    |-- Outlook = Overcast -> Yes  [4 rows: 4 Yes]
    |-- Outlook = Rain ...  [5 rows: 3 Yes, 2 No]
    """
    if max_depth is not None:
        require_number("max_depth", max_depth, whole=True)
    if digits is not None:
        require_number("digits", digits, 1, whole=True)
    if isinstance(tree, Ensemble):
        return "\n\n".join(_paragraphs(tree, max_depth, digits))
    require_tree(tree)
    return outline(tree.schema, tree.root, max_depth, digits)


def _paragraphs(model: Ensemble, max_depth: int | None, digits: int | None) -> Iterator[str]:
    yield f"{title(model.schema)} = {formula(model)}"
    for heading, tree in zip(headings(model), model):
        yield f"{heading}: {outline(tree.schema, tree.root, max_depth, digits)}"


def preview(model: Ensemble) -> str:
    """What `print` shows: all of a small ensemble, or else the tops of its first three trees."""
    if all(count <= MOST_PRINTED for count in accumulate(tree.n_leaves for tree in model)):
        return to_text(model)
    rest = f"{model.n_leaves:,} leaves in all. to_text(model) shows every one."
    return "\n\n".join([*islice(_paragraphs(model, 2, None), 4), rest])

"""A tree as a table of its nodes."""

from treealg.core.outputs import prediction_of
from treealg.core.paths import with_paths
from treealg.core.plain import plain
from treealg.core.recursion import walk_with
from treealg.core.reports import Table, plain_table
from treealg.core.tree import Tree
from treealg.core.validity import valid_tree
from treealg.render.text import Possible, describe_branches

_COLUMNS = ("node", "path", "condition", "leaf", "prediction", "value", "rows", "weight", "sums")


def node_table(tree: Tree) -> Table:
    """One row for each node, parents first: the condition on its branch, its value and its data.

    >>> ta.node_table(ta.id3(ta.datasets.play_tennis(), max_depth=1))["condition"]
    (None, 'Outlook = Sunny', 'Outlook = Overcast', 'Outlook = Rain')
    """
    schema, root = valid_tree(tree).schema, tree.root
    start: tuple[str | None, Possible] = None, {}
    branches = walk_with(root, lambda split, at: describe_branches(schema, split, at[1]), start)
    rows: list[tuple[object, ...]] = []
    for (path, _), (node, (words, _)) in zip(with_paths(root), branches):
        data = node.summary
        sizes = (plain(data.rows), plain(data.weight), data.sums) if data else (None, None, None)
        prediction = prediction_of(schema, node.value)
        rows.append((len(rows), path, words, not node.children, prediction, node.value, *sizes))
    return plain_table(_COLUMNS, rows)

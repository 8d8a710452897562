"""A tree as a table of its nodes."""

from treealg.core.nodes import Node, Split
from treealg.core.outputs import prediction_of
from treealg.core.paths import Path
from treealg.core.plain import plain
from treealg.core.reports import Table, plain_table
from treealg.core.tree import Tree
from treealg.core.validity import validate
from treealg.render.text import Possible, describe_branches

_COLUMNS = ("node", "path", "condition", "leaf", "prediction", "value", "rows", "weight", "sums")


def node_table(tree: Tree) -> Table:
    """One row for each node, parents first: the condition on its branch, its value and its data.

    >>> ta.node_table(ta.id3(ta.datasets.play_tennis(), max_depth=1))["condition"]
    (None, 'Outlook = Sunny', 'Outlook = Overcast', 'Outlook = Rain')
    """
    validate(tree)
    rows: list[tuple[object, ...]] = []
    pending: list[tuple[Path, Node, tuple[str | None, Possible]]] = [((), tree.root, (None, {}))]
    while pending:
        path, node, (words, possible) = pending.pop()
        data = node.summary
        sizes = (plain(data.rows), plain(data.weight), data.sums) if data else (None, None, None)
        prediction = prediction_of(tree.schema, node.value)
        rows.append((len(rows), path, words, not node.children, prediction, node.value, *sizes))
        if isinstance(node, Split):
            branches = enumerate(describe_branches(tree.schema, node, possible))
            pending += reversed([((*path, i), node.children[i], branch) for i, branch in branches])
    return plain_table(_COLUMNS, rows)

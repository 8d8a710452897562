"""Each decision of a pruning, with its two costs."""

from collections.abc import Iterator
from typing import Any

from treealg.core.lowering import checked
from treealg.core.nodes import Split
from treealg.core.paths import with_paths
from treealg.core.reports import Table, plain_table
from treealg.core.tree import Tree
from treealg.core.walks import parents_of
from treealg.criteria.losses import Risk
from treealg.pruning.decisions import Decision, Ties
from treealg.pruning.pessimistic import by_pessimism
from treealg.pruning.pruners import Cost, by_complexity, by_cost, by_validation
from treealg.runtime.errors import BadValueError, require_unset


def pruning_table(
    tree: Tree,
    *,
    cost: Cost | None = None,
    validation: Any = None,
    top_down: bool = False,
    alpha: float | None = None,
    cp: float | None = None,
    risk: Risk = None,
    confidence: float | None = None,
    data: Any = None,
    ties: Ties | None = None,
) -> Table:
    """For each split: its cost as a leaf, its cost as a split, and whether it is `pruned`.

    The settings say which pruning: `cost` is `prune`; `validation` is `prune_reduced_error` or,
    with `top_down`, `pre_prune`; `alpha` or `cp` is `prune_cost_complexity`; and otherwise it is
    `prune_pessimistic` without raising. A split `remains` if neither it nor any above is pruned.

    >>> data = ta.datasets.play_tennis()
    >>> ta.pruning_table(ta.id3(data), validation=data.take([0, 1, 2]))
    path  feature   as_leaf  as_split  pruned  remains
    ()    Outlook         2         0  False   True
    (0,)  Humidity        0         0  True    False
    (2,)  Wind            0         0  True    False
    """
    tree, price = checked(tree), cp if alpha is None else alpha
    if sum(setting is not None for setting in (cost, validation, price, confidence)) > 1:
        raise BadValueError("Choose one pruning: give cost=, validation=, alpha= or confidence=.")
    if validation is None:
        require_unset("without validation=", top_down=top_down or None)
    if cost is validation is price is None:
        require_unset("in pessimistic pruning", risk=risk, ties=ties)
        return _table(tree, by_pessimism(tree, data, 0.25 if confidence is None else confidence))
    ties = "prune" if ties is None else ties
    if cost is not None:
        require_unset("beside cost=", risk=risk)
        return _table(tree, by_cost(tree, cost, data, ties))
    if validation is not None:
        require_unset("beside validation=", data=data)
        return _table(tree, by_validation(tree, validation, risk, ties, top_down))
    return _table(tree, by_complexity(tree, alpha, cp, risk, data, ties))


def _table(tree: Tree, last_first: Iterator[Decision]) -> Table:
    decisions = list(last_first)[::-1]
    paths, nodes = zip(*with_paths(tree.root))
    remains: list[bool] = []
    for parent, decision in zip(parents_of(nodes), decisions):
        remains.append(not decision.is_cut and (parent < 0 or remains[parent]))
    rows = [
        (path, ", ".join(node.test.features), d.as_leaf, d.as_split, d.is_cut, stays)
        for path, node, d, stays in zip(paths, nodes, decisions, remains)
        if isinstance(node, Split)
    ]
    return plain_table(("path", "feature", "as_leaf", "as_split", "pruned", "remains"), rows)

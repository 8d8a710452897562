"""A model that reads a continuous feature under another name."""

from collections.abc import Sequence
from typing import Any, cast

from attrs import evolve

from treealg.core.conditions import Subject
from treealg.core.ensemble import Ensemble, Model
from treealg.core.lowering import checked
from treealg.core.nodes import Node, Split
from treealg.core.recursion import fold
from treealg.core.tests import Linear, Test
from treealg.core.tree import Tree


def renamed_subject(subject: Subject, old: str, new: str) -> Any:
    """A feature or a weighted sum, with one name in place of another."""
    if isinstance(subject, str):
        return new if subject == old else subject
    return tuple((renamed_subject(name, old, new), weight) for name, weight in subject)


def renamed(model: Model, old: str, new: str) -> Model:
    """The model with one name in place of another, in its schema, tests and surrogates."""
    features = [evolve(f, name=renamed_subject(f.name, old, new)) for f in model.schema.features]
    schema = evolve(model.schema, features=features)
    if isinstance(model, Ensemble):
        trees = [cast(Tree, renamed(tree, old, new)) for tree in model]
        return evolve(model, trees=trees, schema=schema)

    def test(own: Test) -> Test:
        subject = renamed_subject(own.subject, old, new)
        return (
            evolve(own, terms=subject) if isinstance(own, Linear) else evolve(own, feature=subject)
        )

    def rename(node: Node, children: Sequence[Node]) -> Node:
        if not isinstance(node, Split):
            return node
        surrogates = [evolve(s, test=test(s.test)) for s in node.routing.surrogates]
        routing = evolve(node.routing, surrogates=surrogates)
        return evolve(node, test=test(node.test), children=children, routing=routing)

    return Tree(schema, fold(checked(model), rename))

"""Laws of editing, simplifying, combining and comparing trees."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from attrs import evolve
from hypothesis import strategies as st

from treealg.algebra.combination import combine
from treealg.algebra.editing import graft, map_leaves, substitute, subtree
from treealg.algebra.refitting import refit
from treealg.algebra.restriction import restrict
from treealg.algebra.simplification import simplify
from treealg.analysis.comparison import Comparison
from treealg.analysis.disagreement import disagreement
from treealg.analysis.equivalence import counterexample, equivalent
from treealg.core.nodes import Leaf, Node, walk
from treealg.core.paths import with_paths
from treealg.core.plain import Value
from treealg.core.schema import Discrete, Schema, Task
from treealg.core.tree import Tree
from treealg.core.validity import validate
from treealg.data.conforming import matrix_for
from treealg.data.dataset import Dataset
from treealg.growth.grow import grow
from treealg.inference.firing import covered
from treealg.inference.prediction import predict, predict_proba
from treealg.laws.law import Cases, law
from treealg.runtime.arrays import Floats
from treealg.runtime.errors import BadValueError
from treealg.strategies import ROUTINGS, datasets, rows, schemas, trees

Subject = Callable[..., Any]
Rows = list[dict[str, Any]]

WHOLE = ("majority", "surrogate", "branch")


def trees_and_rows(
    count: int = 1,
    *,
    task: Task | None = None,
    routings: Sequence[str] = ROUTINGS,
    linear: bool = False,
    gaps: bool = True,
    extremes: bool = True,
) -> Cases:
    """Cases of several trees under one schema, and last some rows for them."""

    def under(schema: Schema) -> Cases:
        tree = trees(schema, routings=routings, linear=linear)
        return st.tuples(*[tree] * count, rows(schema, gaps=gaps, extremes=extremes, min_size=4))

    return schemas(task=task).flatmap(under)


def values(tree: Tree, table: Rows) -> Floats:
    """Each row's distribution or number."""
    return predict_proba(tree, table) if tree.schema.classes else predict(tree, table)


def _same(a: Floats, b: Floats) -> bool:
    return np.allclose(a, b, rtol=0, atol=1e-12)


def _trees(count: int, **settings: Any) -> Cases:
    return schemas(task="regression").flatmap(lambda s: st.tuples(*[trees(s, **settings)] * count))


@law(map_leaves, _trees(1, linear=True), domain="every tree", equality="==")
def mapping_composes(map_leaves: Subject, tree: Tree) -> None:
    """Mapping by the identity changes nothing, and by `f` and then `g` is mapping by both."""
    assert map_leaves(tree, lambda v: v) == tree
    twice = map_leaves(map_leaves(tree, lambda v: v + 1), lambda v: v * 3)
    assert twice == map_leaves(tree, lambda v: (v + 1) * 3)


@law(substitute, _trees(3, max_depth=2), domain="every tree", equality="==")
def substitution_composes(substitute: Subject, tree: Tree, a: Tree, b: Tree) -> None:
    """Substituting `Leaf` changes nothing, and two substitutions in turn are one nested."""

    def f(value: Value) -> Tree:
        return map_leaves(a, lambda own: own + value)

    def g(value: Value) -> Tree | Node:
        return b if value > 1 else Leaf(-value)

    assert substitute(tree, Leaf) == tree
    assert substitute(substitute(tree, f), g) == substitute(tree, lambda v: substitute(f(v), g))


@law(graft, _trees(2, linear=True), domain="trees under one schema", equality="==")
def graft_and_subtree_undo_each_other(graft: Subject, tree: Tree, branch: Tree) -> None:
    """At any path, the subtree of a graft is the branch, and grafting the old one restores all."""
    for path, _ in with_paths(tree.root):
        grafted = graft(tree, path, branch)
        assert subtree(grafted, path) == branch
        assert graft(grafted, path, subtree(tree, path)) == tree


@law(restrict, trees_and_rows(linear=True), domain="every tree and row", equality="1e-12")
def restricting_agrees_with_predict(restrict: Subject, tree: Tree, table: Rows) -> None:
    """A tree restricted to some of a row's values predicts the same for it."""
    for count, row in enumerate(table, 1):
        restricted = restrict(tree, dict(list(row.items())[:count]))
        assert _same(values(restricted, [row]), values(tree, [row]))


@law(refit, st.tuples(datasets()), domain="any data", equality="1e-12")
def refitting_on_the_training_rows_changes_nothing(refit: Subject, data: Dataset) -> None:
    """Every node of `refit(grow(data), data=data)` has the value and weight that it grew with."""
    tree = grow(data)
    for old, new in zip(walk(tree.root), walk(refit(tree, data=data).root), strict=True):
        assert old.summary and new.summary
        assert _same(np.r_[old.value, old.summary.weight], np.r_[new.value, new.summary.weight])


@law(simplify, trees_and_rows(linear=True), domain="every tree and row", equality="1e-12")
def simplifying_keeps_every_prediction(simplify: Subject, tree: Tree, table: Rows) -> None:
    """A simplified tree is valid, and predicts the same for rows with gaps and without."""
    simpler = simplify(tree)
    validate(Tree(simpler.schema, simpler.root))
    assert _same(values(simpler, table), values(tree, table))


@law(
    simplify,
    st.tuples(
        trees(routings=[*ROUTINGS, "refuse"], linear=True), st.sampled_from(["value", "label"])
    ),
    domain="every tree but a rule list",
    equality="==",
)
def simplifying_is_idempotent_and_never_grows(simplify: Subject, tree: Tree, by: str) -> None:
    """Simplifying adds no leaf and no depth, and a second time changes nothing."""
    simpler = simplify(tree, by=by)
    assert simpler.n_leaves <= tree.n_leaves and simpler.depth <= tree.depth
    assert simplify(simpler, by=by) == simpler


@law(
    simplify,
    trees_and_rows(task="classification", gaps=False),
    domain="complete rows",
    equality="==",
)
def merging_by_label_keeps_labels(simplify: Subject, tree: Tree, table: Rows) -> None:
    """`simplify(tree, by="label")` labels complete rows as the tree does."""
    assert predict(simplify(tree, by="label"), table).tolist() == predict(tree, table).tolist()


@law(
    combine,
    trees_and_rows(2, task="regression", routings=WHOLE, linear=True)
    | trees_and_rows(2, task="regression", linear=True, gaps=False, extremes=False),
    domain="complete rows, and every row if the trees move rows whole",
    equality="==",
)
def combining_is_pointwise(combine: Subject, a: Tree, b: Tree, table: Rows) -> None:
    """`combine(f, a, b)` is valid, and predicts `f` of what `a` and `b` predict."""
    combined = combine(lambda x, y: x * x - y, a, b)
    validate(Tree(combined.schema, combined.root))
    assert np.array_equal(predict(combined, table), predict(a, table) ** 2 - predict(b, table))


@law(combine, _trees(3, max_depth=2), domain="every tree", equality="equivalent")
def combining_commutes_and_associates_as_f_does(
    combine: Subject, a: Tree, b: Tree, c: Tree
) -> None:
    """With `max` for `f`, neither the order of the trees nor their bracketing matters."""
    ab = combine(max, a, b)
    assert equivalent(ab, combine(max, b, a))
    assert equivalent(combine(max, ab, c), combine(max, a, combine(max, b, c)))


@law(
    combine,
    _trees(2, routings=["fractional", "majority", "branch", "refuse"]),
    domain="trees without surrogates or linear tests",
    equality="==",
)
def combining_builds_no_unreachable_branch(combine: Subject, a: Tree, b: Tree) -> None:
    """Some row reaches each leaf, so a tree combined with itself is no larger than before."""
    combined = combine(max, a, b)
    assert restrict(combined, {}) == combined
    assert combine(max, a, a).n_leaves <= a.n_leaves


@law(counterexample, trees_and_rows(2), domain="trees without linear tests", equality="1e-12")
def a_counterexample_is_one(counterexample: Subject, a: Tree, b: Tree, table: Rows) -> None:
    """The trees differ on a counterexample, and if there is none they differ on no row."""
    row = counterexample(a, b, by="value", include_missing=True)
    if row is None:
        assert _same(values(a, table), values(b, table))
    else:
        assert not np.array_equal(values(a, [row]), values(b, [row]))


@law(disagreement, trees_and_rows(2, gaps=False), domain="complete rows", equality="==")
def disagreement_covers_the_differing_rows_once(
    disagreement: Subject, a: Tree, b: Tree, table: Rows
) -> None:
    """A row lies in one region if the trees differ on it, with their predictions; else in none."""
    matrix, left, right = matrix_for(a.schema, table), predict(a, table), predict(b, table)
    counts = np.zeros(len(table))
    for line in disagreement(a, b):
        inside = covered(line["region"], a.schema, matrix, np.arange(len(table)))
        assert (left[inside] == line["a"]).all() and (right[inside] == line["b"]).all()
        counts[inside] += 1
    assert np.array_equal(counts, left != right)


@st.composite
def _trees_over_unlike_levels(draw: st.DrawFn) -> tuple[Tree, Tree, Rows]:
    """Two trees that each know only some of the levels, and rows that have them all."""
    schema = draw(schemas())

    def tree() -> Tree:
        features = [
            evolve(f, levels=f.levels[: draw(st.integers(2, 4))]) if isinstance(f, Discrete) else f
            for f in schema.features
        ]
        return draw(trees(evolve(schema, features=features), linear=True))

    return tree(), tree(), draw(rows(schema, min_size=4))


@law(disagreement, _trees_over_unlike_levels(), domain="every tree and row", equality="1e-12")
def disagreement_accounts_for_the_rows_of_its_data(
    disagreement: Subject, a: Tree, b: Tree, table: Rows
) -> None:
    """With `data`, each row on which `predict` differs is counted once, and no region is empty."""
    schema, left, right = Comparison(a, b).schema, predict(a, table), predict(b, table)
    data = [{**row, "y": target} for row, target in zip(table, left)]
    matrix, counts = matrix_for(schema, table), np.zeros(len(table))

    def alike(x: Any, y: Any) -> Any:
        return x == y if schema.classes else np.isclose(x, y, rtol=1e-12, atol=1e-15)

    for line in disagreement(a, b, data=data, tolerance=1e-15):
        inside = covered(line["region"], schema, matrix, np.arange(len(table)))
        assert line["rows"] == len(inside) > 0
        assert alike(left[inside], line["a"]).all() and alike(right[inside], line["b"]).all()
        counts[inside] += 1
    assert np.array_equal(counts, ~alike(left, right))


@law(
    simplify,
    trees_and_rows(2, task="regression"),
    domain="trees without linear tests, and every row",
    equality="1e-12",
)
def simplifying_a_combination_invents_no_answer(
    simplify: Subject, a: Tree, b: Tree, table: Rows
) -> None:
    """`simplify(combine(f, a, b))` refuses a row, or predicts `f` of what `a` and `b` predict."""

    def f(x: Any, y: Any) -> Any:
        return (x - 1) * (x - 2) * (y - 1) * y

    simpler = simplify(combine(f, a, b))
    for row in table:
        with suppress(BadValueError):
            assert _same(predict(simpler, [row]), f(predict(a, [row]), predict(b, [row])))

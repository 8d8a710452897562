"""The reference by itself: J48's trees, no compiled code, its refusals, and its manual page."""

import ast
import inspect
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from attrs import evolve

import treealg as ta
from tests.learners import classics
from tests.reference import Reference
from treealg.laws import all_laws

ROOT = Path(__file__).parents[2]
RECORDED = Reference(Path(__file__).parent / "recorded")
QUICK = [
    *("watermelon_2.0", "watermelon_3.0", "watermelon_2.0_alpha", "watermelon_3.0_alpha"),
    *("play_tennis", "cheat", "labor", "vote", "mushroom", "titanic"),
]


def check_against_j48(source, name, variant):
    answers = source.answers(f"{name}.j48")
    classics.check_against_j48(source.dataset(name), answers, variant, library=ta.reference)


@pytest.mark.parametrize("variant", classics.J48_OPTIONS)
@pytest.mark.parametrize("name", RECORDED.names("classification"))
def test_it_gives_the_tree_of_j48_on_a_recorded_table(name, variant):
    check_against_j48(RECORDED, name, variant)


@pytest.mark.parametrize("name", QUICK)
def test_it_gives_the_tree_of_j48_on_a_public_table(name, reference):
    check_against_j48(reference, name, "default")


WITHOUT_NUMBA = """
import sys
sys.modules["numba"] = None
import numpy as np
import treealg as ta
from treealg import reference

x = np.random.default_rng(0).integers(0, 4, (40, 3)).astype(float)
y = x[:, 0] + x[:, 1] / 2
x[::7, 0] = x[::9, 1] = np.nan
classes, numbers = (ta.dataset(x, target, nominal=["x1"]) for target in (y > 2, y))
for routing in ("fractional", "majority", "surrogate", "learned", "branch"):
    reference.predict_proba(reference.grow(classes, routing=routing), classes)
reference.grow(numbers, max_leaf_nodes=4, max_features=2, selector=ta.random_ties)
reference.predict(reference.id3(classes), classes)
for data in (classes, numbers):
    reference.predict(reference.cart(data, folds=2, max_depth=3), data)
    reference.cart(data, cp=0.1, max_depth=3)
for raising in (True, False):
    assert reference.c45(ta.datasets.watermelon("3.0"), raising=raising).depth
"""


def test_it_needs_no_numba():
    assert subprocess.run([sys.executable, "-c", WITHOUT_NUMBA], cwd=ROOT).returncode == 0


def cases_of(name):
    """The 50 seeded examples that a law is run on."""
    law, cases = all_laws()[name], []
    evolve(law, holds=lambda subject, *case: cases.append(case)).check(examples=50)
    return cases


def raises_a_subtree(data, options):
    def is_rooted_in(node, whole):
        if not node.children:
            return True
        is_same = whole.children and node.test == whole.test
        return is_same and all(map(is_rooted_in, node.children, whole.children))

    whole = ta.c45(data, **options | {"prune": False, "confidence": None, "raising": None})
    return not is_rooted_in(ta.c45(data, **options).root, whole.root)


def places_a_gap_by_a_surrogate(data, options):
    """Whether the pruned tree sends some row elsewhere than the majority would."""
    tree = ta.cart(data, **options)
    return (ta.apply(tree, data) != ta.apply(without_surrogates(tree), data)).any()


def without_surrogates(tree):
    def step(node, children):
        if not children:
            return node
        return evolve(node, children=children, routing=ta.Routing(node.routing.shares))

    return ta.Tree(tree.schema, ta.fold(tree, step))


@pytest.mark.parametrize(
    ("law", "happens"),
    [
        ("c45_is_the_reference", raises_a_subtree),
        ("cart_is_the_reference", places_a_gap_by_a_surrogate),
    ],
)
def test_the_laws_reach_raising_and_surrogates(law, happens):
    share = np.mean([happens(*case) for case in cases_of(law)])
    assert share >= 0.3


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"splitter": ta.oblique()}, "no splitter oblique"),
        ({"splitter": ta.oblique}, "no splitter oblique"),
        ({"splitter": "multi"}, "Did you mean 'multiway'"),
        ({"splitter": ta.propose(lambda node: [ta.Threshold("age", 1)])}, "proposed Threshold"),
        ({"routing": "refuse"}, "refuses such rows"),
        ({"routing": lambda junctions: -junctions.weights}, "finite shares from 0 up"),
        ({"selector": lambda contest: contest.scores}, "each node's column"),
        ({"selector": "highest"}, "A selector is a function"),
        ({"min_samples_leaf": 0.1}, "counts rows"),
        ({"max_leaf_nodes": 0}, "max_leaf_nodes"),
        ({"max_features": 0}, "max_features"),
    ],
)
def test_it_refuses_by_name(settings, message):
    data = ta.dataset({"x": [0, 1, None], "y": ["a", "b", "a"]}, target="y")
    with pytest.raises(ta.TreeAlgError, match=message):
        ta.reference.grow(data, **settings)


def arguments(function):
    return {name: p.default for name, p in inspect.signature(function).parameters.items()}


def test_it_takes_the_arguments_of_the_library():
    assert arguments(ta.reference.start) | {"max_leaf_nodes": None} == arguments(ta.grow)
    for name in ("id3", "c45", "cart", "predict", "predict_proba"):
        assert arguments(getattr(ta.reference, name)) == arguments(getattr(ta, name))


def test_every_public_step_has_an_example():
    assert [n for n in ta.reference.__all__ if ">>>" not in getattr(ta.reference, n).__doc__] == []


def test_the_manual_quotes_the_real_source():
    """A block marked `py` is a function of the reference, less its docstring."""

    def code(function):
        body = function.body[1:] if ast.get_docstring(function) else function.body
        return function.name, ast.unparse(function.args), ast.unparse(body)

    def functions(text):
        return [code(node) for node in ast.parse(text).body if isinstance(node, ast.FunctionDef)]

    page = (ROOT / "docs" / "reference.md").read_text("utf-8")
    quoted = functions("\n".join(re.findall(r"^```py\n(.*?)^```", page, re.M | re.S)))
    files = Path(ta.reference.__file__).parent.glob("*.py")
    source = [function for path in files for function in functions(path.read_text("utf-8"))]
    assert quoted and [function[0] for function in quoted if function not in source] == []

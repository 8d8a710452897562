"""Every public name has an example, and every example in the source runs."""

import ast
import doctest
import importlib
import inspect
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import treealg as ta

PACKAGE = Path(ta.__file__).parent
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def docstrings():
    """Each docstring that has an example, those that follow an assignment included."""
    for path in sorted(PACKAGE.rglob("*.py")):
        parts = path.relative_to(PACKAGE.parent).with_suffix("").parts
        module = ".".join(parts).removesuffix(".__init__")
        for owner in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            body = owner.body if isinstance(getattr(owner, "body", None), list) else []
            for before, node in zip([owner, *body], body):
                text = getattr(getattr(node, "value", None), "value", None)
                if isinstance(node, ast.Expr) and isinstance(text, str) and ">>>" in text:
                    named = before.targets[0] if isinstance(before, ast.Assign) else before
                    named = getattr(named, "target", named)
                    yield module, getattr(named, "name", getattr(named, "id", "")), text


EXAMPLES = [found for found in docstrings() if "__mutmut" not in found[1]]


@pytest.mark.parametrize(
    ("module", "name", "text"), EXAMPLES, ids=[f"{m}.{n}" for m, n, _ in EXAMPLES]
)
def test_example_runs(module, name, text):
    names = {**vars(importlib.import_module(module)), "ta": ta, "np": np}
    example = doctest.DocTestParser().get_doctest(inspect.cleandoc(text), names, name, module, 0)
    assert doctest.DocTestRunner(optionflags=FLAGS).run(example).failed == 0


def test_every_public_name_has_an_example():
    assert set(ta.__all__) - {name for _, name, _ in EXAMPLES} == {"datasets"}


def test_the_edge_modules_load_on_first_use():
    code = "import sys, treealg as ta; assert 'hypothesis' not in sys.modules; ta.laws.check_pruner"
    assert subprocess.run([sys.executable, "-c", code], cwd=PACKAGE.parent).returncode == 0
    assert not hasattr(ta, "no_such_name")

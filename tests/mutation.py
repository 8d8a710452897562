"""A pytest plugin that makes mutmut quick. `[tool.mutmut]` in pyproject.toml loads it.

mutmut forks a process for each mutant, and names every test that reaches the mutated function,
quickest first. Collecting all of those would take longer than the first failure does.
"""

import functools
import gc
import os
import time
from pathlib import Path

import pytest

os.environ.setdefault("TREEALG_PROFILE", "mutation")
os.environ.setdefault("TREEALG_THREADS", "1")

PATIENCE = float(os.environ.get("TREEALG_MUTANT_SECONDS", "3"))
"""A mutant that lasts this many CPU seconds counts as a survivor, which only lowers the score."""


def mutated_package():
    """The package of the mutant under test, or None while mutmut is preparing."""
    name = os.environ.get("MUTANT_UNDER_TEST", "")
    return name.split(".")[1] if "__mutmut_" in name else None


def pytest_collection():
    return True if mutated_package() else None


def pytest_collection_finish():
    """Before the forks, load what each of them would otherwise load for itself."""
    if not mutated_package():
        from hypothesis import find
        from hypothesis import strategies as st

        from treealg import kernels

        for module in Path(kernels.__file__).parent.glob("[a-z]*.py"):
            __import__(f"{kernels.__name__}.{module.stem}")
        find(st.integers(), bool)
        gc.freeze()


@pytest.hookimpl(tryfirst=True)
def pytest_runtestloop(session):
    """Run the mutated package's own tests first, and collect each file only when it is needed."""
    if not (package := mutated_package()):
        return None

    names = sorted(session.config.args, key=lambda name: not name.startswith(f"tests/{package}/"))
    paths = sorted({name.partition("::")[0] for name in names})
    files = {file.nodeid: file for file in session.perform_collect(paths, genitems=False)}

    @functools.cache
    def items_in(path):
        return {item.nodeid: item for item in session.genitems(files[path])}

    session.testscollected = len(names)
    start = time.process_time()
    for name in names:
        # mutmut would count an error here as a kill, so a test whose id varies is passed over.
        if item := items_in(name.partition("::")[0]).get(name):
            item.ihook.pytest_runtest_protocol(item=item, nextitem=None)
        if session.testsfailed or time.process_time() - start > PATIENCE:
            break
    return True

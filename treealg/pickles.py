"""The names that pickles hold. This module and `load_tree` must never move.

A tree pickles as its versioned plain form, which names no class. Version 0.1 pickled classes and
functions by the modules that they were in, so those names still lead to them.
"""

import sys
from collections.abc import Callable
from functools import partial
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

from attrs import asdict

from treealg.core.ensemble import Model
from treealg.core.tree import memoised
from treealg.core.validity import first_fault, known_valid
from treealg.io.json import from_plain, to_plain

_OLD_MODULES = {
    "core": "errors parts threads",
    "export": "dot importing json sql sql.expression svg",
    "inference": "node_table",
    "learners": "cross_validation",
    "search": "contest directions junctions multiway node_data oblique proposals routings search "
    "selectors subsets thresholds",
    "transforms": "arithmetic c45_rules combination comparison disagreement editing expanding "
    "explanation importance irreducible pessimistic pruning pruning_path pruning_table refitting "
    "rerouting restriction rules simplification smoothing snapping truncation",
}
"""Modules that are gone, by package. Each answers with the public name that is asked for."""

_OLD_NAMES = {
    "criteria.association:_mantaras": "treealg:mantaras",
    "criteria.gains:_gain_ratio": "treealg:gain_ratio",
    "inference.prediction:score": "treealg:score",
    "transforms.explanation:Route": "treealg.analysis.explanation:Route",
    "transforms.pruning_path:_restored": "treealg.pruning.path:_restored",
}
"""Any other name that has left its module, and what stands for it now."""


def reduce_tree(model: Model) -> tuple[Callable[..., Model], tuple[Any, ...]]:
    """How to rebuild a model. One that is not valid has no plain form, and goes as its parts."""
    if memoised(model, first_fault):
        parts = asdict(model, recurse=False, filter=lambda field, _: field.init)
        return partial(type(model), **parts), ()
    return load_tree, (to_plain(model),)


def load_tree(document: dict[str, Any]) -> Model:
    """The tree or ensemble that `reduce_tree` took apart."""
    return known_valid(from_plain(document))


def restore_old_names() -> None:
    """Let pickle find what version 0.1 named. Nothing that exists is replaced."""
    for package, modules in _OLD_MODULES.items():
        for name in [package, *(f"{package}.{module}" for module in modules.split())]:
            stand_in = ModuleType(f"treealg.{name}")
            vars(stand_in).update(__getattr__=partial(_moved, name))
            sys.modules.setdefault(stand_in.__name__, stand_in)
    for old, new in _OLD_NAMES.items():
        module, name = old.split(":")
        vars(sys.modules[f"treealg.{module}"]).setdefault(name, resolve_name(new))


def _moved(module: str, name: str) -> Any:
    if name not in sys.modules["treealg"].__all__:
        raise AttributeError(f"module 'treealg.{module}' has no attribute {name!r}")
    return getattr(sys.modules["treealg"], name)

"""Compiled loops that only move data. They know nothing of any criterion.

Importing numba and compiling are slow, so each kernel is loaded when it is first asked for.
"""

import importlib
from typing import Any

_MODULES = {
    "routes": ("branches", "divide"),
    "descents": ("descend", "spread"),
    "sorting": ("rank", "fetch", "arrange"),
    "orders": ("inherit", "count_values"),
    "sums": ("sum_groups", "sum_branches", "sum_classes"),
    "sweeps": ("sweep_slots",),
    "lanes": ("sweep_lanes", "fill_lanes"),
    "cuts": ("list_cuts", "first_best"),
    "values": ("beside_cuts", "count_close", "midpoints"),
    "levels": ("sum_levels", "sum_subsets"),
    "keys": ("derive_keys",),
    "quantiles": ("running_quantiles",),
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            globals()[name] = getattr(importlib.import_module(f"{__name__}.{module}"), name)()
            return globals()[name]
    raise AttributeError(name)

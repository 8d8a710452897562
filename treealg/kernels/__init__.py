"""Compiled loops that only move data. They know nothing of any criterion.

Importing numba and compiling are slow, so each kernel is loaded when it is first asked for.
"""

import importlib
from typing import Any

_MODULES = {
    "routes": ("branches", "weigh_branches", "observe"),
    "children": ("scale_shares", "label_children", "divide"),
    "descents": ("descend", "spread", "add_up"),
    "orders": ("sort_by_counting", "pack_keys", "arrange", "inherit"),
    "sums": ("sum_nodes", "sum_branches", "sum_gaps", "sum_classes"),
    "variation": ("find_varied", "find_gaps"),
    "cuts": ("list_cuts", "draw_cuts"),
    "counts": ("count_sides",),
    "sweeps": ("sweep",),
    "thresholds": ("cut_tests", "count_close", "midpoint"),
    "levels": ("encode_levels", "unseen_bins", "tabulate"),
    "subsets": ("list_subsets", "sum_subsets", "forbid_small", "subset_tests"),
    "contests": (
        "pair_up",
        "first_best",
        "best_columns",
        "empty_contest",
        "enter",
        "select",
        "picked_from",
    ),
    "boxes": ("survey", "tighten", "choose_cut", "pair_boxes"),
    "keys": ("derive_keys", "distinct_rows"),
    "shap_paths": ("path_shap",),
    "shap_groups": ("background_shap",),
    "quantiles": ("running_quantiles",),
    "stumps": ("keep_side", "stump_sums", "stump_errors", "two_level_errors"),
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            globals()[name] = getattr(importlib.import_module(f"{__name__}.{module}"), name)()
            return globals()[name]
    raise AttributeError(name)

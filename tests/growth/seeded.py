"""A seeded table, and a way to make the engine work in tiny pieces."""

import sys

import numpy as np

import treealg as ta


def seeded_table(seed, n_classes, n_rows=200):
    """Columns of every kind, some with gaps, and a noisy target that depends on them all."""
    random = np.random.default_rng(seed)
    fine, coarse = random.normal(size=n_rows).round(1), random.integers(0, 6, n_rows)
    level, rank = random.integers(0, 5, n_rows), random.integers(0, 7, n_rows)
    signal = fine + (coarse % 3 == 0) + level % 2 + rank / 4 + random.normal(size=n_rows)
    table = {"fine": fine, "coarse": coarse, "level": level, "rank": rank}
    table = {name: column.astype(float) for name, column in table.items()}
    for name in ["fine", "level"] if seed % 2 else []:
        table[name][random.random(n_rows) < 0.15] = np.nan
    classes = signal.argsort().argsort() * (n_classes or 0) // n_rows
    return ta.dataset(
        table,
        classes if n_classes else (signal * 4).round() / 4,
        task="classification" if n_classes else "regression",
        weights=random.choice([0, 0.5, 1, 1, 3], n_rows) if seed % 3 else None,
        nominal={"level": range(6)},
        ordinal={"rank": range(8)},
    )


def shrink(monkeypatch, **sizes):
    """Set constants of the engine, in every module that has imported them."""
    modules = [module for name, module in sys.modules.items() if name.startswith("treealg.")]
    for name, size in sizes.items():
        holders = [module for module in modules if name in vars(module)]
        assert holders, name
        for module in holders:
            monkeypatch.setattr(module, name, size)

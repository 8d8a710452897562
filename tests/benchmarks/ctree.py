"""`ctree`: its time beside `grow`'s, and what it makes of pure noise."""

from functools import partial

import numpy as np

import treealg as ta
from tests.benchmarks.real import real_tables
from tests.benchmarks.tables import synthetic, text_columns
from tests.benchmarks.timing import duration, heading, row, timed
from tests.learners.noise import NOISE, root_features
from tests.learners.partykit import as_partykit

TABLES = 4000


def _tables():
    for name, _, frame, y, task in real_tables():
        yield name, ta.dataset(frame, y, task=task, nominal=text_columns(frame))
    yield "made, 2 classes", ta.dataset(*synthetic(50_000))
    yield "made, numbers", ta.dataset(*synthetic(50_000, classes=0))
    yield "made, nominal with gaps", ta.dataset(*synthetic(20_000, kind="nominal", gaps=0.05))


def ctree():
    heading("`ctree`'s time", "Table", "Size", "`ctree`", "Over `grow`'s", "In `cross_validate`")
    for name, data in _tables():
        ours, grown = (timed(partial(f, data), 0.3)[0] for f in (ta.ctree, ta.grow))
        folds = [timed(partial(ta.cross_validate, data, f), 0)[0] for f in (ta.ctree, ta.grow)]
        size = f"{len(data):,} × {data.matrix.shape[1]}"
        row(name, size, duration(ours), f"{ours / grown:.2f}", f"{folds[0] / folds[1]:.2f}")


def ctree_noise():
    """At `alpha=0.05`, how many tables are split. At 1, which feature the root tests."""
    names = next(iter(NOISE.values()))(np.random.default_rng(0)).schema.names
    title = f"`ctree` on {TABLES:,} tables of noise, in percent"
    heading(title, "Target", "Split", "Asymptotic", *names)
    for name, make in NOISE.items():
        split = [TABLES - root_features(f, make, TABLES)[None] for f in (ta.ctree, as_partykit)]
        chosen = root_features(partial(ta.ctree, alpha=1), make, TABLES)
        row(name, *_percent(*split, *map(chosen.__getitem__, names)))
    chosen = root_features(ta.grow, NOISE["2 classes"], TABLES)
    split, *shares = _percent(TABLES - chosen[None], *map(chosen.__getitem__, names))
    row("2 classes, by `grow`", split, "", *shares)


def _percent(*counts):
    return [f"{100 * count / TABLES:.1f}" for count in counts]

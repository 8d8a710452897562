"""Memory and start-up, each in a new process."""

import json
import os
import subprocess
import sys
import tempfile
from functools import partial

from tests.benchmarks import peers
from tests.benchmarks.tables import synthetic
from tests.benchmarks.timing import duration, heading, ratio, row, timed

# Linux can reset a process's peak resident size, which leaves out making the input.
MEASURE = """
import gc, json, re, sys, time
import treealg as ta
from tests.benchmarks.tables import synthetic

def resident(kind):
    return 1024 * int(re.search(kind + r":\\s+(\\d+)", open("/proc/self/status").read())[1])

frame, y = synthetic(**{table})
read = lambda rows: ta.dataset(frame[rows], y[rows], task="classification")
fit = lambda rows: ta.{learner}(read(rows), **{settings})
fit(slice(200))
open("/proc/self/clear_refs", "w").write("5")
before, start = resident("VmRSS"), time.perf_counter()
tree = fit(slice(None))
seconds, peak = time.perf_counter() - start, resident("VmHWM") - before

sizes, pending = {{}}, [tree.root]
while pending:
    if id(part := pending.pop()) not in sizes and not isinstance(part, type):
        sizes[id(part)] = sys.getsizeof(part)
        pending += gc.get_referents(part)
print(json.dumps([seconds, peak, sum(sizes.values()), tree.n_leaves]))
"""


def measured(learner, table, settings):
    """The seconds of one fit, the bytes by which it raised the peak, the tree's, and its leaves."""
    code = MEASURE.format(learner=learner, table=table, settings=settings)
    return json.loads(subprocess.run([sys.executable, "-c", code], stdout=-1, check=True).stdout)


def memory():
    heading(
        "Memory",
        "1,000,000 × 20",
        "Depth",
        "Time",
        "Leaves",
        "Tree",
        "Peak beyond the tree, in bytes a cell",
    )
    for classes, depth in ((2, 8), (2, None), (10, None), (100, 4)):
        table = {"rows": 1_000_000, "classes": classes}
        seconds, peak, size, leaves = measured("grow", table, {"max_depth": depth})
        row(
            f"{classes} classes",
            depth or "any",
            duration(seconds),
            f"{leaves:,}",
            f"{size / 1e6:,.1f} MB",
            f"{(peak - size) / 2e7:.1f}",
        )


def gaps():
    heading(
        "20% gaps in all 20 columns, to any depth",
        "Rows",
        "Learner",
        "Time",
        "Leaves",
        "Peak",
        "J48",
    )
    for rows in (10_000, 100_000):
        for learner in ("grow", "c45"):
            seconds, peak, _, leaves = measured(learner, {"rows": rows, "gaps": 0.2}, {})
            j48 = peers.j48(*synthetic(rows, gaps=0.2)) if learner == "c45" else None
            cells = duration(seconds), f"{leaves:,}", f"{peak / 1e6:.0f} MB"
            row(f"{rows:,}", f"`{learner}`", *cells, ratio(j48 and j48[0], seconds))


FIRST_FIT = {
    "treealg": "import treealg as ta; ta.grow(ta.dataset(x, y))",
    "scikit-learn": "import sklearn.tree; sklearn.tree.DecisionTreeClassifier().fit(x, y)",
}


def startup():
    heading("A new process that imports and fits 150 rows", "Kernels", "treealg", "scikit-learn")
    table = "import numpy; x = numpy.random.default_rng(0).random((150, 4)); y = x.argmax(1); "
    with tempfile.TemporaryDirectory() as cache:
        caches = {
            "NUMBA_CACHE_DIR": cache,
            "PYTHONPYCACHEPREFIX": cache,
            "PYTHONDONTWRITEBYTECODE": "",
        }
        run = partial(subprocess.run, check=True, env=os.environ | caches)
        run([sys.executable, "-c", "import numba, sklearn.tree, treealg"])  # Writes the bytecode.
        ours, theirs = (partial(run, [sys.executable, "-c", table + c]) for c in FIRST_FIT.values())
        row("compiled first", duration(timed(ours, 0)[0]), "")
        seconds = timed(ours, 4)[0]
        row("cached", duration(seconds), ratio(timed(theirs, 4)[0], seconds))

"""Asking partykit for its tree, and comparing `ctree` with it node by node.

Asking needs Debian's r-cran-partykit and r-cran-jsonlite. `python -m tests.learners.partykit`
records its answers on the tables of `RECORDED` again.
"""

import json
import subprocess
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import treealg as ta
from tests.benchmarks.tables import bundled
from tests.reference import Reference

FOLDER = Path(__file__).parent / "recorded"
as_partykit = partial(ta.ctree, selector=ta.permutation_test(tries=2, asymptotic=True))


def seeded(name, ordinal=()):
    """The complete rows of one of the seeded tables."""
    tables = Reference(FOLDER)
    entry, frame = tables.index[name], tables.frame(name).dropna()
    ranked = {column: entry["nominal"][column] for column in ordinal}
    return ta.dataset(frame, target="y", task=entry["task"], ordinal=ranked)


RECORDED = {
    **{
        name: lambda name=name: ta.dataset(*bundled(name), task="classification")
        for name in ("iris", "wine", "breast_cancer", "digits")
    },
    "diabetes": lambda: ta.dataset(*bundled("diabetes"), task="regression"),
    "complete": lambda: seeded("complete"),
    "four_classes": lambda: seeded("four_classes"),
    "amounts": lambda: seeded("amounts"),
    "ordinal": lambda: seeded("amounts", ["kind0", "kind1"]),
}


def ask(data):
    """partykit's tree for a dataset with no gaps or weights."""
    features = dict(enumerate(data.schema.features))
    frame = pd.DataFrame(data.matrix).assign(y=data.y)
    counts = {c: len(f.levels) for c, f in features.items() if not isinstance(f, ta.Continuous)}
    counts |= {"y": len(data.schema.classes)} if data.schema.classes else {}
    kinds = {
        "levels": {column: list(range(count)) for column, count in counts.items()},
        "ordinal": [str(c) for c, f in features.items() if isinstance(f, ta.Ordinal)],
    }
    with tempfile.TemporaryDirectory() as folder:
        table, about = Path(folder, "table.csv"), Path(folder, "kinds.json")
        frame.astype(dict.fromkeys(counts, int)).to_csv(table, index=False)
        about.write_text(json.dumps(kinds))
        command = ["Rscript", FOLDER / "record_partykit.R", table, about]
        done = subprocess.run(command, check=True, stdout=subprocess.PIPE)
    return json.loads(done.stdout)


def record_of(name):
    return FOLDER / "answers" / f"{name}.partykit.json"


def _splits(data, nodes):
    """Each of partykit's nodes, with its rows and, if it is split, which of them go left."""
    node = next(nodes)
    assert node["rows"] == len(data)
    if "column" not in node:
        yield node, data, None
        return
    x = data.matrix[:, node["column"]]
    left = np.isin(x, node["left"]) if "left" in node else x <= np.sort(x)[node["low"] - 1]
    yield node, data, left
    for side in left, ~left:
        yield from _splits(data.take(side), nodes)


def _statistic(data, left):
    """A number that ranks the ways to divide some rows as the two-sample statistic does."""
    h = np.eye(data.y.max() + 1)[data.y][:, np.unique(data.y)] if data.schema.classes else data.y
    deviations = (h - h.mean(0))[left].sum(0)
    return np.sum(deviations**2 / (h.sum(0) if data.schema.classes else 1)) / left.var()


def log_p(data, nodes=1, **settings):
    """`log_p_values` with the rows dealt into so many nodes of one size."""
    starts = np.linspace(0, len(data), nodes + 1).astype(int)
    sample = ta.Sample(data, np.arange(len(data)), data.y, data.weights, starts)
    return ta.log_p_values(sample, **settings)


def _verdict(node, data, left):
    """How `as_partykit`'s choice on the rows of one of partykit's nodes compares with it."""
    stump = as_partykit(data, max_depth=1)
    logs = log_p(data, asymptotic=True)[0]
    if not stump.root.children:
        return "same" if left is None else "OTHER"

    def adjusted(count):
        return -np.expm1(count * np.log1p(-np.exp(np.nanmin(logs))))

    if left is None:
        return "constants counted" if adjusted(len(logs)) >= 0.05 else "OTHER"
    # Rounding can make partykit count a constant feature among those that it tested.
    low, high = adjusted(np.count_nonzero(~np.isnan(logs))), adjusted(len(logs))
    assert low * (1 - 1e-6) - 1e-300 <= node["p"] <= high * (1 + 1e-6) + 1e-300
    column, leaves = data.schema.columns[stump.root.test.feature], ta.apply(stump, data)
    if column != node["column"]:
        return "tie" if np.isclose(logs[column], logs[node["column"]], 1e-9, 0) else "OTHER"
    if np.array_equal(ours := leaves == leaves[0], left == left[0]):
        return "same"
    return "tie" if np.isclose(_statistic(data, ours), _statistic(data, left), 1e-9, 0) else "OTHER"


def verdicts(data, answer):
    """How many of partykit's nodes `as_partykit` treats alike, and why not the others."""
    return Counter(_verdict(*each) for each in _splits(data, iter(answer["nodes"])))


def overruled(data, answer):
    """At how many of partykit's nodes `ctree` does otherwise than `as_partykit`."""
    nodes = (rows for _, rows, _ in _splits(data, iter(answer["nodes"])))
    return sum(ta.ctree(rows, max_depth=1) != as_partykit(rows, max_depth=1) for rows in nodes)


if __name__ == "__main__":
    for name, load in RECORDED.items():
        record_of(name).write_text(json.dumps(ask(load()), separators=(",", ":")) + "\n")

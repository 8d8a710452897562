"""How long SQL is, what it takes to run, and how deeply it may nest.

`python -m tests.benchmarks.sql` measures sizes and times. With names such as `sqlite postgres`
after it, it finds how many levels of a tree each of those databases can nest.
"""

import sqlite3
import sys
import time
from bisect import bisect
from functools import partial
from unittest import mock

import duckdb
import numpy as np
from sklearn import datasets

import treealg as ta
from tests.export import databases, specimens
from tests.export.databases import NAMES
from tests.reference import Reference

BUNDLED = ["iris", "wine", "breast_cancer", "digits", "diabetes"]
EIGHT_LEAVES = {
    "grow": partial(ta.grow, max_leaf_nodes=8),
    "grow, majority": partial(ta.grow, max_leaf_nodes=8, routing="majority"),
    "c45": lambda data: ta.truncate(ta.c45(data), max_leaf_nodes=8),
    "cart": partial(ta.cart, max_leaf_nodes=8, prune=False),
}
LARGE = [
    ("adult", "c45", ta.c45, 5000),
    ("adult", "grow, majority", partial(ta.grow, routing="majority"), 500),
    ("letter", "grow", ta.grow, 500),
]
DEPTHS = [*range(1, 20), *(round(20 * 2 ** (step / 4)) for step in range(27))]


def small_trees(reference):
    """For each table, the tree of at most eight leaves from each learner that can take it."""
    tables = {name: reference.dataset(name) for name in reference.names()}
    for name in BUNDLED:
        table, target = getattr(datasets, f"load_{name}")(return_X_y=True, as_frame=True)
        task = "regression" if name == "diabetes" else "classification"
        tables[f"load_{name}"] = ta.dataset(table, target, task=task)
    for name, data in tables.items():
        for title, learner in EIGHT_LEAVES.items():
            if title != "c45" or data.schema.classes:
                yield name, title, learner(data)


def own_content(tree):
    """How many tests there are, with surrogates, and the characters to list their levels once."""
    splits = [node for node in ta.walk(tree) if node.children]
    tests = [each.test for split in splits for each in (split, *split.routing.surrogates)]
    features = [tree.schema[name] for name in {test.feature for test in tests}]
    levels = [level for feature in features for level in getattr(feature, "levels", ())]
    return len(tests), sum(len(f"{level!r}, ") for level in levels)


def sizes(name, title, tree):
    """In each dialect, the longest of the prediction and each class's probability."""
    asked = [None, *(tree.schema.classes or ())]
    lengths = [max(len(ta.to_sql(tree, c, dialect=dialect)) for c in asked) for dialect in NAMES]
    return name, title, *own_content(tree), *lengths


def short(rows, title):
    """How many of a learner's trees take under 1,500 characters, in each dialect and in all."""
    are_short = np.array([row[-len(NAMES) :] for row in rows if row[1] == title]) < 1500
    return title, len(are_short), *are_short.sum(0).tolist(), int(are_short.all(1).sum())


def times(reference, name, title, learner, rows):
    tree, frame = learner(reference.dataset(name)), reference.frame(name)[:rows]
    expected = ta.predict(tree, frame).tolist()
    engines = {
        "sqlite": sqlite3.connect(":memory:"),
        "duckdb": duckdb.connect(config={"threads": 1}),
    }
    frame.to_sql("t", engines["sqlite"])
    engines["duckdb"].from_df(frame).create("t")
    for engine, database in engines.items():
        for dialect in engine, None:
            sql, start = ta.to_sql(tree, dialect=dialect), time.process_time()
            found = database.execute(f"SELECT {sql} FROM t").fetchall()
            seconds = round(time.process_time() - start, 1)
            assert [label for (label,) in found] == expected
            yield name, title, tree.n_leaves, len(frame), engine, str(dialect), len(sql), seconds


def deepest(run, shares):
    """The greatest of DEPTHS at which a ladder runs, if none of it is written flat."""

    def fails(depth):
        model, table = specimens.ladder(depth, shares)
        with mock.patch.multiple("treealg.io.sql.trees", CASE_DEPTH=1e-9, SUM_DEPTH=1e-9):
            sql = ta.to_sql(model, dialect=run.dialect)
        try:
            run.values([sql], table)
        except Exception as error:  # Each driver has its own.
            print(depth, type(error).__name__, str(error)[:100].partition("\n")[0], flush=True)
            return True
        return False

    # Spark's limit is its time to plan.
    depths = [depth for depth in DEPTHS if depth <= 20 or run.dialect != "spark"]
    return [0, *depths][bisect(depths, False, key=fails)]


if __name__ == "__main__" and sys.argv[1:]:
    for name in sys.argv[1:]:
        with databases.started(name) as run:
            divided, whole = (deepest(run, shares) for shares in specimens.LADDER_SHARES)
            print(f"{name} nests {whole} CASEs, or {divided} splits that divide rows", flush=True)
elif __name__ == "__main__":
    rows = [sizes(*case) for case in small_trees(Reference())]
    print(ta.Table(["eight leaves of", "learner", "tests", "levels", *NAMES], rows))
    columns = ["under 1,500", "trees", *NAMES, "all"]
    print(ta.Table(columns, [short(rows, title) for title in EIGHT_LEAVES]))
    columns = ["table", "learner", "leaves", "rows", "engine", "dialect", "characters", "seconds"]
    print(ta.Table(columns, [row for case in LARGE for row in times(Reference(), *case)]))

"""How long the SQL of large trees is, and takes: `python -m tests.benchmarks.sql`."""

import sqlite3
import time
from functools import partial

import duckdb

import treealg as ta
from tests.reference import Reference

CASES = [
    ("adult", "c45", ta.c45, None),
    ("adult", "grow, majority", partial(ta.grow, routing="majority"), 500),
    ("letter", "grow", ta.grow, 500),
]


def measure(reference, name, title, learner, rows):
    tree, frame = learner(reference.dataset(name)), reference.frame(name)[:rows]
    sql, expected, seconds = ta.to_sql(tree), ta.predict(tree, frame).tolist(), []
    databases = sqlite3.connect(":memory:"), duckdb.connect(config={"threads": 1})
    frame.to_sql("t", databases[0])
    databases[1].from_df(frame).create("t")
    for database in databases:
        start = time.process_time()
        found = database.execute(f"SELECT {sql} FROM t").fetchall()
        seconds.append(round(time.process_time() - start, 1))
        assert [label for (label,) in found] == expected
    return name, title, tree.n_leaves, len(sql), len(frame), *seconds


if __name__ == "__main__":
    columns = ["table", "learner", "leaves", "characters", "rows", "SQLite", "DuckDB"]
    print(ta.Table(columns, [measure(Reference(), *case) for case in CASES]))

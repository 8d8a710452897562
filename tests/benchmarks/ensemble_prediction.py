"""Predicting with 100 boosted trees of depth 6, beside the XGBoost model that they copy."""

import json
import time
from functools import partial

import numpy as np
from attrs import evolve

import treealg as ta
from tests.benchmarks.timing import duration, heading, ratio, row, timed
from tests.reference import Reference
from treealg.runtime.threads import thread_count

ROWS = 100_000


def copy_of(booster, schema):
    """The margin of a binary XGBoost model with no offset, on rows that float32 holds exactly."""

    def node(dump):
        if "leaf" in dump:
            return ta.Leaf(dump["leaf"])
        feature, cut = schema.features[int(dump["split"][1:])], dump["split_condition"]
        children = {child["nodeid"]: node(child) for child in dump["children"]}
        sides = dump["yes"], dump["no"]
        if isinstance(cut, list):
            test = ta.Partition(feature.name, [cut, [v for v in feature.levels if v not in cut]])
        else:
            test = ta.Threshold(feature.name, np.nextafter(float(np.float32(cut)), -np.inf))
        routing = ta.Routing([float(side == dump["missing"]) for side in sides])
        return ta.Split(test, [children[side] for side in sides], routing)

    dumps = map(json.loads, booster.get_dump(dump_format="json"))
    return ta.Ensemble([ta.Tree(schema, node(dump)) for dump in dumps], link="logistic")


def fitted(name, with_levels):
    """XGBoost's model of a table, its copy, and rows to predict."""
    import xgboost

    data = Reference().dataset(name)
    matrix = np.ascontiguousarray(data.matrix.astype(np.float32), np.float64)
    counts = data.schema.n_levels * with_levels
    features = [
        ta.Nominal(f"f{i}", range(n)) if n else ta.Continuous(f"f{i}") for i, n in enumerate(counts)
    ]
    kinds = ["c" if count else "q" for count in counts]
    train = xgboost.DMatrix(matrix, data.y % 2, feature_types=kinds, enable_categorical=True)
    settings = {"objective": "binary:logistic", "base_score": 0.5, "nthread": thread_count()}
    booster = xgboost.train(settings | {"max_depth": 6}, train, 100)
    rows = matrix[np.random.default_rng(0).integers(len(matrix), size=ROWS)]
    return booster, copy_of(booster, ta.Schema(features)), rows


def ensemble_prediction():
    columns = "100,000 rows", "XGBoost", "One row", "XGBoost", "First prediction"
    heading(f"Predicting with 100 trees of depth 6, threads: {thread_count()}", "Table", *columns)
    for name, with_levels in [("adult", False), ("adult", True), ("letter", False)]:
        booster, model, rows = fitted(name, with_levels)
        cells = []
        for table in (rows, rows[:1]):
            ours, found = timed(partial(ta.predict, model, table), 0.5)
            theirs, expected = timed(partial(booster.inplace_predict, table), 0.5)
            assert np.allclose(found, expected, atol=1e-5)
            cells += [duration(ours), ratio(theirs, ours)]
        start = time.perf_counter()
        ta.predict(evolve(model), rows[:1])
        row(name + ", with levels" * with_levels, *cells, duration(time.perf_counter() - start))

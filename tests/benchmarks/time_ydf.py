"""Print [seconds, training score] of YDF, given a depth, a number of threads and a CSV file.

YDF has no build for Python 3.15, so this runs in another Python, without treealg.
"""

import sys
from contextlib import redirect_stdout

import pandas as pd

from tests.benchmarks.timing import timed

depth, threads, path = sys.argv[1:]
table = pd.read_csv(path, keep_default_na=False, na_values="")
y = table.y.to_numpy()
is_regression = y.dtype.kind == "f"
with redirect_stdout(sys.stderr):
    import ydf

    learner = ydf.CartLearner(
        label="y",
        task=ydf.Task.REGRESSION if is_regression else ydf.Task.CLASSIFICATION,
        max_depth=int(depth),
        min_examples=1,
        min_vocab_frequency=1,
        validation_ratio=0.0,
        num_threads=int(threads),
    )
    seconds, model = timed(lambda: learner.train(table, verbose=0), 2)
if is_regression:
    score = 1 - ((model.predict(table) - y) ** 2).mean() / y.var()
else:
    score = (model.predict_class(table).astype(int) == y).mean()
print([seconds, float(score)])

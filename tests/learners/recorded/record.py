"""Make seeded tables, and record what J48 and rpart answer on them.

Needs Debian's weka, default-jdk-headless, r-cran-rpart and r-cran-jsonlite. Run from the
project's root: `python -m tests.learners.recorded.record [FOLDER [COPIES]]`. Further copies of
each table have other seeds; point TREEALG_RECORDED at their folder to test against them.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

HERE = Path(__file__).parent
WEKA = "/usr/share/java/weka.jar"
ROWS_PREDICTED = 60

# rows, classes (0 for a numeric target), levels of each nominal column, numeric columns, gaps
TABLES = {
    "complete": (200, 2, [2, 3, 5], 3, 0.0),
    "gappy": (250, 2, [2, 4, 6], 3, 0.15),
    "four_classes": (300, 4, [3, 3, 7], 4, 0.08),
    "many_levels": (80, 2, [3, 30], 2, 0.05),
    "amounts": (250, 0, [3, 9], 3, 0.1),
}


def make_table(seed, rows, classes, level_counts, numeric, gaps):
    """Columns that share two hidden causes, so that surrogates exist, and a noisy target."""
    rng = np.random.default_rng(seed)
    hidden = rng.normal(size=(rows, 2))
    columns, signal = {}, np.zeros((rows, max(classes, 1)))
    for i in range(numeric):
        values = hidden[:, i % 2] + rng.normal(size=rows)
        columns[f"number{i}"] = values.round(i % 3)
        signal += np.sin(values[:, None] * rng.uniform(0.5, 2, signal.shape[1]))
    for i, count in enumerate(level_counts):
        ranks = (hidden[:, i % 2] + rng.normal(size=rows)).argsort().argsort()
        codes = rng.permutation(count)[ranks * count // rows]
        columns[f"kind{i}"] = np.array([f"k{code:02}" for code in codes], object)
        signal += rng.normal(scale=0.7, size=(count, signal.shape[1]))[codes]
    frame = pd.DataFrame(columns).mask(rng.random((rows, len(columns))) < gaps)
    signal += rng.normal(scale=0.5, size=signal.shape)
    frame["y"] = [f"c{c}" for c in signal.argmax(1)] if classes else signal[:, 0].round(3)
    entry = {
        "task": "classification" if classes else "regression",
        "target": "y",
        "classes": [f"c{c}" for c in range(classes)],
        "nominal": {f"kind{i}": [f"k{c:02}" for c in range(n)] for i, n in enumerate(level_counts)},
    }
    return frame, entry


def run(*command):
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def arff_text(frame, levels):
    """A table in Weka's format, given the levels of its nominal columns."""
    quoted = {name: ",".join(f'"{level}"' for level in own) for name, own in levels.items()}
    kinds = {name: f"{{{quoted[name]}}}" if name in levels else "numeric" for name in frame}
    header = ["@relation t", *(f'@attribute "{c}" {kind}' for c, kind in kinds.items()), "@data\n"]
    return "\n".join(header) + frame.to_csv(header=False, index=False, na_rep="?")


def record_j48(frame, entry):
    with tempfile.TemporaryDirectory() as folder:
        arff = Path(folder, "table.arff")
        arff.write_text(arff_text(frame, {**entry["nominal"], "y": entry["classes"]}))
        command = ["java", "-cp", WEKA, HERE / "RecordJ48.java", arff, str(ROWS_PREDICTED)]
        return run(*command)


def main(folder=HERE, copies=1):
    folder, index = Path(folder), {}
    for part in ("tables", "answers"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    for copy in range(int(copies)):
        for number, (name, shape) in enumerate(TABLES.items()):
            name += f"_{copy}" * (copy > 0)
            frame, index[name] = make_table([copy, number], *shape)
            table = folder / "tables" / f"{name}.csv"
            frame.to_csv(table, index=False)
            answers = {"rpart": run("Rscript", HERE / "record_rpart.R", table)}
            if index[name]["classes"]:
                answers["j48"] = record_j48(frame, index[name])
            for tool, answer in answers.items():
                text = json.dumps(answer, separators=(",", ":"))
                (folder / "answers" / f"{name}.{tool}.json").write_text(text + "\n")
    (folder / "index.json").write_text(json.dumps(index) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Reading a folder of tables, with the answers that other programs give on them."""

import json
import os
from pathlib import Path

import pandas as pd

import treealg as ta


class Reference:
    FOLDER = Path(
        os.environ.get("TREEALG_REFERENCE_DATA", Path(__file__).parents[2] / "shared" / "data")
    )

    def __init__(self, folder=FOLDER):
        self.folder = folder
        path = folder / "index.json"
        self.index = json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}

    def names(self, task=None):
        return [name for name, entry in self.index.items() if task in (None, entry["task"])]

    def frame(self, name):
        entry = self.index[name]
        text = [*entry["nominal"], *([entry["target"]] if entry.get("classes") else [])]
        frame = pd.read_csv(
            self.folder / "tables" / f"{name}.csv",
            keep_default_na=False,
            na_values=[""],
            dtype=dict.fromkeys(text, str),
        )
        return frame.drop(columns=entry.get("id_column") or [], errors="ignore")

    def dataset(self, name, frame=None):
        entry = self.index[name]
        return ta.dataset(
            self.frame(name) if frame is None else frame,
            target=entry["target"],
            task=entry["task"],
            classes=entry.get("classes") or None,
            nominal=entry["nominal"],
        )

    def answers(self, name):
        return json.loads((self.folder / "answers" / f"{name}.json").read_text(encoding="utf-8"))

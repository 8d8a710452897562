"""Quinlan's ID3."""

from typing import Unpack

from treealg.criteria.gains import information_gain
from treealg.data.dataset import Dataset
from treealg.growth.grow import Settings
from treealg.growth.multiway import multiway
from treealg.learners.presets import Plan, over, preset
from treealg.runtime.errors import BadValueError

ID3: Settings = {
    "criterion": information_gain,
    "splitter": multiway(),
    "min_samples_split": 1,
    "min_samples_leaf": 0,
}


@preset
def id3(data: Dataset, *, prune: bool = False, **settings: Unpack[Settings]) -> Plan:
    """ID3 as the textbooks teach it: information gain, a branch for each level, no pruning.

    Numbers are cut at midpoints, and gaps are divided as in C4.5. It takes `grow`'s settings.

    >>> print(ta.id3(ta.datasets.play_tennis()))
    PlayTennis  [14 rows: 9 Yes, 5 No]
    |-- Outlook = Sunny  [5 rows: 2 Yes, 3 No]
    |   |-- Humidity = High -> No  [3 rows: 3 No]
    |   |-- Humidity = Normal -> Yes  [2 rows: 2 Yes]
    |-- Outlook = Overcast -> Yes  [4 rows: 4 Yes]
    |-- Outlook = Rain  [5 rows: 3 Yes, 2 No]
    |   |-- Wind = Weak -> Yes  [3 rows: 3 Yes]
    |   |-- Wind = Strong -> No  [2 rows: 2 No]
    """
    if prune:
        raise BadValueError("ID3 has no pruning of its own. Call prune_pessimistic on its tree.")
    return Plan(data, over(ID3, settings))

"""Whether two models are the same function, and a row on which they are not."""

from typing import Unpack

from attrs import evolve

from treealg.analysis.comparison import Comparison, Settings, undecided
from treealg.analysis.differences import differing_row
from treealg.analysis.scope import Row
from treealg.analysis.witnesses import witness
from treealg.core.ensemble import Ensemble, Model


def counterexample(a: Model, b: Model, **settings: Unpack[Settings]) -> Row | None:
    """A row on which two models differ, or None if they are `equivalent` under these settings.

    It has a value for every feature of both, and is complete if any counterexample is.

    >>> data = ta.datasets.play_tennis()
    >>> ta.counterexample(ta.id3(data), ta.id3(data, max_depth=1))
    {'Outlook': 'Sunny', 'Temperature': 'Hot', 'Humidity': 'Normal', 'Wind': 'Weak'}
    """
    comparison, doubt = Comparison(a, b, **settings), None
    schema, stages = comparison.schema, [comparison]
    if comparison.include_missing and comparison.has_complete_rows:
        stages.insert(0, evolve(comparison, include_missing=False, where=comparison.asked.values()))
    if isinstance(a, Ensemble) or isinstance(b, Ensemble):
        return next((row for row in map(differing_row, stages) if row is not None), None)
    for stage in stages:  # Two trees have few enough regions to list, whatever their values are.
        for piece, _, _ in stage.differences():
            if (row := witness(schema, piece.region)) is not None:
                return row
            doubt = piece.region
    if doubt is not None:
        raise undecided(schema, doubt)
    return None


def equivalent(a: Model, b: Model, **settings: Unpack[Settings]) -> bool:
    """Whether two trees or ensembles predict the same for every row that is complete for both.

    `by="value"` compares whole distributions, not labels. Numbers may differ by `tolerance`, and
    by rounding. `where` keeps to a region. Exact, and for two trees polynomial in their sizes.
    `include_missing=True` asks of every row, and a row that only one model refuses is a
    difference. That, a rule list or an ensemble may take exponentially many steps, and is refused
    after `budget` of them, whose other name is `max_regions`.

    >>> multiway, binary = ta.id3(ta.datasets.play_tennis()), ta.grow(ta.datasets.play_tennis())
    >>> ta.equivalent(multiway, binary), ta.equivalent(multiway, binary, include_missing=True)
    (True, False)
    """
    return counterexample(a, b, **settings) is None

"""Coding the text of Arrow's arrays, in which pandas keeps its text too."""

import sys
from collections.abc import Mapping
from itertools import compress, starmap
from typing import Any

import numpy as np

from treealg.data.cells import from_codes
from treealg.data.columns import Column
from treealg.runtime.threads import in_parallel, slices

_CELLS_PER_JOB = 2**16
_FEW_ROWS = 1500
"""Coding fewer rows than this costs less than the call that does it."""
_MOST_TOGETHER = 32
"""Each array takes a pass over the levels of all that are coded with it."""


def from_text(name: str, chunks: Any) -> Column:
    """Read a chunked array of text."""
    is_whole = chunks.num_chunks == 1
    whole = chunks.chunk(0) if is_whole else chunks.cast("large_string").combine_chunks()
    coded = whole.dictionary_encode("encode")  # A gap is the level None.
    return from_codes(name, coded.indices.to_numpy(), coded.dictionary.to_pylist())


def from_texts(texts: Mapping[str, Any], n_rows: int) -> dict[str, Column]:
    """Read equally long arrays of one type. Short ones share a call, and long ones the threads."""
    pairs = list(texts.items())
    if 0 < n_rows <= _FEW_ROWS and len(pairs) > 2:
        groups = [_together(dict(pairs[job])) for job in slices(len(pairs), _MOST_TOGETHER)]
    else:
        jobs = slices(len(pairs), _CELLS_PER_JOB // max(n_rows, 1))
        groups = in_parallel(lambda job: list(starmap(from_text, pairs[job])), jobs)
    return {column.name: column for group in groups for column in group}


def _together(texts: Mapping[str, Any]) -> list[Column]:
    """Code several arrays as one, and then number the levels that each uses from 0."""
    chunks = [chunk for array in texts.values() for chunk in array.chunks]
    coded = sys.modules["pyarrow"].concat_arrays(chunks).dictionary_encode("encode")
    levels = coded.dictionary.to_pylist()
    is_used = np.zeros((len(texts), len(levels)), bool)
    cells = coded.indices.to_numpy().reshape(len(texts), -1)
    cells = cells + np.arange(0, is_used.size, len(levels))[:, None]
    is_used.put(cells, True)
    if None in levels:
        is_used[:, levels.index(None)] = False
    codes = np.where(is_used, is_used.cumsum(1) - 1, -1).take(cells)
    own = [list(compress(levels, flags.tobytes())) for flags in is_used]
    return list(map(Column, texts, codes, own))

"""A progress bar for long work."""

import sys
from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")


def with_progress(steps: Iterable[T], total: int, description: str) -> Iterable[T]:
    """The steps, with a bar at a terminal or in a notebook once they have taken two seconds."""
    in_notebook = "ipykernel" in sys.modules
    if not in_notebook and not (sys.stderr and sys.stderr.isatty()):
        return steps
    from tqdm import tqdm

    shown: Iterable[T] = tqdm(steps, description, total, leave=False, delay=2)
    return shown

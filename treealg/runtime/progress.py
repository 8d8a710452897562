"""A progress bar for long work."""

import sys
from collections.abc import Iterable

lazy from tqdm import tqdm


def with_progress[T](steps: Iterable[T], total: int, description: str) -> Iterable[T]:
    """The steps, with a bar at a terminal or in a notebook once they have taken two seconds."""
    in_notebook = "ipykernel" in sys.modules
    if not in_notebook and not (sys.stderr and sys.stderr.isatty()):
        return steps
    shown: Iterable[T] = tqdm(steps, description, total, leave=False, delay=2)
    return shown

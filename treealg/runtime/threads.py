"""How many threads treealg uses. No result depends on it."""

import functools
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np

from treealg.runtime.arrays import Ints
from treealg.runtime.errors import require_number

MOST_BY_DEFAULT = 8
"""The criterion runs under the interpreter's lock part of the time, which caps the gain."""

CELLS_PER_JOB = 200_000
"""Enough of a table to repay handing it to a thread."""

_chosen: ContextVar[int | None] = ContextVar("threads", default=None)


@contextmanager
def threads(count: int) -> Iterator[None]:
    """Use this many threads inside a `with` block.

    Outside one, `TREEALG_THREADS` or else `OMP_NUM_THREADS` (which joblib and Dask set in
    their workers) gives the number. Without either, the main thread uses the available cores,
    up to 8, and any other thread works alone.

    >>> with ta.threads(1):
    ...     ta.grow(ta.datasets.tax()).n_leaves
    4
    """
    require_number("count", count, 1, whole=True)
    token = _chosen.set(count)
    try:
        yield
    finally:
        _chosen.reset(token)


def thread_count() -> int:
    """The number of threads that work started here may use."""
    for setting in (_chosen.get(), os.getenv("TREEALG_THREADS"), os.getenv("OMP_NUM_THREADS")):
        if str(setting).isdecimal() and setting is not None:
            return max(int(setting), 1)
    if threading.current_thread() is not threading.main_thread():
        return 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MOST_BY_DEFAULT)


@functools.cache
def _pool(count: int, process: int) -> ThreadPoolExecutor:
    # A forked process inherits no threads, so each process has pools of its own.
    return ThreadPoolExecutor(count, "treealg", initializer=_chosen.set, initargs=(1,))


def in_parallel[S, T](f: Callable[[S], T], jobs: Sequence[S]) -> list[T]:
    """`list(map(f, jobs))`, on several threads if there are several jobs."""
    count = thread_count() if len(jobs) > 1 else 1
    if count == 1:
        return list(map(f, jobs))
    numbers, results, has_failed = iter(range(len(jobs))), dict[int, T](), threading.Event()

    def work() -> None:
        try:
            for number in numbers:
                if not has_failed.is_set():
                    results[number] = f(jobs[number])
        except BaseException:
            has_failed.set()
            raise

    # The caller works too: it is awake already, and on a core of its own.
    others = [_pool(count - 1, os.getpid()).submit(work) for _ in range(min(count, len(jobs)) - 1)]
    work()
    for other in others:
        if not other.cancel():
            other.result()
    return [results[number] for number in range(len(jobs))]


def slices(count: int, most: int) -> list[slice]:
    """`range(count)` in even pieces of at most `most`, and at least one."""
    if count <= max(most, 1):
        return [slice(0, count)]
    pieces = -(-count // max(most, 1))
    return [slice(count * i // pieces, count * (i + 1) // pieces) for i in range(pieces)]


def batches(starts: Ints, most: int) -> list[slice]:
    """Consecutive items in runs that each cost about `most` at most, or have one item.

    `starts` are the running totals of their costs, from 0.
    """
    total, n_items = starts.item(-1), len(starts) - 1
    if total <= most:
        return [slice(0, n_items)]
    count = 2 * -(-total // (2 * max(most, 1)))  # Two threads share an even number well.
    marks = starts[1:].searchsorted(total * np.arange(1, count) // count) + 1
    ends = sorted({*marks.tolist(), n_items})
    return list(map(slice, [0, *ends], ends))

"""Running jobs on an executor of the caller's: threads, processes or a Dask cluster."""

import pickle
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor, as_completed
from typing import Any

from treealg.runtime.errors import BadTypeError, require_type
from treealg.runtime.progress import with_progress
from treealg.runtime.threads import threads


def require_sendable(executor: Executor, functions: Mapping[str, Any]) -> None:
    """Refuse by name what a pool of processes could not be sent."""
    for name, function in functions.items() if isinstance(executor, ProcessPoolExecutor) else ():
        try:
            pickle.dumps(function)
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            raise BadTypeError(
                f"{name!r} cannot be sent to another process: {error}. Define it at the top of a "
                "module, or write it as functools.partial(ta.grow, ...), with no lambda in it."
            ) from None


def run_jobs[T](jobs: Sequence[Callable[[], T]], executor: Executor, description: str) -> list[T]:
    """Each job's result, in order, with a progress bar."""
    require_type("executor", executor, Executor, "For Dask, pass client.get_executor().")
    futures = []
    try:
        for job in jobs:
            futures.append(executor.submit(_on_one_thread, job))
        for future in with_progress(as_completed(futures), len(jobs), description):
            future.result()
        return [future.result() for future in futures]
    finally:
        # After Ctrl-C or an error, the jobs that have not started never do.
        for future in futures:
            future.cancel()


def _on_one_thread[T](job: Callable[[], T]) -> T:
    """The executor has other work for the other threads."""
    with threads(1):
        return job()

"""Timing, and printing the results as Markdown."""

import gc
import time


def timed(call, seconds=1.0, most=300):
    """The least wall time of as many calls as fit in about `seconds`, and the last result.

    The first call may compile or fill caches, so it is off that clock.
    """
    times, result = [], None
    gc.collect()
    while len(times) < 1 + (seconds > 0) or (sum(times[1:]) < seconds and len(times) < most):
        result = None  # Freeing the last result is no part of making the next.
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
    return min(times), result


def in_turns(calls, seconds=1.0, turns=4):
    """The least time of each call. They take turns, so that a slow spell falls on all of them."""
    rounds = [[timed(call, seconds / turns)[0] for call in calls] for _ in range(turns)]
    return list(map(min, zip(*rounds)))


def duration(seconds):
    unit, scale = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{float(f'{seconds * scale:.3g}'):g} {unit}"


def ratio(theirs, ours):
    return "" if theirs is None else f"{theirs / ours:.{1 if theirs >= 2 * ours else 2}f}"


def heading(title, *columns):
    print(f"\n### {title}\n")
    row(*columns)
    print("|---" + "|--:" * (len(columns) - 1) + "|")


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)

import io
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest

import treealg as ta
from treealg.runtime import progress
from treealg.runtime.executors import require_sendable, run_jobs
from treealg.runtime.threads import thread_count


def test_each_job_has_one_thread_whatever_the_environment_says(monkeypatch):
    monkeypatch.setenv("TREEALG_THREADS", "4")
    with ThreadPoolExecutor(1) as executor:
        assert run_jobs([thread_count] * 2, executor, "Jobs") == [1, 1]


@pytest.mark.parametrize("at_a_terminal", [True, False])
def test_jobs_are_counted_under_their_name_at_a_terminal(monkeypatch, at_a_terminal):
    stream, bars = io.StringIO(), []
    stream.isatty = lambda: at_a_terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(progress, "tqdm", lambda steps, *shown, **_: bars.append(shown) or steps)
    with ThreadPoolExecutor(1) as executor:
        run_jobs([int] * 3, executor, "Jobs")
    assert bars == [("Jobs", 3)] * at_a_terminal


def test_what_another_process_could_not_be_sent_is_named():
    with ProcessPoolExecutor(1) as executor, pytest.raises(ta.BadTypeError) as raised:
        require_sendable(executor, {"plain": ta.grow, "mine": lambda data: data})
    assert str(raised.value).startswith("'mine' cannot be sent to another process: ")
    assert str(raised.value).endswith(
        ". Define it at the top of a module, or write it as functools.partial(ta.grow, ...), with "
        "no lambda in it."
    )

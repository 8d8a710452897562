import os
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import treealg as ta
from treealg.runtime.threads import batches, in_parallel, slices, thread_count


@pytest.fixture
def environment(monkeypatch):
    for name in ("TREEALG_THREADS", "OMP_NUM_THREADS"):
        monkeypatch.delenv(name, raising=False)
    return monkeypatch


def test_the_nearest_setting_wins(environment):
    environment.setattr(os, "sched_getaffinity", lambda pid: range(3 + pid), raising=False)
    assert thread_count() == 3
    environment.setattr(os, "sched_getaffinity", lambda pid: range(64))
    assert thread_count() == 8
    environment.delattr(os, "sched_getaffinity")
    environment.setattr(os, "cpu_count", lambda: None)
    assert thread_count() == 1
    environment.setenv("OMP_NUM_THREADS", "5")
    environment.setenv("TREEALG_THREADS", "many")
    assert thread_count() == 5
    environment.setenv("TREEALG_THREADS", "0")
    assert thread_count() == 1
    with ta.threads(7):
        assert thread_count() == 7
    assert thread_count() == 1


def test_a_thread_of_someone_elses_pool_works_alone(environment):
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(thread_count).result() == 1


def test_jobs_run_at_once_and_come_back_in_order():
    meeting = threading.Barrier(3, timeout=10)

    def job(number):
        meeting.wait()
        return number, threading.get_ident()

    with ta.threads(3):
        numbers, workers = zip(*in_parallel(job, range(6)))
        assert in_parallel(lambda _: threading.get_ident(), [0]) == [threading.get_ident()]
    assert numbers == tuple(range(6)) and len(set(workers)) == 3


def test_an_error_in_any_thread_reaches_the_caller():
    meeting = threading.Barrier(2, timeout=10)

    def job(number):
        meeting.wait()
        return 1 / (threading.current_thread() is threading.main_thread())

    with ta.threads(2), pytest.raises(ZeroDivisionError):
        in_parallel(job, range(2))


@pytest.mark.parametrize(
    ("count", "most", "ends"),
    [(0, 3, [0]), (3, 3, [3]), (4, 3, [2, 4]), (7, 3, [2, 4, 7]), (2, 0, [1, 2])],
)
def test_slices_are_even(count, most, ends):
    assert slices(count, most) == list(map(slice, [0, *ends], ends))


def test_a_count_is_a_whole_number_from_one():
    with (
        pytest.raises(ValueError, match="`count` must be a whole number of at least 1"),
        ta.threads(0),
    ):
        pass


def test_treealgs_own_threads_start_no_more():
    meeting = threading.Barrier(2, timeout=10)

    def job(_):
        meeting.wait()
        return threading.current_thread().name[:7], thread_count()

    with ta.threads(2):
        assert sorted(in_parallel(job, range(2))) == [("MainThr", 2), ("treealg", 1)]


def test_two_jobs_take_two_threads_and_no_more():
    meeting = threading.Barrier(2, timeout=10)
    with ta.threads(2):
        workers = in_parallel(lambda _: (meeting.wait(), threading.get_ident())[1], range(2))
    assert len(set(workers)) == 2


@pytest.mark.parametrize(
    ("costs", "most", "ends"),
    [
        ([1, 2, 3], 6, [3]),
        ([1] * 12, 11, [6, 12]),
        ([1] * 12, 6, [6, 12]),
        ([1] * 12, 5, [3, 6, 9, 12]),
        ([1] * 7, 2, [1, 3, 5, 7]),
        ([9, 1, 1, 1], 4, [1, 4]),
        ([1] * 4, 0, [1, 2, 3, 4]),
    ],
)
def test_batches_cost_about_the_same_and_are_even_in_number(costs, most, ends):
    assert batches(np.cumsum([0, *costs]), most) == list(map(slice, [0, *ends], ends))

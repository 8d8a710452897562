import io
import multiprocessing
import signal
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
import tqdm
from sklearn.datasets import load_wine
from sklearn.model_selection import StratifiedKFold, cross_val_score

import treealg as ta
from treealg.sklearn import TreeClassifier

X, Y = load_wine(return_X_y=True)
WINE = ta.dataset(X, Y, extras={"row": range(len(Y))})
LEARNERS = {"stump": partial(ta.grow, max_depth=1), "c45": ta.c45}
experiment = partial(ta.cross_validate, WINE, LEARNERS, folds=3, repeats=2)


def test_scores_are_scikit_learns_on_its_folds():
    folds = StratifiedKFold(4)
    table = ta.cross_validate(WINE, ta.grow, folds=folds)
    assert table["score"] == pytest.approx(cross_val_score(TreeClassifier(), X, Y, cv=folds))
    trees = [ta.grow(WINE.take(train)) for train, _ in folds.split(X, Y)]
    assert [(row["learner"], row["n_leaves"], row["depth"]) for row in table] == [
        ("grow", tree.n_leaves, tree.depth) for tree in trees
    ]


def test_learners_share_stratified_folds_that_differ_by_repeat_and_seed():
    metrics = {
        "rows": lambda tree, test: (test.extras["row"] ** 2).sum(),
        "first": lambda tree, test: (test.y == 0).sum(),
    }
    table = experiment(metrics=metrics)
    assert table["repeat"][:6] == (0, 0, 0, 1, 1, 1)
    assert table["rows"][:6] == table["rows"][6:] != experiment(metrics=metrics, seed=1)["rows"][6:]
    assert len(set(table["rows"])) == 6
    assert set(table["first"]) == {19, 20}


def test_averages():
    scores = np.reshape(experiment()["score"], (2, 6))
    table = experiment(average=True)
    assert table["learner"] == ("stump", "c45")
    assert table["score"] == pytest.approx(scores.mean(1))
    assert table["score_sd"] == pytest.approx(scores.std(1, ddof=1))
    assert (table["n_leaves"][0], table["n_leaves_sd"][0]) == (2, 0)


def test_a_process_pool_gives_the_same_table():
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        assert experiment(executor=pool) == experiment()
        with pytest.raises(ta.TreeAlgError, match=r"'mine' cannot be sent.*partial"):
            ta.cross_validate(WINE, {"mine": lambda data: ta.grow(data)}, executor=pool)


def test_a_dask_cluster_gives_the_same_table():
    distributed = pytest.importorskip("distributed")
    local = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    }
    with (
        distributed.LocalCluster(n_workers=1, threads_per_worker=2, **local) as cluster,
        distributed.Client(cluster) as client,
    ):
        assert experiment(executor=client.get_executor()) == experiment()
        with pytest.raises(ta.TreeAlgError, match="get_executor"):
            experiment(executor=client)


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="needs POSIX signals")
def test_ctrl_c_cancels_the_jobs_that_wait():
    started, released = [], threading.Event()

    def learner(data):
        started.append(data)
        if len(started) == 3:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            released.wait(30)
        return ta.grow(data)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with ThreadPoolExecutor(1) as pool:
        with pytest.raises(KeyboardInterrupt):
            ta.cross_validate(WINE, learner, executor=pool)
        released.set()
    signal.signal(signal.SIGINT, before)
    assert len(started) == 3


@pytest.mark.parametrize("at_a_terminal", [True, False])
def test_progress_shows_only_at_a_terminal(monkeypatch, at_a_terminal):
    stream, bar = io.StringIO(), tqdm.tqdm
    stream.isatty = lambda: at_a_terminal
    monkeypatch.setattr("sys.stderr", stream)
    at_once = lambda *args, **options: bar(*args, **options | {"delay": 0})  # noqa: E731
    monkeypatch.setattr("treealg.runtime.progress.tqdm", at_once)
    experiment()
    assert ("/12" in stream.getvalue()) == bool(stream.getvalue()) == at_a_terminal


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"learners": []}, "`learners` must be a function"),
        ({"learners": [ta.id3, ta.id3]}, "'id3' 2 times"),
        ({"learners": len}, r"len\(data\)` must be a Tree"),
        ({"learners": 3}, "function of a Dataset or a scikit-learn estimator"),
        ({"metrics": 3}, "A metric is a function"),
        ({"metrics": "acuracy"}, "Did you mean 'accuracy'"),
        ({"average": True, "keep_models": True}, "keep_models= would do nothing"),
        ({"metrics": {"depth": ta.score}}, "'depth' 2 times"),
        ({"repeats": 0}, "repeats"),
        ({"repeats": 2, "folds": Y}, "Drop repeats="),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(ta.TreeAlgError, match=message):
        ta.cross_validate(WINE, **{"learners": ta.grow, **settings})


def test_each_dataset_may_have_its_own_folds_and_task():
    tables = {"wine": WINE, "ash": ta.dataset(X[:, :2], X[:, 2])}
    folds = {"wine": np.arange(len(Y)) % 3, "ash": 2}
    table = ta.cross_validate(tables, LEARNERS["stump"], folds=folds)
    assert table["dataset"] == ("wine",) * 3 + ("ash",) * 2
    assert ta.cross_validate(tables, ta.grow, folds=2, average=True)["dataset"] == ("wine", "ash")
    with pytest.raises(ta.TreeAlgError, match="nothing for the dataset 'ash'"):
        ta.cross_validate(tables, ta.grow, folds={"wine": 2})
    with pytest.raises(ta.TreeAlgError, match=r"data\['x'\]` must be a Dataset"):
        ta.cross_validate({"x": [1, 2]}, ta.grow)


def test_kept_models_are_those_of_the_folds():
    folds, learners = np.arange(len(Y)) % 2, [ta.grow, partial(ta.forest, n_trees=2)]
    table = ta.cross_validate(WINE, learners, folds=folds, keep_models=True)
    models = [learner(WINE.take(folds != fold)) for learner in learners for fold in (0, 1)]
    assert list(table["model"]) == list(table.to_pandas()["model"]) == models
    assert str(table).endswith("<Ensemble>")

"""Any mix of calls from many threads."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from shortlist import Learner

PATIENCE = 300


@pytest.fixture(autouse=True)
def _switch_often():
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-4)
    yield
    sys.setswitchinterval(usual)


def together(finite, repeated=()):
    """Runs each of `finite` once, and each of `repeated` until those are done."""
    done, errors = threading.Event(), []

    def run(call, again):
        try:
            call()
            while again and not done.is_set():
                call()
        except BaseException as error:
            errors.append(error)

    def start(calls, again):
        threads = [threading.Thread(target=run, args=(c, again), daemon=True) for c in calls]
        for thread in threads:
            thread.start()
        return threads

    background = start(repeated, True)
    for threads in start(finite, False), background:
        for thread in threads:
            thread.join(PATIENCE)
            assert not thread.is_alive(), "a call never returned"
        done.set()
    if errors:
        raise errors[0]


@pytest.mark.parametrize("covariance", ["full", "diagonal"])
def test_a_mix_of_calls_loses_no_update(covariance, tmp_path):
    learner = Learner(30, 24, size=3, covariance=covariance, unknown="skip")
    X = np.random.default_rng(0).normal(size=(600, 24))

    def one_by_one():
        for x in X[:300]:
            slate = learner.select(x, eligible=range(30))
            learner.update(x, slate, clicked=slate[:1])

    def in_batches():
        for _ in range(5):
            slates = learner.select_many(X, eligible=range(30), threads=2)
            learner.update_many(X, slates, clicked=[slate[:1] for slate in slates])

    def fail():
        with pytest.raises(ValueError, match="row 599"):
            learner.update_many(X, [[0, 1]] * 600, clicked=[[0]] * 599 + [[2]])

    def save():
        learner.save(tmp_path / "model")
        saved = Learner.load(tmp_path / "model")
        assert saved.shows.sum() == 3 * saved.rounds

    def churn():
        learner.add_labels([77])
        learner.decay(0.999)
        learner.remove_labels([77])

    together([one_by_one] * 3 + [in_batches] * 2, [fail, save, save, churn])
    rounds = 3 * 300 + 2 * 5 * 600
    assert (learner.rounds, learner.shows.sum(), learner.clicks.sum()) == (
        rounds,
        3 * rounds,
        rounds,
    )


@pytest.mark.parametrize("covariance", ["full", "diagonal"])
def test_no_reader_sees_half_an_update(covariance):
    # Every update treats all labels alike, so they differ only in the middle of one.
    learner = Learner(200, 100, size=200, covariance=covariance, scaling="unit", sharing=False)
    X, states = np.random.default_rng(0).normal(size=(4, 100)), set()

    def write():
        for i in range(15):
            learner.update_full(X, np.full((4, 200), i % 2))
            for x in X:
                learner.update(x, range(200), clicked=[])

    def read():
        scores = learner.select(X[0]).scores
        assert len(set(scores)) == len(set(learner.shows)) == 1
        assert len({slate.scores[-1] for slate in learner.select_many(X[[0] * 9])}) == 1
        states.add(scores[0])

    together([write], [read] * 3)
    assert len(states) > 1


def test_long_readers_that_overlap_do_not_starve_a_writer():
    learner, X = Learner(50, 8, size=5), np.ones((5000, 8))

    def write():
        for _ in range(20):
            learner.update(X[0], [0], clicked=[])

    together([write], [lambda: learner.select_many(X, threads=1)] * 4)
    assert learner.rounds == 20


@pytest.mark.parametrize("name", ["select_many", "update_full", "widths", "decay", "to_bytes"])
def test_a_long_call_lets_other_threads_run(name):
    learner, X = Learner(40, 100, size=5, scaling="unit"), np.ones((200, 100))
    learner.update_full(X, np.ones((200, 40)))
    learner.calibrate(X)
    arguments = {"update_full": (X, np.ones((200, 40))), "decay": (0.9,), "to_bytes": ()}
    calls, stop = [], threading.Event()

    def work():
        while not stop.is_set() and len(calls) < 300:
            calls.append(getattr(learner, name)(*arguments.get(name, (X,))) is None)

    # No thread is made to give up the GIL, so this one runs only when the other lets it go.
    sys.setswitchinterval(PATIENCE)
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(work)
        stop.set()
        running.result()
    assert len(calls) < 300


def test_an_argument_may_call_the_learner_while_it_is_read():
    learner = Learner(3, 1, size=1)

    class Busy:
        def __float__(self):
            learner.update([0], [0], clicked=[])
            return 1.0

    learner.update_many([[Busy()]], (learner.select([0]) for _ in range(1)), rewards=[[Busy()]])
    assert learner.rounds == 3

import gc
import math
import os
import signal
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from shortlist import Learner, Ledger

posix = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork and timers")
forks = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


@pytest.mark.filterwarnings("ignore:.*did not suit its scaling")
def test_many_threads_lose_nothing_and_every_save_is_of_one_instant(log, lines, tmp_path):
    ledger = Ledger(Learner(5, 2, size=2), capacity=40, log=log)

    def serve(worker):
        counted = 0
        for i in range(400):
            id = f"{worker}-{i}"
            counted += ledger.click(id, ledger.select([worker, i], id=id)[0])
            if i % 50 == 0:
                ledger.decay(0.99)
                ledger.save(tmp_path / f"saved-{worker}")
                saved = Ledger.load(tmp_path / f"saved-{worker}")
                assert saved.stats()["settled"] == saved.learner.rounds
        return counted

    with ThreadPoolExecutor(6) as pool:
        counted = sum(pool.map(serve, range(6)))
    ledger.settle(math.inf)
    assert ledger.learner.clicks.sum() == counted > 0
    rounds = [line["round"] for line in lines() if line["type"] == "decision"]
    assert rounds == list(range(2400))


@pytest.fixture
def backlog(log):
    """A ledger whose `settle` is long, and whose log is quick to write."""
    learner = Learner(40, 300, size=40, covariance="full", scaling="none")
    ledger, rng = Ledger(learner, log=log), np.random.default_rng(0)
    for i in range(2000):
        ledger.record({0: 1.0, 299: rng.normal()}, range(40), id=i, at=0)
    return ledger


@posix
def test_a_signal_handler_cannot_hang_a_settle_and_one_that_stops_it_loses_nothing(backlog, lines):
    def handler(*_):
        try:
            backlog.stats()
        except RuntimeError:
            signal.setitimer(signal.ITIMER_REAL, 0)
            raise KeyboardInterrupt from None

    previous = signal.signal(signal.SIGALRM, handler)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
        with pytest.raises(KeyboardInterrupt):
            backlog.settle(math.inf)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
    stats = backlog.stats()
    assert stats["settled"] == backlog.learner.rounds == len(lines()) - 1
    assert stats["pending"] == 2000 - stats["settled"] > 0


def in_child(call):
    """What becomes of a call in a forked child, which is killed if it hangs."""
    pid = os.fork()
    if pid == 0:
        status = 2
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(30)
            call()
            status = 0
        except RuntimeError:
            status = 1
        finally:
            os._exit(status)
    return {0: "works", 1: "refused"}.get(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))


@posix
@forks
def test_a_forked_child_works_but_never_writes_to_its_parents_log(make, log, tmp_path):
    ledger, before = make(), log.read_bytes()

    def with_own_log():
        ledger.log_to(tmp_path / "child.jsonl")
        ledger.select([0, 1], id=1)
        assert ledger.settle(math.inf) == 1

    assert in_child(lambda: ledger.select([0, 1], id=1)) == "refused"
    assert in_child(with_own_log) == "works"
    assert log.read_bytes() == before


@posix
@forks
def test_a_child_forked_during_a_call_is_refused_and_does_not_hang():
    ledger = Ledger(Learner(2, 0, size=1))
    inside, done = threading.Event(), threading.Event()

    def write(_):
        inside.set()
        done.wait(60)

    saving = threading.Thread(target=ledger._core.stream, args=("null", write))
    saving.start()
    try:
        assert inside.wait(60)
        assert in_child(lambda: ledger.select([], id=1)) == "refused"
    finally:
        done.set()
        saving.join()
    assert len(ledger.select([], id=1)) == 1


def test_a_learner_that_refers_to_its_ledger_is_collected():
    learner = Learner(2, 0, size=1)
    learner.ledger = Ledger(learner)
    gone = weakref.ref(learner)
    del learner
    gc.collect()
    assert gone() is None

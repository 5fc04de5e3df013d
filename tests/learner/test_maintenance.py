"""Reads go on during a long write, and see the state before it until it is whole."""

import math
import signal
import threading

import numpy as np
import pytest

from shortlist import Hashed, Learner, Ledger

pytestmark = pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs POSIX signals")

RANDOM = np.random.default_rng(0)
X, SHOWN = (
    RANDOM.normal(size=(20_000, 60)),
    RANDOM.integers(1900, size=(20_000, 1)) + np.arange(100),
)


def trained(covariance, rounds=255):
    learner = Learner(2000, 60, size=5, covariance=covariance)
    learner.update_many(X[:rounds], SHOWN[:rounds], rewards=SHOWN[:rounds] % 7 == 0)
    return learner


def while_held_in(write, learner, read):
    """Holds `write` in a signal handler, and meanwhile runs `read` on another thread."""
    results = []

    def handler(*_):
        try:
            learner.add_labels([])
        except RuntimeError:
            reader = threading.Thread(target=lambda: results.append(read()), daemon=True)
            reader.start()
            reader.join(60)
        else:
            signal.setitimer(signal.ITIMER_REAL, 0.001)

    usual = signal.signal(signal.SIGALRM, handler)
    signal.setitimer(signal.ITIMER_REAL, 0.001)
    try:
        write()
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, usual)
    assert results, "the read waited for the write"
    return results[0]


WRITES = {
    "update_many": lambda it: it.update_many(X[:900], SHOWN[:900], rewards=SHOWN[:900] % 2),
    "update_full": lambda it: it.update_full(X[:30], np.eye(30, 2000)),
    "calibrate": lambda it: it.calibrate(X),
    "refit": lambda it: it.update(X[0], [1], clicked=[1]),
    "decay": lambda it: it.decay(0.5),
}


@pytest.mark.parametrize(
    ("covariance", "write"),
    [(c, w) for c in ("full", "diagonal") for w in WRITES if (c, w) != ("diagonal", "decay")],
)
def test_a_select_during_a_long_write_answers_from_the_state_before(covariance, write):
    learner = trained(covariance)
    ledger, before = Ledger(learner), learner.select(X[1])

    def read():
        slate = ledger.select(X[1], id=1)
        return learner.select(X[1]), slate, ledger.click(1, slate[0])

    assert while_held_in(lambda: WRITES[write](learner), learner, read) == (before, before, True)
    assert learner.select(X[1]) != before


def test_requests_during_a_long_settle_see_none_of_it():
    learner = trained("full", 300)
    ledger, before = Ledger(learner, clock=lambda: 700.0), learner.select(X[1])
    for i in range(2000):
        ledger.record(X[i], SHOWN[i], id=i, at=0)

    def read():
        return ledger.select(X[1], id="new"), ledger.click(5, int(SHOWN[5, 0]), at=1)

    assert while_held_in(ledger.settle, learner, read) == (before, False)
    assert (learner.rounds, ledger.stats()["pending"], ledger.stats()["late_clicks"]) == (
        2300,
        1,
        1,
    )
    assert ledger.settle(math.inf) == 1


def test_a_long_select_does_not_wait_behind_an_update_that_waits_for_a_save():
    learner, found = trained("full", 300), []
    writer = threading.Thread(target=lambda: learner.update(X[0], [0], clicked=[]))
    reader = threading.Thread(target=lambda: found.append(learner.select(X[0], size=2000)))

    def write(_):
        if not found:
            writer.start()
            writer.join(0.1)
            reader.start()
            reader.join(60)
            assert (len(found), learner.rounds) == (1, 300)

    learner._stream(write)
    writer.join()
    assert learner.rounds == 301


def test_a_long_batch_leaves_no_copies_behind():
    learner = trained("full", 300)
    learner.update_full(X[:1], np.ones((1, 2000)))
    before = learner.nbytes
    WRITES["update_many"](learner)
    assert learner.nbytes <= before


def sparse_model(**options):
    learner = Learner(500, Hashed(), size=10, scaling="unit", covariance="diagonal", **options)
    rows = [[f"w{t}" for t in tokens] for tokens in RANDOM.zipf(1.2, size=(6000, 20))]
    learner.update_many(rows, SHOWN[:6000, :10] % 500, rewards=SHOWN[:6000, :10] % 3 == 0)
    return learner


def test_ctrl_c_stops_a_diagonal_decay_with_nothing_changed():
    learner = sparse_model()
    before = learner.to_bytes()

    def ctrl_c(*_):
        try:
            learner.add_labels([])
        except RuntimeError:
            raise KeyboardInterrupt from None
        signal.setitimer(signal.ITIMER_REAL, 0.0005)

    usual = signal.signal(signal.SIGALRM, ctrl_c)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.0005)
        with pytest.raises(KeyboardInterrupt):
            learner.decay(0.5)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, usual)
    assert learner.to_bytes() == before


@pytest.mark.parametrize(("keep", "times"), [(0, 1), (1e-20, 1), (0.25, 30)])
def test_a_decay_frees_the_cells_that_are_back_at_the_prior(keep, times):
    learner = sparse_model(exploration=0.7, base_rate=0.5)
    full = learner.nbytes
    for _ in range(times):
        learner.decay(keep)
    assert learner.nbytes < 100_000 < full / 50


def test_a_decay_keeps_every_cell_that_still_says_something():
    learner, row = sparse_model(exploration=0.7, base_rate=0.5), ["w1", "w2", "w77"]
    twin = Learner.from_bytes(learner.to_bytes())
    for _ in range(4):
        learner.decay(1e-4)
        twin._decay_keeping_cells(1e-4)
        assert learner.margins(row) == pytest.approx(twin.margins(row), rel=1e-12, abs=1e-12)
        assert learner.widths(row) == pytest.approx(twin.widths(row), rel=1e-12)
    assert learner.nbytes < twin.nbytes / 10


def test_copies_that_a_save_kept_alive_are_freed_by_many_updates_and_not_by_one():
    learner = trained("full", rounds=256)
    before, saving, written = learner.nbytes, threading.Event(), threading.Event()

    def write(_):
        saving.set()
        written.wait(60)

    saver = threading.Thread(target=learner._stream, args=(write,))
    while_held_in(
        lambda: WRITES["update_many"](learner), learner, lambda: (saver.start(), saving.wait(60))
    )
    written.set()
    saver.join()
    learner.update(X[0], [1], clicked=[])
    assert learner.nbytes > 1.4 * before
    for _ in range(10):
        learner.update(X[0], [1], clicked=[])
    assert learner.nbytes < 1.1 * before

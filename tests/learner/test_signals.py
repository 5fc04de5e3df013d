"""Ctrl-C, and signal handlers that use the learner that they interrupt."""

import contextlib
import copy
import itertools
import signal
import threading

import numpy as np
import pytest

from shortlist import Learner

pytestmark = pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs POSIX signals")

X = np.random.default_rng(0).normal(size=(100_000, 60))
LABELS = 2000
# Whole, each of these would take many seconds.
Y = np.zeros((len(X), LABELS), bool)


def is_busy(learner):
    """Whether this thread is inside a call on the learner."""
    try:
        learner.add_labels([])
    except RuntimeError:
        return True
    return False


@contextlib.contextmanager
def within_a_call(learner, handle, after=0):
    """Runs `handle` as a signal handler, once, when `after` others have run inside a call."""
    left = after

    def handler(*_):
        nonlocal left
        left -= is_busy(learner)
        if left < 0:
            handle()
        else:
            signal.setitimer(signal.ITIMER_REAL, 0.002)

    usual = signal.signal(signal.SIGALRM, handler)
    signal.setitimer(signal.ITIMER_REAL, 0.002)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, usual)


def ctrl_c():
    raise KeyboardInterrupt


def trained(rounds, covariance="full"):
    """Half of its labels have been shown."""
    learner = Learner(LABELS, 60, size=LABELS // 10, covariance=covariance)
    shown = np.arange(10 * rounds).reshape(rounds, 10) % (LABELS // 2)
    learner.update_many(X[:rounds], shown, rewards=shown % 3 == 0)
    return learner


@pytest.mark.parametrize("covariance", ["full", "diagonal"])
@pytest.mark.parametrize("rounds", [0, 250, 300])
@pytest.mark.parametrize("call", ["update_many", "update_full"])
def test_an_interrupted_batch_is_taken_back_wholly(covariance, rounds, call):
    learner = trained(rounds, covariance)
    twin, shown = copy.copy(learner), [np.arange(0, LABELS, 8)] * 10_000
    calls = {
        "update_many": lambda: learner.update_many(X[:10_000], shown, clicked=[[0]] * 10_000),
        "update_full": lambda: learner.update_full(X, Y),
    }
    with pytest.raises(KeyboardInterrupt), within_a_call(learner, ctrl_c, after=2):
        calls[call]()
    assert learner.to_bytes() == twin.to_bytes()
    for each in learner, twin:
        each.update_many(X[:8], shown[:8], clicked=[[8]] * 8)
    assert learner.select_many(X[:3]) == twin.select_many(X[:3])


@pytest.mark.parametrize(
    "call",
    [
        lambda learner: learner.select_many(X, threads=1),
        lambda learner: learner.select_many(X, threads=3),
        lambda learner: learner.widths(X[:10_000]),
        lambda learner: learner.decay(1e-300),
        lambda learner: learner.calibrate(np.tile(X, (4, 1))),
    ],
    ids=["select_many", "select_many on threads", "widths", "decay", "calibrate"],
)
def test_any_long_call_can_be_interrupted_and_then_has_changed_nothing(call):
    learner = trained(200)
    before = learner.to_bytes()
    with pytest.raises(KeyboardInterrupt), within_a_call(learner, ctrl_c):
        call(learner)
    assert learner.to_bytes() == before


def test_building_a_large_learner_can_be_interrupted():
    # Signals that wait are merged, so one unbroken call would not come to a fourth.
    runs = itertools.count(1)
    usual = signal.signal(signal.SIGALRM, lambda *_: next(runs) == 4 and ctrl_c())
    signal.setitimer(signal.ITIMER_REAL, 0.02, 0.02)
    try:
        with pytest.raises(KeyboardInterrupt):
            Learner(10**7, 0, size=1)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, usual)


def test_a_handler_may_save_in_a_long_read_but_not_update(tmp_path):
    learner = trained(200)

    def handle():
        learner.save(tmp_path / "model")
        learner.update(X[0], learner.select(X[0]), clicked=[])

    with pytest.raises(RuntimeError, match="already in a call"), within_a_call(learner, handle):
        learner.select_many(X)
    assert (tmp_path / "model").read_bytes() == learner.to_bytes()


def test_a_handler_cannot_save_half_a_batch(tmp_path):
    learner = trained(200)
    save = within_a_call(learner, lambda: learner.save(tmp_path / "model"))
    with pytest.raises(RuntimeError, match="already in a call"), save:
        learner.update_full(X, Y)
    assert (learner.rounds, list(tmp_path.iterdir())) == (200, [])


def test_a_handler_that_reads_does_not_wait_behind_a_writer_that_waits_for_it():
    learner, seen = trained(200), []
    writer = threading.Thread(target=learner.add_labels, args=([-1],), daemon=True)

    def handle():
        writer.start()
        writer.join(0.1)
        seen.append(len(Learner.from_bytes(learner.to_bytes()).labels))
        ctrl_c()

    with pytest.raises(KeyboardInterrupt), within_a_call(learner, handle):
        learner.select_many(X)
    writer.join(300)
    assert (seen, len(learner.labels)) == ([LABELS], LABELS + 1)


def test_a_wait_for_another_threads_call_can_be_interrupted(in_new_process):
    script = """
    import signal, threading
    learner, inside = Learner(2, 1, size=1), threading.Event()
    stall = lambda _: (inside.set(), threading.Event().wait())
    threading.Thread(target=learner._stream, args=(stall,), daemon=True).start()
    inside.wait()
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.1)
        learner.update([0], [0], clicked=[])
    except KeyboardInterrupt:
        print(learner.rounds)
    """
    assert in_new_process(script) == "0"

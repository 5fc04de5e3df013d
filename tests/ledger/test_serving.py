"""A ledger goes on serving through backlogs, full disks and other threads' maintenance."""

import contextlib
import math
import os
import subprocess
import sys
import threading

import pytest

from disks import room_for
from shortlist import Learner, Ledger

X = [0.5, -1.0]


@pytest.fixture
def limited(clock, log):
    def limited(limit, capacity=1000):
        learner = Learner(["a", "b", "c"], 2, size=2)
        return Ledger(
            learner, window=60, capacity=capacity, log=log, clock=clock, settle_limit=limit
        )

    return limited


@contextlib.contextmanager
def during_a_save(ledger):
    """Another thread is held in the middle of saving the learner."""
    inside, done = threading.Event(), threading.Event()
    write = lambda _: (inside.set(), done.wait(60))  # noqa: E731
    saving = threading.Thread(target=ledger.learner._stream, args=(write,))
    saving.start()
    try:
        assert inside.wait(60)
        yield
    finally:
        done.set()
        saving.join()


@pytest.mark.parametrize(("limit", "settled"), [(None, 40), (0, 0), (3, 6), (100, 40)])
def test_a_request_settles_no_more_than_the_limit(limited, clock, limit, settled):
    ledger = limited(limit)
    for i in range(40):
        ledger.select(X, id=i)
    clock.now += 60
    ledger.select(X, id="select")
    ledger.record(X, ["a"], id="record")
    assert (ledger.settle_limit, ledger.learner.rounds) == (limit, settled)
    assert ledger.settle() == 40 - settled


@pytest.mark.parametrize(
    ("limit", "error"), [(-1, ValueError), (1.0, TypeError), (True, TypeError)]
)
def test_a_wrong_limit_is_refused_by_name(limited, limit, error):
    with pytest.raises(error, match="settle_limit"):
        limited(limit)


def test_the_limit_is_saved_and_can_be_replaced(limited, tmp_path):
    limited(7).save(tmp_path / "saved")
    assert Ledger.load(tmp_path / "saved").settle_limit == 7
    assert Ledger.load(tmp_path / "saved", settle_limit=0).settle_limit == 0


def test_an_id_that_is_used_again_before_its_decision_settles_loses_neither(
    limited, clock, tmp_path, lines
):
    ledger = limited(0)
    ledger.click("r", ledger.select(X, id="r", eligible=["a"])[0])
    clock.now += 60
    ledger.select(X, id="r", eligible=["b"])
    ledger.save(tmp_path / "saved")
    for each in ledger, Ledger.load(tmp_path / "saved", clock=clock):
        assert each.settle() == 1
        assert each.click("r", "b")
        assert each.settle(math.inf) == 1
        assert each.learner.clicks.tolist() == [1, 1, 0]
    assert [line["clicked"] for line in lines()[1:]] == [["a"], ["b"]]


def test_a_full_ledger_settles_one_for_each_request_whatever_the_limit(limited):
    ledger = limited(0, capacity=5)
    for i in range(20):
        ledger.select(X, id=i)
    stats = ledger.stats()
    assert (stats["pending"], stats["settled_early"]) == (5, 15)


def test_with_a_limit_of_0_a_full_disk_fails_only_the_timer(limited, clock, log, lines):
    ledger = limited(0, capacity=10)
    with room_for(log.stat().st_size):
        for i in range(25):
            clock.now += 30
            assert ledger.click(i, ledger.select(X, id=i)[0])
        with pytest.raises(OSError, match=r"log\.jsonl"):
            ledger.settle()
    stats = ledger.stats()
    assert (stats["pending"], stats["dropped_decisions"], stats["settled"]) == (20, 5, 0)
    assert ledger.settle(math.inf) == 20
    assert [line["id"] for line in lines()[1:]] == list(range(5, 25))


def test_requests_leave_their_settling_while_the_learner_is_busy_and_then_share_it(make, clock):
    ledger = make(capacity=5000, scaling="none", covariance="full")
    with during_a_save(ledger):
        for i in range(6000):
            clock.now += 1
            assert ledger.click(i, ledger.select(X, id=i)[0])
        assert (ledger.stats()["pending"], ledger.learner.rounds) == (6000, 0)
    ledger.select(X, id="first")
    assert 0 < ledger.learner.rounds < 1000
    for i in range(20):
        ledger.select(X, id=-1 - i)
    assert ledger.learner.rounds == 5940
    ledger.settle(math.inf)
    assert ledger.learner.clicks.sum() == 6000


def test_one_long_read_after_another_does_not_keep_requests_from_settling(make, clock):
    ledger = make()
    ledger.select(X, id=0)
    for i in range(1, 4):
        with during_a_save(ledger):
            clock.now += 100
            ledger.select(X, id=i)
            assert ledger.learner.rounds == (0 if i == 1 else i)


def test_a_save_is_of_the_instant_at_which_it_began(make, tmp_path):
    ledger, pieces = make(), []
    slate = ledger.select(X, id=1)

    def write(piece):
        other = threading.Thread(target=lambda: (ledger.click(1, slate[0]), ledger.select(X, id=2)))
        other.start()
        other.join()
        pieces.append(piece)

    ledger.save(tmp_path / "before")
    ledger._core.stream("null", write)
    assert b"".join(pieces) == (tmp_path / "before").read_bytes()
    assert (ledger.stats()["clicks"], ledger.stats()["pending"]) == (1, 2)


def test_filters_are_logged_as_given_after_their_labels_have_gone(make, lines, tmp_path):
    ledger, given = make(unknown="skip"), ["c", "never", "a", "c", 7, -1, 2**40]
    ledger.select(X, id=1, eligible=given, exclude=["b"])
    ledger.set_labels(["x", "y"])
    ledger.save(tmp_path / "saved")
    Ledger.load(tmp_path / "saved", log=tmp_path / "log.jsonl").settle(math.inf)
    assert (lines()[-1]["eligible"], lines()[-1]["exclude"]) == (given, ["b"])


def opened_elsewhere(log):
    script = "import sys, shortlist as s; s.Ledger(s.Learner(1, 0, size=1), log=sys.argv[1])"
    done = subprocess.run([sys.executable, "-c", script, log], capture_output=True, text=True)
    assert done.returncode == 0 or "Another process's ledger has this log open" in done.stderr
    return done.returncode == 0


@pytest.mark.skipif(os.name != "posix", reason="needs flock")
def test_another_process_is_refused_a_log_for_as_long_as_any_ledger_here_has_it(make, log):
    first, second = make(), make()
    with log.open("ab") as file:
        file.write(b'{"type":"decision","round":')
    before = log.read_bytes()
    assert not opened_elsewhere(log)
    first.log_to(None)
    assert not opened_elsewhere(log)
    assert log.read_bytes() == before
    del second
    assert opened_elsewhere(log)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_does_not_hold_its_parents_log(make, log):
    ledger, (wait, release) = make(), os.pipe()
    if (child := os.fork()) == 0:
        os.read(wait, 1)
        os._exit(0)
    try:
        assert not opened_elsewhere(log)
        ledger.log_to(None)
        assert opened_elsewhere(log)
    finally:
        os.write(release, b"x")
        os.waitpid(child, 0)

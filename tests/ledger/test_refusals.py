"""A call that fails names its cause and changes nothing, even with a decision due."""

import copy
import math

import pytest

from shortlist import Learner, Ledger

X = [0.5, -1.0]

CALLS = [
    (lambda it: it.select([1.0], id=2), ValueError, "1 values"),
    (lambda it: it.select([math.nan, 0], id=2), ValueError, "NaN"),
    (lambda it: it.select(X, id=2, eligible=["z"]), ValueError, "eligible.*'z'"),
    (lambda it: it.select(X, id=2, exclude="a"), TypeError, "exclude"),
    (lambda it: it.select(X, id=2, explore="bold"), ValueError, "bold"),
    (lambda it: it.select(X, id=2, seed=1), ValueError, "seed"),
    (lambda it: it.select(X, id=2, size=1), ValueError, "miss_cost"),
    (lambda it: it.select(X, id=None), TypeError, "id is None"),
    (lambda it: it.select(X, id=2.0), TypeError, "str or an int"),
    (lambda it: it.select(X, id=2**63), ValueError, r"2\*\*63"),
    (lambda it: it.record([1e300, 0], ["a"], id=2), ValueError, "1e30"),
    (lambda it: it.record(X, ["z"], id=2), ValueError, "unknown label 'z'"),
    (lambda it: it.record(X, ["a", "a"], id=2), ValueError, "repeats"),
    (lambda it: it.record(X, "a", id=2), TypeError, "shown"),
    (lambda it: it.record(X, ["a"], id=2, at=math.inf), ValueError, "finite"),
    (lambda it: it.record(X, ["a"], id=2, at="noon"), TypeError, "at is 'noon'"),
    (lambda it: it.record(X, ["a"], id=2, rounds=-1), ValueError, "rounds"),
    (lambda it: it.click(1, ["a"]), TypeError, "label is"),
    (lambda it: it.click(1, True), TypeError, "label is"),
    (lambda it: it.click(1, "a", at=math.nan), ValueError, "NaN"),
    (lambda it: it.settle(math.nan), ValueError, "NaN"),
    (lambda it: it.add_labels(["d", "a"]), ValueError, "already"),
    (lambda it: it.remove_labels(["a", "z"]), ValueError, "unknown label"),
    (lambda it: it.set_labels(["a", 1]), TypeError, "all str or all int"),
    (lambda it: it.decay(math.nan), ValueError, "keep"),
    (lambda it: it.save("never", {"a": {1}}), TypeError, "metadata"),
    (lambda it: it.save("never", math.nan), ValueError, "metadata"),
    (lambda it: it.log_to(3), TypeError, "log is"),
    (copy.deepcopy, TypeError, "use save"),
]


@pytest.mark.parametrize(("call", "error", "words"), CALLS)
def test_a_refused_call_changes_nothing(make, clock, state, call, error, words):
    ledger = make(size=None, miss_cost=0.9)
    ledger.select(X, id=1)
    ledger.click("unknown", "a")
    clock.now += 100
    before = state(ledger)
    with pytest.raises(error, match=words):
        call(ledger)
    assert state(ledger) == before


@pytest.mark.parametrize(
    ("name", "value", "error"),
    [
        ("learner", "model.shortlist", TypeError),
        ("window", 0, ValueError),
        ("window", math.nan, ValueError),
        ("window", math.inf, ValueError),
        ("window", "60", TypeError),
        ("capacity", 0, ValueError),
        ("capacity", -1, ValueError),
        ("capacity", 1.5, TypeError),
        ("clock", 12.0, TypeError),
    ],
)
def test_a_wrong_option_is_named_and_no_log_is_begun(log, name, value, error):
    with pytest.raises(error, match=name):
        Ledger(**{"learner": Learner(2, 0, size=1), name: value}, log=log)
    assert not log.exists()


def test_a_row_too_long_for_the_papers_rule_is_refused_now_and_not_when_it_settles():
    ledger = Ledger(Learner.paper(2, 2, size=1))
    with pytest.raises(ValueError, match="unit"):
        ledger.record([3.0, 4.0], [0], id=1)
    assert ledger.settle(math.inf) == 0

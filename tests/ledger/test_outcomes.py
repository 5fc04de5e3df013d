"""Each case in the table of outcomes in docs/ledger.md."""

import copy
import math

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st

from shortlist import Hashed, Learner, Ledger

X = [0.5, -1.0]


def counts(ledger):
    return {name: count for name, count in ledger.stats().items() if count}


def test_a_decision_is_learned_as_its_window_closes_and_not_before(make, clock):
    ledger = make()
    twin = copy.copy(ledger.learner)
    slate = ledger.select(X, id="r")
    assert slate == twin.select(X)
    assert ledger.click("r", slate[1]) is True
    clock.now += 59.5
    assert (ledger.settle(), ledger.learner.rounds) == (0, 0)
    clock.now += 0.5
    assert ledger.settle() == 1
    twin.update(X, slate, clicked=[slate[1]])
    assert ledger.learner.to_bytes() == twin.to_bytes()
    assert counts(ledger) == {"settled": 1, "clicks": 1, "remembered": 1}


def test_select_takes_the_options_of_the_learners(make):
    ledger = make()
    options = {"size": 1, "eligible": ["a", "c"], "exclude": ["a"], "explore": "sample", "seed": 3}
    assert ledger.select(X, id=1, **options) == ledger.learner.select(X, **options)


def test_select_settles_what_is_due_before_it_chooses(make, clock):
    ledger = make()
    ledger.record(X, ["a", "b", "c"], id=1)
    ledger.click(1, "c")
    clock.now += 60
    assert ledger.select(X, id=2, size=1).labels == ["c"]
    assert ledger.learner.rounds == 1


def test_a_repeated_click_counts_once(make):
    ledger = make()
    ledger.record(X, ["a", "b"], id=1)
    assert [ledger.click(1, "a"), ledger.click(1, "a")] == [True, False]
    ledger.settle(math.inf)
    assert ledger.learner.clicks.tolist() == [1, 0, 0]
    assert ledger.stats()["repeated_clicks"] == 1


def test_a_late_click_is_dropped_whether_or_not_its_decision_has_settled(make, clock):
    ledger = make()
    ledger.record(X, ["a"], id=1)
    clock.now += 60
    assert not ledger.click(1, "a")
    ledger.settle()
    assert not ledger.click(1, "a")
    assert counts(ledger) == {"settled": 1, "late_clicks": 2, "remembered": 1}
    assert not ledger.learner.clicks.any()


def test_a_click_on_a_label_that_was_not_shown_is_dropped(make):
    ledger = make()
    ledger.record(X, ["a"], id=1)
    assert not any(ledger.click(1, label) for label in ["b", "no such label", 7])
    assert counts(ledger) == {"pending": 1, "unshown_clicks": 3}


def test_an_early_click_counts_when_its_decision_comes(make, clock):
    ledger = make()
    assert not any(ledger.click(1, label) for label in "aac")
    clock.now += 59
    ledger.record(X, ["a", "b"], id=1)
    expected = {"clicks": 1, "early_clicks": 1, "repeated_clicks": 1, "unshown_clicks": 1}
    assert counts(ledger) == {"pending": 1, **expected}
    ledger.settle(math.inf)
    assert ledger.learner.clicks.tolist() == [1, 0, 0]


def test_a_click_with_no_decision_is_held_for_one_window(make, clock):
    ledger = make()
    ledger.click(1, "a")
    clock.now += 60
    ledger.record(X, ["a"], id=1)
    assert counts(ledger) == {"pending": 1, "unmatched_clicks": 1}


def test_a_held_click_can_turn_out_late(make):
    ledger = make()
    ledger.click(1, "a", at=200)
    ledger.record(X, ["a"], id=1, at=100)
    assert counts(ledger) == {"pending": 1, "late_clicks": 1}


def test_a_consumer_that_lags_loses_no_click(make, clock):
    ledger = make()
    clock.now = 1e9
    for i in range(100):
        ledger.record(X, ["a"], id=i, at=10 * i)
        if i >= 5:
            assert ledger.click(i - 5, "a", at=10 * i)
    assert ledger.learner.rounds == ledger.learner.clicks[0] == 94


def test_select_refuses_a_pending_id_and_takes_a_settled_one(make, clock, state):
    ledger = make()
    ledger.select(X, id="r")
    before = state(ledger)
    with pytest.raises(ValueError, match=r"'r'.*still pending"):
        ledger.select(X, id="r")
    assert state(ledger) == before
    clock.now += 60
    assert ledger.click("r", ledger.select(X, id="r")[0])
    assert counts(ledger) == {"pending": 1, "settled": 1, "clicks": 1}


def test_a_decision_that_is_delivered_again_is_learned_once(make):
    ledger = make()
    assert ledger.record(X, ["a"], id=1, at=0) is True
    assert ledger.record(X, ["b"], id=1, at=0) is False
    ledger.settle(60)
    assert ledger.record(X, ["a"], id=1, at=119) is False
    assert ledger.record(X, ["c"], id=1, at=120) is True
    ledger.settle(math.inf)
    assert ledger.learner.shows.tolist() == [1, 0, 1]
    assert ledger.stats()["repeated_decisions"] == 2


def test_an_int_id_is_not_its_digits(make):
    ledger = make()
    ledger.record(X, ["a"], id=1)
    assert not ledger.click("1", "a")


@pytest.mark.parametrize("through", ["ledger", "learner"])
def test_a_removed_label_is_passed_over_and_the_others_keep_their_positions(make, through):
    options = {
        "examination": [1, 0.6, 0.2],
        "scaling": "none",
        "sharing": False,
        "covariance": "full",
    }
    ledger = make(**options)
    ledger.record(X, ["a", "b", "c"], id=1)
    (ledger if through == "ledger" else ledger.learner).remove_labels(["a"])
    assert ledger.click(1, "a")
    assert ledger.settle(math.inf) == 1
    twin = Learner(["a", "b", "c"], 2, size=2, **options)
    twin.update(X, ["a", "b", "c"], clicked=[])
    twin.remove_labels(["a"])
    assert ledger.learner.to_bytes() == twin.to_bytes()
    assert ledger.stats()["removed_labels"] == 1


def test_a_label_that_is_removed_and_added_again_gets_the_feedback(make):
    ledger = make()
    ledger.record(X, ["a"], id=1)
    ledger.click(1, "a")
    ledger.remove_labels(["a"])
    ledger.add_labels(["a"])
    ledger.settle(math.inf)
    assert ledger.learner.clicks.tolist() == [0, 0, 1]


def test_a_clock_that_steps_back_loses_nothing(make, clock, lines):
    ledger = make()
    ledger.record(X, ["a"], id="first")
    clock.now -= 500
    ledger.record(X, ["b"], id="second")
    assert ledger.click("first", "a")
    assert ledger.click("second", "b")
    assert ledger.settle() == 0
    clock.now += 560
    assert ledger.settle() == 2
    assert [line["id"] for line in lines()[1:]] == ["second", "first"]
    assert ledger.learner.clicks.tolist() == [1, 1, 0]


def test_one_time_far_in_the_future_does_not_close_later_windows(make):
    ledger = make()
    ledger.record(X, ["a"], id="in milliseconds", at=1e12)
    ledger.record(X, ["a"], id=1)
    ledger.record(X, ["a"], id=2)
    assert ledger.click(1, "a")


def test_a_full_ledger_settles_its_oldest_early(make, lines):
    ledger = make(capacity=3)
    for i in range(5):
        ledger.select(X, id=i)
    assert [line["id"] for line in lines()[1:]] == [0, 1]
    assert not ledger.click(0, "a")
    expected = {"pending": 3, "remembered": 2, "settled": 2, "settled_early": 2, "late_clicks": 1}
    assert counts(ledger) == expected


def test_nothing_grows_beyond_the_capacity_while_time_stands_still(make, state):
    ledger, sizes = make(capacity=20), []
    for i in range(1000):
        ledger.record(X, ["a"], id=i)
        ledger.click(-1, i)
        ledger.click(-2 - i, 0)
        if i in (500, 999):
            sizes.append(len(state(ledger)[0]))
    stats = ledger.stats()
    assert stats["pending"] == stats["held_clicks"] == stats["remembered"] == 20
    assert sizes[0] == sizes[1]


def test_nothing_outlasts_two_windows(make, clock):
    ledger = make()
    for i in range(500):
        clock.now += 1
        ledger.select(X, id=i)
        ledger.click(-1 - i, "a")
    stats = ledger.stats()
    assert stats["pending"] == stats["held_clicks"] == stats["remembered"] == 60


def overwrite(row):
    if isinstance(row, dict):
        row.clear()
    elif scipy.sparse.issparse(row):
        row.data[:] = 9
    else:
        row[:] = [9.0] * len(row)


@pytest.mark.parametrize("call", ["select", "record"])
@pytest.mark.parametrize(
    ("features", "row"),
    [
        (2, X),
        (2, np.array(X)),
        (2, np.array(X, np.float32)),
        (2, np.array([0.5, 7, -1])[::2]),
        (2, scipy.sparse.csr_matrix([X])),
        (["p", "q"], {"q": 1.0, "p": 2.0}),
        (["p", "q"], pd.Series({"q": 1.0, "p": 2.0})),
        ({"p": float, "q": ["u", "v"]}, {"p": 3, "q": "v"}),
        (Hashed(64), ["red", "round"]),
    ],
)
def test_the_ledger_keeps_its_own_copy_of_a_row(make, features, row, call):
    ledger, mine, shown = make(features=features), copy.deepcopy(row), ["a", "b"]
    twin = copy.copy(ledger.learner)
    if call == "select":
        shown = ledger.select(mine, id=1).labels
    else:
        ledger.record(mine, shown, id=1)
    twin.update(row, shown, clicked=[])
    overwrite(mine)
    shown.clear()
    ledger.settle(math.inf)
    assert ledger.learner.to_bytes() == twin.to_bytes()


TIMES = st.integers(0, 30)
EVENTS = st.tuples(st.sampled_from("rrccs"), st.integers(0, 5), st.sampled_from("abc"), TIMES)


@given(st.lists(EVENTS, max_size=60), st.integers(1, 6))
def test_every_call_is_counted_under_exactly_one_outcome(events, capacity):
    ledger = Ledger(Learner(["a", "b", "c"], 0, size=2), window=8, capacity=capacity)
    for kind, id, label, at in events:
        if kind == "r":
            ledger.record([], ["a", "b"], id=id, at=at)
        elif kind == "c":
            ledger.click(id, label, at)
        else:
            ledger.settle(at)
    stats, kinds = ledger.stats(), [event[0] for event in events]
    outcomes = ["", "held_", "repeated_", "late_", "unshown_", "unmatched_"]
    assert sum(stats[f"{outcome}clicks"] for outcome in outcomes) == kinds.count("c")
    assert stats["pending"] + stats["settled"] + stats["repeated_decisions"] == kinds.count("r")
    assert max(stats["pending"], stats["held_clicks"], stats["remembered"]) <= capacity
    ledger.settle(math.inf)
    assert ledger.learner.rounds == stats["pending"] + stats["settled"]
    assert ledger.learner.clicks.sum() == stats["clicks"]

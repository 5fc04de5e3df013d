"""Which labels may be chosen, and in what order equal ones are."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from kinds import each_kind, rows
from shortlist import Learner

subsets = st.none() | st.lists(st.integers(0, 39))


@pytest.fixture(scope="module", params=["full", "diagonal"])
def half_trained(request):
    """Half of its forty labels have never been shown."""
    learner, rng = Learner(40, 4, size=3, covariance=request.param), np.random.default_rng(0)
    shown = [2 * rng.permutation(20)[:4] for _ in range(400)]
    learner.update_many(rows(400), shown, rewards=rng.random((400, 4)))
    return learner


@given(
    eligible=subsets,
    exclude=subsets,
    size=st.integers(0, 45),
    explore=st.sampled_from([{}, {"explore": "none"}, {"explore": "sample", "seed": 5}]),
    seed=st.integers(0, 99),
)
def test_a_filtered_slate_is_the_top_of_the_whole_ranking_among_what_is_left(
    half_trained, eligible, exclude, size, explore, seed
):
    x = rows(1, seed)[0]
    left = set(range(40) if eligible is None else eligible) - set(exclude or [])
    ranking = [label for label in half_trained.select(x, size=40, **explore) if label in left]
    slate = half_trained.select(x, size=size, eligible=eligible, exclude=exclude, **explore)
    assert slate.labels == ranking[:size]
    assert len(slate) == min(size, len(left))


def test_the_whole_ranking_descends_by_margin_plus_width(half_trained):
    for x in rows(20):
        slate = half_trained.select(x, size=10**18)
        scores = half_trained.margins(x) + half_trained.widths(x)
        assert slate.scores.tolist() == scores[slate.labels].tolist() == sorted(scores)[::-1]


@each_kind
def test_an_empty_eligible_set_gives_an_empty_slate(kind):
    learner, X = kind.trained(), rows(2)
    for nothing in [], set(), np.array([]), iter([]):
        assert learner.select(X[0], eligible=nothing).labels == []
        assert learner.select_many(X, eligible=nothing).labels == [[], []]
    assert learner.select(X[0], exclude=learner.labels).labels == []


def test_a_chosen_length_is_chosen_among_what_is_left():
    learner = Learner(6, 0, miss_cost=0.5, min_size=2, max_size=3)
    learner.update_full(np.zeros((200, 0)), np.tile([0.9, 0.8, 0.7, 0.6, 0.2, 0.1], (200, 1)))
    assert learner.select([]).labels == [0, 1, 2]
    assert learner.select([], exclude=[0]).labels == [1, 2, 3]
    assert learner.select([], eligible=[5, 4, 3]).labels == [3, 4]
    assert learner.select([], eligible=[5]).labels == [5]
    with pytest.raises(ValueError, match=r"size is given.*miss_cost"):
        learner.select([], size=2)


def test_a_slate_may_be_a_filter():
    learner = Learner(5, 0, size=2)
    first = learner.select([])
    assert not set(learner.select([], exclude=first)) & set(first)
    slates = learner.select_many([[], []], eligible=[[0, 1], [2]])
    assert learner.select_many([[], []], eligible=slates, size=5) == slates


@pytest.mark.parametrize("covariance", ["full", "diagonal"])
@pytest.mark.parametrize("shown", [False, True])
def test_labels_in_the_same_state_go_in_label_order_from_some_start(covariance, shown):
    rng = np.random.default_rng(0)
    learner = Learner(rng.permutation(37), 4, size=37, covariance=covariance, sharing=False)
    # Now neither the ids nor the places in memory are in label order.
    learner.remove_labels(range(0, 37, 5))
    learner.add_labels(range(0, 37, 5))
    for x in rows(9) if shown else []:
        learner.update(x, rng.permutation(37), clicked=[])
    for positions in learner.select_many(rows(30, seed=1)).indices:
        assert positions.tolist() == [(positions[0] + i) % 37 for i in range(37)]


def test_the_start_is_spread_evenly_over_rows_and_over_rounds():
    learner, by_round = Learner(10, 1, size=1), Counter()
    by_row = Counter(learner.select_many(np.arange(2000.0)[:, None]).indices[:, 0])
    for _ in range(2000):
        by_round.update(learner.select([1.0]))
        learner.update([1.0], [], clicked=[])
    for counts in by_row, by_round:
        assert all(140 < counts[label] < 260 for label in range(10))


def test_the_start_depends_on_values_and_not_on_how_zeros_are_held():
    learner = Learner(1000, 3, size=1)
    stored_zero = sparse.csr_matrix(([0.0, 2.0], [0, 1], [0, 2]), (1, 3))
    forms = [[0, 2, 0], [-0.0, 2, 0], {1: 2}, stored_zero, np.array([0, 2, 0], np.int8)]
    assert len({learner.select(x) for x in forms}) == 1


def test_a_labels_draw_is_normal_and_does_not_depend_on_the_other_labels():
    learner = Learner(4000, 0, size=4000, sampling="centred")
    slate = learner.select([], explore="sample", seed=1)
    draws = slate.scores / slate.widths
    assert (draws.mean(), draws.std()) == pytest.approx((0, 1), abs=0.05)
    assert np.mean(draws > 1.645) == pytest.approx(0.05, abs=0.01)
    learner.set_labels(slate[100:110])
    fewer = learner.select([], explore="sample", seed=1)
    assert fewer.scores.tolist() == slate.scores[100:110].tolist()

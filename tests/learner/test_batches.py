"""A batch is its loop, and all or nothing."""

import copy

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from kinds import KINDS, each_kind, feedback, play, rows
from shortlist import Learner


@each_kind
@pytest.mark.parametrize("explore", ["optimistic", "none"])
def test_select_many_equals_select_on_each_row(kind, explore):
    learner = kind.trained()
    X, some, _ = feedback(learner, 40)
    some[3] = None
    for name in "eligible", "exclude":
        loop = [
            learner.select(x, explore=explore, **{name: i}) for x, i in zip(X, some, strict=True)
        ]
        assert list(learner.select_many(X, explore=explore, **{name: some})) == loop
        shared = {"explore": explore, name: learner.labels[:4]}
        assert list(learner.select_many(X, **shared)) == [learner.select(x, **shared) for x in X]


@pytest.mark.parametrize("covariance", ["full", "diagonal"])
@pytest.mark.parametrize("options", [{}, {"explore": "sample", "seed": 3}])
def test_the_number_of_threads_changes_no_slate(covariance, options):
    rng = np.random.default_rng(0)
    learner, X = Learner(200, 16, size=5, covariance=covariance), rng.normal(size=(3000, 16))
    learner.update_full(X[:30], rng.random((30, 200)) < 0.2)
    alone = learner.select_many(X, threads=1, **options)
    assert alone[0] == learner.select(X[0], **options)
    for threads in None, 2, 7, 10**6:
        assert learner.select_many(X, threads=threads, **options) == alone


def test_threads_report_the_first_bad_row():
    X = np.ones((20_000, 8))
    X[[9_000, 9_400, 19_999], 0] = np.nan
    with pytest.raises(ValueError, match="row 9000:"):
        Learner(50, 8, size=5).select_many(X, threads=4)


def test_a_sample_draws_anew_for_each_row_and_each_call_without_a_seed():
    learner, X = Learner(1000, 0, size=3), np.zeros((50, 0))
    assert len(set(learner.select_many(X, explore="sample", seed=0))) == 50
    assert len({learner.select([], explore="sample") for _ in X}) == 50
    assert len({learner.select([], explore="sample", seed=7) for _ in X}) == 1


@each_kind
def test_update_many_equals_update_on_each_row(kind):
    batch, loop = kind.trained(), kind.trained()
    for count in 0, 1, 6, 270:
        X, shown, rewards = feedback(batch, count, seed=count)
        batch.update_many(X, shown, rewards=rewards)
        for x, ids, values in zip(X, shown, rewards, strict=True):
            loop.update(x, ids, clicked=[i for i, value in zip(ids, values, strict=True) if value])
        assert batch.to_bytes() == loop.to_bytes()


@each_kind
def test_update_full_is_a_show_of_every_label_with_no_examination(kind):
    more = {} if kind.paper else {"examination": None}
    full, loop = kind.alone().new(), kind.alone().new(**more)
    X, Y = rows(270), np.random.default_rng(0).random((270, 6)) < 0.3
    full.update_full(X, Y)
    loop.update_many(X, [loop.labels] * 270, rewards=Y)
    assert (full.rounds, full.shows.tolist()) == (270, [270] * 6)
    assert full.clicks.tolist() == Y.sum(axis=0).tolist()
    assert full.margins(X).tolist() == loop.margins(X).tolist()
    assert full.widths(X).tolist() == loop.widths(X).tolist()


def test_every_form_of_shown_and_its_outcome_gives_the_same_bytes():
    start, X = play(Learner(6, 4, size=2), 20), rows(9)
    slates, hits = start.select_many(X), np.random.default_rng(0).random((9, 2)) < 0.5
    clicked = [row[hit] for row, hit in zip(slates.indices, hits, strict=True)]
    results = set()
    for shown, outcome in [
        (slates, {"rewards": hits}),
        (list(slates), {"rewards": hits.tolist()}),
        (slates.indices, {"rewards": hits.astype(">f4")}),
        (slates.indices.astype(np.uint8), {"clicked": clicked}),
        (map(tuple, slates), {"clicked": (set(ids) for ids in clicked)}),
        (pd.Series(slates.labels), {"rewards": list(np.asfortranarray(hits, int))}),
    ]:
        learner = copy.copy(start)
        learner.update_many(X, shown, **outcome)
        results.add(learner.to_bytes())
    assert len(results) == 1


def test_rewards_beside_slates_may_be_padded_like_their_indices():
    padded, ragged, X = Learner(6, 4, size=2), Learner(6, 4, size=2), rows(3)
    slates = padded.select_many(X, size=[2, 0, 1])
    padded.update_many(X, slates, rewards=np.where(slates.indices < 0, np.nan, 0.25))
    ragged.update_many(X, slates.labels, rewards=[[0.25, 0.25], [], [0.25]])
    assert padded.to_bytes() == ragged.to_bytes()
    with pytest.raises(ValueError, match=r"row 1: .*unknown label -1"):
        padded.update_many(X, slates.indices, clicked=[[], [], []])


def test_every_form_of_y_gives_the_same_bytes():
    X, Y = rows(9), np.random.default_rng(0).random((9, 3)) < 0.5
    for labels in ["a", "b", "c"], [1, 2, 3]:
        table, results = pd.DataFrame(Y, columns=labels), set()
        forms = [Y, Y.tolist(), Y.astype(object), sparse.csc_array(Y), pd.DataFrame(Y)]
        for form in [*forms, table, table[labels[::-1]]]:
            learner = Learner(labels, 4, size=1)
            learner.update_full(X, form)
            results.add(learner.to_bytes())
        assert len(results) == 1


@each_kind
@pytest.mark.parametrize("count", [2, 40, 300])
def test_a_batch_with_a_bad_last_row_leaves_no_trace_now_or_later(kind, count):
    learner, twin = kind.trained(), kind.trained()
    X, shown, rewards = feedback(learner, count)
    X[-1, 0] = np.inf
    with pytest.raises(ValueError, match=f"row {count - 1}:"):
        learner.update_many(X, shown, rewards=rewards)
    with pytest.raises(ValueError, match=f"row {count - 1}:"):
        learner.update_full(X, np.ones((count, 6)))
    assert learner.to_bytes() == twin.to_bytes()
    assert learner.select_many(X[:-1]) == twin.select_many(X[:-1])
    assert play(learner, 30, seed=4).to_bytes() == play(twin, 30, seed=4).to_bytes()


@pytest.mark.parametrize("covariance", ["auto", "full", "diagonal"])
@pytest.mark.parametrize("rounds", [0, 100, 255, 300])
def test_a_failed_batch_gives_back_new_labels_and_features_among_removed_ones(covariance, rounds):
    def sparse_rounds(count, labels, columns):
        X = np.zeros((count, 40))
        X[np.arange(count)[:, None], rng.integers(columns, size=(count, 3))] = 1
        shown = [rng.choice(labels, 4, replace=False) for _ in X]
        return X, shown, rng.random((count, 4))

    rng, learner = np.random.default_rng(rounds), Learner(90, 40, size=3, covariance=covariance)
    X, shown, rewards = sparse_rounds(rounds, 40, 20)
    learner.update_many(X, shown, rewards=rewards)
    learner.remove_labels([3, 17, 30])
    twin = copy.copy(learner)
    X, shown, rewards = sparse_rounds(200, learner.labels, 40)
    with pytest.raises(ValueError, match="row 199:"):
        learner.update_many(X, shown, rewards=[*rewards[:-1], [2] * 4])
    assert learner.to_bytes() == twin.to_bytes()
    for each in learner, twin:
        each.update_many(X[::-1], shown, rewards=rewards)
    assert learner.to_bytes() == twin.to_bytes()


def test_a_failed_batch_takes_back_a_change_of_covariance():
    learner, X = Learner(2, 260, size=1), np.random.default_rng(0).normal(size=(5, 260))
    before = learner.to_bytes()
    with pytest.raises(ValueError, match="row 4:"):
        learner.update_full(X, [[0, 1]] * 4 + [[0, 2]])
    assert learner.to_bytes() == before


def test_a_batch_of_no_rows_is_no_error():
    learner = KINDS["full"].trained()
    before = learner.to_bytes()
    learner.update_many([], learner.select_many([]), clicked=[])
    learner.update_full([], [])
    assert learner.to_bytes() == before

"""`Slate` and `Slates` as values."""

import copy
import json
import pickle
from collections.abc import Sequence

import numpy as np
import pytest

from kinds import KINDS, each_kind, play, rows
from shortlist import Learner, Slate, Slates

X = rows(4, seed=7)


@pytest.fixture
def learner():
    return KINDS["diagonal"].trained()


@each_kind
def test_a_slates_arrays_are_the_learners_values_for_its_labels(kind):
    learner = kind.trained()
    for x in X:
        slate, greedy = learner.select(x), learner.select(x, explore="none")
        at = [learner.labels.index(label) for label in slate]
        assert slate.estimates.tolist() == learner.predict_proba(x)[at].tolist()
        assert slate.widths.tolist() == learner.widths(x)[at].tolist()
        assert slate.scores.tolist() == (learner.margins(x) + learner.widths(x))[at].tolist()
        assert greedy.scores.tolist() == sorted(learner.margins(x))[::-1][: len(greedy)]


def test_a_slate_is_a_sequence_of_ids(learner):
    slate = learner.select(X[0], size=3)
    a, b, c = slate
    assert isinstance(slate, Sequence)
    assert not isinstance(slate, tuple)
    assert slate.labels == json.loads(json.dumps(slate.labels)) == [a, b, c]
    assert (len(slate), slate[-1], slate[1:], list(reversed(slate))) == (3, c, [b, c], [c, b, a])
    assert (b in slate, "?" in slate, slate.index(c), slate.count(a)) == (True, False, 2, 1)
    assert repr(slate) == f"Slate({[a, b, c]})"
    assert not learner.select(X[0], eligible=[])
    with pytest.raises(IndexError):
        slate[3]
    with pytest.raises(ValueError, match="not in list"):
        slate.index(a, 1)


def test_slates_are_a_sequence_of_slate(learner):
    slates = learner.select_many(X, size=[2, 0, 3, 1])
    each = list(slates)
    assert isinstance(slates, Sequence)
    assert [type(slate) for slate in each] == [Slate] * len(slates) == [Slate] * 4
    assert (slates[-1], slates[np.int8(2)], list(reversed(slates))) == (
        each[3],
        each[2],
        each[::-1],
    )
    assert (type(slates[::-2]), list(slates[::-2]), len(slates[9:])) == (Slates, each[::-2], 0)
    assert (slates.index(each[2]), slates.count(each[1]), each[0] in slates) == (2, 1, True)
    for row in 4, -5, 10**30:
        with pytest.raises(IndexError, match=f"no row {row}"):
            slates[row]


def test_indices_are_padded_positions_in_the_catalogue_as_it_stood(learner):
    slates, labels = learner.select_many(X, size=[2, 0, 3, 1]), learner.labels
    learner.set_labels(["other"])
    expected = [[labels.index(i) for i in ids] + [-1] * (3 - len(ids)) for ids in slates.labels]
    assert slates.indices.tolist() == expected
    assert slates.sizes.tolist() == [2, 0, 3, 1]
    assert learner.select_many(X, eligible=[]).indices.shape == (4, 0)
    assert learner.select_many(X[:0]).indices.shape == (0, 0)


def test_nothing_changes_a_slate(learner):
    slates = learner.select_many(X)
    slate, before = slates[0], pickle.dumps((slates, slates[0]))
    slate.labels.clear()
    slates.labels[0].clear()
    for array in slate.estimates, slate.widths, slate.scores, slates.sizes, slates.indices:
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0
    with pytest.raises(AttributeError):
        slate.labels = []
    with pytest.raises(TypeError):
        slate[0] = "news"
    play(learner, 5)
    assert pickle.dumps((slates, slate)) == before


def test_a_slate_survives_pickle_and_can_be_learned_from_later():
    learner = Learner.paper(["a", "b"], 4, size=2, link="square")
    learner.update(X[0], ["a"], clicked=["a"])
    slates = learner.select_many(X)
    for clone in copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value)):
        assert clone(slates) == slates
        assert hash(clone(slates[1])) == hash(slates[1])
        assert clone(slates[1]).estimates.tolist() == slates[1].estimates.tolist()
    learner.set_labels(["c", "b", "a"])
    learner.update(X[1], clone(slates[1]), clicked=["b"])
    assert (learner.shows.tolist(), learner.clicks.tolist()) == ([2, 1, 0], [1, 1, 0])

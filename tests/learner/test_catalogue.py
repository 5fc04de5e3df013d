"""Labels that come and go."""

import numpy as np
import pytest

from kinds import NUMBERS, WORDS, each_kind, play, rows
from shortlist import Hashed, Learner

X = rows(8, seed=9)


def state(learner):
    """What each label has learned. Widths are left out: their boost depends on the other labels."""
    columns = learner.margins(X).T.tolist(), learner.shows, learner.clicks
    return dict(zip(learner.labels, zip(*columns, strict=True), strict=True))


@pytest.mark.parametrize("ids", [WORDS, NUMBERS, ["\0", "\n", "é", "e\u0301", "1", "x" * 10_000]])
def test_any_string_or_integer_is_an_id(ids):
    learner = Learner(ids, 0, size=1)
    for label in ids:
        learner.update([], [label], clicked=[label])
        assert learner.select([], eligible=[label]).labels == [label]
    assert Learner.from_bytes(learner.to_bytes()).labels == ids
    assert learner.clicks.tolist() == [1] * 6


@pytest.mark.parametrize("form", [tuple, iter, np.array, lambda ids: dict.fromkeys(ids).keys()])
@pytest.mark.parametrize("ids", [["b", "a"], [5, 2]])
def test_ids_come_back_as_pythons_own_from_any_collection(form, ids):
    labels = Learner(form(ids), 0, size=1).labels
    assert (labels, type(labels[0])) == (ids, type(ids[0]))


def test_a_repeat_or_the_other_type_is_found_however_far_down_the_labels():
    with pytest.raises(ValueError, match="the label 5 is"):
        Learner([*range(100_000), 5], 0, size=1)
    with pytest.raises(TypeError, match="all str or all int"):
        Learner([*range(2**16), "a"], 0, size=1)


def test_int_ids_are_never_positions():
    learner = Learner([2, 0, 1], 0, size=1)
    learner.update([], [0], clicked=[0])
    assert learner.clicks.tolist() == [0, 1, 0]
    assert learner.select_many([[]], explore="none").indices.tolist() == [[1]]


@each_kind
def test_new_labels_go_last_at_the_prior_and_the_others_keep_their_state(kind):
    learner = kind.alone().trained()
    before, new = state(learner), "new" if isinstance(learner.labels[0], str) else 99
    learner.add_labels([new])
    prior = kind.alone().new().margins(X)[:, 0].tolist()
    assert list(state(learner).items()) == [*before.items(), (new, (prior, 0, 0))]


@each_kind
def test_a_removed_label_is_forgotten_and_the_others_keep_their_state(kind):
    learner = kind.alone().trained()
    expected, prior = state(learner), kind.alone().new().margins(X)[:, 0].tolist()
    for label in learner.labels[1:5]:
        learner.remove_labels([label])
        del expected[label]
        assert list(state(learner).items()) == list(expected.items())
        assert label not in learner.select(X[0])
    learner.add_labels([label])
    assert state(learner)[label] == (prior, 0, 0)


@each_kind
def test_set_labels_is_a_removal_and_then_an_addition(kind):
    learner, twin = kind.trained(), kind.trained()
    old = learner.labels
    new = ["q", "p"] if isinstance(old[0], str) else [99, 98]
    learner.set_labels([new[0], old[4], old[1], new[1]])
    twin.remove_labels([old[0], old[2], old[3], old[5]])
    twin.add_labels(new)
    assert learner.labels == [old[1], old[4], *new]
    assert learner.to_bytes() == twin.to_bytes()


def test_the_warm_up_does_not_replay_a_removed_labels_feedback_on_its_successor():
    learner = play(Learner(6, 4, size=6, sharing=False), 7)
    learner.set_labels([0, 1, 2, 3, 4, 99])
    learner.update(X[0], [], clicked=[])
    assert learner.shows.tolist() == [7] * 5 + [0]
    assert not learner.margins(X)[:, 5].any()


@each_kind
def test_an_empty_catalogue_gives_empty_slates_and_takes_either_type_of_id(kind):
    learner = kind.trained()
    learner.set_labels([])
    assert (learner.select(X[0]).labels, learner.margins(X).shape) == ([], (8, 0))
    learner.update(X[0], [], clicked=[])
    learner = Learner.from_bytes(learner.to_bytes())
    for ids in ["a"], [1]:
        learner.set_labels(ids)
        learner.update(X[0], ids, clicked=ids)
        assert (learner.labels, learner.shows.tolist()) == (ids, [1])


def test_skipped_ids_leave_the_others_their_positions():
    options = {"size": 3, "examination": [1, 0.5, 0.1], "scaling": "none", "sharing": False}
    skipping = Learner(["a", "c"], 4, unknown="skip", **options)
    knowing = Learner(["a", "c", "b"], 4, **options)
    for learner in skipping, knowing:
        learner.update(X[0], ["a", "b", "c"], clicked=["b"])
        learner.update_many(X[:1], [["b", "c", "a"]], rewards=[[0, 0.5, 1]])
    assert skipping.margins(X).tolist() == knowing.margins(X)[:, :2].tolist()


def test_unknown_ids_are_skipped_in_every_argument():
    learner = Learner(["a", "b", "c"], 0, size=3, unknown="skip")
    assert learner.select([], eligible=["a", "b", "?"], exclude=["b", "!"]).labels == ["a"]
    learner.update([], ["?"], clicked=["!"])
    learner.remove_labels(["?", "c"])
    assert (learner.rounds, learner.labels, learner.shows.tolist()) == (1, ["a", "b"], [0, 0])
    with pytest.raises(ValueError, match="not shown"):
        learner.update([], ["a"], clicked=["b"])


@pytest.mark.parametrize(("features", "x"), [(3, [1, 2, 3]), (Hashed(), None)])
def test_a_million_labels_that_come_and_go_leave_memory_flat(features, x):
    learner, sizes = Learner([], features, size=5, scaling="unit", sharing=False), []
    for start in range(0, 10**6, 500):
        # Each batch of labels brings a token that no other will meet.
        learner.set_labels(range(start, start + 1000))
        learner.update(x or ["all", str(start)], range(start + 500, start + 1000), clicked=[])
        sizes.append(learner.nbytes)
    assert max(sizes[1000:]) <= max(sizes[:100])
    assert max(sizes) < 1_000_000

"""With a real Ray, a sharded learner is one learner."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from shortlist import Learner
from shortlist.distributed import ShardedLearner

from .twins import FEATURES, assert_same_state, locations, play, rows

pytestmark = pytest.mark.usefixtures("cluster")


@pytest.mark.parametrize("shards", [1, 2, 3])
@pytest.mark.parametrize("length", [{"size": 4}, {"miss_cost": 0.6}], ids=["fixed", "chosen"])
@pytest.mark.parametrize("rule", ["default", "paper"])
def test_slates_equal_one_learners(rule, length, shards):
    if rule == "paper":
        single = Learner.paper(11, FEATURES, alpha=0.25, **length)
        sharded = ShardedLearner.paper(11, FEATURES, shards=shards, alpha=0.25, **length)
    else:
        single = Learner(11, FEATURES, **length)
        sharded = ShardedLearner(11, FEATURES, shards=shards, **length)
    rng = np.random.default_rng(shards)
    with sharded:
        # Labels that are taught alike tie exactly, on different shards.
        x = rows(rng, 1)[0]
        for learner in (sharded, single):
            learner.update_full([x], [np.arange(11) < 6])
        assert len(set(sharded.select(x).scores[:4])) == 1
        play(sharded, single, rng, batches=20, count=3)
        play(sharded, single, rng, batches=20, count=100)
        for learner in (sharded, single):
            learner.add_labels([11, 12])
        play(sharded, single, rng, batches=3, count=5)
        # The boost acts on a label that is more than 256 shows behind the mean.
        assert sharded.shows.mean() > sharded.shows.min() + 256
        play(sharded, single, rng, batches=5)
        assert_same_state(sharded, single)


@pytest.fixture(scope="module")
def pair(cluster):
    single = Learner(30, FEATURES, size=3, examination=[1, 0.6])
    with ShardedLearner.from_learner(single, shards=2) as sharded:
        play(sharded, single, np.random.default_rng(0), batches=8)
        yield sharded, single


def test_two_shards_are_on_different_nodes(pair):
    (first, _), (second, _) = locations(pair[0])
    assert first != second


def test_every_call_equals_the_learners(pair):
    sharded, single = pair
    rng = np.random.default_rng(1)
    X, Y = rows(rng, 5), rng.random((5, 30))
    changes = [
        lambda learner: learner.update(X[0], [4, 7], rewards=[0.25, True]),
        lambda learner: learner.update(X[0], [], clicked=[]),
        lambda learner: learner.update_full(X, Y),
        lambda learner: learner.remove_labels([10, 11, 25]),
        lambda learner: learner.decay(0.5),
        lambda learner: learner.add_labels([11, 99]),
        lambda learner: learner.update(X[1], [99, 11, 3], clicked=[11]),
        lambda learner: learner.set_labels([*range(12), 99, 100]),
    ]
    requests = [
        {"size": 50},
        {"eligible": [1, 2, 3, 8], "exclude": [2]},
        {"exclude": [0, 5], "explore": "none"},
        {"explore": "sample", "seed": 7},
    ]
    for change in changes:
        change(sharded), change(single)
        for request in requests:
            assert sharded.select(X[2], **request) == single.select(X[2], **request)
            assert sharded.select_many(X, **request) == single.select_many(X, **request)
        for name in ["margins", "widths", "predict_proba"]:
            for x in (X, X[0]):
                assert np.array_equal(getattr(sharded, name)(x), getattr(single, name)(x))
        for name in ["labels", "features", "rounds", "rule", "options", "shows", "clicks"]:
            assert np.array_equal(getattr(sharded, name), getattr(single, name))
    assert_same_state(sharded, single)


def test_a_large_batch_goes_into_the_object_store_once(pair, monkeypatch):
    import ray

    sharded, single = pair
    put, stored = ray.put, []
    monkeypatch.setattr(ray, "put", lambda message: stored.append(message) or put(message))
    play(sharded, single, np.random.default_rng(2), batches=1, count=2000)
    assert len(stored) == 2  # one select, and one update


def test_a_bad_batch_changes_no_shard(pair):
    sharded, single = pair
    X = rows(np.random.default_rng(3), 3)
    for bad_X, shown, message in [
        (X, [[0, 1], [2, 3], [404, 5]], "row 2: shown holds the unknown label 404"),
        (X * [[1], [1], [np.nan]], [[0, 1], [2, 3], [4, 5]], "row 2: x is NaN"),
    ]:
        with pytest.raises(ValueError, match=message):
            sharded.update_many(bad_X, shown, clicked=[[0], [3], []])
        assert_same_state(sharded, single)
    with pytest.raises(ValueError, match=r"^x has 1 values"):
        sharded.select([1.0])


def test_calls_from_many_threads_lose_no_update(pair):
    sharded, single = pair
    x = np.full(FEATURES, 0.3)

    # The updates are all the same, so it does not matter how the threads take turns.
    def teach(learner):
        for _ in range(10):
            learner.select(x)
            learner.update(x, range(4), clicked=[1, 2])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(teach, [sharded] * 4))
    for _ in range(4):
        teach(single)
    assert_same_state(sharded, single)


def test_each_of_two_shards_holds_half_of_the_model():
    single = Learner(2000, 32, size=10, scaling="none", covariance="full")
    single.update_full(np.ones((1, 32)), np.zeros((1, 2000)))
    with ShardedLearner.from_learner(single, shards=2) as sharded:
        assert sharded.shard_nbytes == pytest.approx([single.nbytes / 2] * 2, rel=0.05)
        assert sharded.nbytes == pytest.approx(single.nbytes, rel=0.05)

"""Rules, propensities, explanations and changes to a running learner, on shards in one process."""

import numpy as np
import pytest

from shortlist import Learner

from .test_protocol import InProcess

REQUESTS = [
    {"explore": "sample", "epsilon": 0.3, "seed": 1, "propensities": True, "pin": {1: 7}},
    {"values": {3: 5.0, 4: 0.0}, "groups": {k: k % 3 for k in range(30)}, "max_per_group": 1},
]


@pytest.mark.parametrize("covariance", ["full", "diagonal"])
@pytest.mark.parametrize("rounds", [3, 100])
def test_shards_follow_one_learner_through_every_change(covariance, rounds):
    single, random = Learner(40, 2, size=4, covariance=covariance), np.random.default_rng(0)
    sharded, requests = InProcess(single, 3), list(REQUESTS)

    def both(call):
        for learner in (single, sharded.driver):
            call(learner)
        sharded.deliver()

    def play():
        X = random.normal(3, 1, (rounds, single.features))
        for request in requests:
            slates = single.select_many(X, **request)
            assert sharded.driver.select_many(X, **request) == slates
        both(
            lambda it: it.update_many(
                X, slates, rewards=(slates.indices % 2 == 0) ^ (X[:, -1:] > 3)
            )
        )
        label = slates[0][0]
        assert sharded.driver.explain(X[0], label) == single.explain(X[0], label)
        assert sharded.driver.weights(label) == single.weights(label)
        assert sharded.to_bytes() == single.to_bytes()

    play()
    both(lambda it: it.add_features(3))
    play()
    both(lambda it: it.add_features({"price": float, "shelf": ["a"]}, of="label"))
    play()
    both(lambda it: it.add_categories("shelf", ["b"], of="label"))
    requests.append({"values": "price", "groups": "shelf", "max_per_group": 2})
    for ids in ([0], [1, 2], range(3, 40)):
        rows = {k: {"price": random.uniform(5, 9), "shelf": "ab"[k % 2]} for k in ids}
        both(lambda it, rows=rows: it.set_label_rows(rows))
        play()
    both(lambda it: it.set_options(size=3, exploration=1.0, examination=[1, 0.5]))
    play()
    sharded.reshard(2)
    play()


@pytest.mark.parametrize("covariance", ["full", "diagonal"])
@pytest.mark.filterwarnings("ignore:.*did not suit")
def test_shards_follow_one_learner_when_an_added_number_is_rescaled(covariance):
    single, random = Learner(6, 1, size=2, covariance=covariance), np.random.default_rng(0)
    single.add_features(1)
    sharded = InProcess(single, 2)
    X = random.normal(50, 5, (1400, 2))
    X[300:, 1] *= 1000
    shown, rewards = [[t % 6, (t + 1) % 6] for t in range(1400)], random.random((1400, 2))
    with pytest.warns(UserWarning, match="did not suit its scaling"):
        single.update_many(X, shown, rewards=rewards)
    for t in range(0, 1400, 7):
        sharded.driver.update_many(X[t : t + 7], shown[t : t + 7], rewards=rewards[t : t + 7])
        sharded.deliver()
    assert sharded.to_bytes() == single.to_bytes()

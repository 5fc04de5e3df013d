"""The default rule in worlds that drift, hide the lower positions, or pay in fractions."""

import numpy as np
import pytest

from kinds import FIRST_RULE
from shortlist import Learner, datasets, simulate

COVARIANCES = pytest.mark.parametrize("covariance", ["full", "diagonal"])


@COVARIANCES
@pytest.mark.parametrize("seed", range(3))
def test_decay_recovers_after_the_weights_change(seed, covariance):
    old, new = (datasets.synthetic(8000, 10, 4, seed=seed + shift) for shift in (0, 100))

    def late_regret(keep):
        learner = Learner(10, 4, size=2, covariance=covariance)
        regrets = []
        for world in (old, new):
            for X, Y, p in zip(
                *(np.split(part, 20) for part in (world.X, world.Y, world.probabilities)),
                strict=True,
            ):
                regrets.append(simulate(learner, X, Y, probabilities=p, progress=False).regret)
                learner.decay(keep)
        return regrets[20], np.mean(regrets[-5:])

    (shock, forgetting), (_, remembering) = late_regret(0.7), late_regret(1.0)
    assert forgetting < shock / 10
    assert forgetting < remembering / 3


@COVARIANCES
def test_100_000_decays_leave_an_idle_feature_within_its_prior(covariance):
    learner = Learner(2, 2, size=2, scaling="none", covariance=covariance, **FIRST_RULE)
    probes = np.array([[0, 1e6], [0, 1], [1, 1], [1, 0], [0, 0]])
    prior = 0.7 * np.sqrt(4 + 4 * (probes**2).sum(axis=1, keepdims=True))
    rng = np.random.default_rng(0)
    for _ in range(100):
        for value, click in zip(rng.normal(size=1000), rng.random(1000) < 0.3, strict=True):
            learner.update([value, 0.0], [0, 1], rewards=[click, not click])
            learner.decay(0.99)
        # Both labels are always shown, so neither is boosted.
        assert (learner.widths(probes) <= prior * (1 + 1e-9)).all()
    ratio = learner.widths(probes) / prior
    assert ratio[0] == pytest.approx(1), "nothing was learned about the idle feature"
    assert (ratio[3] < 0.25).all(), "the busy one is still known"
    assert (ratio[3] > 0.05).all(), "but only from the last hundred rounds or so"


@COVARIANCES
def test_examination_removes_the_bias_of_position(covariance):
    rng = np.random.default_rng(0)
    looks, rates, rounds = np.array([1, 0.6, 0.3]), np.array([0.6, 0.5, 0.4]), 50_000
    clicks = (rng.random((rounds, 3)) < rates) & (rng.random((rounds, 3)) < looks)

    def estimates(**options):
        learner = Learner(3, 1, size=3, covariance=covariance, **options)
        learner.update_many(rng.normal(size=(rounds, 1)), [[0, 1, 2]] * rounds, rewards=clicks)
        return learner.predict_proba([0.0])

    assert estimates() == pytest.approx(rates * looks, abs=0.02)
    assert estimates(examination=looks) == pytest.approx(rates, abs=0.02)


@pytest.mark.parametrize("rate", [0.01, 0.3, 0.9])
def test_a_label_starts_at_the_base_rate_and_a_full_decay_returns_it_there(rate):
    learner = Learner(2, 1, size=1, base_rate=rate)
    learner.update_many([[1.0]] * 50, [[0]] * 50, rewards=[[0.6]] * 50)
    assert learner.predict_proba([1.0]) == pytest.approx([0.6, rate], abs=0.1)
    assert learner.predict_proba([1.0])[1] == pytest.approx(rate)
    learner.decay(0)
    assert learner.predict_proba([1.0]) == pytest.approx([rate, rate])


def test_a_true_base_rate_earns_more_clicks_where_labels_are_many_and_clicks_are_rare():
    def clicks(seed, **options):
        data = datasets.synthetic(
            3000, 300, 2, seed=seed, spread=0.5, intercept_mean=-4.5, intercept_sd=1
        )
        learner = Learner(300, 2, size=3, **options)
        return simulate(learner, data.X, data.Y, progress=False).clicks.sum()

    told, untold = np.sum(
        [(clicks(seed, base_rate=0.02), clicks(seed, base_rate=0.5)) for seed in range(5)], 0
    )
    assert told > 1.1 * untold


@COVARIANCES
def test_fractional_rewards_are_learned_as_their_mean(covariance):
    data = datasets.synthetic(20_000, 3, 2, seed=0, spread=1, intercept_mean=0)
    p = data.probabilities
    rewards = np.random.default_rng(0).beta(10 * p, 10 * (1 - p))
    learner = Learner(3, 2, size=3, covariance=covariance)
    learner.update_many(data.X, [[0, 1, 2]] * len(p), rewards=rewards)
    assert np.abs(learner.predict_proba(data.X) - p).mean() < 0.01
    assert learner.clicks == pytest.approx(rewards.sum(axis=0))
